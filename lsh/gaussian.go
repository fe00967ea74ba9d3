package lsh

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/projection"
)

const (
	stripBits  = 256     // projected at once, by one projector
	stripRows  = 4096    // likewise
	keptPlanes = 1 << 22 // the most dense entries that an index keeps
)

// gaussianSigns takes the signs of float64 Gaussian projections. It works in
// strips, so that its memory does not grow with the number of bits.
type gaussianSigns struct {
	bits int
	key  random.Key

	kept []*projection.Gaussian // nil if each call makes its own
}

func newGaussianSigns(bits int, seed uint64, x *matrix.Matrix) *gaussianSigns {
	g := &gaussianSigns{bits: bits, key: random.New(seed, "hyperplane tables")}
	if x.Form != matrix.Sparse && x.Cols <= keptPlanes/bits {
		var kept []*projection.Gaussian
		for strip := range g.strips() {
			kept = append(kept, g.projector(strip))
		}
		g.kept = kept
	}
	return g
}

// Words implements hasher.
func (g *gaussianSigns) Words() int { return (g.bits + 63) / 64 }

func (g *gaussianSigns) strips() int { return (g.bits + stripBits - 1) / stripBits }

func (g *gaussianSigns) projector(strip int) *projection.Gaussian {
	if g.kept != nil {
		return g.kept[strip]
	}
	p, _ := projection.NewGaussian(min(stripBits, g.bits-strip*stripBits), g.key.Uint64(uint64(strip))) // the dimension is positive
	return p
}

// Sign implements hasher.
func (g *gaussianSigns) Sign(ctx context.Context, rows *matrix.Matrix, sigs []uint64) error {
	var block rowBlock
	var buf []float64
	step := min(stripRows, rows.RowsFor(1<<21))
	for lo := 0; lo < rows.Rows; lo += step {
		part := rows.Slice(lo, min(rows.Rows, lo+step))
		if !tame(&part) {
			block.reset()
			for i := range part.Rows {
				block.add(part.Row(i, &buf))
			}
			part = block.Matrix
		}
		if err := g.signBlock(ctx, &part, sigs[lo*g.Words():]); err != nil {
			return err
		}
	}
	return nil
}

// tame reports whether metric.IntoRange would surely leave every row as it is.
func tame(m *matrix.Matrix) bool {
	for i := 0; i < m.Rows && m.Form != matrix.Dense32; i++ {
		if values := m.Row(i, nil).Val; len(values) > 0 && !metric.Ordinary(linalg.Dot(values, values)) {
			return false
		}
	}
	return true
}

func (g *gaussianSigns) signRows(ctx context.Context, rows []matrix.Row, sigs []uint64) error {
	var block rowBlock
	block.reset()
	for _, r := range rows {
		block.add(r)
	}
	return g.signBlock(parallel.WithWorkers(ctx, 1), &block.Matrix, sigs)
}

func (g *gaussianSigns) cost(entries float64) float64 { return 1500 + 1.5*entries*float64(g.bits) }

func (g *gaussianSigns) signBlock(ctx context.Context, block *matrix.Matrix, sigs []uint64) error {
	x, words, inner := block.Public(), g.Words(), parallel.WithProgress(ctx, nil)
	if g.strips() >= parallel.Workers(ctx) {
		inner = parallel.WithWorkers(inner, 1)
	} else {
		ctx = parallel.WithWorkers(ctx, 1)
	}
	return parallel.For(ctx, g.strips(), func(_, strip int) error {
		low, err := g.projector(strip).Project(inner, x)
		if err != nil {
			return err
		}
		for i := range block.Rows {
			kernel.PackSigns(sigs[i*words+strip*stripBits/64:], low.RawRowView(i))
		}
		return nil
	})
}

// rowBlock collects rows of one form, scaled where their projections could
// overflow or vanish.
type rowBlock struct{ matrix.Matrix }

func (b *rowBlock) reset() {
	b.Matrix = matrix.Matrix{Val: b.Val[:0], Ind: b.Ind[:0], Ptr: append(b.Ptr[:0], 0)}
}

func (b *rowBlock) add(r matrix.Row) {
	r = metric.IntoRange(r)
	b.Rows, b.Val = b.Rows+1, append(b.Val, r.Val...)
	if len(r.Val) > 0 {
		b.Cols = max(b.Cols, r.Col(len(r.Val)-1)+1)
	}
	if b.Stride = b.Cols; r.Sparse {
		b.Form, b.Ind = matrix.Sparse, append(b.Ind, r.Ind...)
		b.Ptr = append(b.Ptr, len(b.Ind))
	}
}
