package triangle

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/lstsqtest"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/testkit"
)

const thinCols, leafRows = 150, 2048

// thinProblem has two pairs of entries in each row. The columns of a pair differ by the share
// gap, so the condition number is about 1/gap.
func thinProblem(rng *rand.Rand, rows int, gap, residual float64) (*mat.Dense, []float64) {
	x := mat.NewDense(rows, thinCols, nil)
	y := make([]float64, rows)
	coef := testkit.Gaussian(rng, thinCols, 1).ColView(0)
	for i := range y {
		for range 2 {
			j := 2 * rng.IntN(thinCols/2)
			v := rng.NormFloat64()
			x.Set(i, j, v)
			x.Set(i, j+1, v*(1+gap*rng.NormFloat64()))
		}
		y[i] = mat.Dot(x.RowView(i), coef) + residual*rng.NormFloat64()
	}
	return x, y
}

// reduceThin pushes the rows so many times, and requires that the last were taken as thin.
func reduceThin(t *testing.T, d *design.Design, times, workers int) Triangle {
	t.Helper()
	ctx := parallel.WithWorkers(t.Context(), workers)
	var leaves []design.Design
	for lo := 0; lo < d.X.Rows; lo += leafRows {
		leaves = append(leaves, d.Slice(lo, min(d.X.Rows, lo+leafRows)))
	}
	var c Cascade
	for range times {
		require.NoError(t, c.PushLeaves(ctx, leaves, nil))
	}
	require.NotNil(t, c.thin)
	total, err := c.Total(ctx)
	require.NoError(t, err)
	return total
}

func designOf(t *testing.T, x matrix.Matrix, y, weights []float64, ones bool) *design.Design {
	t.Helper()
	d, err := design.New(x, linalg.Wrap(len(y), 1, y), weights, ones)
	require.NoError(t, err)
	return d
}

// solution returns the coefficients of a triangle of full rank.
func solution(t Triangle) []float64 {
	coef := t.R.T().Row(t.R.Rows)
	linalg.Backward(t.R, coef)
	return coef
}

func TestThinRowsAreAsBackwardStableAsQR(t *testing.T) {
	rng := testkit.Rand(1)
	for k, gap := range []float64{1, 1e-4, 1e-8, 1e-11} {
		x, y := thinProblem(rng, 2500, gap, []float64{0, 1e3, 1e-8, 1}[k])
		lstsqtest.ScaleBadly(x)
		total := reduceThin(t, designOf(t, linalg.Raw(x).Matrix(), y, nil, false), 1, 2)
		backward := lstsqtest.BackwardErrors(t, x, y)
		reference := max(problem.Epsilon/8, backward(testkit.SolveByQR(x, y)))
		require.Less(t, backward(solution(total)), 5*reference, gap)
	}
}

func TestThinRowsKeepTheirRank(t *testing.T) {
	const times = 100
	x, y := thinProblem(testkit.Rand(2), 2*leafRows, 0, 0)
	total := reduceThin(t, designOf(t, lstsqtest.BothForms(t, x)[1], y, nil, false), times, 2)
	columns := total.R.T()
	for j := 0; j < thinCols; j += 2 {
		length := linalg.Norm(columns.Row(j))
		require.InDeltaSlice(t, columns.Row(j), columns.Row(j+1), 1e-14*length, j)
	}
	require.Less(t, total.Tail[0], 1e-14*math.Sqrt(times)*linalg.Norm(y))
}

// Leaves differ in their offset, their weights, and in whether they are thin at all.
func TestThinRowsBesideOthers(t *testing.T) {
	rng := testkit.Rand(3)
	x, y := thinProblem(rng, 5*leafRows+100, 1, 1)
	weights := make([]float64, len(y))
	for i := range y {
		weights[i] = (1 + rng.Float64()) * []float64{1e-30, 1, 0, 1, 1, 1}[i/leafRows]
		offset := []float64{1.4e12, 1e12, 0, 1e12, 1e12, 1e12}[i/leafRows]
		x.Set(i, 0, offset+float64(rng.IntN(9)))
	}
	x.Set(3*leafRows+5, 9, 1e-200)
	forms := lstsqtest.BothForms(t, x)
	total := reduceThin(t, designOf(t, forms[0], y, weights, true), 1, 1)
	require.Equal(t, total, reduceThin(t, designOf(t, forms[1], y, weights, true), 1, 3))
	require.EqualValues(t, len(y)-leafRows, total.Rows)

	// The oracle is QR of the same problem, weighted and with the offset taken out.
	plain := mat.NewDense(len(y), 1+thinCols, nil)
	target := make([]float64, len(y))
	for i, weight := range weights {
		row := plain.RawRowView(i)
		row[0] = 1
		copy(row[1:], x.RawRowView(i))
		row[1] -= 1e12
		linalg.Scale(math.Sqrt(weight), row)
		target[i] = y[i] * math.Sqrt(weight)
	}
	require.InDeltaSlice(t, testkit.SolveByQR(plain, target)[1:], solution(total)[1:], 1e-13)
}
