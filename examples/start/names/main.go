// Names finds the closest company name for each query, whatever its spelling.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func main() {
	ctx := context.Background()
	names := []string{"Acme Trading Ltd", "Müller & Söhne GmbH", "Apple, Inc."}
	queries := []string{"ACME Tradng Ltd.", "Muller und Sohne", "Apple Inc"}

	v, x, err := dataset.FitVectorizer(ctx, names, dataset.WithCharGrams(3, 3),
		dataset.WithPadding(), dataset.WithoutAccents(), dataset.WithBinary())
	if err != nil {
		log.Fatal(err)
	}
	index := must(nn.NewIndex(ctx, similarity.Cosine{}, x))
	for i, hits := range must(index.SearchBatch(ctx, must(v.Transform(ctx, queries)), 1)) {
		fmt.Printf("%-16s  %.2f  %s\n", queries[i], hits[0].Similarity, names[hits[0].ID])
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
