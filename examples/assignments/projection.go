package main

// Part 2 of the similarity handout: how much accuracy the cosine nearest-neighbour classifier keeps
// when the articles are projected to d dimensions, by a Gaussian matrix.

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/projection"
	"github.com/highdim-go/highdim/similarity"
)

// dimensions is the handout's values of d.
var dimensions = []int{10, 25, 50, 100, 200, 500, 1000}

// projectionResult is part 2 of the similarity handout.
type projectionResult struct {
	News      *newsgroups
	Trials    int            // the seeds in each dimension
	Baseline  classification // with all the words
	Asymmetry asymmetry      // of the baseline's confusion matrix
	Reduced   []reduction    // for each of dimensions

	// Comparable is the dimension from which on the mean accuracy is nine tenths
	// of the baseline's or more. It is 0 if the largest falls short.
	Comparable int
	// Guaranteed is the Johnson–Lindenstrauss dimension for ε = 0.1.
	Guaranteed int
}

// reduction is the classifier's results in one dimension.
type reduction struct {
	Dim        int
	First      classification // of the first seed
	Accuracies outcomes       // of each seed
	SVD        float64        // the accuracy after a truncated SVD instead, an extra
}

// asymmetry is the two entries of a confusion matrix that are furthest from symmetry.
type asymmetry struct {
	From, To    string // two groups
	There, Back int    // the articles of From with a neighbour in To, and the other way round
}

// reduceDimension works through part 2.
func (s *study) reduceDimension(ctx context.Context) (*projectionResult, error) {
	baseline, err := s.News.classifyExactly(ctx, similarity.Cosine{}, s.News.counts)
	if err != nil {
		return nil, err
	}
	guaranteed, err := projection.Dimension(s.News.Articles(), 0.1)
	if err != nil {
		return nil, err
	}
	reduced, err := s.projectRandomly(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.projectBySVD(ctx, reduced); err != nil {
		return nil, err
	}
	return &projectionResult{
		News:       s.News,
		Trials:     s.trials,
		Baseline:   baseline,
		Asymmetry:  largestAsymmetry(baseline.confusion, s.News.Names),
		Reduced:    reduced,
		Comparable: comparableFrom(reduced, baseline.Accuracy),
		Guaranteed: int(guaranteed),
	}, nil
}

// projectRandomly classifies the articles in each dimension, with a new seed for each trial.
func (s *study) projectRandomly(ctx context.Context) ([]reduction, error) {
	reduced := make([]reduction, len(dimensions))
	for step := range s.progress.steps("projections", s.trials*len(dimensions)) {
		i := step % len(dimensions) // the dimensions take turns, so that the bar moves evenly
		c, err := s.News.classifyProjected(ctx, dimensions[i], uint64(step+1))
		if err != nil {
			return nil, err
		}
		if len(reduced[i].Accuracies) == 0 {
			reduced[i] = reduction{Dim: dimensions[i], First: c}
		}
		reduced[i].Accuracies = append(reduced[i].Accuracies, c.Accuracy)
	}
	return reduced, nil
}

// classifyProjected classifies the articles by cosine after one Gaussian projection.
func (n *newsgroups) classifyProjected(
	ctx context.Context, dim int, seed uint64,
) (classification, error) {
	p, err := projection.NewGaussian(dim, seed)
	if err != nil {
		return classification{}, err
	}
	low, err := p.Project(ctx, n.counts)
	if err != nil {
		return classification{}, err
	}
	return n.classifyExactly(ctx, similarity.Cosine{}, low)
}

// projectBySVD fills in the accuracies after a truncated SVD. One fit serves every dimension,
// as the leading components of a larger one are the smaller one. The rows get length 1 first, as
// cosines ignore length and the longest articles would otherwise rule the fit.
func (s *study) projectBySVD(ctx context.Context, reduced []reduction) error {
	unit := unitRows(s.News.counts)
	// A matrix has no more components than rows or columns.
	k := min(slices.Max(dimensions), s.News.Articles(), s.News.Words())
	const seed = 1
	svd, err := projection.FitSVD(ctx, unit, k, seed)
	if err != nil {
		return err
	}
	low, err := svd.Project(ctx, unit)
	if err != nil {
		return err
	}
	for i := range s.progress.steps("truncated SVD", len(reduced)) {
		leading := low.Slice(0, s.News.Articles(), 0, min(k, reduced[i].Dim))
		c, err := s.News.classifyExactly(ctx, similarity.Cosine{}, leading)
		if err != nil {
			return err
		}
		reduced[i].SVD = c.Accuracy
	}
	return nil
}

// unitRows returns a copy of x in which each row that is not zero has length 1.
func unitRows(x *sparse.CSR) *sparse.CSR {
	raw := x.RawMatrix()
	values := slices.Clone(raw.Data)
	for i := range raw.I {
		row := values[raw.Indptr[i]:raw.Indptr[i+1]]
		if length := floats.Norm(row, 2); length > 0 {
			floats.Scale(1/length, row)
		}
	}
	return sparse.NewCSR(raw.I, raw.J, raw.Indptr, raw.Ind, values)
}

// comparableFrom returns projectionResult.Comparable. It goes down from the largest dimension, so
// that a lucky result below a poor one does not count.
func comparableFrom(reduced []reduction, baseline float64) (dim int) {
	for _, r := range slices.Backward(reduced) {
		if r.Accuracies.Mean() < 0.9*baseline {
			break
		}
		dim = r.Dim
	}
	return dim
}

// largestAsymmetry finds the largest entry of confusion − confusionᵀ.
func largestAsymmetry(confusion *mat.Dense, names []string) asymmetry {
	var excess mat.Dense
	excess.Sub(confusion, confusion.T())
	largest := floats.MaxIdx(excess.RawMatrix().Data)
	a, b := largest/len(names), largest%len(names) // its row and column
	return asymmetry{
		From: names[a], To: names[b],
		There: int(confusion.At(a, b)), Back: int(confusion.At(b, a)),
	}
}

// figures returns the curve of accuracy, and a confusion matrix for the baseline and for the first
// seed of each dimension.
func (r *projectionResult) figures() []figure {
	// One colour scale for all the confusion matrices lets them be compared.
	most := mat.Max(r.Baseline.confusion)
	for _, d := range r.Reduced {
		most = max(most, mat.Max(d.First.confusion))
	}
	figures := []figure{
		{"accuracy-by-dimension.png", r.accuracyChart()},
		{"confusion-cosine.png", r.confusionChart("all words", r.Baseline, most)},
	}
	for _, d := range r.Reduced {
		file := fmt.Sprintf("confusion-d%d.png", d.Dim)
		space := fmt.Sprintf("d = %d", d.Dim)
		figures = append(figures, figure{file, r.confusionChart(space, d.First, most)})
	}
	return figures
}

// confusionChart draws a confusion matrix on a scale from 0 to most articles.
func (r *projectionResult) confusionChart(
	space string, c classification, most float64,
) chart.Figure {
	return chart.Figure{
		Title: fmt.Sprintf("Cosine nearest neighbours, %s: accuracy %.3f, error %.3f",
			space, c.Accuracy, 1-c.Accuracy),
		Note: r.News.note(),
		Body: chart.HeatMap{
			Values: c.confusion,
			Rows:   r.News.Names, RowLabel: "the article's group",
			Cols: r.News.Names, ColLabel: "its nearest neighbour's group",
			Scale: chart.Axis{Label: "articles", Include: []float64{0, most}},
			Cell: func(articles float64) string {
				if articles == 0 {
					return ""
				}
				return strconv.Itoa(int(articles))
			},
		},
	}
}

// accuracyChart draws both reductions against the dimension, under the baseline's level.
func (r *projectionResult) accuracyChart() chart.Figure {
	gaussian := chart.Series{
		Name: fmt.Sprintf("after a Gaussian projection: mean and standard deviation of %d seeds",
			r.Trials),
		Color: chart.Blue, Line: chart.Solid, Mark: chart.Circle,
	}
	svd := chart.Series{
		Name:  "after a truncated SVD of the articles (an extra, not in the handout)",
		Color: chart.Orange, Line: chart.Solid, Mark: chart.Square,
	}
	var ticks []float64
	for _, d := range r.Reduced {
		dim := float64(d.Dim)
		ticks = append(ticks, dim)
		svd.Add(dim, d.SVD)
		gaussian.Points = append(gaussian.Points, d.Accuracies.meanPoint(dim, d.Accuracies.StdDev()))
	}
	name := fmt.Sprintf("all %s words: %.3f", count(r.News.Words()), r.Baseline.Accuracy)
	baseline := chart.Level(name, r.Baseline.Accuracy, ticks[0], ticks[len(ticks)-1])
	return chart.Figure{
		Title: "Cosine nearest-neighbour accuracy against dimension",
		Note:  r.News.note(),
		Body: chart.Panels{{
			X:      chart.Axis{Label: "dimension d (log scale)", Log: true, Ticks: ticks},
			Y:      chart.Axis{Label: "leave-one-out accuracy", Include: []float64{0}},
			Series: []chart.Series{baseline, gaussian, svd},
		}},
	}
}
