package dataset_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// From a slice of names to the closest match of each query. must is a helper
// that ends the program on an error.
func Example() {
	ctx := context.Background()
	names := []string{"Acme Trading Ltd", "Müller & Söhne GmbH", "Northwind Traders", "Globex Corporation"}
	queries := []string{"ACME Tradng Ltd.", "Muller und Sohne", "Globex Corp"}

	v, x, err := dataset.FitVectorizer(ctx, names, dataset.WithCharGrams(3, 3), dataset.WithPadding(), dataset.WithoutAccents())
	if err != nil {
		log.Fatal(err)
	}
	index := must(nn.NewIndex(ctx, similarity.Cosine{}, x))
	for i, hits := range must(index.SearchBatch(ctx, must(v.Transform(ctx, queries)), 1)) {
		fmt.Printf("%-16s  %.2f  %s\n", queries[i], hits[0].Similarity, names[hits[0].ID])
	}
	// Output:
	// ACME Tradng Ltd.  0.66  Acme Trading Ltd
	// Muller und Sohne  0.57  Müller & Söhne GmbH
	// Globex Corp       0.68  Globex Corporation
}

func ExampleFitVectorizer() {
	v, x, err := dataset.FitVectorizer(context.Background(), []string{"The cat sat.", "The dog, the CAT!", "?"}, dataset.WithCounts(), dataset.WithoutUnseen())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(v.Terms())
	fmt.Println(mat.Formatted(x))
	fmt.Println("text 2 has no terms:", x.RowNNZ(2) == 0)
	// Output:
	// [cat dog sat the]
	// ⎡1  0  1  1⎤
	// ⎢1  1  0  2⎥
	// ⎣0  0  0  0⎦
	// text 2 has no terms: true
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
		fmt.Printf("%.2f\n", must(similarity.Cosine{}.Similarity(x.RowView(i), known.RowView(0))))
	}
	// Output:
	// 1.00
	// 0.56
}

func ExampleLoadVectorizer() {
	v, _, err := dataset.FitVectorizer(context.Background(), []string{"Café Zoë"}, dataset.WithoutAccents())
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
	_, x, err := dataset.FitTFIDF(context.Background(), mat.NewDense(2, 2, []float64{1, 1, 3, 0}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", mat.Formatted(x))
	// Output:
	// ⎡0.58  0.81⎤
	// ⎣1.00  0.00⎦
}
