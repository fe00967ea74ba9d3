package crowd

import (
	"iter"
	"math"
)

// longList has the sets that were listed under an item after its short list was closed, in
// ascending order.
type longList struct {
	postings []longPosting

	// unsurpassed is a stack of the positions that have no larger posting after them yet. Their
	// values of largest never rise.
	unsurpassed []int32

	passedOver int  // the postings that Index.AppendAll has read in vain
	common     bool // it has had more than commonLength postings at some time
}

// commonLength is the longest list that Index.AppendAll is sure to lose no link in. Reading such
// lists whole takes up to 1.6 times as long on crowds of near copies.
const commonLength = 256

type longPosting struct {
	set     int32
	largest int32 // the largest size of a partner that needs this posting to find the set
	larger  int32 // the position of the next posting with a greater largest, or past the end
}

func (l *longList) add(set, largest int32) {
	at := int32(len(l.postings))
	for n := len(l.unsurpassed); n > 0; n-- {
		earlier := &l.postings[l.unsurpassed[n-1]]
		if earlier.largest >= largest {
			break
		}
		earlier.larger = at
		l.unsurpassed = l.unsurpassed[:n-1]
	}
	l.unsurpassed = append(l.unsurpassed, at)
	l.postings = append(l.postings, longPosting{set, largest, math.MaxInt32})
	l.common = l.common || len(l.postings) > commonLength
}

// serving yields the sets whose postings a partner of this size needs, in ascending order. It jumps
// over a run of others in at most one step for each distinct value of largest.
func (l *longList) serving(size int) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for at := 0; at < len(l.postings); {
			posting := l.postings[at]
			if int(posting.largest) < size {
				at = int(posting.larger)
				continue
			}
			if !yield(posting.set) {
				return
			}
			at++
		}
	}
}

// drop removes the postings of spent sets, but for those that serve a larger partner than any
// before them. So a search of any size that met a set here still meets one.
func (l *longList) drop(spent func(set int32) bool) {
	kept := longList{common: l.common}
	largest := int32(0)
	for _, posting := range l.postings {
		if !spent(posting.set) || posting.largest > largest {
			kept.add(posting.set, posting.largest)
		}
		largest = max(largest, posting.largest)
	}
	*l = kept
}
