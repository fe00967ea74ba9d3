// Package sparsesign is the sparse sign embedding, which sketches rows, projects
// columns and preconditions least squares.
//
// The output's coordinates are cut into s nearly equal sections, and each
// input coordinate is added to one place in each section, with a random sign and
// the weight 1/√s (the block construction of Kane and Nelson, 2014). A single
// place, as in CountSketch, would lose rank whenever two important coordinates
// met.
//
// Every output value is a sum in the order of the input, so its bits do not depend
// on how the work is cut.
package sparsesign

import (
	"math"

	"github.com/highdim-go/highdim/internal/random"
)

// Nonzeros is the number of sections that embeds a subspace reliably.
const Nonzeros = 8

// Operator is the matrix S, with any number of columns.
type Operator struct {
	dim      int       // the number of rows
	sections []section // which cover them in order
}

// section is the outputs [start, start+height). Value i of key places input i.
type section struct {
	key           random.Key
	start, height int
}

// New returns the operator with dim > 0 rows and Nonzeros sections that the key
// defines.
func New(dim int, key random.Key) *Operator { return WithSections(dim, Nonzeros, key) }

// WithSections is New with another number of sections. There are never more than
// dim.
func WithSections(dim, count int, key random.Key) *Operator {
	s := &Operator{dim: dim, sections: make([]section, min(dim, count))}
	start := 0
	for k := range s.sections {
		// Sharing out what is left keeps the heights within one of each other.
		height := (dim - start) / (len(s.sections) - k)
		s.sections[k] = section{key: key.Sub(uint64(k)), start: start, height: height}
		start += height
	}
	return s
}

// Weight is the magnitude of S's entries.
func (s *Operator) Weight() float64 { return 1 / math.Sqrt(float64(len(s.sections))) }
