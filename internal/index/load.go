package index

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/similarity"
)

// Reviver makes the Hasher of a loaded store from its saved settings, which are
// empty for an exact store, or refuses them. rows are checked.
type Reviver func(settings []byte, layout *Layout, rows *matrix.Matrix) (Hasher, error)

const maxSettings = 1 << 16

// Load reads what Save wrote, and no more. m may be nil unless the store was
// saved with a user's metric.
func Load(ctx context.Context, r io.Reader, m similarity.Metric, revive Reviver) (*Store, error) {
	if r == nil {
		return nil, matrix.Errorf("the reader is nil")
	}
	ctx, meter := parallel.Track(ctx, 2)
	f := &frameReader{ctx: ctx, r: r}
	h, settings, err := readHeader(f)
	if err != nil {
		return nil, err
	}
	s := &Store{
		writing: newLock(),
		layout:  Layout{Kind: h.Kind, Custom: m, Form: h.Form, MinCols: int(h.MinCols)},
		state:   state{cols: int(h.Cols), live: int(h.Rows), nextID: h.NextID},
	}
	switch {
	case m == nil && h.Kind == metric.Custom:
		return nil, matrix.Errorf("the index was saved with a user's metric: pass that metric")
	case m != nil && kindOf(m) != h.Kind:
		return nil, matrix.Errorf("the index was saved with %v, not %v", h.Kind, kindOf(m))
	}
	seg, err := readRows(f, h)
	if err == nil {
		err = f.close()
	}
	if err == nil {
		meter.Add(1)
		seg.Sizes, err = h.Kind.Sizes(ctx, "rows", seg.Rows)
	}
	if errors.Is(err, highdim.ErrInput) { // the checksums hold, but the rows are not valid
		err = matrix.Damagedf("%v", err)
	}
	if err == nil {
		s.layout.Hasher, err = revive(settings, &s.layout, &seg.Rows)
	}
	if err == nil && h.Rows > 0 {
		err = s.adopt(ctx, seg)
	}
	if err != nil {
		return nil, err
	}
	meter.Finish()
	return s, nil
}

// adopt makes loaded rows the store's only segment.
func (s *Store) adopt(ctx context.Context, seg *Segment) error {
	seg.removedAt, s.state.sealed = make([]uint64, len(seg.IDs)), []*Segment{seg}
	s.state.reach = seg.reach()
	if err := s.layout.fits(len(seg.IDs), seg.Rows.Entries()); err != nil {
		return err
	}
	if err := s.layout.sign(ctx, seg); err != nil {
		return err
	}
	return s.layout.seal(ctx, seg)
}

func readHeader(f *frameReader) (h header, settings []byte, err error) {
	buf := make([]byte, len(magic))
	if err := readFull(f.r, buf); err != nil {
		return h, nil, err
	}
	if string(buf) != magic {
		return h, nil, matrix.Damagedf("it is not a saved index")
	}
	buf = make([]byte, binary.Size(h))
	if err := readFull(f, buf); err != nil {
		return h, nil, err
	}
	if _, err := binary.Decode(buf, le, &h); err != nil {
		return h, nil, err
	}
	switch dense := h.Form != matrix.Sparse; {
	case h.Version != formatVersion:
		return h, nil, matrix.Damagedf("it has format version %d, and this release reads version %d", h.Version, formatVersion)
	case h.Kind > metric.Dot || h.Form > matrix.Sparse || h.SettingsSize > maxSettings || h.Rows > h.NextID ||
		h.NextID > 1<<63 || h.Cols > math.MaxInt64 || h.MinCols > h.Cols || dense && (h.Cols != h.MinCols || h.Cols == 0):
		return h, nil, matrix.Damagedf("its header contradicts itself")
	case h.Cols > math.MaxInt || h.NextID > math.MaxInt+1 || h.Rows > maxSegmentRows ||
		dense && float64(h.Rows)*float64(h.Cols) >= math.MaxInt:
		return h, nil, fmt.Errorf("%w: %d rows of %d columns with IDs below %d are past this platform's limits",
			highdim.ErrTooLarge, h.Rows, h.Cols, h.NextID)
	}
	settings = make([]byte, h.SettingsSize)
	return h, settings, readFull(f, settings)
}

func readRows(f *frameReader, h header) (*Segment, error) {
	rows, cols := int(h.Rows), int(h.Cols)
	ids, err := readArray(f, rows, 8, decodeInts)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if id < 0 || uint64(id) >= h.NextID || i > 0 && id <= ids[i-1] {
			return nil, matrix.Damagedf("ID %d is out of order", id)
		}
	}
	seg := &Segment{IDs: ids, Rows: matrix.Matrix{Rows: rows, Cols: cols, Form: h.Form, Stride: cols}}
	switch h.Form {
	case matrix.Sparse:
		seg.Rows, err = readSparse(f, rows, cols)
	case matrix.Dense32:
		seg.Rows.Val32, err = readArray(f, rows*cols, 4, decodeFloats[float32])
	default:
		seg.Rows.Val, err = readArray(f, rows*cols, 8, decodeFloats[float64])
	}
	return seg, err
}

func readSparse(f *frameReader, rows, cols int) (m matrix.Matrix, err error) {
	counts, err := readArray(f, rows, 8, decodeInts)
	if err != nil {
		return m, err
	}
	ptr := make([]int, rows+1)
	for i, n := range counts {
		if ptr[i+1] = ptr[i] + n; n < 0 || n > cols || ptr[i+1] < 0 {
			return m, matrix.Damagedf("row %d has %d entries", i, n)
		}
	}
	ind, err := readArray(f, ptr[rows], 8, decodeInts)
	if err != nil {
		return m, err
	}
	val, err := readArray(f, ptr[rows], 8, decodeFloats[float64])
	if err != nil {
		return m, err
	}
	return matrix.View(f.ctx, "rows", sparse.NewCSR(rows, cols, ptr, ind, val))
}

// readArray reads n values of the given size. It allocates at most eight times
// what it has really read, whatever n claims.
func readArray[T int | float32 | float64](f *frameReader, n, size int, decode func([]T, []byte)) ([]T, error) {
	const step = 1 << 12
	var out []T
	buf := make([]byte, min(n, step)*size)
	for len(out) < n {
		more := min(step, n-len(out))
		if err := readFull(f, buf[:more*size]); err != nil {
			return nil, err
		}
		if need := len(out) + more; need > cap(out) {
			room := n
			for room/8 >= need {
				room /= 8
			}
			if err := matrix.Fits("the index", room, size); err != nil {
				return nil, err
			}
			out = append(make([]T, 0, room), out...)
		}
		out = out[:len(out)+more]
		decode(out[len(out)-more:], buf)
	}
	return slices.Clip(out), nil
}

// decodeInts gives -1 for a value that an int cannot hold.
func decodeInts(dst []int, src []byte) {
	for i := range dst {
		if v := le.Uint64(src[8*i:]); v <= math.MaxInt {
			dst[i] = int(v)
		} else {
			dst[i] = -1
		}
	}
}

func decodeFloats[T float32 | float64](dst []T, src []byte) {
	_, _ = binary.Decode(src, le, dst) // src is long enough
}
