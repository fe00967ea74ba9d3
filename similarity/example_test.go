package similarity_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/similarity"
)

// Dense and sparse vectors mix freely.
func Example() {
	x := mat.NewVecDense(3, []float64{3, 4, 0})
	y := sparse.NewVector(3, []int{0}, []float64{3})
	metrics := []similarity.Metric{
		similarity.Cosine{}, similarity.Jaccard{}, similarity.L2{}, similarity.Dot{},
	}
	for _, m := range metrics {
		s, err := m.Similarity(x, y)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%T %.3f\n", m, s)
	}
	// Output:
	// similarity.Cosine 0.600
	// similarity.Jaccard 0.429
	// similarity.L2 -4.000
	// similarity.Dot 9.000
}

// chebyshev is minus the largest difference.
type chebyshev struct{}

func (chebyshev) Similarity(x, y mat.Vector) (float64, error) {
	largest := 0.0
	for j := range x.Len() {
		largest = max(largest, math.Abs(x.AtVec(j)-y.AtVec(j)))
	}
	return -largest, nil
}

func ExampleMetric() {
	a, b := mat.NewDense(1, 2, []float64{0, 0}), mat.NewDense(2, 2, []float64{1, 2, 7, 3})
	all, err := similarity.Pairwise(context.Background(), chebyshev{}, a, b)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(all.RawRowView(0))
	// Output: [-2 -7]
}

func ExamplePairwise() {
	x := mat.NewDense(3, 2, []float64{
		1, 0,
		3, 4,
		0, 2,
	})
	all, err := similarity.Pairwise(context.Background(), similarity.Cosine{}, x, x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", mat.Formatted(all))
	// Output:
	// ⎡1.0  0.6  0.0⎤
	// ⎢0.6  1.0  0.8⎥
	// ⎣0.0  0.8  1.0⎦
}

func ExampleGroupMeans() {
	x := mat.NewDense(3, 1, []float64{0, 2, 10})
	means, err := similarity.GroupMeans(context.Background(), similarity.L2{}, x, []int{0, 0, 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v\n", mat.Formatted(means))
	// Output:
	// ⎡-1  -9⎤
	// ⎣-9   0⎦
}
