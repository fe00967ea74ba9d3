package lsh_test

import (
	"context"
	"fmt"
	"log"
	"slices"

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

	candidates, err := lsh.FindCandidates(ctx, func(yield func([]uint64, error) bool) {
		for row := range corpus {
			if !yield(bands.AppendKeys(nil, shingles(row))) {
				return
			}
		}
	})
	if err != nil {
		log.Fatal(err)
	}

	groups, err := nn.GroupPairs(ctx, func(yield func(nn.Pair, error) bool) {
		for row := range corpus {
			set := lsh.NewSet(shingles(row))
			leaders := candidates.AppendLeaders(nil, row)
			match := slices.IndexFunc(leaders, func(leader int) bool {
				return set.Reaches(lsh.NewSet(shingles(leader)), threshold)
			})
			if match < 0 { // the row may start a group
				if _, err := candidates.Lead(row); err != nil {
					log.Fatal(err)
				}
			} else if !yield(nn.Pair{A: leaders[match], B: row}, nil) {
				return
			}
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(groups)
	// Output: [[0 2]]
}
