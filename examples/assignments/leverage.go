package main

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// The handout's grid of sketch sizes c1 and projection sizes c2.
var (
	sketchSizes     = []int{500, 1000, 1500, 2000}
	projectionSizes = []int{5, 10, 20, 40}
)

// leverageResult is the leverage handout.
type leverageResult struct {
	Songs  *songs
	Trials int

	Sum, Median, Largest float64 // of the exact scores of [X y]
	Beta                 *betaGrid
	Sampling             *sampling

	// The handout's formula for the speed-up, at its example's size and at this one.
	FormulaExample, FormulaHere float64
}

func (s *study) approximateLeverage(ctx context.Context) (*leverageResult, error) {
	train := s.Songs.Train
	exact, err := leverage.Exact{}.Scores(ctx, train.xy)
	if err != nil {
		return nil, err
	}
	r := &leverageResult{
		Songs: s.Songs, Trials: s.trials,
		Sum: floats.Sum(exact), Median: sample(exact).Median(), Largest: floats.Max(exact),
		FormulaExample: speedUpFormula(100_000, 90),
		FormulaHere:    speedUpFormula(float64(train.Rows()), float64(train.Features())),
	}
	if r.Beta, err = s.measureBeta(ctx, train.xy, exact); err != nil {
		return nil, err
	}
	r.Sampling, err = s.sampleRows(ctx)
	return r, err
}

func speedUpFormula(n, d float64) float64 { return n * d * d / ((d*n + d*d*d) * math.Log(n)) }

// rememberedSketch is a Sketcher for one matrix, which it sketches only once. The
// sketch is most of the work, and one can serve every c2 of a trial.
type rememberedSketch struct {
	sketch.Sketcher
	result *mat.Dense
}

// Sketch implements sketch.Sketcher.
func (r *rememberedSketch) Sketch(ctx context.Context, x mat.Matrix) (_ *mat.Dense, err error) {
	if r.result == nil {
		r.result, err = r.Sketcher.Sketch(ctx, x)
	}
	return r.result, err
}

// betaGrid is the mean β for each c1, a row, and each c2, a column.
type betaGrid struct {
	C1, C2 []int
	Means  [][]float64
	ByC1   []float64 // the mean of each row
	ByC2   []float64 // and of each column

	// AlongC1 and AlongC2 are the largest of ByC1 or ByC2 over the smallest.
	AlongC1, AlongC2 float64
}

func (s *study) measureBeta(ctx context.Context, xy mat.Matrix, exact []float64) (*betaGrid, error) {
	rows, cols := len(sketchSizes), len(projectionSizes)
	g := &betaGrid{C1: sketchSizes, C2: projectionSizes, ByC1: make([]float64, rows), ByC2: make([]float64, cols)}
	for range rows {
		g.Means = append(g.Means, make([]float64, cols))
	}
	var sketcher *rememberedSketch
	for step := range s.progress.steps("approximate scores", s.trials*rows*cols) {
		i, j, seed := step/cols%rows, step%cols, uint64(step+1)
		if j == 0 {
			sketcher = &rememberedSketch{Sketcher: sketch.DCT{Rows: g.C1[i], Seed: seed}}
		}
		approx, err := leverage.Approximate{Sketcher: sketcher, ProjectionDim: g.C2[j], Seed: seed}.Scores(ctx, xy)
		if err != nil {
			return nil, err
		}
		beta, err := leverage.Beta(exact, approx)
		if err != nil {
			return nil, err
		}
		share := beta / float64(s.trials)
		g.Means[i][j] += share
		g.ByC1[i] += share / float64(cols)
		g.ByC2[j] += share / float64(rows)
	}
	g.AlongC1, g.AlongC2 = floats.Max(g.ByC1)/floats.Min(g.ByC1), floats.Max(g.ByC2)/floats.Min(g.ByC2)
	return g, nil
}

func (r *leverageResult) figures() []figure {
	means := mat.NewDense(len(r.Beta.C1), len(r.Beta.C2), nil)
	for i, row := range r.Beta.Means {
		means.SetRow(i, row)
	}
	return []figure{{"leverage-beta.png", chart.Figure{
		Title: fmt.Sprintf("Mean β of approximate leverage scores over %d trials", r.Trials),
		Note:  r.Songs.note(),
		Body: chart.HeatMap{
			Values: means, Rows: numerals(r.Beta.C1), Cols: numerals(r.Beta.C2),
			RowLabel: "c1, rows of the DCT sketch", ColLabel: "c2, size of the Gaussian projection",
			Scale: chart.Axis{Label: "mean β (log scale; 1 is exact)", Log: true, Include: []float64{1}},
			Cell:  significant,
		},
	}}, r.Sampling.figure(r.Songs, r.Trials)}
}

func numerals(numbers []int) (text []string) {
	for _, n := range numbers {
		text = append(text, strconv.Itoa(n))
	}
	return text
}
