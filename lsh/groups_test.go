package lsh_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
)

// Both kinds of grouping index the remaining rows anew from time to time, which changes a hashed
// search's candidates. So when they do that must not depend on the workers.
func TestGroupsDoNotDependOnTheWorkers(t *testing.T) {
	ctx := t.Context()
	one, many := highdim.WithWorkers(ctx, 1), highdim.WithWorkers(ctx, 7)

	x := clusters(testkit.Rand(1), 3000, 64, 3, 0.2)
	h := must(lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Bits: 12, Tables: 4}))
	require.Equal(t, must(h.Groups(one, 0.97)), must(h.Groups(many, 0.97)))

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
