package leverage

// A Model restates the methods of its Inference. Promoted ones would be missing from its
// documentation, and would panic on the nil Model that a failed fit returns.

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/sketch"
)

// classical returns the model's own Inference, or nil, which its methods refuse.
func (m *Model) classical() *Inference {
	if m == nil {
		return nil
	}
	return &m.Inference
}

// Terms is [Inference.Terms] with the classical errors.
func (m *Model) Terms(level float64) ([]Estimate, error) { return m.classical().Terms(level) }

// Covariance is [Inference.Covariance] with the classical errors.
func (m *Model) Covariance(ctx context.Context) (*mat.SymDense, error) {
	return m.classical().Covariance(ctx)
}

// Contrast is [Inference.Contrast] with the classical errors.
func (m *Model) Contrast(ctx context.Context, weights []float64, level float64) (Estimate, error) {
	return m.classical().Contrast(ctx, weights, level)
}

// Test is [Inference.Test] with the classical errors.
func (m *Model) Test(ctx context.Context, contrasts mat.Matrix, values []float64) (FTest, error) {
	return m.classical().Test(ctx, contrasts, values)
}

// Intervals is [Inference.Intervals] with the classical errors.
func (m *Model) Intervals(
	ctx context.Context, x mat.Matrix, level float64, opts ...sketch.Option,
) ([]Prediction, error) {
	return m.classical().Intervals(ctx, x, level, opts...)
}

// Summary is [Inference.Summary] with the classical errors.
func (m *Model) Summary(names []string) (string, error) { return m.classical().Summary(names) }
