package projection_test

import (
	"context"
	"fmt"
	"log"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/projection"
)

func ExampleGaussian() {
	// Two points among a billion columns, 5 apart.
	x := sparse.NewCSR(2, 1e9, []int{0, 1, 2}, []int{7, 999_999_999}, []float64{3, 4})
	p, err := projection.NewGaussian(1000, 1)
	if err != nil {
		log.Fatal(err)
	}
	low, err := p.Project(context.Background(), x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(low.Dims())
	fmt.Printf("distance %.0f\n", floats.Distance(low.RawRowView(0), low.RawRowView(1), 2))
	// Output:
	// 2 1000
	// distance 5
}

func ExampleSparseSign_ProjectVector() {
	p, err := projection.NewSparseSign(256, 1)
	if err != nil {
		log.Fatal(err)
	}
	query := sparse.NewVector(1<<20, []int{12, 70_000}, []float64{3, 4})
	low, err := p.ProjectVector(context.Background(), query)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d values, length %.0f\n", low.Len(), mat.Norm(low, 2))
	// Output: 256 values, length 5
}

func ExampleDimension() {
	fmt.Println(projection.Dimension(1000, 0.1))
	// Output: 5921 <nil>
}
