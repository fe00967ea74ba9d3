package projection_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/projection"
	"github.com/highdim-go/highdim/similarity"
)

// Latent semantic analysis: texts on one topic end up close, even if they share no word.
func ExampleFitSVD() {
	// Counts of the words car, engine, wheel, flour and oven.
	texts := sparse.NewCSR(4, 5,
		[]int{0, 1, 3, 6, 8},
		[]int{0, 1, 2, 0, 1, 2, 3, 4},
		[]float64{1, 1, 1, 2, 1, 1, 2, 1})
	ctx := context.Background()
	svd, err := projection.FitSVD(ctx, texts, 2, 1)
	if err != nil {
		log.Fatal(err)
	}
	low, err := svd.Project(ctx, texts)
	if err != nil {
		log.Fatal(err)
	}
	cosine, err := similarity.Cosine{}.Similarity(low.RowView(0), low.RowView(1))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("singular values %.2f\n", svd.SingularValues())
	fmt.Printf("cosine of \"car\" and \"engine wheel\": %.2f\n", cosine)
	// Output:
	// singular values [2.72 2.24]
	// cosine of "car" and "engine wheel": 1.00
}

func ExampleFitPCA() {
	// Heights and arm spans, in centimetres.
	x := mat.NewDense(5, 2, []float64{160, 158, 165, 167, 170, 169, 180, 183, 190, 193})
	pca, err := projection.FitPCA(context.Background(), x, 1, 1)
	if err != nil {
		log.Fatal(err)
	}
	components, err := pca.Components()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.0f\n", mat.Col(nil, 0, pca.Mean()))
	fmt.Printf("direction %.2f\n", mat.Row(nil, 0, components))
	fmt.Printf("share of the variance %.3f\n", pca.VarianceShares()[0])
	// Output:
	// mean [173 174]
	// direction [0.65 0.76]
	// share of the variance 0.997
}

// A service loads the projector that a training job saved, and maps queries with it.
func ExampleLoadSVD() {
	ctx := context.Background()
	fitted, err := projection.FitSVD(ctx, mat.NewDense(2, 2, []float64{3, 4, 6, 8}), 1, 1)
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := fitted.Save(ctx, &file); err != nil {
		log.Fatal(err)
	}

	svd, err := projection.LoadSVD(ctx, &file)
	if err != nil {
		log.Fatal(err)
	}
	low, err := svd.ProjectVector(ctx, mat.NewVecDense(2, []float64{30, 40}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", low.AtVec(0))
	// Output: 50
}
