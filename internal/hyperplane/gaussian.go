package hyperplane

import (
	"context"

	"github.com/highdim-go/highdim/internal/gaussian"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

const (
	// One operator projects a block of rows to stripBits at once. These bound the workspace.
	stripBits    = 256
	blockRows    = 4096
	blockEntries = 1 << 21

	// keptValues is the most entries of dense hyperplanes that are kept between calls.
	keptValues = 1 << 22
)

// Gaussian takes the signs of float64 projections. It works in strips of bits, so that its memory
// grows neither with their number nor with the width of sparse rows.
type Gaussian struct {
	bits int
	key  random.Key
	kept []*gaussian.Operator // for each strip; nil if each call makes its own
}

// NewGaussian returns the hyperplanes that a seed defines. The form and the width of the rows to
// come decide only whether they are kept.
func NewGaussian(bits int, seed uint64, form matrix.Form, cols int) *Gaussian {
	g := &Gaussian{bits: bits, key: random.New(seed, "hyperplane tables")}
	if form != matrix.Sparse && cols <= keptValues/bits {
		for strip := range g.strips() {
			g.kept = append(g.kept, g.newOperator(strip))
		}
	}
	return g
}

// Words returns the length of a signature. Bits past the last are 0.
func (g *Gaussian) Words() int { return linalg.CeilDiv(g.bits, 64) }

// Slack bounds what rounding adds to the probability that two vectors' bits differ.
func (g *Gaussian) Slack() float64 { return 1e-6 }

// Cost estimates the nanoseconds to sign a sparse row with so many values, most of which go to
// making the hyperplanes' entries. BenchmarkSignSparse sets it.
func (g *Gaussian) Cost(entries float64) float64 { return 1500 + 1.5*entries*float64(g.bits) }

// strips returns the number of strips. All but the last have stripBits, and so whole words.
func (g *Gaussian) strips() int { return linalg.CeilDiv(g.bits, stripBits) }

func (g *Gaussian) bitsIn(strip int) int { return min(stripBits, g.bits-strip*stripBits) }

// newOperator returns the hyperplanes of a strip, which has a seed of its own.
func (g *Gaussian) newOperator(strip int) *gaussian.Operator {
	return gaussian.New(g.bitsIn(strip), g.key.Uint64(uint64(strip)))
}

// operator is newOperator, unless the strip's is kept.
func (g *Gaussian) operator(strip int) *gaussian.Operator {
	if g.kept != nil {
		return g.kept[strip]
	}
	return g.newOperator(strip)
}

// Sign writes the signatures of checked rows, one after another, on the pool.
func (g *Gaussian) Sign(ctx context.Context, rows *matrix.Matrix, signatures []uint64) error {
	size := min(blockRows, rows.RowsFor(blockEntries))
	for lo := 0; lo < rows.Rows; lo += size {
		block := rows.Slice(lo, min(rows.Rows, lo+size))
		if !inRange(&block) {
			block = rescaled(block.Rows, func(i int) matrix.Row { return rows.Row(lo+i, nil) })
		}
		if err := g.signBlock(ctx, &block, signatures[lo*g.Words():]); err != nil {
			return err
		}
	}
	return nil
}

// SignRows is Sign on the calling goroutine, for rows of one form.
func (g *Gaussian) SignRows(ctx context.Context, rows []matrix.Row, signatures []uint64) error {
	block := rescaled(len(rows), func(i int) matrix.Row { return rows[i] })
	return g.signBlock(parallel.WithWorkers(ctx, 1), &block, signatures)
}

// signBlock gives the workers a strip each if there are enough, and otherwise shares each strip.
func (g *Gaussian) signBlock(ctx context.Context, block *matrix.Matrix, signatures []uint64) error {
	words := g.Words()
	if block.Entries() == 0 {
		clear(signatures[:block.Rows*words])
		return ctx.Err()
	}
	// The workers go either across the strips or within each, and the other loop is serial.
	across, within := ctx, parallel.WithWorkers(ctx, 1)
	if g.strips() < parallel.Workers(ctx) {
		across, within = within, across
	}
	return parallel.For(across, g.strips(), func(_, strip int) error {
		bits := g.bitsIn(strip)
		projected := linalg.Wrap(block.Rows, bits, make([]float64, block.Rows*bits))
		if err := g.operator(strip).Multiply(within, projected, *block, nil); err != nil {
			return err
		}
		for i := range block.Rows {
			kernel.PackSigns(signatures[i*words+strip*stripBits/64:], projected.Row(i))
		}
		return nil
	})
}

// inRange reports whether metric.IntoRange would surely leave every row as it is.
func inRange(m *matrix.Matrix) bool {
	if m.Form == matrix.Dense32 {
		return true
	}
	for i := range m.Rows {
		values := m.Row(i, nil).Val
		if len(values) > 0 && !metric.Ordinary(linalg.Dot(values, values)) {
			return false
		}
	}
	return true
}

// rescaled copies n rows of one form, scaling those whose projections could overflow or vanish.
func rescaled(n int, row func(i int) matrix.Row) matrix.Matrix {
	m := matrix.Matrix{Rows: n, Ptr: []int{0}}
	for i := range n {
		r := metric.IntoRange(row(i))
		m.Val = append(m.Val, r.Val...)
		if len(r.Val) > 0 {
			m.Cols = max(m.Cols, r.Col(len(r.Val)-1)+1)
		}
		if r.Sparse {
			m.Form = matrix.Sparse
			m.Ind = append(m.Ind, r.Ind...)
			m.Ptr = append(m.Ptr, len(m.Ind))
		}
	}
	m.Stride = m.Cols
	return m
}
