package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// classification is the outcome of giving each article the group of its nearest
// other article.
type classification struct {
	Accuracy   float64    // the share of all articles that get their own group
	Unanswered int        // articles for which the search found no neighbour
	confusion  *mat.Dense // articles of the row's group whose neighbour is in the column's
}

// classify gives each article the group of its nearest other article, by any searcher whose rows
// are the articles. The options go to its searches.
func (n *newsgroups) classify(
	ctx context.Context, s nn.Searcher, opts ...nn.Option,
) (classification, error) {
	classifier, err := nn.NewClassifier(s, n.groups, 1)
	if err != nil {
		return classification{}, err
	}
	e, err := classifier.LeaveOneOut(ctx, opts...)
	if err != nil {
		return classification{}, err
	}
	// The evaluation lists only the labels that occur, while the figure names every group.
	confusion := mat.NewDense(len(n.Names), len(n.Names), nil)
	for a, row := range e.Confusion {
		for b, articles := range row {
			confusion.Set(e.Labels[a], e.Labels[b], float64(articles))
		}
	}
	return classification{Accuracy: e.Accuracy, Unanswered: e.Unanswered, confusion: confusion}, nil
}

// classifyExactly searches x, which is the articles or a projection of them.
func (n *newsgroups) classifyExactly(
	ctx context.Context, m similarity.Metric, x mat.Matrix,
) (classification, error) {
	index, err := nn.NewIndex(ctx, m, x)
	if err != nil {
		return classification{}, err
	}
	return n.classify(ctx, index)
}
