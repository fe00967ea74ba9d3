package iterative

// A design of two factors has the normal equations
//
//	[D C; Cᵀ E]·[a; b] = [f; g]  with diagonal D and E, which include the ridge.
//
// The factor with more levels can be absorbed: a = D⁻¹·(f − C·b), which leaves
//
//	(E − Cᵀ·D⁻¹·C)·b = g − Cᵀ·D⁻¹·f.
//
// A step on these equations does as much as two on the whole (Reid, 1972), in one pass over the
// rows and with far shorter vectors.
//
// An intercept is one more unknown, with 0 on the right, and is eliminated next. Its column in
// the smaller equations is q = Cᵀ·D⁻¹·ridge, and its diagonal entry Σ qⱼ.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/operator"
)

// absorbed is the smaller equations.
type absorbed struct {
	equations
	table    *operator.Crossed // C
	counts   []float64         // the weight of each column's rows
	inverses []float64         // D⁻¹

	ones  []float64 // q, or nil without an intercept
	pivot float64   // Σ qⱼ
}

// absorbIfCrossed makes the solver use the smaller equations, if the design has two factors and
// a ridge that governs their dependence.
func (sv *solver) absorbIfCrossed(ctx context.Context) error {
	// Two full sets of dummies are always dependent, and the smaller equations leave that to the
	// ridge.
	if sv.nearlySingular {
		return nil
	}
	table, ok := sv.single.Crossed()
	if !ok {
		return nil
	}
	ab := &absorbed{table: table, counts: sv.sums}
	ab.inverses = slices.Clone(table.Major.Of(sv.sums))
	for level, count := range ab.inverses {
		ab.inverses[level] = 1 / (count + sv.ridge)
	}
	inverseSquares := table.Minor.Of(sv.inverseSquares)
	ab.equations = equations{
		normal: ab.normal, preconditioner: inverseSquares, inverseSquares: inverseSquares,
	}
	sv.absorbed = ab
	if !sv.design.Ones {
		return nil
	}
	ab.ones = make([]float64, len(inverseSquares))
	// Sweep with these offsets and a v of zeros gives Cᵀ·D⁻¹·ridge.
	ridges := slices.Repeat([]float64{sv.ridge}, len(ab.inverses))
	err := table.Sweep(ctx, nil, ab.ones, ab.inverses, ridges, make([]float64, len(ab.ones)))
	ab.pivot = floats.Sum(ab.ones)
	return err
}

// normal sets the listed rows of dst to the smaller matrix, without E's ridge, times those of v.
func (ab *absorbed) normal(ctx context.Context, dst, v linalg.Dense, rows []int) error {
	counts := ab.table.Minor.Of(ab.counts)
	for _, k := range rows {
		image := dst.Row(k)
		if err := ab.table.Sweep(ctx, nil, image, ab.inverses, nil, v.Row(k)); err != nil {
			return err
		}
		// The sweep has left Cᵀ·D⁻¹·C·v in the image. Eliminating an intercept takes q·qᵀ/Σq
		// more.
		for j, value := range v.Row(k) {
			image[j] = counts[j]*value - image[j]
		}
		if ab.ones != nil {
			kernel.Axpy(-kernel.Dot(ab.ones, v.Row(k))/ab.pivot, ab.ones, image)
		}
	}
	return nil
}

// correct is the solver's, by way of the smaller equations.
func (ab *absorbed) correct(ctx context.Context, sv *solver, corrections []*correction) error {
	// reduce replaces each gradient by a shorter one, and expand needs the whole again.
	gradients := make([][]float64, len(corrections))
	intercepts := make([]float64, len(corrections))
	for k, c := range corrections {
		gradients[k] = c.gradient
		var err error
		intercepts[k], err = ab.reduce(ctx, c)
		if err != nil {
			return err
		}
	}
	if err := sv.descend(ctx, &ab.equations, corrections); err != nil {
		return err
	}
	for k, c := range corrections {
		if err := ab.expand(ctx, c, gradients[k], intercepts[k]); err != nil {
			return err
		}
	}
	// An eigenvalue 1 − σ² of the smaller equations stands for 1 − σ and 1 + σ of the whole.
	if len(corrections[0].alphas) > 0 {
		least := min(1, corrections[0].eigenvalue(0))
		sv.cond = max(sv.cond, (1+math.Sqrt(1-least))/math.Sqrt(least))
	}
	return nil
}

// reduce makes a correction one of the smaller equations. It returns the intercept that is best
// for b = 0.
func (ab *absorbed) reduce(ctx context.Context, c *correction) (intercept float64, err error) {
	f, g := ab.table.Major.Of(c.gradient), ab.table.Minor.Of(c.gradient)
	// For b = 0 the best a is D⁻¹·f. It carries Cᵀ·a over to the smaller equations, and lowers
	// ‖r‖² by fᵀ·a.
	a, carried := make([]float64, len(f)), make([]float64, len(g))
	if err := ab.table.Sweep(ctx, a, carried, ab.inverses, f, make([]float64, len(g))); err != nil {
		return 0, err
	}
	c.gradient = floats.SubTo(make([]float64, len(g)), g, carried)
	c.explained = kernel.Dot(f, a)
	if ab.ones != nil {
		intercept = -floats.Sum(carried) / ab.pivot
		kernel.Axpy(-intercept, ab.ones, c.gradient)
		c.explained += intercept * intercept * ab.pivot
	}
	return intercept, nil
}

// expand turns the step b into [a; b]. gradient is [f; g], and intercept what reduce returned.
func (ab *absorbed) expand(
	ctx context.Context, c *correction, gradient []float64, intercept float64,
) error {
	b := c.step
	c.step = make([]float64, len(gradient))
	copy(ab.table.Minor.Of(c.step), b)
	// Every row has one minor level, so the intercept acts as a part of b.
	if ab.ones != nil {
		floats.AddConst(intercept-kernel.Dot(ab.ones, b)/ab.pivot, b)
	}
	// With −b, Sweep gives a = D⁻¹·(f − C·b).
	linalg.Scale(-1, b)
	a, f := ab.table.Major.Of(c.step), ab.table.Major.Of(gradient)
	return ab.table.Sweep(ctx, a, make([]float64, len(b)), ab.inverses, f, b)
}
