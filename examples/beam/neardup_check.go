package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// writeSamples writes shards of texts that start with the same 20 words. One in 40 is an
// earlier text with up to five words replaced, which may or may not leave it similar enough.
func (nearDuplicates) writeSamples(dir string) (string, error) {
	rng := rand.New(rand.NewPCG(1, 1))
	words := func(n int) (chosen []string) {
		for range n {
			chosen = append(chosen, fmt.Sprint("w", rng.IntN(5000)))
		}
		return chosen
	}
	header := words(20)
	var texts [][]string
	for shard, lines := range []int{300, 1, 0, 500} {
		var content strings.Builder
		for range lines {
			text := slices.Concat(header, words(60))
			if len(texts) > 0 && rng.IntN(40) == 0 {
				text = slices.Clone(texts[rng.IntN(min(len(texts), 10))])
				for _, word := range words(rng.IntN(6)) {
					text[rng.IntN(len(text))] = word
				}
			}
			texts = append(texts, text)
			content.WriteString(strings.Join(text, " ") + "\n")
		}
		name := filepath.Join(dir, fmt.Sprintf("shard-%d.txt", shard))
		if err := os.WriteFile(name, []byte(content.String()), 0o600); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, "shard-*.txt"), nil
}

// check compares a report with the groups of an exact index, which hashes nothing.
func (j nearDuplicates) check(ctx context.Context, input string, report []byte) error {
	var got [][]place
	if err := json.Unmarshal(report, &got); err != nil {
		return err
	}
	texts, places, err := readTexts(input)
	if err != nil {
		return err
	}
	_, sets, err := dataset.FitVectorizer(ctx, texts,
		dataset.WithWordGrams(j.Gram, j.Gram), dataset.WithSingleLetters(),
		dataset.WithoutAccents(), dataset.WithBinary(), dataset.WithCounts())
	if err != nil {
		return err
	}
	index, err := nn.NewIndex(ctx, similarity.Jaccard{}, sets)
	if err != nil {
		return err
	}
	groups, err := index.Groups(ctx, j.Threshold)
	if err != nil {
		return err
	}
	want := groupPlaces(groups, places)
	for k := range min(len(got), len(want)) {
		if !slices.Equal(got[k], want[k]) {
			return fmt.Errorf("group %d is %v, but %v in memory", k+1, got[k], want[k])
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("there are %d groups, but %d in memory", len(got), len(want))
	}
	return nil
}

// readTexts returns the lines of local shards in order, with their places.
func readTexts(input string) (texts []string, places []place, err error) {
	files, err := filepath.Glob(input)
	if err != nil {
		return nil, nil, err
	}
	slices.Sort(files)
	for _, file := range files {
		r, err := dataset.Open(file)
		if err != nil {
			return nil, nil, err
		}
		err = eachLine(r, file, func(at place, text string) error {
			texts = append(texts, text)
			places = append(places, at)
			return nil
		})
		if err := errors.Join(err, r.Close()); err != nil {
			return nil, nil, err
		}
	}
	return texts, places, nil
}
