package dataset_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
)

func TestAFileReadsAlikeAtAnyLength(t *testing.T) {
	for _, c := range []struct{ header, row string }{
		{"site;" + strings.Repeat("m;", 30) + "last", "N;" + strings.Repeat("7,25;", 30) + "%d,5"},
		{"sky;wind;last", "fog;3;%d,5"},
		{"shop\tn\tlast", "Bo, Inc\t3\t%d.5"},
		{"tags,n,last", "new|used,3,%d.5"},
	} {
		for _, rows := range []int{1, 20, 201, 5000} {
			text := []byte(c.header + "\n")
			for i := range rows {
				text = fmt.Appendf(text, c.row+"\n", i)
			}
			for _, name := range []string{"last", "-1"} {
				table, err := readTable(t, string(text), dataset.WithColumns(name))
				require.NoError(t, err, "%d rows of %s", rows, c.row)
				require.Len(t, table.Lines, rows)
				assert.Equal(t, float64(rows)-0.5, table.X.At(rows-1, 0))
			}
		}
	}
}

func TestTheAdviceOfARefusalWorks(t *testing.T) {
	check := func(text, advice string, option dataset.Option, want [][]float64, o ...dataset.Option) {
		_, err := readTable(t, text, o...)
		assert.ErrorIs(t, err, highdim.ErrInput, "%q", text)
		assert.ErrorContains(t, err, advice, "%q", text)
		table, err := readTable(t, text, append(o, option)...)
		if assert.NoError(t, err, "%q", text) {
			assert.Equal(t, want, rowsOf(table.X), "%q", text)
		}
	}
	one, two := [][]float64{{1}, {2}, {3}}, [][]float64{{5, 6}, {7, 8}}
	last := dataset.WithColumns("-1")

	for _, header := range []string{"0,1", "1990,1991"} {
		check(header+"\n5,6\n7,8\n", "WithHeader", dataset.WithHeader(true), two)
	}
	check(",3,9\na,5,6\nb,7,8\n", "WithHeader", dataset.WithHeader(true), two)
	check("0,1\n1e-05,6\n", "WithHeader", dataset.WithHeader(false), [][]float64{{0, 1}, {1e-5, 6}})
	check("0\n1\n2\n3\n", "WithHeader", dataset.WithHeader(true), one)
	check("n,2020\n5,6\n7,8\n", "WithHeader(true)", dataset.WithHeader(true), two)

	check("a,b\n0,5,6\n1,7,8\n", "WithRowLabels(true)", dataset.WithRowLabels(true), two)
	check("a b\n9 5 6\n4 7 8\n", "WithRowLabels(true)", dataset.WithRowLabels(true), two)
	check("Counts\n1 5\n2 7\n", "WithSkipLines(1)", dataset.WithSkipLines(1),
		[][]float64{{1, 5}, {2, 7}})
	check("from,us\na,b\n5,6\n7,8\n", "WithSkipLines(1)", dataset.WithSkipLines(1), two)
	check("a,b\n(m),(s)\n5,6\n7,8\n", "WithRows(1, -1)", dataset.WithRows(1, -1), two)
	check("a,b\n-,kg\n5,6\n7,8\n", "WithRows(1, -1)", dataset.WithRows(1, -1), two)
	check("a,b\n5,6\n7,8\nEnd\n", "WithRows", dataset.WithRows(0, 2), two)

	literal := dataset.WithQuotes(false)
	check("\" 1\nan 2\n\" 3\n", "WithQuotes(false)", literal, one, last)
	check("part\tn\n\"Long bolt\t1\nnut\t2\npin 2\"\t3\n", "WithQuotes(false)", literal, one, last)
	check("part\tn\n\"Long\" bolt\t1\nnut\t2\npin\t3\n", "WithQuotes(false)", literal, one, last)
	check("k,n\n\"a,7\nb\",1\n", "WithQuotes(true)", dataset.WithQuotes(true), one[:1], last)

	check("a\n1\n# more\n2\n3\n", "WithComments(true)", dataset.WithComments(true), one)
	check("# 1,5,6\n# 2,7,8\n", "WithComments(false)", dataset.WithComments(false), two,
		dataset.WithoutColumns("1"))

	check("fog;1,5\n", "WithDelimiter", dataset.WithDelimiter(';'), [][]float64{{1.5}}, last)
	check("1 250,5\n3 000,25\n", "WithDelimiter(';')", dataset.WithDelimiter(';'),
		[][]float64{{1250.5}, {3000.25}})
	check("mass, kg\n1,5\n", "WithDecimal", dataset.WithDecimal(','), [][]float64{{1.5}})
	check("1,5\n2,07\n", "WithDecimal", dataset.WithDecimal(','), [][]float64{{1.5}, {2.07}})

	check("5,elm\n7,oak\n", `WithCategorical("2")`, dataset.WithCategorical("2"),
		[][]float64{{5, 0}, {7, 1}})
	check("a,,b\n5,,6\n7,,8\n", `WithoutColumns("2")`, dataset.WithoutColumns("2"), two)
	check("5,6,elm\n7,8,oak\n", `WithoutColumns("3")`, dataset.WithoutColumns("3"), two)
}

func TestEveryLineIsAccountedFor(t *testing.T) {
	const text = "sep=,\nSurvey\n\n# made in May\na,b\n---,---\n1,2\n,\n# later\n3,NA\n4,5\n\n"
	want := []dataset.SkippedLine{
		{1, dataset.SkipComment}, {2, dataset.SkipTitle}, {3, dataset.SkipEmpty},
		{4, dataset.SkipComment}, {6, dataset.SkipRule}, {8, dataset.SkipEmpty},
		{9, dataset.SkipComment}, {10, dataset.SkipBlank}, {12, dataset.SkipEmpty},
	}
	table, err := readTable(t, text, dataset.WithDropBlanks())
	require.NoError(t, err)
	assert.Equal(t, []int{7, 11}, table.Lines)
	assert.Equal(t, want, table.Skipped)
	assert.Equal(t, []string{"Survey", "# made in May"}, table.Title)

	// The last line needs no block of its own.
	var skipped [][]dataset.SkippedLine
	file := strings.NewReader(text)
	for block, err := range dataset.ReadTableBlocks(t.Context(), file, 1, dataset.WithDropBlanks()) {
		require.NoError(t, err)
		skipped = append(skipped, block.Skipped)
	}
	assert.Equal(t, [][]dataset.SkippedLine{want[:5], want[5:]}, skipped)
}

func TestRowLabelsAreKnownByTheirName(t *testing.T) {
	for text, labels := range map[string][]string{
		"\"\",\"a\"\n\"3\",5\n\"3.1\",7\n": {"3", "3.1"},
		",a\n0.25,5\n0.5,7\n":              {"0.25", "0.5"},
		"rownames,a\n8,5\n2,7\n":           {"8", "2"},
		"Unnamed: 0,a\n0,5\n1,7\n":         {"0", "1"},
		"\"a\"\n\"x y\" 5\n\"z\" 7\n":      {"x y", "z"},
	} {
		table, err := readTable(t, text)
		require.NoError(t, err, "%q", text)
		assert.Equal(t, []string{"a"}, table.Names, "%q", text)
		assert.Equal(t, [][]float64{{5}, {7}}, rowsOf(table.X), "%q", text)
		assert.Equal(t, labels, table.RowLabels, "%q", text)
	}
	table, err := readTable(t, "id,a\n0,5\n1,7\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"id", "a"}, table.Names)
	assert.Nil(t, table.RowLabels)
}

func TestAMissingMarkIsNoLevel(t *testing.T) {
	const text = "n,kind\n1,b\n2,NA\n3,None\n"
	_, err := readTable(t, text, dataset.WithCategorical("kind"))
	assert.ErrorContains(t, err, `line 3, column 2 ("kind"): "NA" marks a missing value`)

	table, err := readTable(t, text, dataset.WithCategorical("kind"), dataset.WithDropBlanks())
	require.NoError(t, err)
	assert.Equal(t, []string{"None", "b"}, table.Levels["kind"])
	assert.Equal(t, 1, table.Dropped)

	table, err = readTable(t, text, dataset.WithCategorical("kind", "b", "NA", "None"))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{1, 0, 0}, {2, 1, 0}, {3, 0, 1}}, rowsOf(table.X))
}

func TestCodesAreLevelsByValue(t *testing.T) {
	levels := func(cells string, o ...dataset.Option) []string {
		text := "code\n" + strings.ReplaceAll(cells, " ", "\n")
		table, err := readTable(t, text, append(o, dataset.WithCategorical("code"))...)
		require.NoError(t, err)
		return table.Levels["code"]
	}
	assert.Equal(t, []string{"1", "2", "10"}, levels("10 1.0 2 1"))
	assert.Equal(t, []string{"2", "1", "10"},
		levels("10 2.0 2 1", dataset.WithReference("code", "2.0")))
	assert.Equal(t, []string{"1", "1.0", "V1"}, levels("1.0 V1 1"), "codes among text are text")
	assert.Equal(t, []string{"007", "7"}, levels("7 007"))
	assert.Len(t, levels("9007199254740992 9007199254740993"), 2)

	table, err := readTable(t, "code\n10.0\n1\n", dataset.WithCategorical("code", "1", "2", "10"))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{0, 1}, {0, 0}}, rowsOf(table.X))
}

func TestWeightsAndGroups(t *testing.T) {
	const text = "firm,w,x,y\nB,2,5,1\nA,0.5,6,2\nB,1,7,3\n"
	o := opts{dataset.WithTarget("y"), dataset.WithWeights("w"), dataset.WithGroups("firm")}
	var groups []int
	var weights, y []float64
	for block, err := range dataset.ReadTableBlocks(t.Context(), strings.NewReader(text), 2, o...) {
		require.NoError(t, err)
		assert.Equal(t, []string{"x"}, block.Names)
		assert.Equal(t, []string{"B", "A"}, block.GroupNames)
		groups = append(groups, block.Groups...)
		weights = append(weights, block.Weights...)
		y = append(y, block.Y...)
	}
	assert.Equal(t, []int{0, 1, 0}, groups)
	assert.Equal(t, []float64{2, 0.5, 1}, weights)
	assert.Equal(t, []float64{1, 2, 3}, y)

	table, err := readTable(t, text, append(o, dataset.WithCategorical("firm"))...)
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{1, 5}, {0, 6}, {1, 7}}, rowsOf(table.X))
	assert.Equal(t, groups, table.Groups)

	_, err = readTable(t, text+"A,-1,8,4\n", o...)
	assert.ErrorContains(t, err, `line 5, column 2 ("w"): the weight -1 is negative`)
	_, err = readTable(t, text+",1,8,4\n", o...)
	assert.ErrorContains(t, err, `line 5, column 1 ("firm"): the cell is blank`)
}

// storedSchema returns the option for a table's schema after a trip through JSON.
func storedSchema(t *testing.T, text string, o ...dataset.Option) dataset.Option {
	table, err := readTable(t, text, o...)
	require.NoError(t, err)
	stored, err := json.Marshal(table.Schema)
	require.NoError(t, err)
	var schema dataset.Schema
	require.NoError(t, json.Unmarshal(stored, &schema))
	return dataset.WithSchema(schema)
}

func TestASchemaReadsNewDataLikeTheTrainingTable(t *testing.T) {
	named := storedSchema(t, "id,a,town,b,w,y\nk,1,Oslo,2,1,3\nl,4,Bern,5,1,6\nm,4,\"NA\",5,1,6\n",
		dataset.WithTarget("-1"), dataset.WithWeights("w"), dataset.WithoutColumns("id"),
		dataset.WithReference("town", "Oslo"))
	numbered := storedSchema(t, "0,1,2\n1,2,3\n", dataset.WithHeader(true), dataset.WithTarget("2"))
	bare := storedSchema(t, "3,1,2\n", dataset.WithTarget("1"))

	check := func(schema dataset.Option, text string, x, y []float64) {
		table, err := readTable(t, text, schema)
		require.NoError(t, err, "%q", text)
		assert.Equal(t, [][]float64{x}, rowsOf(table.X), "%q", text)
		assert.Equal(t, y, table.Y, "%q", text)
	}
	check(named, "y;B;note;a;town\n9;8,5;hi;7;Bern\n", []float64{7, 1, 0, 8.5}, []float64{9})
	check(named, "b,a,town\n8,7,NA\n", []float64{7, 0, 1, 8}, nil)
	check(numbered, "1,0\n8,7\n", []float64{7, 8}, nil)
	check(bare, "9,7,8\n", []float64{7, 8}, []float64{9})
	check(bare, "7,8\n", []float64{7, 8}, nil)

	refuse := func(schema dataset.Option, text, why string) {
		_, err := readTable(t, text, schema)
		assert.ErrorIs(t, err, highdim.ErrInput, "%q", text)
		assert.ErrorContains(t, err, why, "%q", text)
	}
	refuse(named, "a,town,y\n7,Bern,9\n", `no column is named "b"`)
	refuse(named, "a,town,b\n7,Riga,8\n", `"Riga" is not one of the given levels`)
	refuse(numbered, "0,x\n7,8\n", "no column is named")
	refuse(bare, "9,7,8,6\n", "there are 4 columns")
	refuse(bare, "a,b\n7,8\n", "header")
}

// Whatever a text holds, it is refused or each of its lines is a row, the header or listed.
func TestNoLineIsLostFromRandomText(t *testing.T) {
	rng := testkit.Rand(3)
	cells := []string{
		"1", "2", "0", "2.5", "3,5", "2020", "1", "7", "", "NA", "a", "b", "a b", "# c", "#", "####",
		"---", "%", `"a"`, `""`, `"1"`, `6"`, " 4", "(2 rows)", "rownames", "'a'", "\u00a0",
	}
	options := opts{
		{}, dataset.WithDropBlanks(), dataset.WithHeader(true), dataset.WithHeader(false),
		dataset.WithColumns("-1"), dataset.WithTarget("a"), dataset.WithCategorical("1"),
		dataset.WithRowLabels(true), dataset.WithComments(true), dataset.WithComments(false),
		dataset.WithDecimal(','), dataset.WithDelimiter(' '), dataset.WithGroups("1"),
	}
	read := 0
	for range 10_000 {
		delimiter := pick(rng, ",", ";", "\t", " ", ", ")
		width := 1 + rng.IntN(3)
		lines := make([]string, 1+rng.IntN(5))
		for i := range lines {
			row := make([]string, pick(rng, width, width, width, width, rng.IntN(5)))
			source := pick(rng, cells, cells[:8])
			for j := range row {
				row[j] = pick(rng, source...)
			}
			lines[i] = strings.Join(row, delimiter) + "\n"
		}
		text := strings.Join(lines, "")
		table, err := readTable(t, text, pick(rng, options...), pick(rng, options...))
		if err != nil {
			require.ErrorIs(t, err, highdim.ErrInput, "%q", text)
			continue
		}
		read++
		listed := len(table.Lines) + len(table.Skipped)
		hasHeader := table.Schema.Width == 0
		require.True(t, listed == len(lines) && !hasHeader || listed == len(lines)-1 && hasHeader,
			"%q", text)
	}
	assert.Greater(t, read, 1000)
}
