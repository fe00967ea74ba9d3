package parallel

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// squares returns a pipeline that appends the squares of 0 to n-1 to *got.
func squares(n, parts int, got *[]int) Pipeline[int] {
	return Pipeline[int]{
		Parts: make([]int, parts),
		Start: func(i int, part *int) (bool, error) {
			*part = i
			return i < n, nil
		},
		Work: func(_, i int, part *int) error {
			for range i % 3 {
				runtime.Gosched() // lets later items overtake
			}
			*part *= i
			return nil
		},
		Commit: func(_ int, part *int) error {
			*got = append(*got, *part)
			return nil
		},
	}
}

// eachPipeline runs a test on pipelines of 100 squares with every kind of setting.
func eachPipeline(t *testing.T, test func(ctx context.Context, p Pipeline[int], got *[]int)) {
	t.Helper()
	for _, workers := range []int{1, 2, 7} {
		for _, parts := range []int{1, 3, 200} {
			for round := range 20 {
				var got []int
				p := squares(100, parts, &got)
				p.CommitOnCaller = round%2 == 0
				test(WithWorkers(t.Context(), workers), p, &got)
			}
		}
	}
}

func TestPipelineCommitsInOrder(t *testing.T) {
	eachPipeline(t, func(ctx context.Context, p Pipeline[int], got *[]int) {
		require.NoError(t, p.Run(ctx))
		require.Len(t, *got, 100)
		for i, square := range *got {
			require.Equal(t, i*i, square)
		}
	})
}

func TestPipelineStartsNoItemWhileItHoldsTooMuch(t *testing.T) {
	eachPipeline(t, func(ctx context.Context, p Pipeline[int], got *[]int) {
		const mostHeld = 50 // which each of the later items passes alone
		var held atomic.Int64
		start, commit := p.Start, p.Commit
		p.MostHeld = mostHeld
		p.Size = func(part *int) int64 { return int64(*part) }
		p.Start = func(i int, part *int) (bool, error) {
			if before := held.Add(int64(i)) - int64(i); before > mostHeld {
				return false, fmt.Errorf("item %d started beside %d", i, before)
			}
			return start(i, part)
		}
		p.Commit = func(i int, part *int) error {
			held.Add(-int64(i))
			return commit(i, part)
		}
		require.NoError(t, p.Run(ctx))
		require.Len(t, *got, 100)
	})
}

func TestPipelineCommitsAllBeforeTheFirstFailure(t *testing.T) {
	eachPipeline(t, func(ctx context.Context, p Pipeline[int], got *[]int) {
		p.Start = nil
		p.Items = 100
		p.Work = func(_, i int, _ *int) error {
			if i >= 17 {
				return fmt.Errorf("item %d", i)
			}
			return nil
		}
		require.EqualError(t, p.Run(ctx), "item 17")
		require.Len(t, *got, 17)

		p.Items = 0
		require.NoError(t, p.Run(ctx))
	})
}

func TestPipelineStopsOnCancellationAndPanics(t *testing.T) {
	eachPipeline(t, func(ctx context.Context, p Pipeline[int], _ *[]int) {
		cancellable, cancel := context.WithCancel(ctx)
		defer cancel()
		p.Start = func(int, *int) (bool, error) { return true, nil }
		p.Commit = func(int, *int) error {
			cancel()
			return nil
		}
		require.ErrorIs(t, p.Run(cancellable), context.Canceled)

		p.Commit = func(int, *int) error { panic("boom") }
		require.PanicsWithValue(t, "boom", func() { _ = p.Run(ctx) })
	})
}
