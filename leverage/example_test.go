package leverage_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func ExampleExact() {
	x := mat.NewDense(4, 2, []float64{1, 0, 1, 1, 1, 2, 1, 3})
	scores, err := leverage.Exact{}.Scores(context.Background(), x)
	if err != nil {
		log.Fatal(err)
	}
	coherence, err := leverage.Coherence(scores)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f, coherence %.1f\n", scores, coherence)
	// Output: [0.7 0.3 0.3 0.7], coherence 0.7
}

func ExampleFit() {
	ctx := context.Background()
	x, y := mat.NewDense(5, 1, []float64{0, 1, 2, 3, 9}), []float64{0, 1, 2, 4, 5}
	model, err := leverage.Fit(ctx, x, y, sketch.WithIntercept())
	if err != nil {
		log.Fatal(err)
	}
	rows, err := model.Influence(ctx, x, y)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("slope %.2f ± %.2f\n", model.Coef[0], model.StdErr[0])
	fmt.Printf("last row: leverage %.2f, residual %.2f, or %.2f if left out\n",
		rows[4].Leverage, rows[4].Residual, rows[4].LeaveOneOut)
	// Output:
	// slope 0.52 ± 0.16
	// last row: leverage 0.92, residual -0.52, or -6.50 if left out
}

// The first pass over the blocks fits, and the second finds each row's influence.
func ExampleFitAccumulated() {
	ctx := context.Background()
	xs := []mat.Matrix{mat.NewDense(2, 1, []float64{0, 1}), mat.NewDense(2, 1, []float64{2, 3})}
	ys := [][]float64{{0, 1}, {2, 4}}
	var acc sketch.Accumulator
	for i, x := range xs {
		if err := acc.Add(ctx, x, ys[i]); err != nil {
			log.Fatal(err)
		}
	}
	model, err := leverage.FitAccumulated(ctx, &acc, sketch.WithIntercept())
	if err != nil {
		log.Fatal(err)
	}
	for i, x := range xs {
		rows, err := model.Influence(ctx, x, ys[i])
		if err != nil {
			log.Fatal(err)
		}
		for _, row := range rows {
			fmt.Printf("leverage %.1f, left-out residual %.3f\n", row.Leverage, row.LeaveOneOut)
		}
	}
	// Output:
	// leverage 0.7, left-out residual 0.667
	// leverage 0.3, left-out residual -0.143
	// leverage 0.3, left-out residual -0.571
	// leverage 0.7, left-out residual 1.000
}

func ExampleSampleSize() {
	rows, err := leverage.SampleSize(91, 0.5, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows)
	// Output: 8251
}
