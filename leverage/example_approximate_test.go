package leverage_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func ExampleApproximate() {
	x := mat.NewDense(10000, 50, nil)
	x.Apply(func(i, j int, _ float64) float64 { return math.Cos(float64(i * (j + 1))) }, x)
	x.Set(4321, 7, 500) // an outlier

	quick := leverage.Approximate{
		Sketcher:      sketch.SparseSign{Rows: 500, Seed: 1},
		ProjectionDim: 12,
		Seed:          1,
	}
	scores, err := quick.Scores(context.Background(), x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("highest leverage: row", floats.MaxIdx(scores))
	// Output: highest leverage: row 4321
}

func ExampleBeta() {
	exact := []float64{0.5, 0.25, 0.25}
	approx := []float64{0.25, 0.25, 0.375} // 0.5, 1 and 1.5 times as large
	fmt.Println(leverage.Beta(exact, approx))
	// Output: 3 <nil>
}
