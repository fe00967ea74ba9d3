package text

import (
	"cmp"
	"context"
	"hash/fnv"
	"math"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/radix"
	"github.com/highdim-go/highdim/internal/tfidf"
)

// spareColumns follow the learned terms, and take the unseen ones by their hash. More would
// make collisions rarer, but other libraries allocate by a matrix's width.
const spareColumns = 1 << 20

// Vectorizer turns texts into rows. It does not change once made by [Fit] or [Load].
//
// Its columns are the learned terms in byte order, and then spare ones that other terms are hashed
// to. A hashed vocabulary has only spare columns, and one that drops unseen terms has none.
type Vectorizer struct {
	scheme  *Scheme
	terms   Table // a term's ID is its column; empty for a hashed vocabulary
	weights *tfidf.Weights
}

// width returns the number of columns that the rules and the terms call for.
func (v *Vectorizer) width() int {
	rules := &v.scheme.rules
	switch {
	case rules.Hashed > 0:
		return rules.Hashed
	case rules.has(DropUnseen):
		return v.terms.Len()
	case rules.Version == 1:
		return MaxColumns
	}
	return v.terms.Len() + spareColumns
}

// Terms returns the learned terms, by column.
func (v *Vectorizer) Terms() []string {
	all := string(v.terms.text) // one allocation for them all
	terms := make([]string, v.terms.Len())
	for j := range terms {
		s := v.terms.span(j)
		terms[j] = all[s.start:s.end]
	}
	return terms
}

// Transform returns a row for each text.
func (v *Vectorizer) Transform(ctx context.Context, texts []string) (matrix.Matrix, error) {
	ctx, b := newBatch(ctx, v.scheme, texts)
	err := b.count(ctx, func(_ int, a *Analyzer, tallies []Tally) ([]Tally, error) {
		return v.count(a, tallies), nil
	})
	if err != nil {
		return matrix.Matrix{}, err
	}
	return b.assemble(ctx, v.weights, nil)
}

// columns returns the column of each term of a's text, or -1 for a term that is dropped. The result
// is in a's workspace.
func (v *Vectorizer) columns(a *Analyzer) []int32 {
	columns := a.Find(&v.terms)
	learned := v.terms.Len()
	spare := v.weights.Cols() - learned
	if spare == 0 {
		return columns
	}
	for k, j := range columns {
		if j < 0 {
			columns[k] = int32(learned + hashColumn(a.Term(k), spare))
		}
	}
	return columns
}

// hashColumn returns the column in [0, n) that a term hashes to: its 64-bit FNV-1a hash,
// mixed and scaled to n. Rows that users have stored depend on it.
func hashColumn(term []byte, n int) int {
	h := fnv.New64a()
	_, _ = h.Write(term) // a hash never fails
	// The upper word is ⌊hash · n / 2⁶⁴⌋.
	column, _ := bits.Mul64(kernel.Mix(h.Sum64()), uint64(n))
	return int(column)
}

// count appends the tallies of a's text, by ascending column.
func (v *Vectorizer) count(a *Analyzer, tallies []Tally) []Tally {
	// Each occurrence gets a tally of 1. Sorting brings equal columns together, to be added up in
	// place.
	first := len(tallies)
	for _, j := range v.columns(a) {
		if j >= 0 {
			tallies = append(tallies, NewTally(j, 1))
		}
	}
	row := tallies[first:]
	radix.SortKeys(row, &a.spareKeys)
	n := 0
	for _, t := range row {
		if n > 0 && TermOf(t) == TermOf(row[n-1]) {
			row[n-1]++ // the count is in the low bits
		} else {
			row[n] = t
			n++
		}
	}
	return tallies[:first+n]
}

// SharedTerm is a term of two texts, and its part of their rows' cosine.
type SharedTerm struct {
	Term         string
	Contribution float64
}

// SharedTerms returns a term of first for each column that the rows of two texts share, by
// falling contribution and then by term.
func (v *Vectorizer) SharedTerms(ctx context.Context, first, second string) ([]SharedTerm, error) {
	rows, err := v.Transform(ctx, []string{first, second})
	if err != nil {
		return nil, err
	}
	names, err := v.nameColumns(first)
	if err != nil {
		return nil, err
	}
	x, y := rows.Row(0, nil), rows.Row(1, nil)
	// Rows of raw counts are not of length 1, so the products are divided by the lengths.
	lengths := math.Sqrt(kernel.Dot(x.Val, x.Val) * kernel.Dot(y.Val, y.Val))
	var shared []SharedTerm
	for k, j := range x.Ind {
		if at, ok := slices.BinarySearch(y.Ind, j); ok {
			shared = append(shared, SharedTerm{names[j], x.Val[k] * y.Val[at] / lengths})
		}
	}
	slices.SortFunc(shared, func(a, b SharedTerm) int {
		return cmp.Or(cmp.Compare(b.Contribution, a.Contribution), cmp.Compare(a.Term, b.Term))
	})
	return shared, nil
}

// nameColumns returns a term of text for each of its columns. The vocabulary cannot tell, as
// hashed terms are not in it.
func (v *Vectorizer) nameColumns(text string) (map[int]string, error) {
	a := v.scheme.Analyzer()
	defer a.Release()
	if err := a.Load(text); err != nil {
		return nil, err
	}
	names := map[int]string{}
	for k, j := range v.columns(a) {
		if _, named := names[int(j)]; !named {
			names[int(j)] = string(a.Term(k))
		}
	}
	return names, nil
}
