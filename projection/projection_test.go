package projection_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/projection"
)

// rowMatrix is a matrix that gives views of its rows.
type rowMatrix interface {
	mat.Matrix
	RowView(int) mat.Vector
}

type builder func(dim int, seed uint64) projection.Projector

func gaussian(dim int, seed uint64) projection.Projector {
	p, _ := projection.NewGaussian(dim, seed)
	return p
}

func sparseSign(dim int, seed uint64) projection.Projector {
	p, _ := projection.NewSparseSign(dim, seed)
	return p
}

func eachKind(t *testing.T, test func(t *testing.T, build builder)) {
	t.Run("Gaussian", func(t *testing.T) { test(t, gaussian) })
	t.Run("SparseSign", func(t *testing.T) { test(t, sparseSign) })
}

func project(t *testing.T, p projection.Projector, x mat.Matrix) *mat.Dense {
	t.Helper()
	out, err := p.Project(t.Context(), x)
	require.NoError(t, err)
	return out
}

// operator returns the image of each of the first cols unit vectors.
func operator(t *testing.T, p projection.Projector, cols int) *mat.Dense {
	return project(t, p, sparse.NewDIA(cols, cols, slices.Repeat([]float64{1}, cols)))
}

func TestOneLinearMapForEveryForm(t *testing.T) {
	eachKind(t, func(t *testing.T, build builder) {
		for _, c := range [][3]int{{1, 1, 1}, {3, 5, 9}, {70, 300, 41}, {37, 20, 290}} {
			x := testkit.Gaussian(testkit.Rand(1), c[0], c[1])
			var want mat.Dense
			want.Mul(x, operator(t, build(c[2], 7), c[1]))
			for path := range kernel.Paths() {
				p := build(c[2], 7)
				require.Equal(t, c[2], p.Dim())
				for _, form := range testkit.Forms(x) {
					got := project(t, p, form.X)
					require.True(t, mat.EqualApprox(&want, got, 1e-12), "%v, %s, %s", c, form.Name, path)
				}
			}
		}
	})
}

func TestAnOperatorTooLargeToKeepIsTheSameMap(t *testing.T) {
	p := gaussian(300, 1)
	x := testkit.Gaussian(testkit.Rand(1), 9, 7300)
	require.True(t, mat.EqualApprox(project(t, p, testkit.CSR(x)), project(t, p, x), 1e-11))
}

func TestARowsBitsDoNotDependOnItsBatchOrTheWorkers(t *testing.T) {
	eachKind(t, func(t *testing.T, build builder) {
		rng := testkit.Rand(2)
		p := build(27, 3)
		dense := testkit.Gaussian(rng, 707, 600)
		for _, x := range []rowMatrix{
			dense, testkit.Float32(dense),
			testkit.Documents(rng, 2000, 30000, 60), testkit.Documents(rng, 2000, 900, 60),
		} {
			all := project(t, p, x)
			rows, _ := x.Dims()
			for i := 0; i < rows; i += 53 {
				one, err := p.ProjectVector(t.Context(), x.RowView(i))
				require.NoError(t, err)
				require.Equal(t, all.RawRowView(i), one.RawVector().Data, "%T", x)
			}
			for _, workers := range []int{1, 3, 16} {
				var last [2]int
				ctx := highdim.WithWorkers(t.Context(), workers)
				ctx = highdim.WithProgress(ctx, func(done, total int) { last = [2]int{done, total} })
				got, err := p.Project(ctx, x)
				require.NoError(t, err)
				require.True(t, mat.Equal(all, got))
				require.Equal(t, [2]int{rows, rows}, last)
			}
		}
		some := project(t, p, dense.Slice(5, 18, 0, 600))
		require.True(t, mat.Equal(project(t, p, dense).Slice(5, 18, 0, 27), some))
	})
}

func TestWidthsMayChangeAndCallsOverlap(t *testing.T) {
	eachKind(t, func(t *testing.T, build builder) {
		p := build(20, 4)
		want := operator(t, build(20, 4), 9)
		var calls sync.WaitGroup
		for cols := 1; cols <= 9; cols++ {
			calls.Go(func() {
				last := mat.NewVecDense(cols, nil)
				last.SetVec(cols-1, 1)
				got, err := p.ProjectVector(t.Context(), last)
				assert.NoError(t, err)
				assert.True(t, mat.Equal(want.RowView(cols-1), got))
			})
		}
		calls.Wait()
	})
}

func TestSquaredLengthsHaveTheStatedMeanAndSpread(t *testing.T) {
	eachKind(t, func(t *testing.T, build builder) {
		const dim, trials = 50, 3000
		v := mat.NewVecDense(100, slices.Repeat([]float64{0.1}, 100))
		lengths := make([]float64, trials)
		for seed := range lengths {
			low, err := build(dim, uint64(seed)).ProjectVector(t.Context(), v)
			require.NoError(t, err)
			lengths[seed] = mat.Dot(low, low)
		}
		mean, spread := stat.MeanStdDev(lengths, nil)
		require.InDelta(t, 1, mean, 5*math.Sqrt(2.0/dim/trials))
		require.InEpsilon(t, math.Sqrt(2.0/dim), spread, 0.08)
	})
}

func TestDistancesSurviveAtTheJohnsonLindenstraussDimension(t *testing.T) {
	const n, eps = 150, 0.15
	dim, err := projection.Dimension(n, eps)
	require.NoError(t, err)
	eachKind(t, func(t *testing.T, build builder) {
		// Unit vectors are the hardest points for a sparse map.
		low := operator(t, build(int(dim), 1), n)
		for i := range n {
			for j := range i {
				distance := floats.Distance(low.RawRowView(i), low.RawRowView(j), 2)
				require.InEpsilon(t, 2, distance*distance, eps)
			}
		}
	})
}

func TestSparseSignCountsEveryColumn(t *testing.T) {
	low := operator(t, sparseSign(100, 1), 61000)
	for j := range 61000 {
		if length := floats.Norm(low.RawRowView(j), 2); math.Abs(length-1) > 1e-14 {
			require.Failf(t, "a column changed length", "column %d has length %v", j, length)
		}
	}
}

func TestUnusedColumnsTakeNoMemory(t *testing.T) {
	eachKind(t, func(t *testing.T, build builder) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		x := sparse.NewCSR(2, 1<<30, []int{0, 0, 1}, []int{1<<30 - 1}, []float64{3})
		low := project(t, build(256, 1), x)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
		require.Zero(t, mat.Norm(low.RowView(0), 2))
		require.InEpsilon(t, 3, mat.Norm(low.RowView(1), 2), 0.2)
	})
}

func TestEmptyInput(t *testing.T) {
	eachKind(t, func(t *testing.T, build builder) {
		for _, x := range []mat.Matrix{
			&mat.Dense{}, matrix.AsDense(0, 4, nil), matrix.AsDense(2, 0, nil),
			sparse.NewCSR(1, 4, []int{0, 0}, nil, nil),
		} {
			rows, _ := x.Dims()
			zeros := matrix.AsDense(rows, 3, make([]float64, rows*3))
			require.True(t, mat.Equal(zeros, project(t, build(3, 1), x)))
		}
	})
}

func TestBadInput(t *testing.T) {
	eachKind(t, func(t *testing.T, build builder) {
		p := build(2, 1)
		for _, bad := range []float64{math.NaN(), math.Inf(1)} {
			x := mat.NewDense(9, 300, nil)
			x.Set(8, 299, bad)
			for _, form := range testkit.Forms(x) {
				_, err := p.Project(t.Context(), form.X)
				require.ErrorIs(t, err, highdim.ErrInput)
				require.ErrorContains(t, err, "row 8, column 299")
			}
			_, err := p.ProjectVector(t.Context(), x.RowView(8))
			require.ErrorContains(t, err, "column 299")
		}
		huge := mat.NewDense(1, 300, slices.Repeat([]float64{math.MaxFloat64}, 300))
		_, err := p.Project(t.Context(), huge)
		require.ErrorContains(t, err, "overflows")
		_, err = p.Project(t.Context(), nil)
		require.ErrorIs(t, err, highdim.ErrInput)
		_, err = p.ProjectVector(t.Context(), nil)
		require.ErrorIs(t, err, highdim.ErrInput)
		_, err = build(1<<30, 1).Project(t.Context(), mat.NewDense(100, 1, nil))
		require.ErrorIs(t, err, highdim.ErrTooLarge)

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = p.Project(ctx, mat.NewDense(1, 1, nil))
		require.ErrorIs(t, err, context.Canceled)
	})
	_, err := projection.NewGaussian(0, 1)
	require.ErrorIs(t, err, highdim.ErrInput)
	_, err = projection.NewSparseSign(-1, 1)
	require.ErrorIs(t, err, highdim.ErrInput)
	for _, p := range []projection.Projector{
		&projection.Gaussian{}, &projection.SparseSign{}, &projection.SVD{},
	} {
		_, err = p.Project(t.Context(), mat.NewDense(1, 1, nil))
		require.ErrorIs(t, err, highdim.ErrInput)
	}
}

func TestDimension(t *testing.T) {
	for _, c := range []struct {
		n    int
		eps  float64
		want int64
		err  error
	}{
		{100, 1e-4, 3_684_381_775, nil}, {1000, 0.1, 5921, nil}, {1, 1e-300, 1, nil},
		{2, 1e-300, 0, highdim.ErrTooLarge}, {0, 0.1, 0, highdim.ErrInput},
		{9, 0, 0, highdim.ErrInput}, {9, 1, 0, highdim.ErrInput}, {9, math.NaN(), 0, highdim.ErrInput},
	} {
		got, err := projection.Dimension(c.n, c.eps)
		require.ErrorIs(t, err, c.err)
		require.Equal(t, c.want, got)
	}
}

// Users keep seeds in place of operators, so these values must never change.
func TestKnownAnswers(t *testing.T) {
	x := mat.NewDense(1, 4, []float64{1, 10, 100, 1000})
	want := []float64{273.55457, -210.97761, -369.36514}
	require.InDeltaSlice(t, want, project(t, gaussian(3, 1), x).RawRowView(0), 1e-4)
	want = []float64{0, 0, 0, 0, -28.4604989415, 0, 0, 316.227766017, -0.316227766017, 0}
	require.InDeltaSlice(t, want, project(t, sparseSign(100, 1), x).RawRowView(0)[:10], 1e-8)
}
