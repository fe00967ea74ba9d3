package input

import (
	"cmp"
	"context"
	"sync"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

const (
	// progressSteps is the total that reading a text reports. The last step is kept for the end, so
	// a stream of unknown size reports only that.
	progressSteps = 1000
	// chunksPerWorker may be in memory at once, so that workers can pass a slow one.
	chunksPerWorker = 4

	// The text that is read ahead may take one part in aheadShare of the memory limit. What is parsed
	// from short lines takes up to about 16 times their bytes, and so a quarter of the limit.
	aheadShare = 64
	// Under a small limit chunks shrink, down to MinChunk, so that leastAhead of them are in work.
	leastAhead = 8
)

// Workspace keeps the buffers of chunks, and of the parts P parsed from them, between calls.
type Workspace[P any] struct{ slots memory.Pool[slot[P]] }

// slot is the space in which one chunk is read and parsed.
type slot[P any] struct {
	buf   []byte
	chunk Chunk
	part  P
	err   error // from parsing
}

// spareSlots has the slots that one run has finished with. The workspace would keep one aside for
// each processor, and so hold more than were ever in use at once.
type spareSlots[P any] struct {
	workspace *Workspace[P]
	mu        sync.Mutex
	slots     []*slot[P]
}

// get returns the slot that was used last, which is the likeliest to be in the cache.
func (s *spareSlots[P]) get() *slot[P] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.slots) == 0 {
		return s.workspace.slots.Get()
	}
	last := s.slots[len(s.slots)-1]
	s.slots = s.slots[:len(s.slots)-1]
	return last
}

func (s *spareSlots[P]) put(used *slot[P]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.slots = append(s.slots, used)
}

// release gives the slots to the workspace, once the run is over.
func (s *spareSlots[P]) release() {
	for _, spare := range s.slots {
		s.workspace.slots.Put(spare)
	}
}

// Parser parses the chunks of a text on all workers, and commits the parts one at a time in
// the text's order. So the result, and which fault is reported, do not depend on the number of
// workers. P is what a format makes of one chunk.
type Parser[P any] struct {
	Workspace *Workspace[P]
	// Parse overwrites a part, which may hold an earlier chunk's results.
	Parse func(*P, Chunk) error
	// Commit takes a part. One whose parsing failed is committed with what came before the
	// fault, and is the last.
	Commit func(*P, Chunk) error
	// CommitOnCaller keeps Commit on the goroutine that calls Run, as an iterator needs.
	CommitOnCaller bool
}

// Run parses the rest of text, and reports progress to ctx's listener.
func (p Parser[P]) Run(ctx context.Context, text *Text) error {
	ctx, meter := parallel.Track(ctx, progressSteps)
	ctx, workers := parallel.Pin(ctx)
	ring := make([]*slot[P], chunksPerWorker*workers)
	if text.Stopped() && len(text.pending) <= MinChunk {
		ring = ring[:1] // one chunk is not worth waking a worker
	}
	ahead := memory.Limit() / aheadShare
	chunkSize := min(ahead/leastAhead, maxChunk)
	spare := spareSlots[P]{workspace: p.Workspace}
	defer spare.release()
	reported := 0
	err := parallel.Pipeline[*slot[P]]{
		Parts:          ring,
		CommitOnCaller: p.CommitOnCaller,
		Size:           func(place **slot[P]) int64 { return int64(len((*place).chunk.Text)) },
		MostHeld:       ahead,
		Start: func(_ int, place **slot[P]) (ok bool, err error) {
			s := spare.get()
			*place = s
			s.chunk, err = text.next(&s.buf, chunkSize)
			return s.chunk.Text != nil, err
		},
		Work: func(_, _ int, place **slot[P]) error {
			s := *place
			// The pipeline would not commit a part that failed, so the fault is kept until its rows
			// are in.
			s.err = p.Parse(&s.part, s.chunk)
			return nil
		},
		Commit: func(_ int, place **slot[P]) error {
			s := *place
			defer spare.put(s)
			steps := int(s.chunk.Done * (progressSteps - 1))
			meter.Add(steps - reported)
			reported = steps
			return cmp.Or(p.Commit(&s.part, s.chunk), s.err)
		},
	}.Run(ctx)
	if err == nil {
		meter.Finish()
	}
	return err
}
