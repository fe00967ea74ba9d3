package dataset_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
)

func BenchmarkMatrixFiles(b *testing.B) {
	x := testkit.Gaussian(testkit.Rand(1), 32_768, 91)
	var npy bytes.Buffer
	require.NoError(b, dataset.WriteNPY(b.Context(), &npy, x))

	b.Run("ReadNPY", func(b *testing.B) {
		for b.Loop() {
			_, err := dataset.ReadNPY(b.Context(), bytes.NewReader(npy.Bytes()))
			require.NoError(b, err)
		}
	})
	b.Run("WriteNPY", func(b *testing.B) {
		for b.Loop() {
			npy.Reset()
			require.NoError(b, dataset.WriteNPY(b.Context(), &npy, x))
		}
	})
	b.Run("WriteMatrixMarket", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, dataset.WriteMatrixMarket(b.Context(), io.Discard, x))
		}
	})
}
