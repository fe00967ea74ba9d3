package nn_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// groups follows the rule of Index.Groups to the letter.
func (m model) groups(t require.TestingT, threshold float64) [][]int {
	var groups [][]int
	for _, id := range m.ids() {
		at := slices.IndexFunc(groups, func(group []int) bool {
			return m.score(t, m.rows[group[0]], m.rows[id]) >= threshold
		})
		if at < 0 {
			groups = append(groups, []int{id})
		} else {
			groups[at] = append(groups[at], id)
		}
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) == 1 })
}

func requireGroups(t *testing.T, want [][]int, ix *nn.Index, threshold float64, opts ...nn.Option) {
	t.Helper()
	got, err := ix.Groups(t.Context(), threshold, opts...)
	require.NoError(t, err)
	require.Equal(t, fmt.Sprint(want), fmt.Sprint(got))
}

func TestGroupsFollowTheirRule(t *testing.T) {
	for seed, kind := range testkit.HostileKinds() {
		for _, m := range append([]similarity.Metric{manhattan{}}, builtIn...) {
			x := generate(testkit.Rand(uint64(seed)+*extraSeed), kind, m, 90, 40, 1.5)
			oracle := modelOf(m, x)
			threshold := oracle.ranking(t, x.RowView(5), 5)[seed%9].Similarity
			want := oracle.groups(t, threshold)
			requireGroups(t, want, newIndex(t, m, x), threshold)
			requireGroups(t, want, newIndex(t, m, testkit.CSR(x)), threshold)
		}
	}
}

// Under Dot a short row is no pair with its copy, and both are with a long row.
func TestGroupsOfCopiesThatAreNoPair(t *testing.T) {
	dot := similarity.Dot{}
	requireGroups(t, [][]int{{0, 1}}, newIndex(t, dot, mat.NewDense(3, 1, []float64{1, 9, 1})), 2)
	requireGroups(t, [][]int{{0, 1, 2}}, newIndex(t, dot, mat.NewDense(3, 1, []float64{9, 1, 1})), 2)
}

func TestGroupsAmongCrowdsWithAFilter(t *testing.T) {
	rng := testkit.Rand(3 + *extraSeed)
	x := mat.NewDense(3000, 2, nil)
	for i := range 3000 { // overlapping crowds on a line, among scattered rows
		x.SetRow(i, []float64{float64(rng.IntN(4)) + rng.Float64()/2, 1})
		if rng.IntN(4) == 0 {
			x.Set(i, 0, 200*rng.Float64())
		}
	}
	allow := func(id int) bool { return id%7 != 0 }
	oracle := modelOf(similarity.L2{}, x)
	maps.DeleteFunc(oracle.rows, func(id int, _ mat.Vector) bool { return !allow(id) })
	want := oracle.groups(t, -0.7)
	for _, form := range []mat.Matrix{x, testkit.CSR(x)} {
		requireGroups(t, want, newIndex(t, similarity.L2{}, form), -0.7, nn.WithFilter(allow))
	}
}

// counting is a user's metric on one column that counts its calls.
type counting struct{ calls *atomic.Int64 }

func (c counting) Similarity(x, y mat.Vector) (float64, error) {
	c.calls.Add(1)
	return manhattan{}.Similarity(x, y)
}

func TestGroupsAreNotQuadraticInACrowd(t *testing.T) {
	const rows = 40000
	x := mat.NewDense(rows, 1, nil)
	for i := range rows {
		x.Set(i, 0, float64(i/(rows/4))+float64(i)*1e-9)
	}
	m := counting{new(atomic.Int64)}
	groups, err := newIndex(t, m, x).Groups(highdim.WithWorkers(t.Context(), 2), -0.5)
	require.NoError(t, err)
	require.Len(t, groups, 4)
	require.Less(t, m.calls.Load(), int64(rows*rows/100), "the crowds have rows²/8 pairs")
}

// copiesOf returns n copies of each row of x, in turn. Each value moves by up to the share noise.
func copiesOf(rng *rand.Rand, x *sparse.CSR, n int, noise float64) *sparse.CSR {
	raw := x.RawMatrix()
	ptr := []int{0}
	var ind []int
	var val []float64
	for i := range n * raw.I {
		lo, hi := raw.Indptr[i/n], raw.Indptr[i/n+1]
		ind = append(ind, raw.Ind[lo:hi]...)
		for _, v := range raw.Data[lo:hi] {
			val = append(val, v*(1+noise*rng.Float64()))
		}
		ptr = append(ptr, len(ind))
	}
	return sparse.NewCSR(n*raw.I, raw.J, ptr, ind, val)
}

// BenchmarkGroups shows that identical rows cost little more than one, and what crowds of nearly
// identical rows cost.
func BenchmarkGroups(b *testing.B) {
	for _, c := range []struct {
		rows, copies int
		noise        float64
	}{{20000, 1, 0}, {20000, 25, 0}, {4000, 25, 0.01}, {100, 1000, 0.01}, {2, 50000, 0.01}} {
		rng := testkit.Rand(1)
		x := copiesOf(rng, testkit.Documents(rng, c.rows, 60000, 30), c.copies, c.noise)
		ix := newIndex(b, similarity.Cosine{}, x)
		name := fmt.Sprintf("rows=%d/copies=%d/noise=%v", c.rows, c.copies, c.noise)
		b.Run(name+"/Duplicates", func(b *testing.B) {
			for b.Loop() {
				_, err := ix.Duplicates(b.Context(), 0.95)
				require.NoError(b, err)
			}
		})
		b.Run(name+"/Groups", func(b *testing.B) {
			for b.Loop() {
				_, err := ix.Groups(b.Context(), 0.95)
				require.NoError(b, err)
			}
		})
	}
}
