package partition

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
	"github.com/highdim-go/highdim/internal/store"
)

// upkeep is the work that keeps a selector true to its rows. A retraining goes from k-means to a
// draft, covers the rows and calibrates. At most one is under way, and its result serves only once
// it has ended.
//
// Old cells are never merely calibrated again. Rows of a new kind fit them badly, and would then
// pass as usual, so that queries like those rows would no longer be sent further.
//
// Work is counted in rows assigned to a centre. Each changed row pays for some, and a step is
// taken when it has been paid for. So no change waits long, and nothing depends on the clock.
type upkeep struct {
	history
	training *codebook.KMeans
	draft    *cover
	tallies  []*planner.Tally // of the draft, one for each kind of query so far; the last is under way
	sizes    []int32          // of the serving cells when they were calibrated
}

// history has exported fields so that it can be saved.
type history struct {
	Rows, Credit int64
	Trainings    uint64

	// The rows at the start of the last training, and those that have been added or removed since.
	TrainedRows, SinceTraining int64
}

const (
	// A changed row pays for so much that a retraining ends before one row in changedShare has
	// changed. Apart from its traces, a retraining is about workPerRow for each row of the index.
	changedShare, workPerRow = 32, 4

	// A change that pays for less than steadyWork takes its steps even if its context ends. Changes
	// with short deadlines would otherwise start one step over for ever, and all fail.
	steadyWork = 1 << 15

	// A change of one row in bulkShare, such as the first rows, waits for all the work that is due.
	bulkShare = 8

	// Cells serve until a third as many rows have changed as they had, or until a share of
	// maxDrift of the rows would have to change cells for the cells to have their old proportions.
	trainedShare, maxDrift = 3, 0.04

	// tracingWork is about what the traces of one query cost, beside its exact search.
	tracingWork = 200

	// coverRows are the fewest that a step covers, as each step copies most of the cells.
	coverRows = 1 << 14
)

// Follow implements scan.Selector.
func (s *Selector) Follow(
	ctx context.Context, next *scan.View, change store.Change,
) (scan.Selector, error) {
	after := *s
	changed := after.count(next.Rows, change.Built)
	if !partitionable(next.Rows) {
		idle := upkeep{history: history{Rows: after.Rows, Trainings: s.Trainings}}
		return &Selector{seed: s.seed, samples: s.samples, upkeep: idle}, nil
	}
	var err error
	if s.serving != nil {
		if after.serving, err = s.serving.follow(ctx, next, change.Built); err != nil {
			return nil, err
		}
	}
	if s.draft != nil {
		if after.draft, err = s.draft.follow(ctx, next, change.Built); err != nil {
			return nil, err
		}
	}
	if err := after.work(ctx, next, changed, s.serving); err != nil {
		return nil, err
	}
	return &after, nil
}

// count records a change, and returns how many rows it added or removed.
func (h *history) count(rows *store.Snapshot, built []store.Built) int64 {
	added := int64(0)
	for _, b := range built {
		if b.Sources == nil {
			added += int64(b.Segment.Len())
		}
	}
	removed := max(0, h.Rows+added-int64(rows.Live))
	h.Rows = int64(rows.Live)
	h.SinceTraining += added + removed
	return added + removed
}

// work takes the steps that a change of so many rows has paid for, in a selector that is not yet
// shared, and leaves the serving cover complete.
func (s *Selector) work(ctx context.Context, view *scan.View, changed int64, before *cover) error {
	bulk := changed*bulkShare >= s.Rows
	paid := changed * changedShare * (workPerRow + calibrationQueries*tracingWork/s.Rows)
	s.Credit += paid
	if bulk {
		s.Credit = math.MaxInt64 / 2
	} else if paid < steadyWork {
		ctx = context.WithoutCancel(ctx)
	}
	// A bulk change outdates what is under way, and need not enter cells that are to be replaced.
	mayStart := changed > 0 && (bulk || s.idle())
	if mayStart && s.SinceTraining*trainedShare >= s.TrainedRows {
		s.startTraining(view)
	}
	if !bulk || s.training == nil {
		if err := s.complete(ctx, view); err != nil {
			return err
		}
	}
	if mayStart && s.training == nil && s.hasDrifted(before) {
		s.startTraining(view)
	}
	if bulk && s.tallies != nil {
		s.startCalibration()
	}
	for stepped := changed > 0; stepped; {
		var err error
		if stepped, err = s.step(ctx, view); err != nil {
			return err
		}
	}
	if s.idle() {
		s.Credit = 0
	}
	return nil
}

// idle reports that no retraining is under way.
func (s *Selector) idle() bool { return s.training == nil && s.draft == nil }

// complete covers the new rows, wherever a search or a calibration counts on that.
func (s *Selector) complete(ctx context.Context, view *scan.View) (err error) {
	if s.serving != nil {
		s.serving, err = s.serving.extend(ctx, view.Rows, math.MaxInt)
	}
	if err == nil && s.tallies != nil {
		s.draft, err = s.draft.extend(ctx, view.Rows, math.MaxInt)
	}
	return err
}

// hasDrifted reports whether the serving cells have lost their proportions. before is the serving
// cover of the last state.
func (s *Selector) hasDrifted(before *cover) bool {
	if s.serving == nil {
		return false
	}
	touched := &s.serving.cells[0] != &before.cells[0] // few changes touch a cell
	return touched && s.drift() > maxDrift
}

// drift returns the total variation between the cells' shares of the rows now and at calibration.
func (s *Selector) drift() float64 {
	var now, then float64
	for i, size := range s.sizes {
		now += float64(s.serving.cells[i].rows())
		then += float64(size)
	}
	variation := 0.0
	for i, size := range s.sizes {
		variation += math.Abs(float64(s.serving.cells[i].rows())/now - float64(size)/then)
	}
	return variation / 2
}

// growthFactor returns what a limit is multiplied by, for the rows that have come since the
// calibration. Among more rows the neighbours are nearer, so that every effort by distance seems
// higher: a third more rows cost up to 0.02 of a recall of 0.9. The square root makes up for that
// on rows that vary in 8 to 16 directions, and gains up to 0.01 on embeddings and images.
func (s *Selector) growthFactor() float64 {
	if !s.serving.space.Kind.IgnoresShift() {
		return 1
	}
	return math.Sqrt(max(1, float64(s.Rows)/float64(s.calibratedRows)))
}

// startTraining drops any work that is under way. Each training gets a rotation of its own.
func (s *Selector) startTraining(view *scan.View) {
	s.Trainings++
	s.TrainedRows = s.Rows
	s.SinceTraining = 0
	s.training = codebook.StartKMeans(view, s.seed, s.seed.Sub(s.Trainings))
	s.draft = nil
	s.tallies = nil
}

// startCalibration starts to measure the draft, which is complete.
func (s *Selector) startCalibration() {
	s.tallies = []*planner.Tally{{}}
}

// pay takes the work of as many units as the credit allows, up to a most, and returns their number.
func (s *Selector) pay(unit, most int) int {
	units := min(s.Credit/int64(unit), int64(most))
	s.Credit -= units * int64(unit)
	return int(units)
}

// step does the next piece of work if it has been paid for, and reports whether it did.
func (s *Selector) step(ctx context.Context, view *scan.View) (stepped bool, err error) {
	switch {
	case s.training != nil:
		return s.train(ctx, view)
	case s.tallies != nil:
		return s.calibrate(ctx, view)
	case s.draft == nil:
		return false, nil
	case s.draft.uncovered() == 0:
		s.startCalibration()
		return true, nil
	}
	slots := coverRows * s.pay(coverRows, s.draft.uncovered()/coverRows+1)
	s.draft, err = s.draft.extend(ctx, view.Rows, slots)
	return slots > 0, err
}

// train takes a step of k-means. After the last, the centres become a draft with empty cells.
func (s *Selector) train(ctx context.Context, view *scan.View) (stepped bool, err error) {
	if s.pay(s.training.StepRows(), 1) == 0 {
		return false, nil
	}
	if s.training, err = s.training.Step(ctx, view, s.seed); err != nil {
		return false, err
	}
	if s.training.Done() {
		centres := s.training.Centres()
		empty := &cover{space: s.training.Space, centres: centres, cells: make([]cell, centres.Len())}
		s.draft, _ = empty.withMembersOf(view)
		s.training = nil
	}
	return true, nil
}

// kinds returns how many kinds of query a calibration asks.
func kinds(sampled bool) int {
	if sampled {
		return int(callersSamples) + 1
	}
	return int(mixedRows) + 1
}

// calibrate asks the queries that have been paid for.
func (s *Selector) calibrate(ctx context.Context, view *scan.View) (stepped bool, err error) {
	last := len(s.tallies) - 1
	c := calibrator{cover: s.draft, view: view, seed: s.seed, samples: s.samples}
	c.kind = queryKind(last)
	c.earlier = s.tallies[last]

	// A step at most doubles the queries, so that most are traced with good usual keys.
	asked := int(s.tallies[last].Asked)
	chunk, most := chunkQueries, max(asked, firstQueries)
	switch {
	case c.kind == mixedRows: // they are novel as a search would find them
		c.earlier = s.tallies[heldOutRows]
		most = mixtureQueries
	case asked < trialQueries:
		chunk, most = trialChunk, min(most, trialQueries-asked)
	}
	// A chunk of the trial is charged like any other.
	work := chunkQueries * (view.Rows.Live/len(c.cover.cells) + tracingWork)
	chunks := s.pay(work, (most+chunk-1)/chunk)
	if chunks == 0 {
		return false, nil
	}
	s.tallies = slices.Clone(s.tallies)
	if s.tallies[last], err = c.step(ctx, s.tallies[last], chunks*chunk); err != nil {
		return false, err
	}
	switch {
	case !s.tallies[last].Done:
	case len(s.tallies) < kinds(s.samples != nil):
		s.tallies = append(s.tallies, new(planner.Tally))
	default:
		s.serve()
	}
	return true, nil
}

// serve ends a calibration, and puts the draft in use.
func (s *Selector) serve() {
	c := s.draft
	s.serving = c
	s.sizes = make([]int32, len(c.cells))
	for i := range c.cells {
		s.sizes[i] = int32(c.cells[i].rows())
	}
	s.calibrateFrom(s.tallies)
	s.draft = nil
	s.tallies = nil
}

// calibrateFrom makes the calibrations of the serving cover, which has its sizes.
func (s *Selector) calibrateFrom(tallies []*planner.Tally) {
	rows := 0
	for _, size := range s.sizes {
		rows += int(size)
	}
	s.calibratedRows = max(rows, 1)
	model := s.serving.costModel(rows)
	s.measured = tallies
	s.likeRows = planner.New(tallies[heldOutRows], model)
	s.likeRows.AllowForUnlike(tallies[heldOutRows], tallies[mixedRows])
	s.likeSamples = nil
	if s.samples != nil {
		s.likeSamples = planner.New(tallies[callersSamples], model)
		s.handover = planner.HandoverKey(tallies[heldOutRows], tallies[callersSamples])
	}
}
