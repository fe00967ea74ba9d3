package main

import (
	"context"
	"os"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
)

// Answer records what the timed work gave, for the case to compare with the peer's answer.
func (t *trial) Answer(x mat.Matrix) {
	if *answer == "" {
		return
	}
	f := must(os.Create(*answer))
	check(dataset.WriteNPY(context.Background(), f, x))
	check(f.Close())
}

// AnswerValues is Answer for a list of numbers, which is not empty.
func (t *trial) AnswerValues(values []float64) { t.Answer(mat.NewVecDense(len(values), values)) }

// AnswerScores is Answer for searches: each query's k scores, best first, and 0 for a hit
// that is missing. Scores do not depend on how ties are broken, and IDs do.
func (t *trial) AnswerScores(lists [][]nn.Neighbor, k int) {
	scores := mat.NewDense(len(lists), k, nil)
	for i, list := range lists {
		for j, hit := range list {
			scores.Set(i, j, hit.Similarity)
		}
	}
	t.Answer(scores)
}

// AnswerRowSums is Answer for a large or sparse matrix. Its rows' sums stand for it, and do
// not depend on the columns' order.
func (t *trial) AnswerRowSums(x mat.Matrix) {
	rows, _ := x.Dims()
	sums := make([]float64, rows)
	if csr, ok := x.(*sparse.CSR); ok {
		csr.DoNonZero(func(i, _ int, v float64) { sums[i] += v })
	} else {
		for i := range sums {
			sums[i] = mat.Sum(x.(mat.RowViewer).RowView(i))
		}
	}
	t.AnswerValues(sums)
}
