// Reduction finds the direction in which some points vary most, and their places along it.
package main

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/projection"
)

func main() {
	ctx := context.Background()
	x := mat.NewDense(4, 3, []float64{
		1, 2.1, 0.1,
		2, 3.9, 0.0,
		3, 6.2, 0.1,
		4, 7.8, 0.0,
	})
	// For text, use FitSVD on the sparse rows of dataset.FitVectorizer.
	const dimensions, seed = 1, 1
	pca := must(projection.FitPCA(ctx, x, dimensions, seed))
	reduced := must(pca.Project(ctx, x))
	fmt.Printf("%.2f keeps %.1f%% of the variance\n",
		mat.Col(nil, 0, reduced), 100*pca.VarianceShares()[0])
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
