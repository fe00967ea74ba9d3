package dataset

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// WriteNPY writes x so that NumPy's load reads it: as float32 if it is stored
// so, otherwise as float64, in Fortran order if it is stored by column, and with one
// dimension if it is a mat.Vector. A sparse matrix is written with its zeros, if that
// is within the memory limit; [WriteMatrixMarket] keeps it sparse.
func WriteNPY(ctx context.Context, w io.Writer, x mat.Matrix) error {
	m, err := toWrite(ctx, w, x)
	if err == nil && m.Form == matrix.Sparse {
		err = memory.Fits("the matrix with its zeros", m.Rows, m.Cols, 8)
	}
	if err != nil {
		return err
	}
	rows, cols := m.Dims()
	dtype, order, shape := "<f8", "False", fmt.Sprintf("(%d, %d)", rows, cols)
	if m.Transposed {
		order = "True"
	}
	if m.Form == matrix.Dense32 {
		dtype = "<f4"
	}
	if bigEndian {
		dtype = ">" + dtype[1:]
	}
	if _, ok := x.(mat.Vector); ok {
		order, shape = "False", fmt.Sprintf("(%d,)", m.Rows*m.Cols)
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", dtype, order, shape)
	header += strings.Repeat(" ", 63-(len(header)+10)%64) + "\n" // aligns the values
	start := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header)))
	if err := writeAll(w, append(start, header...)); err != nil || m.Cols == 0 {
		return err
	}
	var buf []float64
	return writeBlocks(ctx, w, m.Rows, max(1, 1<<19/m.Cols), 1, func(_, lo, hi int) []byte {
		if m.Form == matrix.Dense32 {
			return memory.Bytes(m.Val32[lo*m.Cols : hi*m.Cols])
		}
		b := m.Block(lo, hi, &buf)
		if b.Stride == b.Cols {
			return memory.Bytes(b.Val[:b.Rows*b.Cols])
		}
		packed := matrix.General(b.Rows, b.Cols, memory.Sized(&buf, b.Entries()))
		packed.CopyFrom(&b)
		return memory.Bytes(buf)
	})
}

// WriteMatrixMarket writes x in Matrix Market's coordinate format if it is
// sparse and in the array format otherwise. Each value has the fewest digits
// that read back to the same float64.
func WriteMatrixMarket(ctx context.Context, w io.Writer, x mat.Matrix) error {
	stored, err := toWrite(ctx, w, x)
	if err != nil {
		return err
	}
	m, err := stored.ByRows(ctx, "x")
	if err != nil {
		return err
	}
	header, format := fmt.Sprintf("array real general\n%d %d\n", m.Rows, m.Cols), appendColumns
	if m.Form == matrix.Sparse {
		header, format = fmt.Sprintf("coordinate real general\n%d %d %d\n", m.Rows, m.Cols, m.Entries()), appendEntries
	}
	if err := writeAll(w, []byte("%%MatrixMarket matrix "+header)); err != nil {
		return err
	}
	texts := make([][]byte, 4*parallel.Workers(ctx))
	return writeBlocks(ctx, w, m.Entries(), 1<<14, len(texts), func(slot, lo, hi int) []byte {
		texts[slot] = format(texts[slot][:0], &m, lo, hi)
		return texts[slot]
	})
}

func toWrite(ctx context.Context, w io.Writer, x mat.Matrix) (matrix.Stored, error) {
	if w == nil {
		return matrix.Stored{}, errNoWriter
	}
	m, err := matrix.InPlace("x", x)
	if err == nil {
		err = m.CheckFinite(ctx, "x")
	}
	return m, err
}

// writeBlocks writes what encode makes of each range of the given size in
// [0, n), in order. Up to slots ranges are encoded at once.
func writeBlocks(ctx context.Context, w io.Writer, n, size, slots int, encode func(slot, lo, hi int) []byte) error {
	ctx, meter := parallel.Track(ctx, n)
	out := make([][]byte, slots)
	for from := 0; from < n; from += size * slots {
		count := min(n-from, size*slots)
		err := parallel.Blocks(ctx, count, size, func(_, lo, hi int) error {
			out[lo/size] = encode(lo/size, from+lo, from+hi)
			return nil
		})
		for k := 0; k*size < count && err == nil; k++ {
			err = writeAll(w, out[k])
		}
		if err != nil {
			return err
		}
		meter.Add(count)
	}
	return nil
}

func writeAll(w io.Writer, data []byte) error {
	n, err := w.Write(data)
	if err == nil && n < len(data) {
		return io.ErrShortWrite
	}
	return err
}

// appendEntries appends a line for each of stored entries [lo, hi).
func appendEntries(text []byte, m *matrix.Matrix, lo, hi int) []byte {
	var room [24]byte
	next, _ := slices.BinarySearch(m.Ptr, lo+1) // the row after lo's, which is also its id
	for k := lo; k < hi; next++ {
		id := append(appendWhole(room[:0], uint64(next)), ' ')
		for ; k < min(hi, m.Ptr[next]); k++ {
			text = append(appendWhole(append(text, id...), uint64(m.Ind[k])+1), ' ')
			text = appendValue(text, m.Val[k])
		}
	}
	return text
}

// appendColumns appends values [lo, hi) of a dense matrix, counted down its columns.
func appendColumns(text []byte, m *matrix.Matrix, lo, hi int) []byte {
	var values [256]float64 // gathered first, so that their cache misses overlap
	for i, j := lo%m.Rows, lo/m.Rows; lo < hi; lo += len(values) {
		batch := values[:min(len(values), hi-lo)]
		for k := range batch {
			if m.Form == matrix.Dense32 {
				batch[k] = float64(m.Val32[i*m.Stride+j])
			} else {
				batch[k] = m.Val[i*m.Stride+j]
			}
			if i++; i == m.Rows {
				i, j = 0, j+1
			}
		}
		for _, v := range batch {
			text = appendValue(text, v)
		}
	}
	return text
}
