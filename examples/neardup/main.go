// Command neardup finds the near-duplicate lines of a text file, or matches each line of one
// file with the closest lines of another.
//
// Usage:
//
//	neardup [flags] FILE          groups of near-duplicate lines
//	neardup [flags] FILE OTHER    the closest lines of OTHER to each line of FILE
//
// Every line of a group is within the threshold of the group's first line. Case, accents and
// punctuation do not count. Files are UTF-8, or UTF-16 with a byte-order mark, and may be
// gzipped.
//
// The measure of similarity follows the kind of line, never the size of the file, and the
// report's last line names it:
//
//   - Short lines, such as names, and the lines of two files: the cosine of their sets of
//     character 3-grams, with rare ones weighing more.
//   - Documents, which average 200 bytes or more at the start of the file: the Jaccard
//     similarity of their sets of word 3-grams.
//
// The size decides only the method. The exact one (exact.go) holds the lines in memory and misses
// nothing. From 16 MB on, MinHash (minhash.go) takes over for the Jaccard similarity, and checks
// every match exactly. It finds a pair at the threshold 99 times in 100, and a closer one more
// surely. It reads the file twice, and holds about 100 bytes a line besides the 3-grams of the
// lines that wait to be compared with a later one. Lines that are mostly shared boilerplate take
// about their own size; see lsh.Candidates.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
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

// config is the command line.
type config struct {
	threshold float64
	k         int    // matches for each line, given two files
	gram      int    // words or characters in a term; 0 until chosen
	measure   string // cosine, jaccard, or auto until chosen
	method    string // exact, minhash or auto
	words     bool
	chain     bool
	csv       bool
	files     []string
}

// parseFlags refuses what no file could make valid. What depends on the file stays auto.
func parseFlags(args []string, stderr io.Writer) (*config, error) {
	var c config
	flags := flag.NewFlagSet("neardup", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Float64Var(&c.threshold, "threshold", 0,
		"least similarity that counts, up to 1 (default 0.8 for one file, 0.3 for two)")
	flags.IntVar(&c.k, "k", 1, "matches to list for each line, given two files")
	flags.IntVar(&c.gram, "gram", 0,
		"characters or words in a term (default 3, or 1 for the cosine of -words)")
	flags.StringVar(&c.measure, "measure", auto, "cosine, jaccard, or auto to go by line length")
	flags.StringVar(&c.method, "method", auto, "exact, minhash, or auto to go by file size")
	flags.BoolVar(&c.words, "words", false, "compare words, not characters; faster on long lines")
	flags.BoolVar(&c.chain, "chain", false, "also group lines that match only through others")
	flags.BoolVar(&c.csv, "csv", false, "write CSV")
	flags.Usage = func() {
		_, _ = fmt.Fprintln(stderr, "usage: neardup [flags] FILE [OTHER]")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	c.files = flags.Args()
	twoFiles := len(c.files) == 2 && !strings.HasPrefix(c.files[1], "-")
	if len(c.files) != 1 && !twoFiles {
		flags.Usage()
		return nil, errors.New("give one file or two, after any flags")
	}

	// The default depends on the number of files, so it cannot be the flag's own.
	thresholdGiven := false
	flags.Visit(func(f *flag.Flag) { thresholdGiven = thresholdGiven || f.Name == "threshold" })
	if !thresholdGiven {
		c.threshold = 0.8
		if twoFiles {
			c.threshold = 0.3
		}
	}
	switch {
	case !(c.threshold > 0 && c.threshold <= 1):
		return nil, errors.New("-threshold must be above 0 and at most 1")
	case c.k < 1:
		return nil, errors.New("-k must be at least 1")
	case c.gram < 0 || c.gram > 32:
		return nil, errors.New("-gram must be from 1 to 32")
	case !slices.Contains([]string{auto, cosine, jaccard}, c.measure):
		return nil, errors.New("-measure must be auto, cosine or jaccard")
	case !slices.Contains([]string{auto, exact, minHash}, c.method):
		return nil, errors.New("-method must be auto, exact or minhash")
	case twoFiles && (c.method == minHash || c.measure == jaccard):
		return nil, errors.New("-method minhash or -measure jaccard takes one file")
	case c.method == minHash && c.measure == cosine:
		return nil, errors.New("-method minhash needs -measure jaccard")
	}
	return &c, nil
}

// run is the program, apart from its process.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	c, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	if len(c.files) == 2 {
		return matchFiles(ctx, c, stdout)
	}
	info, err := os.Stat(c.files[0])
	if err != nil {
		return err
	}
	if c.method == minHash && !info.Mode().IsRegular() {
		return errors.New("-method minhash reads its file twice, so it cannot take a pipe")
	}
	if info.Mode().IsRegular() {
		sample, err := readSample(c.files[0])
		if err != nil {
			return err
		}
		if err := c.chooseMethod(areDocuments(sample), info.Size()); err != nil {
			return err
		}
	}
	if c.method == minHash {
		return groupByMinHash(ctx, c, stdout)
	}
	return groupExactly(ctx, c, stdout)
}
