package sparsesign

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

func TestSketchAndProjectMultiplyByOneMatrix(t *testing.T) {
	const dim, rows, cols = 43, 150, 70
	s := New(dim, 1)
	columns := mat.NewDense(rows, dim, nil) // of S, one a row
	for i := range rows {
		s.Spread(columns.RawRowView(i), i, s.Weight())
	}
	x := testkit.Gaussian(testkit.Rand(1), rows, cols)
	var want mat.Dense
	want.Mul(columns.T(), x)

	for _, form := range []mat.Matrix{x, testkit.Float32(x), testkit.CSR(x)} {
		m, err := matrix.View(t.Context(), "x", form)
		require.NoError(t, err)
		sketch := mat.NewDense(dim, cols, nil)
		require.NoError(t, s.Sketch(t.Context(), linalg.Raw(sketch), Input{X: m}, nil))
		require.True(t, mat.EqualApprox(&want, sketch, 1e-13), "%T", form)

		transposed, err := m.Transpose(t.Context())
		require.NoError(t, err)
		image := mat.NewDense(cols, dim, nil)
		require.NoError(t, s.Project(t.Context(), linalg.Raw(image), transposed, nil))
		require.True(t, mat.EqualApprox(want.T(), image, 1e-13), "%T", form)
	}
}

func BenchmarkSketch(b *testing.B) {
	rng := testkit.Rand(1)
	for _, c := range []struct {
		name string
		x    mat.Matrix
	}{
		{"tall", testkit.Gaussian(rng, 1<<17, 91)},
		{"wide", testkit.Gaussian(rng, 1<<14, 1000)},
		{"sparse", testkit.Documents(rng, 100_000, 2000, 20)},
	} {
		x, err := matrix.View(b.Context(), "x", c.x)
		require.NoError(b, err)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				dst := linalg.New(1500, x.Cols)
				require.NoError(b, New(dst.Rows, 1).Sketch(b.Context(), dst, Input{X: x}, nil))
			}
		})
	}
}
