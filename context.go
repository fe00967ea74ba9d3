package highdim

import (
	"context"

	"github.com/highdim-go/highdim/internal/parallel"
)

// WithWorkers returns a context under which each call uses at most n
// goroutines, the caller's included. The default, and the meaning of n < 1, is
// GOMAXPROCS. Results do not depend on n.
func WithWorkers(ctx context.Context, n int) context.Context {
	return parallel.WithWorkers(ctx, n)
}

// WithProgress returns a context under which long calls report to f. Within
// one call, f runs on one goroutine at a time, total is fixed, done never
// falls, and a call that succeeds ends with done == total. The work waits for
// f, so keep it short. A nil f turns reports off.
func WithProgress(ctx context.Context, f func(done, total int)) context.Context {
	return parallel.WithProgress(ctx, f)
}
