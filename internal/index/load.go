package index

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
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
		return nil, errs.Inputf("the reader is nil")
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
		return nil, errs.Inputf("the index was saved with a user's metric: pass that metric")
	case m != nil && kindOf(m) != h.Kind:
		return nil, errs.Inputf("the index was saved with %v, not %v", h.Kind, kindOf(m))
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
		err = errs.Damagedf("%v", err)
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
		return h, nil, errs.Damagedf("it is not a saved index")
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
		return h, nil, errs.Damagedf("it has format version %d, and this release reads version %d", h.Version, formatVersion)
	case h.Kind > metric.Dot || h.Form > matrix.Sparse || h.SettingsSize > maxSettings || h.Rows > h.NextID ||
		h.NextID > 1<<63 || h.Cols > math.MaxInt64 || h.MinCols > h.Cols || dense && (h.Cols != h.MinCols || h.Cols == 0):
		return h, nil, errs.Damagedf("its header contradicts itself")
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
	ids, err := readArray[int](f, rows)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if id < 0 || uint64(id) >= h.NextID || i > 0 && id <= ids[i-1] {
			return nil, errs.Damagedf("ID %d is out of order", id)
		}
	}
	seg := &Segment{IDs: ids, Rows: matrix.Matrix{Rows: rows, Cols: cols, Form: h.Form, Stride: cols}}
	switch h.Form {
	case matrix.Sparse:
		seg.Rows, err = readSparse(f, rows, cols)
	case matrix.Dense32:
		seg.Rows.Val32, err = readArray[float32](f, rows*cols)
	default:
		seg.Rows.Val, err = readArray[float64](f, rows*cols)
	}
	return seg, err
}

func readSparse(f *frameReader, rows, cols int) (m matrix.Matrix, err error) {
	counts, err := readArray[int](f, rows)
	if err != nil {
		return m, err
	}
	ptr := make([]int, rows+1)
	for i, n := range counts {
		if ptr[i+1] = ptr[i] + n; n < 0 || n > cols || ptr[i+1] < 0 {
			return m, errs.Damagedf("row %d has %d entries", i, n)
		}
	}
	ind, err := readArray[int](f, ptr[rows])
	if err != nil {
		return m, err
	}
	val, err := readArray[float64](f, ptr[rows])
	if err != nil {
		return m, err
	}
	return matrix.View(f.ctx, "rows", sparse.NewCSR(rows, cols, ptr, ind, val))
}
