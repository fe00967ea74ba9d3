package bm25

// A part is scanned one term at a time, rarest first, with MaxScore pruning (Turtle and Flood,
// 1995). At first every document in a term's list becomes a candidate. The k-th best score so
// far, complete or not, is a threshold that the answer must reach. Once the remaining terms
// together weigh less than that, no new document can reach it. The long lists of common words
// are then consulted only for the candidates, which drop out as their own bounds fall short.

import (
	"context"

	"github.com/highdim-go/highdim/internal/kernel"
)

const (
	// lookupCost is how many postings can be read in the time that a binary search for one
	// takes. nn.BenchmarkKeywordIndex sets it.
	lookupCost = 24

	// roundingSlack covers the rounding in a sum of bounds and in a score: one unit in the last
	// place for each of at most 2²⁵ terms.
	roundingSlack = 1 + 0x1p-26

	// termsBetweenChecks of the context keep a query of a whole book cancellable.
	termsBetweenChecks = 256
)

// scanState is the candidates within one part. Between scans, scores and isCandidate are zero
// throughout.
type scanState struct {
	candidates  []uint32  // slots, in no order
	isCandidate []bool    // by slot
	scores      []float64 // by slot, of the terms so far
	trial       bestHits  // see raiseThreshold
}

// reset makes room for a part of so many slots, with no candidate.
func (s *scanState) reset(slots int) {
	if len(s.scores) < slots {
		s.scores = make([]float64, slots)
		s.isCandidate = make([]bool, slots)
		s.candidates = make([]uint32, slots+1) // see admitList
	}
	s.candidates = s.candidates[:0]
}

// scanPart offers the documents of p to q.best. termIDs has p's ID of each query position.
func (q *query) scanPart(ctx context.Context, p *part, termIDs []int32) error {
	s := &q.scan
	s.reset(len(p.ids))
	// A list of IDs names all the candidates from the start.
	admitting := q.IDs == nil // a document in a term's list becomes a candidate
	for _, id := range q.IDs {
		if slot, ok := p.find(id); ok && !s.isCandidate[slot] {
			s.isCandidate[slot] = true
			s.candidates = append(s.candidates, uint32(slot))
		}
	}

	threshold := max(q.Floor, q.best.threshold())
	postingsRead := 0 // since the candidates were last reviewed
	for k, term := range q.terms {
		if k%termsBetweenChecks == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if termIDs[term.position] < 0 { // only other parts have the term
			continue
		}
		list := p.list(termIDs[term.position])

		// A review passes over all the candidates, so it waits until the lists have cost as
		// much. It is of no use before the terms so far can outweigh the remaining ones.
		postingsRead += len(list)
		review := postingsRead >= len(s.candidates)
		if review && 2*term.remaining < q.terms[0].remaining {
			threshold = max(threshold, q.raiseThreshold(p))
			postingsRead = 0
		}
		if term.remaining*roundingSlack < threshold {
			admitting = false
		}
		if admitting {
			q.admitList(p, list, term.weight)
			continue
		}
		if review { // those that fall short even with all the remaining terms are out
			s.dropBelow(threshold/roundingSlack - term.remaining)
		}
		q.addList(p, list, term.weight)
	}

	q.examined += len(s.candidates)
	q.offerCandidates(p, &q.best, threshold)
	for _, slot := range s.candidates {
		s.forget(slot)
	}
	return nil
}

// admitList adds a term to the score of every document in its list, and makes them candidates.
func (q *query) admitList(p *part, list []posting, weight float64) {
	s := &q.scan
	scores, isCandidate, lengths := s.scores, s.isCandidate, p.lengths
	n := len(s.candidates)
	candidates := s.candidates[:len(scores)+1]
	for _, e := range list {
		scores[e.slot] += q.gain(weight, e.count, lengths[e.slot])

		// The slot is always written, and kept only if it is new. A branch would be
		// mispredicted about half the time.
		candidates[n] = e.slot
		n += kernel.OneIf(!isCandidate[e.slot])
		isCandidate[e.slot] = true
	}
	s.candidates = candidates[:n]
}

// addList adds a term to the scores of the candidates in its list. It reads the whole list, or
// looks each candidate up in it, whichever is cheaper.
func (q *query) addList(p *part, list []posting, weight float64) {
	s := &q.scan
	if len(s.candidates)*lookupCost > len(list) {
		for _, e := range list {
			if s.isCandidate[e.slot] {
				s.scores[e.slot] += q.gain(weight, e.count, p.lengths[e.slot])
			}
		}
		return
	}
	for _, slot := range s.candidates {
		if e := lastAtOrBefore(list, slot); e.slot == slot {
			s.scores[slot] += q.gain(weight, e.count, p.lengths[slot])
		}
	}
}

// lastAtOrBefore returns the last posting whose slot is at most the given one, or the first
// if there is none. It is a binary search whose steps do not branch on the data, so the
// searches for several candidates overlap. list is not empty.
func lastAtOrBefore(list []posting, slot uint32) posting {
	at := 0
	for size := len(list); size > 1; size -= size / 2 {
		at += size / 2 * kernel.OneIf(list[at+size/2].slot <= slot)
	}
	return list[at]
}

// raiseThreshold returns the k-th best of the hits so far and the candidates' partial scores.
// Scores only grow, so k documents will reach it.
func (q *query) raiseThreshold(p *part) float64 {
	if len(q.best.hits)+len(q.scan.candidates) < q.K {
		return 0
	}
	trial := &q.scan.trial
	trial.copyFrom(&q.best)
	q.offerCandidates(p, trial, q.Floor)
	return trial.threshold()
}

// offerCandidates offers the wanted candidates that score least or more. Removed documents are
// still in the lists, and a listed ID may have none of the terms, so both are left out here.
func (q *query) offerCandidates(p *part, to *bestHits, least float64) {
	least = max(least, to.threshold())
	for _, slot := range q.scan.candidates {
		score := q.scan.scores[slot]
		if score < least || score == 0 || p.removed[slot] {
			continue
		}
		hit := Hit{Key: p.ids[slot], Score: score}
		if to.wouldKeep(hit) && (q.Filter == nil || q.Filter(hit.Key)) {
			to.keep(hit)
			least = max(least, to.threshold())
		}
	}
}

// dropBelow removes the candidates whose score is under least.
func (s *scanState) dropBelow(least float64) {
	kept := s.candidates[:0]
	for _, slot := range s.candidates {
		if s.scores[slot] < least {
			s.forget(slot)
		} else {
			kept = append(kept, slot)
		}
	}
	s.candidates = kept
}

// forget zeroes a slot's state. The caller takes it off the list of candidates.
func (s *scanState) forget(slot uint32) {
	s.scores[slot] = 0
	s.isCandidate[slot] = false
}
