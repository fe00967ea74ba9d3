package prefix

import (
	"context"
	"math"
	"unsafe"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// Job is a batch of searches with one floor on sparse rows, for which MayPay holds.
type Job struct {
	Rows      *store.Snapshot
	Places    []store.Place // of the rows that a query may find, in order of ID
	Threshold float64

	Queries  int
	Sample   []*topk.Collector // a few of the queries, evenly spaced
	ScanCost float64           // of the snapshot's structures together; see scan.Structure.Cost
}

// These times are in nanoseconds, of which only the ratios matter. The cases nn/join-* of
// internal/compare set them.
const (
	// The structures' scan under a high floor takes so long for each unit of its cost, and
	// scanStartTime besides.
	scanTimePerCost, scanStartTime = 0.008, 1000

	// The build takes buildTime for each entry of the rows, and a plan planTime for each of its
	// query's.
	buildTime, planTime = 40, 20

	// A visit takes visitStartTime, and termTime for each term.
	visitStartTime, termTime = 50, 4

	summaryTime = 30 // for each row that has passed a visit

	// Scoring a row takes scoreStartTime, and scoreEntryTime for each entry of the query.
	scoreStartTime, scoreEntryTime = 40, 3
)

// budget returns the time that the structures would take for a query that wants the rows from
// first on. For a query of the rows' mean length, half of it goes with the query's columns.
func (ix *Index) budget(q *topk.Collector, first int) float64 {
	wanted := float64(len(ix.places)-first) / float64(len(ix.places))
	return scanStartTime + ix.scanTime*wanted*(1+float64(len(q.Ind))/ix.meanColumns)/2
}

// filterTime returns the time to plan a query and make so many visits.
func filterTime(q *topk.Collector, visits float64) float64 {
	visitTime := visitStartTime + termTime*min(len(q.Ind), maxTerms)
	return planTime*float64(len(q.Ind)) + visits*float64(visitTime)
}

// scoreTime returns the time to score the rows in s.found.
func (s *searcher) scoreTime(q *topk.Collector) float64 {
	return float64(len(s.found)) * float64(scoreStartTime+scoreEntryTime*len(q.Ind))
}

// Below minThreshold a prefix is nearly the whole row, and metric.Slop would not cover the rounding
// in the little that is kept.
const minThreshold = 0.05

// MayPay reports whether an index can serve a metric and a threshold, and whether so many queries
// could repay its build even if they then took no time. If so, Choose costs little beside them.
func MayPay(kind metric.Kind, threshold float64, queries int) bool {
	return kind.BoundedByShares() && threshold >= minThreshold &&
		float64(queries)*scanTimePerCost > buildTime
}

// A trial indexes one row in trialShare. With fewer than minRows in all, any method is quick.
const trialShare, minRows = 16, 1024

// memoryShare keeps an index and its workspace to a part of the memory limit, as the rows need
// room too and the structures can do without.
const memoryShare = 4

// Choose returns an index for a job, or reports that the structures alone are the quicker. It
// tells by searching an index of some of the rows for the sample.
func Choose(ctx context.Context, job Job) (ix *Index, ok bool, err error) {
	entries := entriesOf(job.Rows, job.Places)
	// Lists are addressed by int32, with room for their padding.
	if len(job.Places) < minRows || entries > math.MaxInt32/2 {
		return nil, false, nil
	}
	var some []store.Place
	for row := 0; row < len(job.Places); row += trialShare {
		some = append(some, job.Places[row])
	}
	trial, err := build(ctx, job.Rows, some, int(entriesOf(job.Rows, some)), job.Threshold)
	if err != nil {
		return nil, false, err
	}
	// The trial is judged against the scan of all the rows, as meanSaving scales its own costs up.
	trial.scanTime = scanTimePerCost * job.ScanCost
	saved := trial.meanSaving(job.Sample) * float64(job.Queries)
	tooLarge := trialShare*trial.peakBytes() > float64(memory.Limit()/memoryShare)
	if saved < buildTime*float64(entries) || tooLarge {
		return nil, false, nil
	}

	ix, err = build(ctx, job.Rows, job.Places, int(entries), job.Threshold)
	if err != nil {
		return nil, false, err
	}
	ix.scanTime = trial.scanTime
	return ix, true, nil
}

// entriesOf counts the stored values of some rows.
func entriesOf(rows *store.Snapshot, places []store.Place) int64 {
	var entries int64
	for _, p := range places {
		offsets := rows.Segments[p.Segment()].Rows.Ptr
		entries += int64(offsets[p.Slot()+1] - offsets[p.Slot()])
	}
	return entries
}

// peakBytes returns about the most memory that the index took while it was built.
func (ix *Index) peakBytes() float64 {
	const perEntry = 4 + 1 + 8 // a row, a handicap and a key
	signature := float64(ix.planes() / 8)
	return float64(len(ix.numbers))*(perEntry+signature) + 5*float64(len(ix.starts)) +
		float64(len(ix.places))*(signature+float64(unsafe.Sizeof(summary{})))
}

// meanSaving returns the time that an index of trialShare times these rows would save a query.
func (ix *Index) meanSaving(queries []*topk.Collector) float64 {
	s := ix.searcher()
	defer s.release()
	saved := 0.0
	for _, q := range queries {
		if !metric.Ordinary(q.Size) {
			continue
		}
		first := ix.firstAfter(q.After)
		budget := ix.budget(q, first)
		s.plan(q)
		s.filter(first)

		// Each list takes one visit, and more as it grows.
		visits := float64(len(s.order.lost))
		for _, v := range s.visits {
			visits += trialShare * float64(v.to-v.from) / kernel.SignatureTile
		}
		rowsTime := summaryTime * float64(len(s.found))
		s.dropBySummary(&q.Point)
		rowsTime += s.scoreTime(q)
		// A query can turn to the structures before its visits, which loses nothing, or after them, which
		// loses their time. Shortlist does both.
		if spent := filterTime(q, visits); spent < budget {
			saved += budget - spent - min(budget, trialShare*rowsTime)
		}
	}
	return saved / float64(len(queries))
}
