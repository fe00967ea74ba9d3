package iterative

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
)

// correction is a run of preconditioned conjugate gradients (Hestenes and Stiefel, 1952) on
// (AᵀA + ridge)·step = gradient.
//
// Each step minimizes ‖r‖ along a direction that is conjugate to all the earlier ones. The
// error falls by about (cond − 1)/(cond + 1) a step, for the condition number of the
// preconditioned A, and faster once the outlying singular values have been found.
type correction struct {
	residual float64 // ‖r‖ before the step, with the ridge's rows
	exactFit float64 // the ‖r‖ at which to stop

	step      []float64 // the answer so far
	gradient  []float64 // what the step so far leaves of it
	direction []float64 // along which the step changes next
	image     []float64 // AᵀA·direction

	energy    float64 // gradientᵀ·preconditioner·gradient
	explained float64 // how much the step so far lowers ‖r‖²
	done      bool

	alphas, betas []float64 // each step's length, and the share of it in the next direction
}

// equations are those that conjugate gradients solve.
type equations struct {
	// normal sets the listed rows of dst to the matrix, without the ridge, times those of v.
	normal func(ctx context.Context, dst, v linalg.Dense, rows []int) error

	preconditioner []float64 // the diagonal that stands in for the inverse, with the ridge
	inverseSquares []float64 // one over the squared lengths of the solver's columns, or 0
}

// correct finds the steps of some corrections.
func (sv *solver) correct(ctx context.Context, corrections []*correction) error {
	if sv.absorbed != nil {
		return sv.absorbed.correct(ctx, sv, corrections)
	}
	if err := sv.descend(ctx, &sv.equations, corrections); err != nil {
		return err
	}
	// They all have one matrix, so the first stands for the rest.
	sv.cond = max(sv.cond, corrections[0].cond())
	return nil
}

// descend runs the corrections side by side, so that they share their passes over the data.
//
// Each keeps its own step lengths, and drops out when it is done.
func (sv *solver) descend(ctx context.Context, eq *equations, corrections []*correction) error {
	// The directions and images are rows of two blocks, which one product can take together.
	directions := linalg.New(len(corrections), len(eq.preconditioner))
	images := linalg.New(len(corrections), len(eq.preconditioner))
	running := make([]int, len(corrections))
	for k, c := range corrections {
		running[k] = k
		c.step = make([]float64, len(c.gradient))
		c.direction = directions.Row(k)
		c.image = images.Row(k)
		c.energy, _ = eq.measureGradient(c.gradient, 0)
		floats.MulTo(c.direction, eq.preconditioner, c.gradient)
	}
	for ; len(running) > 0; sv.steps-- {
		if sv.steps <= 0 {
			return declined("it converges too slowly")
		}
		if err := eq.normal(ctx, images, directions, running); err != nil {
			return err
		}
		// The corrections share out the workers, and a single one has them all.
		each := parallel.WithWorkers(ctx, max(1, parallel.Workers(ctx)/len(running)))
		err := parallel.For(ctx, len(running), func(_, at int) error {
			return sv.move(each, eq, corrections[running[at]])
		})
		if err != nil {
			return err
		}
		running = slices.DeleteFunc(running, func(k int) bool { return corrections[k].done })
	}
	return nil
}

// move takes the best step along the direction, whose image is known, and turns to the next.
func (sv *solver) move(ctx context.Context, eq *equations, c *correction) error {
	// The curvature is directionᵀ·(AᵀA + ridge)·direction. Each pass over the vectors does all
	// that it can while a part is in the cache.
	curvature, _, err := sumParts(ctx, len(c.gradient), func(lo, hi int) (float64, float64) {
		kernel.Axpy(sv.ridge, c.direction[lo:hi], c.image[lo:hi])
		return kernel.Dot(c.direction[lo:hi], c.image[lo:hi]), 0
	})
	if err != nil {
		return err
	}
	alpha := c.energy / curvature
	if !(alpha > 0 && alpha <= math.MaxFloat64) { // rounding has swamped the direction's image
		c.done = true
		return nil
	}
	energy, squares, err := sumParts(ctx, len(c.gradient), func(lo, hi int) (float64, float64) {
		gradient := c.gradient[lo:hi]
		kernel.Axpy(alpha, c.direction[lo:hi], c.step[lo:hi])
		kernel.Axpy(-alpha, c.image[lo:hi], gradient)
		return eq.measureGradient(gradient, lo)
	})
	if err != nil {
		return err
	}
	beta := energy / c.energy
	c.explained += alpha * c.energy
	c.energy = energy
	c.alphas = append(c.alphas, alpha)
	c.betas = append(c.betas, beta)

	// The new ‖r‖ is known only down to the cancellation in this difference.
	residual := math.Sqrt(max(c.residual*c.residual-c.explained, 1e-14*c.explained))
	// Aim below the backward error that the solver asks for, but not below the products' own errors.
	goal := max(goalError/2*residual, sv.sumError()*math.Sqrt(c.explained))
	c.done = !(math.Sqrt(squares) > goal) || residual <= c.exactFit

	// The next direction is the preconditioned gradient, made conjugate to the last.
	return parallel.Blocks(ctx, len(c.gradient), partValues, func(_, lo, hi int) error {
		direction := c.direction[lo:hi]
		preconditioner := eq.preconditioner[lo:hi]
		for j, v := range c.gradient[lo:hi] {
			direction[j] = preconditioner[j]*v + beta*direction[j]
		}
		return nil
	})
}

// measureGradient returns the squared length of a gradient's entries from number lo on, as the
// preconditioner weights them, and with the columns scaled to length 1.
func (eq *equations) measureGradient(part []float64, lo int) (energy, squares float64) {
	preconditioner := eq.preconditioner[lo:][:len(part)]
	inverseSquares := eq.inverseSquares[lo:][:len(part)]
	for j, v := range part {
		energy += preconditioner[j] * (v * v)
		squares += inverseSquares[j] * (v * v)
	}
	return energy, squares
}

// partValues of each of a step's vectors stay in the second-level cache together.
const partValues = 1 << 14

// sumParts cuts n values into parts, and adds up in order the two sums that each gives.
func sumParts(
	ctx context.Context, n int, sums func(lo, hi int) (float64, float64),
) (first, second float64, err error) {
	parts := make([][2]float64, linalg.CeilDiv(n, partValues))
	err = parallel.Blocks(ctx, n, partValues, func(_, lo, hi int) error {
		part := &parts[lo/partValues]
		part[0], part[1] = sums(lo, hi)
		return nil
	})
	for _, part := range parts {
		first += part[0]
		second += part[1]
	}
	return first, second, err
}

// cond estimates the preconditioned A's condition number, from below. The steps define Lanczos's
// tridiagonal matrix T, whose extreme eigenvalues approach those of the normal equations.
func (c *correction) cond() float64 {
	n := len(c.alphas)
	if n == 0 {
		return 1
	}
	return math.Sqrt(c.eigenvalue(n-1) / c.eigenvalue(0))
}

// eigenvalue returns T's eigenvalue number k in ascending order, to a few digits, by bisection of
// its logarithm.
func (c *correction) eigenvalue(k int) float64 {
	low, high := 1e-30, 3e30 // no midpoint is a round number, which could make a pivot 0
	for high > 1.001*low {
		middle := math.Sqrt(low * high)
		if c.eigenvaluesBelow(middle) > k {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// eigenvaluesBelow counts the negative pivots of T − shift (Sylvester's law of inertia). T is
// L·D·Lᵀ, with 1/alpha in D and √beta below L's diagonal, and the recurrence works on
// those, which keeps small eigenvalues accurate (Dhillon and Parlett, 2004).
func (c *correction) eigenvaluesBelow(shift float64) int {
	count := 0
	change := -shift // from D's entry to the pivot
	for k, alpha := range c.alphas {
		pivot := 1/alpha + change
		if pivot < 0 {
			count++
		}
		change = change/pivot*c.betas[k]/alpha - shift
	}
	return count
}
