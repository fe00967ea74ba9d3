package parallel

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBlocksCoverEachIndexOnce(t *testing.T) {
	for _, workers := range []int{1, 2, 7} {
		seen := make([]int, 1001)
		busy := make([]atomic.Int32, workers)
		err := Blocks(WithWorkers(t.Context(), workers), len(seen), 13, func(w, lo, hi int) error {
			assert.EqualValues(t, 1, busy[w].Add(1), "two calls with one worker overlap")
			defer busy[w].Add(-1)
			for i := lo; i < hi; i++ {
				seen[i]++
			}
			return nil
		})
		require.NoError(t, err)
		for _, n := range seen {
			require.Equal(t, 1, n)
		}
	}
}

func TestLowestErrorWins(t *testing.T) {
	for range 200 {
		err := For(WithWorkers(t.Context(), 4), 100, func(_, i int) error {
			if i >= 17 {
				return fmt.Errorf("task %d", i)
			}
			return nil
		})
		require.EqualError(t, err, "task 17")
	}
}

func TestCancellationStopsTheWork(t *testing.T) {
	for _, workers := range []int{1, 3} {
		ctx, cancel := context.WithCancel(WithWorkers(t.Context(), workers))
		var ran atomic.Int32
		err := For(ctx, 1000, func(_, _ int) error {
			cancel()
			ran.Add(1)
			return nil
		})
		require.ErrorIs(t, err, context.Canceled)
		require.LessOrEqual(t, int(ran.Load()), workers)
	}
}

func TestPanicOnAHelperReachesTheCaller(t *testing.T) {
	panicking := make(chan struct{})
	require.PanicsWithValue(t, "boom", func() {
		_ = For(WithWorkers(t.Context(), 2), 2, func(worker, _ int) error {
			// The caller's goroutine waits in its task, so the other task goes to the helper.
			if worker == 0 {
				<-panicking
				return nil
			}
			close(panicking)
			panic("boom")
		})
	})
}

func TestMeterReportsOnceForNestedCalls(t *testing.T) {
	var got [][2]int
	record := func(done, total int) { got = append(got, [2]int{done, total}) }
	ctx, m := Track(WithProgress(t.Context(), record), 5)
	_, inner := Track(ctx, 9)
	inner.Add(1)
	m.Add(2)
	m.Finish()
	m.Add(1)
	require.Equal(t, [][2]int{{2, 5}, {5, 5}}, got)
}
