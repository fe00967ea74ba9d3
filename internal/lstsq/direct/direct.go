// Package direct fits a design by factoring it, in memory that grows with the square of its
// width.
//
// The Gram matrix gives the factor cheaply when it proves well conditioned (gram.go).
// Householder reflections always give it (qr.go). A sketch gives one that is good enough to
// precondition with (sketched.go). cost.go chooses among them, from the data alone.
package direct

import (
	"context"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/memory"
)

// Fit tries the methods that promise to be cheaper than QR, each of which declines if it
// cannot vouch for its answer, and then QR. It leaves the design with the fit's shift.
//
// For n rows, the Gram matrix takes n·d² flops and QR twice that, at a lower rate. But the
// Gram matrix has the square of the design's condition number, which is known only once it has
// been formed. So it is tried first, and the time is lost if it declines.
func Fit(ctx context.Context, d *design.Design, s problem.Settings) (*factor.Fit, error) {
	// A ridge adds a row for each predictor, so under one the design is never short of rows.
	if d.X.Rows < d.Width() && s.Ridge == 0 {
		return fitTrapezoid(ctx, d, s)
	}
	if err := Fits(d.Width(), d.Y.Cols, s); err != nil {
		return nil, err
	}
	c := CostsOf(d)
	if !s.OnlyQR && c.gramPays() {
		fit, err := fitGram(ctx, d, s, c)
		if !problem.Declined(err) {
			return fit, err
		}
	}
	// A sketch's factor is only near the design's, so it cannot give leverages.
	if !s.OnlyQR && !s.ExactFactor && c.sketchPays() {
		fit, err := fitSketched(ctx, d, s, sketchRows(d.Width()))
		if !problem.Declined(err) {
			return fit, err
		}
	}
	return fitQR(ctx, d, s, c)
}

// Fits checks the room for the few triangles that a fit holds at a time.
//
// Those are the total, a leaf's part, the columns as they are scaled and pivoted, R and its
// inverse.
func Fits(width, targets int, s problem.Settings) error {
	copies := 6.0
	if s.ExactFactor { // which is then inverted and packed
		copies = 8
	}
	rows := copies*float64(width) + linalg.AbsorbRows
	return memory.FitsBytes("the factorization", 8*rows*(float64(width)+float64(targets)))
}
