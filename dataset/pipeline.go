package dataset

import (
	"context"
	"sync"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// progressSteps is the total that reading a text reports.
const progressSteps = 1000

// backlog is how many chunks for each worker may wait to be committed.
const backlog = 4

// slot is the space in which one chunk is read and parsed.
type slot[P any] struct {
	buf   []byte
	chunk chunk
	part  P
	err   error
	ready bool
}

// pipeline parses a source on all workers and commits the parts one at a time in
// the text's order. Reading, parsing and committing overlap, and the outcome
// does not depend on timing. A part whose parsing failed is committed, with what
// came before the fault, and is the last.
type pipeline[P any] struct {
	slots  *memory.Pool[slot[P]]
	parse  func(*P, chunk) error
	commit func(*P, chunk) (pause bool, err error)

	reading sync.Mutex
	src     *source

	mu         sync.Mutex
	room       sync.Cond  // signalled when the queue shrinks or stop is set
	queue      []*slot[P] // in the text's order
	committing bool
	stop       bool
	err        error

	meter    *parallel.Meter
	reported int
}

func newPipeline[P any](ctx context.Context, src *source, slots *memory.Pool[slot[P]],
	parse func(*P, chunk) error, commit func(*P, chunk) (bool, error),
) (context.Context, *pipeline[P]) {
	ctx, meter := parallel.Track(ctx, progressSteps)
	return ctx, &pipeline[P]{slots: slots, parse: parse, commit: commit, src: src, meter: meter}
}

// parseAll runs a pipeline to the end of src.
func parseAll[P any](ctx context.Context, src *source, slots *memory.Pool[slot[P]], parse, commit func(*P, chunk) error) error {
	ctx, p := newPipeline(ctx, src, slots, parse, func(part *P, c chunk) (bool, error) { return false, commit(part, c) })
	return p.run(ctx)
}

// run works until the text ends, something fails, or commit asks for a pause;
// the chunks already begun by then are finished.
func (p *pipeline[P]) run(ctx context.Context) error {
	workers := parallel.Workers(ctx)
	if p.src.err != nil && len(p.src.pending) <= chunkSize { // one chunk is left
		workers = 1
	}
	p.room.L, p.stop = &p.mu, false
	err := parallel.For(ctx, workers, func(_, _ int) error {
		defer p.halt() // even if the caller's reader panics
		for s := p.take(ctx, backlog*workers); s != nil; s = p.take(ctx, backlog*workers) {
			if s.chunk.text != nil {
				s.err = p.parse(&s.part, s.chunk)
			}
			for s = p.claim(s); s != nil; {
				s = p.release(p.commitSlot(s))
			}
		}
		return nil
	})
	if err = firstError(p.err, err); err == nil && p.src.exhausted() {
		p.meter.Finish()
	}
	return err
}

func (p *pipeline[P]) halt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop = true
	p.room.Broadcast()
}

// take reads the next chunk once fewer than most are queued, or returns nil.
func (p *pipeline[P]) take(ctx context.Context, most int) *slot[P] {
	p.reading.Lock()
	defer p.reading.Unlock()
	s := p.enqueue(most)
	if s == nil {
		return nil
	}
	if s.chunk, s.err = (chunk{}), ctx.Err(); s.err == nil {
		s.chunk, s.err = p.src.next(&s.buf)
	}
	if s.chunk.text == nil {
		p.halt()
	}
	return s
}

func (p *pipeline[P]) enqueue(most int) *slot[P] {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) >= most && !p.stop {
		p.room.Wait()
	}
	if p.stop {
		return nil
	}
	s := p.slots.Get()
	s.ready, p.queue = false, append(p.queue, s)
	return s
}

// claim marks s as parsed and returns the slot that the caller is to commit, if
// any. No worker waits for its turn: waking it would cost as much as a chunk.
func (p *pipeline[P]) claim(s *slot[P]) *slot[P] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.ready = true; p.committing {
		return nil
	}
	return p.head()
}

// release records how the first slot's commit went, and returns the next to commit.
func (p *pipeline[P]) release(pause bool, err error) *slot[P] {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.slots.Put(p.queue[0])
	p.queue, p.err, p.stop = p.queue[1:], err, p.stop || pause || err != nil
	p.room.Broadcast()
	return p.head()
}

func (p *pipeline[P]) head() *slot[P] {
	if p.committing = len(p.queue) > 0 && p.queue[0].ready && p.err == nil; !p.committing {
		return nil
	}
	return p.queue[0]
}

func (p *pipeline[P]) commitSlot(s *slot[P]) (pause bool, err error) {
	if s.chunk.text != nil {
		pause, err = p.commit(&s.part, s.chunk)
		steps := int(s.chunk.done * (progressSteps - 1))
		p.meter.Add(steps - p.reported)
		p.reported = steps
	}
	return pause, firstError(err, s.err)
}
