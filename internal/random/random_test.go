package random

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestKnownAnswers(t *testing.T) {
	// SplitMix64's first outputs from state 0.
	require.Equal(t, uint64(0xe220a8397b1dcdaf), Key(0).Uint64(0))
	require.Equal(t, uint64(0x6e789e6aa1b965f4), Key(0).Uint64(1))

	k := New(1, "test")
	require.Equal(t, Key(0xd7f701f3134bdd03), k)
	got := make([]float64, 3)
	k.Sub(7).Normals(got, 0)
	want := []float64{0.33794350270570145, -0.43378937789525857, 1.6211228005139917}
	require.InDeltaSlice(t, want, got, 1e-12)
}

func TestTopLayerHasTheCommonArea(t *testing.T) {
	z := table()
	require.InEpsilon(t, z.edge[0]*z.height[1], z.edge[layers-1]*(1-z.height[layers-1]), 1e-8)
}

func TestNormalsFollowTheDistribution(t *testing.T) {
	x := make([]float64, 1<<22)
	New(3, "test").Normals(x, 0)
	const bins = 90 // 0.1 wide, with the tails in the outer two
	seen, want := make([]float64, bins), make([]float64, bins)
	for _, v := range x {
		seen[min(bins-1, max(0, int(math.Floor(v*10))+bins/2))]++
	}
	below := 0.0
	for i := range want {
		upTo := distuv.UnitNormal.CDF(float64(i+1-bins/2) / 10)
		if i == bins-1 {
			upTo = 1
		}
		want[i] = (upTo - below) * float64(len(x))
		below = upTo
	}
	require.Less(t, stat.ChiSquare(seen, want), distuv.ChiSquared{K: bins - 1}.Quantile(1-1e-6))

	part := make([]float64, 5000)
	New(3, "test").Normals(part, 777)
	require.Equal(t, x[777:5777], part)
}

func TestNeighbouringKeysAreUncorrelated(t *testing.T) {
	const n = 1 << 16
	keys := []Key{New(1, "a"), New(2, "a"), New(1, "b"), New(1, "a").Sub(0), New(1, "a").Sub(1)}
	draws := make([][]float64, len(keys))
	for i, k := range keys {
		draws[i] = make([]float64, n)
		k.Normals(draws[i], 0)
		for _, earlier := range draws[:i] {
			require.InDelta(t, 0, stat.Correlation(earlier, draws[i], nil), 5/math.Sqrt(n))
		}
	}
}

func BenchmarkNormals(b *testing.B) {
	x := make([]float64, 256)
	b.SetBytes(8 * 256)
	for i := uint64(0); b.Loop(); i++ {
		Key(i).Normals(x, 0)
	}
}
