package lstsq

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Accumulator reduces a stream of rows with one target to a triangle. It always
// carries a column of ones, so the intercept can be chosen afterwards. Rows wait
// until they fill a leaf, so the bits do not depend on how they arrive. A call
// that fails changes nothing. The zero value is empty.
type Accumulator struct {
	started  bool // whether cols is fixed
	cols     int
	weighted bool
	done     cascade
	waiting  waitingRows
}

// waitingRows are fewer rows than make a leaf.
type waitingRows struct{ x, y, factors []float64 }

// with returns w and rows [lo, hi) of d. It writes only past the end of w.
func (w waitingRows) with(d *design, lo, hi, leaf int) waitingRows {
	cols, n := d.x.Cols, len(w.y)
	if room := n + hi - lo; room*cols > cap(w.x) {
		w.x = append(make([]float64, 0, min(leaf, 2*room)*cols), w.x...)
	}
	w.x = w.x[:(n+hi-lo)*cols]
	var buf []float64
	for i := lo; i < hi; i++ {
		d.x.Row(i, &buf).Scatter(w.x[(n+i-lo)*cols:][:cols])
		w.y, w.factors = append(w.y, d.y.Row(i)[0]), append(w.factors, d.factor(i))
	}
	return w
}

func (w waitingRows) design(cols int) design {
	d := design{x: matrix.General(len(w.y), cols, w.x), y: linalg.Wrap(len(w.y), 1, w.y), ones: true}
	if slices.ContainsFunc(w.factors, func(f float64) bool { return f != 1 }) {
		d.factors = w.factors
	}
	return d
}

// Dims returns the number of rows of positive weight, and of columns.
func (a *Accumulator) Dims() (rows int64, cols int) {
	waiting := a.waiting.design(a.cols)
	return waiting.rows() + a.done.rows(), a.cols
}

func (a *Accumulator) checkWidth(what string, cols int) error {
	if a.started && cols != a.cols {
		return errs.Inputf("%s has %d columns but the accumulator has %d", what, cols, a.cols)
	}
	// Three levels, their copies during a call, and a leaf of waiting rows.
	return memory.FitsBytes("the accumulator", 8*(float64(cols)+2)*(16*float64(cols)+2048))
}

// Add takes rows. Of the options it takes only weights.
func (a *Accumulator) Add(ctx context.Context, x matrix.Matrix, y linalg.Dense, o Options) error {
	if err := o.onlyWeights("are chosen when solving"); err != nil {
		return err
	}
	if err := a.checkWidth("x", x.Cols); err != nil {
		return err
	}
	d, err := newDesign(x, y, o.Weights, true)
	if err != nil {
		return err
	}
	if err := d.checkMagnitudes(ctx); err != nil {
		return err
	}
	ctx = d.track(ctx)
	size := leafRows(d.width())
	first := min(x.Rows, (size-len(a.waiting.y))%size) // the rows that go to the waiting ones
	waiting, done := a.waiting.with(d, 0, first, size), a.done
	filled, whole := len(waiting.y)/size, (x.Rows-first)/size
	if filled+whole > 0 {
		done = done.clone()
		err := done.pushLeaves(ctx, filled+whole, d.width(), d.progress, func(i int) design {
			if i < filled {
				return waiting.design(x.Cols)
			}
			return d.slice(first+(i-filled)*size, first+(i-filled+1)*size)
		})
		if err != nil {
			return err
		}
		if !done.finite() {
			return outOfRange("a column's length")
		}
		waiting = waitingRows{waiting.x[:0], waiting.y[:0], waiting.factors[:0]}
	}
	a.started, a.cols, a.weighted = true, x.Cols, a.weighted || o.Weights != nil
	a.done, a.waiting = done, waiting.with(d, first+whole*size, x.Rows, size)
	d.progress.finish()
	return nil
}

// checkMagnitudes refuses values that would overflow while they wait for a leaf,
// when it would be too late to refuse them. NaN and Inf are named.
func (d *design) checkMagnitudes(ctx context.Context) error {
	const largest = 1e303
	return parallel.Blocks(ctx, d.x.Rows, d.x.RowsFor(1<<16), func(_, lo, hi int) error {
		part := d.slice(lo, hi)
		if part.x.Squares(0, hi-lo)+kernel.Dot(part.y.Data[:hi-lo], part.y.Data) < 1e280 && kernel.MaxAbs(part.factors) < 1e140 {
			return nil
		}
		w := scratches.Get()
		defer scratches.Put(w)
		for i := lo; i < hi; i++ {
			size := linalg.Norm(d.x.Row(i, &w.raw).Val) + math.Abs(d.y.Row(i)[0])
			if !(size*max(1, d.factor(i)) <= largest) {
				return d.notFinite(ctx)
			}
		}
		return nil
	})
}

func (c *cascade) finite() bool {
	return !slices.ContainsFunc(c.levels[:], func(t triangle) bool { return !t.finite() })
}

// total returns a new triangle of all the rows, if there are any.
func (a *Accumulator) total(ctx context.Context) (triangle, error) {
	done := a.done.clone()
	if len(a.waiting.y) > 0 {
		if err := done.pushLeaves(ctx, 1, a.cols+1, nil, func(int) design { return a.waiting.design(a.cols) }); err != nil {
			return triangle{}, err
		}
	}
	t, err := done.total(ctx)
	if err == nil && !t.finite() {
		err = outOfRange("a column's length")
	}
	return t, err
}

// Merge adds other's rows.
func (a *Accumulator) Merge(ctx context.Context, other *Accumulator) error {
	if err := ctx.Err(); err != nil || !other.started {
		return err
	}
	if err := a.checkWidth("the other accumulator", other.cols); err != nil {
		return err
	}
	t, err := other.total(ctx)
	if err != nil {
		return err
	}
	done := a.done.clone()
	if t.rows > 0 {
		if err := done.push(ctx, &t); err != nil {
			return err
		}
	}
	if !done.finite() {
		return outOfRange("a column's length")
	}
	a.started, a.cols, a.weighted, a.done = true, other.cols, a.weighted || other.weighted, done
	return nil
}

func (a *Accumulator) fit(ctx context.Context, o Options) (*fit, error) {
	s, err := o.settings()
	if err != nil {
		return nil, err
	}
	if o.Weights != nil {
		return nil, errs.Inputf("an accumulator takes weights with their rows, not when solving")
	}
	t, err := a.total(ctx)
	if err != nil {
		return nil, err
	}
	if err := needRows(t.rows); err != nil {
		return nil, err
	}
	if !o.Intercept {
		if t, err = t.withoutOnes(ctx); err != nil {
			return nil, err
		}
	}
	return t.fit(ctx, s)
}

// withoutOnes uses t up and returns the triangle of its other columns, unshifted.
func (t *triangle) withoutOnes(ctx context.Context) (triangle, error) {
	t.reshift(make([]float64, t.r.Cols))
	rest := triangle{r: t.r.Slice(1, t.r.Rows, 1, t.r.Cols).Clone(), tail: t.tail, rows: t.rows}
	err := rest.absorbRows(ctx, t.r.Slice(0, 1, 1, t.r.Cols))
	if err == nil && !rest.finite() {
		err = outOfRange("a column's length")
	}
	return rest, err
}

// Solve fits the rows so far.
func (a *Accumulator) Solve(ctx context.Context, o Options) (Result, error) {
	f, err := a.fit(ctx, o)
	if err != nil {
		return Result{}, err
	}
	return f.result(ctx)
}

// Model is Solve for a Model.
func (a *Accumulator) Model(ctx context.Context, o Options) (*Model, error) {
	f, err := a.fit(ctx, o)
	if err != nil {
		return nil, err
	}
	rows, _ := a.Dims()
	m, err := f.model(ctx, rows, o.Ridge, a.weighted, false)
	if err != nil {
		return nil, err
	}
	m.ResidualError *= 16 // nothing refines away the rounding of a leaf's long sums
	return m, nil
}
