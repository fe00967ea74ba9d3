// Command beam runs one of two jobs over sharded files with Apache Beam: a regression that lists
// the rows of highest leverage (regress.go), or a search for near-duplicate lines (neardup.go).
// README.md says how to run it on a cluster.
//
// Without -input it writes sample shards, runs on Beam's embedded Prism runner, and fails unless
// the answer agrees with one computed in memory.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"
)

// job turns the shards that match a pattern into a JSON report.
type job interface {
	// pipeline returns the pipeline that writes the report to output.
	pipeline(input, output string) (*beam.Pipeline, error)

	// check compares a report with the answer computed in memory from local shards.
	check(ctx context.Context, input string, report []byte) error

	// writeSamples writes some shards into dir, and returns their pattern.
	writeSamples(dir string) (string, error)
}

// settings are the flags that both jobs take.
type settings struct {
	input, output string
	check         bool
}

func main() {
	var s settings
	var regress regression
	var neardup nearDuplicates
	name := flag.String("job", "regress", "regress or neardup")
	flag.StringVar(&s.input, "input", "", "`pattern` of the shards (default: generated samples)")
	flag.StringVar(&s.output, "output", "",
		"`file` for the JSON report (default: standard output, which needs local workers)")
	flag.BoolVar(&s.check, "check", false,
		"compare with the answer in memory, for local files; always done for the samples")
	flag.StringVar(&regress.target, "target", "y",
		"regress: the `column` to predict, by name or, without a header, by position from 1")
	flag.IntVar(&regress.top, "top", 5, "regress: how many rows of highest leverage to list")
	flag.Float64Var(&neardup.Threshold, "threshold", 0.8, "neardup: least Jaccard similarity")
	flag.IntVar(&neardup.Gram, "gram", 3, "neardup: words in a shingle")
	flag.Parse()
	log.LogLevel = "warn"
	beam.Init() // on a worker, this does not return

	err := fmt.Errorf("-job is %q, not regress or neardup", *name)
	if j, ok := map[string]job{"regress": regress, "neardup": neardup}[*name]; ok {
		err = run(context.Background(), j, s)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "beam:", err)
		os.Exit(1)
	}
}

// run runs a job on the runner that Beam's flags select, and shows or checks its report.
func run(ctx context.Context, j job, s settings) (err error) {
	scratch, err := os.MkdirTemp("", "highdim-beam")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	if s.input == "" {
		s.check = true
		s.input, err = j.writeSamples(scratch)
		if err != nil {
			return err
		}
	}
	show := s.output == ""
	if show {
		s.output = filepath.Join(scratch, "report.json")
	}

	p, err := j.pipeline(s.input, s.output)
	if err != nil {
		return err
	}
	if err := beamx.Run(ctx, p); err != nil {
		return err
	}
	if !show && !s.check {
		return nil // the report may not be a local file
	}

	report, err := os.ReadFile(s.output)
	if err != nil {
		return err
	}
	if show {
		fmt.Print(string(report))
	}
	if s.check {
		if err := j.check(ctx, s.input, report); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "The pipeline agrees with the answer in memory.")
	}
	return nil
}
