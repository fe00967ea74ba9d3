package leverage

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/model"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/sketch"
)

// HC names a heteroskedasticity-consistent estimate of the covariance (MacKinnon and White, 1985).
// Each takes a row's squared residual e², of leverage h, for the variance of its noise.
type HC int

// The estimates. HC3 is the usual choice: the others are too small in small samples.
const (
	HC0 HC = iota + 1 // e²
	HC1               // e² · rows/DegreesOfFreedom
	HC2               // e²/(1 − h)
	HC3               // e²/(1 − h)²
)

// String returns the estimate's name.
func (kind HC) String() string { return fmt.Sprintf("HC%d", int(kind-HC0)) }

// Robust returns standard errors and tests that hold when the noise is independent but its variance
// differs from row to row. x and y are all the rows of the fit, in any order; others are refused.
// Options are as for [Model.Scores]. A row costs O(d²), and far less if it is one of many sparse
// rows in a well-conditioned design. A fit with a ridge, or with no degree of freedom, gives an
// error.
//
// A row of leverage 1 has no residual to show its noise. Under HC2 and HC3, whatever depends on its
// target has the standard error NaN, and the rest is unaffected. An error that cannot be told from
// rounding is NaN too, as in an exact fit.
func (m *Model) Robust(
	ctx context.Context, x mat.Matrix, y []float64, kind HC, opts ...sketch.Option,
) (*Inference, error) {
	pass := m.RobustPass(kind)
	if err := pass.checkMade(); err != nil {
		return nil, err
	}
	pass.core.OneBlock = true
	if err := pass.Add(ctx, x, y, opts...); err != nil {
		return nil, err
	}
	return pass.Inference(ctx)
}

// Clustered returns standard errors and tests that hold when the noise is independent only between
// groups, such as firms or schools. groups gives each row's group as any number. It is otherwise
// like [Model.Robust], and holds d values for each group. It needs dozens of groups to be trusted.
// The residuals of a group with a dummy of its own add up to 0, so they cannot show the noise of
// its mean: an error that rests on that alone is NaN.
//
// For G groups and n rows the covariance has the small-sample factor of statsmodels and Stata,
// G/(G − 1) · (n − 1)/(n − Rank). Where columns are dependent, statsmodels counts them all
// in place of the rank.
func (m *Model) Clustered(
	ctx context.Context, x mat.Matrix, y []float64, groups []int, opts ...sketch.Option,
) (*Inference, error) {
	pass := m.ClusteredPass()
	if err := pass.Add(ctx, x, y, groups, opts...); err != nil {
		return nil, err
	}
	return pass.Inference(ctx)
}

// RobustPass is [Model.Robust] for rows that come in blocks, as after [FitAccumulated]. It is not
// safe for concurrent use.
type RobustPass struct {
	kind HC
	core *model.Sandwich // nil if the model or the kind is not valid
	cols int
}

// RobustPass starts a second pass over the rows of the fit.
func (m *Model) RobustPass(kind HC) *RobustPass {
	// A residual is divided by this power of 1 − h. Add and Inference report a bad argument.
	powers := map[HC]float64{HC0: 0, HC1: 0, HC2: 0.5, HC3: 1}
	power, known := powers[kind]
	if m.checkMade() != nil || !known {
		return &RobustPass{}
	}
	return &RobustPass{kind, m.core.NewSandwich(power, kind == HC1), m.core.Coef.Cols}
}

func (p *RobustPass) checkMade() error {
	if p == nil || p.core == nil {
		return errs.Inputf("robust errors need a Model from a fit, and one of HC0, HC1, HC2 and HC3")
	}
	return nil
}

// Add takes some rows of the fit. After an error it has taken none of them.
func (p *RobustPass) Add(
	ctx context.Context, x mat.Matrix, y []float64, opts ...sketch.Option,
) error {
	if err := p.checkMade(); err != nil {
		return err
	}
	rows, target, err := design.Arguments(ctx, design.AsRows(x, p.cols), y)
	if err != nil {
		return err
	}
	return p.core.Add(ctx, rows, target, problem.Collect(opts))
}

// Inference returns the result, once each row of the fit has been added once.
func (p *RobustPass) Inference(ctx context.Context) (*Inference, error) {
	if err := p.checkMade(); err != nil {
		return nil, err
	}
	uncertainty, err := p.core.Finish(ctx)
	if err != nil {
		return nil, err
	}
	return newInference(ctx, uncertainty, p.kind.String())
}

// ClusteredPass is [Model.Clustered] for rows that come in blocks, as after [FitAccumulated]. A
// group may be spread over several. It is not safe for concurrent use.
type ClusteredPass struct {
	core *model.Clusters // nil if the model is not valid
	cols int
}

// ClusteredPass starts a second pass over the rows of the fit.
func (m *Model) ClusteredPass() *ClusteredPass {
	if m.checkMade() != nil {
		return &ClusteredPass{}
	}
	return &ClusteredPass{m.core.NewClusters(), m.core.Coef.Cols}
}

func (p *ClusteredPass) checkMade() error {
	if p == nil || p.core == nil {
		return errs.Inputf("clustered errors need a Model from a fit")
	}
	return nil
}

// Add takes some rows of the fit, with their groups. After an error it has taken none of them.
func (p *ClusteredPass) Add(
	ctx context.Context, x mat.Matrix, y []float64, groups []int, opts ...sketch.Option,
) error {
	if err := p.checkMade(); err != nil {
		return err
	}
	rows, target, err := design.Arguments(ctx, design.AsRows(x, p.cols), y)
	if err != nil {
		return err
	}
	return p.core.Add(ctx, rows, target, groups, problem.Collect(opts))
}

// Inference returns the result, once each row of the fit has been added once.
func (p *ClusteredPass) Inference(ctx context.Context) (*Inference, error) {
	if err := p.checkMade(); err != nil {
		return nil, err
	}
	uncertainty, err := p.core.Finish(ctx)
	if err != nil {
		return nil, err
	}
	// The degrees of freedom are one less than the groups that have a row of positive weight.
	return newInference(ctx, uncertainty, fmt.Sprintf("clustered in %d groups", uncertainty.Freedom+1))
}
