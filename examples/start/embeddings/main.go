// Embeddings searches vectors at a stated recall.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func main() {
	ctx := context.Background()
	const rows, cols = 20_000, 64
	values := make([]float32, rows*cols) // a model's vectors go here, one after another
	for i := range values {
		row, col := i/cols, i%cols
		values[i] = float32(math.Sin(float64(row*(col+1)) / 4000))
	}
	x := must(dataset.Float32(rows, cols, values))

	// Without WithRecall, every search is exact.
	index := must(nn.NewIndex(ctx, similarity.Cosine{}, x, nn.WithPartitions()))
	hits := must(index.Search(ctx, x.RowView(500), 10, nn.WithRecall(0.95)))
	fmt.Printf("%d hits; the best is row %d, at %.4f\n", len(hits), hits[0].ID, hits[0].Similarity)
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
