package main

// The leverage handout. A row's leverage score is its squared length in an orthonormal basis of the
// columns. The handout estimates the scores cheaply: a sketch of c1 rows gives a nearly orthonormal
// basis, and a Gaussian projection to c2 columns nearly keeps the rows' lengths in it.
//
// This file measures how good the estimates are, by β: the largest ratio of an estimate to its
// score over the smallest. leverage_sampling.go uses them to choose the rows of a fit.

import (
	"context"
	"fmt"
	"math"
	"slices"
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

// approximateLeverage works through the leverage handout.
func (s *study) approximateLeverage(ctx context.Context) (*leverageResult, error) {
	train := s.Songs.Train
	exact, err := leverage.Exact{QR: true}.Scores(ctx, train.xy)
	if err != nil {
		return nil, err
	}
	beta, err := s.measureBeta(ctx, train.xy, exact)
	if err != nil {
		return nil, err
	}
	sampled, err := s.sampleRows(ctx)
	if err != nil {
		return nil, err
	}
	return &leverageResult{
		Songs:          s.Songs,
		Trials:         s.trials,
		Sum:            floats.Sum(exact),
		Median:         outcomes(exact).Median(),
		Largest:        floats.Max(exact),
		Beta:           beta,
		Sampling:       sampled,
		FormulaExample: speedUpFormula(100_000, 90),
		FormulaHere:    speedUpFormula(float64(train.Rows()), float64(train.Features())),
	}, nil
}

// speedUpFormula is the handout's estimate of the time of exact scores over that of
// approximate ones: nd² / ((dn + d³) ln n).
func speedUpFormula(n, d float64) float64 { return n * d * d / ((d*n + d*d*d) * math.Log(n)) }

// rememberedSketch is a Sketcher for one matrix, which it sketches only once. The
// sketch is most of the work, and one can serve every c2 of a trial.
type rememberedSketch struct {
	sketch.Sketcher
	result *mat.Dense
}

// Sketch implements sketch.Sketcher.
func (r *rememberedSketch) Sketch(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	var err error
	if r.result == nil {
		r.result, err = r.Sketcher.Sketch(ctx, x)
	}
	return r.result, err
}

// betaGrid is the mean β for each c1, a row, and each c2, a column.
type betaGrid struct {
	C1, C2 []int
	Means  [][]float64 // over the trials
	ByC1   []float64   // the mean of each row
	ByC2   []float64   // and of each column

	// AlongC1 and AlongC2 are the largest of ByC1 or ByC2 over the smallest.
	AlongC1, AlongC2 float64
}

// measureBeta compares the handout's estimates with the exact scores of xy.
func (s *study) measureBeta(
	ctx context.Context, xy mat.Matrix, exact []float64,
) (*betaGrid, error) {
	rows, cols := len(sketchSizes), len(projectionSizes)
	means := mat.NewDense(rows, cols, nil)
	for step := range s.progress.steps("approximate scores", s.trials*rows) {
		i := step % rows                   // a step is one row of the grid, in one trial
		firstSeed := uint64(step*cols + 1) // each cell of each trial has its own
		sketcher := &rememberedSketch{Sketcher: sketch.DCT{Rows: sketchSizes[i], Seed: firstSeed}}
		for j, c2 := range projectionSizes {
			estimator := leverage.Approximate{
				Sketcher: sketcher, ProjectionDim: c2, Seed: firstSeed + uint64(j),
			}
			approx, err := estimator.Scores(ctx, xy)
			if err != nil {
				return nil, err
			}
			beta, err := leverage.Beta(exact, approx)
			if err != nil {
				return nil, err
			}
			means.RawRowView(i)[j] += beta / float64(s.trials)
		}
	}
	return newBetaGrid(means), nil
}

// newBetaGrid adds the margins, which show whether c1 or c2 matters more.
func newBetaGrid(means *mat.Dense) *betaGrid {
	g := &betaGrid{C1: sketchSizes, C2: projectionSizes}
	for i := range g.C1 {
		g.Means = append(g.Means, means.RawRowView(i))
		g.ByC1 = append(g.ByC1, outcomes(means.RawRowView(i)).Mean())
	}
	for j := range g.C2 {
		g.ByC2 = append(g.ByC2, outcomes(mat.Col(nil, j, means)).Mean())
	}
	g.AlongC1 = floats.Max(g.ByC1) / floats.Min(g.ByC1)
	g.AlongC2 = floats.Max(g.ByC2) / floats.Min(g.ByC2)
	return g
}

func (r *leverageResult) figures() []figure {
	return []figure{r.betaFigure(), r.Sampling.figure(r.Songs, r.Trials)}
}

// betaFigure draws the grid. Its scale is logarithmic, as a small c2 gives a far larger β.
func (r *leverageResult) betaFigure() figure {
	return figure{"leverage-beta.png", chart.Figure{
		Title: fmt.Sprintf("Mean β of approximate leverage scores over %d trials", r.Trials),
		Note:  r.Songs.note(),
		Body: chart.HeatMap{
			Values:   mat.NewDense(len(r.Beta.C1), len(r.Beta.C2), slices.Concat(r.Beta.Means...)),
			Rows:     numerals(r.Beta.C1),
			Cols:     numerals(r.Beta.C2),
			RowLabel: "c1, rows of the DCT sketch",
			ColLabel: "c2, size of the Gaussian projection",
			Scale: chart.Axis{
				Label: "mean β (log scale; 1 is exact)", Log: true, Include: []float64{1},
			},
			Cell: significant,
		},
	}}
}

// numerals writes each number in decimal.
func numerals(numbers []int) (text []string) {
	for _, n := range numbers {
		text = append(text, strconv.Itoa(n))
	}
	return text
}
