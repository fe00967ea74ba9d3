package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/james-bowman/sparse"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/highdim-go/highdim/dataset"
)

const maxLine = 64 << 20

// textFile is the lines of a file that are not blank, with their numbers.
type textFile struct {
	name    string
	lines   []string
	numbers []int
}

func readLines(name string) (_ *textFile, err error) {
	f, err := dataset.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	scanner := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLine)
	t, number := &textFile{name: name}, 0
	for scanner.Scan() {
		for line := range strings.SplitSeq(scanner.Text(), "\r") { // some programs end lines so
			if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
				return nil, fmt.Errorf("%s: line %d is not UTF-8 text; save the file as UTF-8", name, number)
			}
			if line = strings.TrimSpace(line); line != "" {
				t.lines, t.numbers = append(t.lines, line), append(t.numbers, number)
			}
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, fmt.Errorf("%s: line %d: %w", name, number+1, err)
	}
	return t, nil
}

// warnOfEmptyRows says which lines gave no terms in x, as they can match nothing.
func (t *textFile) warnOfEmptyRows(stderr io.Writer, x *sparse.CSR) {
	var empty []int
	for i, number := range t.numbers {
		if x.RowNNZ(i) == 0 {
			empty = append(empty, number)
		}
	}
	if len(empty) > 0 {
		_, _ = fmt.Fprintf(stderr, "neardup: %s: lines with nothing to compare: %d, starting with %v\n",
			printable(t.name), len(empty), empty[:min(len(empty), 10)])
	}
}
