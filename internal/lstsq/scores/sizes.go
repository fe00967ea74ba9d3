package scores

// Under a Gaussian sketch of m rows, an estimate over its score has, up to a common factor,
// the distribution F(c, m − rank + 1), where c is G's width. The safe sizes keep that within a
// factor of 2 on every row but for a chance of 1 in 1,000. They leave a wide margin in m,
// because the sparse sign sketch only resembles a Gaussian one.

import (
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/direct"
)

// confidence is the logarithm of one over the chance that each tail of each row may have. A χ²
// variable over its k degrees of freedom is under 1/2 with a chance below exp(−k/10.4).
func confidence(rows float64) float64 { return math.Log(2000 * rows) }

// safeSketchRows returns m: a multiple of the rank, and more for each digit of confidence.
func safeSketchRows(rows, width float64) int { return int(4*width + 60*confidence(rows)) }

// safeDim returns c, in whole vectors.
func safeDim(rows float64) int { return linalg.Padded(int(13 * confidence(rows))) }

// projectionPays allows for W being triangular, which halves its cost.
func projectionPays(dim, rank int) bool { return 5*dim < 2*rank }

// sketchedFactorCost is the cost for each row of finding W from a safe sketch.
func sketchedFactorCost(c direct.Costs) float64 {
	return c.Sketch + float64(safeSketchRows(c.Rows, c.Width))/c.Rows*c.DenseGram
}

// estimatePays reports whether estimates of safe sizes cost clearly less than exact scores at
// their cheapest, by way of the Gram matrix. BenchmarkApproximate sets the constants.
func estimatePays(d *design.Design) bool {
	if d.X.Cols < 128 || d.X.Rows < 2*d.X.Cols {
		return false
	}
	c := direct.CostsOf(d)
	imageWidth := c.Width
	if dim := safeDim(c.Rows); projectionPays(dim, d.X.Cols) {
		imageWidth = float64(dim)
	}
	// All these are cycles for one row. Both ways factor a d × d matrix. Exact scores then take a
	// product as dear as the Gram matrix, and estimates one that is imageWidth wide.
	norms := min(c.DenseGram, c.Width*imageWidth/13)
	if entries := float64(d.X.Entries()) / c.Rows; entries < c.Width/8 {
		norms = entries * (10 + imageWidth/2)
	}
	factoring := direct.Factoring(c.Width) / c.Rows
	projecting := factoring * 2 * imageWidth / c.Width
	estimate := min(c.Gram(), sketchedFactorCost(c)) + factoring + projecting + norms
	exact := 2*c.Gram() + factoring
	return estimate < 0.85*exact
}
