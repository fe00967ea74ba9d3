package bm25

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/text"
)

// Request is what a search asks for.
type Request struct {
	K      int               // the most hits wanted, at least 1
	Floor  float64           // the least score wanted
	Filter func(id int) bool // nil allows all documents
	IDs    []int             // nil allows all documents
}

// Answer is the result of a search.
type Answer struct {
	Hits     []Hit // best first; valid only during the call that receives them
	Examined int   // documents whose score was completed
}

// Snapshot is the documents of an index at one moment.
type Snapshot struct {
	index *Index
	state *state
}

// Snapshot returns the index's present state, which later changes leave alone.
func (ix *Index) Snapshot() Snapshot { return Snapshot{ix, ix.state.Load()} }

// queryTerm is a distinct term of a query that some live document has.
type queryTerm struct {
	position int // among the analyzer's terms

	// A document that has the term tf times gains weight·tf/(tf + norm), which is at most
	// weight. See query.gain.
	weight float64

	// remaining is the most that this term and the later ones can add to a score.
	remaining float64
}

// query is the state of one search, and its reusable memory.
type query struct {
	Request
	terms []queryTerm // by falling weight

	// termIDs[p*width + position] is the ID in part p of the analyzer's term at position, or -1.
	termIDs []int32
	width   int // the terms of the query, repeats included

	// A document of a given length has norm = k1·(1 − b + b·length/mean length), which is
	// normBase + normSlope·length.
	normBase, normSlope float64

	best     bestHits // of the parts that have been scanned
	examined int      // see Answer

	positions []int // workspace for weigh
	scan      scanState
}

var queries memory.Pool[query]

// Search finds the documents that score highest for a query, and gives them to use.
func (s Snapshot) Search(ctx context.Context, words string, req Request, use func(Answer)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	a := s.index.scheme.Analyzer()
	defer a.Release()
	if err := a.Load(words); err != nil {
		return err
	}
	// termIDs has an int32 for each term in each part.
	if err := memory.Fits("the query's terms", a.Len(), len(s.state.parts), 4); err != nil {
		return err
	}

	// q is not put back after an error or a panic of the filter, which leave scores behind.
	q := queries.Get()
	q.Request = req
	q.best.reset(req.K)
	q.examined = 0
	q.weigh(s, a)
	for k := range s.state.parts {
		if err := q.scanPart(ctx, &s.state.parts[k], q.termIDs[k*q.width:]); err != nil {
			return err
		}
	}
	use(Answer{q.best.sorted(), q.examined})
	q.Request = Request{}
	queries.Put(q)
	return nil
}

// weigh sets the terms and the norms from a loaded query and the live documents.
//
// The order of the terms depends on nothing but those, and every document's score is summed
// in that order. So a score has the same bits however the documents lie in segments.
func (q *query) weigh(s Snapshot, a *text.Analyzer) {
	parts := s.state.parts
	q.width = a.Len()
	q.termIDs = q.termIDs[:0]
	documents := 0.0
	length := 0.0 // of them all together
	for k := range parts {
		q.termIDs = append(q.termIDs, a.Find(&parts[k].terms)...)
		documents += float64(parts[k].live)
		length += float64(parts[k].length)
	}
	k1, b := s.index.k1, s.index.b
	q.normBase = k1 * (1 - b)
	q.normSlope = k1 * b * documents / max(1, length)

	// Sorting the positions by their terms brings repeats together.
	positions := memory.Sized(&q.positions, q.width)
	for k := range positions {
		positions[k] = k
	}
	slices.SortFunc(positions, func(i, j int) int { return bytes.Compare(a.Term(i), a.Term(j)) })

	q.terms = q.terms[:0]
	for len(positions) > 0 {
		position := positions[0]
		repeats := 1
		for repeats < len(positions) && bytes.Equal(a.Term(positions[repeats]), a.Term(position)) {
			repeats++
		}
		positions = positions[repeats:]
		df := q.documentFrequency(parts, position)
		if df == 0 {
			continue
		}
		idf := math.Log1p((documents - df + 0.5) / (df + 0.5))
		weight := float64(repeats) * idf * (k1 + 1)
		q.terms = append(q.terms, queryTerm{position: position, weight: weight})
	}
	// The sort is stable, so terms of equal weight stay in the order of their bytes.
	slices.SortStableFunc(q.terms, func(x, y queryTerm) int {
		return cmp.Compare(y.weight, x.weight)
	})

	remaining := 0.0
	for k := range slices.Backward(q.terms) {
		remaining += q.terms[k].weight
		q.terms[k].remaining = remaining
	}
}

// documentFrequency returns how many live documents have the query's term at a position.
func (q *query) documentFrequency(parts []part, position int) float64 {
	df := 0
	for k := range parts {
		if term := q.termIDs[k*q.width+position]; term >= 0 {
			df += int(parts[k].df[term])
		}
	}
	return float64(df)
}

// gain returns what a term of the given weight adds to the score of a document that has it
// count times among length terms. Dividing first makes that exactly the weight if k1 is 0, so
// that ties stay ties. The conversions keep a product from being fused with a sum, which would
// let the bits depend on where this is inlined.
func (q *query) gain(weight float64, count, length uint32) float64 {
	tf := float64(count)
	norm := q.normBase + float64(q.normSlope*float64(length))
	return float64(weight * (tf / (tf + norm)))
}
