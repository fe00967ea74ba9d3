package planner

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// So many rows make the exact search dearer than any plan.
var model = CostModel{Rows: 1 << 30, Cols: 256, Width: 256}

// tallyOf returns the tally of n queries at each level, of whose neighbours a limit finds the share
// limit/(limit + half), with any allowance.
func tallyOf(n int, half float64) *Tally {
	t := new(Tally)
	for l, level := range Levels {
		counts := &t.Levels[l]
		counts.Queries = uint32(n)
		counts.Neighbours = uint32(n * level.K)
		counts.Costed = 1
		before := uint32(0)
		for bin := range EffortBins {
			found := uint32(math.Round(float64(counts.Neighbours) * recallAt(effortAt(float64(bin)), half)))
			counts.Found[0][bin] = found - before
			before = found
		}
	}
	return t
}

func recallAt(limit, half float64) float64 { return limit / (limit + half) }

func planFor(t *testing.T, g Goal) Plan {
	p, ok := g.Plan()
	require.True(t, ok)
	return p
}

func TestAPlanAimsWithinThePromise(t *testing.T) {
	c := New(tallyOf(4096, 0.1), model)
	for _, k := range []int{1, 2, 10, 50, 1000} {
		for _, stated := range []float64{0.5, 0.8, 0.95, 0.99} {
			p := planFor(t, Goal{Calibration: c, K: k, Recall: stated, Stored: true})
			require.Greater(t, recallAt(p.Limit, 0.1), stated)
			require.Less(t, recallAt(p.Limit, 0.1), stated+0.012)
		}
	}
	_, ok := Goal{Calibration: c, K: 1001, Recall: 0.9}.Plan()
	require.False(t, ok)
}

// Mixtures that need m times the limit have the recall r/(r + m·(1 − r)) where others have r.
func TestMixturesStayNearEveryStatedRecall(t *testing.T) {
	for _, m := range []float64{1, 1.5, 3, 50} {
		heldOut := tallyOf(4096, 0.1)
		c := New(heldOut, model)
		c.AllowForUnlike(heldOut, tallyOf(1024, 0.1*m))
		least := planFor(t, Goal{Calibration: c, K: 10, Recall: 0.01})
		for _, stated := range []float64{0.5, 0.8, 0.85, 0.9, 0.95, 0.99} {
			p := planFor(t, Goal{Calibration: c, K: 10, Recall: stated})
			require.Greater(t, recallAt(p.Limit, 0.1*m), stated-unlikeShortfall)
			if p != least {
				require.InDelta(t, stated+0.0075, recallAt(p.Limit, 0.1), 0.0125)
			}
		}
		if m == 1 {
			require.Equal(t, 0.8, least.Recall)
		}
	}
}

func TestNoveltyGrowsDownTheTail(t *testing.T) {
	tally := new(Tally)
	for i := range 165 { // a fifth lie below 33, and a thirty-third below 5
		tally.CentreKeys = append(tally.CentreKeys, float32(164-i))
	}
	usual := tally.Usual(0)
	for key, want := range map[float64]float64{
		100: 0, 33: 0, 19: firstHalvings / 2, 5: firstHalvings, -23: firstHalvings + laterHalvings,
	} {
		require.InDelta(t, want, usual.Novelty(-1e9, key, -1e9), 1e-12, key)
	}
}
