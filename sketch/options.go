package sketch

// Option changes a least-squares problem, here and in package leverage. A call that has no
// use for an option refuses it.
type Option func(*Options)

// Options is the effect of a list of options. Each field is set by the option of its name.
type Options struct {
	Intercept bool
	Weights   []float64
	Ridge     float64
	Tolerance float64
	QR        bool
	Rank      bool
}

// WithIntercept adds a constant term to the fit, without copying x or making it dense. It is
// reported apart from the coefficients, and counts towards neither the ridge penalty nor the
// minimum norm. Adding a constant to a column of x, or to y, then changes only the intercept.
func WithIntercept() Option { return func(o *Options) { o.Intercept = true } }

// WithWeights multiplies row i's squared residual by weights[i], which is finite and not
// negative. A row of weight 0 is left out. nil weights are ones.
func WithWeights(weights []float64) Option { return func(o *Options) { o.Weights = weights } }

// WithRidge adds penalty·‖Coef‖² to the sum of squared residuals. The penalty is in the
// caller's units and is not scaled by the number of rows.
func WithRidge(penalty float64) Option { return func(o *Options) { o.Ridge = penalty } }

// WithTolerance sets how near to the span of the others a column must be, relative to its
// length, to count as dependent. It is below 1, and 0 means the default, 1e-13.
//
// Raise it if dependent columns were rounded: to about 1e-6 for float32. As rounding grows
// with a column's offset, a raised tolerance is relative to the length with the offset, even
// under an intercept.
func WithTolerance(tolerance float64) Option {
	return func(o *Options) { o.Tolerance = tolerance }
}

// WithQR factors x by QR even where another [Method] would be as accurate and faster. It is
// for teaching and for comparisons. Of a wide x it factors the transpose.
func WithQR() Option { return func(o *Options) { o.QR = true } }

// WithRank makes sure that the Solution has a rank, by ruling out the [Iterative] method. For a
// large sparse x that can take far more time and memory. [WithQR] and [WithTolerance] imply it.
func WithRank() Option { return func(o *Options) { o.Rank = true } }
