package lstsq

import "github.com/highdim-go/highdim/internal/matrix"

// small reports whether the design is so small that QR with extended-precision
// refinement takes no time worth saving.
func (d *design) small() bool {
	return float64(d.x.Rows)*float64(d.width()+1)*float64(max(1, d.y.Cols)) <= 1<<10
}

// costs are rough cycle counts for one row. They depend on the shape and the
// sparsity alone, so every machine makes the same choices.
type costs struct {
	rows, width, targets float64

	qr, denseGram, sparseGram float64
	read, vector              float64 // a residual pass: once, and for each vector
	sketch                    float64
}

func (d *design) costs() costs {
	p, k := float64(d.width()), float64(d.y.Cols)
	c := costs{rows: float64(d.x.Rows), width: p, targets: k}
	c.qr, c.denseGram = p*(p+2*k)/11+3*p+10, p*(p+2*k)/26+p+10
	c.sparseGram, c.read, c.vector, c.sketch = c.qr, 2*p, 30+p/3, 8*p
	if d.x.Form != matrix.Sparse {
		return c
	}
	entries, pairs := float64(d.x.Entries())/c.rows+float64(d.lead()), 0.0
	for i := range d.x.Rows {
		n := float64(d.x.Ptr[i+1] - d.x.Ptr[i] + d.lead())
		pairs += n * (n + 1) / 2
	}
	c.sparseGram = 10 + 2*pairs/c.rows + (5+2*k)*entries
	c.read, c.vector, c.sketch = 4*entries, 10+3*entries, 100+80*entries
	return c
}

// passes returns the cost of n residual passes over some vectors.
func (c costs) passes(n, vectors float64) float64 {
	if vectors == 0 {
		return 0
	}
	return n * (c.read + vectors*c.vector)
}

func (c costs) gram() float64 { return min(c.denseGram, c.sparseGram) }

func (c costs) gramPays() bool { return c.width > 0 && c.gram()+c.passes(1, c.targets) < c.qr }

// gramLimit returns the largest norm of the scaled factor's inverse at which the
// Gram matrix serves. Its square times ε is the factor's relative error, and the
// rate at which refinement converges.
func (c costs) gramLimit(s settings) float64 {
	switch {
	case s.exactFactor:
		return 300
	case c.gram()+c.passes(5, c.targets) < c.qr:
		return 2e6
	default:
		return 1e5
	}
}

// probePays reports whether a sample of the rows costs little beside the Gram
// matrix that it may save.
func (c costs) probePays() bool {
	return c.denseGram <= c.sparseGram && c.rows >= 24*float64(probeRows(int(c.width)))
}

// dependencePays reports whether to confirm some dependent columns by residual
// passes.
func (c costs) dependencePays(columns int) bool { return c.passes(2, float64(columns)) < c.qr }

// polishPays reports whether to follow QR with a pass for each target. With a few
// well-conditioned columns its errors are small already.
func (c costs) polishPays(cond float64) bool {
	return (c.width >= 16 || cond > 100) && c.targets*(60+2*c.width) < max(400, 2*c.qr)
}

func (c costs) sketchPays() bool {
	const iterations = 50
	share := float64(sketchRows(int(c.width))) / c.rows
	return 2*share*c.qr+c.sketch+c.targets*c.passes(iterations, 1) < c.qr
}
