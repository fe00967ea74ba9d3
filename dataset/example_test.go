package dataset_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/similarity"
)

// must returns v, or ends the program if err is not nil.
func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func ExampleBuilder() {
	var b dataset.Builder
	b.Add(1, 2, 5)
	b.Add(0, 0, 1)
	b.Add(1, 2, 2)
	fmt.Println(mat.Formatted(must(b.CSR())))
	// Output:
	// ⎡1  0  0⎤
	// ⎣0  0  7⎦
}

func ExampleFloat32() {
	x := must(dataset.Float32(2, 2, []float32{1, 0, 3, 4}))
	fmt.Println(must(similarity.Cosine{}.Similarity(x.RowView(1), dataset.Float32Vector([]float32{1, 0}))))
	// Output: 0.6
}

func ExampleReadTriplets() {
	x := must(dataset.ReadTriplets(strings.NewReader("article,word,count\n1,3,2\n2,1,5\n"), dataset.WithShape(-1, 4)))
	fmt.Println(mat.Formatted(x))
	// Output:
	// ⎡0  0  2  0⎤
	// ⎣5  0  0  0⎦
}

func ExampleReadGroups() {
	labels, names := strings.NewReader("2\n1\n2\n"), strings.NewReader("GroupName\nsci.med\nsci.space\n")
	fmt.Println(dataset.ReadGroups(context.Background(), labels, names))
	// Output: [1 0 1] [sci.med sci.space] <nil>
}

func ExampleReadTable() {
	const text = `Flats sold in May
area;town;price
54,5;Bern;410
;Oslo;388
71;Oslo;520
`
	t := must(dataset.ReadTable(context.Background(), strings.NewReader(text),
		dataset.WithTarget("price"), dataset.WithCategorical("town"), dataset.WithDropBlanks()))
	fmt.Println(t.Names, t.Y, "from lines", t.Lines, "with", t.Dropped, "dropped")
	fmt.Println(mat.Formatted(t.X))
	// Output:
	// [area town=Oslo] [410 520] from lines [3 5] with 1 dropped
	// ⎡54.5     0⎤
	// ⎣  71     1⎦
}

func ExampleReadTableBlocks() {
	for block, err := range dataset.ReadTableBlocks(context.Background(), strings.NewReader("x,y\n1,2\n3,4\n5,6\n"), 2) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(block.Lines, mat.Sum(block.X))
	}
	// Output:
	// [2 3] 10
	// [4] 11
}

func ExampleReadSVMLight() {
	s := must(dataset.ReadSVMLight(context.Background(), strings.NewReader("+1 1:0.5 3:2\n-1 2:1\n")))
	fmt.Println(s.Y)
	fmt.Println(mat.Formatted(s.X))
	// Output:
	// [1 -1]
	// ⎡0.5    0    2⎤
	// ⎣  0    1    0⎦
}

func ExampleReadMatrixMarket() {
	const text = "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 2.5\n"
	ctx := context.Background()
	x := must(dataset.ReadMatrixMarket(ctx, strings.NewReader(text)))
	if err := dataset.WriteMatrixMarket(ctx, os.Stdout, x); err != nil {
		log.Fatal(err)
	}
	// Output:
	// %%MatrixMarket matrix coordinate real general
	// 2 2 2
	// 1 2 2.5
	// 2 1 2.5
}

func ExampleWriteNPY() {
	ctx := context.Background()
	var file bytes.Buffer
	if err := dataset.WriteNPY(ctx, &file, must(dataset.Float32(1, 2, []float32{1, 2}))); err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(dataset.ReadNPY(ctx, &file)).(*dataset.Float32Matrix).RawData())
	// Output: [1 2]
}

func ExampleReadNPZ() {
	f := must(dataset.Open("testdata/sparse-csc.npz"))
	x := must(dataset.ReadNPZ(context.Background(), f))
	if err := f.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x.Dims())
	// Output: 4 6
}
