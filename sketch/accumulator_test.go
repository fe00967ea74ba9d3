package sketch_test

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/sketch"
)

// accumulate adds the rows in blocks of the given size. weights may be nil.
func accumulate(t *testing.T, x *mat.Dense, y, weights []float64, block int) *sketch.Accumulator {
	t.Helper()
	a := new(sketch.Accumulator)
	rows, cols := x.Dims()
	for lo := 0; lo < rows; lo += block {
		hi := min(rows, lo+block)
		var opt sketch.Option
		if weights != nil {
			opt = sketch.WithWeights(weights[lo:hi])
		}
		require.NoError(t, a.Add(t.Context(), x.Slice(lo, hi, 0, cols), y[lo:hi], opt))
	}
	return a
}

func solved(t *testing.T, a *sketch.Accumulator, opts ...sketch.Option) *sketch.Solution {
	t.Helper()
	s, err := a.Solve(t.Context(), opts...)
	require.NoError(t, err)
	return s
}

func saved(t testing.TB, a *sketch.Accumulator) []byte {
	t.Helper()
	data, err := a.MarshalBinary()
	require.NoError(t, err)
	return data
}

func TestAccumulatorBitsDoNotDependOnTheBlocks(t *testing.T) {
	const rows = 7000
	rng := testkit.Rand(1)
	x, y, weights := testkit.Gaussian(rng, rows, 11), noise(rng, rows), positive(rng, rows)
	clear(weights[2000:4500])
	want := saved(t, accumulate(t, x, y, weights, rows))
	for _, block := range []int{1, 777, 2048, 5000} {
		require.Equal(t, want, saved(t, accumulate(t, x, y, weights, block)), block)
	}
	for _, form := range testkit.Forms(x) {
		var a sketch.Accumulator
		require.NoError(t,
			a.Add(highdim.WithWorkers(t.Context(), 3), form.X, y, sketch.WithWeights(weights)))
		require.Equal(t, want, saved(t, &a), form.Name)
		n, cols := a.Dims()
		require.Equal(t, [2]int{4500, 11}, [2]int{int(n), cols})
	}
}

func TestSavedShardsMergeIntoTheWholeFit(t *testing.T) {
	const rows, cols = 9000, 7
	rng := testkit.Rand(2)
	x, y, weights := testkit.Gaussian(rng, rows, cols), noise(rng, rows), positive(rng, rows)
	for i := range rows {
		x.Set(i, 0, 1000+float64(i)) // a shift that differs between shards
		x.Set(i, 1, x.At(i, 2)+x.At(i, 3))
	}
	var all sketch.Accumulator
	require.NoError(t, all.Merge(t.Context(), new(sketch.Accumulator)))
	cuts := append(rng.Perm(3000)[:80], 0, rows)
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	for _, k := range rng.Perm(len(cuts) - 1) {
		lo, hi := cuts[k], cuts[k+1]
		var shard sketch.Accumulator
		data := saved(t,
			accumulate(t, x.Slice(lo, hi, 0, cols).(*mat.Dense), y[lo:hi], weights[lo:hi], 100))
		require.NoError(t, shard.UnmarshalBinary(data))
		require.NoError(t, all.Merge(t.Context(), &shard))
		require.Equal(t, data, saved(t, &shard))
	}
	intercept := sketch.WithIntercept()
	for _, opts := range [][]sketch.Option{nil, {intercept}, {intercept, sketch.WithRidge(5)}} {
		want := fit(t, x, y, append(opts, sketch.WithWeights(weights))...)
		requireSame(t, want, solved(t, &all, opts...), 1e-11)
	}
	once := solved(t, &all)
	require.NoError(t, all.Merge(t.Context(), &all))
	require.InEpsilon(t, math.Sqrt2*once.ResidualNorm, solved(t, &all).ResidualNorm, 1e-13)
}

func TestALongStreamKeepsItsRank(t *testing.T) {
	const rows = 4096
	x, y := mat.NewDense(rows, 4, nil), make([]float64, rows)
	for i := range y {
		a, b := 0.1*float64(i%7), 1/float64(1+i%3)
		x.SetRow(i, []float64{a, b, a + b, 0.3})
		y[i] = a + b
	}
	var a sketch.Accumulator
	for range 600 {
		require.NoError(t, a.Add(t.Context(), x, y))
	}
	s := solved(t, &a, sketch.WithIntercept(), sketch.WithTolerance(1e-14))
	require.Equal(t, 3, s.Rank)
	require.InDeltaSlice(t, []float64{1. / 3, 1. / 3, 2. / 3, 0}, s.Coef, 1e-14)
}

func TestAFailedCallChangesNothing(t *testing.T) {
	rng := testkit.Rand(3)
	x, y := testkit.Gaussian(rng, 9000, 3), noise(rng, 9000)
	a := accumulate(t, x, y, nil, 9000)
	before := saved(t, a)
	bad := mat.DenseCopyOf(x)
	bad.Set(8000, 2, math.NaN())
	require.ErrorContains(t, a.Add(t.Context(), bad, y), "row 8000, column 2")
	other := accumulate(t, mat.NewDense(1, 2, nil), y[:1], nil, 1)
	_, weightsErr := a.Solve(t.Context(), sketch.WithWeights(y))
	_, emptyErr := new(sketch.Accumulator).Solve(t.Context())
	for _, err := range []error{
		a.Add(t.Context(), x, y[1:]),
		a.Add(t.Context(), mat.NewDense(1, 2, nil), y[:1]),
		a.Add(t.Context(), x, y, sketch.WithIntercept()),
		a.Add(t.Context(), mat.NewDense(1, 3, []float64{1e308, 0, 0}), y[:1]),
		a.Merge(t.Context(), other),
		a.Merge(t.Context(), nil),
		weightsErr, emptyErr,
	} {
		require.ErrorIs(t, err, highdim.ErrInput)
	}
	ctx, cancel := context.WithCancel(highdim.WithWorkers(t.Context(), 1))
	defer cancel()
	ctx = highdim.WithProgress(ctx, func(int, int) { cancel() })
	require.ErrorIs(t, a.Add(ctx, x, y), context.Canceled)
	require.ErrorIs(t, a.UnmarshalBinary(before[1:]), highdim.ErrDamaged)
	require.Equal(t, before, saved(t, a))
}

// The file holds x = 0, 1, 2, 3 and y = 0, 1, 2, 4.
const savedLine = "testdata/accumulator-v1.bin"

func TestTheSavedFormat(t *testing.T) {
	data, err := os.ReadFile(savedLine)
	require.NoError(t, err)
	var a sketch.Accumulator
	require.NoError(t, a.UnmarshalBinary(data))
	s := solved(t, &a, sketch.WithIntercept())
	require.InDeltaSlice(t, []float64{-0.2, 1.3, math.Sqrt(0.3)},
		[]float64{s.Intercept, s.Coef[0], s.ResidualNorm}, 1e-14)
	require.Equal(t, data, saved(t, &a))

	for i := range data {
		require.ErrorIs(t, a.UnmarshalBinary(data[:i]), highdim.ErrDamaged)
		altered := slices.Clone(data)
		altered[i] ^= 0x10
		require.ErrorIs(t, a.UnmarshalBinary(altered), highdim.ErrDamaged)
	}
	require.NoError(t, a.UnmarshalBinary(saved(t, new(sketch.Accumulator))))
	require.Equal(t, sketch.Accumulator{}, a)
}

// The checksum is made right, so that the fuzzer reaches what lies behind it.
func FuzzAccumulator(f *testing.F) {
	data, err := os.ReadFile(savedLine)
	require.NoError(f, err)
	f.Add(data[:len(data)-4])
	f.Fuzz(func(t *testing.T, body []byte) {
		checksum := crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli))
		data := binary.LittleEndian.AppendUint32(slices.Clip(body), checksum)
		var a sketch.Accumulator
		if err := a.UnmarshalBinary(data); err != nil {
			require.ErrorIs(t, err, highdim.ErrDamaged)
			return
		}
		require.Equal(t, data, saved(t, &a))
		for _, opt := range []sketch.Option{nil, sketch.WithIntercept()} {
			if s, err := a.Solve(t.Context(), opt); err == nil {
				require.False(t, slices.ContainsFunc(s.Coef, math.IsNaN))
			}
		}
	})
}
