package dataset_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
)

// fixture is the matrix in the files that testdata/make.py writes.
var fixture = [][]float64{
	{1, 0, 2, 0, 0, 0}, {0, 0, 3, 0, 0, 4}, {0, 0, 0, 0, 0, 0}, {5, 6, 0, 0, 0, 7},
}

func fileBytes(tb testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(tb, err)
	return data
}

// members returns the arrays in an archive by name.
func members(tb testing.TB, name string) map[string][]byte {
	data := fileBytes(tb, name)
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	require.NoError(tb, err)
	arrays := map[string][]byte{}
	for _, f := range z.File {
		r, err := f.Open()
		require.NoError(tb, err)
		arrays[strings.TrimSuffix(f.Name, ".npy")], err = io.ReadAll(r)
		require.NoError(tb, err)
	}
	return arrays
}

// archive returns a .npz file of the named arrays.
func archive(tb testing.TB, arrays map[string][]byte) *bytes.Buffer {
	files := map[string][]byte{}
	for name, data := range arrays {
		files[name+".npy"] = data
	}
	return zipped(tb, files)
}

func zipped(tb testing.TB, files map[string][]byte) *bytes.Buffer {
	var buf bytes.Buffer
	z := zip.NewWriter(&buf)
	for name, data := range files {
		w, err := z.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(tb, err)
		_, err = w.Write(data)
		require.NoError(tb, err)
	}
	require.NoError(tb, z.Close())
	return &buf
}

// bothWays returns data as a file that can be read in any order and as a stream.
func bothWays(data []byte) []io.Reader {
	return []io.Reader{bytes.NewReader(data), io.MultiReader(bytes.NewReader(data))}
}

func TestNumPysArraysAreRead(t *testing.T) {
	for name, data := range members(t, "arrays.npz") {
		for _, r := range bothWays(slices.Concat(data, []byte("next"))) {
			x, err := dataset.ReadNPY(t.Context(), r)
			require.NoError(t, err, name)
			assert.Equal(t, fixture, rowsOf(x), name)
			_, single := x.(*dataset.Float32Matrix)
			short := strings.HasPrefix(name, "float32") || strings.HasPrefix(name, "float16")
			assert.Equal(t, short, single, name)
			rest, _ := io.ReadAll(r)
			assert.Equal(t, "next", string(rest))
		}
		for _, n := range []int{0, 5, 9, 60, len(data) - 1} {
			for _, r := range bothWays(data[:n]) {
				_, err := dataset.ReadNPY(t.Context(), r)
				assert.ErrorIs(t, err, highdim.ErrDamaged, "%s cut to %d", name, n)
			}
		}
	}
	for why, data := range members(t, "refused.npz") {
		_, err := dataset.ReadNPY(t.Context(), bytes.NewReader(data))
		assert.ErrorIs(t, err, highdim.ErrInput)
		assert.ErrorContains(t, err, why)
	}
}

var sparseFormats = []string{"csr", "csc", "coo", "dia", "bsr"}

func TestSciPysMatricesAreRead(t *testing.T) {
	for _, format := range sparseFormats {
		data := fileBytes(t, "sparse-"+format+".npz")
		for _, r := range bothWays(data) {
			x, err := dataset.ReadNPZ(t.Context(), r)
			require.NoError(t, err, format)
			assert.Equal(t, fixture, rowsOf(x), format)
		}
		x, err := dataset.ReadNPZ(t.Context(), bytes.NewReader(data), dataset.WithShape(5, 9))
		require.NoError(t, err, format)
		assert.Equal(t, append(slices.Clone(fixture[3]), 0, 0, 0), rowsOf(x)[3], format)
		_, err = dataset.ReadNPZ(t.Context(), bytes.NewReader(data), dataset.WithShape(3, 9))
		assert.ErrorContains(t, err, "does not fit")

		// A changed byte is either noticed or in a field of the archive that does not matter.
		for k := range data {
			changed := slices.Clone(data)
			changed[k] ^= 4
			if x, err := dataset.ReadNPZ(t.Context(), bytes.NewReader(changed)); err == nil {
				require.Equal(t, fixture, rowsOf(x), "%s, byte %d", format, k)
			} else if !errors.Is(err, highdim.ErrInput) {
				require.ErrorIs(t, err, highdim.ErrDamaged, "%s, byte %d", format, k)
			}
		}
	}
}

func TestSciPysUnusualMatricesAreReadAsItLoadsThem(t *testing.T) {
	for name, want := range map[string][][]float64{
		"csr-1d": fixture[3:], "coo-1d": fixture[3:], "dia-fortran": fixture, "bsr-fortran": fixture,
		"csr-spare": fixture, "csc-spare": fixture, "coo-bool": {{0, 1}, {1, 0}},
	} {
		x, err := dataset.ReadNPZ(t.Context(), bytes.NewReader(members(t, "unusual.zip")[name]))
		require.NoError(t, err, name)
		assert.Equal(t, want, rowsOf(x), name)
	}
}

func TestATransposedVectorReadsBackAsARow(t *testing.T) {
	v := mat.NewVecDense(3, []float64{1, 2, 3})
	for _, row := range []mat.Matrix{v.T(), v.TVec(), dataset.Float32Vector([]float32{1, 2, 3}).T()} {
		var file bytes.Buffer
		require.NoError(t, dataset.WriteNPY(t.Context(), &file, row))
		x, err := dataset.ReadNPY(t.Context(), &file)
		require.NoError(t, err)
		assert.Equal(t, [][]float64{{1, 2, 3}}, rowsOf(x))
	}
}

func TestMatrixMarketKeepsEveryBit(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), -7, 0.1, 1e8, 1e23, 5e-324, math.MaxFloat64, 1.0 / 3}
	var file bytes.Buffer
	require.NoError(t, dataset.WriteMatrixMarket(t.Context(), &file, mat.NewDense(1, 9, values)))
	x, err := dataset.ReadMatrixMarket(t.Context(), &file)
	require.NoError(t, err)
	for j, v := range values {
		assert.Equal(t, math.Float64bits(v), math.Float64bits(x.At(0, j)), v)
	}
}

func TestWrittenFilesReadBackExactly(t *testing.T) {
	rng := testkit.Rand(1)
	want := testkit.Gaussian(rng, 600, 70) // several blocks of text
	want.Apply(func(i, _ int, v float64) float64 { return float64(i%3) * max(v, 0) }, want)
	for _, form := range testkit.Forms(want) {
		var binary, text bytes.Buffer
		require.NoError(t, dataset.WriteNPY(t.Context(), &binary, form.X))
		require.NoError(t, dataset.WriteMatrixMarket(highdim.WithWorkers(t.Context(), 3), &text, form.X))
		if form.Name != "float32" {
			var other mat.Dense
			require.NoError(t, npy.Read(bytes.NewReader(binary.Bytes()), &other))
			assert.True(t, mat.Equal(want, &other), form.Name)
		}
		x, err := dataset.ReadNPY(t.Context(), &binary)
		require.NoError(t, err)
		assert.True(t, mat.Equal(want, x), form.Name)
		x, err = dataset.ReadMatrixMarket(t.Context(), &text)
		require.NoError(t, err)
		assert.True(t, mat.Equal(want, x), form.Name)
	}

	var buf bytes.Buffer
	require.NoError(t, dataset.WriteNPY(t.Context(), &buf, dataset.Float32Vector([]float32{1, 2})))
	assert.Contains(t, buf.String(), "'<f4', 'fortran_order': False, 'shape': (2,), }")
	assert.Equal(t, 128+8, buf.Len())
}

// shortWriter fails once it has taken its fill.
type shortWriter struct{ room int }

func (w *shortWriter) Write(p []byte) (int, error) {
	w.room -= len(p)
	if w.room < 0 {
		return 0, os.ErrClosed
	}
	return len(p), nil
}

func TestWritersReportFailures(t *testing.T) {
	x := testkit.Gaussian(testkit.Rand(1), 100, 10)
	for _, write := range []func(context.Context, io.Writer, mat.Matrix) error{
		dataset.WriteNPY, dataset.WriteMatrixMarket,
	} {
		assert.ErrorIs(t, write(t.Context(), &shortWriter{1000}, x), os.ErrClosed)
		assert.ErrorIs(t, write(t.Context(), nil, x), highdim.ErrInput)
		withNaN := mat.NewDense(1, 2, []float64{1, math.NaN()})
		assert.ErrorContains(t, write(t.Context(), &shortWriter{}, withNaN), "row 0, column 1")
		assert.NoError(t, write(t.Context(), io.Discard, &mat.Dense{}))
	}
}

func TestOpenUnpacksByName(t *testing.T) {
	text := []byte(strings.Repeat("1.5,2\n", 1000))
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(text)
	require.NoError(t, errors.Join(err, w.Close()))
	read := func(name string, data []byte) (*dataset.Table, error) {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, data, 0o600))
		f, err := dataset.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { require.NoError(t, f.Close()) }()
		return dataset.ReadTable(t.Context(), f)
	}
	for name, data := range map[string][]byte{
		"a.csv": text, "a.csv.GZ": packed.Bytes(),
		"a.zip": zipped(t, map[string][]byte{"a": text}).Bytes(),
		"mac.zip": zipped(t, map[string][]byte{
			"in/": nil, "in/a.csv": text, "in/.DS_Store": {0}, "__MACOSX/in/._a.csv": {0},
		}).Bytes(),
	} {
		table, err := read(name, data)
		require.NoError(t, err, name)
		assert.Len(t, table.Lines, 1000)
	}
	whole := packed.Bytes()
	for _, data := range [][]byte{nil, text, whole[:len(whole)-3], whole[:len(whole)/2]} {
		_, err := read("a.gz", data)
		assert.ErrorIs(t, err, highdim.ErrDamaged)
	}
}
