package main

import (
	"context"
	"io"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
)

func init() {
	readers := map[string]func(context.Context, io.Reader){
		"table": func(ctx context.Context, r io.Reader) { must(dataset.ReadTable(ctx, r)) },
		"blocks": func(ctx context.Context, r io.Reader) {
			for _, err := range dataset.ReadTableBlocks(ctx, r, 4096) {
				check(err)
			}
		},
		"housing": func(ctx context.Context, r io.Reader) {
			must(dataset.ReadTable(ctx, r, dataset.WithCategorical("ocean_proximity"), dataset.WithDropBlanks()))
		},
		"triplets": func(_ context.Context, r io.Reader) { must(dataset.ReadTriplets(r)) },
		"mtx":      func(ctx context.Context, r io.Reader) { must(dataset.ReadMatrixMarket(ctx, r)) },
		"svmlight": func(ctx context.Context, r io.Reader) { must(dataset.ReadSVMLight(ctx, r)) },
		"npy":      func(ctx context.Context, r io.Reader) { must(dataset.ReadNPY(ctx, r)) },
		"npz":      func(ctx context.Context, r io.Reader) { must(dataset.ReadNPZ(ctx, r)) },
	}
	trials["read"] = func(ctx context.Context, t *trial) {
		times := t.Int("times")
		t.Time(func() {
			for range times {
				f := must(dataset.Open(t.Text("file")))
				readers[t.Text("format")](ctx, f)
				check(f.Close())
			}
		})
		t.Seconds /= float64(times)
	}

	writers := map[string]func(context.Context, io.Writer, mat.Matrix) error{"mtx": dataset.WriteMatrixMarket, "npy": dataset.WriteNPY}
	trials["write"] = func(ctx context.Context, t *trial) {
		x := t.Matrix("x")
		t.Time(func() {
			f := must(os.Create(t.Text("file")))
			check(writers[t.Text("format")](ctx, f, x))
			check(f.Close())
			check(os.Remove(f.Name()))
		})
	}

	trials["tfidf"] = func(ctx context.Context, t *trial) {
		x := t.Matrix("x")
		t.Time(func() {
			_, _, err := dataset.FitTFIDF(ctx, x)
			check(err)
		})
	}
	trials["vectorize"] = vectorize
}

func vectorize(ctx context.Context, t *trial) {
	texts, grams := t.Lines("texts"), dataset.WithWordGrams
	if t.Text("unit") == "char" {
		grams = dataset.WithCharGrams
	}
	opts := []dataset.Option{grams(t.Int("shortest"), t.Int("longest"))}
	if columns := t.Int("hashed"); columns > 0 {
		opts = append(opts, dataset.WithHashing(columns))
	}
	fit := func(texts []string) *dataset.Vectorizer {
		v, _, err := dataset.FitVectorizer(ctx, texts, opts...)
		check(err)
		return v
	}
	if t.Text("step") == "fit" {
		t.Time(func() { fit(texts) })
		return
	}
	v, rest := fit(texts[:len(texts)/2]), texts[len(texts)/2:]
	if t.Text("step") == "transform" {
		t.Time(func() { must(v.Transform(ctx, rest)) })
		return
	}
	const singles = 200
	t.Time(func() {
		for i := range singles {
			must(v.Transform(ctx, rest[i:i+1]))
		}
	})
	t.Seconds /= singles
}
