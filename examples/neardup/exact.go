package main

import (
	"context"
	"io"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// indexedFile is the lines of a file as the rows of an exact index.
type indexedFile struct {
	vectorizer *dataset.Vectorizer
	index      *nn.Index
}

// indexLines indexes lines under the chosen measure. For the Jaccard similarity their terms are
// the shingles that MinHash takes, so both methods give a pair the same score.
func indexLines(ctx context.Context, c *config, lines []line) (*indexedFile, error) {
	// Terms count once, or two unrelated lines that repeat one phrase would match.
	opts := []dataset.Option{dataset.WithoutAccents(), dataset.WithBinary()}
	if c.words {
		opts = append(opts, dataset.WithWordGrams(c.gram, c.gram), dataset.WithSingleLetters())
	} else {
		opts = append(opts, dataset.WithCharGrams(c.gram, c.gram), dataset.WithPadding())
	}
	var metric similarity.Metric = similarity.Cosine{}
	if c.measure == jaccard {
		metric = similarity.Jaccard{}
		opts = append(opts, dataset.WithCounts())
	}
	vectorizer, x, err := dataset.FitVectorizer(ctx, textsOf(lines), opts...)
	if err != nil {
		return nil, err
	}
	index, err := nn.NewIndex(ctx, metric, x)
	if err != nil {
		return nil, err
	}
	return &indexedFile{vectorizer, index}, nil
}

// groupExactly reports the groups of one file that fits in memory.
func groupExactly(ctx context.Context, c *config, stdout io.Writer) error {
	lines, err := readLines(c.files[0])
	if err != nil {
		return err
	}
	c.chooseMeasure(areDocuments(lines)) // a pipe could not be sampled before
	file, err := indexLines(ctx, c, lines)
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
		groups: groups,
		rows:   len(lines),
		line:   func(row int) (line, error) { return lines[row], nil },
	})
}

// matchFiles reports the closest lines of the second file to each line of the first.
func matchFiles(ctx context.Context, c *config, stdout io.Writer) error {
	lines, err := readLines(c.files[0])
	if err != nil {
		return err
	}
	otherLines, err := readLines(c.files[1])
	if err != nil {
		return err
	}
	c.chooseMeasure(false)
	other, err := indexLines(ctx, c, otherLines)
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
	return writeMatches(stdout, c, lines, otherLines, matches)
}
