// Duplicates finds the texts that nearly repeat an earlier one.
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
	texts := []string{
		"The meeting moves to Tuesday at nine in the main hall",
		"Please return the library books by Friday",
		"The meeting moves to Tuesday at nine, in the main hall!",
		"Reminder: the meeting moves to Tuesday at nine in the main hall",
	}
	_, x, err := dataset.FitVectorizer(ctx, texts, dataset.WithBinary())
	if err != nil {
		log.Fatal(err)
	}
	index := must(nn.NewIndex(ctx, similarity.Cosine{}, x))
	for _, group := range must(index.Groups(ctx, 0.8)) {
		fmt.Println("keep", group[0], "and drop", group[1:])
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
