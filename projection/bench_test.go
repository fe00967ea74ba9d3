package projection_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/projection"
)

func BenchmarkProject(b *testing.B) {
	rng := testkit.Rand(1)
	for _, input := range []struct {
		name string
		x    rowMatrix
	}{
		{"text", testkit.Documents(rng, 20_000, 60_000, 200)},
		{"dense", testkit.Gaussian(rng, 10_000, 1000)},
		{"float32", testkit.Float32(testkit.Gaussian(rng, 10_000, 1000))},
	} {
		for _, p := range []projection.Projector{
			gaussian(256, 1), sparseSign(256, 1), sparseSign(16, 1),
		} {
			name := fmt.Sprintf("%s/%T/%d", input.name, p, p.Dim())
			b.Run(name+"/all", func(b *testing.B) {
				for b.Loop() {
					_, err := p.Project(b.Context(), input.x)
					require.NoError(b, err)
				}
			})
			b.Run(name+"/one", func(b *testing.B) {
				for b.Loop() {
					_, err := p.ProjectVector(b.Context(), input.x.RowView(0))
					require.NoError(b, err)
				}
			})
		}
	}
}
