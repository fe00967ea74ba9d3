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
	query := dataset.Float32Vector([]float32{1, 0})
	fmt.Println(must(similarity.Cosine{}.Similarity(x.RowView(1), query)))
	// Output: 0.6
}

func ExampleReadTriplets() {
	file := strings.NewReader("article,word,count\n1,3,2\n2,1,5\n")
	x := must(dataset.ReadTriplets(file, dataset.WithShape(-1, 4)))
	fmt.Println(mat.Formatted(x))
	// Output:
	// ⎡0  0  2  0⎤
	// ⎣5  0  0  0⎦
}

func ExampleReadGroups() {
	labels := strings.NewReader("2\n1\n2\n")
	names := strings.NewReader("GroupName\nsci.med\nsci.space\n")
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
	fmt.Println(t.Names, t.Y, "from lines", t.Lines, "without", t.Skipped)
	fmt.Println(mat.Formatted(t.X))
	// Output:
	// [area town=Oslo] [410 520] from lines [3 5] without [{1 title} {4 blank cell}]
	// ⎡54.5     0⎤
	// ⎣  71     1⎦
}

// New data gets the training table's columns, although here they come in another order, one
// level is absent, and so is the target.
func ExampleWithSchema() {
	ctx := context.Background()
	const sold = "id,area,town,price\nA1,54,Bern,410\nA2,71,Oslo,520\n"
	train := must(dataset.ReadTable(ctx, strings.NewReader(sold),
		dataset.WithTarget("price"), dataset.WithCategorical("town"), dataset.WithoutColumns("id")))

	const offered = "town,area\nOslo,88\n"
	test := must(dataset.ReadTable(ctx, strings.NewReader(offered), dataset.WithSchema(train.Schema)))
	fmt.Println(test.Names, mat.Formatted(test.X))
	// Output: [area town=Oslo] [88   1]
}

func ExampleWithGroups() {
	const text = ",school,pupils,score\n4a,North,25,3.5\n4b,South,31,2.5\n5a,North,22,4\n"
	t := must(dataset.ReadTable(context.Background(), strings.NewReader(text),
		dataset.WithGroups("school"), dataset.WithWeights("pupils")))
	fmt.Println(t.Names, t.RowLabels, t.Weights, t.Groups, t.GroupNames)
	// Output: [score] [4a 4b 5a] [25 31 22] [0 1 0] [North South]
}

func ExampleReadTableBlocks() {
	file := strings.NewReader("x,y\n1,2\n3,4\n5,6\n")
	for block, err := range dataset.ReadTableBlocks(context.Background(), file, 2) {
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
