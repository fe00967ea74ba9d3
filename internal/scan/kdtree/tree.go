// Package kdtree searches many dense rows of a few columns by looking only near the query.
//
// It is a k-d tree (Friedman, Bentley and Finkel, 1977) whose nodes keep the box around their
// scaled rows. A search enters a node only if metric.Kind.BoxBound reaches its threshold. The
// tree is complete, so it needs no pointers: node 1 is the root, and node i has the children 2i
// and 2i+1, which share its rows equally.
package kdtree

import (
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
)

// Tree is the k-d tree of a segment. It implements scan.Structure and scan.Locator.
type Tree struct {
	cols       int
	depth      int           // the level of the leaves; the root's is 0
	slots      []int32       // leaf after leaf, ascending within each
	boxes      []float64     // for each node, the least value of each column and then the greatest
	firstSlots []int32       // each node's lowest slot, which has its lowest ID
	outliers   scan.Outliers // the rows that are in no leaf
}

const (
	// A leaf has at most leafRows, and in a tree of several at least half as many.
	leafRows = 48

	// MaxCols is the widest row that a tree takes.
	MaxCols = 6

	// maxJaccardCols is less, as boxes bound Jaccard less well.
	maxJaccardCols = 4
)

// Suits reports whether a search of a tree would meet so few of the rows that it beats a scan of
// their bytes. That takes 2^(7 + 1.5·cols) rows, about three times as many for each column.
//
// BenchmarkCrossover sets the rule. At that size the tree wins even against a block of queries,
// which share one pass over the bytes; at an eighth of it, such a block wins at MaxCols. A single
// query gains from the tree much sooner.
func Suits(kind metric.Kind, rows, cols int) bool {
	if cols > MaxCols || kind.UsesMinima() && cols > maxJaccardCols {
		return false
	}
	return float64(rows) >= math.Exp2(7+1.5*float64(cols))
}

// depthFor returns the least depth at which no leaf of a tree of n rows has more than leafRows.
func depthFor(n int) int { return bits.Len(uint(max(0, n-1) / leafRows)) }

// nodes returns one more than the number of the last node.
func (t *Tree) nodes() int { return 2 << t.depth }

// isLeaf uses that the nodes of level l are numbered from 2^l on.
func (t *Tree) isLeaf(node int) bool { return node>>t.depth > 0 }

// span returns the part of t.slots that a node has. The i-th of the 2^level nodes of a level starts
// at ⌊i·n/2^level⌋, so a node's span is exactly those of its children.
func (t *Tree) span(node int) (lo, hi int) {
	level := bits.Len(uint(node)) - 1
	i := uint64(node - 1<<level)
	n := uint64(len(t.slots))
	return int(i * n >> level), int((i + 1) * n >> level)
}

// box returns two opposite corners of a node's box.
func (t *Tree) box(node int) (least, most []float64) {
	box := t.boxes[2*t.cols*node:][:2*t.cols]
	return box[:t.cols], box[t.cols:]
}

// Save implements scan.Structure.
func (t *Tree) Save(w *format.SectionWriter) {
	format.Put(w, t.slots)
	format.Put(w, t.boxes)
	format.Put(w, t.firstSlots)
	t.outliers.Save(w)
}

// Open reads what Save wrote for a segment of at most MaxCols columns.
func Open(r *format.SectionReader, seg *store.Segment) (*Tree, error) {
	t := &Tree{cols: seg.Rows.Cols, slots: format.Get[int32](r, format.AnyLength)}
	t.depth = depthFor(len(t.slots))
	t.boxes = format.Get[float64](r, 2*t.cols*t.nodes())
	t.firstSlots = format.Get[int32](r, t.nodes())
	t.outliers = scan.OpenOutliers(r, seg)
	// A search indexes the segment by these. A wrong box can only give a wrong answer.
	for _, slots := range [][]int32{t.slots, t.firstSlots} {
		for _, slot := range slots {
			if slot < 0 || int(slot) >= seg.Len() {
				r.Require(false, "a k-d tree")
			}
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return t, nil
}
