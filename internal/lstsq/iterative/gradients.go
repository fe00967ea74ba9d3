package iterative

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/parallel"
)

// correction is a run of preconditioned conjugate gradients (Hestenes and Stiefel, 1952) on
// (AᵀA + ridge)·step = gradient.
type correction struct {
	residual float64 // ‖r‖ before the step, with the ridge's rows
	exactFit float64 // the ‖r‖ at which to stop

	step      []float64
	left      []float64 // the gradient that the step so far leaves
	direction []float64
	image     []float64 // AᵀA·direction

	energy    float64 // leftᵀ·preconditioner·left
	explained float64 // how much the step so far lowers ‖r‖²
	done      bool

	alphas, betas []float64 // each step's length, and the share of it in the next direction
}

// correct runs the corrections side by side, so that they share their passes over the data.
func (sv *solver) correct(ctx context.Context, corrections []*correction) error {
	directions := linalg.New(len(corrections), sv.x.Cols)
	images := linalg.New(len(corrections), sv.x.Cols)
	running := make([]int, len(corrections))
	for k, c := range corrections {
		running[k] = k
		c.step = make([]float64, len(c.left))
		c.direction = directions.Row(k)
		c.image = images.Row(k)
		c.energy = weightedSquares(c.left, sv.preconditioner)
		sv.turn(c, 0)
	}
	for ; len(running) > 0; sv.steps-- {
		if sv.steps <= 0 {
			return declined("it converges too slowly")
		}
		if err := sv.normal(ctx, images, directions, running); err != nil {
			return err
		}
		err := parallel.For(ctx, len(running), func(_, at int) error {
			sv.move(corrections[running[at]])
			return nil
		})
		if err != nil {
			return err
		}
		running = slices.DeleteFunc(running, func(k int) bool { return corrections[k].done })
	}
	sv.cond = max(sv.cond, corrections[0].cond())
	return nil
}

// move takes the best step along the direction, whose image is known.
func (sv *solver) move(c *correction) {
	kernel.Axpy(sv.ridge, c.direction, c.image)
	alpha := c.energy / kernel.Dot(c.direction, c.image)
	if !(alpha > 0 && alpha <= math.MaxFloat64) { // rounding has swamped the direction's image
		c.done = true
		return
	}
	kernel.Axpy(alpha, c.direction, c.step)
	kernel.Axpy(-alpha, c.image, c.left)
	c.explained += alpha * c.energy

	var energy, gradientSquares float64
	for j, v := range c.left {
		energy += sv.preconditioner[j] * (v * v)
		gradientSquares += sv.inverseSquares[j] * (v * v)
	}
	beta := energy / c.energy
	c.energy = energy
	c.alphas = append(c.alphas, alpha)
	c.betas = append(c.betas, beta)

	// The new ‖r‖ is known only down to the cancellation in this difference.
	residual := math.Sqrt(max(c.residual*c.residual-c.explained, 1e-14*c.explained))
	goal := max(goalError/2*residual, sv.sumError()*math.Sqrt(c.explained))
	c.done = !(math.Sqrt(gradientSquares) > goal) || residual <= c.exactFit
	sv.turn(c, beta)
}

// turn makes the next direction: the preconditioned gradient, plus beta times the last.
func (sv *solver) turn(c *correction, beta float64) {
	preconditioner := sv.preconditioner[:len(c.left)]
	direction := c.direction[:len(c.left)]
	for j, v := range c.left {
		direction[j] = preconditioner[j]*v + beta*direction[j]
	}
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
