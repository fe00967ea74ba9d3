package scantest

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/internal/topk"
)

// Uniform returns a matrix of values that are uniform in [0, 1).
func Uniform(seed uint64, rows, cols int) *mat.Dense {
	rng := testkit.Rand(seed)
	x := mat.NewDense(rows, cols, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.Float64() }, x)
	return x
}

// Time benchmarks a search for the ten nearest rows by the structure of a store's one segment. An
// operation is one block of the given number of uniform queries.
func Time(b *testing.B, rows *store.Snapshot, structure scan.Structure, size int) {
	const count = 1024 // queries, taken in turn, so that a search does not repeat the last one
	queries := Uniform(1, count, rows.Cols)
	next := 0
	for b.Loop() {
		block := topk.NewBlock(rows, size, topk.Request{K: 10, Floor: math.Inf(-1)})
		for _, q := range block.Queries {
			q.SetVector(rows.Kind.Point(matrix.Row{Val: queries.RawRowView(next)}))
			next = (next + 1) % count
		}
		if err := structure.Scan(b.Context(), block.Queries, 0, 0, structure.Parts()); err != nil {
			b.Fatal(err) // require would take a part of the time
		}
		for _, q := range block.Queries {
			q.Ranked()
		}
		block.Release()
	}
}
