package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// writeSamples writes shards of y = 5 + 2a − 3b + 0.5c + noise, in which c has heavy
// tails, and returns their pattern.
func (regression) writeSamples(dir string) (string, error) {
	rng := rand.New(rand.NewPCG(1, 1))
	for shard, rows := range []int{30_000, 3, 0, 12_345, 57_652} {
		text := []byte("a,b,c,y\n")
		for range rows {
			a := rng.NormFloat64()
			b := 100 + rng.Float64()
			c := math.Exp(rng.NormFloat64())
			y := 5 + 2*a - 3*b + 0.5*c + rng.NormFloat64()/10
			text = fmt.Appendf(text, "%.5f,%.5f,%.5f,%.5f\n", a, b, c, y)
		}
		name := filepath.Join(dir, fmt.Sprintf("shard-%d.csv", shard))
		if err := os.WriteFile(name, text, 0o600); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, "shard-*.csv"), nil
}

// check compares a report with a fit of all the rows at once, in memory.
func (j regression) check(ctx context.Context, input string, text []byte) error {
	var got report
	if err := json.Unmarshal(text, &got); err != nil {
		return err
	}
	x, y, rows, err := j.readAll(ctx, input)
	if err != nil {
		return err
	}
	want, err := leverage.Fit(ctx, x, y, sketch.WithIntercept())
	if err != nil {
		return err
	}
	sameShape := got.Rows == int64(len(y)) && len(got.Coefficients) == len(want.Coef)
	if !sameShape || got.Rank != want.Rank || len(got.Highest) != min(j.top, len(y)) {
		return fmt.Errorf("the report does not fit %d rows and %d columns of rank %d",
			len(y), len(want.Coef), want.Rank)
	}
	scores, err := want.Scores(ctx, x)
	if err != nil {
		return err
	}
	// Both fits are right to rounding, which the condition number magnifies.
	tolerance := 1e-9 + 1e-14*want.Cond
	compare := func(what string, got, want, scale float64) {
		if !(math.Abs(got-want) <= tolerance*scale) {
			err = errors.Join(err, fmt.Errorf("%s is %v, but %v in memory", what, got, want))
		}
	}
	size := floats.Norm(y, 2)
	compare("the residual norm", got.ResidualNorm, want.ResidualNorm, size)
	// A coefficient near zero is judged by the size that would matter to the fit.
	scale := math.Abs(want.Intercept) + size/math.Sqrt(float64(len(y)))
	compare("the intercept", got.Intercept, want.Intercept, scale)
	for k, c := range got.Coefficients {
		scale := math.Abs(want.Coef[k]) + size/mat.Norm(x.ColView(k), 2)
		compare(fmt.Sprintf("the coefficient of %q", c.Column), c.Value, want.Coef[k], scale)
	}
	sorted := slices.Sorted(slices.Values(scores))
	for k, r := range got.Highest {
		i := slices.Index(rows, row{File: r.File, Line: r.Line})
		if i < 0 {
			return fmt.Errorf("%q has no row on line %d", r.File, r.Line)
		}
		what := fmt.Sprintf("the leverage of %q, line %d", r.File, r.Line)
		compare(what, r.Leverage, scores[i], scores[i])
		what = fmt.Sprintf("the leverage in place %d", k+1)
		compare(what, r.Leverage, sorted[len(y)-1-k], scores[i])
	}
	return err
}

// readAll joins the shards, which are local and have some rows, and returns the
// place of each row.
func (j regression) readAll(
	ctx context.Context, input string,
) (x *mat.Dense, y []float64, rows []row, err error) {
	files, err := filepath.Glob(input)
	if err != nil {
		return nil, nil, nil, err
	}
	var values []float64
	for _, file := range files {
		r, err := dataset.Open(file)
		if err != nil {
			return nil, nil, nil, err
		}
		t, err := dataset.ReadTable(ctx, r, dataset.WithTarget(j.target))
		if err := errors.Join(err, r.Close()); err != nil {
			return nil, nil, nil, err
		}
		for i, line := range t.Lines {
			values = append(values, mat.Row(nil, i, t.X)...)
			rows = append(rows, row{File: file, Line: line})
		}
		y = append(y, t.Y...)
	}
	if len(values) == 0 {
		return nil, nil, nil, fmt.Errorf("no local file matching %q has any rows", input)
	}
	return mat.NewDense(len(y), len(values)/len(y), values), y, rows, nil
}
