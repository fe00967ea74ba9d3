// Package bm25 is an inverted index of texts that ranks them by Okapi BM25, exactly.
//
// An index is a list of immutable segments of bounded size, each with its own vocabulary. So
// new terms need no room set aside, the terms of removed documents go when their segment is
// rewritten, and a change costs at most the rewriting of the segments it touches.
//
// Postings hold plain counts. A search adds up the number of documents, their length and each
// term's document frequency over the live documents of all segments, and so scores as an
// index freshly built from them would.
package bm25

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/text"
)

// Settings are how an index cuts texts, and the two parameters of BM25.
type Settings struct {
	Rules text.Rules
	K1, B float64 // how slowly repeats of a term saturate, and how much length counts
}

// DefaultSettings returns the usual parameters, and rules that keep single letters: "vitamin
// C" is not "vitamin D".
func DefaultSettings() Settings {
	s := Settings{Rules: text.DefaultRules(), K1: 1.2, B: 0.75}
	s.Rules.Flags |= text.SingleLetters
	return s
}

// Index is safe for concurrent use. A search reads one state and takes no lock.
type Index struct {
	scheme *text.Scheme // cuts documents and queries into terms
	k1, b  float64

	state    atomic.Pointer[state]
	changing sync.Mutex // held while the next state is made
}

// state is the documents at one moment. It does not change.
type state struct {
	parts  []part // none is empty
	lastID int    // the highest that the index has ever held, or -1
}

// New returns an empty index.
func New(s Settings) (*Index, error) {
	const maxK1 = 1e6 // far past any use, and keeps every score in range
	if !(s.K1 >= 0 && s.K1 <= maxK1) {
		return nil, errs.Inputf("k1 is %v, outside 0 to %v", s.K1, maxK1)
	}
	if !(s.B >= 0 && s.B <= 1) {
		return nil, errs.Inputf("b is %v, outside 0 to 1", s.B)
	}
	scheme, err := text.NewScheme(s.Rules)
	if err != nil {
		return nil, err
	}
	ix := &Index{scheme: scheme, k1: s.K1, b: s.B}
	ix.state.Store(&state{lastID: -1})
	return ix, nil
}

// Len returns the number of documents.
func (ix *Index) Len() int { return ix.state.Load().len() }

func (s *state) len() (n int) {
	for _, p := range s.parts {
		n += p.live
	}
	return n
}

// IDs returns the IDs held, ascending.
func (ix *Index) IDs() []int { return ix.state.Load().ids() }

func (s *state) ids() []int {
	ids := make([]int, 0, s.len())
	for _, p := range s.parts {
		for slot, id := range p.ids {
			if !p.removed[slot] {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return ids
}

// Add stores texts under new IDs, and returns those.
func (ix *Index) Add(ctx context.Context, texts []string) ([]int, error) {
	// The IDs are known only under the lock, so the texts are indexed under their positions.
	ids := make([]int, len(texts))
	for i := range ids {
		ids[i] = i
	}
	added, err := ix.build(ctx, ids, texts)
	if err != nil {
		return nil, err
	}

	ix.changing.Lock()
	defer ix.changing.Unlock()
	old := ix.state.Load()
	if old.lastID > math.MaxInt-len(texts) {
		return nil, errs.TooLargef("no IDs are left after %d", old.lastID)
	}
	first := old.lastID + 1
	for i := range ids {
		ids[i] += first
	}
	for _, p := range added { // which no search can see yet
		for slot := range p.ids {
			p.ids[slot] += first
		}
	}
	if err := ix.commit(ctx, slices.Concat(old.parts, added), old.lastID+len(texts)); err != nil {
		return nil, err
	}
	return ids, nil
}

// Upsert stores texts under the given IDs, in place of any documents that have them.
func (ix *Index) Upsert(ctx context.Context, ids []int, texts []string) error {
	if len(ids) != len(texts) {
		return errs.Inputf("there are %d IDs for %d texts", len(ids), len(texts))
	}
	// In order, and starting from −1, one test finds both negative and repeated IDs.
	highest := -1
	for _, id := range slices.Sorted(slices.Values(ids)) {
		if id <= highest {
			return errs.Inputf("the ID %d is negative or is given twice", id)
		}
		highest = id
	}
	added, err := ix.build(ctx, ids, texts)
	if err != nil {
		return err
	}

	ix.changing.Lock()
	defer ix.changing.Unlock()
	old := ix.state.Load()
	parts, _ := old.without(ids)
	return ix.commit(ctx, append(parts, added...), max(old.lastID, highest))
}

// Remove deletes the documents with the given IDs, or none if one is unknown.
func (ix *Index) Remove(ctx context.Context, ids []int) error {
	// The second of a repeated ID would not be found, as the first has removed its document.
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	ix.changing.Lock()
	defer ix.changing.Unlock()
	old := ix.state.Load()
	parts, found := old.without(ids)
	if k := slices.Index(found, false); k >= 0 {
		return fmt.Errorf("%w: %d", highdim.ErrUnknownID, ids[k])
	}
	return ix.commit(ctx, parts, old.lastID)
}

// without returns a new list of the parts without the given documents, and which of those there
// were. Parts that become empty are dropped.
func (s *state) without(ids []int) (parts []part, found []bool) {
	found = make([]bool, len(ids))
	for _, p := range s.parts {
		p = p.without(ids, found)
		if p.live > 0 {
			parts = append(parts, p)
		}
	}
	return parts, found
}
