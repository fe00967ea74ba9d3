package main

import (
	"context"
	"errors"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// sampling compares fits to rows drawn by their leverage with the fit to all rows.
// All its times are in milliseconds.
type sampling struct {
	// Exact and Approximate are the handout's two algorithms. Gram is an extra: the
	// same exact scores by the library's default route.
	Exact, Approximate, Gram sampler

	FullQR, FullDefault outcomes // the times of the fit to all rows, by QR and by default
	Rank                int      // of X

	// Root mean squared test errors.
	TestRMS      float64 // of the fit to all rows, to which the others are relative
	MeanRMS      float64 // of predicting the training rows' mean for every row
	InterceptRMS float64 // of the fit to all rows with an intercept
}

// sampler is one way to get the scores, and its results at c = d, ⌈d ln d⌉ and 10d.
type sampler struct {
	Name      string
	ScoreTime outcomes // of the scores alone, over all three sizes
	Sizes     [3]sampledFits

	estimator func(seed uint64) leverage.LeverageEstimator
}

// sampledFits is the trials with samples of one size.
type sampledFits struct {
	Rows      int      // c, drawn with replacement
	Time      outcomes // of scoring, sampling and solving
	Error     outcomes // the test residual over the full fit's
	Deficient int      // samples of lower rank than X
}

// scoresByQR is the handout's exact algorithm, which has no use for a seed.
func scoresByQR(uint64) leverage.LeverageEstimator { return leverage.Exact{QR: true} }

// scoresByDefault factors XᵀX where that is accurate, which takes half of QR's arithmetic.
func scoresByDefault(uint64) leverage.LeverageEstimator { return leverage.Exact{} }

// approximateScores is the handout's equation (2) with c1 = 1500 and c2 = 12.
func approximateScores(seed uint64) leverage.LeverageEstimator {
	return leverage.Approximate{
		Sketcher: sketch.DCT{Rows: 1500, Seed: seed}, ProjectionDim: 12, Seed: seed,
	}
}

// sampleRows runs the handout's trials of sampled least squares.
func (s *study) sampleRows(ctx context.Context) (*sampling, error) {
	d := s.Songs.Train.Features()
	dLogD := int(math.Ceil(float64(d) * math.Log(float64(d))))
	fits := [3]sampledFits{{Rows: d}, {Rows: dLogD}, {Rows: 10 * d}} // each sampler gets a copy
	r := &sampling{
		Exact:       sampler{Name: "exact, by QR", Sizes: fits, estimator: scoresByQR},
		Approximate: sampler{Name: "approximate", Sizes: fits, estimator: approximateScores},
		Gram:        sampler{Name: "exact, by default", Sizes: fits, estimator: scoresByDefault},
	}
	if err := r.measureBaselines(ctx, s.Songs); err != nil {
		return nil, err
	}
	// The methods take turns, so that a busy moment slows all alike.
	for trial := range s.progress.steps("sampled fits", s.trials) {
		if err := r.timeFullFits(ctx, s.Songs.Train); err != nil {
			return nil, err
		}
		for size := range fits {
			// The two exact methods share a seed, so they draw the same rows and differ
			// only in time.
			seed := uint64(2*(trial*len(fits)+size) + 1)
			err := errors.Join(
				r.fitSample(ctx, s.Songs, &r.Exact, size, seed),
				r.fitSample(ctx, s.Songs, &r.Approximate, size, seed+1),
				r.fitSample(ctx, s.Songs, &r.Gram, size, seed),
			)
			if err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

// Methods returns the samplers in the report's order.
func (r *sampling) Methods() []*sampler { return []*sampler{&r.Exact, &r.Approximate, &r.Gram} }

// SpeedUp returns how many times as fast the approximate scores are as those by QR.
func (r *sampling) SpeedUp() float64 {
	return r.Exact.ScoreTime.Median() / r.Approximate.ScoreTime.Median()
}

// SpeedUpOverGram is SpeedUp against the default route.
func (r *sampling) SpeedUpOverGram() float64 {
	return r.Gram.ScoreTime.Median() / r.Approximate.ScoreTime.Median()
}

// measureBaselines finds the test errors that put the sampled fits' in proportion.
func (r *sampling) measureBaselines(ctx context.Context, data *songs) error {
	full, err := sketch.LeastSquares(ctx, data.Train.x, data.Train.y, sketch.WithQR())
	if err != nil {
		return err
	}
	r.Rank = full.Rank
	r.TestRMS, err = testError(ctx, full, data.Test)
	if err != nil {
		return err
	}
	// Every sampled fit's error is divided by this one, so it must be more than rounding.
	rounding := 1e-12 * floats.Norm(data.Test.y, math.Inf(1))
	if r.TestRMS <= rounding {
		return errors.New("the fit to all rows predicts the test rows exactly, " +
			"so errors relative to it have no meaning")
	}

	meanOnly := &sketch.Solution{
		Coef:      make([]float64, data.Train.Features()),
		Intercept: outcomes(data.Train.y).Mean(),
	}
	r.MeanRMS, err = testError(ctx, meanOnly, data.Test)
	if err != nil {
		return err
	}

	withIntercept, err := sketch.LeastSquares(ctx, data.Train.x, data.Train.y, sketch.WithIntercept())
	if err != nil {
		return err
	}
	r.InterceptRMS, err = testError(ctx, withIntercept, data.Test)
	return err
}

// timeFullFits adds one time of each way to fit all the rows.
func (r *sampling) timeFullFits(ctx context.Context, train examples) error {
	start := time.Now()
	if _, err := sketch.LeastSquares(ctx, train.x, train.y, sketch.WithQR()); err != nil {
		return err
	}
	r.FullQR = append(r.FullQR, millisecondsSince(start))

	start = time.Now()
	if _, err := sketch.LeastSquares(ctx, train.x, train.y); err != nil {
		return err
	}
	r.FullDefault = append(r.FullDefault, millisecondsSince(start))
	return nil
}

// fitSample adds one trial: it scores the rows of [X y], draws rows in proportion, rescales
// them and solves by QR.
func (r *sampling) fitSample(
	ctx context.Context, data *songs, method *sampler, size int, seed uint64,
) error {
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
	fit, err := sketch.Solve(ctx, rows, data.Train.x, data.Train.y, sketch.WithQR())
	if err != nil {
		return err
	}
	fits.Time = append(fits.Time, millisecondsSince(start))

	if fit.Rank < r.Rank {
		fits.Deficient++
	}
	rms, err := testError(ctx, fit, data.Test)
	if err != nil {
		return err
	}
	fits.Error = append(fits.Error, rms/r.TestRMS)
	return nil
}

// testError returns the root mean squared error of the fit's predictions.
func testError(ctx context.Context, fit *sketch.Solution, test examples) (float64, error) {
	predicted, err := fit.Predict(ctx, test.x)
	if err != nil {
		return 0, err
	}
	return floats.Distance(predicted, test.y, 2) / math.Sqrt(float64(test.Rows())), nil
}

// millisecondsSince keeps the fraction, which Duration.Milliseconds would drop.
func millisecondsSince(start time.Time) float64 { return 1000 * time.Since(start).Seconds() }
