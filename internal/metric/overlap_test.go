package metric

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/matrix"
)

// sparseRow returns n positive values among the given number of columns.
func sparseRow(rng *rand.Rand, n, cols int) *matrix.Row {
	r := &matrix.Row{Ind: slices.Sorted(slices.Values(rng.Perm(cols)[:n])), Sparse: true}
	for range n {
		r.Val = append(r.Val, rng.Float64())
	}
	return r
}

// overlapLengths reach each way of matching two rows' columns.
var overlapLengths = [][2]int{{0, 5}, {7, 9}, {8, 9}, {10, 600}, {10, 800}, {300, 400}}

func TestSparseOverlapsHaveTheBitsOfDenseOnes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range overlapLengths {
		cols := 2 * n[1]
		x, y := sparseRow(rng, n[0], cols), sparseRow(rng, n[1], cols)
		denseX := &matrix.Row{Val: make([]float64, cols)}
		denseY := &matrix.Row{Val: make([]float64, cols)}
		x.Scatter(denseX.Val)
		y.Scatter(denseY.Val)
		for _, k := range []Kind{Dot, Jaccard} {
			want := k.Overlap(denseX, denseY)
			require.Equal(t, want, k.Overlap(x, y), "%v of %v values", k, n)
			require.Equal(t, want, k.Overlap(denseX, y), "%v of %v values", k, n)
		}
	}
}

func BenchmarkSparseOverlap(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range overlapLengths {
		var pairs [512][2]*matrix.Row // too many for the branch predictor to learn
		for i := range pairs {
			pairs[i] = [2]*matrix.Row{sparseRow(rng, n[0], 4*n[1]), sparseRow(rng, n[1], 4*n[1])}
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				Dot.Overlap(pairs[i%len(pairs)][0], pairs[i%len(pairs)][1])
			}
		})
	}
}
