package operator

// Pixels, counts and ratings are small whole numbers, whose Gram matrix integer arithmetic
// gives exactly, and several times as fast as float64.
//
// Let D be x less its rounded centre, s the sums of D's n rows, and e what the rounding leaves
// of the centre. Then A = D − 1·eᵀ, and
//
//	AᵀA = DᵀD − s·eᵀ − e·(s − n·e)ᵀ.
//
// Little cancels there: as |e| ≤ 1/2, no entry of A is less than half of D's.

import (
	"context"
	"errors"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// errNotWhole says that the Gram matrix needs floating point.
var errNotWhole = errors.New("the values are not small whole numbers")

const (
	// wholeLines is the number of pairs of rows in a block. It is odd so that a line's strips fall
	// in different sets of the cache. The comparison svd/pca-fashion sets it.
	wholeLines = 201
	stripWords = wholeLines * kernel.Lanes

	// mostWholeRows keeps every sum below 2⁵³, so that their order does not matter.
	mostWholeRows = 1<<53/(kernel.ShortLimit*kernel.ShortLimit) - 1

	// leastWholeCols is the width from which the tiles are not mostly padding.
	leastWholeCols = 32
)

// wholeSum is one worker's part of the Gram matrix of [D 1], whose last column is s.
//
// A word holds one column's values in two rows, as 16-bit integers, and a line the words of
// kernel.Lanes columns. A strip is those columns' lines for all the pairs of rows in a block.
type wholeSum struct {
	gram   linalg.Dense // padded to whole tiles
	strips []uint32     // a block of rows
}

// wholeGram returns the upper triangle of AᵀA for an A without scales, or errNotWhole.
func (a *Dense) wholeGram(ctx context.Context) (linalg.Dense, error) {
	rows, cols := a.Dims()
	if cols < leastWholeCols || rows > mostWholeRows {
		return linalg.Dense{}, errNotWhole
	}
	// D is x less origin, and rest is e.
	origin, rest := make([]float64, cols), make([]float64, cols)
	for j, centre := range a.Centre {
		origin[j] = math.Round(centre)
		rest[j] = centre - origin[j]
	}
	// The sums are exact, so each worker can keep its own and the bits still do not depend on them.
	ctx, workers := parallel.Pin(ctx)
	parts := make([]wholeSum, workers)
	err := parallel.Blocks(ctx, rows, 2*wholeLines, func(worker, lo, hi int) error {
		part := &parts[worker]
		if !part.load(a, origin, lo, hi) {
			return errNotWhole
		}
		part.addBlock(cols+1, linalg.CeilDiv(hi-lo, 2))
		return nil
	})
	if err != nil {
		return linalg.Dense{}, err
	}

	var total linalg.Dense
	for _, part := range parts {
		if total.Data == nil {
			total = part.gram
		} else {
			kernel.Axpy(1, part.gram.Data, total.Data)
		}
	}
	centredSums := make([]float64, cols) // s − n·e
	for j := range cols {
		centredSums[j] = math.FMA(-float64(rows), rest[j], total.Row(j)[cols])
	}
	for j := range cols {
		// row[cols] is sⱼ, so these are the formula's last two terms.
		row := total.Row(j)
		kernel.Axpy(-row[cols], rest[j:], row[j:])
		kernel.Axpy(-rest[j], centredSums[j:], row[j:])
	}
	return total.Slice(0, cols, 0, cols), nil
}

// load makes the block rows [lo, hi) of [D 1], and reports whether their values fit.
func (w *wholeSum) load(a *Dense, origin []float64, lo, hi int) bool {
	const (
		firstRow = 1<<16 - 1 // masks a word's value in the first row of its pair
		twoOnes  = 1<<16 + 1 // the word of the column of ones
	)
	cols := len(origin)
	if w.strips == nil {
		w.strips = memory.Make[uint32](kernel.RoundUp(cols+1, kernel.ShortCols) * wholeLines)
	}
	for i := lo; i < hi; i += 2 {
		line := w.strips[(i-lo)/2*kernel.Lanes:]
		pair := a.X.From(i)
		unpaired := i+1 == hi
		if unpaired { // the row goes with itself, and the copy is then cleared
			pair.Stride = 0
		}
		if !kernel.PackShorts(line, stripWords, pair, origin) {
			return false
		}
		line[wordOf(cols)] = twoOnes
		if unpaired {
			for j := range cols + 1 {
				line[wordOf(j)] &= firstRow
			}
		}
	}
	return true
}

// wordOf returns the place of column j in the first line of the strips.
func wordOf(j int) int { return j/kernel.Lanes*stripWords + j%kernel.Lanes }

// addBlock adds the block's products, in the tiles that meet the upper triangle.
func (w *wholeSum) addBlock(cols, lines int) {
	if w.gram.Data == nil {
		w.gram = linalg.NewPadded(
			kernel.RoundUp(cols, kernel.ShortRows), kernel.RoundUp(cols, kernel.ShortCols))
	}
	for j := 0; j < cols; j += kernel.ShortCols {
		right := w.strips[wordOf(j):]
		for i := 0; i < min(cols, j+kernel.ShortCols); i += kernel.ShortRows {
			tile := w.gram.Data[i*w.gram.Stride+j:]
			kernel.AddShortProducts(tile, w.gram.Stride, w.strips[wordOf(i):], right, stripWords, lines)
		}
	}
}
