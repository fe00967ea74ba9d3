// Command beam fits a regression over sharded table files with Apache Beam, and
// lists the rows of highest leverage. README.md says how to run it on a cluster.
//
// With no flags it writes sample shards, runs on Beam's embedded Prism runner, and
// fails unless the answer agrees with a fit in memory.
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

// job describes one fit.
type job struct {
	input, target, output string
	top                   int
}

func main() {
	var j job
	flag.StringVar(&j.input, "input", "", "`pattern` of the shards, tables with the same columns (default: generated samples)")
	flag.StringVar(&j.target, "target", "y", "the `column` to predict, by name or, without a header, by position from 1")
	flag.StringVar(&j.output, "output", "", "`file` for the JSON report (default: standard output, which needs local workers)")
	flag.IntVar(&j.top, "top", 5, "how many rows of highest leverage to list")
	check := flag.Bool("check", false, "compare with a fit in memory, for local files; always done for the samples")
	flag.Parse()
	log.LogLevel = "warn"
	beam.Init() // on a worker, this does not return
	if err := run(context.Background(), j, *check); err != nil {
		fmt.Fprintln(os.Stderr, "beam:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, j job, check bool) (err error) {
	if j.top < 1 {
		return fmt.Errorf("-top is %d, not positive", j.top)
	}
	scratch, err := os.MkdirTemp("", "highdim-beam")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	if j.input == "" {
		if j.input, err = writeSamples(scratch); err != nil {
			return err
		}
		check = true
	}
	show := j.output == ""
	if show {
		j.output = filepath.Join(scratch, "report.json")
	}
	if err := beamx.Run(ctx, j.pipeline()); err != nil {
		return err
	}
	if !show && !check {
		return nil
	}
	text, err := os.ReadFile(j.output)
	if err != nil {
		return err
	}
	if show {
		fmt.Print(string(text))
	}
	if check {
		if err := j.check(ctx, text); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "The pipeline agrees with the fit in memory.")
	}
	return nil
}
