package pairwise

// Scoring against a strip that is stored by column. A row's overlaps are the sum, over its
// values, of the value combined with that column of the strip:
//
//	overlap(x, yⱼ) = Σₖ op(xₖ, yⱼₖ), for all the strip's rows j at once
//
// op is the product or, for Jaccard, the minimum. Both give 0 for a value that is not stored, as
// Jaccard weights are never negative, so only the columns that two rows share cost anything.

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// terms is the values of a block of a's rows, sorted by where their columns are stored. A term is
// one value of a row, which adds one column of the strip to that row's overlaps.
type terms struct {
	// The values in the panel's columns: row i has [ends[i], ends[i+1]) of these.
	places  []int32
	weights []float64
	ends    []int

	listed []listTerm // the other values of one row

	tile      [kernel.ColumnTile]float64
	chainSums []float64
	fetched   int // keeps the compiler from dropping the loads that fetch lists early
}

// listTerm is a row's value in a column that has a list.
type listTerm struct {
	span
	val float64
}

// columnFactor is metric.Kind.Factor for a row that is scored by columns. NaN has the row's
// pairs scored exactly, as it passes through FinishRow into each of their scores.
func (w *worker) columnFactor(x metric.Point) float64 {
	switch {
	case len(x.Val) > w.longestRow():
		return math.NaN()
	case w.kind == metric.L2 && x.Size != metric.OutOfRange:
		return squares(x.Val) // all of a sparse row's Size may have been summed in one lane
	}
	return w.kind.Factor(x.Size)
}

// scoreByColumns is score in three passes over the block: lists, panel, and finishing.
//
// A sum of n terms in one chain has up to n roundings. In chains of c it has c + n/c, which
// keeps long rows within the bound.
func (w *worker) scoreByColumns(out linalg.Dense, first int) {
	chain := math.MaxInt32
	if w.strip.longest > maxTerms {
		chain = chainTerms
	}
	t := &w.terms
	t.places = t.places[:0]
	t.weights = t.weights[:0]
	t.ends = append(t.ends[:0], 0)
	// Lists are scattered whatever the order, so each row takes its own at once. Its panel terms wait,
	// for addPanel to take the whole block through each tile.
	for i := range out.Rows {
		w.sumLists(out.Row(i), w.split(first+i), chain)
		t.ends = append(t.ends, len(t.places))
	}
	w.addPanel(out, chain)
	for i := range out.Rows {
		w.finishColumns(out.Row(i), first+i, chain)
	}
}

// split appends the values of a's row i in the panel's columns to the terms, and returns
// the others.
func (w *worker) split(i int) []listTerm {
	x := w.a.Row(i, &w.aBuf)
	c, t := &w.strip.columns, &w.terms
	var prefixes []span
	if w.mirror && x.Sparse {
		prefixes = c.prefixes[w.a.Ptr[i]:w.a.Ptr[i+1]]
	}
	inPanel, inLists := len(t.places), 0
	places := slices.Grow(t.places, len(x.Val))[:inPanel+len(x.Val)]
	weights := slices.Grow(t.weights, len(x.Val))[:inPanel+len(x.Val)]
	listed := memory.Sized(&t.listed, len(x.Val))
	sparseStrip := w.b.Form == matrix.Sparse
	spans := c.spans
	for k, v := range x.Val {
		// A zero adds nothing to a sum of products or of minima, and a dense row may have many.
		if v == 0 {
			continue
		}
		var sp span
		switch {
		case k < len(prefixes): // the row is in the strip, so its spans are known already
			sp = prefixes[k]
		case sparseStrip:
			sp = spans[c.numbering.Number(x.Col(k))+1]
		default: // a dense strip has every column in the panel, in order
			sp.from = ^int32(x.Col(k))
		}
		// The value is written to both, and counted in one: a branch would be mispredicted.
		places[inPanel] = ^sp.from
		weights[inPanel] = v
		listed[inLists] = listTerm{sp, v}
		isPanel := kernel.OneIf(sp.from < 0)
		inPanel += isPanel
		inLists += 1 - isPanel
	}
	t.places = places[:inPanel]
	t.weights = weights[:inPanel]
	return listed[:inLists]
}

// sumLists sets row to the overlaps in the listed columns, summing chain terms at a time.
func (w *worker) sumLists(row []float64, listed []listTerm, chain int) {
	w.sumChain(row, listed[:min(chain, len(listed))])
	// Each further chain is summed apart from zero, and then added as one term.
	for len(listed) > chain {
		listed = listed[chain:]
		sums := memory.Sized(&w.terms.chainSums, len(row))
		w.sumChain(sums, listed[:min(chain, len(listed))])
		kernel.Axpy(1, sums, row)
	}
}

// sumChain sets row to the sum of the listed columns, each combined with its value.
func (w *worker) sumChain(row []float64, listed []listTerm) {
	clear(row)
	postings := w.strip.columns.postings
	fetched := 0
	for _, term := range listed { // loads that depend on nothing overlap their cache misses
		fetched += postings[term.from].row
	}
	w.terms.fetched = fetched
	// Two loops keep the choice of operation out of the innermost one.
	if w.kind.Op() == kernel.Least {
		for _, term := range listed {
			for _, p := range postings[term.from:term.to] {
				row[p.row] += metric.Lesser(term.val, p.val)
			}
		}
		return
	}
	for _, term := range listed {
		for _, p := range postings[term.from:term.to] {
			row[p.row] += term.val * p.val
		}
	}
}

// addPanel adds the overlaps in the panel's columns. It takes all of the block's rows
// through one tile before the next, so that the tile stays in the cache.
func (w *worker) addPanel(out linalg.Dense, chain int) {
	c, t := &w.strip.columns, &w.terms
	op := w.kind.Op()
	for lo := 0; lo < out.Cols; lo += kernel.ColumnTile {
		tile := c.panel[lo*c.panelWidth:]
		// The kernel always fills a whole tile, padding too, so it cannot write to out itself.
		sums := t.tile[:min(kernel.ColumnTile, out.Cols-lo)]
		for i := range out.Rows {
			for from := t.ends[i]; from < t.ends[i+1]; {
				to := from + min(chain, t.ends[i+1]-from)
				kernel.CombineColumns(op, &t.tile, tile, t.places[from:to], t.weights[from:to])
				kernel.Axpy(1, sums, out.Row(i)[lo:])
				from = to
			}
		}
	}
}

// finishColumns is finish for overlaps that were summed in chains of the given length.
func (w *worker) finishColumns(row []float64, i, chain int) {
	x := w.a.point(i, &w.aBuf)
	values, longest := len(x.Val), w.strip.longest
	// Dot makes no use of factors, so the NaN that marks a row as too long is passed on here.
	if w.kind == metric.Dot && min(values, longest) > w.longestRow() {
		for j := range row {
			if math.IsNaN(w.strip.factors[j]) {
				row[j] = math.NaN()
			}
		}
	}
	// An overlap has no more terms than the shorter of its two rows has values.
	overlapRoundings := min(values, longest, chain) + values/chain
	sizeRoundings := squaresRoundings(min(max(values, longest), w.longestRow()))
	w.finish(row, i, w.columnFactor(x), overlapRoundings+sizeRoundings)
}
