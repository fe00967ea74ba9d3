package lstsq

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
)

// triangle is what Householder reflections reduce some rows of a design to. It
// has the same least-squares solutions and residual norms as they have.
type triangle struct {
	r     linalg.Dense // a row for each predictor, a column for each of the design's
	tail  []float64    // the norm of each target's part that r leaves out
	shift []float64    // the design's
	rows  int64        // of positive weight
}

func newTriangle(width, targets int) triangle {
	cols := width + targets
	data := make([]float64, width*cols+targets)
	return triangle{r: linalg.Wrap(width, cols, data[:width*cols]), tail: data[width*cols:]}
}

func (t *triangle) clone() triangle {
	return triangle{t.r.Clone(), slices.Clone(t.tail), slices.Clone(t.shift), t.rows}
}

// reduce makes t the triangle of a design of few enough rows, with its own shift.
func (t *triangle) reduce(ctx context.Context, d *design, w *scratch) error {
	if t.r.Data == nil {
		*t = newTriangle(d.width(), d.y.Cols)
	} else {
		clear(t.r.Data)
		clear(t.tail)
	}
	d.chooseShift(w)
	t.shift, t.rows = d.shift, d.rows()
	return t.absorb(ctx, d, w)
}

func (t *triangle) absorb(ctx context.Context, d *design, w *scratch) error {
	return d.eachBlock(ctx, w, linalg.AbsorbRows, t.tail, func(b *linalg.Block) error { return b.Absorb(ctx, t.r) })
}

// absorbRows adds rows that have all of t's columns and its shift.
func (t *triangle) absorbRows(ctx context.Context, rows linalg.Dense) error {
	w := scratches.Get()
	defer scratches.Put(w)
	d := design{x: rows.Slice(0, rows.Rows, 0, t.r.Rows).Matrix(), y: rows.Slice(0, rows.Rows, t.r.Rows, rows.Cols)}
	return t.absorb(ctx, &d, w)
}

// merge adds other's rows to t's. It uses other up, but may leave it storage to
// reuse.
func (t *triangle) merge(ctx context.Context, other *triangle) error {
	if t.rows == 0 && t.finite() {
		*t, *other = *other, *t
		return nil
	}
	if t.shift != nil && other.rows > 0 {
		heavier := t
		if other.r.Data[0] > t.r.Data[0] {
			heavier = other
		}
		shift := heavier.centre()
		t.reshift(shift)
		other.reshift(shift)
	}
	t.rows += other.rows
	for l, v := range other.tail {
		t.tail[l] = math.Hypot(t.tail[l], v)
	}
	return t.absorbRows(ctx, other.r)
}

// centre returns the mean of each column that is shifted, and 0 for the others.
func (t *triangle) centre() []float64 {
	mean, top := slices.Clone(t.shift), t.r.Row(0)
	for j, s := range mean {
		if s != 0 {
			mean[j] += top[j] / top[0]
		}
	}
	return mean
}

// reshift changes the shift. As the ones come first, only the top row changes.
func (t *triangle) reshift(shift []float64) {
	top := t.r.Row(0)
	for j, s := range shift {
		top[j] += (t.shift[j] - s) * top[0]
	}
	t.shift = shift
}

func (t *triangle) finite() bool { return finite(t.r.Data) && finite(t.tail) }

// cascade merges many triangles so that each takes part in few merges, as the
// rounding errors of a single running total would in time pass for rank. A level
// moves up to the next after fanIn merges.
type cascade struct {
	levels [3]triangle
	merges [3]int
	thin   *thinRows // rows that are in no level yet, or nil
}

const fanIn = 32

// push adds t's rows, with the effect on t that merge has.
func (c *cascade) push(ctx context.Context, t *triangle) error {
	for l := range c.levels {
		if err := c.levels[l].merge(ctx, t); err != nil {
			return err
		}
		if l > 0 {
			*t = triangle{}
		}
		if c.merges[l]++; c.merges[l] < fanIn {
			break
		}
		t, c.merges[l] = &c.levels[l], 0
	}
	return nil
}

// pushLeaves adds the rows of the designs that leaf returns.
func (c *cascade) pushLeaves(ctx context.Context, leaves, width int, p *progress, leaf func(i int) design) error {
	type part struct {
		triangle
		leaf design
		thin bool
	}
	return leafPass[part]{
		leaves: leaves, values: width * width, progress: p,
		sum: func(ctx context.Context, i int, t *part, w *scratch) error {
			t.leaf = leaf(i)
			if t.thin = t.leaf.thin(w); t.thin {
				t.leaf.chooseShift(w)
				return nil
			}
			return t.reduce(ctx, &t.leaf, w)
		},
		combine: func(ctx context.Context, t *part) error {
			if t.thin {
				return c.pushThin(ctx, &t.leaf)
			}
			return c.push(ctx, &t.triangle)
		},
	}.run(ctx)
}

// pushThin adds a leaf of thin rows that has chosen its shift.
func (c *cascade) pushThin(ctx context.Context, leaf *design) error {
	if c.thin == nil || !c.thin.suits(leaf) {
		if err := c.settle(ctx); err != nil {
			return err
		}
		c.thin = newThinRows(leaf)
	}
	return c.thin.add(ctx, *leaf)
}

// settle moves the thin rows to the levels.
func (c *cascade) settle(ctx context.Context) error {
	if c.thin == nil {
		return nil
	}
	t, err := c.thin.triangle(ctx)
	if c.thin = nil; err != nil {
		return err
	}
	return c.push(ctx, &t)
}

// rows counts the rows of positive weight.
func (c *cascade) rows() (n int64) {
	if c.thin != nil {
		n = c.thin.rows
	}
	for l := range c.levels {
		n += c.levels[l].rows
	}
	return n
}

func (c *cascade) clone() cascade {
	copied := *c
	if c.thin != nil {
		copied.thin = c.thin.clone()
	}
	for l := range c.levels {
		if c.levels[l].r.Data != nil {
			copied.levels[l] = c.levels[l].clone()
		}
	}
	return copied
}

// total uses the cascade up and returns the triangle of all its rows.
func (c *cascade) total(ctx context.Context) (triangle, error) {
	var all triangle
	if err := c.settle(ctx); err != nil {
		return all, err
	}
	for l := len(c.levels) - 1; l >= 0; l-- {
		if c.levels[l].r.Data != nil {
			if err := all.merge(ctx, &c.levels[l]); err != nil {
				return all, err
			}
		}
	}
	return all, nil
}

// triangle reduces all the rows.
func (d *design) triangle(ctx context.Context) (triangle, error) {
	size := evenLeaves(d.x.Rows, leafRows(d.width()))
	if d.x.Rows <= size {
		var t triangle
		w := scratches.Get()
		defer scratches.Put(w)
		return t, t.reduce(ctx, d, w)
	}
	c := new(cascade)
	err := c.pushLeaves(ctx, linalg.CeilDiv(d.x.Rows, size), d.width(), d.progress, func(i int) design {
		return d.slice(i*size, min(d.x.Rows, (i+1)*size))
	})
	if err != nil {
		return triangle{}, err
	}
	return c.total(ctx)
}

func (d *design) fitQR(ctx context.Context, s settings) (*fit, error) {
	t, err := d.triangle(ctx)
	if err != nil {
		return nil, err
	}
	if !t.finite() {
		return nil, d.notFinite(ctx)
	}
	f, err := t.fit(ctx, s)
	if err != nil {
		return nil, err
	}
	d.shift = t.shift
	if d.y.Cols > 0 && f.rank > 0 && f.cond < 1e14 && (d.small() || d.costs().polishPays(f.cond)) {
		err = d.polish(ctx, f, s)
	}
	return f, err
}

// fit solves the problem that t stands for.
func (t *triangle) fit(ctx context.Context, s settings) (*fit, error) {
	width := t.r.Rows
	a, most := t.r, int(min(t.rows, int64(width)))
	if s.ridge > 0 {
		var err error
		if a, err = damped(ctx, t.r, s.fixed, math.Sqrt(s.ridge)); err != nil {
			return nil, err
		}
		most = width
	}
	f, err := reveal(ctx, reduced{a, width, most, t.shift, true}, s)
	if err == nil {
		f.measure(t.r, t.tail)
	}
	return f, err
}

// damped returns the triangle of r's rows and of damping times the identity's rows
// from the given one on. Those go first, or a heavy damping would leave the
// targets' small remains to cancellation.
func damped(ctx context.Context, r linalg.Dense, from int, damping float64) (linalg.Dense, error) {
	t := newTriangle(r.Rows, r.Cols-r.Rows)
	for j := from; j < r.Rows; j++ {
		t.r.Row(j)[j] = damping
	}
	return t.r, t.absorbRows(ctx, r)
}

// fitTrapezoid factors a design with fewer rows than predictors as it is, since
// its triangle would be larger.
func (d *design) fitTrapezoid(ctx context.Context, s settings) (*fit, error) {
	rows, width := d.x.Rows, d.width()
	if err := memory.FitsBytes("the factorization", 4*8*float64(rows)*(float64(width)+float64(d.y.Cols))); err != nil {
		return nil, err
	}
	w := scratches.Get()
	defer scratches.Put(w)
	d.chooseShift(w)
	a := linalg.New(rows, width+d.y.Cols)
	for i := range rows {
		copy(a.Row(i), d.dense(i, i+1, w).Row(0))
		copy(a.Row(i)[width:], d.targets(i, i+1, w).Row(0))
	}
	if !finite(a.Data) {
		return nil, d.notFinite(ctx)
	}
	f, err := reveal(ctx, reduced{a, width, int(d.rows()), d.shift, false}, s)
	if err == nil {
		tail := memory.Sized(&w.column, d.y.Cols)
		clear(tail)
		f.measure(a, tail)
	}
	return f, err
}
