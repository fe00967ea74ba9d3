package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func init() {
	// This and the next time the fit too.
	trials["robust"] = func(ctx context.Context, t *trial) {
		x, y := t.Matrix("x"), t.Values("y")
		var in *leverage.Inference
		t.Time(func() { in = must(fitModel(ctx, x, y).Robust(ctx, x, y, leverage.HC3)) })
		t.answerStdErrs(in)
	}
	trials["clustered"] = func(ctx context.Context, t *trial) {
		x, y := t.Matrix("x"), t.Values("y")
		groups := make([]int, len(y))
		for i, group := range t.Values("groups") {
			groups[i] = int(group)
		}
		var in *leverage.Inference
		t.Time(func() { in = must(fitModel(ctx, x, y).Clustered(ctx, x, y, groups)) })
		t.answerStdErrs(in)
	}
	// Only the intervals are timed. The answer has each row's four bounds, the mean's first.
	trials["intervals"] = func(ctx context.Context, t *trial) {
		x, y := t.Matrix("x"), t.Values("y")
		m := fitModel(ctx, x, y)
		in := &m.Inference
		if t.Text("errors") == "HC3" {
			in = must(m.Robust(ctx, x, y, leverage.HC3))
		}
		var predictions []leverage.Prediction
		t.Time(func() { predictions = must(in.Intervals(ctx, x, 0.95)) })
		var bounds []float64
		for _, p := range predictions {
			bounds = append(bounds, p.MeanLow, p.MeanHigh, p.Low, p.High)
		}
		t.AnswerValues(bounds)
	}
}

// fitModel fits y on x and an intercept.
func fitModel(ctx context.Context, x mat.Matrix, y []float64) *leverage.Model {
	return must(leverage.Fit(ctx, x, y, sketch.WithIntercept()))
}

// answerStdErrs records the standard error of each term, the intercept's first.
func (t *trial) answerStdErrs(in *leverage.Inference) {
	t.AnswerValues(append([]float64{in.InterceptStdErr}, in.StdErr...))
}
