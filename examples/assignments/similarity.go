package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/similarity"
)

// similarityResult is part 1 of the similarity handout.
type similarityResult struct {
	News    *newsgroups
	Metrics []metricResult
	Best    metricResult // the first with the best accuracy

	// RelatedShare is the share of all pairs of groups that are on one subject.
	RelatedShare float64
}

type metricResult struct {
	Name, File string
	Accuracy   float64
	OwnFirst   int         // groups that are more like themselves than like any other
	Pairs      []groupPair // the most similar
	Related    int         // how many of those are on one subject

	metric similarity.Metric
	means  *mat.Dense
}

type groupPair struct {
	A, B    string
	Mean    float64
	Related bool
}

func (s *study) compareMetrics(ctx context.Context) (*similarityResult, error) {
	r := &similarityResult{News: s.News, Metrics: []metricResult{
		{Name: "Jaccard", File: "group-means-jaccard.png", metric: similarity.Jaccard{}},
		{Name: "L2", File: "group-means-l2.png", metric: similarity.L2{}},
		{Name: "cosine", File: "group-means-cosine.png", metric: similarity.Cosine{}},
	}}
	for i := range s.progress.steps("group means", len(r.Metrics)) {
		m := &r.Metrics[i]
		var err error
		if m.means, err = similarity.GroupMeans(ctx, m.metric, s.News.counts, s.News.groups); err != nil {
			return nil, err
		}
		c, err := s.News.classifyExactly(ctx, m.metric, s.News.counts)
		if err != nil {
			return nil, err
		}
		pairs := rankPairs(m.means, s.News.Names)
		m.Accuracy, m.OwnFirst, m.Pairs = c.Accuracy, ownFirst(m.means), pairs[:min(5, len(pairs))]
		m.Related, r.RelatedShare = countRelated(m.Pairs), float64(countRelated(pairs))/float64(len(pairs))
	}
	r.Best = slices.MaxFunc(r.Metrics, func(a, b metricResult) int { return cmp.Compare(a.Accuracy, b.Accuracy) })
	return r, nil
}

func ownFirst(means *mat.Dense) (groups int) {
	for a := range means.RawMatrix().Rows {
		others := slices.Delete(mat.Row(nil, a, means), a, a+1)
		if means.At(a, a) > floats.Max(others) {
			groups++
		}
	}
	return groups
}

// rankPairs returns the pairs of different groups, the most similar first.
func rankPairs(means *mat.Dense, names []string) (pairs []groupPair) {
	for a := range names {
		for b := a + 1; b < len(names); b++ {
			pairs = append(pairs, groupPair{names[a], names[b], means.At(a, b), subject(names[a]) == subject(names[b])})
		}
	}
	slices.SortStableFunc(pairs, func(p, q groupPair) int { return cmp.Compare(q.Mean, p.Mean) })
	return pairs
}

// subject is the first part of a group's name, except that Usenet spreads religion
// over three hierarchies.
func subject(name string) string {
	if strings.Contains(name, "religion") || strings.Contains(name, "atheism") {
		return "religion"
	}
	first, _, _ := strings.Cut(name, ".")
	return first
}

func countRelated(pairs []groupPair) (related int) {
	for _, p := range pairs {
		if p.Related {
			related++
		}
	}
	return related
}

func (r *similarityResult) figures() (figures []figure) {
	for _, m := range r.Metrics {
		figures = append(figures, figure{m.File, chart.Figure{
			Title: "Mean " + m.Name + " similarity between the articles of two groups",
			Note:  r.News.note(),
			Body: chart.HeatMap{
				Values: m.means, Rows: r.News.Names, Cols: r.News.Names, RowLabel: "group A", ColLabel: "group B",
				Scale: chart.Axis{Label: "mean " + m.Name + " similarity"},
			},
		}})
	}
	return figures
}
