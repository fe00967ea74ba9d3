package dataset

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/highdim-go/highdim/internal/parallel"
)

// progressSteps is the total that reading a text reports.
const progressSteps = 1000

var chunkBuffers parallel.Pool[[]byte]

// errAbandoned stops the other workers when one panics.
var errAbandoned = errors.New("reading was abandoned")

// pipeline parses a source on all workers, each into a part of its own, and
// commits the parts one at a time in the text's order. Reading, parsing and
// committing overlap, and the outcome does not depend on timing. A part whose
// parsing failed is committed, with what came before the fault, and is the last.
type pipeline[P any] struct {
	parts  *parallel.Pool[P]
	parse  func(*P, chunk) error
	commit func(*P, chunk) (pause bool, err error)

	reading sync.Mutex
	src     *source
	last    chan error // yields the outcome up to the chunk last handed out

	meter    *parallel.Meter
	reported int
}

func newPipeline[P any](ctx context.Context, src *source, parts *parallel.Pool[P],
	parse func(*P, chunk) error, commit func(*P, chunk) (bool, error),
) (context.Context, *pipeline[P]) {
	ctx, meter := parallel.Track(ctx, progressSteps)
	return ctx, &pipeline[P]{parts: parts, parse: parse, commit: commit, src: src, meter: meter}
}

// parseAll runs a pipeline to the end of src.
func parseAll[P any](ctx context.Context, src *source, parts *parallel.Pool[P], parse, commit func(*P, chunk) error) error {
	ctx, p := newPipeline(ctx, src, parts, parse, func(part *P, c chunk) (bool, error) { return false, commit(part, c) })
	return p.run(ctx)
}

// run works until the text ends, something fails, or commit asks for a pause;
// the chunks already begun by then are finished.
func (p *pipeline[P]) run(ctx context.Context) error {
	p.last = make(chan error, 1)
	p.last <- nil
	workers := parallel.Workers(ctx)
	if p.src.err != nil { // all of it has been read already
		workers = 1
	}
	var stop atomic.Bool
	err := parallel.For(ctx, workers, func(_, _ int) error {
		part, buf := p.parts.Get(), chunkBuffers.Get()
		defer p.parts.Put(part)
		defer chunkBuffers.Put(buf)
		defer stop.Store(true)
		for more := true; more; {
			more = !stop.Load() && p.step(ctx, part, buf)
		}
		return nil
	})
	if err = firstError(<-p.last, err); err == nil && p.src.exhausted() {
		p.meter.Finish()
	}
	return err
}

// step takes one chunk through the pipeline and says whether to take another.
func (p *pipeline[P]) step(ctx context.Context, part *P, buf *[]byte) bool {
	mine, outcome := make(chan error, 1), errAbandoned
	defer func() { mine <- outcome }() // even if the caller's reader panics
	c, before, parseErr := p.take(ctx, buf, mine)
	if c.text != nil {
		parseErr = p.parse(part, c)
	}
	pause, err := c.text == nil, <-before
	if err == nil && !pause {
		pause, err = p.commit(part, c)
		steps := int(c.done * (progressSteps - 1))
		p.meter.Add(steps - p.reported)
		p.reported = steps
	}
	outcome = firstError(err, parseErr)
	return !pause && outcome == nil
}

// take reads the next chunk, and joins the queue for committing.
func (p *pipeline[P]) take(ctx context.Context, buf *[]byte, mine chan error) (c chunk, before chan error, err error) {
	p.reading.Lock()
	defer p.reading.Unlock()
	before, p.last = p.last, mine
	if err = ctx.Err(); err == nil {
		c, err = p.src.next(buf)
	}
	return c, before, err
}
