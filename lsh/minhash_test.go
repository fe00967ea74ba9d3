package lsh_test

import (
	"math"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/similarity"
)

// The variance shows that the places of a signature are independent.
func TestMinHashAgreementIsBinomial(t *testing.T) {
	const seeds = 400
	for _, pair := range [][]float64{
		{18, 11, 13, 22, 19, 11, 13, 12}, {1, 1, 0, 0, 0, 1, 1, 1, 1, 1}, {1, 3}, {0.3, 0.9}, {0.7, 1.6},
		{1e-9, 5, 0.01, 3, 1, 0}, {1000, 0.5, 0, 900, 0, 400},
	} {
		for _, scale := range []float64{1, 0.01, 1e6, 1e-312, 1e305} {
			for _, hashes := range []int{1, 24} {
				x := mat.NewDense(2, len(pair)/2, nil)
				x.Scale(scale, mat.NewDense(2, len(pair)/2, pair))
				j := must(similarity.Jaccard{}.Similarity(x.RowView(0), x.RowView(1)))
				estimates := make([]float64, seeds)
				for seed := range estimates {
					m := lsh.MinHash{Hashes: hashes, Seed: uint64(seed)}
					first := must(m.Signature(x.RowView(0)))
					estimates[seed] = must(first.Similarity(must(m.Signature(x.RowView(1)))))
				}
				mean, variance := stat.MeanVariance(estimates, nil)
				want := j * (1 - j) / float64(hashes)
				require.InDelta(t, j, mean, 4*math.Sqrt(want/seeds), "%v times %v", pair, scale)
				require.InEpsilon(t, want, variance, 0.35, "%v times %v", pair, scale)
			}
		}
	}
}

func TestMinHashOfLongTextsHasNoBias(t *testing.T) {
	const hashes = 40_000
	x := testkit.Documents(testkit.Rand(1), 6, 2000, 600)
	sigs := must(lsh.MinHash{Hashes: hashes}.Signatures(t.Context(), x))
	for i := range sigs[1:] {
		j := must(similarity.Jaccard{}.Similarity(x.RowView(i), x.RowView(i+1)))
		require.InDelta(t, j, must(sigs[i].Similarity(sigs[i+1])), 4*math.Sqrt(j*(1-j)/hashes))
	}
}

func TestSignaturesAreTheSameForEveryForm(t *testing.T) {
	ctx, m := t.Context(), lsh.MinHash{Hashes: 64, Seed: 3}
	x := mat.DenseCopyOf(testkit.Documents(testkit.Rand(2), 300, 50, 20))
	x.SetRow(7, make([]float64, 50))
	want := must(m.Signatures(highdim.WithWorkers(ctx, 1), x))
	for _, form := range testkit.Forms(x) {
		require.Equal(t, want, must(m.Signatures(ctx, form.X)), form.Name)
	}
	for i, sig := range want {
		require.Equal(t, sig, must(m.Signature(x.RowView(i))))
	}
	val, ind := testkit.CSR(x).RowView(0).(*sparse.Vector).RawVector()
	wide := sparse.NewVector(1<<30, ind, val)
	require.Equal(t, want[0], must(m.Signature(wide)), "the width does not matter")
	require.Equal(t, make(lsh.Signature, 64), want[7])
	require.Equal(t, 0.0, must(want[7].Similarity(want[7])))
	require.Equal(t, 1.0, must(want[8].Similarity(want[8])))
}

// Users store signatures, so they must never change.
func TestMinHashKnownAnswer(t *testing.T) {
	v := mat.NewVecDense(4, []float64{0.25, 0, 1, 7})
	sig := must(lsh.MinHash{Hashes: 3, Seed: 1}.Signature(v))
	require.Equal(t, lsh.Signature{0x307ceac7f6ffbe51, 0x6854794e0f7ee7ef, 0xc7b1dd7f5c84d8c5}, sig)
}

func TestMinHashRefusesBadInput(t *testing.T) {
	ctx, m := t.Context(), lsh.MinHash{Hashes: 4}
	bad := mat.NewDense(2, 2, []float64{1, 2, -3, math.Inf(1)})
	require.ErrorContains(t, errorOf(m.Signatures(ctx, bad)), "row 1, column 0")
	for _, err := range []error{
		errorOf(m.Signature(bad.RowView(1))), errorOf(m.Signature(nil)), errorOf(m.Signatures(ctx, nil)),
		errorOf(lsh.MinHash{}.Signature(bad.RowView(0))),
		errorOf(lsh.MinHash{Hashes: math.MaxInt}.Signatures(ctx, bad)),
		errorOf(lsh.Signature{1}.Similarity(nil)),
	} {
		require.ErrorIs(t, err, highdim.ErrInput)
	}
}

func TestMinHashJoinVerifiesCandidates(t *testing.T) {
	x := mat.NewDense(2, 6, []float64{1, 1, 0, 0, 0, 0, 1, 1, 1, 1, 0, 1})
	for seed := range uint64(20) {
		h := must(lsh.NewMinHashIndex(t.Context(), x, lsh.Config{Memory: 9, Seed: seed}))
		h.SetEagerness(1e9)
		require.Empty(t, pairsOf(h.Join(t.Context(), 0.5)))
	}
}
