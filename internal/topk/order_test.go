package topk

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/highdim-go/highdim/internal/testkit"
)

// The properties are checked on the same cases each time, unless -rapid.seed says otherwise.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

var scores = rapid.OneOf(
	rapid.Float64Range(-1, 1), rapid.Float64(),
	rapid.SampledFrom([]float64{0, 1, 5e-324, math.Inf(1), math.Inf(-1), math.MaxFloat64}),
)

func TestSorterAgreesWithComparing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kinds := []*rapid.Generator[float64]{scores, rapid.Float64Range(-1, 1), rapid.Just(0.5)}
		from := rapid.SampledFrom(kinds).Draw(t, "kind")
		hits := make([]Hit, rapid.IntRange(0, 200).Draw(t, "n"))
		for i := range hits {
			hits[i] = Hit{i * 37 % 211, from.Draw(t, "score")}
		}
		want := slices.SortedFunc(slices.Values(hits), Rank)
		new(sorter[int]).sort(hits)
		require.True(t, slices.Equal(want, hits))
	})
}

func TestKeepLargest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.SliceOfN(scores, 30, 200).Draw(t, "values")
		k := rapid.IntRange(1, len(v)).Draw(t, "k")
		want := slices.Sorted(slices.Values(v))[len(v)-k:]
		require.Equal(t, want[0], KeepLargest(v, k))
		require.Equal(t, want, slices.Sorted(slices.Values(v[:k])))
	})
}

func TestAHeapKeepsItsWorstHitFirst(t *testing.T) {
	rng := testkit.Rand(1)
	for size := 1; size <= 20; size++ {
		heap := make([]Hit, size)
		for id := range heap {
			heap[id] = Hit{id, float64(rng.IntN(5))}
		}
		MakeHeap(heap)
		for id := size; id < 3*size; id++ {
			require.Equal(t, slices.MaxFunc(heap, Rank), heap[0])
			ReplaceWorst(heap, Hit{id, float64(rng.IntN(9))})
		}
	}
}
