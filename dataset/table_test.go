package dataset_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
)

// longTable is several chunks of text with quoted line breaks, blank lines and
// blank cells. kept has each complete row as line, id, half and colour=red.
func longTable(n int) (text string, kept [][]float64) {
	var b strings.Builder
	b.WriteString("id,note,half,colour\r\n")
	line := 2
	for i := range n {
		note := "a plain note that makes the row longer"
		half := fmt.Sprint(float64(i) / 2)
		if i%7 == 0 {
			note = "\"two\r\n1,lines,2,red\""
		}
		if i%11 == 10 {
			half = ""
		} else {
			kept = append(kept, []float64{float64(line), float64(i), float64(i) / 2, float64(i % 2)})
		}
		row := fmt.Sprintf("%d,%s,%s,%s\r\n", i, note, half, []string{"blue", "red"}[i%2])
		if i%13 == 0 {
			row += "\r\n"
		}
		b.WriteString(row)
		line += strings.Count(row, "\n")
	}
	return b.String(), kept
}

var longOptions = opts{
	dataset.WithColumns("half"), dataset.WithTarget("id"),
	dataset.WithCategorical("colour", "blue", "red"), dataset.WithDropBlanks(),
}

// longRows returns the rows of a table in the form of longTable's kept.
func longRows(table *dataset.Table) (rows [][]float64) {
	for i, row := range rowsOf(table.X) {
		rows = append(rows, append([]float64{float64(table.Lines[i]), table.Y[i]}, row...))
	}
	return rows
}

func TestLongTablesReadAlikeOnAnyWorkersAndInAnyBlocks(t *testing.T) {
	const n = 11 * 1000
	text, want := longTable(n)
	for workers, size := range map[int]int{1: 7, 2: 2500, 7: 1 << 30} {
		ctx := highdim.WithWorkers(t.Context(), workers)
		table, err := dataset.ReadTable(ctx, iotest.HalfReader(strings.NewReader(text)), longOptions...)
		require.NoError(t, err)
		assert.Equal(t, want, longRows(table))
		assert.Equal(t, n/11, table.Dropped)

		var got [][]float64
		dropped := 0
		file := strings.NewReader(text)
		for block, err := range dataset.ReadTableBlocks(ctx, file, size, longOptions...) {
			require.NoError(t, err)
			require.Len(t, block.Lines, min(size, len(want)-len(got)))
			require.Equal(t, []string{"half", "colour=red"}, block.Names)
			got = append(got, longRows(block)...)
			dropped += block.Dropped
			if len(block.Lines) == size {
				// Ids count the rows from 0, so the last one tells how many have been dropped.
				require.Equal(t, int(got[len(got)-1][1]+1)-len(got), dropped)
			}
		}
		assert.Equal(t, want, got)
		assert.Equal(t, n/11, dropped)
	}
}

func TestARangeOfRowsIsReadWithoutTheRest(t *testing.T) {
	text, all := longTable(12_000)
	for _, r := range [][2]int{{0, 0}, {0, 5}, {6999, 3000}, {11_990, -1}, {20_000, 5}} {
		table, err := readTable(t, text, append(opts{dataset.WithRows(r[0], r[1])}, longOptions...)...)
		require.NoError(t, err)
		want := slices.DeleteFunc(slices.Clone(all), func(row []float64) bool {
			return int(row[1]) < r[0] || r[1] >= 0 && int(row[1]) >= r[0]+r[1]
		})
		assert.True(t, slices.EqualFunc(want, longRows(table), slices.Equal), "rows %v", r)
	}

	in := strings.NewReader("a\n1\nskipped\n2\n3\nnot reached\n" + strings.Repeat("4\n", 1<<20))
	table, err := dataset.ReadTable(t.Context(), in, dataset.WithRows(2, 2))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{2}, {3}}, rowsOf(table.X))
	assert.Greater(t, in.Len(), 1<<20)
}

func TestTheFirstFaultIsReportedAfterTheBlocksBeforeIt(t *testing.T) {
	good := strings.Repeat("1.5,2\n", 100_000)
	var rows int
	var last error
	ctx := highdim.WithWorkers(t.Context(), 4)
	file := strings.NewReader(good + "x,1\n" + good + "y,1\n")
	for block, err := range dataset.ReadTableBlocks(ctx, file, 30_000) {
		require.NoError(t, last)
		last = err
		if err == nil {
			rows += len(block.Lines)
		}
	}
	assert.Equal(t, 90_000, rows)
	assert.ErrorContains(t, last, `line 100001, column 1: "x"`)

	for _, err := range dataset.ReadTableBlocks(t.Context(), strings.NewReader(good), 10) {
		require.NoError(t, err)
		break // must be safe
	}
}

func TestCategoricalColumns(t *testing.T) {
	const text = "size,town\n1,Oslo\n2,Zu\u0308rich\n3,Bern\n4, Zürich\n"
	table, err := readTable(t, text, dataset.WithCategorical("town"))
	require.NoError(t, err)
	assert.Equal(t, []string{"size", "town=Oslo", "town=Zürich"}, table.Names)
	assert.Equal(t, [][]float64{{1, 1, 0}, {2, 0, 1}, {3, 0, 0}, {4, 0, 1}}, rowsOf(table.X))

	table, err = readTable(t, text,
		dataset.WithReference("town", "Zürich"), dataset.WithColumns("town", "size"))
	require.NoError(t, err)
	assert.Equal(t, []string{"town=Bern", "town=Oslo", "size"}, table.Names)

	test, err := readTable(t, "size,town\n5,Oslo\n",
		dataset.WithCategorical("town", table.Levels["town"]...))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{5, 0, 1}}, rowsOf(test.X))

	only, err := readTable(t, "town\nOslo\nBern\n\"NA\"\n", dataset.WithCategorical("town"))
	require.NoError(t, err)
	assert.Equal(t, []string{"Bern", "NA", "Oslo"}, only.Levels["town"])

	many := "k,v\n"
	for i := range 100 {
		many += fmt.Sprintf("k%02d,%d\n", 99-i, i)
	}
	table, err = readTable(t, many, dataset.WithCategorical("k"))
	require.NoError(t, err)
	require.IsType(t, &sparse.CSR{}, table.X)
	want := mat.NewDense(100, 100, nil)
	for i := range 100 {
		want.Set(i, 99, float64(i))
		if i < 99 {
			want.Set(i, 98-i, 1)
		}
	}
	assert.True(t, mat.Equal(want, table.X))
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, o := range map[string]opts{
		`no column is named "z"`:         {dataset.WithTarget("z")},
		`no column is named "5"`:         {dataset.WithColumns("5")},
		"several columns":                {dataset.WithColumns("b")},
		"chosen twice":                   {dataset.WithColumns("a", "1")},
		"names no column":                {dataset.WithColumns()},
		"is the target too":              {dataset.WithCategorical("a"), dataset.WithTarget("a")},
		"same level twice":               {dataset.WithCategorical("c", "x", "x")},
		`line 2, column 4 ("c"): "x" is`: {dataset.WithCategorical("c", "y")},
		`the reference "q"`:              {dataset.WithReference("c", "q")},
		"does not take WithShape":        {dataset.WithShape(1, 1)},
		"the delimiter":                  {dataset.WithDelimiter('é')},
		"the decimal mark":               {dataset.WithDecimal('x')},
		"WithGroups names no":            {dataset.WithGroups("")},
		"two of the target":              {dataset.WithTarget("a"), dataset.WithWeights("1")},
		"categorical and left out":       {dataset.WithCategorical("c"), dataset.WithoutColumns("4")},
		"not that of a table":            {dataset.WithSchema(dataset.Schema{})},
		"cannot be combined":             {dataset.WithSchema(dataset.Schema{}), dataset.WithTarget("a")},
		"cannot skip":                    {dataset.WithSkipLines(-1)},
		"the first row":                  {dataset.WithRows(-1, 1)},
	} {
		_, err := readTable(t, "a,b,b,c\n1,2,3,x\n", o...)
		assert.ErrorIs(t, err, highdim.ErrInput, want)
		assert.ErrorContains(t, err, want)
	}
	file := strings.NewReader("a,c\n1,x\n")
	for _, err := range dataset.ReadTableBlocks(t.Context(), file, 5, dataset.WithCategorical("c")) {
		assert.ErrorContains(t, err, "needs the levels")
	}
}

// readerFunc is an io.Reader that calls a function.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestReadingStopsForItsReaderAndItsContext(t *testing.T) {
	rows := strings.Repeat("1.5,2\n", 100_000)
	then := func(r io.Reader) io.Reader { return io.MultiReader(strings.NewReader(rows), r) }
	ctx, cancel := context.WithCancel(highdim.WithWorkers(t.Context(), 3))
	defer cancel()

	broken := fmt.Errorf("connection lost: %w", io.EOF)
	_, err := dataset.ReadTable(ctx, then(iotest.ErrReader(broken)))
	assert.ErrorIs(t, err, broken)
	assert.PanicsWithValue(t, "broken", func() {
		_, _ = dataset.ReadTable(ctx, then(readerFunc(func([]byte) (int, error) { panic("broken") })))
	})

	var reports [][2]int
	report := func(done, total int) { reports = append(reports, [2]int{done, total}) }
	_, err = dataset.ReadTable(highdim.WithProgress(ctx, report), strings.NewReader(rows))
	require.NoError(t, err)
	assert.Greater(t, len(reports), 2)
	assert.Equal(t, reports[0][1], reports[len(reports)-1][0])

	_, err = dataset.ReadTable(ctx, then(readerFunc(func(p []byte) (int, error) {
		cancel()
		return copy(p, "1,2\n"), nil // for ever
	})))
	assert.ErrorIs(t, err, context.Canceled)
}

func TestVeryWideRowsAreRead(t *testing.T) {
	const cols = 60_000 // a line is longer than a chunk
	table, err := readTable(t, strings.Repeat(strings.Repeat("1.5,", cols-1)+"2\n", 3))
	require.NoError(t, err)
	assert.Equal(t, 3*(1.5*(cols-1)+2), mat.Sum(table.X))
}

func TestRowsAreFoundAfterALongComment(t *testing.T) {
	table, err := readTable(t, strings.Repeat("# note 1\n\n", 50_000)+"a,b\n1.5,2\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, table.Names)
	assert.Equal(t, []int{100_002}, table.Lines)
}
