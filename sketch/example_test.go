package sketch_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/sketch"
)

func ExampleLeastSquares() {
	ctx := context.Background()
	x := mat.NewDense(4, 1, []float64{0, 1, 2, 3})
	sol, err := sketch.LeastSquares(ctx, x, []float64{0, 1, 2, 4}, sketch.WithIntercept())
	if err != nil {
		log.Fatal(err)
	}
	next, err := sol.Predict(ctx, mat.NewDense(1, 1, []float64{4}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("y = %.1f + %.1f·x, so x = 4 gives %.1f\n", sol.Intercept, sol.Coef[0], next[0])
	// Output: y = -0.2 + 1.3·x, so x = 4 gives 5.0
}

// The second column is twice the first, so the answer is the one of least norm.
func ExampleLeastSquares_dependentColumns() {
	x := mat.NewDense(3, 2, []float64{1, 2, 2, 4, 3, 6})
	sol, err := sketch.LeastSquares(context.Background(), x, []float64{5, 10, 15})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f, rank %d\n", sol.Coef, sol.Rank)
	// Output: [1.000 2.000], rank 1
}

func ExampleLeastSquaresMulti() {
	x := mat.NewDense(3, 1, []float64{1, 2, 3})
	y := mat.NewDense(3, 2, []float64{2, -1, 4, -2, 6, -3})
	sols, err := sketch.LeastSquaresMulti(context.Background(), x, y, sketch.WithRidge(14))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %.2f\n", sols[0].Coef, sols[1].Coef)
	// Output: [1.00] [-0.50]
}

// A dummy for each of 30,000 users and 5,000 items is far too many columns to factor.
func ExampleLeastSquares_manyLevels() {
	const users = 30_000
	rng := rand.New(rand.NewPCG(1, 2))
	var dummies dataset.Builder
	ratings := make([]float64, 10*users)
	for i := range ratings {
		user := i % users
		item := rng.IntN(5000)
		dummies.Add(i, user, 1)
		dummies.Add(i, users+item, 1)
		ratings[i] = float64(1 + user%3 + item%2)
	}
	x, err := dummies.CSR()
	if err != nil {
		log.Fatal(err)
	}
	sol, err := sketch.LeastSquares(context.Background(), x, ratings, sketch.WithIntercept())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sol.Method, sol.Rank == sketch.UnknownRank)
	fmt.Printf("user 2 rates %.3f higher than user 0\n", sol.Coef[2]-sol.Coef[0])
	// Output:
	// iterative true
	// user 2 rates 2.000 higher than user 0
}

func ExampleChooseRidge() {
	x := mat.NewDense(5, 2, []float64{1, 1.1, 2, 1.9, 3, 3.2, 4, 3.9, 5, 5.1})
	y := mat.NewVecDense(5, []float64{1.3, 1.7, 2.8, 4.4, 4.9})
	penalties := []float64{0.001, 1, 1000}
	choices, err := sketch.ChooseRidge(context.Background(), x, y, penalties, sketch.WithIntercept())
	if err != nil {
		log.Fatal(err)
	}
	best := choices[0] // for y's only column
	fmt.Printf("errors %.2f, so penalty %v: %.2f\n", best.Errors, best.Penalty, best.Coef)
	// Output: errors [0.44 0.19 3.11], so penalty 1: [0.50 0.44]
}

func ExampleSolve() {
	x := mat.NewDense(10_000, 2, nil)
	y := make([]float64, 10_000)
	for i := range y {
		x.SetRow(i, []float64{float64(i % 7), float64(i % 11)})
		y[i] = 3*x.At(i, 0) - 2*x.At(i, 1) + 0.1*float64(i%3-1)
	}
	sol, err := sketch.Solve(context.Background(), sketch.SparseSign{Rows: 200, Seed: 1}, x, y)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", sol.Coef)
	// Output: [3.0 -2.0]
}

// Two machines each see half of the rows, and one sends its accumulator to the other.
func ExampleAccumulator() {
	ctx := context.Background()
	var here, there, received sketch.Accumulator
	if err := here.Add(ctx, mat.NewDense(2, 1, []float64{0, 1}), []float64{0, 1}); err != nil {
		log.Fatal(err)
	}
	if err := there.Add(ctx, mat.NewDense(2, 1, []float64{2, 3}), []float64{2, 4}); err != nil {
		log.Fatal(err)
	}

	message, err := there.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	if err := received.UnmarshalBinary(message); err != nil {
		log.Fatal(err)
	}

	if err := here.Merge(ctx, &received); err != nil {
		log.Fatal(err)
	}
	sol, err := here.Solve(ctx, sketch.WithIntercept())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("y = %.1f + %.1f·x\n", sol.Intercept, sol.Coef[0])
	// Output: y = -0.2 + 1.3·x
}
