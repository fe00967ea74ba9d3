// Assignments works through two course assignments with highdim's public API:
// Stanford CS168's mini-project on similarity, dimension reduction and
// locality-sensitive hashing, and RPI CSCI 6971/4971's homework on leverage
// scores. It writes their figures and a Markdown report that answers their
// questions, and prints the main numbers.
//
// Usage:
//
//	go run ./examples/assignments [-out DIR] [-newsgroups DIR] [-songs FILE] [part...]
//
// The parts are similarity, projection, lsh and leverage; the default is all.
// Data that is not given is replaced by a seeded synthetic stand-in of the same
// size, and its figures say so. docs/assignments.md says where to get the real data.
//
// Each part is a method of study, in the file of the part's name. It returns a result, which
// holds numbers and makes figures. The prose is in the part's template under report/, which reads
// the result's exported fields and methods; that is why they are exported.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"github.com/highdim-go/highdim/examples/internal/printable"
)

const usage = `usage: assignments [-out DIR] [-newsgroups DIR] [-songs FILE] [part...]

Writes the figures of both assignments and report.md. The parts are similarity,
projection, lsh and leverage; the default is all. Data that is not given is
replaced by a synthetic stand-in.

`

// config is what a run is asked to do.
type config struct {
	out        string   // the folder to write into
	newsgroups string   // the folder of articles, or "" for the stand-in
	songs      string   // the file of songs, or "" for the stand-in
	parts      []string // the names of the parts to run; none means all
	sizes
	progress progress
}

// sizes says how much work a run does. Tests use smaller ones than the handouts.
type sizes struct {
	articles, words     int // of the synthetic newsgroups
	trainRows, testRows int // of the songs, at most
	features            int // of the synthetic songs
	trials              int // of each random experiment
	plantedPoints       int // in the largest planted set
}

// handoutSizes are those of a real run.
var handoutSizes = sizes{
	articles: 1000, words: 61_067,
	trainRows: 1 << 17, testRows: 20_000, features: 90,
	trials: 10, plantedPoints: 1000,
}

func main() {
	c := config{sizes: handoutSizes}
	flag.StringVar(&c.out, "out", "out", "write into `DIR`")
	flag.StringVar(&c.newsgroups, "newsgroups", "",
		"read data50.csv, label.csv and groups.csv (or group.csv) from `DIR`")
	flag.StringVar(&c.songs, "songs", "",
		"read YearPredictionMSD from `FILE`, the UCI zip or its text")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	c.parts = flag.Args()
	// Bars would clutter a log, so only a terminal gets them.
	if term.IsTerminal(int(os.Stderr.Fd())) {
		c.progress.terminal = os.Stderr
	}
	if err := run(context.Background(), c, os.Stdout); err != nil {
		// The message may quote a file's contents.
		fmt.Fprintln(os.Stderr, "assignments:", printable.Line(err.Error()))
		os.Exit(1)
	}
}

// part is a section of the report, with the template of the same name.
type part struct {
	name      string
	run       func(*study, context.Context) (result, error)
	usesSongs bool // and not the articles
}

// parts is in the handouts' order.
var parts = []part{
	{name: "similarity", run: asPart((*study).compareMetrics)},
	{name: "projection", run: asPart((*study).reduceDimension)},
	{name: "lsh", run: asPart((*study).tryHashing)},
	{name: "leverage", run: asPart((*study).approximateLeverage), usesSongs: true},
}

// asPart hides the type of a part's result, which only its template needs to know.
func asPart[R result](
	run func(*study, context.Context) (R, error),
) func(*study, context.Context) (result, error) {
	return func(s *study, ctx context.Context) (result, error) { return run(s, ctx) }
}

// study is the data and settings that the parts work on.
type study struct {
	config
	News  *newsgroups // nil if no part needs it
	Songs *songs      // likewise
}

// run does the chosen parts, prints their summaries and writes the report.
func run(ctx context.Context, c config, stdout io.Writer) error {
	chosen, err := choose(c.parts)
	if err != nil {
		return err
	}
	s, err := newStudy(ctx, c, chosen)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.out, 0o777); err != nil {
		return err
	}
	r := report{dir: c.out, stdout: stdout, progress: c.progress}
	if err := r.write("data", s); err != nil {
		return err
	}
	for _, p := range chosen {
		res, err := p.run(s, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		if err := r.add(p.name, res); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	path := filepath.Join(c.out, "report.md")
	if err := os.WriteFile(path, r.text.Bytes(), 0o666); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "\nWrote %s and %d figures.\n", printable.Line(path), r.figures)
	return err
}

// choose returns the named parts, or all, in the handouts' order.
func choose(names []string) ([]part, error) {
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return nil, fmt.Errorf("%q is not a part: they are similarity, projection, lsh "+
				"and leverage, and flags come before them", name)
		}
	}
	var chosen []part
	for _, p := range parts {
		if len(names) == 0 || slices.Contains(names, p.name) {
			chosen = append(chosen, p)
		}
	}
	return chosen, nil
}

// newStudy reads all the data first, so that a bad file is reported at once.
func newStudy(ctx context.Context, c config, chosen []part) (*study, error) {
	s := &study{config: c}
	for _, p := range chosen {
		var err error
		switch {
		case p.usesSongs && s.Songs == nil:
			s.Songs, err = c.loadSongs(ctx)
		case !p.usesSongs && s.News == nil:
			s.News, err = c.loadNewsgroups(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// loadNewsgroups reads the articles if a folder was given, and otherwise makes them up.
func (c config) loadNewsgroups(ctx context.Context) (*newsgroups, error) {
	if c.newsgroups == "" {
		return syntheticNewsgroups(c.sizes)
	}
	return readNewsgroups(ctx, c.newsgroups)
}

// loadSongs does the same for the songs.
func (c config) loadSongs(ctx context.Context) (*songs, error) {
	if c.songs == "" {
		return syntheticSongs(c.sizes), nil
	}
	return readSongs(ctx, c.songs, uciLayout, c.sizes, c.progress)
}
