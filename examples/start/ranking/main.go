// Ranking ranks documents for a query by BM25.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/highdim-go/highdim/nn"
)

func main() {
	ctx := context.Background()
	documents := []string{
		"How to bake rye bread",
		"Rye, wheat and barley: a guide to the grains of northern Europe",
		"Repairing a bicycle chain",
	}
	index := must(nn.NewKeywordIndex(ctx, documents))
	for _, hit := range must(index.Search(ctx, "rye bread", 10)) {
		fmt.Printf("%.2f  %s\n", hit.Similarity, documents[hit.ID])
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
