package highdim_test

// These tests hold the promises of doc.go, on each call in the table of operations_test.go.

import (
	"context"
	"fmt"
	"maps"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/projection"
	"github.com/highdim-go/highdim/similarity"
	"github.com/highdim-go/highdim/sketch"
)

// eachOperation runs a test of one promise on every operation, each as a subtest.
func eachOperation(t *testing.T, test func(t *testing.T, op operation)) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(operations)) {
		t.Run(name, func(t *testing.T) { test(t, operations[name]) })
	}
}

// sample returns a matrix that every operation accepts, half of it zeros.
func sample(rows, cols int) *mat.Dense {
	x := testkit.Gaussian(testkit.Rand(1), rows, cols)
	x.Apply(func(_, _ int, v float64) float64 { return max(v, 0) }, x)
	return x
}

// storage prints the memory behind a matrix.
func storage(x mat.Matrix) string {
	if t, ok := x.(mat.Transpose); ok {
		x = t.Matrix
	}
	return fmt.Sprint(x)
}

func TestEveryFormGivesTheSameResultAndIsLeftAlone(t *testing.T) {
	known := sample(90, 11)
	eachOperation(t, func(t *testing.T, op operation) {
		want, err := op(t.Context(), known, known)
		require.NoError(t, err)
		for _, f := range testkit.Forms(known) {
			before := storage(f.X)
			got, err := op(t.Context(), f.X, known)
			require.NoError(t, err, f.Name)
			require.InDeltaSlice(t, want, got, 1e-10, f.Name)
			require.Equal(t, before, storage(f.X), f.Name)
		}
	})
}

func TestBadInputIsNamed(t *testing.T) {
	known := sample(90, 11)
	eachOperation(t, func(t *testing.T, op operation) {
		for _, bad := range []float64{math.NaN(), math.Inf(1)} {
			x := mat.DenseCopyOf(known)
			x.Set(71, 4, bad)
			for _, f := range testkit.Forms(x) {
				_, err := op(t.Context(), f.X, known)
				require.ErrorIs(t, err, highdim.ErrInput, f.Name)
				require.ErrorContains(t, err, "row 71, column 4", f.Name)
			}
		}
		broken := testkit.CSR(known)
		broken.RawMatrix().Ind[0] = 11
		for _, x := range []mat.Matrix{
			broken, nil, (*mat.Dense)(nil), (*sparse.CSR)(nil), (*mat.VecDense)(nil), new(mat.TriDense),
		} {
			_, err := op(t.Context(), x, known)
			require.ErrorIs(t, err, highdim.ErrInput)
		}
	})
}

func TestOddShapesDoNotPanic(t *testing.T) {
	known := sample(90, 11)
	eachOperation(t, func(t *testing.T, op operation) {
		for _, x := range []mat.Matrix{
			new(mat.Dense),
			sparse.NewCSR(0, 11, nil, nil, nil),
			sparse.NewCSR(90, 0, make([]int, 91), nil, nil),
			sample(89, 11), sample(90, 12), sample(1, 1), mat.NewDense(90, 11, nil),
		} {
			if _, err := op(t.Context(), x, known); err != nil {
				require.ErrorIs(t, err, highdim.ErrInput)
			}
		}
	})
}

func TestWorkersChangeNoBitAndProgressEnds(t *testing.T) {
	known := sample(2500, 33)
	forms := []mat.Matrix{known, testkit.CSR(known)}
	eachOperation(t, func(t *testing.T, op operation) {
		for _, x := range forms {
			want, err := op(highdim.WithWorkers(t.Context(), 1), x, known)
			require.NoError(t, err)
			var lastDone, lastTotal int
			ctx := highdim.WithProgress(highdim.WithWorkers(t.Context(), 5), func(done, total int) {
				assert.True(t, lastDone <= done && done <= total, "%d of %d after %d", done, total, lastDone)
				assert.True(t, lastTotal == 0 || total == lastTotal, "the total changed")
				lastDone, lastTotal = done, total
			})
			got, err := op(ctx, x, known)
			require.NoError(t, err)
			require.True(t, slices.Equal(want, got))
			require.Positive(t, lastTotal, "no progress was reported")
			require.Equal(t, lastTotal, lastDone)
		}
	})
}

// countdown is a context that is cancelled after Err has been called so many times.
type countdown struct {
	context.Context
	left   atomic.Int64
	cancel func()
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func TestCancellationAtAnyPointGivesTheErrorOrTheWholeResult(t *testing.T) {
	known := sample(700, 20)
	forms := []mat.Matrix{known, testkit.CSR(known)}
	goroutines := runtime.NumGoroutine()
	eachOperation(t, func(t *testing.T, op operation) {
		for _, x := range forms {
			want, err := op(t.Context(), x, known)
			require.NoError(t, err)
			// The call is cancelled later and later, until it gets to its end.
			for after := int64(0); ; after += 1 + after/2 {
				c := new(countdown)
				c.Context, c.cancel = context.WithCancel(highdim.WithWorkers(t.Context(), 3))
				c.left.Store(after)
				got, err := op(c, x, known)
				c.cancel()
				if err == nil {
					require.Positive(t, after, "a cancelled context was ignored")
					require.True(t, slices.Equal(want, got), "cancelled after %d checks", after)
					break
				}
				require.ErrorIs(t, err, context.Canceled)
			}
		}
	})
	// Eventually runs its condition on a goroutine of its own.
	noneLeft := func() bool { return runtime.NumGoroutine() <= goroutines+1 }
	require.Eventually(t, noneLeft, time.Minute, time.Millisecond)
}

// panicky is a user's metric that panics.
type panicky struct{}

func (panicky) Similarity(_, _ mat.Vector) (float64, error) { panic("mine") }

func TestAUsersPanicReachesTheCaller(t *testing.T) {
	ctx := highdim.WithWorkers(t.Context(), 4)
	x := sample(30000, 16)
	filter := nn.WithFilter(func(id int) bool {
		return id < 20000 || must(panicky{}.Similarity(nil, nil)) > 0
	})
	own := must(nn.NewIndex(ctx, panicky{}, x))
	calls := []func(){
		func() { _, _ = similarity.Pairwise(ctx, panicky{}, x, firstRows(x)) },
		func() { _, _ = similarity.GroupMeans(ctx, panicky{}, x, make([]int, 30000)) },
		func() { _, _ = own.Search(ctx, x.RowView(0), 1) },
		func() { _, _ = pairs(own.Join(ctx, 0)) },
	}
	for _, stored := range []mat.Matrix{x, testkit.CSR(x)} {
		ix := must(nn.NewIndex(ctx, similarity.Cosine{}, stored))
		want := must(ix.SearchBatch(ctx, firstRows(x), 3))
		calls = append(calls, func() {
			defer func() { require.Equal(t, want, must(ix.SearchBatch(ctx, firstRows(x), 3))) }()
			_, _ = ix.Graph(ctx, 50, filter)
		})
	}
	for _, call := range calls {
		require.PanicsWithValue(t, "mine", call)
	}
}

func TestWhatIsPastTheLimitIsRefused(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(256 << 20))
	ctx := t.Context()
	tall := sample(20000, 2)
	wide := sparse.NewCSR(2, 1<<30, []int{0, 1, 1}, []int{5}, []float64{1})
	errOf := func(_ mat.Matrix, err error) error { return err }
	_, graph := must(nn.NewIndex(ctx, similarity.L2{}, tall)).Graph(ctx, nn.All)
	_, fit := sketch.LeastSquares(ctx, wide, []float64{1, 2})
	_, scores := leverage.Approximate{Sketcher: sketch.SparseSign{Rows: 1 << 29}}.Scores(ctx, tall)
	for i, err := range []error{
		graph, fit, scores,
		errOf(similarity.Pairwise(ctx, similarity.L2{}, tall, tall)),
		errOf(similarity.Pairwise(ctx, similarity.L2{}, wide.T(), wide.T())),
		errOf(must(projection.NewGaussian(1<<20, 1)).Project(ctx, tall)),
		errOf(sketch.SparseSign{Rows: 2}.Sketch(ctx, wide)),
		errOf(sketch.DCT{Rows: 2}.Sketch(ctx, wide)),
	} {
		require.ErrorIs(t, err, highdim.ErrTooLarge, "call %d", i)
	}
}
