package lsh_test

import (
	"context"
	"fmt"
	"log"

	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
)

// Near-duplicates in two passes. The corpus could be a file of any size, as only the keys of
// each text are kept. examples/neardup is the whole program.
func ExampleBands() {
	ctx := context.Background()
	corpus := []string{
		"The committee met on Monday and agreed to repair the old bridge before winter.",
		"Take two cups of rye flour, some salt, and water enough to make a stiff dough.",
		"The committee met on Monday, and agreed to repair the old bridge before spring.",
	}
	const threshold = 0.8
	bands, err := lsh.NewBands(threshold, 0.99, 1)
	if err != nil {
		log.Fatal(err)
	}
	shingles := func(row int) []uint32 {
		hashes, err := lsh.Shingler{Size: 3}.Append(nil, corpus[row])
		if err != nil {
			log.Fatal(err)
		}
		return hashes
	}

	keys := func(yield func([]uint64, error) bool) {
		for row := range corpus {
			if !yield(bands.AppendKeys(nil, shingles(row))) {
				return
			}
		}
	}
	candidates, err := lsh.FindCandidates(ctx, keys, lsh.Matching{Threshold: threshold})
	if err != nil {
		log.Fatal(err)
	}

	groups, err := nn.GroupPairs(ctx, func(yield func(nn.Pair, error) bool) {
		for row := range corpus {
			matches, _, err := candidates.Match(nil, row, lsh.NewSet(shingles(row)))
			if err != nil {
				log.Fatal(err)
			}
			for _, earlier := range matches {
				if !yield(nn.Pair{A: earlier, B: row}, nil) {
					return
				}
			}
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(groups)
	// Output: [[0 2]]
}
