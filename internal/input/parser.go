package input

import (
	"cmp"
	"context"

	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

const (
	// progressSteps is the total that reading a text reports. The last step is kept for the end, so
	// a stream of unknown size reports only that.
	progressSteps = 1000
	// chunksPerWorker may be in memory at once, so that workers can pass a slow one.
	chunksPerWorker = 4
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
	reported := 0
	err := parallel.Pipeline[*slot[P]]{
		Parts:          ring,
		CommitOnCaller: p.CommitOnCaller,
		Start: func(_ int, place **slot[P]) (ok bool, err error) {
			s := p.Workspace.slots.Get()
			*place = s
			s.chunk, err = text.next(&s.buf)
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
			// The slot goes back at once, so that the next chunk finds it in the cache.
			s := *place
			defer p.Workspace.slots.Put(s)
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
