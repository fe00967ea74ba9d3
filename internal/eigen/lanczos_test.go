package eigen

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/testkit"
)

func problemOf(a *mat.Dense) Problem {
	return Problem{
		Dim: a.RawMatrix().Rows,
		Mul: func(ctx context.Context, dst, v linalg.Dense) error {
			return linalg.Mul(ctx, dst, linalg.Raw(a), v)
		},
		Start: func(dst linalg.Dense) { random.Key(1).Normals(dst.Data, 0) },
	}
}

func TestLargestFindsThePlantedSpectrum(t *testing.T) {
	for name, spectrum := range spectra {
		a, all := withSpectrum(210, spectrum)
		for _, k := range []int{1, 13, 45} {
			t.Run(fmt.Sprint(name, k), func(t *testing.T) {
				values, vectors, err := problemOf(a).Largest(t.Context(), k)
				require.NoError(t, err)
				require.InDeltaSlice(t, resolved(all[:k]), values, 1e-13)
				if len(values) > 0 {
					requireEigenpairs(t, a, public(vectors), values, 1e-12)
				}
			})
		}
	}
}

func TestOrthonormalizeReplacesDependentColumns(t *testing.T) {
	// Columns 1 to 3 are zero, a copy of the first and nearly one.
	x := testkit.Gaussian(testkit.Rand(1), 50, 5)
	for i := range 50 {
		row := x.RawRowView(i)
		row[1], row[2], row[3] = 0, row[0], row[0]+1e-12*row[3]
	}
	w := linalg.NewPadded(50, 5)
	linalg.Copy(w, linalg.Raw(x))
	require.NoError(t, Orthonormalize(t.Context(), w, 1))

	// Orthonormal columns that span x's are eigenvectors of the identity, and project x on itself.
	q := public(w)
	identity, ones := withSpectrum(50, spectra["equal"])
	requireEigenpairs(t, identity, q, ones[:5], 1e-13)
	var projected mat.Dense
	projected.Product(q, q.T(), x.Slice(0, 50, 0, 4))
	require.True(t, mat.EqualApprox(x.Slice(0, 50, 0, 4), &projected, 1e-11))
}
