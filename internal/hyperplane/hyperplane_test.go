package hyperplane

import (
	"context"
	"math"
	"math/bits"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

type signer interface {
	Sign(ctx context.Context, rows *matrix.Matrix, signatures []uint64) error
	SignRows(ctx context.Context, rows []matrix.Row, signatures []uint64) error
}

const words = 8

func signers(t *testing.T, cols int, seed uint64) [2]signer {
	rounded, err := NewRounded(words, cols, seed)
	require.NoError(t, err)
	return [2]signer{rounded, NewGaussian(64*words, seed, matrix.Dense, cols)}
}

func TestBitsDifferInProportionToTheAngle(t *testing.T) {
	const seeds, trials = 20, 20 * 64 * words
	angles := [...]float64{0, 0.01, 0.3, 2, math.Pi / 2} // the last is that of a zero row
	for _, cols := range []int{2, 37, 300} {
		for _, scale := range []float64{1, 1e-310, 1e306} {
			x := matrix.General(len(angles), cols, make([]float64, len(angles)*cols))
			var rows []matrix.Row
			for i := range angles {
				rows = append(rows, x.Row(i, nil))
			}
			for i, angle := range angles[:4] {
				rows[i].Val[0] = scale * math.Cos(angle)
				rows[i].Val[cols-1] = scale * math.Sin(angle)
			}
			var differing [2][len(angles)]int
			for seed := range uint64(seeds) {
				for kind, s := range signers(t, cols, seed) {
					var asMatrix, asRows [len(angles) * words]uint64
					require.NoError(t, s.Sign(t.Context(), &x, asMatrix[:]))
					require.NoError(t, s.SignRows(t.Context(), rows, asRows[:]))
					require.Equal(t, asMatrix, asRows)
					for i, word := range asMatrix {
						differing[kind][i/words] += bits.OnesCount64(word ^ asMatrix[i%words])
					}
				}
			}
			for _, counts := range differing {
				for i, angle := range angles {
					p := angle / math.Pi
					tolerance := 4 * math.Sqrt(p*(1-p)/trials)
					require.InDelta(t, p, float64(counts[i])/trials, tolerance, "%v rad", angle)
				}
			}
		}
	}
}

func BenchmarkSignSparse(b *testing.B) {
	x, err := matrix.View(b.Context(), "x", testkit.Documents(testkit.Rand(1), 1, 100_000, 40))
	require.NoError(b, err)
	g := NewGaussian(256, 1, x.Form, x.Cols)
	signature := make([]uint64, g.Words())
	for b.Loop() {
		require.NoError(b, g.SignRows(b.Context(), []matrix.Row{x.Row(0, nil)}, signature))
	}
}
