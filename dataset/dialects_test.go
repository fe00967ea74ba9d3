package dataset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
)

// quoting is when a program puts a cell of text in quotes.
type quoting int

const (
	whenNeeded quoting = iota
	allText
	never
)

// headerStyle is how a program writes the columns' names.
type headerStyle int

const (
	noHeader headerStyle = iota
	plainHeader
	numberedHeader // 0, 1, 2
	commentHeader  // # a b c
)

// dialect is the way one program writes a table.
type dialect struct {
	name         string
	delimiter    string
	decimalComma bool
	quoting      quoting
	header       headerStyle
	labelsFrom   int  // 0 or 1 if the rows are numbered from that, or -1
	shortHeader  bool // it has no cell for the row labels
	numbersOnly  bool
	spreadsheet  bool // CRLF, a byte-order mark, and perhaps a padded title
	psql         bool // padded cells, a rule and a count of rows
}

func allDialects() (all []dialect) {
	add := func(d dialect, delimiters []string, headers ...headerStyle) {
		for _, d.delimiter = range delimiters {
			for _, d.header = range headers {
				all = append(all, d)
			}
		}
	}
	comma, semicolon, tab := []string{","}, []string{";"}, []string{"\t"}
	sheet := dialect{name: "spreadsheet", labelsFrom: -1, spreadsheet: true}
	add(sheet, []string{",", ";", "\t"}, plainHeader, noHeader)
	sheet.decimalComma = true
	add(sheet, []string{",", ";", "\t"}, plainHeader, noHeader)

	anySep := []string{",", ";", "\t", "|", " "}
	add(dialect{name: "pandas", labelsFrom: -1}, anySep, plainHeader, noHeader, numberedHeader)
	add(dialect{name: "pandas with index"}, anySep[:4], plainHeader, numberedHeader)

	r := dialect{name: "R", quoting: allText, labelsFrom: 1}
	add(r, comma, plainHeader)
	r.decimalComma = true
	add(r, semicolon, plainHeader)
	r = dialect{name: "R write.table", quoting: allText, labelsFrom: 1, shortHeader: true}
	add(r, []string{" ", "\t", ","}, plainHeader)
	r.quoting = never
	r.numbersOnly = true
	add(r, []string{" ", "\t"}, plainHeader)

	numpy := dialect{name: "NumPy", labelsFrom: -1, numbersOnly: true, quoting: never}
	add(numpy, []string{" ", ",", "\t"}, noHeader, commentHeader)

	add(dialect{name: "COPY CSV", labelsFrom: -1}, comma, plainHeader, noHeader)
	add(dialect{name: "COPY", labelsFrom: -1, quoting: never}, tab, plainHeader, noHeader)
	add(dialect{name: "psql", labelsFrom: -1, quoting: never, psql: true}, []string{"|"}, plainHeader)
	return all
}

var awkwardTexts = []string{
	"oak", "Firm, Ltd", "red|blue", "a;b", "New York", "Room 12", "12 Main St, 4", "# 9", "#3",
	`6" pipe`, `say "hi"`, "two\nlines", "a\tb", "tags;1,2", "Zürich", "2024-01-02",
}

// written is a random table in some dialect, with what it should read as.
type written struct {
	text   string
	opts   opts // leave out the text
	values [][]float64
	names  []string
	labels []string
	lines  []int
}

func (w written) equals(other written) bool {
	return slices.EqualFunc(w.values, other.values, slices.Equal) &&
		slices.Equal(w.names, other.names) &&
		slices.Equal(w.labels, other.labels) &&
		slices.Equal(w.lines, other.lines)
}

// textCell returns a cell as the dialect writes it.
func (d dialect) textCell(text string) string {
	special := strings.ContainsAny(text, d.delimiter+"\"\n") ||
		d.delimiter == " " && strings.Contains(text, "\t")
	switch {
	case d.quoting == never:
		return strings.NewReplacer(d.delimiter, "/", "\n", `\n`).Replace(text)
	case d.quoting == whenNeeded && !special:
		return text
	case d.shortHeader && d.delimiter == " ":
		return `"` + strings.ReplaceAll(text, `"`, `\"`) + `"`
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

func (d dialect) numberCell(v float64) string {
	if d.name == "NumPy" {
		return fmt.Sprintf("%.18e", v)
	}
	cell := strconv.FormatFloat(v, 'g', -1, 64)
	if !d.decimalComma {
		return cell
	}
	cell = strings.Replace(cell, ".", ",", 1)
	if d.delimiter == "," {
		return d.textCell(cell)
	}
	return cell
}

// randomColumn returns a source of a column's numbers or, if that is nil, of its texts.
func randomColumn(rng *rand.Rand, isText bool) (number func() float64, text func() string) {
	if isText {
		// Often every row has the same delimiter inside its text, which is the hard case.
		some := []string{pick(rng, awkwardTexts...), pick(rng, awkwardTexts...)}
		some = pick(rng, some[:1], some, awkwardTexts)
		return nil, func() string { return pick(rng, some...) }
	}
	return pick(rng,
		func() float64 { return float64(rng.IntN(50)) },
		func() float64 { return float64(rng.IntN(500)) + 0.5 },
		func() float64 { return math.Round(rng.NormFloat64()*1e4) / 100 },
		func() float64 { return float64(rng.IntN(99_999)) / 1000 },
		func() float64 { return rng.NormFloat64() * math.Pow10(rng.IntN(12)-8) },
	), nil
}

// write returns a random table of the given shape, as the dialect's program would save it.
func (d dialect) write(rng *rand.Rand, rows, cols int) (w written) {
	numbers, texts := make([]func() float64, cols), make([]func() string, cols)
	var header []string
	if d.labelsFrom >= 0 && !d.shortHeader {
		header = append(header, d.textCell(""))
	}
	sure := rng.IntN(cols) // a column that holds numbers
	for j := range cols {
		numbers[j], texts[j] = randomColumn(rng, j != sure && !d.numbersOnly && rng.IntN(3) == 0)
		name := fmt.Sprint(pick(rng, "x", "price", "net weight ", "size, cm "), j)
		switch {
		case d.header == noHeader:
			name = strconv.Itoa(j + 1)
		case d.header == numberedHeader:
			name = strconv.Itoa(j)
		case d.quoting == never:
			name = fmt.Sprint("x", j)
		}
		header = append(header, d.textCell(name))
		if texts[j] == nil {
			w.names = append(w.names, name)
		} else {
			w.opts = append(w.opts, dataset.WithoutColumns(name))
		}
	}

	var out strings.Builder
	line := 1
	add := func(prefix string, cells []string) {
		text := prefix + strings.Join(cells, d.delimiter) + "\n"
		if d.psql {
			text = " " + strings.Join(cells, " | ") + "\n"
		}
		out.WriteString(text)
		line += strings.Count(text, "\n")
	}
	if d.spreadsheet && rng.IntN(2) == 0 {
		padded := make([]string, cols)
		padded[0] = d.textCell(pick(rng, "Yearly report", "Sales, revised", "Table 3; all sites"))
		add("", padded)
		add("", make([]string, cols))
	}
	if d.header == commentHeader {
		add("# ", header)
	} else if d.header != noHeader {
		add("", header)
	}
	if d.psql {
		add("", []string{strings.Repeat("----+", cols-1) + "----"})
	}
	for i := range rows {
		var cells []string
		var values []float64
		if d.labelsFrom >= 0 {
			w.labels = append(w.labels, strconv.Itoa(d.labelsFrom+i))
			cells = append(cells, d.textCell(w.labels[i]))
		}
		for j := range cols {
			if texts[j] != nil {
				cells = append(cells, d.textCell(texts[j]()))
				continue
			}
			values = append(values, numbers[j]())
			cells = append(cells, d.numberCell(values[len(values)-1]))
		}
		w.values = append(w.values, values)
		w.lines = append(w.lines, line)
		add("", cells)
	}
	if d.psql {
		fmt.Fprintf(&out, "(%d rows)\n\n", rows)
	}
	w.text = out.String()
	if d.spreadsheet {
		w.text = "\ufeff" + strings.ReplaceAll(w.text, "\n", "\r\n")
	}
	return w
}

// ambiguity matches the refusals of what can be read two ways, and the options that they name.
var ambiguity = regexp.MustCompile(`(?s)(can be|can also be|if each row starts).*?` +
	`(WithDelimiter|WithDecimal|WithHeader|WithRowLabels|WithQuotes)`)

// settle returns the true answer to the question that a refusal asks.
func (d dialect) settle(option string, cols int) dataset.Option {
	switch {
	case option == "WithDelimiter" && (cols > 1 || d.labelsFrom >= 0):
		return dataset.WithDelimiter(rune(d.delimiter[0]))
	case option == "WithHeader":
		return dataset.WithHeader(d.header != noHeader)
	case option == "WithRowLabels":
		return dataset.WithRowLabels(d.labelsFrom >= 0)
	case option == "WithQuotes":
		return dataset.WithQuotes(d.quoting != never)
	case d.decimalComma:
		return dataset.WithDecimal(',')
	}
	return dataset.WithDecimal('.')
}

// Each table reads back equal, or is refused as ambiguous with advice that makes it do so.
func TestEveryDialectReadsBackEqualOrIsRefused(t *testing.T) {
	rng := testkit.Rand(2)
	refusals := map[string]int{}
	var tables, ordinary, ordinaryRefused int
	for _, d := range allDialects() {
		for range 40 {
			rows, cols := pick(rng, 1, 2, 3, 20, 20, 20, 201, 201), pick(rng, 1, 2, 3, 3, 5, 22)
			if rng.IntN(400) == 0 && cols < 22 {
				rows = 20_000
			}
			w := d.write(rng, rows, cols)
			if d.header == noHeader && d.decimalComma && d.delimiter != "," && cols == 1 {
				// The very same bytes are two columns of counts, as pandas or Postgres write them.
				w.opts = append(w.opts, dataset.WithDecimal(','))
			}
			if d.header == noHeader && strings.Count(w.text, "# 9") >= rows {
				w.opts = append(w.opts, dataset.WithComments(false)) // every row may start so
			}
			table, err := readTable(t, w.text, w.opts...)
			tables++
			if rows >= 20 && cols > 1 && (d.header == plainHeader || d.header == commentHeader) {
				ordinary++
				if err != nil {
					ordinaryRefused++
				}
			}
			for tries := 0; err != nil; tries++ {
				require.ErrorIs(t, err, highdim.ErrInput)
				asked := ambiguity.FindStringSubmatch(err.Error())
				require.True(t, asked != nil && tries < 3, "%+v: %v\n%.400q", d, err, w.text)
				refusals[asked[2]]++
				w.opts = append(w.opts, d.settle(asked[2], cols))
				table, err = readTable(t, w.text, w.opts...)
			}
			got := written{w.text, w.opts, rowsOf(table.X), table.Names, table.RowLabels, table.Lines}
			require.True(t, w.equals(got), "%+v\n%.400q", d, w.text)
		}
	}
	t.Logf("%d tables, refusals by the option that settles them: %v", tables, refusals)
	t.Logf("refused of those with names, 20 rows or more and several columns: %d of %d",
		ordinaryRefused, ordinary)
	assert.Less(t, ordinaryRefused, ordinary/100)
}
