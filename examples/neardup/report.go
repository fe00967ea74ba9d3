package main

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/highdim-go/highdim/nn"
)

func writeGroups(w io.Writer, c *config, t *textFile, groups [][]int) error {
	if c.csv {
		records := [][]string{{"group", "line", "text"}}
		for g, group := range groups {
			for _, i := range group {
				records = append(records, append([]string{strconv.Itoa(g + 1)}, t.cells(i)...))
			}
		}
		return csv.NewWriter(w).WriteAll(records)
	}
	out, lines := newPage(w), 0
	for _, group := range groups {
		for _, i := range group {
			out.printf("%s\n", t.numbered(i))
		}
		out.printf("\n")
		lines += len(group)
	}
	out.printf("Groups at cosine %v or more: %d, holding %d of %d lines.\n", c.threshold, len(groups), lines, len(t.lines))
	return out.Flush()
}

func writeMatches(w io.Writer, c *config, from, to *textFile, matches [][]nn.Neighbor) error {
	if c.csv {
		records := [][]string{{"line", "text", "match_line", "match_text", "cosine"}}
		for i, hits := range matches {
			for _, hit := range hits {
				records = append(records, append(append(from.cells(i), to.cells(hit.ID)...), fmt.Sprintf("%.4f", hit.Similarity)))
			}
			if len(hits) == 0 {
				records = append(records, append(from.cells(i), "", "", ""))
			}
		}
		return csv.NewWriter(w).WriteAll(records)
	}
	out, matched := newPage(w), 0
	for i, hits := range matches {
		out.printf("%s\n", from.numbered(i))
		for _, hit := range hits {
			out.printf("    %.2f  %s\n", hit.Similarity, to.numbered(hit.ID))
		}
		if len(hits) == 0 {
			out.printf("    no match\n")
		} else {
			matched++
		}
	}
	out.printf("\nLines matched at cosine %v or more: %d of %d.\n", c.threshold, matched, len(matches))
	return out.Flush()
}

// page is buffered output whose first error Flush reports.
type page struct{ *bufio.Writer }

func newPage(w io.Writer) page { return page{bufio.NewWriter(w)} }

func (p page) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func (t *textFile) numbered(i int) string {
	return fmt.Sprintf("%d: %s", t.numbers[i], printable(t.lines[i]))
}

// cells returns a line's number and its text, which a spreadsheet will not run.
func (t *textFile) cells(i int) []string {
	text := printable(t.lines[i])
	if strings.ContainsAny(text[:1], "=+-@") {
		text = "'" + text
	}
	return []string{strconv.Itoa(t.numbers[i]), text}
}

// printable spells out the characters that would control a terminal.
func printable(text string) string {
	var b strings.Builder
	for _, c := range text {
		if unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			b.WriteRune(c)
		}
	}
	return b.String()
}
