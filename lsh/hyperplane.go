package lsh

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// Config sets up a [HyperplaneIndex] in one of two forms, which cannot be mixed.
type Config struct {
	// Bits and Tables, both at least 1, ask for the textbook scheme: that many
	// tables, each keyed by the signs of Bits Gaussian projections. A query's
	// candidates are the rows that share a bucket with it, and nothing is promised
	// about the others.
	Bits, Tables int

	// MaxCandidates is how many candidates the textbook scheme scores: the first
	// ones by table and then by ID, among those that a filter allows. 0 means
	// 10√n for n rows, and a negative number means all.
	MaxCandidates int

	// Seed fixes the hyperplanes.
	Seed uint64
}

// exactIndex lets an index have the methods of nn.Index without exporting a field.
type exactIndex = nn.Index

// HyperplaneIndex searches by cosine similarity, hashing with random hyperplanes.
// It has every method of [nn.Index].
type HyperplaneIndex struct{ *exactIndex }

// NewHyperplaneIndex returns an index of a copy of the rows of x, with the IDs 0,
// 1, ... As for [nn.NewIndex], x may have no rows.
func NewHyperplaneIndex(ctx context.Context, x mat.Matrix, c Config) (*HyperplaneIndex, error) {
	rows, err := matrix.View("x", x)
	if err != nil {
		return nil, err
	}
	layout, err := index.LayoutFor(similarity.Cosine{}, &rows)
	if err != nil {
		return nil, err
	}
	if layout.Hasher, err = newTextbook(c, &rows); err != nil {
		return nil, err
	}
	s, err := index.New(ctx, layout, rows)
	if err != nil {
		return nil, err
	}
	return &HyperplaneIndex{(*nn.Index)(s)}, nil
}

// Hashes returns the bucket of each row of x in each table of the textbook scheme,
// as Bits characters: '1' for a positive projection and '0' otherwise. Two vectors
// collide in a table if their strings there are equal. The rows need not be stored.
func (h *HyperplaneIndex) Hashes(ctx context.Context, x mat.Matrix) ([][]string, error) {
	store := (*index.Store)(h.exactIndex)
	t, ok := store.Layout().Hasher.(*textbook)
	if !ok {
		return nil, matrix.Errorf("only an index made with Bits and Tables has hashes to show")
	}
	rows, err := store.Checked(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	return t.hashes(ctx, &rows)
}
