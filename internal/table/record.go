package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// missingLevels are the marks that mean "no value" in a column of text too. Others, such as
// None and -, are likely to be levels.
var missingLevels = []string{
	"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", `\N`, "?",
}

// errRounded follows the text of an integer that a float64 would change.
var errRounded = errors.New("is too large to be held exactly")

// lacksLevel reports whether a cell of categorical column j is blank, or has a mark such as NA
// that is neither quoted nor among the levels given.
func (p *parser) lacksLevel(j int, c delimited.Cell) bool {
	// No mark is longer, so most cells need no search.
	if len(c.Text) > len("NULL") || c.Quoted && len(c.Text) > 0 {
		return false
	}
	isCell := func(mark string) bool { return mark == string(c.Text) }
	return len(c.Text) == 0 ||
		slices.ContainsFunc(missingLevels, isCell) && !slices.ContainsFunc(p.givenLevels[j], isCell)
}

// anyRow reads the record that starts text, whatever it holds, and leaves it in out.record.
// The record becomes a row, is accounted for, or is refused.
func (p *parser) anyRow(out *rows, text []byte, line int) error {
	rec := &out.record
	p.Read(text, rec)
	switch {
	case errors.Is(rec.Err, delimited.ErrTooWide): // a limit, so it must not become ErrInput
		return fmt.Errorf("line %d: %w", line, rec.Err)
	case rec.Err != nil:
		return errs.Inputf("line %d: %w", line, rec.Err)
	case rec.Reason != delimited.Row:
		out.skipped = append(out.skipped, delimited.Skipped{Line: line, Reason: rec.Reason})
		return nil
	}
	text = text[:rec.Length]
	if !p.Fits(rec.Cells) {
		return p.widthError(text, line, rec.Cells)
	}
	if p.mightBeStrayQuotes(text) {
		return errs.Inputf("line %d: a quoted cell runs over %d lines, which can also be rows with "+
			"stray quotes (WithQuotes(true) says the first, WithQuotes(false) the second)",
			line, input.CountLines(text))
	}

	numbers, texts := p.nextNumbers(out), p.nextTexts(out)
	// A blank is reported last, since WithDropBlanks would not help with text beside it.
	blank := noColumn // the first that lacks a value
	for j, c := range rec.Cells[:p.Width] {
		switch err := p.readCell(j, c, numbers, texts); {
		case errors.Is(err, decimal.ErrMissing):
			if blank == noColumn {
				blank = j
			}
		// Any other fault yields to an earlier blank that will be refused.
		case errors.Is(err, decimal.ErrText), err != nil && (blank == noColumn || p.dropBlanks):
			return p.cellError(text, line, j, c, err)
		}
	}
	switch {
	case blank == noColumn:
		p.keep(out, numbers, line)
	case p.dropBlanks:
		out.skipped = append(out.skipped, delimited.Skipped{Line: line, Reason: delimited.Blank})
	default:
		return p.cellError(text, line, blank, rec.Cells[blank], decimal.ErrMissing)
	}
	return nil
}

// readCell puts a cell of column j in its slot.
func (p *parser) readCell(j int, c delimited.Cell, numbers []float64, texts [][]byte) error {
	switch col := p.columns[j]; col.role {
	case asNumber, asID:
		v, err := p.notation.Parse(c.Text)
		if err == nil && p.exactIntegers && decimal.IsRounded(c.Text, v) {
			return errRounded
		}
		numbers[col.slot] = v
		return err
	case asLevel, asLabel:
		texts[col.slot] = c.Text
		if col.role == asLevel && p.lacksLevel(j, c) {
			return decimal.ErrMissing
		}
	}
	return nil
}

// mightBeStrayQuotes reports whether a record has several lines, and its first and last would be
// rows if quotes were text. Such a record would swallow the rows between them.
func (p *parser) mightBeStrayQuotes(text []byte) bool {
	if p.trustQuotes || delimited.LineLength(text) == len(text) {
		return false
	}
	// The lines between the two are not tried: a faulty one is no reason to swallow them all.
	literal := p.Dialect
	literal.LiteralQuotes = true
	var rec delimited.Record
	for _, start := range []int{0, input.WholeLines(text[:len(text)-1])} {
		literal.Split(text[start:], &rec)
		if !p.Fits(rec.Cells) {
			return false
		}
		for j, c := range rec.Cells[:p.Width] {
			if p.columns[j].role <= asID && !decimal.IsNumber(c.Text) && !decimal.IsMissing(c.Text) {
				return false
			}
		}
	}
	return true
}

// widthError explains a record that has another width than the table.
func (p *parser) widthError(text []byte, line int, cells []delimited.Cell) error {
	var advice []string
	// Each piece of advice is given only where it could work.
	if input.CountLines(text) > 1 {
		advice = append(advice, "WithQuotes(false) reads stray quotes as text")
	}
	if line == p.firstRow {
		advice = append(advice, fmt.Sprintf("WithSkipLines(%d) passes over a title", line))
	} else if p.tableAdvice && len(cells) < p.Width {
		advice = append(advice, "WithRows can stop before a footer")
	}
	// Empty last cells are allowed, so they are not what is too many.
	count := len(cells)
	if count > p.Width {
		count = delimited.Filled(cells)
	}
	return errs.Inputf("line %d has %d cells where %d are expected: %s%s",
		line, count, p.Width, input.Quote(delimited.Trim(text)), parenthesis(advice))
}

// cellError explains why a cell of the record in text cannot be read, with the options that fit.
func (p *parser) cellError(text []byte, line, j int, c delimited.Cell, why error) error {
	problem := fmt.Errorf("%s %w", input.Quote(c.Text), why)
	if len(c.Text) == 0 {
		problem = errors.New("the cell is blank")
	}
	var advice []string
	if text[0] == p.Comment && !decimal.IsMissing(c.Text) {
		advice = append(advice, "if this is a comment, WithComments(true) passes over it")
	}
	switch {
	case isRemark(text, p.Comment): // other advice would mislead
	case errors.Is(why, decimal.ErrMissing) && p.tableAdvice:
		advice = append(advice, "WithDropBlanks leaves such rows out")
		// If the sample has no number in the column, that could leave no row at all.
		if p.columns[j].role == asNumber && !p.numeric[j] && p.columns[j].slot < p.values {
			advice = append(advice,
				fmt.Sprintf("WithoutColumns(%s) leaves the column out", input.Quote(p.name(j))))
		}
		if p.columns[j].role == asLevel && len(c.Text) > 0 {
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
	// The target and the weights must be numbers, so neither option would help there.
	if p.tableAdvice && p.columns[j].slot < p.values {
		advice = append(advice, fmt.Sprintf(
			"WithCategorical(%s) reads a column of text, and WithoutColumns(%[1]s) leaves it out",
			input.Quote(p.name(j))))
	}
	return advice
}

// parenthesis returns advice as the end of a message.
func parenthesis(advice []string) string {
	if len(advice) == 0 {
		return ""
	}
	return " (" + strings.Join(advice, "; ") + ")"
}
