package dct

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/testkit"
)

// definition applies the textbook formula to the plan's signs and frequencies.
func definition(p *plan, x mat.Matrix) *mat.Dense {
	rows, _ := x.Dims()
	s := mat.NewDense(len(p.outputs), rows, nil)
	for _, o := range p.outputs {
		scale := math.Sqrt(2/float64(p.n)) * math.Sqrt(float64(p.n)/float64(len(p.outputs)))
		if o.k == 0 {
			scale /= math.Sqrt2
		}
		for i := range rows {
			turn := int64(o.k) * int64(2*i+1) % int64(4*p.n)
			s.Set(o.row, i, scale*p.sign(i)*math.Cos(math.Pi*float64(turn)/float64(2*p.n)))
		}
	}
	var out mat.Dense
	out.Mul(s, x)
	return &out
}

// method is plan.direct or plan.twoStages.
type method func(*plan, context.Context, linalg.Dense, matrix.Matrix, *parallel.Meter) error

func TestEveryFactorizationMatchesTheDefinition(t *testing.T) {
	for _, c := range []struct{ rows, n, m, cols int }{
		{1, 1, 1, 1}, {2, 2, 2, 3}, {7, 7, 7, 2}, {60, 60, 60, 9},
		{53, 60, 17, 25}, {3, 45, 45, 210}, {2310, 2310, 11, 2},
	} {
		x := testkit.Gaussian(testkit.Rand(1), c.rows, c.cols)
		want := definition(newPlan(c.n, 1, c.m, 5), x)
		check := func(run method, form mat.Matrix, n1 int, path string) {
			m, err := matrix.View(t.Context(), "x", form)
			require.NoError(t, err)
			got := mat.NewDense(c.m, c.cols, nil)
			require.NoError(t, run(newPlan(c.n, n1, c.m, 5), t.Context(), linalg.Raw(got), m, nil))
			require.True(t, mat.EqualApprox(want, got, 1e-12), "%+v, n1 = %d, %T, %s", c, n1, form, path)
		}
		for path := range kernel.Paths() {
			check((*plan).direct, testkit.CSR(x), 1, path+", direct")
			for n1 := 1; n1 <= min(c.n, 70); n1++ {
				if c.n%n1 != 0 {
					continue
				}
				for _, form := range []mat.Matrix{x, testkit.Float32(x), testkit.CSR(x)} {
					check((*plan).twoStages, form, n1, path)
				}
			}
		}
	}
}

func TestLargePrimeMatchesTheDefinition(t *testing.T) {
	const rows, m = 100003, 50
	x := testkit.Gaussian(testkit.Rand(2), rows, 2)
	got := mat.NewDense(m, 2, nil)
	require.NoError(t, Sketch(t.Context(), linalg.Raw(got), linalg.Raw(x).Matrix(), 5, nil))
	require.True(t, mat.EqualApprox(definition(newPlan(length(rows, m), 1, m, 5), x), got, 1e-11))
}

func TestLengthPadsOnlyWhatWouldBeSlow(t *testing.T) {
	for _, c := range []struct{ rows, m, want int }{
		{131072, 1500, 131072}, {8162, 1500, 8162}, {1009, 1009, 1009}, {5003, 5003, 5003},
		{10, 25, 25}, {131071, 1500, 131072}, {100003, 50, 100016}, {100003, 100003, 100352},
	} {
		require.Equal(t, c.want, length(c.rows, c.m), "%+v", c)
	}
}

func TestChooseIsUniform(t *testing.T) {
	const n, m, trials = 70, 20, 7000
	seen := make([]float64, n)
	for trial := range uint64(trials) {
		chosen := choose(n, m, random.New(trial, "test"))
		require.Len(t, chosen, m)
		for _, k := range chosen {
			seen[k]++
		}
	}
	for _, count := range seen {
		require.InDelta(t, trials*m/n, count, 5*math.Sqrt(trials*m/n))
	}
}
