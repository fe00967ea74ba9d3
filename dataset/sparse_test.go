package dataset_test

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
)

func TestBuilderAndTripletsAgreeWithADenseSum(t *testing.T) {
	rng := testkit.Rand(1)
	for _, byRow := range []bool{false, true} {
		const n = 30_000
		var b dataset.Builder
		var text strings.Builder
		want := mat.NewDense(90, 70, nil)
		for k := range n {
			i, j, v := rng.IntN(40)*2, rng.IntN(60), rng.NormFloat64()
			if byRow {
				i = k * 40 / n * 2
			}
			b.Add(i, j, v)
			want.Set(i, j, want.At(i, j)+v)
			fmt.Fprintf(&text, pick(rng, "%g %g %g\n", "%.18e %.1e %.18e\n"), float64(i+1), float64(j+1), v)
		}
		built, err := b.CSR(dataset.WithShape(90, 70))
		require.NoError(t, err)
		assert.True(t, mat.Equal(want, built))
		read, err := dataset.ReadTriplets(strings.NewReader(text.String()), dataset.WithShape(90, 70))
		require.NoError(t, err)
		assert.Equal(t, built.RawMatrix(), read.RawMatrix())
		tight, err := b.CSR()
		require.NoError(t, err)
		assert.True(t, mat.Equal(want.Slice(0, 79, 0, 60), tight))
	}
}

func TestBuilderRefusesBadEntries(t *testing.T) {
	for want, add := range map[string]func(*dataset.Builder){
		"row -1, column 0":        func(b *dataset.Builder) { b.Add(-1, 0, 1) },
		"outside 3 × 3":           func(b *dataset.Builder) { b.Add(0, 3, 1) },
		"NaN at row 1, column 2":  func(b *dataset.Builder) { b.Add(1, 2, math.NaN()) },
		"+Inf at row 0, column 0": func(b *dataset.Builder) { b.Add(0, 0, 1e308); b.Add(0, 0, 1e308) },
	} {
		var b dataset.Builder
		add(&b)
		_, err := b.CSR(dataset.WithShape(3, 3))
		assert.ErrorIs(t, err, highdim.ErrInput)
		assert.ErrorContains(t, err, want)
	}
}

func TestANilBuilderGivesAnError(t *testing.T) {
	var b *dataset.Builder
	b.Add(0, 0, 1)
	_, err := b.CSR()
	assert.ErrorIs(t, err, highdim.ErrInput)
}

func TestANilFloat32MatrixIsEmptyAndRefused(t *testing.T) {
	m, err := dataset.Float32(2, 2, nil)
	require.ErrorIs(t, err, highdim.ErrInput)
	rows, cols := m.Dims()
	assert.Equal(t, [2]int{0, 0}, [2]int{rows, cols})
	assert.Empty(t, m.RawData())
	assert.PanicsWithValue(t, mat.ErrRowAccess, func() { m.At(0, 0) })
	for _, x := range []mat.Matrix{m, m.T()} {
		assert.ErrorIs(t, dataset.WriteNPY(t.Context(), io.Discard, x), highdim.ErrInput)
	}
}

func TestTriplets(t *testing.T) {
	x, err := dataset.ReadTriplets(strings.NewReader("0,0,100\n0,0,-100\n0,0,1\n"),
		dataset.WithFirstID(0))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{1}}, rowsOf(x))
	x, err = dataset.ReadTriplets(strings.NewReader("count;word;doc;note\n2,5;2;1;x\n"),
		dataset.WithColumns("doc", "word", "count"))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{0, 2.5}}, rowsOf(x))
	x, err = dataset.ReadTriplets(strings.NewReader("Counts\n1,234,567\n"), dataset.WithShape(-1, 300))
	require.NoError(t, err)
	assert.Equal(t, 567.0, x.At(0, 233))

	x, err = dataset.ReadTriplets(strings.NewReader(""), dataset.WithShape(1, 2))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{0, 0}}, rowsOf(x))
	_, err = dataset.ReadTriplets(strings.NewReader("not a matrix\n"))
	assert.ErrorContains(t, err, "no entries")

	for text, want := range map[string]string{
		"1,1,1\n0,1,1\n":          "line 2, column 1: the id 0 is below the first id, 1 (WithFirstID",
		"1,1.5,1\n":               "line 1, column 2: the id 1.5 is not a whole number",
		"1,1,1\n\n1,6,1\n":        "line 3, column 2: the id 6 is outside the shape",
		"1,1\n":                   "2 columns instead of",
		",j,v\n1,1,1\n":           "WithRowLabels(false)",
		"1,1,1\n2,2\n":            "line 2 has 2 cells",
		"count,word,doc\n1,1,1\n": "WithColumns gives their order",
	} {
		_, err := dataset.ReadTriplets(strings.NewReader(text), dataset.WithShape(5, 5))
		assert.ErrorIs(t, err, highdim.ErrInput, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestGroups(t *testing.T) {
	read := func(labels, names string) ([]int, []string, error) {
		return dataset.ReadGroups(t.Context(), strings.NewReader(labels), strings.NewReader(names))
	}
	for _, names := range []string{
		"a, b\nc\n", "\ufeffGroupName,\r\n\"a, b\",\r\n\r\n c ,", "The groups\nname\na, b\nc",
	} {
		groups, got, err := read("Label\n2\n1\n2.0", names)
		require.NoError(t, err)
		assert.Equal(t, []int{1, 0, 1}, groups)
		assert.Equal(t, []string{"a, b", "c"}, got)
	}
	_, _, err := read("1\n2\n", "a\nb\nc\n")
	assert.ErrorContains(t, err, "3 lines for 2 groups")
	_, _, err = read("1\n3\n", "a\nb\n")
	assert.ErrorContains(t, err, "2 names for 3 groups")
	_, _, err = read("1\n3\n", "Label\nink\npaper\n")
	assert.ErrorContains(t, err, "2 names for 3 groups")
	_, names, err := read("1\n3\n", "name\nLabel\nink\npaper\n")
	require.NoError(t, err, "as that error advises")
	assert.Equal(t, []string{"Label", "ink", "paper"}, names)
	_, _, err = read("label\n\"\"\n1\n2\n", "a\nb\n")
	assert.ErrorContains(t, err, `line 2, column 1 ("label"): the cell is blank`)
	_, _, err = read("1\n0\n", "a\nb\n")
	assert.ErrorContains(t, err, "line 2, column 1: the id 0")
}

const banner = "%%MatrixMarket matrix "

func TestMatrixMarketKinds(t *testing.T) {
	for _, c := range []struct {
		text string
		want [][]float64
	}{
		{"coordinate real general\r\n%c\r\n\r\n 2  3 3\r\n2 3 1.5\r\n1\t1 2\r\n% c\r\n2 3 1",
			[][]float64{{2, 0, 0}, {0, 0, 2.5}}},
		{"Coordinate Pattern Symmetric\n2 2 2\n2 1\n2 2\n", [][]float64{{0, 1}, {1, 1}}},
		{"coordinate integer skew-symmetric\n2 2 1\n2 1 3\n", [][]float64{{0, -3}, {3, 0}}},
		{"coordinate real general\n1 2 0\n", [][]float64{{0, 0}}},
		{"array real general\n2 3\n1\n2\n3\n4\n5\n6\n", [][]float64{{1, 3, 5}, {2, 4, 6}}},
		{"array real symmetric\n2 2\n1\n2\n3\n", [][]float64{{1, 2}, {2, 3}}},
		{"array real skew-symmetric\n3 3\n1\n2\n3\n", [][]float64{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}},
		{"coordinate real general row-major\n1 2 1\n1 2 0.5\n", [][]float64{{0, 0.5}}},
		{"array integer general\n1 1\n9007199254740994\n", [][]float64{{1<<53 + 2}}},
	} {
		x, err := dataset.ReadMatrixMarket(t.Context(), strings.NewReader(banner+c.text))
		require.NoError(t, err, c.text)
		assert.Equal(t, c.want, rowsOf(x), c.text)
	}
	for text, want := range map[string]string{
		"coordinate complex general\n1 1 1\n1 1 1 2\n":   "complex",
		"array integer general\n1 1\n9007199254740993":   "held exactly",
		"coordinate real\n":                              "not a banner",
		"array pattern general\n":                        "not a known kind",
		"coordinate real general\n2 2\n":                 "not 3 sizes",
		"coordinate real symmetric\n2 3 0\n":             "cannot be 2 × 3",
		"coordinate real general\n2 2 2\n1 1 1\n":        "ends after 1 of its 2",
		"coordinate real general\n2 2 1\n1 1 1\n2 2 2\n": "line 4: there are more than",
		"coordinate real general\n2 2 1\n0 1 1\n":        "line 3, column 1: the id 0 is outside",
		"coordinate real general\n2 2 1\n1 1 1,5\n":      "not a number",
		"coordinate real general\n2 2 1\n1 1\n":          "2 cells where 3",
	} {
		x, err := dataset.ReadMatrixMarket(t.Context(), strings.NewReader(banner+text))
		assert.ErrorContains(t, err, want)
		assert.True(t, x == nil, "not a nil pointer in an interface")
	}
}

func TestMatrixMarketCutShortIsDamaged(t *testing.T) {
	const whole = banner + "coordinate real symmetric\n% c\n12 12 2\n11 2 -1.5e-3\n12 10 -7"
	for n := len("%%MatrixMarket"); n < len(whole); n++ {
		_, err := dataset.ReadMatrixMarket(t.Context(), strings.NewReader(whole[:n]))
		assert.ErrorIs(t, err, highdim.ErrDamaged, "%q", whole[:n])
	}
}

func TestSVMLight(t *testing.T) {
	read := func(text string, o ...dataset.Option) (*dataset.SVMLight, error) {
		return dataset.ReadSVMLight(t.Context(), strings.NewReader(text), o...)
	}
	s, err := read("# c\r\n+1 qid:7 3:2.5\t1:-1 3:1 # c\r\n\r\n-1.5 qid:8#c")
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{-1, 0, 3.5}, {0, 0, 0}}, rowsOf(s.X))
	want := dataset.SVMLight{X: s.X, Y: []float64{1, -1.5}, Queries: []int64{7, 8}, FirstID: 1}
	assert.Equal(t, want, *s)

	train, err := read("4,1 0:1 2:1\n 1:1\n")
	require.NoError(t, err)
	assert.Equal(t, dataset.SVMLight{X: train.X, Labels: [][]float64{{1, 4}, {}}}, *train)
	test, err := read("1 1:5\n", dataset.WithFirstID(train.FirstID), dataset.WithShape(-1, 3))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{0, 5, 0}}, rowsOf(test.X))
	told, err := read("# Column indices are zero-based\n1 1:5\n")
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{0, 5}}, rowsOf(told.X))

	for text, want := range map[string]string{
		"1 1:1\nspam 1:1\n": `line 2: "spam" is not a label`,
		"1, 1:1\n":          "not a label",
		"1 1:1,5\n":         `"1:1,5" is not an id`,
		"1 -1:1\n":          "is not an id",
		"1 1:nan\n":         "is not an id",
		"1 2\n":             "is not an id",
		"1 qid:x\n":         "qid",
		"1 qid:1\n2 1:1\n":  "line 2 has no qid",
		"1 1:1\n1 4:1\n":    "line 2: the id 4 is outside",
		"1 1:1\n1 0:1\n":    "line 2: the id 0 is below",
	} {
		_, err := read(text, dataset.WithFirstID(1), dataset.WithShape(-1, 3))
		assert.ErrorIs(t, err, highdim.ErrInput, text)
		assert.ErrorContains(t, err, want)
	}
}
