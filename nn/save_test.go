package nn_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

var savedRows = mat.NewDense(3, 2, []float64{1, 0, 0.5, 2, 0, 3})

// samples returns the indexes that testdata holds, by file name: each has had
// ID 7 added and ID 0 removed.
func samples(t testing.TB) map[string]*nn.Index {
	out := map[string]*nn.Index{
		"dense-l2":       newIndex(t, similarity.L2{}, savedRows),
		"float32-cosine": newIndex(t, similarity.Cosine{}, testkit.Float32(savedRows)),
		"sparse-jaccard": newIndex(t, similarity.Jaccard{}, testkit.CSR(savedRows)),
	}
	for _, ix := range out {
		require.NoError(t, ix.Upsert(t.Context(), []int{7}, vec(4, 4)))
		require.NoError(t, ix.Remove(t.Context(), 0))
	}
	return out
}

func pinned(t testing.TB, name string) []byte {
	file, err := os.ReadFile(filepath.Join("testdata", name+".index"))
	require.NoError(t, err)
	return file
}

func saved(t testing.TB, ix *nn.Index) []byte {
	var file bytes.Buffer
	require.NoError(t, ix.Save(t.Context(), &file))
	return file.Bytes()
}

func TestEveryTruncationAndBitFlipIsDamage(t *testing.T) {
	for name, ix := range samples(t) {
		for _, file := range [][]byte{saved(t, ix), pinned(t, "v1-"+name)} {
			for i := range file {
				flipped := slices.Clone(file)
				flipped[i] ^= 1 << (i % 8)
				for _, bad := range [][]byte{flipped, file[:i]} {
					_, err := nn.LoadIndex(t.Context(), nil, bytes.NewReader(bad))
					require.ErrorIs(t, err, highdim.ErrDamaged)
				}
			}
		}
	}
}

func TestLoadNamesTheMetricAndTheVersion(t *testing.T) {
	own := saved(t, newIndex(t, manhattan{}, savedRows))
	l2 := saved(t, samples(t)["dense-l2"])
	_, err := nn.LoadIndex(t.Context(), nil, bytes.NewReader(own))
	require.ErrorContains(t, err, "saved with a user's metric")
	_, err = nn.LoadIndex(t.Context(), similarity.Dot{}, bytes.NewReader(l2))
	require.ErrorContains(t, err, "saved with L2, not Dot")
	l2[len("highdim index ")] = '3'
	_, err = nn.LoadIndex(t.Context(), nil, bytes.NewReader(l2))
	require.ErrorContains(t, err, `version "3"`)
}

var errBroken = errors.New("broken")

// failingWriter accepts so many bytes.
type failingWriter int

func (w *failingWriter) Write(p []byte) (int, error) {
	n := min(len(p), int(*w))
	*w -= failingWriter(n)
	if n < len(p) {
		return n, errBroken
	}
	return n, nil
}

func TestAFailingWriterOrReaderIsReported(t *testing.T) {
	ix := newIndex(t, similarity.Dot{}, testkit.Gaussian(testkit.Rand(1), 3000, 30))
	file := saved(t, ix)
	for _, n := range []int{0, 20, len(file) / 2, len(file) - 1} {
		w := failingWriter(n)
		require.ErrorIs(t, ix.Save(t.Context(), &w), errBroken)
		r := io.MultiReader(bytes.NewReader(file[:n]), iotest.ErrReader(errBroken))
		_, err := nn.LoadIndex(t.Context(), nil, r)
		require.ErrorIs(t, err, errBroken)
	}
	_, err := nn.LoadIndex(t.Context(), nil, strings.NewReader("1,2,3\n4,5,6\n7,8,9\n"))
	require.ErrorContains(t, err, "not a saved index")
}

func TestAnIndexOfManyFramesAndSegmentsLoadsWhole(t *testing.T) {
	rng := testkit.Rand(9)
	dense := testkit.Gaussian(rng, 9000, 41)
	for _, x := range []mat.Matrix{
		dense, testkit.Float32(dense), testkit.Documents(rng, 9000, 5000, 30),
	} {
		ix := newIndex(t, similarity.L2{}, x)
		for _, change := range []func() error{
			func() error { return nil },
			func() error { return ix.Remove(t.Context(), 5, 6, 8000) },
			func() error { return ix.Upsert(t.Context(), rng.Perm(20000)[:9000], x) },
		} {
			require.NoError(t, change())
			loaded, err := nn.LoadIndex(t.Context(), nil, iotest.HalfReader(bytes.NewReader(saved(t, ix))))
			require.NoError(t, err)
			require.Equal(t, ix.IDs(), loaded.IDs())
			for id := range slices.Chunk(ix.IDs(), 7) {
				want, _ := ix.Row(id[0])
				got, err := loaded.Row(id[0])
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
		}
	}
}

func TestCloseWaitsUntilSaveFileHasReplacedTheFile(t *testing.T) {
	ix := newIndex(t, similarity.Dot{}, savedRows)
	path := filepath.Join(t.TempDir(), "index")
	afterClose := make(chan error, 1)
	closing := highdim.WithProgress(t.Context(), func(done, total int) {
		if done < total {
			return
		}
		go func() {
			closeErr := ix.Close()
			_, statErr := os.Stat(path)
			afterClose <- errors.Join(closeErr, statErr)
		}()
		for ix.IDs() != nil { // until Close has begun
			runtime.Gosched()
		}
	})
	require.NoError(t, ix.SaveFile(closing, path))
	require.NoError(t, <-afterClose)
}
