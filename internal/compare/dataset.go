package main

import (
	"context"
	"io"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
)

// readers read a file of each format.
var readers = map[string]func(context.Context, io.Reader) mat.Matrix{
	"table": func(ctx context.Context, r io.Reader) mat.Matrix {
		return must(dataset.ReadTable(ctx, r)).X
	},
	"triplets": func(_ context.Context, r io.Reader) mat.Matrix {
		return must(dataset.ReadTriplets(r))
	},
	"mtx": func(ctx context.Context, r io.Reader) mat.Matrix {
		return must(dataset.ReadMatrixMarket(ctx, r))
	},
	"svmlight": func(ctx context.Context, r io.Reader) mat.Matrix {
		return must(dataset.ReadSVMLight(ctx, r)).X
	},
	"npz": func(ctx context.Context, r io.Reader) mat.Matrix {
		return must(dataset.ReadNPZ(ctx, r))
	},
}

func init() {
	// The time includes opening the file, and unpacking it if it is compressed.
	trials["read"] = func(ctx context.Context, t *trial) {
		var x mat.Matrix
		t.Time(func() {
			f := must(dataset.Open(t.Text("file")))
			x = readers[t.Text("format")](ctx, f)
			check(f.Close())
		})
		t.AnswerRowSums(x)
	}
	// TF-IDF of the grams of words or characters, from shortest to longest.
	trials["vectorize"] = func(ctx context.Context, t *trial) {
		texts := t.Lines("texts")
		grams := dataset.WithWordGrams
		if t.Text("unit") == "char" {
			grams = dataset.WithCharGrams
		}
		var x *sparse.CSR
		t.Time(func() {
			var err error
			_, x, err = dataset.FitVectorizer(ctx, texts, grams(t.Int("shortest"), t.Int("longest")))
			check(err)
		})
		t.AnswerRowSums(x)
	}
}
