package nn_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// The file is the smallest with cells. It is only read, as training may round otherwise elsewhere.
func TestAPinnedPartitionedFileOpensWhole(t *testing.T) {
	const cols = 8
	e := newEmbedder(9, 3)
	narrow := func(n int) *mat.Dense { return mat.DenseCopyOf(e.draw(n).Slice(0, n, 0, cols)) }
	x, queries := testkit.Float32(narrow(4096)), narrow(5000)
	path := filepath.Join("testdata", "v2-partitions.index.gz")
	if *update {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		require.NoError(t, partitioned(t, similarity.L2{}, x).Save(t.Context(), w))
		require.NoError(t, w.Close())
		require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o600))
	}
	packed, err := os.ReadFile(path)
	require.NoError(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	var file bytes.Buffer
	opened, err := nn.LoadIndex(t.Context(), nil, io.TeeReader(r, &file))
	require.NoError(t, err)
	require.True(t, bytes.Equal(file.Bytes(), saved(t, opened)))
	recall, byCells := measured(t, opened, queries, 10, 0.8)
	require.InDelta(t, 1, byCells, 1e-9)
	require.GreaterOrEqual(t, recall, 0.795)
}
