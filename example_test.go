package highdim_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func ExampleWithWorkers() {
	ctx := highdim.WithWorkers(context.Background(), 1) // stay on this goroutine
	x := mat.NewDense(2, 1, []float64{1, 4})
	all, err := similarity.Pairwise(ctx, similarity.L2{}, x, x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(all.RawRowView(0))
	// Output: [0 -3]
}

func ExampleWithProgress() {
	x := mat.NewDense(3, 1, []float64{1, 4, 9})
	ix, err := nn.NewIndex(context.Background(), similarity.L2{}, x)
	if err != nil {
		log.Fatal(err)
	}
	ctx := highdim.WithProgress(context.Background(), func(done, total int) {
		if done == total {
			fmt.Println("searched", done, "rows")
		}
	})
	if _, err := ix.Graph(ctx, 1); err != nil {
		log.Fatal(err)
	}
	// Output: searched 3 rows
}

func Example_errors() {
	x := mat.NewDense(2, 2, []float64{1, 0, math.NaN(), 1})
	_, err := nn.NewIndex(context.Background(), similarity.Cosine{}, x)
	fmt.Println(err)
	fmt.Println(errors.Is(err, highdim.ErrInput))
	// Output:
	// x: bad input: NaN at row 1, column 0
	// true
}
