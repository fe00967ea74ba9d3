package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProductMatchesTheDefinition(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		_, width := ProductShape()
		whole := func() float64 { return float64(rng.IntN(199) - 99) } // so that sums are exact
		for shape := range 15 * width {
			p := Product{Rows: 1 + shape/width, Cols: 1 + shape%width, Depth: 1 + rng.IntN(9)}
			p.Sign = float64(1 - 2*rng.IntN(2))
			p.Add = rng.IntN(2) == 0
			p.CStride = p.Cols + rng.IntN(3)
			p.BStride = width + rng.IntN(3)
			p.ARow = p.Depth + 1
			p.AStep = 1
			if rng.IntN(2) == 0 { // a is a transpose
				p.ARow = 1
				p.AStep = p.Rows + 2
			}
			a := guarded(t, (p.Rows-1)*p.ARow+(p.Depth-1)*p.AStep+1, 1e99, whole)
			b := guarded(t, p.Depth*p.BStride, 2e99, whole)
			c := guarded(t, (p.Rows-1)*p.CStride+p.Cols, 3e99, whole)
			want := slices.Clone(c)
			for i := range p.Rows {
				for j := range p.Cols {
					if !p.Add {
						want[i*p.CStride+j] = 0
					}
					for k := range p.Depth {
						want[i*p.CStride+j] += p.Sign * a[i*p.ARow+k*p.AStep] * b[k*p.BStride+j]
					}
				}
			}
			p.Run(c, a, b)
			require.Equal(t, want, c, "%+v", p)
		}
	})
}
