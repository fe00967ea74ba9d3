package nn_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// waves returns n rows of 32 columns that change slowly from one to the next.
func waves(n int) *mat.Dense {
	x := mat.NewDense(n, 32, nil)
	x.Apply(func(i, j int, _ float64) float64 {
		return math.Sin(float64(i) * math.Sqrt(float64(j+1)) / 500)
	}, x)
	return x
}

func ExampleWithPartitions() {
	ctx, x := context.Background(), waves(10_000)
	ix, err := nn.NewIndex(ctx, similarity.Cosine{}, x, nn.WithPartitions())
	if err != nil {
		log.Fatal(err)
	}
	var stats []nn.Stats
	hits, err := ix.Search(ctx, x.RowView(1234), 10, nn.WithRecall(0.95), nn.WithStats(&stats))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(hits), hits[0], stats[0].Strategy)
	// Output: 10 {1234 1} partitions
}

func ExampleWithSampleQueries() {
	ctx, x := context.Background(), waves(10_000)
	// The queries will lack their first eight values, and so are not like the rows.
	samples := mat.DenseCopyOf(x.Slice(0, 2000, 0, 32))
	samples.Slice(0, 2000, 0, 8).(*mat.Dense).Zero()
	ix, err := nn.NewIndex(ctx, similarity.Cosine{}, x,
		nn.WithPartitions(), nn.WithSampleQueries(samples))
	if err != nil {
		log.Fatal(err)
	}
	lists, err := ix.SearchBatch(ctx, samples.Slice(0, 3, 0, 32), 5, nn.WithRecall(0.9))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(lists), len(lists[0]))
	// Output: 3 5
}
