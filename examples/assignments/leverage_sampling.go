package main

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// sampling compares fits to rows drawn by their leverage with the fit to all rows.
type sampling struct {
	Exact, Approximate sampler

	Rank     int     // of X
	TestRMS  float64 // the full fit's root mean squared test error
	FullTime sample  // milliseconds for the full fit
	Fastest  float64 // the least mean time of a sampled fit
	SpeedUp  float64 // the time of the exact scores over that of the approximate ones
}

// sampler is one way to get the scores, and its results at c = d, ⌈d ln d⌉ and 10d.
type sampler struct {
	Name      string
	ScoreTime sample // milliseconds
	Sizes     [3]sampledFits

	colour    color.Color
	estimator func(seed uint64) leverage.LeverageEstimator
}

// sampledFits is the trials with samples of one size.
type sampledFits struct {
	Rows      int
	Time      sample // milliseconds, with the scores
	Error     sample // the test residual over the full fit's
	Deficient int    // samples of lower rank than X
}

func exactScores(uint64) leverage.LeverageEstimator { return leverage.Exact{} }

// approximateScores is the handout's equation (2) with c1 = 1500 and c2 = 12.
func approximateScores(seed uint64) leverage.LeverageEstimator {
	return leverage.Approximate{Sketcher: sketch.DCT{Rows: 1500, Seed: seed}, ProjectionDim: 12, Seed: seed}
}

func (s *study) sampleRows(ctx context.Context) (*sampling, error) {
	d := s.Songs.Train.Features()
	sizes := [3]sampledFits{{Rows: d}, {Rows: int(math.Ceil(float64(d) * math.Log(float64(d))))}, {Rows: 10 * d}}
	r := &sampling{
		Exact:       sampler{Name: "exact", Sizes: sizes, estimator: exactScores, colour: chart.Blue},
		Approximate: sampler{Name: "approximate", Sizes: sizes, estimator: approximateScores, colour: chart.Orange},
		Fastest:     math.Inf(1),
	}
	// The methods take turns, so that a busy moment slows all alike.
	var seed uint64
	for range s.progress.steps("sampled fits", s.trials) {
		if err := r.fitAll(ctx, s.Songs); err != nil {
			return nil, err
		}
		for size := range sizes {
			for _, method := range r.Methods() {
				seed++
				if err := r.fitSample(ctx, s.Songs, method, size, seed); err != nil {
					return nil, err
				}
			}
		}
	}
	for size := range sizes {
		r.Fastest = min(r.Fastest, r.Exact.Sizes[size].Time.Mean(), r.Approximate.Sizes[size].Time.Mean())
	}
	r.SpeedUp = r.Exact.ScoreTime.Mean() / r.Approximate.ScoreTime.Mean()
	return r, nil
}

// Methods returns both samplers.
func (r *sampling) Methods() []*sampler { return []*sampler{&r.Exact, &r.Approximate} }

func (r *sampling) fitAll(ctx context.Context, data *songs) error {
	start := time.Now()
	fit, err := sketch.LeastSquares(ctx, data.Train.x, data.Train.y)
	if err != nil {
		return err
	}
	r.FullTime, r.Rank = append(r.FullTime, millisecondsSince(start)), fit.Rank
	rounding := 1e-12 * floats.Norm(data.Test.y, math.Inf(1))
	if r.TestRMS, err = rmsError(ctx, fit, data.Test); err == nil && r.TestRMS <= rounding {
		return errors.New("the fit to all rows predicts the test rows exactly, so errors relative to it have no meaning")
	}
	return err
}

func (r *sampling) fitSample(ctx context.Context, data *songs, method *sampler, size int, seed uint64) error {
	fits := &method.Sizes[size]
	start := time.Now()
	scores, err := method.estimator(seed).Scores(ctx, data.Train.xy)
	if err != nil {
		return err
	}
	method.ScoreTime = append(method.ScoreTime, millisecondsSince(start))
	rows, err := sketch.NewRowSampler(scores, fits.Rows, seed)
	if err != nil {
		return err
	}
	fit, err := sketch.Solve(ctx, rows, data.Train.x, data.Train.y)
	if err != nil {
		return err
	}
	fits.Time = append(fits.Time, millisecondsSince(start))

	if fit.Rank < r.Rank {
		fits.Deficient++
	}
	rms, err := rmsError(ctx, fit, data.Test)
	fits.Error = append(fits.Error, rms/r.TestRMS)
	return err
}

func rmsError(ctx context.Context, fit *sketch.Solution, test examples) (float64, error) {
	predicted, err := fit.Predict(ctx, test.x)
	if err != nil {
		return 0, err
	}
	return floats.Distance(predicted, test.y, 2) / math.Sqrt(float64(test.Rows())), nil
}

func millisecondsSince(start time.Time) float64 { return 1000 * time.Since(start).Seconds() }

// figure has a second panel without c = d, whose error flattens the rest.
func (r *sampling) figure(data *songs, trials int) figure {
	runTime := chart.Axis{Label: "mean run time with the scores (ms)", Include: []float64{0}}
	all := chart.Panel{X: runTime, Y: chart.Axis{Label: "mean relative test error (log scale)", Log: true}}
	closeUp := chart.Panel{X: runTime, Y: chart.Axis{Label: "mean relative test error, without c = d"}}
	for _, method := range r.Methods() {
		for size, fits := range method.Sizes {
			point := chart.Series{Color: method.colour, Mark: []chart.Mark{chart.Triangle, chart.Square, chart.Circle}[size]}
			point.Add(fits.Time.Mean(), fits.Error.Mean())
			point.Points[0].Label = fmt.Sprintf("c = %d", fits.Rows)
			point.Name = fmt.Sprintf("%s scores, c = %s = %d", method.Name, []string{"d", "d ln d", "10d"}[size], fits.Rows)
			if size > 0 {
				closeUp.Series = append(closeUp.Series, point)
				point.Name, point.Points = "", []chart.Point{{X: fits.Time.Mean(), Y: fits.Error.Mean()}}
			}
			all.Series = append(all.Series, point)
		}
	}
	full := chart.Series{Name: "least squares on all rows", Color: chart.Green, Mark: chart.Circle}
	full.Add(r.FullTime.Mean(), 1)
	all.Series = append(all.Series, full)
	full.Name = ""
	closeUp.Series = append(closeUp.Series, full)
	return figure{"leverage-time-error.png", chart.Figure{
		Title: fmt.Sprintf("Fits to c sampled rows: run time against test error, %d trials (c1 = 1500, c2 = 12)", trials),
		Note:  data.note(),
		Body:  chart.Panels{all, closeUp},
	}}
}
