package matrixio

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// The values that go into one write, of .npy and of Matrix Market. Tune with
// BenchmarkMatrixFiles in dataset.
const (
	binaryBlock = 1 << 19
	textBlock   = 1 << 14
)

// WriteNPY writes x as version 1 of the .npy format, in the order in which it is stored.
func WriteNPY(ctx context.Context, w io.Writer, x mat.Matrix) error {
	m, err := toWrite(ctx, w, x)
	// The zeros are never all in memory, but a few entries in 2³⁰ columns must not fill a disk.
	if err == nil && m.Form == matrix.Sparse {
		err = memory.Fits("the matrix with its zeros", m.Rows, m.Cols, 8)
	}
	if err != nil {
		return err
	}
	_, isVector := x.(mat.Vector)
	if err := writeAll(w, npyHeader(&m, isVector)); err != nil || m.Cols == 0 {
		return err
	}
	ctx, meter := parallel.Track(ctx, m.Rows)
	// These are the stored rows. Of a transposed matrix they are the columns, as Fortran order
	// wants.
	step := max(1, binaryBlock/m.Cols)
	var buf []float64
	for lo := 0; lo < m.Rows; lo += step {
		hi := min(lo+step, m.Rows)
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := writeAll(w, packedRows(&m.Matrix, lo, hi, &buf)); err != nil {
			return err
		}
		meter.Add(hi - lo)
	}
	return nil
}

// npyHeader returns all that comes before the values. They are written in this machine's byte
// order, which the header states.
func npyHeader(m *matrix.Stored, isVector bool) []byte {
	dtype := "<f8"
	if m.Form == matrix.Dense32 {
		dtype = "<f4"
	}
	if bigEndian {
		dtype = ">" + dtype[1:]
	}
	rows, cols := m.Dims()
	shape := fmt.Sprintf("(%d, %d)", rows, cols)
	fortran := "False"
	// One dimension reads back as a column, so a transposed vector keeps two.
	if isVector && cols == 1 {
		shape = fmt.Sprintf("(%d,)", rows)
	} else if m.Transposed {
		fortran = "True"
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }",
		dtype, fortran, shape)
	start := []byte(npyMagic + "\x01\x00")
	// With its two bytes of length, spaces and a newline, the header ends at a multiple of 64 bytes.
	header += strings.Repeat(" ", 63-(len(start)+2+len(header))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(header))), header...)
}

// packedRows returns the bytes of rows [lo, hi), through *buf unless they are stored so.
func packedRows(m *matrix.Matrix, lo, hi int, buf *[]float64) []byte {
	if m.Form == matrix.Dense32 {
		return memory.Bytes(m.Val32[lo*m.Cols : hi*m.Cols])
	}
	block := m.Block(lo, hi, buf)
	if block.Stride == block.Cols {
		return memory.Bytes(block.Val[:block.Rows*block.Cols])
	}
	// The rows are a strided view, and the file has no gaps between them.
	packed := matrix.General(block.Rows, block.Cols, memory.Sized(buf, block.Entries()))
	packed.CopyFrom(&block)
	return memory.Bytes(packed.Val)
}

// WriteMarket writes x in Matrix Market's coordinate format if it is sparse, and in the array
// format otherwise. Blocks of entries are formatted on all workers.
func WriteMarket(ctx context.Context, w io.Writer, x mat.Matrix) error {
	stored, err := toWrite(ctx, w, x)
	if err != nil {
		return err
	}
	m, err := stored.ByRows(ctx, "x")
	if err != nil {
		return err
	}
	entries := m.Entries()
	header := fmt.Sprintf("array real general\n%d %d\n", m.Rows, m.Cols)
	appendLines := appendColumns
	if m.Form == matrix.Sparse {
		header = fmt.Sprintf("coordinate real general\n%d %d %d\n", m.Rows, m.Cols, entries)
		appendLines = appendEntries
	}
	if err := writeAll(w, []byte("%%MatrixMarket matrix "+header)); err != nil {
		return err
	}
	ctx, meter := parallel.Track(ctx, entries)
	ctx, workers := parallel.Pin(ctx)
	return parallel.Pipeline[[]byte]{
		Parts: make([][]byte, 2*workers),
		Items: (entries + textBlock - 1) / textBlock,
		Work: func(_, i int, text *[]byte) error {
			*text = appendLines((*text)[:0], &m, i*textBlock, min(entries, (i+1)*textBlock))
			return nil
		},
		Commit: func(_ int, text *[]byte) error {
			defer meter.Add(textBlock)
			return writeAll(w, *text)
		},
		CommitOnCaller: true, // the caller's writer stays on the caller's goroutine
	}.Run(ctx)
}

// toWrite checks the arguments of a writer before anything is written.
func toWrite(ctx context.Context, w io.Writer, x mat.Matrix) (matrix.Stored, error) {
	if err := errs.NotNil("the writer", w); err != nil {
		return matrix.Stored{}, err
	}
	m, err := matrix.InPlace("x", x)
	if err != nil {
		return m, err
	}
	return m, m.CheckFinite(ctx, "x")
}

// writeAll guards against a writer that takes part of the data and reports no error.
func writeAll(w io.Writer, data []byte) error {
	n, err := w.Write(data)
	if err == nil && n < len(data) {
		return io.ErrShortWrite
	}
	return err
}

// appendEntries appends a line for each of stored entries [lo, hi).
func appendEntries(text []byte, m *matrix.Matrix, lo, hi int) []byte {
	var prefix []byte // the row's id and a space, formatted once for all its entries
	// Ids count from 1, so the row with a given id ends at m.Ptr[id].
	id, _ := slices.BinarySearch(m.Ptr, lo+1)
	for k := lo; k < hi; id++ {
		prefix = append(strconv.AppendInt(prefix[:0], int64(id), 10), ' ')
		for ; k < min(hi, m.Ptr[id]); k++ {
			text = append(text, prefix...)
			text = append(strconv.AppendInt(text, int64(m.Ind[k])+1, 10), ' ')
			text = appendValue(text, m.Val[k])
		}
	}
	return text
}

// appendColumns appends values [lo, hi) of a dense matrix, counted down its columns as the array
// format lists them.
func appendColumns(text []byte, m *matrix.Matrix, lo, hi int) []byte {
	var values [256]float64 // gathered first, so that their cache misses overlap
	i, j := lo%m.Rows, lo/m.Rows
	for ; lo < hi; lo += len(values) {
		batch := values[:min(len(values), hi-lo)]
		for k := range batch {
			if m.Form == matrix.Dense32 {
				batch[k] = float64(m.Val32[i*m.Stride+j])
			} else {
				batch[k] = m.Val[i*m.Stride+j]
			}
			i++
			if i == m.Rows {
				i = 0
				j++
			}
		}
		for _, v := range batch {
			text = appendValue(text, v)
		}
	}
	return text
}

// appendValue appends the fewest digits that read back as v, and a newline. Counts and zeros
// are common, and are quicker to write as integers. Comparing bits leaves −0 its sign.
func appendValue(text []byte, v float64) []byte {
	if math.Abs(v) < 1e8 && math.Float64bits(float64(int32(v))) == math.Float64bits(v) {
		return append(strconv.AppendInt(text, int64(v), 10), '\n')
	}
	return append(strconv.AppendFloat(text, v, 'g', -1, 64), '\n')
}
