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
		return forOnCaller(ctx, n, task)
	}
	j := jobs.Get().(*job)
	if j.spawn == nil {
		j.spawn = j.help
	}
	j.ctx = ctx
	j.task = task
	j.n = n
	j.running.Add(workers - 1)
	for range workers - 1 {
		go j.spawn()
	}
	j.lead()
	err, raise := j.err, j.raise
	*j = job{spawn: j.spawn} // the pool must not keep the caller's data alive
	jobs.Put(j)
	if raise != nil {
		raise()
	}
	return err
}

// forOnCaller is For with one worker. It notices a cancellation even if there is no task.
func forOnCaller(ctx context.Context, n int, task func(worker, i int) error) error {
	if n <= 0 {
		return ctx.Err()
	}
	for i := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := task(0, i); err != nil {
			return err
		}
	}
	return nil
}

// Blocks is For over [0, n) cut into ranges of the given size. Choose the size
// from the data alone wherever it affects rounding.
func Blocks(ctx context.Context, n, size int, task func(worker, lo, hi int) error) error {
	return For(ctx, (n+size-1)/size, func(worker, i int) error {
		return task(worker, i*size, min(n, (i+1)*size))
	})
}

// jobs are reused, so that a search that uses the pool allocates only its result.
var jobs = sync.Pool{New: func() any { return new(job) }}

// job is the shared state of one call of For.
type job struct {
	ctx   context.Context
	task  func(worker, i int) error
	n     int
	spawn func() // j.help, bound once so that go statements do not allocate

	next    atomic.Int64 // the first task not yet taken
	helpers atomic.Int32 // how many have taken a worker's number
	stop    atomic.Bool
	running sync.WaitGroup // the helpers

	mu    sync.Mutex
	err   error
	errAt int    // the task that err came from
	raise func() // repeats a helper's panic or Goexit
}

// lead works on the caller's goroutine, and outlives the helpers even if a task panics.
func (j *job) lead() {
	defer j.running.Wait()
	defer j.stop.Store(true)
	j.work(0)
}

// help works on a goroutine of the pool's, where a panic would end the program.
func (j *job) help() {
	// A mapped file that has been cut short faults. As a panic, that reaches the caller.
	debug.SetPanicOnFault(true)
	defer j.running.Done()
	returned := false
	defer func() {
		if !returned {
			j.abort(recover())
		}
	}()
	j.work(int(j.helpers.Add(1)))
	returned = true
}

// abort stops the job after a helper's panic or, if cause is nil, its runtime.Goexit.
func (j *job) abort(cause any) {
	j.stop.Store(true)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.raise = runtime.Goexit
	if cause != nil {
		j.raise = func() { panic(cause) }
	}
}

// work takes tasks until none is left or the job is stopped.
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
			j.fail(i, err)
		}
	}
}

// fail stops the job. Every task before i has started, so the lowest failure will be seen.
func (j *job) fail(i int, err error) {
	j.stop.Store(true)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err == nil || i < j.errAt {
		j.err = err
		j.errAt = i
	}
}
