package dataset

import (
	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrixio"
)

// Builder collects the entries of a sparse matrix in any order. The zero value is empty and
// ready to use.
type Builder struct{ entries matrixio.Entries }

// Add adds v to the entry at row i and column j, both counted from 0. CSR reports anything
// wrong with it, or that the builder is nil.
func (b *Builder) Add(i, j int, v float64) {
	if b != nil {
		b.entries.Add(i, j, v)
	}
}

// CSR returns the matrix, with each row sorted by column and repeated entries summed in the
// order they were added. It is just large enough for its entries unless [WithShape] is given.
// The builder is unchanged and can be added to.
func (b *Builder) CSR(opts ...Option) (*sparse.CSR, error) {
	if b == nil {
		return nil, errs.Inputf("the builder is nil")
	}
	s, err := newSettings("Builder.CSR", forShape, opts)
	if err != nil {
		return nil, err
	}
	return b.entries.CSR(s.shape)
}
