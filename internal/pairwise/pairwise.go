// Package pairwise scores every row of one matrix, a, against every row of another, b.
//
// b is cut into strips of consecutive rows, each laid out once so that vector code can sum a
// row's overlaps with all of it: dense rows as a packed matrix product, sparse rows and
// Jaccard by columns. The overlaps become scores through metric.Kind.FinishRow, and the few
// that it cannot vouch for are scored again exactly.
//
// A score is within 1e-12 of metric.Kind.Score's, relative to the distance for L2 and to the
// two lengths for Dot. Strips depend on b's shape alone, so a row of the result depends
// neither on the other rows of a nor on the number of workers.
//
// The work is cut at three sizes:
//
//	strip  up to 1,024 rows of b, for the second-level cache
//	block  some rows of a, which with a strip make one task
//	tile   kernel.ColumnTile rows of a strip, whose sums one call of a kernel makes
//
// The files follow a call: grid.go cuts the result into tasks, strip.go lays out a strip and
// finishes its scores, and products.go and columns*.go are the two ways to sum overlaps.
// groups.go and means.go average the scores by group without holding them all.
package pairwise

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
)

// Rows is a checked matrix with the metric.Kind.Size of each row. An index keeps the sizes,
// so a search through this package need not measure its rows again.
type Rows struct {
	matrix.Matrix
	Sizes []float64
}

// point returns row i with its size. buf is as for Matrix.Row.
func (r *Rows) point(i int, buf *[]float64) metric.Point {
	return metric.Point{Row: r.Row(i, buf), Size: r.Sizes[i]}
}

// All returns the scores of a's rows against b's under a built-in metric. The two have the
// same width, and are not checked again.
func All(ctx context.Context, kind metric.Kind, a, b Rows) (*mat.Dense, error) {
	return newJob(kind, a, b).all(ctx)
}

// Symmetric is All of x with itself, with the same bits, in as little as half the time.
func Symmetric(ctx context.Context, kind metric.Kind, x Rows) (*mat.Dense, error) {
	j := newJob(kind, x, x)
	j.same = true
	return j.all(ctx)
}

// Custom is All under a user's metric, which is called once for each pair. It need not be
// symmetric, so (i, j) and (j, i) are both scored even if a is b.
func Custom(ctx context.Context, m metric.Metric, a, b Rows) (*mat.Dense, error) {
	j := newJob(metric.Custom, a, b)
	j.custom = m
	return j.all(ctx)
}

// job is what the workers of one call share.
type job struct {
	kind    metric.Kind
	custom  metric.Metric // if kind is metric.Custom
	a, b    Rows
	same    bool      // a is b
	mirror  bool      // only scores on and below the diagonal are computed
	inRange bool      // no row's size is metric.OutOfRange
	centre  []float64 // for L2 of dense rows; see sampleMean
}

// newJob notes what every strip will need to know of the two matrices as wholes.
func newJob(kind metric.Kind, a, b Rows) *job {
	j := &job{kind: kind, a: a, b: b}
	// metric.OutOfRange is the largest float64, so the largest size shows whether any row has it.
	_, largestInA := kernel.Range(a.Sizes)
	_, largestInB := kernel.Range(b.Sizes)
	j.inRange = max(largestInA, largestInB) < metric.OutOfRange
	if kind == metric.L2 && j.dense() && b.Rows > 0 {
		// The centre comes from b alone, so that a row's scores do not depend on the rest of a. Sparse
		// rows would be filled in by it.
		j.centre = sampleMean(&j.b)
	}
	return j
}

// dense reports whether both matrices are dense.
func (j *job) dense() bool { return j.a.Form != matrix.Sparse && j.b.Form != matrix.Sparse }

// The shape of the work. Tune these on BenchmarkSimilarity in the root package and the case
// similarity/pairwise-dense of internal/compare.
const (
	// blockRows rows of a are scored against a strip in one step. It divides a strip's
	// length, so that no block straddles two strips.
	blockRows = 64

	// A strip has about this many values, so that it stays in the second-level cache.
	// A sparse one may have more, as a row of a reads only some of its columns.
	denseStripValues  = 1 << 18
	sparseStripValues = 1 << 19
	maxStripRows      = 1024
)

// stripRows returns the length of a strip, from b's shape alone. It is a whole number of tiles,
// so only the last strip has padding.
func (j *job) stripRows() int {
	values := denseStripValues
	if j.b.Form == matrix.Sparse {
		values = sparseStripValues
	}
	return kernel.RoundUp(min(maxStripRows, j.b.RowsFor(values)), kernel.ColumnTile)
}
