package lsh_test

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

func TestAnOpenedIndexAnswersAndChangesAsTheSavedOne(t *testing.T) {
	for _, f := range families() {
		t.Run(f.name, func(t *testing.T) {
			ctx, path := t.Context(), filepath.Join(t.TempDir(), "index")
			h := f.build(ctx, f.form(f.x), lsh.Config{Recall: 0.3, Seed: 1})
			require.NoError(t, h.SaveFile(ctx, path))
			opened := f.open(ctx, path)
			require.Equal(t, inBatches(ctx, h, f.queries), inBatches(ctx, opened, f.queries))

			for _, ix := range []anyIndex{h, opened} {
				must(ix.Add(ctx, f.form(f.queries)))
				require.NoError(t, ix.Remove(ctx, ix.IDs()[100:300]...))
			}
			want := inBatches(ctx, h, f.queries)
			require.NoError(t, opened.SaveFile(ctx, path))
			for _, ix := range []anyIndex{opened, f.open(ctx, path, nn.WithoutVerification())} {
				require.Equal(t, want, inBatches(ctx, ix, f.queries))
				require.NoError(t, ix.Close())
				require.ErrorIs(t, errorOf(ix.Graph(ctx, 1)), fs.ErrClosed)
			}
		})
	}
}

var update = flag.Bool("update", false, "write the files of the current format version again")

func TestSavedFilesKeepTheirFormat(t *testing.T) {
	ctx := t.Context()
	x := mat.NewDense(3, 4, []float64{1, 0, 2, 0, 1, 0.5, 2, 0, 0, 3, 0, 1})
	loadHyperplanes := func(file []byte) (anyIndex, error) {
		return lsh.LoadHyperplaneIndex(ctx, bytes.NewReader(file))
	}
	loadMinHash := func(file []byte) (anyIndex, error) {
		return lsh.LoadMinHashIndex(ctx, bytes.NewReader(file))
	}
	hyperplanes := func(c lsh.Config) anyIndex { return must(lsh.NewHyperplaneIndex(ctx, x, c)) }
	for name, h := range map[string]anyIndex{
		"textbook":   hyperplanes(lsh.Config{Bits: 3, Tables: 2, MaxCandidates: -1, Seed: 1}),
		"hyperplane": hyperplanes(lsh.Config{Recall: 0.9, Memory: 2, Seed: 1}),
		"exact":      hyperplanes(lsh.Config{Recall: 1}),
		"minhash":    must(lsh.NewMinHashIndex(ctx, testkit.CSR(x), lsh.Config{Seed: 1})),
	} {
		load, loadOther := loadHyperplanes, loadMinHash
		if name == "minhash" {
			load, loadOther = loadOther, load
		}
		var now bytes.Buffer
		require.NoError(t, h.Save(ctx, &now))
		if *update {
			require.NoError(t, os.WriteFile("testdata/"+name+"-v2.bin", now.Bytes(), 0o600))
		}
		require.Equal(t, must(os.ReadFile("testdata/"+name+"-v2.bin")), now.Bytes(), name)
		for _, file := range [][]byte{must(os.ReadFile("testdata/" + name + "-v1.bin")), now.Bytes()} {
			require.Equal(t, must(h.Graph(ctx, 2)), must(must(load(file)).Graph(ctx, 2)))
			require.ErrorIs(t, errorOf(loadOther(file)), highdim.ErrInput)
			require.ErrorContains(t, errorOf(nn.LoadIndex(ctx, nil, bytes.NewReader(file))), "lsh")
			for i := 0; i < len(file); i += 1 + len(file)/300 {
				require.ErrorIs(t, errorOf(load(file[:i])), highdim.ErrDamaged)
				file[i] ^= 4
				require.ErrorIs(t, errorOf(load(file)), highdim.ErrDamaged)
				file[i] ^= 4
			}
		}
	}
	var plain bytes.Buffer
	require.NoError(t, must(nn.NewIndex(ctx, similarity.Cosine{}, x)).Save(ctx, &plain))
	require.ErrorContains(t, errorOf(loadHyperplanes(plain.Bytes())), "package nn")
}
