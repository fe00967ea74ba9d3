package leverage_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/leverage"
)

// Finding an outlier in wide data, where the exact scores cannot tell rows apart.
func ExampleLowRank() {
	// 60 spectra of 2,000 channels mix two pure ones, with noise. Sample 17 is contaminated.
	rng := rand.New(rand.NewPCG(1, 1))
	x := mat.NewDense(60, 2000, nil)
	for i := range 60 {
		a, b := rng.Float64(), rng.Float64()
		for j := range 2000 {
			channel := float64(j)
			x.Set(i, j, a*math.Sin(channel/50)+b*math.Cos(channel/90)+0.05*rng.NormFloat64())
		}
	}
	floats.AddConst(1, x.RawRowView(17)[300:400])

	ctx := context.Background()
	exact, err := leverage.Exact{}.Scores(ctx, x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("exact scores: from %.2f to %.2f\n", floats.Min(exact), floats.Max(exact))

	scores, err := leverage.LowRank{Rank: 3, Centre: true}.Scores(ctx, x)
	if err != nil {
		log.Fatal(err)
	}
	for i, score := range scores {
		if score > 0.5 {
			fmt.Printf("sample %d: %.1f\n", i, score)
		}
	}
	// Output:
	// exact scores: from 1.00 to 1.00
	// sample 17: 1.0
}

// Choosing a few real columns that stand for the rest: score the rows of the transpose.
func ExampleLowRank_columns() {
	// Of 500 sensors, three each follow a source of their own. The others hear a faint echo
	// of one of those sources.
	rng := rand.New(rand.NewPCG(1, 1))
	x := mat.NewDense(200, 500, nil)
	for i := range 200 {
		sources := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
		for j := range 500 {
			x.Set(i, j, 0.05*sources[j%3]+0.01*rng.NormFloat64())
		}
		x.Set(i, 40, sources[0])
		x.Set(i, 41, sources[1])
		x.Set(i, 333, sources[2])
	}

	scores, err := leverage.LowRank{Rank: 3}.Scores(context.Background(), x.T())
	if err != nil {
		log.Fatal(err)
	}
	// Where many columns score alike, draw some with a sketch.RowSampler instead: the highest
	// scores may all belong to copies of one column.
	for j, score := range scores {
		if score > 0.1 {
			fmt.Printf("column %d: %.1f\n", j, score)
		}
	}
	// Output:
	// column 40: 0.7
	// column 41: 0.7
	// column 333: 0.7
}
