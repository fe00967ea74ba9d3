package matrix

import (
	"cmp"
	"context"

	"github.com/highdim-go/highdim/internal/errs"
)

// CheckImage checks m's values through image, the result of a linear map that
// every one of them reaches, in rows of cols values. If the image is not finite, the error names m's
// first NaN or Inf or, failing that, says that the result overflows.
func (m *Matrix) CheckImage(ctx context.Context, name string, image []float64, cols int) error {
	result := General(len(image)/max(1, cols), cols, image)
	if err := result.CheckFinite(ctx, name); err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return m.ExplainNonFinite(ctx, name)
}

// ExplainNonFinite returns the error for a result computed from m that is not
// finite: m's first NaN or Inf or, failing that, an overflow.
func (m *Matrix) ExplainNonFinite(ctx context.Context, name string) error {
	return cmp.Or(m.CheckFinite(ctx, name), Overflow(name))
}

// Overflow returns the error for a result that is not finite although the named
// argument is.
func Overflow(name string) error {
	return errs.Inputf("%s has values so large that the result overflows float64", name)
}
