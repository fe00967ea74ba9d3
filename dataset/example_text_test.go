package dataset_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// From a slice of names to the closest match of each query. must is a helper that ends the
// program on an error.
func Example() {
	ctx := context.Background()
	names := []string{
		"Acme Trading Ltd", "Müller & Söhne GmbH", "Apple, Inc.", "Globex Corporation",
	}
	queries := []string{"ACME Tradng Ltd.", "Muller und Sohne", "Apple Inc", "Globex Corp"}

	v, x, err := dataset.FitVectorizer(ctx, names, dataset.WithCharGrams(3, 3),
		dataset.WithPadding(), dataset.WithoutAccents(), dataset.WithBinary())
	if err != nil {
		log.Fatal(err)
	}
	index := must(nn.NewIndex(ctx, similarity.Cosine{}, x))
	for i, hits := range must(index.SearchBatch(ctx, must(v.Transform(ctx, queries)), 1)) {
		fmt.Printf("%-16s  %.2f  %s\n", queries[i], hits[0].Similarity, names[hits[0].ID])
	}
	// Output:
	// ACME Tradng Ltd.  0.82  Acme Trading Ltd
	// Muller und Sohne  0.52  Müller & Söhne GmbH
	// Apple Inc         1.00  Apple, Inc.
	// Globex Corp       0.70  Globex Corporation
}

func ExampleFitVectorizer() {
	texts := []string{"The cat sat.", "The dog, the CAT!", "A dog and a cat"}
	v, x, err := dataset.FitVectorizer(context.Background(), texts,
		dataset.WithCounts(), dataset.WithStopWords("the", "and"), dataset.WithMinDocuments(2))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(v.Terms())
	fmt.Println(mat.Formatted(x))
	// Output:
	// [cat dog]
	// ⎡1  0⎤
	// ⎢1  1⎥
	// ⎣1  1⎦
}

func ExampleWithTokenizer() {
	v, _, err := dataset.FitVectorizer(context.Background(), []string{"C++ or C#"},
		dataset.WithTokenizer(strings.Fields))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(v.Terms())
	// Output: [c# c++ or]
}

// The rare word counts for more than the common one.
func ExampleVectorizer_SharedTerms() {
	ctx := context.Background()
	names := []string{"Northwind Trading Ltd", "Northwind Ltd", "Acme Ltd", "Globex Ltd"}
	v, _, err := dataset.FitVectorizer(ctx, names)
	if err != nil {
		log.Fatal(err)
	}
	for _, shared := range must(v.SharedTerms(ctx, names[0], names[1])) {
		fmt.Printf("%.2f %s\n", shared.Contribution, shared.Term)
	}
	// Output:
	// 0.48 northwind
	// 0.21 ltd
}

// A word that fitting never saw lowers the cosine, as it should.
func ExampleVectorizer_Transform() {
	ctx := context.Background()
	v, known, err := dataset.FitVectorizer(ctx, []string{"Acme", "Globex"})
	if err != nil {
		log.Fatal(err)
	}
	x := must(v.Transform(ctx, []string{"acme", "Acme Quarry"}))
	for i := range 2 {
		cosine := must(similarity.Cosine{}.Similarity(x.RowView(i), known.RowView(0)))
		fmt.Printf("%.2f\n", cosine)
	}
	// Output:
	// 1.00
	// 0.56
}

func ExampleLoadVectorizer() {
	ctx := context.Background()
	v, _, err := dataset.FitVectorizer(ctx, []string{"Café Zoë"}, dataset.WithoutAccents())
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := v.Save(&file); err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(dataset.LoadVectorizer(&file)).Terms())
	// Output: [cafe zoe]
}

func ExampleFitTFIDF() {
	counts := mat.NewDense(2, 2, []float64{1, 1, 3, 0})
	_, x, err := dataset.FitTFIDF(context.Background(), counts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", mat.Formatted(x))
	// Output:
	// ⎡0.58  0.81⎤
	// ⎣1.00  0.00⎦
}
