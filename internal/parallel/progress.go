package parallel

import (
	"context"
	"sync"
)

type progressKey struct{}

// WithProgress makes meters under the returned context report to f.
func WithProgress(ctx context.Context, f func(done, total int)) context.Context {
	return context.WithValue(ctx, progressKey{}, f)
}

// Meter reports the progress of one public call. A nil Meter does nothing.
type Meter struct {
	mu          sync.Mutex
	report      func(done, total int)
	done, total int
}

// Track starts a meter of total steps. The context it returns has no progress
// function, so that nested calls stay quiet. Without a listener it returns ctx
// and a nil meter, and does not allocate.
func Track(ctx context.Context, total int) (context.Context, *Meter) {
	f, _ := ctx.Value(progressKey{}).(func(done, total int))
	if f == nil {
		return ctx, nil
	}
	return WithProgress(ctx, nil), &Meter{report: f, total: total}
}

// Add records n more steps, never passing the total.
func (m *Meter) Add(n int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	n = min(n, m.total-m.done)
	if n > 0 {
		m.done += n
		m.report(m.done, m.total)
	}
}

// AddShare records the part of some steps that belongs to [lo, hi) out of n. The
// parts of a partition add up to all the steps.
func (m *Meter) AddShare(steps, lo, hi, n int) {
	upTo := func(at int) int { return int(int64(steps) * int64(at) / int64(n)) }
	m.Add(upTo(hi) - upTo(lo))
}

// Finish records all the steps that remain.
func (m *Meter) Finish() {
	if m != nil {
		m.Add(m.total)
	}
}
