package main

// Part 1 of the similarity handout: the mean similarity between the articles of each two groups,
// under three metrics. A good metric finds a group most like itself, and then like the groups on
// related topics.

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/examples/internal/printable"
	"github.com/highdim-go/highdim/similarity"
)

// topPairs is how many pairs of groups the report lists for each metric.
const topPairs = 5

// similarityResult is part 1 of the similarity handout.
type similarityResult struct {
	News    *newsgroups
	Metrics []metricResult
	Best    metricResult // the first with the best accuracy

	// RelatedShare is the share of all pairs of groups that have a topic in common.
	RelatedShare float64
}

// metricResult is what one metric says of the groups.
type metricResult struct {
	Name, File string  // of the metric, and of its heat map
	Accuracy   float64 // of the nearest-neighbour classifier

	// OwnFirst counts the groups that are more like themselves than like any other, as
	// the heat map shows them. OwnFirstStrict does not pair an article with itself.
	OwnFirst, OwnFirstStrict int

	Pairs   []groupPair // the most similar
	Related int         // how many of those have a topic in common

	metric similarity.Metric
	means  *mat.Dense // entry (A, B) is the mean over the pairs of an article of A and one of B
}

// groupPair is two different groups and the mean similarity of their articles.
type groupPair struct {
	A, B  string
	Mean  float64
	Topic string // what they have in common, as Markdown, or ""
}

// compareMetrics works through part 1.
func (s *study) compareMetrics(ctx context.Context) (*similarityResult, error) {
	r := &similarityResult{News: s.News, Metrics: []metricResult{
		{Name: "Jaccard", File: "group-means-jaccard.png", metric: similarity.Jaccard{}},
		{Name: "L2", File: "group-means-l2.png", metric: similarity.L2{}},
		{Name: "cosine", File: "group-means-cosine.png", metric: similarity.Cosine{}},
	}}
	for i := range s.progress.steps("group means", len(r.Metrics)) {
		if err := r.Metrics[i].measure(ctx, s.News); err != nil {
			return nil, err
		}
	}
	r.Best = slices.MaxFunc(r.Metrics, func(a, b metricResult) int {
		return cmp.Compare(a.Accuracy, b.Accuracy)
	})
	// This is the share that a ranking by chance would give. The order does not matter to it.
	all := rankPairs(r.Best.means, s.News.Names)
	r.RelatedShare = float64(countRelated(all)) / float64(len(all))
	return r, nil
}

// measure fills in the results of m's metric.
func (m *metricResult) measure(ctx context.Context, news *newsgroups) error {
	means, err := similarity.GroupMeans(ctx, m.metric, news.counts, news.groups)
	if err != nil {
		return err
	}
	strict, err := withoutSelfPairs(means, m.metric, news)
	if err != nil {
		return err
	}
	classified, err := news.classifyExactly(ctx, m.metric, news.counts)
	if err != nil {
		return err
	}
	pairs := rankPairs(means, news.Names)

	m.means = means
	m.Accuracy = classified.Accuracy
	m.OwnFirst = ownFirst(means)
	m.OwnFirstStrict = ownFirst(strict)
	m.Pairs = pairs[:min(topPairs, len(pairs))]
	m.Related = countRelated(m.Pairs)
	return nil
}

// withoutSelfPairs returns the means with a diagonal that pairs only different articles.
// For a group of n articles that is (n²·mean − Σ similarity(x, x)) / (n² − n). A group of
// one has no such pair, and gets −Inf.
func withoutSelfPairs(means *mat.Dense, m similarity.Metric, news *newsgroups) (*mat.Dense, error) {
	sizes := make([]float64, len(news.Names))
	selfSums := make([]float64, len(news.Names))
	for article, group := range news.groups {
		row := news.counts.RowView(article)
		self, err := m.Similarity(row, row)
		if err != nil {
			return nil, err
		}
		sizes[group]++
		selfSums[group] += self
	}
	strict := mat.DenseCopyOf(means)
	for group, n := range sizes {
		mean := math.Inf(-1)
		if n > 1 {
			mean = (n*n*means.At(group, group) - selfSums[group]) / (n*n - n)
		}
		strict.Set(group, group, mean)
	}
	return strict, nil
}

// ownFirst counts the rows whose largest entry is on the diagonal alone.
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
			topic := sharedTopic(names[a], names[b])
			pairs = append(pairs, groupPair{names[a], names[b], means.At(a, b), topic})
		}
	}
	slices.SortStableFunc(pairs, func(p, q groupPair) int { return cmp.Compare(q.Mean, p.Mean) })
	return pairs
}

// topics is the partition by subject on the home page of the 20 Newsgroups data, by the start of
// a group's name. Its sixth subject is misc.forsale alone. A list made for this report could be
// bent to suit the result, so add nothing to it.
var topics = []struct{ prefix, name string }{
	{"comp.", "computers"},
	{"rec.", "recreation"},
	{"sci.", "science"},
	{"talk.politics.", "politics"},
	{"alt.atheism", "religion"},
	{"soc.religion.", "religion"},
	{"talk.religion.", "religion"},
}

// topicOf returns a group's topic, as Markdown. For other data it is the first word of the name.
func topicOf(group string) string {
	for _, topic := range topics {
		if strings.HasPrefix(group, topic.prefix) {
			return topic.name
		}
	}
	hierarchy, _, _ := strings.Cut(group, ".")
	return printable.Markdown(hierarchy)
}

// sharedTopic returns the topic of two groups, or "" if they differ in it.
func sharedTopic(a, b string) string {
	if topicOf(a) != topicOf(b) {
		return ""
	}
	return topicOf(a)
}

// countRelated returns how many of the pairs have a topic in common.
func countRelated(pairs []groupPair) (related int) {
	for _, p := range pairs {
		if p.Topic != "" {
			related++
		}
	}
	return related
}

// figures returns a heat map of each metric's means.
func (r *similarityResult) figures() (figures []figure) {
	for _, m := range r.Metrics {
		figures = append(figures, figure{m.File, chart.Figure{
			Title: "Mean " + m.Name + " similarity between the articles of two groups",
			Note:  r.News.note(),
			Body: chart.HeatMap{
				Values: m.means,
				Rows:   r.News.Names, RowLabel: "group A",
				Cols: r.News.Names, ColLabel: "group B",
				Scale: chart.Axis{Label: "mean " + m.Name + " similarity"},
			},
		}})
	}
	return figures
}
