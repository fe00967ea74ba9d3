package leverage_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// study is weighted rows in groups, with noise that grows with the first column.
type study struct {
	x          *mat.Dense
	y, weights []float64
	groups     []int
}

// newStudy returns the columns a and b, with offset added to a. A third is 2·b.
func newStudy(cols int, offset float64) study {
	s := study{x: mat.NewDense(40, cols, nil)}
	for i := range 40 {
		a, b := float64(i*7%11), float64(i*i%13)
		s.x.SetRow(i, []float64{a + offset, b, 2 * b}[:cols])
		s.y = append(s.y, 1+0.5*a-0.25*b+float64(i*i*i%7-3)*(1+a/4))
		s.weights = append(s.weights, float64(1+i%3))
		s.groups = append(s.groups, -1000*(i/5))
	}
	return s
}

var kinds = []leverage.HC{leverage.HC0, leverage.HC1, leverage.HC2, leverage.HC3}

// inferences fits all the rows at once.
func (s study) inferences(t *testing.T, x mat.Matrix) (*leverage.Model, []*leverage.Inference) {
	ctx := t.Context()
	weighted := sketch.WithWeights(s.weights)
	m := must(leverage.Fit(ctx, x, s.y, sketch.WithIntercept(), weighted))
	all := []*leverage.Inference{&m.Inference}
	for _, kind := range kinds {
		all = append(all, must(m.Robust(ctx, x, s.y, kind, weighted)))
	}
	return m, append(all, must(m.Clustered(ctx, x, s.y, s.groups, weighted)))
}

// inferencesByBlocks gives the same from blocks that cut through groups, after saving and loading.
func (s study) inferencesByBlocks(t *testing.T) (*leverage.Model, []*leverage.Inference) {
	ctx := t.Context()
	eachBlock := func(add func(x mat.Matrix, y []float64, groups []int, o sketch.Option) error) {
		for lo := 0; lo < len(s.y); lo += 7 {
			hi := min(len(s.y), lo+7)
			x := s.x.Slice(lo, hi, 0, s.x.RawMatrix().Cols)
			require.NoError(t, add(x, s.y[lo:hi], s.groups[lo:hi], sketch.WithWeights(s.weights[lo:hi])))
		}
	}
	var a, shipped sketch.Accumulator
	eachBlock(func(x mat.Matrix, y []float64, _ []int, o sketch.Option) error {
		return a.Add(ctx, x, y, o)
	})
	require.NoError(t, shipped.UnmarshalBinary(must(a.MarshalBinary())))
	m := reloaded(t, must(leverage.FitAccumulated(ctx, &shipped, sketch.WithIntercept())))
	all := []*leverage.Inference{&m.Inference}
	for _, kind := range kinds {
		pass := m.RobustPass(kind)
		eachBlock(func(x mat.Matrix, y []float64, _ []int, o sketch.Option) error {
			return pass.Add(ctx, x, y, o)
		})
		all = append(all, must(pass.Inference(ctx)))
	}
	pass := m.ClusteredPass()
	eachBlock(func(x mat.Matrix, y []float64, groups []int, o sketch.Option) error {
		return pass.Add(ctx, x, y, groups, o)
	})
	return m, append(all, must(pass.Inference(ctx)))
}

func reloaded(t *testing.T, m *leverage.Model) *leverage.Model {
	var file bytes.Buffer
	require.NoError(t, m.Save(t.Context(), &file, dataset.Schema{}))
	loaded, _, err := leverage.LoadModel(t.Context(), &file)
	require.NoError(t, err)
	return loaded
}

// The figures are those of statsmodels' WLS with use_t=True, for the columns a and b: classical,
// HC0 to HC3, and clustered. Each row has the intercept's error; the error, p-value and lower 90%
// limit for a; the error and the upper prediction limit at (3, 4) with weight 2; F and p for the
// intercept being 1 and a − b being 0.5; and the overall F. The clustered prediction limit is
// statsmodels' with the degrees of freedom that it uses for its other clustered intervals.
var statsmodels = [][]float64{
	{2.45865094, 0.324404264, 0.147047595, -0.0668267107, 1.29816321, 11.648116,
		0.232724816, 0.793522669, 1.12658396},
	{2.1567867, 0.34452008, 0.171448707, -0.100763975, 1.06116895, 11.5750949,
		0.290934703, 0.749258851, 0.976374798},
	{2.24252003, 0.358214921, 0.187998751, -0.123868455, 1.10335094, 11.5870521,
		0.269114601, 0.765538318, 0.903146688},
	{2.27555933, 0.366982766, 0.19852104, -0.13866063, 1.1203303, 11.5919929,
		0.261343254, 0.77142602, 0.859066035},
	{2.40202819, 0.391307024, 0.22725052, -0.17969793, 1.18362646, 11.6110552,
		0.234533004, 0.792106989, 0.754629379},
	{2.55752182, 0.382853842, 0.249760331, -0.244873045, 0.917906722, 12.8690272,
		0.252979083, 0.783288322, 1.0558184},
}

// Neither a dependent column nor an offset may change what the data say.
func TestInferenceAgreesWithStatsmodels(t *testing.T) {
	ctx := t.Context()
	for _, cols := range []int{2, 3} {
		for _, offset := range []float64{0, 1.7e12} {
			s := newStudy(cols, offset)
			check := func(m *leverage.Model, all []*leverage.Inference) {
				require.InEpsilonSlice(t,
					[]float64{0.0574009190473, 0.00644961737423, -131.350667379, 268.701334759, 0.33500379098},
					[]float64{m.RSquared, m.AdjustedRSquared, m.LogLikelihood, m.AIC, m.Overall.P}, 1e-10)
				origin := []float64{1, offset, 0, 0}[:cols+1]
				contrasts := mat.NewDense(2, cols+1, slices.Concat(origin, []float64{0, 1, -1, -2}[:cols+1]))
				row := mat.NewVecDense(cols, []float64{3 + offset, 4, 8}[:cols])
				for i, in := range all {
					terms := must(in.Terms(0.9))
					at := must(in.Intervals(ctx, row, 0.9, sketch.WithWeights([]float64{2})))[0]
					test := must(in.Test(ctx, contrasts, []float64{1, 0.5}))
					require.InEpsilonSlice(t, statsmodels[i], []float64{
						must(in.Contrast(ctx, origin, 0.9)).StdErr, terms[1].StdErr, terms[1].P, terms[1].Low,
						at.StdErr, at.High, test.F, test.P, in.Overall.F,
					}, 1e-8, "%d columns, offset %g, inference %d", cols, offset, i)

					covariance := must(in.Covariance(ctx))
					require.InEpsilon(t, in.InterceptStdErr, math.Sqrt(covariance.At(0, 0)), 1e-12)
					require.Equal(t, cols == 3, terms[2].Undetermined)
					require.Equal(t, cols == 3, math.IsNaN(covariance.At(1, 2)))
					if cols == 2 {
						difference := must(in.Contrast(ctx, []float64{0, 1, -1}, 0.9)).StdErr
						variance := covariance.At(1, 1) + covariance.At(2, 2) - 2*covariance.At(2, 1)
						require.InEpsilon(t, difference, math.Sqrt(variance), 1e-12)
					}
				}
			}
			check(s.inferences(t, s.x))
			check(s.inferences(t, testkit.CSR(s.x)))
			check(s.inferencesByBlocks(t))
		}
	}
}

// HC3 is the sum over the rows of the outer product of what leaving one out changes.
func TestHC3IsTheJackknife(t *testing.T) {
	ctx := t.Context()
	rng := testkit.Rand(1)
	const rows, cols = 600, 40
	x := mat.DenseCopyOf(testkit.Documents(rng, rows, cols, 3))
	y := testkit.Gaussian(rng, rows, 1).RawMatrix().Data
	m := must(leverage.Fit(ctx, testkit.CSR(x), y))
	want := mat.NewSymDense(cols, nil)
	for i := range rows {
		weights := slices.Repeat([]float64{1}, rows)
		weights[i] = 0
		others := must(sketch.LeastSquares(ctx, x, y, sketch.WithWeights(weights)))
		change := mat.NewVecDense(cols, others.Coef)
		change.SubVec(change, mat.NewVecDense(cols, m.Coef))
		want.SymRankOne(want, 1, change)
	}
	got := must(must(m.Robust(ctx, testkit.CSR(x), y, leverage.HC3)).Covariance(ctx))
	require.True(t, mat.EqualApprox(want, got, 1e-11))
}

func TestRowsOfWeightZeroAndScaleChangeNothing(t *testing.T) {
	s := newStudy(2, 0)
	_, want := s.inferences(t, s.x)
	s.x = s.x.Grow(1, 0).(*mat.Dense)
	s.y = append(s.y, 99)
	s.weights = append(s.weights, 0)
	s.groups = append(s.groups, 5)
	for i := range s.y {
		s.y[i] *= 1e200
	}
	_, got := s.inferences(t, s.x)
	for i, in := range got {
		require.InEpsilon(t, want[i].StdErr[1], in.StdErr[1]/1e200, 1e-12)
		require.InEpsilon(t, want[i].Overall.P, in.Overall.P, 1e-11)
	}
}

func TestAnUndeterminedContrastCannotBeTested(t *testing.T) {
	x, y := dependentColumns()
	m := must(leverage.Fit(t.Context(), x, y, sketch.WithIntercept()))
	_, err := m.Test(t.Context(), mat.NewVecDense(4, []float64{0, 1, 0, 0}), nil)
	require.ErrorContains(t, err, "does not determine")
}

func TestAWideFitDeterminesANewRowOnlyUnderARidge(t *testing.T) {
	ctx := t.Context()
	all := testkit.Gaussian(testkit.Rand(1), 21, 3000)
	y := slices.Clone(all.RawRowView(20)[:20])
	for _, x := range []mat.Matrix{all.Slice(0, 20, 0, 3000), testkit.CSR(all.Slice(0, 20, 0, 3000))} {
		wide := reloaded(t, must(leverage.Fit(ctx, x, y, sketch.WithIntercept())))
		predictions := must(wide.Intervals(ctx, all, 0.95))
		require.InDelta(t, y[3], predictions[3].Value, 1e-12)
		require.True(t, predictions[20].Undetermined)

		ridge := must(leverage.Fit(ctx, x, y, sketch.WithIntercept(), sketch.WithRidge(2000)))
		predictions = must(reloaded(t, ridge).Intervals(ctx, all, 0.95))
		require.InDelta(t, must(ridge.Predict(ctx, all))[20], predictions[20].Value, 1e-12)
		require.Equal(t, must(ridge.Scores(ctx, all)), must(reloaded(t, ridge).Scores(ctx, all)))
	}
}

func TestRSquaredUnderARidgeIsThatOfTheDefinition(t *testing.T) {
	for _, cols := range []int{3, 3000} {
		x := testkit.Gaussian(testkit.Rand(1), 20, cols)
		y := testkit.Gaussian(testkit.Rand(2), 20, 1).RawMatrix().Data
		m := must(leverage.Fit(t.Context(), x, y, sketch.WithIntercept(), sketch.WithRidge(300)))
		total := 19 * stat.Variance(y, nil)
		require.InDelta(t, 1-m.ResidualNorm*m.ResidualNorm/total, m.RSquared, 1e-12)
		_, err := m.Robust(t.Context(), x, y, leverage.HC0)
		require.ErrorContains(t, err, "ridge")
	}
}

func TestARowOfLeverageOneBlindsOnlyWhatDependsOnIt(t *testing.T) {
	ctx := t.Context()
	s := newStudy(2, 0)
	with := s.x.Grow(0, 1).(*mat.Dense)
	with.Set(39, 2, 1)
	without := s.x.Slice(0, 39, 0, 2)
	fewer := must(leverage.Fit(ctx, without, s.y[:39]))
	want := must(fewer.Robust(ctx, without, s.y[:39], leverage.HC3))
	got := must(must(leverage.Fit(ctx, with, s.y)).Robust(ctx, with, s.y, leverage.HC3))
	require.InEpsilonSlice(t, want.StdErr, got.StdErr[:2], 1e-12)
	require.True(t, math.IsNaN(got.StdErr[2]) && math.IsNaN(got.Overall.F))
}

func TestInferenceRefusesWhatIsNotTheFits(t *testing.T) {
	ctx := t.Context()
	s := newStudy(2, 0)
	m := must(leverage.Fit(ctx, s.x, s.y, sketch.WithIntercept()))
	errorOf := func(_ *leverage.Inference, err error) error { return err }
	_, level := m.Terms(95)
	_, short := m.Contrast(ctx, []float64{1, -1}, 0.95)
	_, repeated := m.Test(ctx, mat.NewDense(2, 3, []float64{0, 1, 1, 0, 2, 2}), nil)
	_, names := m.Summary([]string{"a"})
	for want, err := range map[string]error{
		"39 rows are given": errorOf(m.Robust(ctx, s.x.Slice(0, 39, 0, 2), s.y[:39], leverage.HC0)),
		"not the rows":      errorOf(m.Robust(ctx, s.x, append(s.y[1:], 0), leverage.HC0)),
		"one of HC0":        errorOf(m.Robust(ctx, s.x, s.y, 0)),
		"one group":         errorOf(m.Clustered(ctx, s.x, s.y, make([]int, 40))),
		"3 groups":          errorOf(m.Clustered(ctx, s.x, s.y, make([]int, 3))),
		"level is 95":       level,
		"3 terms":           short,
		"follows from":      repeated,
		"1 names":           names,
	} {
		require.ErrorIs(t, err, highdim.ErrInput, want)
		require.ErrorContains(t, err, want)
	}
	halves := slices.Concat(make([]int, 20), slices.Repeat([]int{1}, 20))
	require.True(t, math.IsNaN(must(m.Clustered(ctx, s.x, s.y, halves)).Overall.F))
	require.Contains(t, must(m.Summary([]string{"a\x1b[2J", "b\tc"})), `"a\x1b[2J"`)
}

// Such an error would come out near 1e-17, or as 0, and make noise look significant.
func TestASandwichErrorThatIsOnlyRoundingIsNaN(t *testing.T) {
	ctx := t.Context()
	const rows, levels = 20_000, 5
	y := testkit.Gaussian(testkit.Rand(1), rows, 1).RawMatrix().Data
	dummies, groups := mat.NewDense(rows, levels, nil), make([]int, rows)
	for i := range groups {
		groups[i] = i % levels
		dummies.Set(i, groups[i], 1)
	}
	x := dummies.Slice(0, rows, 1, levels)
	var a sketch.Accumulator
	require.NoError(t, a.Add(ctx, x, y))
	for _, m := range []*leverage.Model{
		must(leverage.Fit(ctx, x, y, sketch.WithIntercept())),
		must(leverage.FitAccumulated(ctx, &a, sketch.WithIntercept())),
	} {
		in := must(m.Clustered(ctx, x, y, groups))
		for j, term := range must(in.Terms(0.95)) {
			require.True(t, math.IsNaN(term.P), term)
			require.True(t, math.IsNaN(must(in.Covariance(ctx)).At(j, j)))
		}
		require.True(t, math.IsNaN(in.Overall.F))
	}

	// The intercept is the first group's mean, however loud the noise of the others.
	var first []float64
	for i := 0; i < rows; i += levels {
		first = append(first, y[i])
	}
	want := stat.PopStdDev(first, nil) / math.Sqrt(rows/levels)
	for _, louder := range []float64{1, 1e3, 1e5, 1e7, 1e9} {
		target := slices.Clone(y)
		for i, group := range groups {
			if group > 0 {
				target[i] *= louder
			}
		}
		m := must(leverage.Fit(ctx, x, target, sketch.WithIntercept()))
		got := must(m.Robust(ctx, x, target, leverage.HC0)).InterceptStdErr
		if louder <= 1e5 || !math.IsNaN(got) {
			require.InEpsilon(t, want, got, 1e-3, louder)
		}
	}
}

func TestAWeightedFitGivesNoPredictionIntervalWithoutAWeight(t *testing.T) {
	s := newStudy(2, 0)
	m, _ := s.inferences(t, s.x)
	want := must(m.Intervals(t.Context(), s.x, 0.9, sketch.WithWeights(s.weights)))[1]
	got := must(reloaded(t, m).Intervals(t.Context(), s.x, 0.9))[1]
	require.Equal(t, want.MeanHigh, got.MeanHigh)
	require.True(t, math.IsNaN(got.Low) && math.IsNaN(got.High))
}
