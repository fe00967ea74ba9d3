// Command neardup finds the near-duplicate lines of a text file, or matches
// each line of one file with the closest lines of another.
//
// Usage:
//
//	neardup [flags] FILE          groups of near-duplicate lines
//	neardup [flags] FILE OTHER    the closest lines of OTHER to each line of FILE
//
// Lines are compared by the cosine of their TF-IDF weighted character 3-grams,
// ignoring case and accents. The search is exact: nothing at or above the
// threshold is missed. Files are UTF-8, or UTF-16 with a byte-order mark, and
// may be gzipped.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends even a blocked read
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "neardup:", printable(err.Error()))
		os.Exit(1)
	}
}

type config struct {
	threshold  float64
	k          int
	words, csv bool
	files      []string
}

func parseFlags(args []string, stderr io.Writer) (*config, error) {
	var c config
	flags := flag.NewFlagSet("neardup", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Float64Var(&c.threshold, "threshold", 0, "least cosine that counts, up to 1 (default 0.8 for one file, 0.3 for two)")
	flags.IntVar(&c.k, "k", 1, "matches to list for each line, given two files")
	flags.BoolVar(&c.words, "words", false, "compare words instead of character 3-grams; faster on long lines")
	flags.BoolVar(&c.csv, "csv", false, "write CSV")
	flags.Usage = func() {
		_, _ = fmt.Fprintln(stderr, "usage: neardup [flags] FILE [OTHER]")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if c.files = flags.Args(); len(c.files) < 1 || len(c.files) > 2 || len(c.files) == 2 && strings.HasPrefix(c.files[1], "-") {
		flags.Usage()
		return nil, errors.New("give one file or two, after any flags")
	}
	given := false
	flags.Visit(func(f *flag.Flag) { given = given || f.Name == "threshold" })
	if !given {
		c.threshold = []float64{1: 0.8, 2: 0.3}[len(c.files)]
	}
	if !(c.threshold > 0 && c.threshold <= 1) || c.k < 1 {
		return nil, errors.New("-threshold must be above 0 and at most 1, and -k at least 1")
	}
	return &c, nil
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	c, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	files := make([]*textFile, len(c.files))
	for k, name := range c.files {
		if files[k], err = readLines(name); err != nil {
			return err
		}
	}
	opts := []dataset.Option{dataset.WithoutAccents(), dataset.WithCharGrams(3, 3), dataset.WithPadding()}
	if c.words {
		opts = []dataset.Option{dataset.WithoutAccents(), dataset.WithSingleLetters()}
	}
	stored := files[len(files)-1]
	v, x, err := dataset.FitVectorizer(ctx, stored.lines, opts...)
	if err != nil {
		return err
	}
	stored.warnOfEmptyRows(stderr, x)
	index, err := nn.NewIndex(ctx, similarity.Cosine{}, x)
	if err != nil {
		return err
	}

	if len(files) == 1 {
		groups, err := index.Duplicates(ctx, c.threshold)
		if err != nil {
			return err
		}
		return writeGroups(stdout, c, stored, groups)
	}
	queries, err := v.Transform(ctx, files[0].lines)
	if err != nil {
		return err
	}
	files[0].warnOfEmptyRows(stderr, queries)
	matches, err := index.SearchBatch(ctx, queries, c.k, nn.WithFloor(c.threshold))
	if err != nil {
		return err
	}
	return writeMatches(stdout, c, files[0], stored, matches)
}
