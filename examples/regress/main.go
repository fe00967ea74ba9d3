// Regress fits a linear regression to a CSV file. It prints the coefficients with plain and robust
// standard errors and the most influential rows, and plots the residuals.
//
// Usage:
//
//	go run ./examples/regress [flags] FILE
//
// It predicts the last column from the others and an intercept, unless the flags say otherwise.
// FILE may be compressed (.gz or .zip), and -h lists the flags. This fits a file with a column of
// text and some blank cells, and then applies the model to another:
//
//	go run ./examples/regress -target price -categorical town -drop-blanks -save a.model old.csv
//	go run ./examples/regress -apply a.model new.csv
//
// A row that the fit cannot determine, such as one that uses a column that was all zero, gets the
// note "undetermined" in place of a prediction.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/examples/internal/printable"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func main() {
	c, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		os.Exit(2) // parseFlags has said why
	}
	if err := run(context.Background(), c, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "regress:", printable.Line(err.Error()))
		os.Exit(1)
	}
}

// regression is a table with its fit.
type regression struct {
	file      string // its base name, for headings
	intercept bool
	table     *dataset.Table
	model     *leverage.Model
	robust    *leverage.Inference  // nil if no degree of freedom is left
	rows      []leverage.Influence // of each row of the table
}

// run applies a saved model, or else fits one and reports on it.
func run(ctx context.Context, c config, stdout io.Writer) error {
	if c.apply != "" {
		return apply(ctx, c, stdout)
	}
	r, err := fit(ctx, c)
	if err != nil {
		return err
	}
	top := r.mostInfluential(c.top)
	summary, err := r.summary(top)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(stdout, summary); err != nil {
		return err
	}
	plot := func(path string) error { return r.figure(top).Save(path) }
	save := func(path string) error { return r.save(ctx, path) }
	// A plot that cannot be written does not cost the model, nor the other way round.
	return errors.Join(write(c.save, save, stdout), write(c.plot, plot, stdout))
}

// write makes the file at path, unless that is empty, and says so.
func write(path string, create func(path string) error, stdout io.Writer) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := create(path); err != nil {
		return err
	}
	_, err := fmt.Fprintf(stdout, "\nWrote %s.\n", printable.Line(path))
	return err
}

// readTable gives the reader's advice in terms of this program's flags.
func readTable(ctx context.Context, path string, opts []dataset.Option) (*dataset.Table, error) {
	f, err := dataset.Open(path)
	if err != nil {
		return nil, err
	}
	table, err := dataset.ReadTable(ctx, f, opts...)
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, fmt.Errorf("%s: %s", path, inFlags(err.Error()))
	}
	return table, nil
}

// fit reads the table, and works out all that the summary and the plots show.
func fit(ctx context.Context, c config) (*regression, error) {
	t, err := readTable(ctx, c.file, c.reading)
	if err != nil {
		return nil, err
	}
	if len(t.Y) == 0 || len(t.Names) == 0 {
		return nil, fmt.Errorf("%s has %d complete rows and %d columns besides the target: "+
			"there is nothing to fit", c.file, len(t.Y), len(t.Names))
	}

	r := &regression{file: filepath.Base(c.file), intercept: !c.noIntercept, table: t}
	// A model keeps no rows, so each later call takes the weights again. nil weights are ones.
	weights := sketch.WithWeights(t.Weights)
	opts := []sketch.Option{weights}
	if r.intercept {
		opts = append(opts, sketch.WithIntercept())
	}
	r.model, err = leverage.Fit(ctx, t.X, t.Y, opts...)
	if err != nil {
		return nil, err
	}
	r.rows, err = r.model.Influence(ctx, t.X, t.Y, weights)
	if err != nil {
		return nil, err
	}
	switch {
	case r.model.DegreesOfFreedom == 0: // no residual is left to show the noise
	case t.Groups != nil:
		r.robust, err = r.model.Clustered(ctx, t.X, t.Y, t.Groups, weights)
	default:
		r.robust, err = r.model.Robust(ctx, t.X, t.Y, leverage.HC3, weights)
	}
	return r, err
}
