package testkit

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// LiveHeap returns the bytes that are reachable now, in the whole process. A test that compares two
// readings needs a wide margin, and must not run in parallel with others.
func LiveHeap() float64 {
	runtime.GC()
	runtime.GC() // the first only retires pooled workspace
	return markedHeap()
}

// markedHeap returns the bytes that the last collection found reachable.
func markedHeap() float64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// ChangeMeter times the changes of an index, and watches its memory meanwhile.
type ChangeMeter struct {
	b       *testing.B
	slowest time.Duration
}

// Time makes one change that should be quick.
func (m *ChangeMeter) Time(change func() error) {
	start := time.Now()
	err := change()
	m.slowest = max(m.slowest, time.Since(start))
	require.NoError(m.b, err)
}

// MeasureChanges runs work, and reports the slowest change that it timed and the peak of the live
// heap, as a multiple of the larger of that before and after. baseline is the live heap without
// the index.
//
// The collector runs whenever the heap has grown by a fiftieth. It counts what is allocated while
// it runs as live, so the peak is a little too high.
func MeasureChanges(b *testing.B, baseline float64, work func(*ChangeMeter)) {
	before := LiveHeap()
	defer debug.SetGCPercent(debug.SetGCPercent(2))
	peak := before
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for tick := time.Tick(time.Millisecond); ; {
			select {
			case <-tick:
				peak = max(peak, markedHeap())
			case <-done:
				return
			}
		}
	})
	meter := &ChangeMeter{b: b}
	work(meter)
	close(done)
	watcher.Wait()
	settled := max(before, LiveHeap())
	b.ReportMetric((peak-baseline)/(settled-baseline), "peak/settled")
	b.ReportMetric((settled-baseline)/1e6, "settled-MB")
	b.ReportMetric(meter.slowest.Seconds(), "s/slowest-change")
}
