package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/top"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// Workers find functions and types by name, so all that the pipeline uses are registered.
func init() {
	register.DoFn3x1[context.Context, fileio.ReadableFile, func(block), error](&readFn{})
	register.DoFn4x1[context.Context, block, func(*summary) bool, func(row), error](&leverageFn{})
	register.Function3x2(writeReport)
	register.Function2x1(lessLeverage)
	register.Iter1[summary]()
	register.Iter1[[]row]()
	register.Emitter1[block]()
	register.Emitter1[row]()
}

// regression is the job that fits a column of tables to the others, with an intercept.
type regression struct {
	target string
	top    int // how many rows of highest leverage to list
}

// pipeline reads the shards twice, so that no row is ever stored or shuffled: once to fit, and
// once to score each row against the fit.
func (j regression) pipeline(input, output string) (*beam.Pipeline, error) {
	if j.top < 1 {
		return nil, fmt.Errorf("-top is %d, not positive", j.top)
	}
	p, s := beam.NewPipelineWithRoot()
	files := fileio.MatchFiles(s, input, fileio.MatchEmptyDisallow())
	read := func(s beam.Scope) beam.PCollection {
		spread := beam.Reshuffle(s, files) // over the workers
		return beam.ParDo(s, &readFn{Target: j.target}, fileio.ReadMatches(s, spread))
	}
	fit := beam.Combine(s, &fitFn{}, read(s.Scope("first pass")))
	blocks := read(s.Scope("second pass"))
	rows := beam.ParDo(s, &leverageFn{Top: j.top}, blocks, beam.SideInput{Input: fit})
	highest := top.Largest(s, rows, j.top, lessLeverage)
	textio.Write(s, output, beam.ParDo(s, writeReport, fit, beam.SideInput{Input: highest}))
	return p, nil
}

// block is some consecutive rows of one shard.
type block struct {
	File  string
	Names []string
	X, Y  []float64 // X is row-major
	Lines []int     // of each row, in the file
}

func (b block) matrix() *mat.Dense { return mat.NewDense(len(b.Y), len(b.Names), b.X) }

// readFn cuts a shard into blocks.
type readFn struct{ Target string }

func (f *readFn) ProcessElement(
	ctx context.Context, file fileio.ReadableFile, emit func(block),
) (err error) {
	const blockRows = 4096
	r, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	for t, err := range dataset.ReadTableBlocks(ctx, r, blockRows, dataset.WithTarget(f.Target)) {
		if err == nil && len(t.Y) > 0 && len(t.Names) == 0 {
			err = errors.New("the target is the only column")
		}
		if err != nil {
			return fmt.Errorf("%q: %w", file.Metadata.Path, err)
		}
		if len(t.Y) == 0 { // still emitted, so that input with no rows at all is an error
			emit(block{File: file.Metadata.Path})
		} else {
			emit(block{file.Metadata.Path, t.Names, mat.DenseCopyOf(t.X).RawMatrix().Data, t.Y, t.Lines})
		}
	}
	return nil
}

// row is one row's place and its standing in the fit.
type row struct {
	File     string  `json:"file"`
	Line     int     `json:"line"`
	Leverage float64 `json:"leverage"`
	Residual float64 `json:"residual"`
}

// byLeverage puts the highest leverage first, and breaks ties by place.
func byLeverage(a, b row) int {
	return cmp.Or(cmp.Compare(b.Leverage, a.Leverage), cmp.Compare(a.File, b.File), a.Line-b.Line)
}

func lessLeverage(a, b row) bool { return byLeverage(a, b) > 0 }

// leverageFn emits the Top rows of highest leverage in each block.
type leverageFn struct {
	Top   int
	model *leverage.Model // solved once for each instance
}

func (f *leverageFn) ProcessElement(
	ctx context.Context, b block, side func(*summary) bool, emit func(row),
) (err error) {
	if f.model == nil {
		var fit summary
		if !side(&fit) || !fit.Read {
			return nil // the first pass has failed, and reports why
		}
		f.model, err = leverage.FitAccumulated(ctx, fit.Rows, sketch.WithIntercept())
		if err != nil {
			return err
		}
	}
	if len(b.Y) == 0 {
		return nil
	}
	influence, err := f.model.Influence(ctx, b.matrix(), b.Y)
	if err != nil {
		return err
	}
	rows := make([]row, len(influence))
	for i, in := range influence {
		rows[i] = row{b.File, b.Lines[i], in.Leverage, in.Residual}
	}
	slices.SortFunc(rows, byLeverage)
	for _, r := range rows[:min(f.Top, len(rows))] {
		emit(r)
	}
	return nil
}

// report is the pipeline's output.
type report struct {
	Rows         int64         `json:"rows"`
	Rank         int           `json:"rank"`
	ResidualNorm float64       `json:"residual_norm"`
	Intercept    float64       `json:"intercept"`
	Coefficients []coefficient `json:"coefficients"`
	Highest      []row         `json:"highest_leverage"`
}

type coefficient struct {
	Column string  `json:"column"`
	Value  float64 `json:"value"`
}

// writeReport solves the fit and returns the report as JSON, or nothing if the first pass failed.
func writeReport(ctx context.Context, fit summary, side func(*[]row) bool) (string, error) {
	var highest []row
	side(&highest) // an iterator, as a failed pass leaves it without a value
	if !fit.Read {
		return "", nil
	}
	sol, err := fit.Rows.Solve(ctx, sketch.WithIntercept())
	if err != nil {
		return "", err
	}
	r := report{
		Rank:         sol.Rank,
		ResidualNorm: sol.ResidualNorm,
		Intercept:    sol.Intercept,
		Highest:      highest,
	}
	r.Rows, _ = fit.Rows.Dims()
	for j, name := range fit.Names {
		r.Coefficients = append(r.Coefficients, coefficient{name, sol.Coef[j]})
	}
	text, err := json.MarshalIndent(r, "", "  ")
	return string(text), err
}
