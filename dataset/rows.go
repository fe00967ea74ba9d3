package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// Where a column of the text goes, if not to a position among a row's values.
const (
	toTarget  = -1
	toNowhere = -2
	toEmpty   = -3 // a column with no name and no values, left by a trailing delimiter
	toLevels  = -4 // and below: categorical column toLevels - place
)

// rowParser turns chunks of delimited text into rows of values.
type rowParser struct {
	*layout
	places     []int  // for each column of the text
	values     int    // in a row
	ends       []byte // what follows each cell of a plain row
	inOrder    bool   // every column is a value, in the text's order
	ids        int    // how many of the first columns are likely to be short whole numbers
	hasTarget  bool
	categories int
	dropBlanks bool
	firstLine  int
	advise     bool // messages may suggest the options of ReadTable
}

// rows holds the rows of one chunk.
type rows struct {
	values  []float64
	targets []float64
	levels  [][]byte // each row's categorical cells
	lines   []int
	dropped []int // line numbers
	cells   [][]byte
}

var rowSlots memory.Pool[slot[rows]]

// newRowParser reads the given columns of src, counted from 0, as numbers.
func newRowParser(src *source, l *layout, columns []int) *rowParser {
	p := &rowParser{layout: l, places: slices.Repeat([]int{toNowhere}, l.width), values: len(columns), firstLine: src.line}
	for k, j := range columns {
		p.places[j] = k
	}
	for j := l.filled; j < l.width; j++ {
		if p.places[j] == toNowhere {
			p.places[j] = toEmpty
		}
	}
	p.ends = append(bytes.Repeat([]byte{l.delimiter}, l.width-1), '\n')
	p.inOrder = len(columns) == l.width && slices.IsSorted(columns)
	return p
}

// each hands the rows of src to commit, a chunk at a time and in order.
func (p *rowParser) each(ctx context.Context, src *source, commit func(*rows, chunk) error) error {
	return parseAll(ctx, src, &rowSlots, p.parse, commit)
}

func (p *rowParser) parse(out *rows, c chunk) error {
	out.values, out.targets, out.levels = out.values[:0], out.targets[:0], out.levels[:0]
	out.lines, out.dropped = out.lines[:0], out.dropped[:0]
	padded := c.text[:len(c.text)+padding]
	for at, line := 0, c.line; at < len(c.text); {
		if p.inOrder {
			if at, line = p.plainRows(out, padded, at, line); at == len(c.text) {
				break
			}
		}
		n, levels := len(out.values), len(out.levels)
		out.values = slices.Grow(out.values, p.values+1)
		out.levels = slices.Grow(out.levels, p.categories)
		row := out.values[n : n+p.values+1] // the target comes last
		end, lines, keep := p.paddedRow(padded, at, row, out.levels[levels:levels+p.categories]), 1, true
		if end < 0 {
			var err error
			if end, keep, err = p.anyRow(out, c.text[at:], line, row); err != nil {
				return err
			}
			end, lines = at+end, countLines(c.text[at:at+end])
		}
		if keep {
			out.values, out.levels, out.lines = out.values[:n+p.values], out.levels[:levels+p.categories], append(out.lines, line)
			if p.hasTarget {
				out.targets = append(out.targets, row[p.values])
			}
		}
		at, line = end, line+lines
	}
	return nil
}

// plainRows reads lines of bare numbers with single delimiters between them,
// from the given line at text[at:] up to the first of another kind, whose place
// and number it returns. The text ends with padding.
func (p *rowParser) plainRows(out *rows, text []byte, at, line int) (int, int) {
	point, values, first := p.point(), out.values, line
	for ; at < len(text)-padding && point != p.delimiter; line++ {
		i, complete := at, len(values)
		for j, after := range p.ends {
			v, end := 0.0, -1
			if j < p.ids {
				if id, n := leadingDigits(text, i); n > 0 && text[i+n] == after {
					v, end = float64(int64(id)), i+n
				}
			}
			if end < 0 {
				if v, end = scanNumber(text, i, point); end < 0 || text[end] != after {
					out.addPlain(values[:complete], first, line)
					return at, line
				}
			}
			values, i = append(values, v), end+1
		}
		at = i
	}
	out.addPlain(values, first, line)
	return at, line
}

// addPlain takes values, which has grown by the rows on lines [from, to).
func (out *rows) addPlain(values []float64, from, to int) {
	lines := out.lines
	for line := from; line < to; line++ {
		lines = append(lines, line)
	}
	out.values, out.lines = values, lines
}

// paddedRow reads one line that may have spaces, quotes and columns that are not
// values. It returns where the next starts, or -1 if the line needs anyRow.
func (p *rowParser) paddedRow(text []byte, i int, row []float64, levels [][]byte) int {
	point := p.point()
	if point == p.delimiter || text[p.skipPadding(text, i)] == p.comment || p.values == 0 {
		return -1
	}
	for j, place := range p.places {
		i = p.skipPadding(text, i)
		if place >= toTarget {
			if place == toTarget {
				place = p.values
			}
			if text[i] != '"' {
				row[place], i = scanNumber(text, i, point)
			} else if row[place], i = scanNumber(text, i+1, point); i >= 0 && text[i] == '"' {
				i++
			} else {
				return -1
			}
		} else {
			cell, end, err := p.cell(text[:len(text)-padding], i)
			if err != nil || text[i] == '"' && countLines(text[i:end]) > 0 || !p.accepts(place, cell) {
				return -1
			}
			if i = end; place <= toLevels {
				levels[toLevels-place] = cell
			}
		}
		if i < 0 {
			return -1
		}
		end := p.skipPadding(text, i)
		switch last := j == len(p.places)-1; {
		case last != (text[end] == '\n'):
			return -1
		case last || text[end] == p.delimiter:
			i = end + 1
		case p.delimiter != ' ' || end == i:
			return -1
		}
	}
	return i
}

// accepts reports whether a cell suits a column that is not read as numbers.
func (p *rowParser) accepts(place int, cell []byte) bool {
	return place == toNowhere || (place == toEmpty) == (len(cell) == 0)
}

// anyRow reads the record that starts text, whatever it holds, and returns its
// length and whether it gave a row.
func (p *rowParser) anyRow(out *rows, text []byte, line int, row []float64) (n int, keep bool, err error) {
	out.cells, n, err = p.split(text, out.cells[:0])
	cells := out.cells
	if errors.Is(err, errTooWide) {
		return 0, false, fmt.Errorf("line %d: %w", line, err)
	} else if err != nil {
		return 0, false, errs.Inputf("line %d: %w", line, err)
	}
	if !p.isRow(text, cells) {
		return n, false, nil
	}
	for len(cells) > p.filled && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	if len(cells) != p.filled {
		return 0, false, errs.Inputf("line %d has %d cells where %d are expected: %s", line, len(cells), p.filled, quote(trim(text[:n])))
	}
	keep = true
	for j, cell := range cells {
		var err error
		switch place := p.places[j]; {
		case place >= 0:
			row[place], err = p.notation.parse(cell)
		case place == toTarget:
			row[p.values], err = p.notation.parse(cell)
		case place <= toLevels:
			if out.levels[:cap(out.levels)][len(out.levels)+toLevels-place] = cell; len(cell) == 0 {
				err = errBlank
			}
		}
		if p.dropBlanks && errors.Is(err, errBlank) {
			keep = false
		} else if err != nil {
			return 0, false, p.cellError(line, j, cell, err)
		}
	}
	if !keep {
		out.dropped = append(out.dropped, line)
	}
	return n, keep, nil
}

func (p *rowParser) cellError(line, j int, cell []byte, why error) error {
	problem := quote(cell) + " " + why.Error()
	if len(cell) == 0 {
		problem = "the cell is blank"
	}
	switch {
	case p.guessed && line == p.firstLine && errors.Is(why, errText):
		problem += " (if this line is the header, WithHeader says so; WithSkipLines passes over a title)"
	case p.advise && errors.Is(why, errBlank):
		problem += " (WithDropBlanks leaves such rows out)"
	case p.advise && errors.Is(why, errText):
		problem += " (WithCategorical reads a column of text, and WithColumns leaves one out)"
	}
	return errs.Inputf("%s: %s", p.place(line, j), problem)
}
