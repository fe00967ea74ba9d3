package dataset_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
)

type opts = []dataset.Option

func readTable(t *testing.T, text string, o ...dataset.Option) (*dataset.Table, error) {
	return dataset.ReadTable(t.Context(), strings.NewReader(text), o...)
}

func rowsOf(x mat.Matrix) [][]float64 {
	n, cols := x.Dims()
	rows := make([][]float64, n)
	for i := range rows {
		for j := range cols {
			rows[i] = append(rows[i], x.At(i, j))
		}
	}
	return rows
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// saveUntidily writes rows in one of the many ways that people do, and returns
// the text with the names and line numbers that it should give.
func saveUntidily(
	rng *rand.Rand, rows [][]float64, whole bool,
) (text string, names []string, lines []int) {
	delimiter := pick(rng, ",", ";", "\t", " ", "|")
	header := rng.IntN(2) == 0
	quote := pick(rng, "", "", `"`)
	pad := pick(rng, "", "", "  ")
	decimalComma := delimiter != "," && len(rows[0]) > 1 && rng.IntN(3) == 0
	var out []string
	add := func(cells []string) {
		out = append(out, pad+quote+strings.Join(cells, quote+pad+delimiter+pad+quote)+quote+pad)
		if rng.IntN(8) == 0 {
			out = append(out, pick(rng, "", "   ", "# a comment, of sorts"))
		}
	}
	if rng.IntN(2) == 0 {
		out = append(out, pick(rng,
			"Measurements taken at the north site in spring",
			"Results of the survey, second edition (all sites)",
			"Table 3: counts by site and season of the year",
			"Export; version 2 of all the saved results"))
		// Right above one or two columns without a header, a title can be their name.
		if rng.IntN(2) == 0 || len(rows[0]) <= 2 && !header {
			out = append(out, "")
		}
	}
	for j := range rows[0] {
		names = append(names, fmt.Sprint(j+1))
		if header {
			names[j] = "x" + names[j]
		}
	}
	if header {
		add(names)
	}
	for _, row := range rows {
		var cells []string
		for _, v := range row {
			cell := fmt.Sprintf("%.2f", v)
			if whole {
				cell = fmt.Sprint(v)
			}
			if decimalComma {
				cell = strings.Replace(cell, ".", ",", 1)
			}
			cells = append(cells, cell)
		}
		lines = append(lines, len(out)+1)
		add(cells)
	}
	end := pick(rng, "\n", "\r\n", "\r")
	text = pick(rng, "", "\ufeff") + strings.Join(out, end) + pick(rng, "", end)
	if strings.HasPrefix(text, "\ufeff") && rng.IntN(3) == 0 {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	}
	return text, names, lines
}

func TestUntidyTablesReadLikeCleanOnes(t *testing.T) {
	rng := testkit.Rand(1)
	for range 1500 {
		rows := make([][]float64, pick(rng, 1, 2, 3, 30))
		cols := pick(rng, 1, 2, 3, 5)
		whole := rng.IntN(3) == 0
		for i := range rows {
			for range cols {
				v := float64(rng.IntN(40_000)-20_000) / 100
				if whole {
					v = float64(rng.IntN(99))
				}
				rows[i] = append(rows[i], v)
			}
		}
		text, names, lines := saveUntidily(rng, rows, whole)
		table, err := readTable(t, text, dataset.WithComments(true))
		if err != nil && rows[0][0] == 0 { // such a row may be pandas' numbered header
			require.ErrorContains(t, err, "WithHeader")
			continue
		}
		require.NoError(t, err, "%q", text)
		require.Equal(t, rows, rowsOf(table.X), "%q", text)
		require.Equal(t, lines, table.Lines, "%q", text)
		if len(table.Names) != 2 || names[0] != "1" { // a title of two phrases looks like a header
			require.Equal(t, names, table.Names, "%q", text)
		}
	}
}

func TestLayoutsOfOtherPrograms(t *testing.T) {
	check := func(name, text, names string, o ...dataset.Option) {
		table, err := readTable(t, text, o...)
		if assert.NoError(t, err, name) {
			assert.Equal(t, [][]float64{{1.5, 2}, {3, 4}}, rowsOf(table.X), name)
			assert.Equal(t, names, strings.Join(table.Names, " "), name)
		}
	}
	ab := dataset.WithColumns("a", "b")
	check("numpy header", "# a b\n1.5e+00 2.0e+00\n3.0e+00 4.0e+00\n", "a b")
	check("pandas index", ",a,b\n0,1.5,2\n1,3,4\n", "a b")
	check("pandas without names", ",0,1\n0,1.5,2\n1,3,4\n", "0 1")
	check("R write.csv", "\"\",\"a\",\"b\"\n\"1\",1.5,2\n\"2\",3,4\n", "a b")
	check("R write.table", "\"a\" \"b\"\n\"1\" 1.5 2\n\"2\" 3 4\n", "a b")
	check("spreadsheet", "Report,,\n,,\na,b,\n1.5,2,\n3,4,\n,,\n", "a b")
	check("sep line", "sep=;\na;b\n1,5;2\n3;4\n", "a b")
	check("rule", "a    b\n---  ---\n1.5  2\n3    4\n", "a b")
	check("units", "a,b\n(m),[kg]\n1.5,2\n3,4\n", "a b", dataset.WithRows(1, -1))
	check("details above", "Year,2020\nSites,2\n\na,b\n1.5,2\n3,4\n", "a b")
	check("title with a comma", "Sales, revised\na,b\n1.5,2\n3,4\n", "a b")
	check("title with a year", "Sales, 2020\n1.5,2\n3,4\n", "1 2")
	check("title of two words", "My data\na b\n1.5 2\n3 4\n", "a b")
	check("one-word title", "Results\n1.5,2\n3,4\n", "1 2")
	check("quoted commas", "a,b\n\"1,5\",2\n3,4\n", "a b")
	check("names with commas", "a, m;b, kg\n1,5;2\n3;4\n", "a, m b, kg")
	check("names with spaces", "net weight\tgross weight\n1.5\t2\n3\t4\n", "net weight gross weight")
	check("tabs and spaces", "1.5 \t2\n3 4\n", "1 2")
	check("comma and tab", "1.5,\t2\n3,\t4\n", "1 2")
	check("header without comma", "a b\n1.5,2\n3,4\n", "1 2")
	check("numbers as names", "2019,2020\n1.5,2\n3,4\n", "2019 2020", dataset.WithHeader(true))
	check("text and years", "land,2019,2020\nFiji,1.5,2\nPeru,3,4\n", "2019 2020",
		dataset.WithColumns("2019", "2020"), dataset.WithHeader(true))
	check("skipped numbers", "2 2\n1.5 2\n3 4\n", "1 2", dataset.WithSkipLines(1))
	check("text with numbers", "note,a,b\nroom 1 2 3,1.5,2\n\"two\nlines, \"\"x\"\"\",3,4\n", "a b",
		ab)
	check("text without header", "ann,1.5,2\nbo,3,4\n", "2 3", dataset.WithColumns("2", "-1"))
	check("mostly words", "ann bo cy 1.5 2\n7 di ed 3 4\n", "4 5", dataset.WithColumns("4", "5"))
	check("percent comments", "% bip\n% 2 2 2\n1.5 2\n3 4\n", "1 2")
	check("dates as names", "2020-01,2020-02\n1.5,2\n3,4\n", "2020-01 2020-02")
	check("reordered", "B,a\n2,1.5\n4,3\n", "a B", ab)
	check("years named in options", "land,2019,2020\nFiji,1.5,2\nPeru,3,4\n", "2019 2020",
		dataset.WithColumns("2019", "2020"))
	check("unnamed measurements", ",b\n1.5,2\n3,4\n", "1 b", dataset.WithRowLabels(false))
	check("# in a name", "# of rooms,b\n1.5,2\n3,4\n", "of rooms b",
		dataset.WithColumns("# of rooms", "b"))
	check("rules of #", "####\n## a, b\na,b\n1.5,2\n### more\n3,4\n", "a b")
	check("months left out", "m;a;b\n10.2020;1,5;2\n11.2020;3;4\n", "a b", ab)
	check("lists left out", "tags\ta\tb\n1,2\t1.5\t2\n7\t3\t4\n", "a b", ab)
	check("first row lacks numbers", "ann,NA,\nbo,1.5,2\ncy,3,4\n", "2 3",
		dataset.WithColumns("2", "3"), dataset.WithDropBlanks())
	check("R without quotes", "a\tb\nTP53\t1.5\t2\nMYC\t3\t4\n", "a b")
	check("pandas with spaces", " a b\n0 1.5 2\n1 3 4\n", "a b")
	check("inch marks", "size,a,b\n5\" disk,1.5,2\n#3 disk,3,4\n", "a b", ab)
	check("single quotes", "'a','b'\n1.5,2\n3,4\n", "a b", ab)
	check("numpy header, as told", "# a,b\n1.5,2\n3,4\n", "a b", dataset.WithHeader(true))
	check("a row that starts with #", "lot,a,b\n# 7,1.5,2\n# 8,3,4\n", "a b", ab)
	check("... below a title", "Lots\t\t\n\nlot\ta\tb\n# 7\t1,5\t2\n# 8\t3\t4\n", "a b",
		dataset.WithoutColumns("1"))
	check("a first row that does", "# 7,1.5,2\nx,3,4\n", "2 3", dataset.WithoutColumns("1"))
	check("underlined title", "From,us\n=======\na,b\n1.5,2\n3,4\n", "a b")
	check("caption", "Table 3 of 4\n1.5 2\n3 4\n", "1 2")
	check("psql", "  a  | b \n-----+---\n 1.5 | 2\n   3 | 4\n(2 rows)\n\n", "a b")
	check("psql's NULL", " a | b \n---+---\n 7 |  \n 1.5 | 2\n 3 | 4\n", "a b",
		dataset.WithDropBlanks())
	check("R's escaped quotes", `"k" "a" "b"`+"\n"+`"1" "6\" x" 1.5 2`+"\n"+`"2" "y" 3 4`, "a b", ab)
	check("sources above years", "\"From\",\"Us\",\n\n\"On\",\"May\",\n\n"+
		"\"Land\",\"Code\",\"1990\",\"1995\",\n\"A\",\"a\",\"1.5\",\"2\",\n\"B\",\"b\",\"3\",\"4\",\n",
		"1990 1995", dataset.WithColumns("1990", "1995"))
}

func TestDoubtfulTextIsRefusedWithItsCause(t *testing.T) {
	for _, c := range [][2]string{
		{"", "neither a header nor a row"},
		{"a;b\n1,234;5\n", `line 2, column 1 ("a"): "1,234" can be read two ways`},
		{"a;b\n1.234;5\n", "two ways"},
		{"a\tb\n1,234\t5.5\n", "two ways"},
		{"a,b\n\"1,234\",5\n", "two ways"},
		{"1,234 5,678\n", "two ways"},
		{"price\n1,234\n12\n", "several columns or one number"},
		{"price\n1,5\n2,25\n", "several columns or one number"},
		{"1,234\n5,678\n", "several columns or one number"},
		{"a,b\n1,234,5\n2,345,6\n", "3 cells"},
		{"a,b,c\n1,234,5,6\n2,345,6,7", "4 cells"},
		{"a,b\n1,5,2,5\n3,5,4,5\n", "4 cells"},
		{"a;b\n1,5;2.5\n", "decimal mark of the other numbers"},
		{"0,1,2\n0.5,1.5,2.5\n", "a row or the columns' numbers"},
		{"1,x,3\n4,5,6\n", "line 1, column 2"},
		{"1,,3\n4,5,6\n", "line 1, column 2: the cell is blank"},
		{"1 2 x\n3 4\n5 6\n", "line 1 has 3 cells"},
		{"7,1,x\n8,2\n9,3\n", "line 1 has 3 cells"},
		{"1;2\n3.5,4\n5,6\n", "line 1 has 1 cells"},
		{"1.5.2\n3\n4\n", "line 1, column 1"},
		{"1 x\n4 5\n", "line 1, column 2"},
		{"1,2\n4,5,6\n7,8,9\n", "cells where"},
		{"1 2\n4 5 6\n7 8 9\n", "cells where"},
		{"1,2,3\n4,5\n", "line 2 has 2 cells where 3"},
		{"a,b\n1\n2,3\n4,5\n", "line 2 has 1 cells where 2"},
		{"a,b,c\n1,2\n3,4\n", "line 2 has 2 cells where 3"},
		{"a,b\nfoo,bar\n1,2\n", `line 2, column 1 ("a")`},
		{"a,b\nNA,NA\n1,2\n", "line 2, column 1"},
		{"a b\nfoo 2\n1 2\n", "line 2, column 1"},
		{"a\nfoo\n1\n", "line 2, column 1"},
		{"a,b\nfoo,bar\n", "line 2, column 1"},
		{"a,b\n1,2\nTotal,2\n", "line 3, column 1"},
		{"a,b\n1,2\n#N/A,2\n", "line 3, column 1"},
		{"a\n1\n\"\"\n2\n", "line 3, column 1"},
		{"a,b\n1,2\n3,1e999\n", "not a finite number"},
		{"NaN,Inf\n1,2\n", "line 1, column 1"},
		{"a;b\n1;2\n####;2\n3;4\n", "line 3, column 1"},
		{"%%MatrixMarket matrix coordinate real general\n3 4 1\n1 1 5\n", "ReadMatrixMarket"},
		{"town,y\nOslo,1,5\nRiga,2,5\n", "3 cells"},
		{"a,b\n1,0x10\n", "not a number"},
		{"a,b\n1,2\n3,\"4\n5,6\n", "line 3: a quote is not closed"},
		{"a,b\n1,2\n3,\"4\"5\n", "line 3: a quote is not closed"},
		{"a,b\n1,\x1b[31m\n", `"\x1b[31m"`},
		{"\x1f\x8b\x08\x00\x00\x00\x00", "not text"},
		{"a\n1\n####\n3\n", "line 3, column 1"},
		{"####\n1\n3\n", "line 1, column 1"},
		{"####,2\n1,2\n", "line 1, column 1"},
		{"#DIV/0!,2\n1,2\n", "line 1, column 1"},
		{"\"\"\n1\n3\n", "line 1, column 1: the cell is blank"},
		{"Firm, Ltd,5\nRiga,2\nBern,3\n", "line 1 has 3 cells"},
		{"New York 1\nRiga 2\nBern 3\n", "line 1 has 3 cells"},
		{"a;b;c\nx;1,5\nx;y;1,5\nx;2,5\nx;y;1,5\n", "WithDelimiter"},
		{"1,5\n2,25\n3\n", "several columns or one number"},
		{"a,b\n1,2\nSource: us\n", "line 3 has 1 cells"},
	} {
		text, want := c[0], c[1]
		_, err := readTable(t, text)
		if assert.ErrorIs(t, err, highdim.ErrInput, "%q", text) {
			assert.ErrorContains(t, err, want, "%q", text)
		}
	}
}

func TestAFaultyFirstRowIsNotTakenForAHeader(t *testing.T) {
	for _, text := range []string{
		"Oslo,NA\nRiga,2\nBern,3\n", "Oslo,\nRiga,2\nBern,3\n", "Oslo,a,?\nRiga,b,2\nBern,a,3\n",
		"Oslo, NA\nRiga,2\nBern,3\n",
	} {
		_, err := readTable(t, text, dataset.WithColumns("-1"))
		require.ErrorContains(t, err, "line 1, column", "%q", text)
		table, err := readTable(t, text, dataset.WithColumns("-1"), dataset.WithDropBlanks())
		require.NoError(t, err, "%q", text)
		assert.Equal(t, []int{2, 3}, table.Lines, "%q", text)
		assert.Equal(t, 1, table.Dropped, "%q", text)
	}
}

func TestAColumnLeftOutDoesNotMakeAPointDecimal(t *testing.T) {
	_, err := readTable(t, "month;sales\n10.2020;1.234\n", dataset.WithColumns("sales"))
	require.ErrorContains(t, err, "two ways")
	table, err := readTable(t, "rate;weight\n2,5;1,234\n", dataset.WithColumns("weight"))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{1.234}}, rowsOf(table.X))
}

func TestOneColumnOfPhrasesIsNotCutAtItsSpaces(t *testing.T) {
	table, err := readTable(t, "tree\nred oak\nwych elm\n", dataset.WithCategorical("tree"))
	require.NoError(t, err)
	assert.Equal(t, []string{"red oak", "wych elm"}, table.Levels["tree"])
}

func TestASeriesOfPandasIsOneColumn(t *testing.T) {
	table, err := readTable(t, ",0\n0,0.5\n1,7\n")
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{0.5}, {7}}, rowsOf(table.X))
}

func TestAGivenFormatSettlesTheDoubt(t *testing.T) {
	for _, c := range []struct {
		text   string
		option dataset.Option
		want   []float64
	}{
		{"a;b\n1,234;5\n", dataset.WithDecimal(','), []float64{1.234, 5}},
		{"a;b\n1,234;5\n", dataset.WithDecimal('.'), []float64{1234, 5}},
		{"a,b\n\"1,234\",5\n", dataset.WithDecimal('.'), []float64{1234, 5}},
		{"a,b\n\"1,234\",5\n", dataset.WithDecimal(','), []float64{1.234, 5}},
		{"a,b\n1,5\n", dataset.WithDecimal(','), []float64{1, 5}},
		{"price\n1,234\n", dataset.WithDecimal(','), []float64{1.234}},
		{"price\n1,234\n", dataset.WithDecimal('.'), []float64{1234}},
		{"1,5\n2,25\n", dataset.Option{}, []float64{1, 5}},
		{"1,5\n2,25\n", dataset.WithDecimal(','), []float64{1.5}},
		{"1,234\n", dataset.WithDelimiter(','), []float64{1, 234}},
		{"0,1,2\n0.5,1.5,2.5\n", dataset.WithHeader(false), []float64{0, 1, 2}},
		{"a;b\n1,234;5,5\n", dataset.Option{}, []float64{1.234, 5.5}},
		{"a;b\n1.234;1.234,5\n", dataset.Option{}, []float64{1234, 1234.5}},
	} {
		table, err := readTable(t, c.text, c.option)
		if assert.NoError(t, err, "%q", c.text) {
			assert.Equal(t, c.want, rowsOf(table.X)[0], "%q", c.text)
		}
	}
}
