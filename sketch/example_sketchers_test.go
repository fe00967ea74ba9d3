package sketch_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/sketch"
)

// ramp returns n rows of the form [1, i/n].
func ramp(n int) *mat.Dense {
	x := mat.NewDense(n, 2, nil)
	for i := range n {
		x.SetRow(i, []float64{1, float64(i) / float64(n)})
	}
	return x
}

func ExampleDCT() {
	x := ramp(10007)
	small, err := sketch.DCT{Rows: 1000, Seed: 1}.Sketch(context.Background(), x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(small.Dims())
	fmt.Printf("length kept: %.1f\n", mat.Norm(small, 2)/mat.Norm(x, 2))
	// Output:
	// 1000 2
	// length kept: 1.0
}

// Shards are sketched apart, perhaps on different machines, and added up.
func ExampleSparseSign() {
	ctx := context.Background()
	x := ramp(1000)
	sum := mat.NewDense(50, 2, nil)
	for first := 0; first < 1000; first += 250 {
		shard := x.Slice(first, first+250, 0, 2)
		part, err := sketch.SparseSign{Rows: 50, Seed: 1, Offset: int64(first)}.Sketch(ctx, shard)
		if err != nil {
			log.Fatal(err)
		}
		sum.Add(sum, part)
	}
	whole, err := sketch.SparseSign{Rows: 50, Seed: 1}.Sketch(ctx, x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.EqualApprox(sum, whole, 1e-12))
	// Output: true
}

func ExampleRowSampler() {
	x := mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 6})
	sampler, err := sketch.NewRowSampler([]float64{1, 0, 1}, 2, 1)
	if err != nil {
		log.Fatal(err)
	}
	sample, err := sampler.Sketch(context.Background(), x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sampler.Draws())
	fmt.Println(mat.Formatted(sample))
	// Output:
	// [2 0] [1 1]
	// ⎡5  6⎤
	// ⎣1  2⎦
}
