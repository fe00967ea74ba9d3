package main

import (
	"cmp"
	"context"
	"io"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// indexedFile is the lines of a file as the rows of an exact index.
type indexedFile struct {
	lines      []line
	vectorizer *dataset.Vectorizer
	index      *nn.Index
}

func indexFile(ctx context.Context, c *config, name string) (*indexedFile, error) {
	lines, err := readLines(name)
	if err != nil {
		return nil, err
	}
	// Terms count once, or two unrelated lines that repeat one phrase would match.
	opts := []dataset.Option{dataset.WithoutAccents(), dataset.WithBinary()}
	if c.words {
		n := cmp.Or(c.gram, 1)
		opts = append(opts, dataset.WithWordGrams(n, n), dataset.WithSingleLetters())
	} else {
		n := cmp.Or(c.gram, 3)
		opts = append(opts, dataset.WithCharGrams(n, n), dataset.WithPadding())
	}
	vectorizer, x, err := dataset.FitVectorizer(ctx, textsOf(lines), opts...)
	if err != nil {
		return nil, err
	}
	index, err := nn.NewIndex(ctx, similarity.Cosine{}, x)
	if err != nil {
		return nil, err
	}
	return &indexedFile{lines, vectorizer, index}, nil
}

// groupExactly reports the groups of one file that fits in memory.
func groupExactly(ctx context.Context, c *config, stdout io.Writer) error {
	file, err := indexFile(ctx, c, c.files[0])
	if err != nil {
		return err
	}
	group := file.index.Groups
	if c.chain {
		group = file.index.Duplicates
	}
	groups, err := group(ctx, c.threshold)
	if err != nil {
		return err
	}
	return writeGroups(stdout, c, grouping{
		groups:  groups,
		rows:    len(file.lines),
		measure: "cosine",
		line:    func(row int) (line, error) { return file.lines[row], nil },
	})
}

// matchFiles reports the closest lines of the second file to each line of the first.
func matchFiles(ctx context.Context, c *config, stdout io.Writer) error {
	lines, err := readLines(c.files[0])
	if err != nil {
		return err
	}
	other, err := indexFile(ctx, c, c.files[1])
	if err != nil {
		return err
	}
	queries, err := other.vectorizer.Transform(ctx, textsOf(lines))
	if err != nil {
		return err
	}
	matches, err := other.index.SearchBatch(ctx, queries, c.k, nn.WithFloor(c.threshold))
	if err != nil {
		return err
	}
	return writeMatches(stdout, c, lines, other.lines, matches)
}
