package parallel

import (
	"context"
	"sync"
)

// Pipeline works on a sequence of items in parallel and commits them one at a time, in
// order. Starting, working and committing overlap, and the outcome does not depend on timing.
//
// No worker waits for its turn to commit: it leaves its part in a ring and takes another
// item, and whoever finishes the earliest item commits all that are ready.
type Pipeline[T any] struct {
	// Parts is the ring: item i has Parts[i%len(Parts)], as an earlier item left it, from
	// its start to its commit. So its length bounds the memory in use, and the number of
	// workers. A few parts for each worker let them pass one that is slow.
	Parts []T

	// Items is the number of items if Start is nil.
	Items int

	// Start, if set, begins item i, for example by reading its input, or reports that the
	// sequence has ended. Calls come in order and never overlap each other.
	Start func(i int, part *T) (ok bool, err error)

	// Size, if set, measures an item that has just started. No other starts while those that are not
	// committed yet add up to more than MostHeld. That bounds the memory where items differ in size.
	Size     func(part *T) int64
	MostHeld int64

	// Work does item i. Calls with the same worker, a number below that of [Pin], never
	// overlap.
	Work func(worker, i int, part *T) error

	// Commit takes the result of item i. Calls come in order and never overlap each other.
	Commit func(i int, part *T) error

	// CommitOnCaller keeps Commit on the goroutine that calls Run, as an iterator needs.
	CommitOnCaller bool
}

// Run commits the items up to the first that fails in any step, and returns its error. It
// starts no item after ctx is cancelled. Like [For], it leaves no goroutine behind, and
// raises a panic again on the caller's goroutine.
func (p Pipeline[T]) Run(ctx context.Context) error {
	q := &queue[T]{Pipeline: p, ctx: ctx, outcomes: make([]outcome, len(p.Parts))}
	q.changed.L = &q.mu
	workers := min(Workers(ctx), len(p.Parts))
	if p.Start == nil {
		workers = min(workers, p.Items)
	}
	// Every worker must enter the queue, even after a cancellation, as the others may be
	// waiting for its commits. Errors are kept in q.
	_ = For(WithWorkers(context.WithoutCancel(ctx), workers), workers, func(worker, _ int) error {
		q.serve(worker)
		return nil
	})
	q.serve(0) // helpers may have finished the work before the caller's goroutine got a turn
	return q.err
}

// outcome is the state of the item that has a part.
type outcome struct {
	size  int64
	ready bool // it waits to be committed
	err   error
}

// queue is the state of one run of a Pipeline.
type queue[T any] struct {
	Pipeline[T]
	ctx context.Context

	// mu guards all below. The items in [committed, started) hold parts, and are at most len(Parts).
	mu        sync.Mutex
	changed   sync.Cond // broadcast after each step, as any may give a waiting worker something to do
	outcomes  []outcome // by part
	started   int       // items so far
	committed int       // items so far, and so the next to commit
	held      int64     // the sizes of the items that hold parts
	starting  bool      // a call of Start is running
	ended     bool      // no further item will start
	stopped   bool      // a failure has reached its turn, or a step has panicked
	err       error
}

// serve is one goroutine's share. Committing comes first, as it frees a part.
func (q *queue[T]) serve(worker int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	mayCommit := worker == 0 || !q.CommitOnCaller
	mustStay := worker == 0 && q.CommitOnCaller // to the end, as no other may commit
	for !q.stopped {
		switch {
		case mayCommit && q.outcomes[q.committed%len(q.Parts)].ready:
			q.commitNext()
		case q.ended && (!mustStay || q.committed == q.started):
			return // whoever holds the earliest item commits the rest
		case q.ended || q.starting || q.full():
			q.changed.Wait() // no item can start
		default:
			q.workOnNext(worker)
		}
	}
}

// full reports whether the next item must wait for a commit.
func (q *queue[T]) full() bool {
	return q.started == q.committed+len(q.Parts) || q.held > q.MostHeld
}

// workOnNext starts an item, if there is one, and works on it.
func (q *queue[T]) workOnNext(worker int) {
	i := q.started
	part := &q.Parts[i%len(q.Parts)]
	ok, err := q.start(i, part)
	if !ok && err == nil {
		q.ended = true
		return
	}
	q.started++
	var size int64
	if err == nil && q.Size != nil {
		size = q.Size(part)
	}
	q.held += size
	if err == nil {
		q.unlocked(func() { err = q.Work(worker, i, part) })
	}
	// An error waits for its turn, since an earlier item may yet fail.
	q.outcomes[i%len(q.Parts)] = outcome{size: size, ready: true, err: err}
	if err != nil {
		q.ended = true
	}
}

// start begins item i, or reports that there is none.
func (q *queue[T]) start(i int, part *T) (ok bool, err error) {
	q.starting = true
	q.unlocked(func() {
		if q.Start == nil && i == q.Items {
			return
		}
		ok, err = true, q.ctx.Err()
		if err == nil && q.Start != nil {
			ok, err = q.Start(i, part)
		}
	})
	q.starting = false
	return ok, err
}

// commitNext commits the earliest item, which is ready.
func (q *queue[T]) commitNext() {
	i := q.committed
	at := i % len(q.Parts)
	q.outcomes[at].ready = false // keeps other workers from committing meanwhile
	err := q.outcomes[at].err
	if err == nil {
		q.unlocked(func() { err = q.Commit(i, &q.Parts[at]) })
	}
	if err != nil {
		q.err = err
		q.stopped = true
	}
	q.committed++
	q.held -= q.outcomes[at].size
	q.changed.Broadcast()
}

// unlocked runs a step without the lock, and has the other workers look again afterwards.
// If the step panics, they stop.
func (q *queue[T]) unlocked(step func()) {
	returned := false
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		if !returned {
			q.stopped = true
		}
		q.changed.Broadcast()
	}()
	step()
	returned = true
}
