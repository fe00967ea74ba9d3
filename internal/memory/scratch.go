package memory

import "sync"

// Pool is a typed sync.Pool for workspace that outlives a call. The zero value
// is ready to use.
type Pool[T any] struct{ pool sync.Pool }

// Get returns a value that was Put, or a new zero one.
func (p *Pool[T]) Get() *T {
	if v, ok := p.pool.Get().(*T); ok {
		return v
	}
	return new(T)
}

// Put offers v for reuse.
func (p *Pool[T]) Put(v *T) { p.pool.Put(v) }

// Sized sets the length of *buf to n, allocating only if it lacks the room, and
// returns it. The contents are unspecified.
func Sized[T any](buf *[]T, n int) []T {
	if cap(*buf) < n {
		*buf = make([]T, n)
	}
	*buf = (*buf)[:n]
	return *buf
}
