package lsh_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// embeddings returns random rows, and queries that each lie close to one of the first.
func embeddings() (x, queries *mat.Dense) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, queries = mat.NewDense(50_000, 64, nil), mat.NewDense(100, 64, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
	nearRow := func(i, j int, _ float64) float64 { return x.At(i, j) + rng.NormFloat64()/20 }
	queries.Apply(nearRow, queries)
	return x, queries
}

func ExampleNewHyperplaneIndex() {
	ctx := context.Background()
	x, queries := embeddings()
	h, err := lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Recall: 0.9, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	var stats []nn.Stats
	hits, err := h.Search(ctx, queries.RowView(42), 1, nn.WithStats(&stats))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("row %d, cosine %.3f, by %v; rows examined: %d\n",
		hits[0].ID, hits[0].Similarity, stats[0].Strategy, stats[0].Candidates)
	// Output: row 42, cosine 0.999, by hash tables; rows examined: 1
}

func ExampleMeasureRecall() {
	ctx := context.Background()
	x, queries := embeddings()
	exact, err := nn.NewIndex(ctx, similarity.Cosine{}, x)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range []lsh.Config{{Recall: 0.9}, {Bits: 40, Tables: 1}} {
		h, err := lsh.NewHyperplaneIndex(ctx, x, c)
		if err != nil {
			log.Fatal(err)
		}
		recall, err := lsh.MeasureRecall(ctx, h, exact, queries, 1)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.1f\n", recall)
	}
	// Output:
	// 1.0
	// 0.6
}

func ExampleHyperplaneIndex_Hashes() {
	ctx := context.Background()
	x := mat.NewDense(3, 2, []float64{1, 0, 1, 0.1, -1, 0})
	h, err := lsh.NewHyperplaneIndex(ctx, x, lsh.Config{Bits: 8, Tables: 2, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	hashes, err := h.Hashes(ctx, x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hashes)
	// Output: [[10011011 01101001] [10011011 01101001] [01100100 10010110]]
}

func ExampleLoadHyperplaneIndex() {
	ctx := context.Background()
	x := mat.NewDense(2, 3, []float64{1, 0, 0, 0, 1, 1})
	h, err := lsh.NewHyperplaneIndex(ctx, x, lsh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := h.Save(ctx, &file); err != nil {
		log.Fatal(err)
	}
	loaded, err := lsh.LoadHyperplaneIndex(ctx, &file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.Dims())
	// Output: 2 3
}

func ExampleOpenHyperplaneIndex() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "embeddings.index")

	x, queries := embeddings()
	built, err := lsh.NewHyperplaneIndex(ctx, x, lsh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	if err := built.SaveFile(ctx, path); err != nil {
		log.Fatal(err)
	}

	// Nothing is signed or sorted again: searches read the tables in the file.
	h, err := lsh.OpenHyperplaneIndex(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	hits, err := h.Search(ctx, queries.RowView(7), 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hits[0].ID, h.Close())
	// Output: 7 <nil>
}

func ExampleNewMinHashIndex() {
	ctx := context.Background()
	counts := mat.NewDense(3, 4, []float64{
		3, 1, 0, 5,
		0, 2, 7, 0,
		3, 1, 1, 5,
	})
	h, err := lsh.NewMinHashIndex(ctx, counts, lsh.Config{Recall: 0.99})
	if err != nil {
		log.Fatal(err)
	}
	for pair, err := range h.Join(ctx, 0.8) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+v\n", pair)
	}
	// Output: {A:0 B:2 Similarity:0.9}
}

func ExampleMinHash() {
	x := mat.NewDense(2, 4, []float64{18, 11, 13, 22, 19, 11, 13, 12})
	sigs, err := lsh.MinHash{Hashes: 4096, Seed: 1}.Signatures(context.Background(), x)
	if err != nil {
		log.Fatal(err)
	}
	estimate, err := sigs[0].Similarity(sigs[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("estimate %.2f, true %.2f\n", estimate, 54.0/65)
	// Output: estimate 0.84, true 0.83
}

func ExampleHandoutConfig() {
	c, err := lsh.HandoutConfig(1000)
	if err != nil {
		log.Fatal(err)
	}
	near, _ := lsh.FindProbability(0.1, c.Bits, c.Tables)
	far, _ := lsh.ExpectedCandidates(1000, 0.2, c.Bits, c.Tables)
	fmt.Printf("%d tables of %d bits\n", c.Tables, c.Bits)
	fmt.Printf("find a row at 0.1 rad with probability %.3f,\n", near)
	fmt.Printf("and %.0f of 1,000 at 0.2 rad\n", far)
	// Output:
	// 159 tables of 104 bits
	// find a row at 0.1 rad with probability 0.996,
	// and 156 of 1,000 at 0.2 rad
}

func ExampleConfigFor() {
	c, err := lsh.ConfigFor(1_000_000, 0.1, 4)
	if err != nil {
		log.Fatal(err)
	}
	rho, _ := lsh.Exponent(0.1, 4)
	fmt.Printf("%d tables of %d bits; time grows as n^%.2f\n", c.Tables, c.Bits, rho)
	// Output: 136 tables of 102 bits; time grows as n^0.24
}
