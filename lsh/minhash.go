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
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/similarity"
)

// MinHash makes weighted MinHash signatures: two vectors agree in each place with a
// probability equal to their weighted Jaccard similarity, independently from place
// to place. Weights are any numbers that are not negative.
//
// A signature depends only on the settings and on the vector's non-zero values and
// their columns: not on its form, its width or the other rows of a batch. It takes
// time proportional to Hashes·log(Hashes) plus the number of values, each counted
// once for every factor of two by which the weights are far from 1.
type MinHash struct {
	Hashes int // the length of a signature, from 1 to 2²⁰
	Seed   uint64
}

const maxHashes = 1 << 20

// Signature is a vector's MinHash values. The zero vector's are all 0, and no other
// vector has a 0.
type Signature []uint64

func (m MinHash) darts() (darts, error) {
	if m.Hashes < 1 || m.Hashes > maxHashes {
		return darts{}, errs.Inputf("Hashes is %d, outside 1 to %d", m.Hashes, maxHashes)
	}
	return newDarts(m.Hashes, m.Seed), nil
}

// Signature returns the signature of one vector.
func (m MinHash) Signature(v mat.Vector) (Signature, error) {
	d, err := m.darts()
	if err != nil {
		return nil, err
	}
	b := boards.Get()
	defer boards.Put(b)
	var p metric.Point
	err = metric.Jaccard.Vector(&p, "v", v, &b.wide)
	if err != nil {
		return nil, err
	}
	return slices.Clone(d.hash(b, p.Row)), nil
}

// Signatures returns the signature of each row of x.
func (m MinHash) Signatures(ctx context.Context, x mat.Matrix) ([]Signature, error) {
	d, err := m.darts()
	if err != nil {
		return nil, err
	}
	rows, err := matrix.View(ctx, "x", x)
	if err == nil {
		err = memory.Fits("the signatures", rows.Rows, m.Hashes+3, 8)
	}
	if err == nil {
		_, err = metric.Jaccard.Sizes(ctx, "x", rows)
	}
	if err != nil {
		return nil, err
	}
	ctx, meter := parallel.Track(ctx, rows.Rows)
	out := make([]Signature, rows.Rows)
	err = d.each(ctx, &rows, func(i int, hashes []uint64) {
		out[i] = slices.Clone(hashes)
		meter.Add(1)
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

// Similarity returns the share of places in which two signatures of one [MinHash]
// agree. That estimates the vectors' Jaccard similarity J without bias, with variance
// J(1 − J)/Hashes. Like J, it is 0 for a zero vector.
func (s Signature) Similarity(other Signature) (float64, error) {
	if len(s) != len(other) || len(s) == 0 {
		return 0, errs.Inputf("the signatures have %d and %d hashes", len(s), len(other))
	}
	same := 0
	for i, h := range s {
		same += kernel.OneIf(h == other[i]) & kernel.OneIf(h != 0)
	}
	return float64(same) / float64(len(s)), nil
}

// MinHashIndex searches by weighted Jaccard similarity, hashing with [MinHash]. It
// is for finding near duplicates among many rows, mostly through Join and
// Duplicates. Make one with [NewMinHashIndex] or [LoadMinHashIndex].
//
// It has every method of [nn.Index], with the same options and the same rules for
// IDs, widths and concurrency. Every candidate is verified, so scores are exact and
// no pair below a threshold is returned; each true neighbour or pair is found with
// probability Config.Recall at least.
type MinHashIndex struct {
	*exactIndex
	hasher hasher
}

// NewMinHashIndex returns an index of a copy of the rows of x, with the IDs 0, 1, ...
// As for [nn.NewIndex], x may have no rows. c must be in the form that states a recall.
func NewMinHashIndex(ctx context.Context, x mat.Matrix, c Config) (*MinHashIndex, error) {
	if c.explicit() {
		return nil, errs.Inputf("a MinHash index takes Recall, not Bits, Tables or MaxCandidates")
	}
	ix, h, err := build(ctx, similarity.Jaccard{}, x, func(rows *matrix.Matrix) (settings, error) { return fit(minHashScheme, c, rows) })
	if err != nil {
		return nil, err
	}
	return &MinHashIndex{ix, h}, nil
}

// LoadMinHashIndex reads what the Save method of a [MinHashIndex] wrote, as
// [nn.LoadIndex] does. The index gives the answers that the saved one gave.
func LoadMinHashIndex(ctx context.Context, r io.Reader) (*MinHashIndex, error) {
	ix, h, err := load(ctx, metric.Jaccard, r)
	if err != nil {
		return nil, err
	}
	return &MinHashIndex{ix, h}, nil
}
