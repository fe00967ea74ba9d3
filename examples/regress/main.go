// Regress fits a linear regression to a CSV file, prints the coefficients and the
// most influential rows, and plots leverage against residual.
//
// Usage:
//
//	go run ./examples/regress [flags] FILE
//
// It predicts the last column from the others and an intercept, unless the flags
// say otherwise. FILE may be compressed (.gz or .zip), and -h lists the flags.
// For a file with a column of text and some blank cells:
//
//	go run ./examples/regress -target median_house_value -categorical ocean_proximity -drop-blanks housing.csv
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
	file      string
	intercept bool
	table     *dataset.Table
	model     *leverage.Model
	rows      []leverage.Influence
}

func run(ctx context.Context, c config, stdout io.Writer) error {
	r, err := fit(ctx, c)
	if err != nil {
		return err
	}
	top := r.mostInfluential(c.top)
	if _, err := io.WriteString(stdout, r.summary(top)); err != nil || c.plot == "" {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.plot), 0o777); err != nil {
		return err
	}
	if err := r.figure(top).Save(c.plot); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "\nWrote %s.\n", printable.Line(c.plot))
	return err
}

func fit(ctx context.Context, c config) (*regression, error) {
	f, err := dataset.Open(c.file)
	if err != nil {
		return nil, err
	}
	table, err := dataset.ReadTable(ctx, f, c.reading...)
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, fmt.Errorf("%s: %s", c.file, inFlags(err.Error()))
	}
	if len(table.Y) == 0 || len(table.Names) == 0 {
		return nil, fmt.Errorf("%s has %d complete rows and %d columns besides the target: there is nothing to fit", c.file, len(table.Y), len(table.Names))
	}

	r := &regression{file: filepath.Base(c.file), intercept: !c.noIntercept, table: table}
	var opts []sketch.Option
	if r.intercept {
		opts = append(opts, sketch.WithIntercept())
	}
	if r.model, err = leverage.Fit(ctx, table.X, table.Y, opts...); err != nil {
		return nil, err
	}
	r.rows, err = r.model.Influence(ctx, table.X, table.Y)
	return r, err
}
