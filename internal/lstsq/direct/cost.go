package direct

import (
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// Costs are rough cycle counts for one row of a design. They depend on the shape and the
// sparsity alone, so every machine makes the same choices.
type Costs struct {
	Rows, Width, Targets float64 // the design's shape

	QR         float64 // Householder reflections
	DenseGram  float64 // the Gram matrix by dense products
	SparseGram float64 // the Gram matrix by the products of each row's entries
	Sketch     float64 // the sparse sign sketch

	read, vector float64 // a residual pass: once, and for each vector
}

// CostsOf counts the work in a design.
//
// The comparisons lstsq/tall, lstsq/narrow and lstsq/large set the dense constants, and
// lstsq/sparse the sparse ones.
func CostsOf(d *design.Design) Costs {
	width := float64(d.Width())
	c := Costs{Rows: float64(d.X.Rows), Width: width, Targets: float64(d.Y.Cols)}
	// Twice a row's multiply-adds in the Gram matrix, and about its multiply-adds in QR. The divisors
	// are how many of those a cycle does; the other terms load the row.
	products := width * (width + 2*c.Targets)
	c.QR = products/11 + 3*width + 10
	c.DenseGram = products/26 + width + 10
	if d.X.Form != matrix.Sparse {
		c.SparseGram = c.QR // never chosen
		c.Sketch = 8 * width
		c.read = 2 * width
		c.vector = 30 + width/3
		return c
	}
	entries := float64(d.X.Entries())/c.Rows + float64(d.Lead())
	// The pairs of a row's entries, each with itself too. A few long rows can hold most of them, so
	// the mean number of entries would not do.
	pairs := 0.0
	for i := range d.X.Rows {
		n := float64(d.X.Ptr[i+1] - d.X.Ptr[i] + d.Lead())
		pairs += n * (n + 1) / 2
	}
	c.SparseGram = 10 + 2*pairs/c.Rows + (5+2*c.Targets)*entries
	c.Sketch = 100 + 80*entries
	c.read = 4 * entries
	c.vector = 10 + 3*entries
	return c
}

// Gram returns the cost of the Gram matrix, by the cheaper way.
func (c Costs) Gram() float64 { return min(c.DenseGram, c.SparseGram) }

// Factoring returns the cycles, in all, of factoring and inverting a matrix of the given
// order. The comparison lstsq/square sets the constant.
func Factoring(order float64) float64 { return order * order * order / 20 }

// passes returns the cost of n residual passes over some vectors.
func (c Costs) passes(n, vectors float64) float64 {
	if vectors == 0 {
		return 0
	}
	return n * (c.read + vectors*c.vector)
}

// gramPays reports whether the Gram matrix and one refining pass cost less than QR, as they do
// from about 30 dense columns on.
func (c Costs) gramPays() bool { return c.Width > 0 && c.Gram()+c.passes(1, c.Targets) < c.QR }

// gramLimit returns the largest norm of the scaled factor's inverse at which the Gram matrix
// serves. Its square times ε is the factor's relative error, and the rate at which refinement
// converges.
func (c Costs) gramLimit(s problem.Settings) float64 {
	switch {
	case s.ExactFactor:
		return 300 // an error of 2e-11
	case c.Gram()+c.passes(5, c.Targets) < c.QR:
		return 2e6 // three digits a pass
	default:
		return 1e5 // six digits a pass
	}
}

// probePays reports whether a sample of the rows costs little beside the Gram matrix that it
// may save.
func (c Costs) probePays() bool {
	return c.DenseGram <= c.SparseGram && c.Rows >= 24*float64(probeRows(int(c.Width)))
}

// dependencePays reports whether to confirm some dependent columns by residual passes.
func (c Costs) dependencePays(columns int) bool { return c.passes(2, float64(columns)) < c.QR }

// passesAreFree reports whether the design is so small that no user would notice a few more
// passes, so that accuracy alone decides.
func (c Costs) passesAreFree() bool { return c.Rows*(c.Width+1)*max(1, c.Targets) <= 1<<10 }

// polishPays reports whether to follow QR with a pass in twice the precision for each target.
// With a few well-conditioned columns its errors are small already.
func (c Costs) polishPays(cond float64) bool {
	// The pass must add digits, and all the targets' together cost no more than QR twice over.
	needed := c.Width >= 16 || cond > 100
	affordable := c.Targets*(60+2*c.Width) < max(400, 2*c.QR)
	return needed && affordable || c.passesAreFree()
}

// sketchPays weighs the sketch, its QR and the iterations against QR of all the rows.
func (c Costs) sketchPays() bool {
	const iterations = 50
	// The sketch's rows, over the design's.
	share := float64(sketchRows(int(c.Width))) / c.Rows
	return 2*share*c.QR+c.Sketch+c.Targets*c.passes(iterations, 1) < c.QR
}
