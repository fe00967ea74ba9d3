package dataset_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/matrix"
)

// readers returns each reader as a function of its input.
func readers(t *testing.T) map[string]func(io.Reader) (mat.Matrix, error) {
	table := func(o ...dataset.Option) func(io.Reader) (mat.Matrix, error) {
		return func(r io.Reader) (mat.Matrix, error) {
			table, err := dataset.ReadTable(t.Context(), r, o...)
			if err != nil {
				return nil, err
			}
			rows, cols := table.X.Dims()
			require.Equal(t, [2]int{rows, cols}, [2]int{len(table.Lines), len(table.Names)})
			return table.X, nil
		}
	}
	return map[string]func(io.Reader) (mat.Matrix, error){
		"table": table(),
		"factors": table(dataset.WithCategorical("-1"), dataset.WithTarget("1"),
			dataset.WithDropBlanks(), dataset.WithRows(1, 50)),
		"told":     table(dataset.WithHeader(true), dataset.WithDecimal(','), dataset.WithColumns("2")),
		"triplets": func(r io.Reader) (mat.Matrix, error) { return dataset.ReadTriplets(r) },
		"mtx": func(r io.Reader) (mat.Matrix, error) {
			return dataset.ReadMatrixMarket(t.Context(), r)
		},
		"npy": func(r io.Reader) (mat.Matrix, error) { return dataset.ReadNPY(t.Context(), r) },
		"npz": func(r io.Reader) (mat.Matrix, error) { return dataset.ReadNPZ(t.Context(), r) },
		"svmlight": func(r io.Reader) (mat.Matrix, error) {
			s, err := dataset.ReadSVMLight(t.Context(), r)
			if err != nil {
				return nil, err
			}
			return s.X, nil
		},
		"groups": func(r io.Reader) (mat.Matrix, error) {
			_, _, err := dataset.ReadGroups(t.Context(), strings.NewReader("2\n"), r)
			return &mat.Dense{}, err
		},
	}
}

// npyHeader returns a .npy file of float64 that ends after its header.
func npyHeader(shape string) string {
	header := "{'descr': '<f8', 'fortran_order': False, 'shape': " + shape + ", }\n"
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header
}

func TestAFewBytesCannotForceALargeAllocation(t *testing.T) {
	hugeData := members(t, "sparse-csr.npz")
	hugeData["data"] = []byte(npyHeader("(200000000,)"))
	for _, c := range [][2]string{
		{"triplets", "200000000,1,1\n"},
		{"triplets", "1,1e300,1\n"},
		{"svmlight", "1 99999999999999999999999:1\n"},
		{"mtx", banner + "coordinate real general\n200000000 1 1\n1 1 1\n"},
		{"mtx", banner + "coordinate real general\n200000000 1 200000000\n1 1 1\n"},
		{"mtx", banner + "array real symmetric\n15000 15000\n1\n"},
		{"mtx", banner + "array real general\n0 2000000000\n"},
		{"npy", npyHeader("(15000, 15000)")},
		{"npy", npyHeader("(99999999999, 99999999999)")},
		{"npy", "\x93NUMPY\x02\x00\xff\xff\xff\x7f"},
		{"npz", archive(t, hugeData).String()},
	} {
		for _, r := range bothWays([]byte(c[1])) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readers(t)[c[0]](r)
			runtime.ReadMemStats(&after)
			refused := errors.Is(err, highdim.ErrTooLarge) || errors.Is(err, highdim.ErrDamaged)
			assert.True(t, refused, "%.60q: %v", c[1], err)
			// Most cases claim over a gigabyte, and a reader's own buffers take about a megabyte.
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20), "%.60q", c[1])
		}
	}

	x, err := dataset.ReadTriplets(strings.NewReader("1,2000000000,5\n"))
	require.NoError(t, err, "columns cost nothing")
	assert.Equal(t, 5.0, x.At(0, 1_999_999_999))
}

// endless repeats a text for ever.
func endless(text string) io.Reader {
	block := strings.Repeat(text, 1<<12)
	at := 0
	return readerFunc(func(p []byte) (int, error) {
		n := copy(p, block[at:])
		at = (at + n) % len(block)
		return n, nil
	})
}

func TestEndlessInputMeetsALimit(t *testing.T) {
	_, err := dataset.ReadTable(t.Context(), endless("1,"))
	assert.ErrorContains(t, err, "line 1 is longer than 64 MiB")
	_, err = readTable(t, strings.Repeat("1,", 1<<20+5))
	assert.ErrorContains(t, err, "more than 1048576 columns")
}

// numbered returns an endless text whose lines are a format applied to 1, 2, 3 and so on.
func numbered(format string) io.Reader {
	var pending bytes.Buffer
	line := 0
	return readerFunc(func(p []byte) (int, error) {
		for pending.Len() < len(p) {
			line++
			fmt.Fprintf(&pending, format, line)
		}
		return pending.Read(p)
	})
}

// Each reader fills several slices or maps, and must stop when they reach the limit together.
func TestTheWholeResultMeetsTheMemoryLimit(t *testing.T) {
	const limit = 48 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(32)) // the limit, not the workers, stops the reading
	table := func(o ...dataset.Option) func(io.Reader) error {
		return func(r io.Reader) error {
			_, err := dataset.ReadTable(t.Context(), r, o...)
			return err
		}
	}
	format := func(name string) func(io.Reader) error {
		return func(r io.Reader) error {
			_, err := readers(t)[name](r)
			return err
		}
	}
	below := func(head string, r io.Reader) io.Reader {
		return io.MultiReader(strings.NewReader(head), r)
	}
	longLabel := strings.Repeat("k", 200)
	const intBytes = strconv.IntSize / 8
	for name, c := range map[string]struct {
		text      io.Reader
		read      func(io.Reader) error
		lineBytes int // the least that the result holds for each line
	}{
		"table": {
			endless("1,2,3\n"), table(dataset.WithTarget("1"), dataset.WithWeights("2")), 24 + intBytes,
		},
		"levels":      {numbered("1,k%d\n"), table(dataset.WithCategorical("2")), 16 + 3*intBytes},
		"groups":      {numbered("1,k%d\n"), table(dataset.WithGroups("2")), 12 + 4*intBytes},
		"labels":      {endless(longLabel + ",1\n"), table(dataset.WithRowLabels(true)), len(longLabel)},
		"empty lines": {below(strings.Repeat("1,2\n", 200), endless("\n")), table(), 2 * intBytes},
		"comments":    {endless("# a comment\n"), table(), 11 + 4*intBytes},
		"triplets":    {endless("1,1,1\n"), format("triplets"), 8 + 2*intBytes},
		"svmlight":    {endless("1 qid:1 1:1\n"), format("svmlight"), 24 + 3*intBytes},
		"npz":         {endless("PK\n"), format("npz"), 3},
		"mtx": {
			below(banner+"coordinate real general\n1 1 999999999\n", endless("1 1 1\n")),
			format("mtx"), 8 + 2*intBytes,
		},
	} {
		// The lines that were taken show how far the result grew, whenever the collector runs.
		lines := 0
		err := c.read(readerFunc(func(p []byte) (int, error) {
			n, err := c.text.Read(p)
			lines += bytes.Count(p[:n], []byte("\n"))
			return n, err
		}))
		assert.ErrorIs(t, err, highdim.ErrTooLarge, name)
		assert.Less(t, lines*c.lineBytes, limit*3/2, name) // the text read ahead passes the limit
	}

	// Each of these arrays would fit alone.
	arrays := members(t, "sparse-coo.npz")
	for _, name := range []string{"data", "row", "col"} {
		arrays[name] = []byte(npyHeader("(4000000,)"))
	}
	assert.ErrorIs(t, format("npz")(archive(t, arrays)), highdim.ErrTooLarge)
	dummies := io.LimitReader(endless("a,1\nb,1\nc,1\nd,1\ne,1\n"), 4*1_000_000)
	assert.ErrorIs(t, table(dataset.WithCategorical("1"))(dummies), highdim.ErrTooLarge)

	// A result of most of the limit is read, although its size is not known beforehand.
	assert.NoError(t, table()(io.LimitReader(endless("1,2,3\n"), 6*1_300_000)))
}

func TestNilReadersAreErrors(t *testing.T) {
	for name, read := range readers(t) {
		_, err := read((*bytes.Buffer)(nil))
		assert.ErrorIs(t, err, highdim.ErrInput, name)
		if name != "groups" { // whose names may be left out
			_, err = read(nil)
			assert.ErrorIs(t, err, highdim.ErrInput, name)
		}
	}
}

// checkOutcome requires a sound matrix or an error of a known kind.
func checkOutcome(t *testing.T, x mat.Matrix, err error) {
	if err == nil {
		_, err = matrix.Of(t.Context(), "x", x)
		require.NoError(t, err)
	} else if !errors.Is(err, highdim.ErrDamaged) && !errors.Is(err, highdim.ErrTooLarge) {
		require.ErrorIs(t, err, highdim.ErrInput)
	}
}

func FuzzText(f *testing.F) {
	for _, text := range []string{
		"Title\n\na;b;c\n1;2;3,5\n2;\"4\";1.234,5\r\n", "# a b c\n1 2 3\n---\n4 5 6",
		"sep=,\n,a,b\n(m),,\n1,NA,\"x\ny\"\n",
		banner + "coordinate real symmetric\n%\n3 3 2\n1 1 1\n3 2 -1e3\n",
		banner + "array real skew-symmetric\n2 2\n1\n",
		"1,2 qid:1 1:2 5:1e-3 # c\n", "\xff\xfe1\x00\n\x00",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for name, read := range readers(t) {
			if name != "npy" && name != "npz" {
				x, err := read(bytes.NewReader(data))
				checkOutcome(t, x, err)
			}
		}
	})
}

func FuzzNPY(f *testing.F) {
	for _, data := range members(f, "arrays.npz") {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, r := range bothWays(data) {
			x, err := dataset.ReadNPY(t.Context(), r)
			checkOutcome(t, x, err)
		}
	})
}

// FuzzNPZ replaces one member of a sound archive, so that checksums do not hide
// the rest of the reader.
func FuzzNPZ(f *testing.F) {
	archives := map[string]map[string][]byte{}
	for _, format := range sparseFormats {
		archives[format] = members(f, "sparse-"+format+".npz")
		for name, data := range archives[format] {
			f.Add(format, name, data)
		}
	}
	f.Fuzz(func(t *testing.T, format, name string, data []byte) {
		arrays := map[string][]byte{}
		maps.Copy(arrays, archives[format])
		arrays[name[:min(len(name), 20)]] = data
		x, err := dataset.ReadNPZ(t.Context(), archive(t, arrays))
		checkOutcome(t, x, err)
	})
}
