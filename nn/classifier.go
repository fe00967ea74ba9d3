package nn

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// Classifier predicts the commonest label among a vector's k nearest
// neighbours. A tied vote goes to the label with the nearer neighbour. It is
// safe for concurrent use if its Searcher is.
type Classifier[L comparable] struct {
	searcher Searcher
	k        int
	classes  []L       // the distinct labels, in order of first appearance
	number   map[L]int // a label's place in classes
	classOf  []int     // that place for the label of each ID
}

// NewClassifier returns a classifier in which the row with ID i has labels[i].
// A neighbour whose ID has no label gives an error wrapping highdim.ErrUnknownID.
func NewClassifier[L comparable](s Searcher, labels []L, k int) (*Classifier[L], error) {
	if errs.IsNil(s) {
		return nil, errs.Inputf("the searcher is nil")
	}
	if k < 1 {
		return nil, errs.Inputf("k is %d: it must be at least 1", k)
	}
	c := &Classifier[L]{searcher: s, k: k, number: map[L]int{}}
	var err error
	c.classOf, c.classes, err = numberLabels(labels, c.number, nil)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// check refuses a nil or zero Classifier.
func (c *Classifier[L]) check() error {
	if c == nil || c.searcher == nil {
		return errs.Inputf("the classifier was not made by NewClassifier")
	}
	return nil
}

// numberLabels returns each label's place in classes, and classes with the new labels appended. It
// adds those to number too.
func numberLabels[L comparable](labels []L, number map[L]int, classes []L) ([]int, []L, error) {
	places := make([]int, len(labels))
	for i, label := range labels {
		// An interface type satisfies comparable, but a map panics if the value in it is, say, a slice.
		if !reflect.ValueOf(&labels[i]).Elem().Comparable() {
			return nil, nil, errs.Inputf("label %d is a %T, which cannot be compared", i, label)
		}
		if _, ok := number[label]; !ok {
			number[label] = len(classes)
			classes = append(classes, label)
		}
		place, ok := number[label]
		if !ok { // a NaN is never found again
			return nil, nil, errs.Inputf("label %d is %v, which does not equal itself", i, label)
		}
		places[i] = place
	}
	return places, classes, nil
}

// Prediction is a classifier's answer. OK is false if the search found no
// neighbour, which a hashing index or an option can cause.
type Prediction[L comparable] struct {
	Label L
	OK    bool
}

// Predict classifies one vector.
func (c *Classifier[L]) Predict(
	ctx context.Context, q mat.Vector, opts ...Option,
) (Prediction[L], error) {
	if err := c.check(); err != nil {
		return Prediction[L]{}, err
	}
	hits, err := c.searcher.Search(ctx, q, c.k, opts...)
	if err != nil {
		return Prediction[L]{}, err
	}
	return c.vote(hits)
}

// PredictBatch classifies each row of queries.
func (c *Classifier[L]) PredictBatch(
	ctx context.Context, queries mat.Matrix, opts ...Option,
) ([]Prediction[L], error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	lists, err := c.searcher.SearchBatch(ctx, queries, c.k, opts...)
	if err != nil {
		return nil, err
	}
	return c.voteAll(lists)
}

// voteAll is vote for each list.
func (c *Classifier[L]) voteAll(lists [][]Neighbor) ([]Prediction[L], error) {
	predictions := make([]Prediction[L], len(lists))
	for i, hits := range lists {
		p, err := c.vote(hits)
		if err != nil {
			return nil, err
		}
		predictions[i] = p
	}
	return predictions, nil
}

// vote returns the commonest label among hits, which are best first.
func (c *Classifier[L]) vote(hits []Neighbor) (Prediction[L], error) {
	votes := make(map[int]int, 8) // by class
	for _, h := range hits {
		if err := c.checkID(h.ID); err != nil {
			return Prediction[L]{}, err
		}
		votes[c.classOf[h.ID]]++
	}
	var p Prediction[L]
	most := 0
	for _, h := range hits {
		class := c.classOf[h.ID]
		if votes[class] > most { // so a tie stays with the nearer neighbour
			p = Prediction[L]{Label: c.classes[class], OK: true}
			most = votes[class]
		}
	}
	return p, nil
}

// checkID refuses an ID that has no label, such as that of a row added later.
func (c *Classifier[L]) checkID(id int) error {
	if id < 0 || id >= len(c.classOf) {
		return fmt.Errorf("%w: %d has no label among the %d given",
			highdim.ErrUnknownID, id, len(c.classOf))
	}
	return nil
}

// Evaluation compares predictions with the true labels.
type Evaluation[L comparable] struct {
	// Labels names the rows and columns of Confusion, in order of first
	// appearance in the classifier's labels and then in the true ones.
	Labels []L
	// Confusion[a][b] counts the rows with true label a that were predicted b.
	Confusion [][]int
	// Unanswered counts the rows without a prediction. They are not in
	// Confusion, and count as wrong.
	Unanswered int
	// Accuracy is the share of all rows that were predicted right, or 0 of none.
	Accuracy float64
}

// Evaluate classifies the rows of queries, whose true labels are given.
func (c *Classifier[L]) Evaluate(
	ctx context.Context, queries mat.Matrix, labels []L, opts ...Option,
) (*Evaluation[L], error) {
	predictions, err := c.PredictBatch(ctx, queries, opts...)
	if err != nil {
		return nil, err
	}
	return c.compare(predictions, labels)
}

// LeaveOneOut classifies each stored row by the others. If rows have been
// removed or given IDs with gaps, the Searcher needs an IDs method like
// [Index.IDs].
func (c *Classifier[L]) LeaveOneOut(ctx context.Context, opts ...Option) (*Evaluation[L], error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	lists, err := c.searcher.Graph(ctx, c.k, opts...)
	if err != nil {
		return nil, err
	}
	predictions, err := c.voteAll(lists)
	if err != nil {
		return nil, err
	}
	truth := make([]L, len(c.classOf))
	for id, class := range c.classOf {
		truth[id] = c.classes[class]
	}
	// The graph has a list for each row that is held, so the labels of other IDs must go.
	if lister, ok := c.searcher.(interface{ IDs() []int }); ok {
		var held []L
		for _, id := range lister.IDs() {
			if err := c.checkID(id); err != nil {
				return nil, err
			}
			held = append(held, truth[id])
		}
		truth = held
	}
	return c.compare(predictions, truth)
}

// compare counts each prediction against the true label beside it.
func (c *Classifier[L]) compare(predictions []Prediction[L], truth []L) (*Evaluation[L], error) {
	if len(truth) != len(predictions) {
		return nil, errs.Inputf("%d labels for %d rows", len(truth), len(predictions))
	}
	// True labels may be new. They are numbered in copies, as other calls may be using c.
	actual, classes, err := numberLabels(truth, maps.Clone(c.number), slices.Clone(c.classes))
	if err != nil {
		return nil, err
	}
	if err := memory.Fits("the confusion matrix", len(classes), len(classes), 8); err != nil {
		return nil, err
	}
	e := &Evaluation[L]{Labels: classes, Confusion: make([][]int, len(classes))}
	for a := range e.Confusion {
		e.Confusion[a] = make([]int, len(classes))
	}
	right := 0
	for i, p := range predictions {
		if !p.OK {
			e.Unanswered++
			continue
		}
		e.Confusion[actual[i]][c.number[p.Label]]++
		if p.Label == truth[i] {
			right++
		}
	}
	e.Accuracy = float64(right) / float64(max(1, len(truth)))
	return e, nil
}
