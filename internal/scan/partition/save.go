package partition

// docs/formats.md describes the sections. Work that is under way is saved too, so that an opened
// index goes on exactly as the saved one would.

import (
	"context"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/scan/partition/planner"
	"github.com/highdim-go/highdim/internal/store"
)

// header says which parts follow.
type header struct {
	Seed                     uint64
	History                  history
	Samples                  uint32
	Serving, Training, Draft bool
	Tallies                  uint8
}

// Save implements scan.Selector.
func (s *Selector) Save(w *format.SectionWriter) {
	h := header{Seed: uint64(s.seed), History: s.history, Tallies: uint8(len(s.tallies))}
	h.Serving = s.serving != nil
	h.Training = s.training != nil
	h.Draft = s.draft != nil
	if s.samples != nil {
		h.Samples = uint32(s.samples.rows.Rows)
	}
	format.PutFixed(w, h)
	if s.samples != nil {
		format.Put(w, s.samples.rows.Val)
	}
	if h.Serving {
		s.serving.save(w)
		format.Put(w, s.sizes)
		for _, t := range s.measured {
			t.Save(w)
		}
	}
	if h.Training {
		s.training.Save(w)
	}
	if h.Draft {
		s.draft.save(w)
	}
	for _, t := range s.tallies {
		t.Save(w)
	}
}

// open implements scan.Scheme.Open.
func open(ctx context.Context, r *format.SectionReader, view *scan.View) (scan.Selector, error) {
	h := format.GetFixed[header](r)
	if !r.Require(h.suits(view.Rows), "the header of its partitions") {
		return nil, r.Err()
	}
	s := &Selector{seed: random.Key(h.Seed), upkeep: upkeep{history: h.History}}
	if h.Samples > 0 {
		var err error
		if s.samples, err = openSamples(ctx, r, view.Rows, int(h.Samples)); err != nil {
			return nil, err
		}
	}
	var calibrated []*planner.Tally
	if h.Serving {
		s.serving = openCover(r, view)
		if !r.Require(s.serving != nil && s.serving.uncovered() == 0, "its cells") {
			return nil, r.Err()
		}
		s.sizes = format.Get[int32](r, len(s.serving.cells))
		calibrated = openTallies(r, kinds(h.Samples > 0))
	}
	if h.Training {
		s.training = codebook.OpenKMeans(r, view.Rows)
	}
	if h.Draft {
		s.draft = openCover(r, view)
	}
	s.tallies = openTallies(r, int(h.Tallies))
	if r.Err() != nil {
		return nil, r.Err()
	}
	if h.Serving {
		s.calibrateFrom(calibrated)
	}
	return s, nil
}

// suits reports whether a selector of these rows can be in such a state.
func (h *header) suits(rows *store.Snapshot) bool {
	covered := h.Serving || h.Draft
	switch {
	case !suits(rows.Layout) || h.Samples > maxSamples || int(h.Tallies) > kinds(h.Samples > 0),
		h.History.Rows != int64(rows.Live) || h.History.Credit < 0,
		h.Training && h.Draft,
		h.Tallies > 0 && !h.Draft:
		return false
	}
	return !covered && !h.Training || partitionable(rows)
}

func openSamples(
	ctx context.Context, r *format.SectionReader, rows *store.Snapshot, n int,
) (*samples, error) {
	values := format.Get[float64](r, format.AnyLength)
	if !r.Require(len(values)%n == 0 && len(values)/n == rows.Cols, "its sample queries") {
		return nil, r.Err()
	}
	s := &samples{rows: matrix.General(n, rows.Cols, values)}
	var err error
	s.sizes, err = rows.Measure(ctx, &s.rows)
	return s, err
}

func openTallies(r *format.SectionReader, n int) []*planner.Tally {
	var tallies []*planner.Tally
	for range n {
		t := planner.OpenTally(r)
		r.Require(t.Asked <= calibrationQueries, "its calibration")
		tallies = append(tallies, t)
	}
	return tallies
}

// savedMember is a member in a file. A vacancy has the position −1.
type savedMember struct{ position, covered int32 }

func (c *cover) save(w *format.SectionWriter) {
	c.space.Save(w)
	c.centres.Save(w)
	members := make([]savedMember, len(c.members))
	for number, m := range c.members {
		members[number] = savedMember{int32(m.position), int32(m.covered)}
		if m.segment == nil {
			members[number].position = -1
		}
	}
	format.Put(w, format.Cast[int32](members))

	// The cells go out as two arrays, so that the codes of each lie together in the file.
	lengths := make([]int32, len(c.cells))
	places, blocks := make([][]int64, len(c.cells)), make([][]byte, len(c.cells))
	for i, cell := range c.cells {
		lengths[i] = int32(len(cell.places))
		places[i] = format.Cast[int64](cell.places)
		blocks[i] = cell.blocks
	}
	format.Put(w, lengths)
	format.PutJoined(w, places)
	format.PutJoined(w, blocks)
}

// openCover returns nil after an error.
func openCover(r *format.SectionReader, view *scan.View) *cover {
	saved := &cover{space: codebook.OpenSpace(r, view.Rows)}
	width := saved.space.Width
	saved.centres = codebook.OpenCentres(r, width)
	saved.members = openMembers(r, view.Rows)
	c, gone := saved.withMembersOf(view)
	r.Require(len(gone) == 0, "the segments of its cells")

	lengths := format.Get[int32](r, saved.centres.Len())
	places := format.Cast[store.Place](format.Get[int64](r, format.AnyLength))
	blocks := format.Get[byte](r, format.AnyLength)
	c.cells = make([]cell, len(lengths))
	blockBytes := kernel.BitBlockBytes(width)
	for i, length := range lengths {
		n := int(length)
		if !r.Require(n >= 0 && n <= len(places) && blocksFor(n) <= len(blocks)/blockBytes, "its cells") {
			break
		}
		c.cells[i].take(&blocks, &places, n, blockBytes)
	}
	if !r.Require(r.Err() == nil && c.checkPlaces(), "the rows of its cells") {
		return nil
	}
	return c
}

func openMembers(r *format.SectionReader, rows *store.Snapshot) []member {
	var members []member
	for _, m := range format.Cast[savedMember](format.Get[int32](r, format.AnyLength)) {
		if m.position == -1 {
			members = append(members, member{})
			continue
		}
		if !r.Require(m.position >= 0 && int(m.position) < len(rows.Segments), "its segments") {
			return nil
		}
		seg := rows.Segments[m.position]
		r.Require(m.covered >= 0 && int(m.covered) <= seg.Len(), "its segments")
		members = append(members, member{segment: seg, covered: int(m.covered)})
	}
	return members
}

// checkPlaces counts the dropped rows of each cell, and reports whether every other is a covered
// row that no cell has listed before.
func (c *cover) checkPlaces() bool {
	seen := make([][]uint64, len(c.members))
	for number, m := range c.members {
		seen[number] = make([]uint64, m.covered/64+1)
	}
	for i := range c.cells {
		for _, place := range c.cells[i].places {
			if place == store.Nowhere {
				c.cells[i].dropped++
				continue
			}
			number, slot := uint(place.Segment()), uint(place.Slot())
			if number >= uint(len(seen)) || slot >= uint(c.members[number].covered) {
				return false
			}
			word, bit := &seen[number][slot/64], uint64(1)<<(slot%64)
			if *word&bit != 0 {
				return false
			}
			*word |= bit
		}
	}
	return true
}
