// Package parallel is the library's one worker pool, with the context keys
// that set its size and receive its progress.
package parallel

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

type workersKey struct{}

// WithWorkers limits the pool to n goroutines; n < 1 restores the default.
func WithWorkers(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, workersKey{}, n)
}

// Pin returns the most goroutines that For uses under the returned context. A
// table with an entry for each worker must be sized by Pin, since the runtime
// changes GOMAXPROCS by itself when a container's quota or affinity changes.
func Pin(ctx context.Context) (context.Context, int) {
	workers := Workers(ctx)
	return WithWorkers(ctx, workers), workers
}

// Workers returns how many goroutines For would use now. It may guide the size
// of tasks, but a later For may use more; see Pin.
func Workers(ctx context.Context) int {
	if n, ok := ctx.Value(workersKey{}).(int); ok && n > 0 {
		return min(n, maxWorkers)
	}
	return runtime.GOMAXPROCS(0)
}

// maxWorkers keeps per-worker tables small whatever the caller asks for.
const maxWorkers = 1024

// For calls task for each i in [0, n), starting them in order. Calls with the
// same worker, a number below min(n, Workers(ctx)), never overlap. It starts no
// task after one fails or ctx is cancelled, waits for those running, and
// returns the error of the lowest i, so the error does not depend on timing. A
// panic in a task is raised again on the caller's goroutine. For itself does
// not allocate.
func For(ctx context.Context, n int, task func(worker, i int) error) error {
	if n <= 1 {
		return ForOn(ctx, 1, n, task)
	}
	return ForOn(ctx, Workers(ctx), n, task)
}

// ForOn is For on at most the given number of workers. It spares a call that must not allocate
// the context that Pin makes.
func ForOn(ctx context.Context, workers, n int, task func(worker, i int) error) error {
	workers = min(workers, n)
	if workers <= 1 {
		err := ctx.Err()
		for i := 0; i < n && err == nil; i++ {
			if err = task(0, i); err == nil && i+1 < n {
				err = ctx.Err()
			}
		}
		return err
	}
	j := jobs.Get().(*job)
	if j.spawn == nil {
		j.spawn = j.helper
	}
	j.ctx, j.task, j.n = ctx, task, n
	j.running.Add(workers - 1)
	for range workers - 1 {
		go j.spawn()
	}
	j.lead()
	err, raise := j.err, j.raise
	*j = job{spawn: j.spawn}
	jobs.Put(j)
	if raise != nil {
		raise()
	}
	return err
}

// Blocks is For over [0, n) cut into ranges of the given size. Choose the size
// from the data alone wherever it affects rounding.
func Blocks(ctx context.Context, n, size int, task func(worker, lo, hi int) error) error {
	return For(ctx, (n+size-1)/size, func(worker, i int) error {
		return task(worker, i*size, min(n, (i+1)*size))
	})
}

var jobs = sync.Pool{New: func() any { return new(job) }}

// job is the shared state of one call of For.
type job struct {
	ctx     context.Context
	task    func(worker, i int) error
	n       int
	spawn   func() // j.helper, bound once so that go statements do not allocate
	next    atomic.Int64
	helpers atomic.Int32
	stop    atomic.Bool
	running sync.WaitGroup

	mu    sync.Mutex
	err   error
	errAt int
	raise func() // repeats a helper's panic or Goexit
}

// lead works on the caller's goroutine, and outlives the helpers even if a
// task panics.
func (j *job) lead() {
	defer j.running.Wait()
	defer j.stop.Store(true)
	j.work(0)
}

func (j *job) helper() {
	// A mapped file that has been cut short faults. As a panic, that reaches the caller.
	debug.SetPanicOnFault(true)
	returned := false
	defer func() {
		if !returned {
			raise := runtime.Goexit
			if v := recover(); v != nil {
				raise = func() { panic(v) }
			}
			j.stop.Store(true)
			j.mu.Lock()
			j.raise = raise
			j.mu.Unlock()
		}
		j.running.Done()
	}()
	j.work(int(j.helpers.Add(1)))
	returned = true
}

func (j *job) work(worker int) {
	for !j.stop.Load() {
		i := int(j.next.Add(1) - 1)
		if i >= j.n {
			return
		}
		err := j.ctx.Err()
		if err == nil {
			err = j.task(worker, i)
		}
		if err != nil {
			j.stop.Store(true)
			j.mu.Lock()
			if j.err == nil || i < j.errAt {
				j.err, j.errAt = err, i
			}
			j.mu.Unlock()
		}
	}
}
