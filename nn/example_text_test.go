package nn_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func ExampleKeywordIndex() {
	ctx := context.Background()
	texts := []string{
		"How to bake rye bread",
		"Rye, wheat and barley: a guide to the grains of northern Europe",
		"Repairing a bicycle chain",
	}
	index, err := nn.NewKeywordIndex(ctx, texts)
	if err != nil {
		log.Fatal(err)
	}
	hits, err := index.Search(ctx, "rye bread", 10)
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range hits {
		fmt.Printf("%.2f  %s\n", hit.Similarity, texts[hit.ID])
	}
	// Output:
	// 1.64  How to bake rye bread
	// 0.36  Rye, wheat and barley: a guide to the grains of northern Europe
}

// A loaded index goes on changing, and a new word can be searched for at once.
func ExampleLoadKeywordIndex() {
	ctx := context.Background()
	built, err := nn.NewKeywordIndex(ctx, []string{"rye bread", "bicycle chain"})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := built.Save(ctx, &file); err != nil {
		log.Fatal(err)
	}

	index, err := nn.LoadKeywordIndex(ctx, &file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(index.Add(ctx, []string{"sourdough starter"}))
	hits, err := index.Search(ctx, "sourdough", 10)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(hits), hits[0].ID)
	// Output:
	// [2] <nil>
	// 1 2
}

// A hybrid search: keywords find the part number, and embeddings find the meaning.
func ExampleFuse() {
	ctx := context.Background()
	texts := []string{"XJ-9 manual", "XJ-9 will not start", "Engine fails to turn over"}
	embeddings := mat.NewDense(3, 2, []float64{1, 0, 0.3, 1, 0, 1}) // from a language model
	query, embeddedQuery := "XJ-9 not running", mat.NewVecDense(2, []float64{0.1, 1})

	keywords, err := nn.NewKeywordIndex(ctx, texts)
	if err != nil {
		log.Fatal(err)
	}
	meanings, err := nn.NewIndex(ctx, similarity.Cosine{}, embeddings)
	if err != nil {
		log.Fatal(err)
	}
	byWords, err := keywords.Search(ctx, query, 50)
	if err != nil {
		log.Fatal(err)
	}
	byMeaning, err := meanings.Search(ctx, embeddedQuery, 50)
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range nn.Fuse(3, byWords, byMeaning) {
		fmt.Println(texts[hit.ID])
	}
	// Output:
	// XJ-9 will not start
	// XJ-9 manual
	// Engine fails to turn over
}

// 1 resembles 0 and 2, which do not resemble each other.
func ExampleGroupPairs() {
	pairs := func(yield func(nn.Pair, error) bool) {
		_ = yield(nn.Pair{A: 1, B: 2}, nil) && yield(nn.Pair{A: 0, B: 1}, nil)
	}
	fmt.Println(nn.GroupPairs(context.Background(), pairs))
	fmt.Println(nn.ConnectPairs(context.Background(), pairs))
	// Output:
	// [[0 1]] <nil>
	// [[0 1 2]] <nil>
}
