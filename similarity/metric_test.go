package similarity_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/similarity"
)

var builtIn = []similarity.Metric{
	similarity.Cosine{}, similarity.Jaccard{}, similarity.L2{}, similarity.Dot{},
}

func vec(values ...float64) *mat.VecDense { return mat.NewVecDense(len(values), values) }

func score(t *testing.T, m similarity.Metric, x, y mat.Vector) float64 {
	s, err := m.Similarity(x, y)
	if err != nil {
		require.NoError(t, err)
	}
	return s
}

func TestKnownValues(t *testing.T) {
	cosine, jaccard, l2, dot := builtIn[0], builtIn[1], builtIn[2], builtIn[3]
	require.Equal(t, -1.0, score(t, l2, vec(1e8), vec(1e8+1)))
	require.Equal(t, -1e-200, score(t, l2, vec(1, 1e-200), vec(1, 0)))
	require.Equal(t, 1.0, score(t, cosine, vec(1, 1, 1), vec(1, 1, 1)))
	require.Equal(t, 54.0/65, score(t, jaccard, vec(18, 11, 13, 22), vec(19, 11, 13, 12)))
	require.Equal(t, 0.5, score(t, jaccard, vec(1.5e308, 1.5e308), vec(1.5e308, 0)))
	require.Equal(t, 0.0, score(t, dot, vec(1e200, 1e200), vec(1e200, -1e200)))
	repeated := sparse.NewVector(2, []int{0, 0}, []float64{1, 2})
	require.Equal(t, 1.0, score(t, cosine, repeated, vec(3, 0)))
	for _, size := range []float64{5e-324, 1e-200, 1e200, 1.7e308} {
		require.InDelta(t, math.Sqrt(0.5), score(t, cosine, vec(size, size), vec(size, 0)), 1e-15)
	}
	for _, m := range builtIn[:2] {
		require.Zero(t, score(t, m, vec(0, 0), vec(0, 0)))
		require.Zero(t, score(t, m, vec(1, 2), vec(0, 0)))
	}
}

// definition evaluates a metric in 300-bit arithmetic. Errors are relative to scale.
func definition(m similarity.Metric, x, y []float64) (value, scale float64) {
	num := func(v float64) *big.Float { return big.NewFloat(v).SetPrec(300) }
	xy, xx, yy, dd, mins, maxes := num(0), num(0), num(0), num(0), num(0), num(0)
	for j := range x {
		a, b, d := num(x[j]), num(y[j]), num(0)
		d.Sub(a, b)
		xy.Add(xy, num(0).Mul(a, b))
		xx.Add(xx, num(0).Mul(a, a))
		yy.Add(yy, num(0).Mul(b, b))
		dd.Add(dd, d.Mul(d, d))
		mins.Add(mins, num(min(x[j], y[j])))
		maxes.Add(maxes, num(max(x[j], y[j])))
	}
	lengths := xx.Sqrt(xx.Mul(xx, yy))
	switch {
	case m == similarity.L2{}:
		scale, _ = dd.Sqrt(dd).Float64()
		return -scale, scale
	case lengths.Sign() == 0:
		return 0, 0
	case m == similarity.Dot{}:
		value, _ = xy.Float64()
		scale, _ = lengths.Float64()
		return value, scale
	case m == similarity.Cosine{}:
		value, _ = xy.Quo(xy, lengths).Float64()
	default:
		value, _ = mins.Quo(mins, maxes).Float64()
	}
	return value, 1
}

func near(got, want, tolerance float64) bool {
	return got == want || math.Abs(got-want) <= tolerance+1e-320
}

func TestScoresFollowTheDefinitionInEveryForm(t *testing.T) {
	for seed, kind := range testkit.HostileKinds() {
		for _, m := range builtIn {
			signed := m != similarity.Jaccard{}
			x := testkit.Hostile(testkit.Rand(uint64(seed)), kind, signed, 14, 45, 12)
			csr := testkit.CSR(x)
			for i := range 14 {
				for j := range i + 1 {
					got := score(t, m, x.RowView(i), x.RowView(j))
					want, scale := definition(m, x.RawRowView(i), x.RawRowView(j))
					require.True(t, near(got, want, 4e-15*scale), "%s, %T: %v is not %v", kind, m, got, want)
					require.True(t, i != j || scale != 1 || m == similarity.Dot{} || got == 1)
					require.Equal(t, got, score(t, m, csr.RowView(j), csr.RowView(i)))
					require.Equal(t, got, score(t, m, csr.RowView(i), x.RowView(j)))
					require.Equal(t, got, score(t, m, x.RowView(i), csr.RowView(j)))
				}
			}
		}
	}
}

func TestBadVectorsAreRefused(t *testing.T) {
	for want, y := range map[string]mat.Vector{
		"y: bad input: NaN at column 1": vec(1, math.NaN()),
		"-2 at column 1: Jaccard":       sparse.NewVector(2, []int{1}, []float64{-2}),
		"x has 2 columns and y has 1":   vec(1),
		"is nil":                        nil,
	} {
		_, err := similarity.Jaccard{}.Similarity(vec(1, 1), y)
		require.ErrorIs(t, err, highdim.ErrInput)
		require.ErrorContains(t, err, want)
	}
}

func TestSparsePairsOfAnyLengthsAndSpacing(t *testing.T) {
	rng := testkit.Rand(5)
	for trial := range 400 {
		const slots = 600
		spacing := 1 << (trial % 4 * 5)
		var spaced, packed [2]mat.Vector
		for side := range spaced {
			var ind []int
			var val []float64
			dense := mat.NewVecDense(slots, nil)
			share := math.Pow(rng.Float64(), 2)
			for j := range slots {
				if rng.Float64() < share {
					ind = append(ind, j*spacing)
					val = append(val, float64(1+rng.IntN(9))) // whole numbers add up exactly
					dense.SetVec(j, val[len(val)-1])
				}
			}
			spaced[side] = sparse.NewVector(slots*spacing, ind, val)
			packed[side] = dense
		}
		for _, m := range builtIn {
			want, err := m.Similarity(packed[0], packed[1])
			require.NoError(t, err)
			got, err := m.Similarity(spaced[0], spaced[1])
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
}
