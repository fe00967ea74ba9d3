package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// missingLevels are the marks that mean "no value" in a column of text too. Others, such as
// None and -, are likely to be levels.
var missingLevels = []string{
	"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", `\N`, "?",
}

var errRounded = errors.New("is too large to be held exactly")

// lacksLevel reports whether a cell of categorical column j is blank, or has a mark such as NA
// that is neither quoted nor among the levels given.
func (p *parser) lacksLevel(j int, c cell) bool {
	if len(c.text) > len("NULL") || c.quoted && len(c.text) > 0 {
		return false
	}
	isCell := func(mark string) bool { return mark == string(c.text) }
	return len(c.text) == 0 ||
		slices.ContainsFunc(missingLevels, isCell) && !slices.ContainsFunc(p.givenLevels[j], isCell)
}

// anyRow reads the record that starts text, whatever it holds, and leaves it in out.record.
// The record becomes a row, is accounted for, or is refused.
func (p *parser) anyRow(out *rows, text []byte, line int) error {
	rec := &out.record
	p.read(text, rec)
	switch {
	case errors.Is(rec.err, errTooWide):
		return fmt.Errorf("line %d: %w", line, rec.err)
	case rec.err != nil:
		return errs.Inputf("line %d: %w", line, rec.err)
	case rec.reason != isRow:
		out.skipped = append(out.skipped, Skipped{line, rec.reason})
		return nil
	}
	text = text[:rec.length]
	if !p.fits(rec.cells) {
		return p.widthError(text, line, rec.cells)
	}
	if p.mightBeStrayQuotes(text) {
		return errs.Inputf("line %d: a quoted cell runs over %d lines, which can also be rows with "+
			"stray quotes (WithQuotes(true) says the first, WithQuotes(false) the second)",
			line, input.CountLines(text))
	}

	numbers, texts := p.nextNumbers(out), p.nextTexts(out)
	complete := true
	for j, c := range rec.cells[:p.width] {
		err := p.readCell(j, c, numbers, texts)
		if p.dropBlanks && errors.Is(err, decimal.ErrMissing) {
			complete = false
		} else if err != nil {
			return p.cellError(text, line, j, c, err)
		}
	}
	if complete {
		p.keep(out, numbers, line)
	} else {
		out.skipped = append(out.skipped, Skipped{line, Blank})
	}
	return nil
}

// readCell puts a cell of column j in its slot.
func (p *parser) readCell(j int, c cell, numbers []float64, texts [][]byte) error {
	switch col := p.columns[j]; col.role {
	case asNumber, asID:
		v, err := p.notation.Parse(c.text)
		if err == nil && p.exactIntegers && decimal.IsRounded(c.text, v) {
			return errRounded
		}
		numbers[col.slot] = v
		return err
	case asLevel, asLabel:
		texts[col.slot] = c.text
		if col.role == asLevel && p.lacksLevel(j, c) {
			return decimal.ErrMissing
		}
	}
	return nil
}

// mightBeStrayQuotes reports whether a record has several lines, and its first and last would be
// rows if quotes were text. Such a record would swallow the rows between them.
func (p *parser) mightBeStrayQuotes(text []byte) bool {
	if p.trustQuotes || lineLength(text) == len(text) {
		return false
	}
	literal := p.dialect
	literal.literalQuotes = true
	var rec record
	for _, start := range []int{0, input.WholeLines(text[:len(text)-1])} {
		literal.split(text[start:], &rec)
		if !p.fits(rec.cells) {
			return false
		}
		for j, c := range rec.cells[:p.width] {
			if p.columns[j].role <= asID && !decimal.IsNumber(c.text) && !decimal.IsMissing(c.text) {
				return false
			}
		}
	}
	return true
}

func (p *parser) widthError(text []byte, line int, cells []cell) error {
	var advice []string
	if input.CountLines(text) > 1 {
		advice = append(advice, "WithQuotes(false) reads stray quotes as text")
	}
	if line == p.firstRow {
		advice = append(advice, fmt.Sprintf("WithSkipLines(%d) passes over a title", line))
	} else if p.tableAdvice && len(cells) < p.width {
		advice = append(advice, "WithRows can stop before a footer")
	}
	count := len(cells)
	if count > p.width {
		count = filled(cells)
	}
	return errs.Inputf("line %d has %d cells where %d are expected: %s%s",
		line, count, p.width, input.Quote(Trim(text)), parenthesis(advice))
}

// cellError explains why a cell of the record in text cannot be read, with the options that fit.
func (p *parser) cellError(text []byte, line, j int, c cell, why error) error {
	problem := fmt.Errorf("%s %w", input.Quote(c.text), why)
	if len(c.text) == 0 {
		problem = errors.New("the cell is blank")
	}
	var advice []string
	if text[0] == p.comment && !decimal.IsMissing(c.text) {
		advice = append(advice, "if this is a comment, WithComments(true) passes over it")
	}
	switch {
	case isRemark(text, p.comment): // other advice would mislead
	case errors.Is(why, decimal.ErrMissing) && p.tableAdvice:
		advice = append(advice, "WithDropBlanks leaves such rows out")
		// If the sample has no number in the column, that could leave no row at all.
		if p.columns[j].role == asNumber && !p.numeric[j] && p.columns[j].slot < p.values {
			advice = append(advice,
				fmt.Sprintf("WithoutColumns(%s) leaves the column out", input.Quote(p.name(j))))
		}
		if p.columns[j].role == asLevel && len(c.text) > 0 {
			advice = append(advice, "it is a level if quoted, or given to WithCategorical")
		}
	case errors.Is(why, decimal.ErrText):
		advice = append(advice, p.adviceOnText(line, j)...)
	}
	return errs.Inputf("%s: %w%s", p.place(line, j), problem, parenthesis(advice))
}

// adviceOnText returns the ways to read a table that has text in column j of a line.
func (p *parser) adviceOnText(line, j int) (advice []string) {
	// In the first row, text among numbers is likely to be part of the table's head.
	if line == p.firstRow && p.numeric[j] {
		if p.names == nil {
			advice = append(advice, "if this line is the header, WithHeader(true) says so",
				fmt.Sprintf("WithSkipLines(%d) passes over a title", line))
		} else {
			advice = append(advice,
				fmt.Sprintf("if this line is the header, WithSkipLines(%d) says so", line-1))
		}
		if p.names != nil && p.tableAdvice {
			advice = append(advice, "WithRows(1, -1) passes over a line of units")
		}
	}
	if p.tableAdvice && p.columns[j].slot < p.values {
		advice = append(advice, fmt.Sprintf(
			"WithCategorical(%s) reads a column of text, and WithoutColumns(%[1]s) leaves it out",
			input.Quote(p.name(j))))
	}
	return advice
}

func parenthesis(advice []string) string {
	if len(advice) == 0 {
		return ""
	}
	return " (" + strings.Join(advice, "; ") + ")"
}

// blameCut returns err, unless its record was cut off by the end of a text of declared length.
func (p *parser) blameCut(err error, cutOff bool, line int) error {
	if cutOff && p.declaredEnd && !errors.Is(err, errRounded) {
		return errs.Damagedf("the file ends inside line %d", line)
	}
	return err
}
