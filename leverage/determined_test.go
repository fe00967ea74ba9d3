package leverage_test

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// dependentColumns returns a regression on the columns a, 2·a and zeros.
func dependentColumns() (*mat.Dense, []float64) {
	x := mat.NewDense(5, 3, []float64{1, 2, 0, 2, 4, 0, 3, 6, 0, 4, 8, 0, 6, 12, 0})
	return x, []float64{1, 3, 2, 5, 6}
}

func TestPredictScoresAndIntervalsAgreeOnWhatIsUndetermined(t *testing.T) {
	ctx := t.Context()
	x, y := dependentColumns()
	var a sketch.Accumulator
	require.NoError(t, a.Add(ctx, x, y))
	// Row 1 uses the column of zeros, and row 2 breaks the dependence.
	asked := mat.NewDense(5, 3, []float64{5, 10, 0, 5, 10, 1e-30, 5, 10.001, 0, 1e9, 2e9, 0, 0, 0, 0})
	for _, m := range []*leverage.Model{
		must(leverage.Fit(ctx, x, y)),
		reloaded(t, must(leverage.Fit(ctx, x, y, sketch.WithIntercept()))),
		must(leverage.FitAccumulated(ctx, &a, sketch.WithIntercept())),
	} {
		for _, form := range testkit.Forms(asked) {
			_, err := m.Predict(ctx, form.X)
			require.ErrorIs(t, err, highdim.ErrInput, form.Name)
			require.ErrorContains(t, err, "does not determine row 1 ", form.Name)
		}
		scores := must(m.Scores(ctx, asked))
		leastNorm := must(m.Solution.Predict(ctx, asked))
		for i, p := range must(m.Intervals(ctx, asked, 0.95)) {
			undetermined := i == 1 || i == 2
			require.Equal(t, undetermined, p.Undetermined, i)
			require.Equal(t, undetermined, math.IsNaN(p.Value), i)
			require.Equal(t, undetermined, math.IsInf(scores[i], 1), i)
			predicted, err := m.Predict(ctx, asked.RowView(i))
			require.Equal(t, undetermined, err != nil, i)
			if !undetermined {
				require.InDelta(t, leastNorm[i], predicted[0], 1e-14*math.Abs(leastNorm[i]))
			}
		}
		zeros := make([]float64, len(scores))
		require.Equal(t, zeros, must(m.Scores(ctx, asked, sketch.WithWeights(zeros))))
	}
}

// Many relations are checked by another loop than a few.
func TestEachOfManyDependencesIsChecked(t *testing.T) {
	ctx := t.Context()
	for _, relations := range []int{3, 12} {
		x, y := withSums(200, 20, relations)
		m := must(leverage.Fit(ctx, x, y, sketch.WithIntercept()))
		require.Len(t, must(m.Predict(ctx, x)), len(y))
		for k := range relations {
			broken := mat.DenseCopyOf(x)
			broken.Set(k, 20+k, broken.At(k, 20+k)+1e-3)
			_, err := m.Predict(ctx, testkit.CSR(broken))
			require.ErrorContains(t, err, fmt.Sprintf("does not determine row %d ", k))
		}
	}
}

// withSums returns a regression on Gaussian columns, followed by sums of neighbouring ones.
func withSums(rows, independent, sums int) (*mat.Dense, []float64) {
	x := testkit.Gaussian(testkit.Rand(1), rows, independent+sums)
	for i := range rows {
		row := x.RawRowView(i)
		for k := range sums {
			row[independent+k] = row[k] + row[k+1]
		}
	}
	return x, testkit.Gaussian(testkit.Rand(2), rows, 1).RawMatrix().Data
}

// totals returns rows of two parts and their total, and a target.
func totals(seed uint64, rows int, offset float64) (*mat.Dense, []float64) {
	rng := testkit.Rand(seed)
	x := mat.NewDense(rows, 3, nil)
	y := make([]float64, rows)
	for i := range y {
		a, b := offset+10*rng.NormFloat64(), 10*rng.NormFloat64()
		x.SetRow(i, []float64{a, b, a + b})
		y[i] = rng.NormFloat64()
	}
	return x, y
}

// rounded returns x as it is read back from text in a format.
func rounded(x mat.Matrix, format string) *mat.Dense {
	var out mat.Dense
	out.Apply(func(_, _ int, v float64) float64 {
		return must(strconv.ParseFloat(fmt.Sprintf(format, v), 64))
	}, x)
	return &out
}

func TestRowsThatWereOnlyRoundedArePredicted(t *testing.T) {
	const exact = "%.17g"
	ctx := t.Context()
	for _, c := range []struct {
		fitted, asked     string
		offset, tolerance float64
	}{
		{exact, "%.6g", 0, 0},
		{exact, "%.7g", 1000, 0},
		{exact, exact, 1.7e9, 0},
		{"%.7g", "%.7g", 0, 1e-5},
		{"%.2f", "%.2f", 0, 2e-3},
		{exact, "%.2f", 0, 5e-3},
	} {
		for _, rows := range []int{8, 500} {
			x, y := totals(1, rows, c.offset)
			x = rounded(x, c.fitted)
			asked, _ := totals(2, 500, c.offset)
			if c.offset == 0 {
				asked.SetRow(0, []float64{0.014, 0.014, 0.028}) // far shorter than any fitted row
			}
			asked = rounded(asked, c.asked)
			broken := mat.NewDense(1, 3, []float64{c.offset + 5, 5, c.offset + 15})

			tolerance := sketch.WithTolerance(c.tolerance)
			var a sketch.Accumulator
			require.NoError(t, a.Add(ctx, x, y, sketch.WithWeights(slices.Repeat([]float64{1e9}, rows))))
			for k, m := range []*leverage.Model{
				must(leverage.Fit(ctx, x, y, tolerance)),
				must(leverage.Fit(ctx, testkit.CSR(x), y, tolerance, sketch.WithIntercept())),
				reloaded(t, must(leverage.FitAccumulated(ctx, &a, tolerance, sketch.WithIntercept()))),
			} {
				name := fmt.Sprint(c, rows, k)
				for _, ordinary := range []mat.Matrix{x, asked, testkit.CSR(asked)} {
					_, err := m.Predict(ctx, ordinary)
					require.NoError(t, err, name)
				}
				for _, p := range must(m.Intervals(ctx, asked, 0.95)) {
					require.False(t, p.Undetermined, name)
				}
				// Beside the large offset, six digits would explain this miss, but it matters.
				_, err := m.Predict(ctx, broken)
				require.ErrorContains(t, err, "does not determine", name)
			}
		}
	}
}

func TestAConstantColumnMayBeRoundedButNotChanged(t *testing.T) {
	ctx := t.Context()
	x := mat.NewDense(5, 3, nil)
	for i := range 5 {
		x.SetRow(i, []float64{float64(i), 0.1, 20240101})
	}
	m := must(leverage.Fit(ctx, x, []float64{1, 3, 2, 5, 6}, sketch.WithIntercept()))
	scores := must(m.Scores(ctx, mat.NewDense(3, 3, []float64{
		2, float64(float32(0.1)), 20240101,
		2, 0.101, 20240101,
		2, 0.1, 20240102,
	})))
	require.InDelta(t, 0.2, scores[0], 1e-12)
	require.Equal(t, []float64{math.Inf(1), math.Inf(1)}, scores[1:])
}

func BenchmarkPredictDependent(b *testing.B) {
	for _, relations := range []int{0, 1, 4, 5, 16} {
		x, y := withSums(20_000, 100, relations)
		m := must(leverage.Fit(b.Context(), x, y, sketch.WithIntercept()))
		b.Run(fmt.Sprint("relations=", relations), func(b *testing.B) {
			for b.Loop() {
				must(m.Predict(b.Context(), x))
			}
		})
	}
}

func TestAFitOfRankZeroDeterminesOnlyZeros(t *testing.T) {
	ctx := t.Context()
	m := must(leverage.Fit(ctx, mat.NewDense(3, 1, nil), []float64{1, 2, 3}))
	_, err := m.Predict(ctx, mat.NewDense(2, 1, []float64{0, 1}))
	require.ErrorContains(t, err, "does not determine row 1 ")
}

// The least norm, or the penalty, is the model that these fits were asked for.
func TestWideAndRidgeFitsPredictEveryRow(t *testing.T) {
	ctx := t.Context()
	x, y := dependentColumns()
	fits := []*leverage.Model{must(leverage.Fit(ctx, x, y, sketch.WithRidge(1)))}
	for _, cols := range []int{5, 3000} { // by the design's factor, and by its transpose's
		wide := testkit.Gaussian(testkit.Rand(1), 5, cols)
		m := must(leverage.Fit(ctx, wide, y, sketch.WithIntercept()))
		require.InDeltaSlice(t, slices.Repeat([]float64{1}, 5), must(m.Scores(ctx, wide)), 1e-10)
		other := testkit.Gaussian(testkit.Rand(2), 1, cols)
		require.Equal(t, []float64{math.Inf(1)}, must(m.Scores(ctx, other)))
		fits = append(fits, m)
	}
	for _, m := range fits {
		asked := testkit.Gaussian(testkit.Rand(3), 4, len(m.Coef))
		require.Equal(t, must(m.Solution.Predict(ctx, asked)), must(m.Predict(ctx, asked)))
	}
}

func TestEveryFittedRowOfRealDependentColumnsIsPredicted(t *testing.T) {
	ctx := t.Context()
	for _, name := range []string{"keggdirected.csv.gz", "keggundirected.csv.gz"} {
		x := readTable(t, testkit.DataPath(t, "regression", name)).X
		rows, _ := x.Dims()
		m := must(leverage.Fit(ctx, x, make([]float64, rows), sketch.WithIntercept()))
		require.Contains(t, m.Undetermined, true)
		require.Len(t, must(m.Predict(ctx, x)), rows)
	}
}

func TestANilModelGivesErrors(t *testing.T) {
	ctx := t.Context()
	x, y := dependentColumns()
	var m *leverage.Model
	refused := func(_ any, err error) {
		t.Helper()
		require.ErrorIs(t, err, highdim.ErrInput)
	}
	refused(m.Predict(ctx, x))
	refused(m.Scores(ctx, x))
	refused(m.Influence(ctx, x, y))
	refused(m.Terms(0.95))
	refused(m.Covariance(ctx))
	refused(m.Contrast(ctx, y, 0.95))
	refused(m.Test(ctx, x, nil))
	refused(m.Intervals(ctx, x, 0.95))
	refused(m.Summary(nil))
	refused(m.Robust(ctx, x, y, leverage.HC3))
	refused(m.Clustered(ctx, x, y, make([]int, len(y))))
	refused(nil, m.Save(ctx, io.Discard, dataset.Schema{}))
}
