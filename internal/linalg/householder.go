package linalg

// Absorb is a Householder factorization of a triangle stacked on a block of
// rows, the step of a tall-skinny QR (Demmel, Grigori, Hoemmen and Langou, 2012).
// Reflectors are made a strip at a time and applied as I − V·T·Vᵀ (Schreiber and
// Van Loan, 1989), first to the rest of their panel, then to the later panels.
//
// Each reflector keeps the sign of the diagonal (Parlett, 1971). The triangle
// then changes only by the block's small share, and so gains one rounding error
// an entry, where flipping its sign would cost several.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// reflectors are those of one panel. Number j is I − tau[j]·v·vᵀ, where v is
// head[j] in the triangle's row and has length 1, or 0, in the block.
//
// Applied in turn they are I − V·Tᵀ·Vᵀ, where V has a column for each v and T is upper
// triangular. The block's part of V overwrites the panel.
type reflectors struct {
	head, tau [panelCols]float64
	cross     [panelCols * panelCols]float64 // Vᵀ·V below the diagonal
	t         [panelCols * panelCols]float64 // Tᵀ
}

// reflectorWork is room for applying reflectors to one panel C.
type reflectorWork struct {
	w, tw [panelCols * panelCols]float64 // Vᵀ·C, and Tᵀ times that
}

var (
	reflectorPool memory.Pool[reflectors]
	workPool      memory.Pool[reflectorWork]
)

// Absorb rotates the block into r, which has the block's width and is upper
// trapezoidal with no negative value on its diagonal, so that rᵀ·r gains bᵀ·b in
// its rows. The block's columns past r.Rows keep what r does not explain; its
// other columns are used up. No scale of the columns overflows or underflows
// unless r itself does.
func (b *Block) Absorb(ctx context.Context, r Dense) error {
	h := reflectorPool.Get()
	defer reflectorPool.Put(h)
	for j := 0; j < r.Rows; j += panelCols {
		n := min(panelCols, r.Rows-j)
		panel := b.from(j)
		rows := r.Slice(j, j+n, j, r.Cols)
		found := h.factorPanel(panel, rows)
		// A panel of zeros, as sparse rows often have, needs no reflection.
		if !found || j+panelCols >= b.cols {
			continue
		}
		h.joinStrips(panel, n)
		if err := b.reflectLater(ctx, h, j, rows); err != nil {
			return err
		}
	}
	return nil
}

// reflectLater applies the reflectors of the panel at j0 to the panels after it.
// rows are their rows of the triangle, from column j0 on.
func (b *Block) reflectLater(ctx context.Context, h *reflectors, j0 int, rows Dense) error {
	v := b.from(j0).Slice(0, b.rows, 0, rows.Rows)
	first := j0 + panelCols
	if b.cols <= blockCols { // the block is in the cache, so prefetch the caller's next rows
		for j := first; j < b.cols; j += panelCols {
			c := b.from(j)
			b.Next = h.apply(0, v, rows.Slice(0, rows.Rows, j-j0, j-j0+c.Cols), c, b.Next)
		}
		return nil
	}
	return parallel.For(ctx, CeilDiv(b.cols-first, panelCols), func(_, task int) error {
		j := first + task*panelCols
		c := b.from(j)
		nextPanel := c.from(c.Rows, 0)
		h.apply(0, v, rows.Slice(0, rows.Rows, j-j0, j-j0+c.Cols), c, nextPanel)
		return nil
	})
}

// factorPanel makes a reflector for each of the triangle's rows and applies them
// within the panel. It reports whether any of those columns held a value.
func (h *reflectors) factorPanel(panel, rows Dense) bool {
	found := false
	for lo := 0; lo < rows.Rows; lo += kernel.StripCols {
		// Columns [lo, hi) get reflectors. Those on to end are targets in the same strip.
		hi := min(rows.Rows, lo+kernel.StripCols)
		end := min(panel.Cols, lo+kernel.StripCols)
		strip := panel.Slice(0, panel.Rows, lo, end)
		if !h.factorStrip(lo, strip, rows.Slice(lo, hi, lo, end)) {
			continue
		}
		found = true
		if end < panel.Cols {
			h.formT(lo, hi)
			strip.Cols = hi - lo
			rest := panel.Slice(0, panel.Rows, end, panel.Cols)
			h.apply(lo, strip, rows.Slice(lo, hi, end, panel.Cols), rest, nil)
		}
	}
	return found
}

// factorStrip is factorPanel for the strip whose first reflector is number lo.
func (h *reflectors) factorStrip(lo int, strip, rows Dense) bool {
	// Each call of Reflect is one pass over the strip. It applies one reflector, by adding gain[k]
	// times column j to keep[k] times column k, and leaves in dots the next column's products with
	// them all.
	var gain, dots kernel.Strip
	found := false
	keep := keepAll
	// With no gain, this pass only takes the first column's products.
	kernel.Reflect(strip.Data, strip.Rows, strip.Stride, 0, 0, &keep, &gain, &dots)
	for j := range rows.Rows {
		// The power of two that column j has been divided by.
		exp := 0
		if !inRange(&dots, j) {
			exp = rescale(strip, j, &dots)
		}
		keep = keepAll
		gain = kernel.Strip{}
		if dots[j] != 0 {
			found = true
			keep[j] = 0 // the column becomes the reflector: itself times gain[j]
		}
		h.build(lo, j, rows.Row(j), &dots, exp, &gain)
		next := (j + 1) % kernel.StripCols
		kernel.Reflect(strip.Data, strip.Rows, strip.Stride, j, next, &keep, &gain, &dots)
	}
	return found
}

// keepAll leaves every column in place, beside whatever it gains.
var keepAll = kernel.Strip{1, 1, 1, 1, 1, 1, 1, 1}

// build makes the reflector of a strip's column j, which has been divided by
// 2^exp, from its products with the strip's columns. It updates the triangle's
// row, and sets the gain that updates the strip.
func (h *reflectors) build(
	lo, j int, row []float64, dots *kernel.Strip, exp int, gain *kernel.Strip,
) {
	cross := h.cross[(lo+j)*panelCols+lo:][:j]
	// The column is zero already, and a tau of 0 makes the reflector the identity.
	if dots[j] == 0 {
		h.head[lo+j], h.tau[lo+j] = 0, 0
		clear(cross)
		return
	}
	length := math.Sqrt(dots[j])
	unit := 1 / length // makes the column a unit vector
	diagonal := row[j]
	if exp != 0 {
		diagonal = math.Ldexp(diagonal, -exp)
		length = math.Ldexp(length, exp)
	}
	// head is (diagonal − √(diagonal² + length²))/length, in a form that does not cancel.
	ratio := diagonal * unit
	head := -1 / (ratio + math.Sqrt(ratio*ratio+1))
	tau := 2 / (1 + head*head)
	h.head[lo+j], h.tau[lo+j] = head, tau
	// The earlier columns of the strip have become reflectors, so these are entries of Vᵀ·V.
	for k := range cross {
		cross[k] = dots[k] * unit
	}
	// The diagonal becomes √(diagonal² + length²). Each later column loses w·v, where w is tau
	// times its product with v.
	row[j] -= head * length
	gain[j] = unit
	for k := j + 1; k < len(row); k++ {
		w := tau * (head*row[k] + dots[k]*unit)
		row[k] -= head * w
		gain[k] = -w * unit
	}
}

// inRange reports whether column j's products are clear of overflow and
// underflow.
func inRange(dots *kernel.Strip, j int) bool {
	for _, v := range dots[j+1:] {
		size := math.Abs(v)
		if size > 0x1p700 || size < 0x1p-700 && size != 0 {
			return false
		}
	}
	return dots[j] >= 0x1p-100 && dots[j] <= 0x1p100
}

// rescale divides a strip's column j by the power of two that brings its values
// near 1, returns the exponent, and takes the column's products again.
func rescale(strip Dense, j int, dots *kernel.Strip) int {
	largest := 0.0
	for i := range strip.Rows {
		if v := math.Abs(strip.Data[i*strip.Stride+j]); v > largest {
			largest = v
		}
	}
	if largest == 0 {
		return 0
	}
	_, exp := math.Frexp(largest)
	// 2^-exp itself may overflow, so it is applied in two halves.
	first := math.Ldexp(1, -exp/2)
	second := math.Ldexp(1, exp/2-exp)
	for i := range strip.Rows {
		at := &strip.Data[i*strip.Stride+j]
		*at = *at * first * second
	}
	kernel.Reflect(strip.Data, strip.Rows, strip.Stride, j, j, &keepAll, &kernel.Strip{}, dots)
	return exp
}

// joinStrips forms T for all n reflectors of a panel.
//
// The cross products within a strip are known from making it, so only those between strips remain.
func (h *reflectors) joinStrips(panel Dense, n int) {
	cross := Wrap(panelCols, panelCols, h.cross[:])
	for lo := kernel.StripCols; lo < n; lo += kernel.StripCols {
		hi := min(n, lo+kernel.StripCols)
		columnProducts(cross.Slice(lo, hi, 0, lo), panel.Slice(0, panel.Rows, lo, hi), panel, nil)
	}
	h.formT(0, n)
}

// formT forms T for reflectors [lo, hi). Row j of Tᵀ is tau[j] times the unit vector less the
// product of v's cross products with the rows before it.
func (h *reflectors) formT(lo, hi int) {
	t := Wrap(panelCols, panelCols, h.t[:])
	cross := Wrap(panelCols, panelCols, h.cross[:])
	for j := lo; j < hi; j++ {
		row := t.Row(j)
		clear(row[lo:])
		if j > lo {
			products := operand{Dense: cross.Slice(j, j+1, lo, j)}
			tiles(Subtract, t.Slice(j, j+1, lo, j), products, t.Slice(lo, j, lo, j), nil)
		}
		row[j] = 1
		kernel.Scale(row[lo:], h.tau[j], row[lo:])
	}
}

// columnProducts sets w = vᵀ·c, and returns what is left of fetch. The sums are
// short because, after a row that outweighs the rest, each term adds a rounding
// error of that row's size.
func columnProducts(w, v, c Dense, fetch []float64) []float64 {
	const depth = 64
	update := Set
	for k := 0; k < v.Rows; k += depth {
		end := min(v.Rows, k+depth)
		left := operand{Dense: v.Slice(k, end, 0, v.Cols), transposed: true}
		fetch = tiles(update, w, left, c.Slice(k, end, 0, c.Cols), fetch)
		update = Add
	}
	return fetch
}

// apply reflects the triangle's rows stacked on c by the reflectors from number
// lo on, whose parts in the block are v. It returns what is left of fetch.
func (h *reflectors) apply(lo int, v, rows, c Dense, fetch []float64) []float64 {
	work := workPool.Get()
	defer workPool.Put(work)
	n := v.Cols
	w := Wrap(panelCols, panelCols, work.w[:]).Slice(0, n, 0, c.Cols)
	tw := Wrap(panelCols, panelCols, work.tw[:]).Slice(0, n, 0, c.Cols)
	for i := range n { // a large triangle is in no near cache
		kernel.Prefetch(rows.Row(i))
	}
	// w = Vᵀ·[rows; c], where V's part in the triangle is the diagonal matrix of the heads.
	fetch = columnProducts(w, v, c, fetch)
	for i := range n {
		kernel.Axpy(h.head[lo+i], rows.Row(i), w.Row(i))
	}
	// [rows; c] loses V·Tᵀ·w.
	t := Wrap(panelCols, panelCols, h.t[:]).Slice(lo, lo+n, lo, lo+n)
	tiles(Set, tw, operand{Dense: t}, w, nil)
	for i := range n {
		kernel.Axpy(-h.head[lo+i], tw.Row(i), rows.Row(i))
	}
	tiles(Subtract, c, operand{Dense: v}, tw, nil)
	return fetch
}
