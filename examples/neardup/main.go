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
// gzipped. There are two methods, and the report's last line names the one that was used.
//
// The exact method (exact.go) holds the lines in memory. It compares the sets of their
// character 3-grams by cosine, with rare 3-grams weighing more, and misses nothing at or above
// the threshold.
//
// The MinHash method (minhash.go) takes over for one file of 16 MB or more, or of 256 MB if
// its lines are short. It compares the sets of their word 3-grams (character 3-grams for short
// lines) by Jaccard similarity. Every match is checked exactly. A pair at the threshold is found
// 99 times in 100, and a closer one more surely; see lsh.BucketLeaders for pairs that are mostly
// boilerplate. It reads the file twice, and holds about 100 bytes a line besides the 3-grams of
// the lines that wait to be compared with a later one.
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
	k         int
	gram      int // words or characters in a term; 0 for the method's default
	method    string
	words     bool
	chain     bool
	csv       bool
	files     []string
}

func parseFlags(args []string, stderr io.Writer) (*config, error) {
	var c config
	flags := flag.NewFlagSet("neardup", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Float64Var(&c.threshold, "threshold", 0,
		"least similarity that counts, up to 1 (default 0.8 for one file, 0.3 for two)")
	flags.IntVar(&c.k, "k", 1, "matches to list for each line, given two files")
	flags.IntVar(&c.gram, "gram", 0,
		"characters or words in a term (default 3, or 1 for the exact method's -words)")
	flags.StringVar(&c.method, "method", "auto", "exact, minhash, or auto to choose by file size")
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
	case !slices.Contains([]string{"auto", "exact", "minhash"}, c.method):
		return nil, errors.New("-method must be auto, exact or minhash")
	case twoFiles && c.method == "minhash":
		return nil, errors.New("-method minhash takes one file")
	}
	return &c, nil
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	c, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	if len(c.files) == 2 {
		return matchFiles(ctx, c, stdout)
	}
	if c.method == "exact" {
		return groupExactly(ctx, c, stdout)
	}
	shape, err := inspect(c.files[0])
	switch {
	case err != nil:
		return err
	case c.method == "auto" && !shape.large():
		return groupExactly(ctx, c, stdout)
	case !shape.regular:
		return errors.New("-method minhash reads its file twice, so it cannot take a pipe")
	}
	return groupByMinHash(ctx, c, shape, stdout)
}

// fileShape is what the choice of method depends on.
type fileShape struct {
	regular   bool // it can be read again; if not, the rest is unknown
	bytes     int64
	longLines bool // like documents, and not like names
}

// large reports whether the exact method would take too long or too much memory. Long lines
// come to that sooner, as nearly every pair of them shares some 3-grams.
func (s fileShape) large() bool {
	return s.bytes >= 256<<20 || s.longLines && s.bytes >= 16<<20
}

// inspect judges a file by its size and its first lines.
func inspect(name string) (fileShape, error) {
	const sampleLines, longLine = 10_000, 200
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return fileShape{}, err
	}
	count := 0
	size := 0
	for lines, err := range readBlocks(name) {
		if err != nil {
			return fileShape{}, err
		}
		for _, l := range lines {
			count++
			size += len(l.text)
		}
		if size >= sampleLines*longLine || count >= sampleLines {
			break
		}
	}
	return fileShape{regular: true, bytes: info.Size(), longLines: size >= count*longLine}, nil
}
