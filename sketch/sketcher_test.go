package sketch_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/sketch"
)

// builder makes a sketcher from n rows to so many.
type builder = func(n, rows int, seed uint64) sketch.Sketcher

// eachSketcher runs a subtest for each kind.
func eachSketcher(t *testing.T, test func(t *testing.T, build builder)) {
	t.Run("SparseSign", func(t *testing.T) {
		test(t, func(_, rows int, seed uint64) sketch.Sketcher {
			return sketch.SparseSign{Rows: rows, Seed: seed}
		})
	})
	t.Run("DCT", func(t *testing.T) {
		test(t, func(_, rows int, seed uint64) sketch.Sketcher {
			return sketch.DCT{Rows: rows, Seed: seed}
		})
	})
	t.Run("RowSampler", func(t *testing.T) {
		test(t, func(n, rows int, seed uint64) sketch.Sketcher {
			weights := make([]float64, n)
			for i := range weights {
				weights[i] = float64(1 + i%3)
			}
			s, err := sketch.NewRowSampler(weights, rows, seed)
			require.NoError(t, err)
			return s
		})
	})
}

func sketchOf(t *testing.T, s sketch.Sketcher, x mat.Matrix) *mat.Dense {
	t.Helper()
	out, err := s.Sketch(t.Context(), x)
	require.NoError(t, err)
	return out
}

// operatorOf returns S for n input rows.
func operatorOf(t *testing.T, s sketch.Sketcher, n int) *mat.Dense {
	return sketchOf(t, s, sparse.NewDIA(n, n, slices.Repeat([]float64{1}, n)))
}

func TestSketchIsOneLinearMapForEveryForm(t *testing.T) {
	eachSketcher(t, func(t *testing.T, build builder) {
		for _, c := range [][3]int{{1, 1, 1}, {5, 3, 9}, {211, 1, 30}, {300, 91, 43}, {64, 260, 5}} {
			n, cols, rows := c[0], c[1], c[2]
			s := build(n, rows, 7)
			x := testkit.Gaussian(testkit.Rand(1), n, cols)
			var want mat.Dense
			want.Mul(operatorOf(t, s, n), x)
			for path := range kernel.Paths() {
				for _, form := range testkit.Forms(x) {
					got := sketchOf(t, s, form.X)
					require.True(t, mat.EqualApprox(&want, got, 1e-12), "%v, %s, %s", c, form.Name, path)
				}
			}
		}
	})
}

func TestSketchHasTheSameBitsForAnyWorkers(t *testing.T) {
	eachSketcher(t, func(t *testing.T, build builder) {
		rng := testkit.Rand(2)
		dense := testkit.Gaussian(rng, 9001, 37)
		for _, x := range []mat.Matrix{dense, testkit.Documents(rng, 9001, 900, 6)} {
			s := build(9001, 100, 3)
			want := sketchOf(t, s, x)
			for _, workers := range []int{1, 3, 16} {
				var last [2]int
				ctx := highdim.WithProgress(highdim.WithWorkers(t.Context(), workers),
					func(done, total int) { last = [2]int{done, total} })
				got, err := s.Sketch(ctx, x)
				require.NoError(t, err)
				require.True(t, mat.Equal(want, got))
				require.Positive(t, last[0])
				require.Equal(t, last[1], last[0])
			}
			require.False(t, mat.Equal(want, sketchOf(t, build(9001, 100, 4), x)))
		}
	})
}

func TestSketchKeepsLengthsOnAverage(t *testing.T) {
	eachSketcher(t, func(t *testing.T, build builder) {
		const n, trials = 101, 2000
		x := mat.NewDense(n, 2, nil) // a constant and a spike
		x.SetCol(0, slices.Repeat([]float64{1 / math.Sqrt(n)}, n))
		x.Set(17, 1, 1)
		var mean [2]float64
		for seed := range uint64(trials) {
			out := sketchOf(t, build(n, 50, seed), x)
			for j := range mean {
				mean[j] += mat.Dot(out.ColView(j), out.ColView(j)) / trials
			}
		}
		require.InDelta(t, 1, mean[0], 0.025) // five standard errors
		require.InDelta(t, 1, mean[1], 0.13)
	})
}

func TestObliviousSketchesEmbedCoherentSubspaces(t *testing.T) {
	const n, d, rows = 5000, 40, 1000
	x := mat.NewDense(n, d, nil)
	for j := range d {
		x.Set(j, j, 1)
	}
	for seed := range uint64(10) {
		for _, s := range []sketch.Sketcher{
			sketch.SparseSign{Rows: rows, Seed: seed}, sketch.DCT{Rows: rows, Seed: seed},
		} {
			require.Less(t, mat.Cond(sketchOf(t, s, x), 2), 2.0, "%+v", s)
		}
	}
}

func TestSketchRefusesBadInput(t *testing.T) {
	eachSketcher(t, func(t *testing.T, build builder) {
		s := build(300, 2, 1)
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			x := mat.NewDense(300, 70, nil)
			x.Set(299, 69, bad)
			for _, form := range testkit.Forms(x) {
				_, err := s.Sketch(t.Context(), form.X)
				require.ErrorIs(t, err, highdim.ErrInput)
				require.ErrorContains(t, err, "row 299, column 69")
			}
		}
		_, err := s.Sketch(t.Context(),
			mat.NewDense(300, 1, slices.Repeat([]float64{math.MaxFloat64}, 300)))
		require.ErrorContains(t, err, "overflows")
		_, err = s.Sketch(t.Context(), nil)
		require.ErrorIs(t, err, highdim.ErrInput)
		_, err = build(1, 100, 1).Sketch(t.Context(), sparse.NewCSR(1, 1<<30, []int{0, 0}, nil, nil))
		require.ErrorIs(t, err, highdim.ErrTooLarge)

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = s.Sketch(ctx, mat.NewDense(300, 1, nil))
		require.ErrorIs(t, err, context.Canceled)

		rows, cols := sketchOf(t, s, matrix.AsDense(300, 0, nil)).Dims()
		require.Equal(t, [2]int{2, 0}, [2]int{rows, cols})
	})
	for _, s := range []sketch.Sketcher{
		sketch.DCT{}, sketch.DCT{Rows: -1}, sketch.SparseSign{}, sketch.SparseSign{Rows: 1, Offset: -1},
		&sketch.RowSampler{}, (*sketch.RowSampler)(nil),
	} {
		_, err := s.Sketch(t.Context(), mat.NewDense(3, 1, nil))
		require.ErrorIs(t, err, highdim.ErrInput)
	}
}

func TestSparseSignHasEightEntriesInEachColumn(t *testing.T) {
	for _, rows := range []int{1, 3, 8, 13, 100} {
		s := operatorOf(t, sketch.SparseSign{Rows: rows, Seed: 1}, 400)
		count := min(rows, 8)
		for j := range 400 {
			column := mat.Col(nil, j, s)
			require.Equal(t, count, floats.Count(func(v float64) bool { return v != 0 }, column))
			require.InDelta(t, math.Sqrt(float64(count)), floats.Norm(column, 1), 1e-14)
		}
		for i := range rows {
			require.Positive(t, floats.Norm(s.RawRowView(i), 1))
		}
	}
}

func TestSparseSignShardsAddUp(t *testing.T) {
	x := testkit.Gaussian(testkit.Rand(3), 1000, 11)
	sum := sketchOf(t, sketch.SparseSign{Rows: 60, Seed: 5}, matrix.AsDense(0, 11, nil))
	for i, cut := range [][2]int{{0, 1}, {1, 333}, {333, 1000}} {
		shard := testkit.Forms(x.Slice(cut[0], cut[1], 0, 11))[4*i].X
		sum.Add(sum, sketchOf(t, sketch.SparseSign{Rows: 60, Seed: 5, Offset: int64(cut[0])}, shard))
	}
	require.True(t, mat.EqualApprox(sketchOf(t, sketch.SparseSign{Rows: 60, Seed: 5}, x), sum, 1e-13))
}

func TestDCTWithEveryFrequencyIsOrthogonal(t *testing.T) {
	for _, c := range []struct{ n, rows int }{{1, 1}, {97, 97}, {120, 120}, {31, 50}} {
		s := operatorOf(t, sketch.DCT{Rows: c.rows, Seed: 2}, c.n)
		var gram mat.Dense
		gram.Mul(s.T(), s)
		identity := mat.NewDiagDense(c.n, slices.Repeat([]float64{1}, c.n))
		require.True(t, mat.EqualApprox(identity, &gram, 1e-13), c)
	}
}

func TestRowSamplerFollowsItsWeights(t *testing.T) {
	const draws = 40000
	shares := []float64{0, 0.5, 0, 0.125, 0.375, 0}
	for _, unit := range []float64{1, 1e-310, math.MaxFloat64} {
		weights := make([]float64, len(shares))
		for i, p := range shares {
			weights[i] = unit * (2 * p)
		}
		s, err := sketch.NewRowSampler(weights, draws, 1)
		require.NoError(t, err)
		rows, scales := s.Draws()
		seen := make([]float64, len(shares))
		for k, i := range rows {
			seen[i]++
			require.InEpsilon(t, 1/math.Sqrt(draws*shares[i]), scales[k], 1e-12)
		}
		for i, p := range shares {
			require.InDelta(t, draws*p, seen[i], 5*math.Sqrt(draws*p))
		}
		_, err = s.Sketch(t.Context(), mat.NewDense(5, 1, nil))
		require.ErrorContains(t, err, "x has 5 rows, but the sampler has 6 weights")
	}
	for _, weights := range [][]float64{nil, {0, 0}, {1, -1}, {1, math.NaN()}, {math.Inf(1)}} {
		_, err := sketch.NewRowSampler(weights, 3, 1)
		require.ErrorIs(t, err, highdim.ErrInput)
	}
	_, err := sketch.NewRowSampler([]float64{1}, math.MaxInt, 1)
	require.ErrorIs(t, err, highdim.ErrTooLarge)
}

// Users keep seeds in place of operators, so these values must never change.
func TestSketchersKnownAnswers(t *testing.T) {
	x := mat.NewDense(6, 1, []float64{1, 10, 100, 1e3, 1e4, 1e5})
	eachSketcher(t, func(t *testing.T, build builder) {
		s := build(6, 3, 1)
		want := map[string][]float64{
			"sketch.SparseSign":  {-51332.78978392, 64138.41875454, 51435.55813183},
			"sketch.DCT":         {84836.1933578, 51435.55813183, -33117.50957072},
			"*sketch.RowSampler": {2000, 115.4700538379, 115.4700538379},
		}[fmt.Sprintf("%T", s)]
		require.InDeltaSlice(t, want, sketchOf(t, s, x).RawMatrix().Data, 1e-6)
	})
}
