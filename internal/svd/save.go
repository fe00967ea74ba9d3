package svd

import (
	"context"
	"io"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// A saved model is a plain stream of the magic string, the version, the header and then the
// arrays in the order of Save. docs/formats.md describes it.
const (
	magic   = "HDIMTSVD"
	version = uint32(1)
)

// The bits of header.Flags.
const (
	hasMean = 1 << iota
	hasColumns
)

// header gives the sizes of the arrays.
type header struct {
	Flags      uint32
	Rows, Cols uint64 // of the fitted matrix
	Positions  uint64 // the number of columns that the model knows
	Rank       uint64 // the number of components, those that are zero included
	Norm       float64
}

// Save writes the model.
func (m *Model) Save(ctx context.Context, w io.Writer) error {
	h := header{
		Rows:      uint64(m.Rows),
		Cols:      uint64(m.Cols),
		Positions: uint64(m.components.Rows),
		Rank:      uint64(len(m.Values)),
		Norm:      m.Norm,
	}
	if m.Mean != nil {
		h.Flags |= hasMean
	}
	if m.Columns != nil {
		h.Flags |= hasColumns
	}
	out := format.NewWriter(ctx, w)
	out.Bytes([]byte(magic))
	format.WriteFixed(out, version)
	format.WriteFixed(out, h)
	// A nil array writes nothing, and the flags tell the reader so.
	format.WriteArray(out, m.Values)
	format.WriteArray(out, m.Columns)
	format.WriteArray(out, m.Mean)
	for p := range m.components.Rows {
		format.WriteArray(out, m.components.Row(p))
	}
	return out.Close()
}

// Load reads what Save wrote, and nothing after it.
func Load(ctx context.Context, r io.Reader) (*Model, error) {
	in, err := format.NewReader(ctx, r, "SVD")
	if err != nil {
		return nil, err
	}
	h, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	m := &Model{Rows: int(h.Rows), Cols: int(h.Cols), Norm: h.Norm}
	components, err := m.readArrays(in, h)
	if err != nil {
		return nil, err
	}
	if err := in.Close(); err != nil {
		return nil, err
	}
	if !m.consistent(components) {
		return nil, errs.Damagedf("the saved SVD holds values that no fit gives")
	}

	positions, rank := int(h.Positions), int(h.Rank)
	if err := memory.Fits("the components", positions, linalg.Padded(rank), 8); err != nil {
		return nil, err
	}
	// The file has no padding, as that depends on the kernels and not on the model.
	m.components = linalg.NewPadded(positions, rank)
	linalg.Copy(m.components, linalg.Wrap(positions, rank, components))
	m.index()
	return m, nil
}

// readHeader reads up to the arrays, and checks that their sizes agree and fit an int.
func readHeader(in *format.Reader) (header, error) {
	if err := in.Expect(magic); err != nil {
		return header{}, err
	}
	saved, err := format.ReadFixed[uint32](in)
	if err != nil {
		return header{}, err
	}
	if saved != version {
		return header{}, errs.Damagedf("the saved SVD has version %d, and this library reads up to %d",
			saved, version)
	}
	h, err := format.ReadFixed[header](in)
	if err != nil {
		return header{}, err
	}
	// Positions are int32, and the components' size in bytes must fit an int.
	switch {
	case h.Flags&^(hasMean|hasColumns) != 0,
		max(h.Rows, h.Cols) > math.MaxInt,
		h.Rank < 1 || h.Rank > min(h.Rows, h.Cols),
		h.Positions > min(h.Cols, math.MaxInt32, math.MaxInt/8/h.Rank),
		h.Flags&hasColumns == 0 && h.Positions != h.Cols:
		return header{}, errs.Damagedf("the saved SVD has an impossible header")
	}
	return h, nil
}

// readArrays fills in the model's arrays, and returns the components without their padding.
func (m *Model) readArrays(in *format.Reader, h header) (components []float64, err error) {
	positions, rank := int(h.Positions), int(h.Rank)
	m.Values, err = format.ReadArray[float64](in, rank)
	if err != nil {
		return nil, err
	}
	if h.Flags&hasColumns != 0 {
		columns, err := format.ReadArray[int](in, positions)
		if err != nil {
			return nil, err
		}
		m.Columns = append([]int{}, columns...) // not nil even if it is empty
	}
	if h.Flags&hasMean != 0 {
		mean, err := format.ReadArray[float64](in, positions)
		if err != nil {
			return nil, err
		}
		m.Mean = append([]float64{}, mean...)
	}
	return format.ReadArray[float64](in, positions*rank)
}

// consistent reports whether the model is safe to use. A checksum does not show that.
func (m *Model) consistent(components []float64) bool {
	return matrix.Ascending(m.Columns, m.Cols) &&
		matrix.CheckWeights("values", append([]float64{m.Norm}, m.Values...)) == nil &&
		matrix.CheckValues("mean", m.Mean) == nil &&
		matrix.CheckValues("components", components) == nil
}
