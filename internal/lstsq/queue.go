package lstsq

import "sync"

// queue lets several goroutines sum leaves into a ring of parts, and has the parts
// combined one at a time in the leaves' order.
type queue[T any] struct {
	mu    sync.Mutex
	moved sync.Cond
	parts []T    // leaf i uses number i mod len(parts)
	ready []bool // by part: summed, and not yet being combined

	leaves, taken, combined int
	broken                  bool
}

func newQueue[T any](leaves, parts int) *queue[T] {
	q := &queue[T]{leaves: leaves, parts: make([]T, parts), ready: make([]bool, parts)}
	q.moved.L = &q.mu
	return q
}

// work is one goroutine's share. After an error or a panic in one, the others
// return nil without waiting for its leaf.
func (q *queue[T]) work(sum, combine func(leaf int, part *T) error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.broken {
		var err error
		switch next := q.combined % len(q.parts); {
		case q.ready[next]:
			q.ready[next] = false
			if err = q.unlocked(combine, q.combined); err == nil {
				q.combined++
			}
		case q.taken == q.leaves:
			return nil // whoever holds the earliest leaf will combine the rest
		case q.taken == q.combined+len(q.parts):
			q.moved.Wait()
		default:
			leaf := q.taken
			q.taken++
			err = q.unlocked(sum, leaf)
			q.ready[leaf%len(q.parts)] = true
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unlocked runs one step without the lock, and breaks the queue unless it succeeds.
func (q *queue[T]) unlocked(step func(leaf int, part *T) error, leaf int) error {
	succeeded := false
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		q.broken = q.broken || !succeeded
		q.moved.Broadcast()
	}()
	err := step(leaf, &q.parts[leaf%len(q.parts)])
	succeeded = err == nil
	return err
}
