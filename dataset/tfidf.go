package dataset

import (
	"context"
	"io"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/tfidf"
)

// TFIDF weights counts by scikit-learn's default formula: a count in a column that is
// non-zero in df of the n fitted rows is multiplied by
//
//	ln((1 + n) / (1 + df)) + 1
//
// and each row is then scaled to length 1. A column that was empty in fitting has df = 0, so
// it still counts towards a row's length.
//
// Make one with [FitTFIDF] or [LoadTFIDF]. It is safe for concurrent use.
type TFIDF struct {
	weights *tfidf.Weights
}

// FitTFIDF learns weights from counts, which has a row for each document and no negative
// value, and returns them with the weighted counts.
func FitTFIDF(ctx context.Context, counts mat.Matrix) (*TFIDF, *sparse.CSR, error) {
	weights, rows, err := tfidf.Fit(ctx, counts)
	if err != nil {
		return nil, nil, err
	}
	return &TFIDF{weights}, rows.CSR(), nil
}

func (w *TFIDF) checkFitted() error {
	if w == nil || w.weights == nil {
		return errs.Inputf("the weights have not been fitted")
	}
	return nil
}

// Transform weights other counts with the same columns.
func (w *TFIDF) Transform(ctx context.Context, counts mat.Matrix) (*sparse.CSR, error) {
	if err := w.checkFitted(); err != nil {
		return nil, err
	}
	rows, err := w.weights.Transform(ctx, counts)
	if err != nil {
		return nil, err
	}
	return rows.CSR(), nil
}

// Save writes the weights for [LoadTFIDF]. The format is versioned, checksummed and the same
// on every platform.
func (w *TFIDF) Save(to io.Writer) error {
	if err := w.checkFitted(); err != nil {
		return err
	}
	return w.weights.Save(to)
}

// LoadTFIDF reads what [TFIDF.Save] wrote, and nothing after it.
func LoadTFIDF(r io.Reader) (*TFIDF, error) {
	weights, err := tfidf.Load(r)
	if err != nil {
		return nil, err
	}
	return &TFIDF{weights}, nil
}
