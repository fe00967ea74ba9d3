package partition

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// rescorer is a prober's memory for what follows a scan.
type rescorer struct {
	highs []float64 // for selecting among candidates
	taken []takenRow
}

// takenRow is a row that is about to be read for a query.
type takenRow struct {
	query *query
	place store.Place // as in its cell
	candidate
}

// takenRows bounds the list of them, give or take one query's.
const takenRows = 1 << 12

// rescore estimates the active queries' candidates again from their bytes. A query that has many
// takes the best first, as the threshold that those set rules most of the others out.
func (p *prober) rescore(ctx context.Context) error {
	const spareRows = 6 // beyond K, in the first batch
	for _, q := range p.active {
		q.batch = q.K + spareRows
	}
	for more := true; more; {
		more = false
		for i, q := range p.active {
			p.take(q)
			more = more || len(q.candidates) > 0
			if len(p.taken) >= takenRows || i == len(p.active)-1 {
				p.estimateTaken()
				if err := ctx.Err(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// take moves a query's next batch of candidates to the taken rows.
func (p *prober) take(q *query) {
	rest, n := q.candidates, 0
	threshold := float32(q.threshold())
	for _, c := range rest {
		rest[n] = c
		n += kernel.OneIf(c.high >= threshold) // a branch would be a coin toss
	}
	rest = rest[:n]
	cutoff := float32(math.Inf(-1)) // the least high estimate of this batch
	if len(rest) > 2*q.batch {
		highs := memory.Sized(&p.highs, len(rest))
		for i, c := range rest {
			highs[i] = float64(c.high)
		}
		cutoff = float32(topk.KeepLargest(highs, q.batch))
		q.batch *= 2
	}
	q.candidates = rest[:0]
	for _, c := range rest {
		if c.high < cutoff {
			q.candidates = append(q.candidates, c)
		} else {
			p.taken = append(p.taken, takenRow{query: q, candidate: c})
		}
	}
}

// fetchedRows are on their way to the cache while one is estimated.
const fetchedRows = 12

// estimateTaken moves the taken rows that are wanted to their queries' shortlists.
func (p *prober) estimateTaken() {
	rows := p.keepWanted()
	fetch := func(place store.Place) { p.members[place.Segment()].codes.Prefetch(place.Slot()) }
	for _, row := range rows[:min(fetchedRows, len(rows))] {
		fetch(row.place)
	}
	for i := range rows {
		if i+fetchedRows < len(rows) {
			fetch(rows[i+fetchedRows].place)
		}
		row, q := &rows[i], rows[i].query
		m, slot := &p.members[row.place.Segment()], row.place.Slot()
		key, radius := q.estimator.Estimate(m.codes, m.position, slot)
		q.shortlist.add(store.PlaceOf(m.position, slot), key-radius, key+radius, row.rank)
	}
	p.taken = p.taken[:0]
}

// placeOf returns the place of a candidate, as in its cell.
func (p *prober) placeOf(c candidate) store.Place {
	if places := p.cells[c.cell].places; int(c.row) < len(places) {
		return places[c.row]
	}
	return store.Nowhere // only a damaged file gives the padding a hit
}

// keepWanted finds the places of the taken rows and returns those that their queries want, so that
// no other's bytes are read.
func (p *prober) keepWanted() []takenRow {
	for i := range p.taken { // in a loop of their own, these loads overlap their cache misses
		p.taken[i].place = p.placeOf(p.taken[i].candidate)
	}
	wanted := p.taken[:0]
	for _, row := range p.taken {
		if row.place == store.Nowhere {
			continue
		}
		q := row.query
		q.asked++
		if !q.Wants(p.members[row.place.Segment()].position, row.place.Slot()) {
			continue
		}
		q.wanted++
		wanted = append(wanted, row)
		if q.trace != nil {
			q.trace.meet(p.cover, q, row.candidate)
		}
	}
	return wanted
}
