package lsh

import (
	"context"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/minhash"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// MinHash makes weighted MinHash signatures: two vectors agree in each place with a probability
// equal to their weighted Jaccard similarity, independently from place to place. Weights are any
// numbers that are not negative.
//
// A signature depends only on the settings and on the vector's non-zero values and their columns:
// not on its form, its width or the other rows of a batch. It takes time proportional to
// Hashes·log(Hashes) plus the number of values, each counted once for every factor of two by which
// the weights are far from 1.
type MinHash struct {
	Hashes int // the length of a signature, from 1 to 2²⁰
	Seed   uint64
}

const maxHashes = 1 << 20

// Signature is a vector's MinHash values. The zero vector's are all 0, and no other vector has a 0.
type Signature []uint64

func (m MinHash) check() error {
	if m.Hashes < 1 || m.Hashes > maxHashes {
		return errs.Inputf("Hashes is %d, outside 1 to %d", m.Hashes, maxHashes)
	}
	return nil
}

// Signature returns the signature of one vector.
func (m MinHash) Signature(v mat.Vector) (Signature, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	var point metric.Point
	if err := metric.Jaccard.Vector(&point, "v", v, new([]float64)); err != nil {
		return nil, err
	}
	return minhash.New(m.Hashes, m.Seed).Row(point.Row), nil
}

// Signatures returns the signature of each row of x.
func (m MinHash) Signatures(ctx context.Context, x mat.Matrix) ([]Signature, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	rows, err := matrix.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	const sliceWords = 3 // the header of each signature
	if err := memory.Fits("the signatures", rows.Rows, m.Hashes+sliceWords, 8); err != nil {
		return nil, err
	}
	if _, err := metric.Jaccard.Sizes(ctx, "x", rows); err != nil { // which checks the weights
		return nil, err
	}
	ctx, meter := parallel.Track(ctx, rows.Rows)
	signatures := make([]Signature, rows.Rows)
	err = minhash.New(m.Hashes, m.Seed).Each(ctx, &rows, func(i int, hashes []uint64) {
		signatures[i] = slices.Clone(hashes)
		meter.Add(1)
	})
	if err != nil {
		return nil, err
	}
	return signatures, nil
}

// Similarity returns the share of places in which two signatures of one [MinHash] agree. That
// estimates the vectors' Jaccard similarity J without bias, with variance J(1 − J)/Hashes. Like
// J, it is 0 for a zero vector.
func (s Signature) Similarity(other Signature) (float64, error) {
	if len(s) != len(other) || len(s) == 0 {
		return 0, errs.Inputf("the signatures have %d and %d hashes", len(s), len(other))
	}
	same := 0
	for i, hash := range s {
		same += kernel.OneIf(hash == other[i]) & kernel.OneIf(hash != 0) // a branch is a coin toss
	}
	return float64(same) / float64(len(s)), nil
}

// MinHashIndex searches by weighted Jaccard similarity, hashing with [MinHash]. It is for finding
// near duplicates among many rows, mostly through Join, Groups and Duplicates. Make one with
// [NewMinHashIndex], [OpenMinHashIndex] or [LoadMinHashIndex].
//
// It has every method of [nn.Index], with the same options and the same rules for IDs, widths and
// concurrency. Every candidate is verified, so scores are exact and no pair below a threshold is
// returned. Each true neighbour or pair is found with probability Config.Recall at least.
type MinHashIndex struct{ index }

// NewMinHashIndex returns an index of a copy of the rows of x, with the IDs 0, 1, ... As for
// [nn.NewIndex], x may have no rows. c must be in the form that states a recall.
func NewMinHashIndex(ctx context.Context, x mat.Matrix, c Config) (*MinHashIndex, error) {
	return asMinHashIndex(newIndex(ctx, similarity.Jaccard{}, x, c))
}

// LoadMinHashIndex reads what [MinHashIndex.Save] wrote into memory, as [nn.LoadIndex] does. The
// index gives the answers that the saved one gave.
func LoadMinHashIndex(ctx context.Context, r io.Reader) (*MinHashIndex, error) {
	return asMinHashIndex(loadIndex(ctx, similarity.Jaccard{}, r))
}

// OpenMinHashIndex is [LoadMinHashIndex] for a file that is mapped into memory and searched where
// it lies, signatures and tables too; see [nn.OpenIndex]. Call [MinHashIndex.Close] to release the
// file.
func OpenMinHashIndex(
	ctx context.Context, path string, opts ...nn.OpenOption,
) (*MinHashIndex, error) {
	return asMinHashIndex(openIndex(ctx, similarity.Jaccard{}, path, opts))
}

func asMinHashIndex(ix index, err error) (*MinHashIndex, error) {
	if err != nil {
		return nil, err
	}
	return &MinHashIndex{ix}, nil
}
