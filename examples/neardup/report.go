package main

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/highdim-go/highdim/nn"
)

// grouping is the outcome of either method.
type grouping struct {
	groups [][]int                     // of rows, the lines that are not blank
	rows   int                         // in the file
	line   func(row int) (line, error) // of a row that is in a group
}

// writeGroups lists each group's lines, its first one first, and then a summary.
func writeGroups(w io.Writer, c *config, g grouping) error {
	out := newReport(w, c)
	out.record("group", "line", "text")
	grouped := 0
	for k, group := range g.groups {
		for _, row := range group {
			l, err := g.line(row)
			if err != nil {
				return err
			}
			if c.csv {
				out.record(append([]string{strconv.Itoa(k + 1)}, l.cells()...)...)
			} else {
				out.printf("%s\n", l)
			}
		}
		out.printf("\n")
		grouped += len(group)
	}
	out.printf("Groups at %s %v or more: %d, holding %d of %d lines.\n",
		c.measureName(), c.threshold, len(g.groups), grouped, g.rows)
	return out.flush()
}

// writeMatches lists each line of from with its matches, whose IDs are positions in to.
func writeMatches(w io.Writer, c *config, from, to []line, matches [][]nn.Neighbor) error {
	out := newReport(w, c)
	out.record("line", "text", "match_line", "match_text", "cosine")
	matched := 0
	for i, hits := range matches {
		out.printf("%s\n", from[i])
		cells := from[i].cells()
		for _, hit := range hits {
			score := fmt.Sprintf("%.4f", hit.Similarity)
			out.record(slices.Concat(cells, to[hit.ID].cells(), []string{score})...)
			out.printf("    %.2f  %s\n", hit.Similarity, to[hit.ID])
		}
		if len(hits) == 0 {
			out.record(append(cells, "", "", "")...)
			out.printf("    no match\n")
		} else {
			matched++
		}
	}
	out.printf("\nLines matched at cosine %v or more: %d of %d.\n",
		c.threshold, matched, len(matches))
	return out.flush()
}

// report writes either records of CSV or printed text, and passes over the other. Both
// writers keep their first error, which flush returns.
type report struct {
	text  *bufio.Writer
	table *csv.Writer // nil for printed text
}

func newReport(w io.Writer, c *config) report {
	r := report{text: bufio.NewWriterSize(w, blockBytes)}
	if c.csv {
		r.table = csv.NewWriter(r.text)
	}
	return r
}

func (r report) record(cells ...string) {
	if r.table != nil {
		_ = r.table.Write(cells)
	}
}

func (r report) printf(format string, args ...any) {
	if r.table == nil {
		_, _ = fmt.Fprintf(r.text, format, args...)
	}
}

func (r report) flush() error {
	if r.table != nil {
		r.table.Flush()
	}
	return r.text.Flush()
}

// String returns the line as a printed report shows it.
func (l line) String() string { return strconv.Itoa(l.number) + ": " + printable(l.text) }

// cells returns the line's number and its text, which a spreadsheet will not run.
func (l line) cells() []string {
	text := printable(l.text)
	// These start a formula. No line is blank, so it has a first byte.
	if strings.ContainsAny(text[:1], "=+-@") {
		text = "'" + text
	}
	return []string{strconv.Itoa(l.number), text}
}

// printable spells out the characters that would control a terminal.
func printable(text string) string {
	plain := 0 // bytes of ASCII that need no decoding, which is the whole of most lines
	for plain < len(text) && ' ' <= text[plain] && text[plain] <= '~' {
		plain++
	}
	var rest strings.Builder
	for _, c := range text[plain:] {
		if unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) {
			rest.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			rest.WriteRune(c)
		}
	}
	return text[:plain] + rest.String()
}
