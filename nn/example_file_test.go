package nn_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// An index that was saved to a file opens without being copied or rebuilt. It can change, and can
// then be saved over the file that it is open on.
func ExampleOpenIndex() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "points.index")

	built, err := nn.NewIndex(ctx, similarity.L2{}, mat.NewDense(3, 2, []float64{0, 0, 3, 4, 9, 9}))
	if err != nil {
		log.Fatal(err)
	}
	if err := built.SaveFile(ctx, path); err != nil {
		log.Fatal(err)
	}

	ix, err := nn.OpenIndex(ctx, similarity.L2{}, path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ix.Remove(ctx, 0))
	fmt.Println(ix.Search(ctx, mat.NewVecDense(2, []float64{0, 0}), 1))
	fmt.Println(ix.SaveFile(ctx, path))
	fmt.Println(ix.Close())
	// Output:
	// <nil>
	// [{1 -5}] <nil>
	// <nil>
	// <nil>
}

// One index holds the rows of many tenants, and a search costs only as much as its tenant's rows.
func ExampleWithIDs() {
	ctx := context.Background()
	ix, err := nn.NewIndex(ctx, similarity.L2{}, mat.NewDense(5, 1, []float64{10, 20, 30, 40, 50}))
	if err != nil {
		log.Fatal(err)
	}
	north, south := []int{0, 1}, []int{2, 3, 4}
	fmt.Println(ix.Search(ctx, mat.NewVecDense(1, []float64{42}), 1, nn.WithIDs(north)))

	queries := mat.NewDense(2, 1, []float64{42, 42})
	fmt.Println(ix.SearchBatch(ctx, queries, 1, nn.WithIDLists([][]int{north, south})))
	// Output:
	// [{1 -22}] <nil>
	// [[{1 -22}] [{3 -2}]] <nil>
}
