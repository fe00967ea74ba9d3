package lsh_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// Both kinds of grouping index the remaining rows anew from time to time, which changes a hashed
// search's candidates. So when they do that must not depend on the workers.
func TestGroupsDoNotDependOnTheWorkers(t *testing.T) {
	ctx := t.Context()
	one, many := highdim.WithWorkers(ctx, 1), highdim.WithWorkers(ctx, 7)

	x := clusters(testkit.Rand(1), 3000, 64, 3, 0.2)
	h := must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Bits: 12, Tables: 4}))
	require.Equal(t, must(h.Groups(one, 0.97)), must(h.Groups(many, 0.97)))

	require.Equal(t, must(h.Duplicates(one, 0.96)), must(h.Duplicates(many, 0.96)))

	// Points on an arc, ever closer together: row i has about 200 + i/5 later neighbours.
	const radius = 0.1
	arc := mat.NewDense(4000, 2, nil)
	angle := 0.0
	for i := range arc.RawMatrix().Rows {
		angle += radius / (200 + float64(i)/5)
		arc.SetRow(i, []float64{math.Cos(angle), math.Sin(angle)})
	}
	h = must(lsh.NewHyperplaneIndex(ctx, arc, lsh.Config{Bits: 1, Tables: 1}))
	threshold := math.Cos(radius)
	require.Equal(t, must(h.Duplicates(one, threshold)), must(h.Duplicates(many, threshold)))
}

// Crowds lie along an arc. Each is tight but for its last two rows, which stick out to either side.
// Where a gap is small, those are the only pair between two crowds, or a lone row bridges it.
func TestDuplicatesFindTheOnlyPairBetweenCrowds(t *testing.T) {
	const crowds, size, radius = 12, 400, 0.05
	ctx, rng := t.Context(), testkit.Rand(1)
	for trial := range 4 {
		var angles []float64
		var want [][]int
		centre := 0.0
		for crowd := range crowds {
			kind := rng.IntN(3)
			centre += []float64{2.5, 3.3, 4}[kind] * radius
			if crowd == 0 || kind == 2 {
				want = append(want, nil)
			}
			first := len(angles)
			for range size {
				angles = append(angles, centre+0.01*radius*rng.Float64())
			}
			angles = append(angles, centre-0.8*radius, centre+0.8*radius)
			if kind == 1 {
				angles = append(angles, centre-1.65*radius)
			}
			for row := first; row < len(angles); row++ {
				want[len(want)-1] = append(want[len(want)-1], row)
			}
		}
		x := mat.NewDense(len(angles), 32, nil)
		for row, angle := range angles {
			x.Set(row, 0, math.Cos(angle))
			x.Set(row, 1, math.Sin(angle))
		}
		form := []mat.Matrix{x, testkit.CSR(x)}[trial%2]

		exact := must(nn.NewIndex(ctx, similarity.Cosine{}, form))
		require.Equal(t, want, must(exact.Duplicates(ctx, math.Cos(radius))))
		h := must(lsh.NewHyperplaneIndex(ctx, form, lsh.Config{Recall: 0.9999}))
		h.SetEagerness(1000)
		require.Equal(t, want, must(h.Duplicates(ctx, math.Cos(radius))))
	}
}
