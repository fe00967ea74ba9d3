package accumulator

import (
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/matrix"
)

// waitingRows are fewer rows than make a leaf, stored densely.
//
// They are neither shifted nor weighted: a leaf chooses its shift only when it is complete.
type waitingRows struct{ x, y, roots []float64 }

func (w waitingRows) len() int { return len(w.y) }

// with returns w and rows [lo, hi) of d, which together are at most a leaf. It writes only
// past the end of w, so w stays valid.
func (w waitingRows) with(d *design.Design, lo, hi, leafRows int) waitingRows {
	cols := d.X.Cols
	if rows := w.len() + hi - lo; rows*cols > cap(w.x) {
		// Unlike append, this never makes room for more than a leaf.
		w.x = append(make([]float64, 0, min(leafRows, 2*rows)*cols), w.x...)
	}
	var buf []float64
	for i := lo; i < hi; i++ {
		end := len(w.x)
		w.x = w.x[:end+cols]
		d.X.Row(i, &buf).Scatter(w.x[end:])
		w.y = append(w.y, d.Y.Row(i)[0])
		w.roots = append(w.roots, d.Root(i))
	}
	return w
}

// emptied returns no rows, in w's storage.
func (w waitingRows) emptied() waitingRows { return waitingRows{w.x[:0], w.y[:0], w.roots[:0]} }

// design returns the rows as a leaf. Weights that are all 1 count as none, which is faster.
func (w waitingRows) design(cols int) design.Design {
	d := design.Design{
		X: matrix.General(w.len(), cols, w.x), Y: linalg.Wrap(w.len(), 1, w.y), Ones: true,
	}
	if slices.ContainsFunc(w.roots, func(root float64) bool { return root != 1 }) {
		d.Roots = w.roots
	}
	return d
}
