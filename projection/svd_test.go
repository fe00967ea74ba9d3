package projection_test

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/projection"
	"github.com/highdim-go/highdim/similarity"
)

func fit(t *testing.T, x mat.Matrix, k int, centre bool) *projection.SVD {
	t.Helper()
	fitter := projection.FitSVD
	if centre {
		fitter = projection.FitPCA
	}
	p, err := fitter(t.Context(), x, k, 1)
	require.NoError(t, err)
	return p
}

func components(t *testing.T, p *projection.SVD) *mat.Dense {
	t.Helper()
	v, err := p.Components()
	require.NoError(t, err)
	return mat.DenseCopyOf(v)
}

func requireOrthonormalRows(t *testing.T, v mat.Matrix) {
	t.Helper()
	var overlaps mat.Dense
	overlaps.Mul(v, v.T())
	k, _ := v.Dims()
	identity := mat.NewDiagDense(k, slices.Repeat([]float64{1}, k))
	require.True(t, mat.EqualApprox(identity, &overlaps, 1e-9))
}

func centred(x mat.Matrix) *mat.Dense {
	out := mat.DenseCopyOf(x)
	for j := range out.RawMatrix().Cols {
		column := mat.Col(nil, j, x)
		floats.AddConst(-stat.Mean(column, nil), column)
		out.SetCol(j, column)
	}
	return out
}

// fullSVD returns gonum's singular values, and its right vectors as rows with their largest
// entries positive.
func fullSVD(t *testing.T, x mat.Matrix) ([]float64, *mat.Dense) {
	t.Helper()
	var svd mat.SVD
	require.True(t, svd.Factorize(x, mat.SVDThinV))
	var v mat.Dense
	svd.VTo(&v)
	rows := mat.DenseCopyOf(v.T())
	for i := range rows.RawMatrix().Rows {
		if row := rows.RawRowView(i); floats.Max(row) < -floats.Min(row) {
			floats.Scale(-1, row)
		}
	}
	return svd.Values(nil), rows
}

func TestSmallFitsAreTheFullSVD(t *testing.T) {
	for _, c := range []struct{ rows, cols, k int }{
		{2, 1, 1}, {9, 4, 4}, {5, 12, 3}, {300, 150, 10}, {150, 400, 20}, {900, 30, 7},
	} {
		x := mat.DenseCopyOf(testkit.Documents(testkit.Rand(1), c.rows, max(2, c.cols), 40))
		x = mat.DenseCopyOf(x.Slice(0, c.rows, 0, c.cols))
		for _, centre := range []bool{false, true} {
			t.Run(fmt.Sprint(c, centre), func(t *testing.T) {
				a := x
				if centre {
					a = centred(x)
				}
				values, vectors := fullSVD(t, a)
				leading := vectors.Slice(0, c.k, 0, c.cols)
				var image mat.Dense
				image.Mul(a, leading.T())
				for _, form := range []mat.Matrix{x, testkit.Float32(x), testkit.CSR(x)} {
					p := fit(t, form, c.k, centre)
					require.InEpsilonSlice(t, values[:c.k], p.SingularValues(), 1e-10)
					require.True(t, mat.EqualApprox(leading, components(t, p), 1e-9))
					require.True(t, mat.EqualApprox(&image, project(t, p, form), 1e-8))
					require.True(t, mat.EqualApprox(&image, project(t, p, x), 1e-8))
					share := floats.Dot(values[:c.k], values[:c.k]) / floats.Dot(values, values)
					require.InDelta(t, share, floats.Sum(p.VarianceShares()), 1e-10)
					require.InDelta(t, x.At(0, 0)-a.At(0, 0), p.Mean().AtVec(0), 1e-12)
				}
			})
		}
	}
}

// scattered returns a sparse matrix with the given singular values. It is a diagonal one whose
// rows are mixed in pairs. A random start has no preferred basis, so nothing is easier for it.
func scattered(values []float64, cols int) *sparse.CSR {
	n := len(values)
	x := sparse.NewDOK(n, cols)
	for i := range n / 2 {
		j := n - 1 - i
		x.Set(i, i, 0.6*values[i])
		x.Set(i, j, -0.8*values[j])
		x.Set(j, i, 0.8*values[i])
		x.Set(j, j, 0.6*values[j])
	}
	return x.ToCSR()
}

func TestLargeFitsOfHardSpectra(t *testing.T) {
	const n = 1200
	for name, spectrum := range map[string]func(i float64) float64{
		"i^-1/2":  func(i float64) float64 { return math.Pow(i+1, -0.5) },
		"i^-1/10": func(i float64) float64 { return math.Pow(i+1, -0.1) },
		"linear":  func(i float64) float64 { return 1 - i/n },
		"1/ln i":  func(i float64) float64 { return 1 / math.Log(i+3) },
		"spike":   func(i float64) float64 { return 1 - i/n + 0.05*max(0, 1-i) },
		"giant":   func(i float64) float64 { return 1e8*max(0, 1-i) + math.Pow(i+1, -0.3) },
		"copies":  func(i float64) float64 { return 1 / (1 + math.Floor(i/45)) },
		"crowds":  func(i float64) float64 { return 1/(1+math.Floor(i/45)) - 1e-6*i },
		"shelves": func(i float64) float64 { return 1/(1+math.Floor(i/45)) - 5e-5*min(i, 99) },
		"equal":   func(float64) float64 { return 1 },
	} {
		values := make([]float64, n)
		for i := range values {
			values[i] = spectrum(float64(i))
		}
		for _, k := range []int{1, 12, 50} {
			t.Run(fmt.Sprint(name, " ", k), func(t *testing.T) {
				x := scattered(values, n)
				p := fit(t, x, k, false)
				require.InEpsilonSlice(t, values[:k], p.SingularValues(), 0.01)
				requireOrthonormalRows(t, components(t, p))
				kept := mat.Norm(project(t, p, x), 2)
				require.Greater(t, kept*kept, 0.995*floats.Dot(values[:k], values[:k]))
			})
		}
	}
}

// The text has too many rows and columns to be fitted exactly, so the forms agree only if they
// take the same steps.
func TestFormsAndWorkersAgreeOnALargeFit(t *testing.T) {
	text := testkit.Documents(testkit.Rand(1), 1300, 1700, 30)
	for _, x := range []mat.Matrix{text, text.T()} {
		want := fit(t, x, 3, true)
		got := fit(t, mat.DenseCopyOf(x), 3, true)
		require.True(t, mat.EqualApprox(components(t, want), components(t, got), 1e-9))

		shared, err := projection.FitPCA(highdim.WithWorkers(t.Context(), 5), x, 3, 1)
		require.NoError(t, err)
		require.True(t, mat.Equal(components(t, want), components(t, shared)))
	}
}

func TestSmallSingularValuesKeepTheirDigits(t *testing.T) {
	rng := testkit.Rand(1)
	for _, cols := range []int{12, 120} {
		tall := testkit.Conditioned(rng, testkit.Orthonormal(testkit.Gaussian(rng, 200, cols)), 1e10)
		want, _ := fullSVD(t, tall)
		for _, x := range []mat.Matrix{tall, tall.T(), testkit.CSR(tall)} {
			p := fit(t, x, cols, false)
			require.InEpsilonSlice(t, want, p.SingularValues(), 1e-5)
			requireOrthonormalRows(t, components(t, p))
		}
	}
}

func TestComponentsPastTheRankAreZero(t *testing.T) {
	rng := testkit.Rand(1)
	var low mat.Dense
	low.Mul(testkit.Gaussian(rng, 300, 3), testkit.Gaussian(rng, 3, 200))
	diagonal := sparse.NewDIA(300, 300, append([]float64{3, 2, 1}, make([]float64, 297)...))
	for _, x := range []mat.Matrix{&low, low.T(), diagonal, mat.DenseCopyOf(diagonal)} {
		p := fit(t, x, 6, false)
		v := components(t, p)
		cols := v.RawMatrix().Cols
		requireOrthonormalRows(t, v.Slice(0, 3, 0, cols))
		require.Zero(t, mat.Norm(v.Slice(3, 6, 0, cols), 2))
		require.Equal(t, []float64{0, 0, 0}, p.SingularValues()[3:])
		require.InDelta(t, 1, floats.Sum(p.VarianceShares()), 1e-12)
	}

	constant := mat.NewDense(7, 3, slices.Repeat([]float64{0.1}, 21))
	empty := sparse.NewCSR(7, 3, make([]int, 8), nil, nil)
	for _, x := range []mat.Matrix{constant, testkit.CSR(constant), empty} {
		p := reloaded(t, fit(t, x, 2, true))
		require.Equal(t, []float64{0, 0}, p.VarianceShares())
		require.Zero(t, mat.Norm(project(t, p, constant), 2))
	}
}

func TestOffsetsAndUnitsChangeNothing(t *testing.T) {
	x := mat.DenseCopyOf(testkit.Documents(testkit.Rand(1), 64, 30, 20))
	plain := fit(t, x, 5, true)
	want := project(t, plain, x)

	var shifted mat.Dense // the means are multiples of 1/64, so even these are exact
	shifted.Apply(func(_, j int, v float64) float64 { return v + 1.7e12*float64(j%2) }, x)
	for _, form := range []mat.Matrix{&shifted, testkit.CSR(&shifted)} {
		require.True(t, mat.EqualApprox(want, project(t, fit(t, form, 5, true), form), 1e-10))
	}
	for _, unit := range []float64{1e-200, 1e-25, 1e25, 1e200} {
		var scaled, got mat.Dense
		scaled.Scale(unit, x)
		for _, form := range []mat.Matrix{&scaled, testkit.CSR(&scaled)} {
			p := fit(t, form, 5, true)
			got.Scale(1/unit, project(t, p, form))
			require.True(t, mat.EqualApprox(want, &got, 1e-10))
			require.InEpsilonSlice(t, plain.VarianceShares(), p.VarianceShares(), 1e-10)
		}
	}
}

func TestOppositeEntriesGetOneSign(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{0.1, -0.1, 0.7, -0.7, -0.3, 0.3})
	for seed := range uint64(5) {
		p, err := projection.FitSVD(t.Context(), x, 1, seed)
		require.NoError(t, err)
		require.Positive(t, components(t, p).At(0, 0))
	}
}

func TestAFitSpendsNothingOnUnusedColumns(t *testing.T) {
	const width = 1 << 30
	x := sparse.NewCSR(2, width, []int{0, 1, 2}, []int{5, width - 1}, []float64{3, 4})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	p := reloaded(t, fit(t, x, 2, false))
	v, err := p.Components()
	require.NoError(t, err)
	image, err := p.ProjectVector(t.Context(), sparse.NewVector(width, []int{5, 6}, []float64{2, 9}))
	require.NoError(t, err)
	runtime.ReadMemStats(&after)

	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20))
	require.InDelta(t, 1, v.At(0, width-1), 1e-15)
	require.InDeltaSlice(t, []float64{0, 2}, image.RawVector().Data, 1e-15)
	bad := sparse.NewCSR(1, width, []int{0, 1}, []int{6}, []float64{math.NaN()})
	_, err = p.Project(t.Context(), bad)
	require.ErrorContains(t, err, "row 0, column 6")
}

func TestAFittedRowsBitsDoNotDependOnItsBatch(t *testing.T) {
	text := testkit.Documents(testkit.Rand(1), 150, 1100, 400)
	for _, x := range []rowMatrix{text, mat.DenseCopyOf(text)} {
		p := fit(t, x, 35, true)
		all := project(t, p, x)
		for i := 0; i < 150; i += 29 {
			one, err := p.ProjectVector(t.Context(), x.RowView(i))
			require.NoError(t, err)
			require.Equal(t, all.RawRowView(i), one.RawVector().Data)
		}
	}
}

func TestNeighboursSurviveInTheRealNewsgroups(t *testing.T) {
	read := func(name string) io.Reader {
		f, err := dataset.Open(testkit.DataPath(t, "newsgroups-full", name))
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, f.Close()) })
		return f
	}
	groups, _, err := dataset.ReadGroups(t.Context(), read("label.csv"), read("groups.csv"))
	require.NoError(t, err)
	counts, err := dataset.ReadTriplets(read("data.csv.gz"), dataset.WithShape(len(groups), -1))
	require.NoError(t, err)
	_, x, err := dataset.FitTFIDF(t.Context(), counts)
	require.NoError(t, err)

	// The first articles are the corpus's training split. Each other gets its nearest one's group.
	const training = 11_314
	accuracy := func(p projection.Projector) float64 {
		low := project(t, p, x)
		index, err := nn.NewIndex(t.Context(), similarity.Cosine{}, low.Slice(0, training, 0, 100))
		require.NoError(t, err)
		nearest, err := index.SearchBatch(t.Context(), low.Slice(training, len(groups), 0, 100), 1)
		require.NoError(t, err)
		right := 0
		for i, hits := range nearest {
			if groups[hits[0].ID] == groups[training+i] {
				right++
			}
		}
		return float64(right) / float64(len(nearest))
	}
	random, fitted := accuracy(gaussian(100, 1)), accuracy(fit(t, x, 100, false))
	t.Logf("accuracy at 100 dimensions: %.3f at random, %.3f by the SVD", random, fitted)
	require.Greater(t, fitted, 0.59)
	require.Greater(t, fitted, random+0.2)
}

// Products with this matrix soon have nothing new to add, not even rounding error, as they
// stay within its few columns in use.
func TestAFitOutlastsItsKrylovSpace(t *testing.T) {
	x := mat.NewDense(23, 75, nil)
	for i := range 23 {
		x.Set(i, i, 1)
	}
	p := fit(t, x, 14, false)
	require.InDeltaSlice(t, slices.Repeat([]float64{1}, 14), p.SingularValues(), 1e-13)
	requireOrthonormalRows(t, components(t, p))
}

func TestBadFits(t *testing.T) {
	x := testkit.Gaussian(testkit.Rand(1), 5, 3)
	for _, k := range []int{-1, 0, 4} {
		_, err := projection.FitPCA(t.Context(), x, k, 1)
		require.ErrorIs(t, err, highdim.ErrInput)
	}
	_, err := fit(t, x, 2, false).Project(t.Context(), x.T())
	require.ErrorContains(t, err, "5 columns, and the fitted matrix had 3")

	huge := mat.NewDense(2, 2, slices.Repeat([]float64{math.MaxFloat64}, 4))
	_, err = projection.FitSVD(t.Context(), huge, 1, 1)
	require.ErrorContains(t, err, "overflows")
}
