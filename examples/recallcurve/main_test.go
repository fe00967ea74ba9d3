package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/examples/internal/chart"
)

func TestLinesBecomeSeries(t *testing.T) {
	file, out := filepath.Join(t.TempDir(), "curve.csv"), filepath.Join(t.TempDir(), "out.png")
	require.NoError(t, os.WriteFile(file, []byte("a,0.9,200\nb,1,50\na,0.99,100\n"), 0o600))
	series, err := read(file)
	require.NoError(t, err)
	require.Len(t, series, 2)
	require.Equal(t, []chart.Point{{X: 0.9, Y: 200}, {X: 0.99, Y: 100}}, series[0].Points)
	require.NoError(t, run(out, "", []string{file}))
	require.FileExists(t, out)

	require.NoError(t, os.WriteFile(file, []byte("a,high,200\n"), 0o600))
	require.ErrorContains(t, run(out, "", []string{file}), "high")
}
