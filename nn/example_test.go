package nn_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// towns returns an index of five points on a map, with the IDs 0 to 4.
func towns() *nn.Index {
	ix, err := nn.NewIndex(context.Background(), similarity.L2{}, mat.NewDense(5, 2, []float64{
		0, 0,
		3, 4,
		3, 5,
		3, 6,
		9, 0,
	}))
	if err != nil {
		log.Fatal(err)
	}
	return ix
}

func ExampleNewIndex() {
	ctx := context.Background()
	x := mat.NewDense(3, 2, []float64{
		1, 0,
		3, 4,
		0, 2,
	})
	ix, err := nn.NewIndex(ctx, similarity.Cosine{}, x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ix.Search(ctx, mat.NewVecDense(2, []float64{0, 1}), 2))
	// Output: [{2 1} {1 0.8}] <nil>
}

func ExampleIndex_Search() {
	fmt.Println(towns().Search(context.Background(), mat.NewVecDense(2, []float64{3, 3}), 2))
	// Output: [{1 -1} {2 -2}] <nil>
}

func ExampleIndex_SearchBatch() {
	queries := mat.NewDense(2, 2, []float64{
		3, 3,
		7, 0,
	})
	fmt.Println(towns().SearchBatch(context.Background(), queries, 1))
	// Output: [[{1 -1}] [{4 -2}]] <nil>
}

func ExampleIndex_Graph() {
	graph, err := towns().Graph(context.Background(), 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(graph[:4])
	// Output: [[{1 -5}] [{2 -1}] [{1 -1}] [{2 -1}]]
}

// Every row within a distance of 2.
func ExampleWithFloor() {
	here := mat.NewVecDense(2, []float64{3, 3})
	fmt.Println(towns().Search(context.Background(), here, nn.All, nn.WithFloor(-2)))
	// Output: [{1 -1} {2 -2}] <nil>
}

func ExampleWithFilter() {
	odd := func(id int) bool { return id%2 == 1 }
	fmt.Println(
		towns().Search(context.Background(), mat.NewVecDense(2, []float64{3, 3}), 2, nn.WithFilter(odd)),
	)
	// Output: [{1 -1} {3 -3}] <nil>
}

func ExampleWithStats() {
	var stats []nn.Stats
	_, err := towns().Search(context.Background(), mat.NewVecDense(2, nil), 1, nn.WithStats(&stats))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(stats[0].Strategy, stats[0].Candidates)
	// Output: exact 5
}

func ExampleIndex_Join() {
	for pair, err := range towns().Join(context.Background(), -1) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(pair.A, pair.B, pair.Similarity)
	}
	// Output:
	// 1 2 -1
	// 2 3 -1
}

func ExampleIndex_JoinWith() {
	visitors := mat.NewDense(2, 2, []float64{
		50, 50,
		9, 1,
	})
	for pair, err := range towns().JoinWith(context.Background(), visitors, -1) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("row", pair.A, "is near ID", pair.B)
	}
	// Output: row 1 is near ID 4
}

// Rows 1 and 3 are not a pair, but row 2 connects them.
func ExampleIndex_Duplicates() {
	fmt.Println(towns().Duplicates(context.Background(), -1))
	// Output: [[1 2 3]] <nil>
}

// Row 2 joins row 1. Row 3 is near row 2 but not near row 1, and so stays out.
func ExampleIndex_Groups() {
	fmt.Println(towns().Groups(context.Background(), -1))
	// Output: [[1 2]] <nil>
}

// An index starts empty, and its vocabulary grows from two words to five.
func ExampleIndex_Add() {
	ctx := context.Background()
	ix, err := nn.NewIndex(ctx, similarity.Jaccard{}, sparse.NewCSR(0, 0, nil, nil, nil))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ix.Add(ctx, sparse.NewVector(2, []int{0, 1}, []float64{1, 1})))
	fmt.Println(ix.Add(ctx, sparse.NewVector(5, []int{1, 4}, []float64{1, 2})))
	fmt.Println(ix.Graph(ctx, 1))
	// Output:
	// [0] <nil>
	// [1] <nil>
	// [[{1 0.25}] [{0 0.25}]] <nil>
}

func ExampleIndex_Upsert() {
	ix := towns()
	rows := mat.NewDense(2, 2, []float64{
		1, 1, // replaces ID 0
		8, 8, // is new
	})
	if err := ix.Upsert(context.Background(), []int{0, 1001}, rows); err != nil {
		log.Fatal(err)
	}
	fmt.Println(ix.IDs())
	// Output: [0 1 2 3 4 1001]
}

func ExampleIndex_Remove() {
	ix := towns()
	fmt.Println(ix.Remove(context.Background(), 1, 3), ix.IDs())
	fmt.Println(ix.Remove(context.Background(), 1))
	// Output:
	// <nil> [0 2 4]
	// unknown ID: 1
}

func ExampleIndex_Row() {
	row, err := towns().Row(2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(row.AtVec(0), row.AtVec(1))
	// Output: 3 5
}

func ExampleLoadIndex() {
	ctx := context.Background()
	var file bytes.Buffer
	if err := towns().Save(ctx, &file); err != nil {
		log.Fatal(err)
	}
	ix, err := nn.LoadIndex(ctx, similarity.L2{}, &file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ix.Dims())
	// Output: 5 2
}

func ExampleMerge() {
	east, west := []nn.Neighbor{
		{ID: 8, Similarity: 0.9},
		{ID: 6, Similarity: 0.2},
	}, []nn.Neighbor{
		{ID: 1, Similarity: 0.7},
	}
	fmt.Println(nn.Merge(2, east, west))
	// Output: [{8 0.9} {1 0.7}]
}

func ExampleClassifier() {
	ctx := context.Background()
	c, err := nn.NewClassifier(towns(), []string{"coast", "hill", "hill", "hill", "coast"}, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Predict(ctx, mat.NewVecDense(2, []float64{8, 1})))
	e, err := c.LeaveOneOut(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.Labels, e.Confusion, e.Accuracy)
	// Output:
	// {coast true} <nil>
	// [coast hill] [[0 2] [0 3]] 0.6
}
