package matrixio

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// An svmlight file has a line for each row: "label qid:7 id:value id:value # comment". Whether
// ids count from 0 or 1 shows only once all are read, so they are gathered as written and shifted
// at the end.

// SVMLight has the fields of dataset.SVMLight, which documents them.
type SVMLight struct {
	X       *sparse.CSR
	Y       []float64
	Labels  [][]float64
	Queries []int64
	FirstID int
}

// zeroBased is the comment that scikit-learn writes near the start of a file. It settles the first
// id where column 0 happens to be empty.
var zeroBased = []byte("# Column indices are zero-based")

// exampleWorkspace keeps the buffers of chunks between calls.
var exampleWorkspace input.Workspace[examples]

// ReadSVMLight reads an svmlight file. A negative firstID is taken from the file.
func ReadSVMLight(ctx context.Context, r io.Reader, shape Shape, firstID int) (*SVMLight, error) {
	text, err := input.NewText(r)
	if err != nil {
		return nil, err
	}
	start, err := text.Peek(input.MinChunk)
	if err != nil {
		return nil, err
	}
	if firstID < 0 && bytes.Contains(start[:min(len(start), maxHeadLine)], zeroBased) {
		firstID = 0
	}
	all := exampleList{summary: emptySummary}
	parser := input.Parser[examples]{
		Workspace: &exampleWorkspace, Parse: (*examples).parse, Commit: all.add,
	}
	if err := parser.Run(ctx, text); err != nil {
		return nil, err
	}
	return all.finish(ctx, shape, firstID)
}

// idAt is a feature id and the first line that has it.
type idAt struct{ id, line int }

// summary is what can be checked only once the whole file is read. It keeps the lines, so that an
// error can still name one.
type summary struct {
	lowest, highest idAt
	noQuery         int // the first line without a qid, or 0
}

// emptySummary is that of no lines: any id replaces both its extremes, whose line is 0.
var emptySummary = summary{lowest: idAt{id: math.MaxInt}, highest: idAt{id: -1}}

// merge adds the summary of later lines. Of equal ids, the earlier line is kept.
func (s *summary) merge(later summary) {
	if later.lowest.id < s.lowest.id {
		s.lowest = later.lowest
	}
	if later.highest.id > s.highest.id {
		s.highest = later.highest
	}
	s.noQuery = cmp.Or(s.noQuery, later.noQuery)
}

// examples holds the rows of a chunk, which svmlight calls examples. The ids, values and labels of
// all rows lie end to end, and the counts say how many each has.
type examples struct {
	summary
	ids                   []int
	values, labels        []float64
	idCounts, labelCounts []int   // of each row
	queries               []int64 // of the rows that have one
}

// parse overwrites e with the rows of a chunk, and keeps its buffers.
func (e *examples) parse(c input.Chunk) error {
	*e = examples{
		summary: emptySummary, ids: e.ids[:0], values: e.values[:0], labels: e.labels[:0],
		idCounts: e.idCounts[:0], labelCounts: e.labelCounts[:0], queries: e.queries[:0],
	}
	// Package decimal may load bytes past the last newline, and a chunk has room for that.
	text := c.Text[:len(c.Text)+decimal.Padding]
	for at, line := 0, c.Line; at < len(c.Text); line++ {
		at = skipBlanks(text, at)
		if text[at] != '\n' && text[at] != '#' {
			var err error
			if at, err = e.parseLine(text, at, line); err != nil {
				return err
			}
		}
		// What is left of the line is a comment, or nothing.
		at += bytes.IndexByte(text[at:], '\n') + 1
	}
	return nil
}

// skipBlanks returns the first position from i on that is not a space or a tab. Like the other
// scanning loops here, it needs no test for the end, as a chunk ends with a newline.
func skipBlanks(text []byte, i int) int {
	for text[i] == ' ' || text[i] == '\t' {
		i++
	}
	return i
}

func endsField(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '#' }

// field returns the bytes from text[i] to the next blank, newline or comment.
func field(text []byte, i int) []byte {
	end := i
	for !endsField(text[end]) {
		end++
	}
	return text[i:end]
}

// parseLine reads the row at text[i:], and returns where its fields end.
func (e *examples) parseLine(text []byte, i, line int) (end int, err error) {
	i, err = e.parseLabels(text, i, line)
	if err != nil {
		return 0, err
	}
	row := emptySummary
	if bytes.HasPrefix(text[i:], []byte("qid:")) {
		qid := field(text, i)
		query, err := strconv.ParseInt(string(qid[len("qid:"):]), 10, 64)
		if err != nil {
			return 0, errs.Inputf("line %d: %s is not a whole-number qid", line, input.Quote(qid))
		}
		e.queries = append(e.queries, query)
		i = skipBlanks(text, i+len(qid))
	} else {
		row.noQuery = line
	}
	before := len(e.ids)
	end, err = e.parseFeatures(text, i, line)
	if ids := e.ids[before:]; len(ids) > 0 {
		row.lowest = idAt{slices.Min(ids), line}
		row.highest = idAt{slices.Max(ids), line}
	}
	e.merge(row)
	e.idCounts = append(e.idCounts, len(e.ids)-before)
	return end, err
}

// parseLabels reads the labels at text[i:], if there are any, and returns the next field's start.
func (e *examples) parseLabels(text []byte, i, line int) (next int, err error) {
	list := field(text, i)
	// With several labels allowed, a row may have none and start with a feature.
	if bytes.IndexByte(list, ':') >= 0 {
		e.labelCounts = append(e.labelCounts, 0)
		return i, nil
	}
	before := len(e.labels)
	end := i + len(list)
	// Each label is followed by a comma or the end. A comma at the end asks for one more, and fails.
	for i <= end {
		label, after := decimal.Scan(text, i, '.')
		if after < 0 || after < end && text[after] != ',' {
			return 0, errs.Inputf("line %d: %s is not a label or a list of labels",
				line, input.Quote(list))
		}
		e.labels = append(e.labels, label)
		i = after + 1
	}
	slices.Sort(e.labels[before:])
	e.labelCounts = append(e.labelCounts, len(e.labels)-before)
	return skipBlanks(text, end), nil
}

// parseFeatures reads pairs of id and value from text[i:] on, and returns where they end.
func (e *examples) parseFeatures(text []byte, i, line int) (int, error) {
	const maxDigits = 18 // a longer id may have wrapped
	for text[i] != '\n' && text[i] != '#' {
		id, colon := decimal.AppendDigits(text, i, 0)
		var value float64
		end := -1
		if colon > i && text[colon] == ':' {
			value, end = decimal.Scan(text, colon+1, '.')
		}
		if end < 0 || !endsField(text[end]) {
			return 0, errs.Inputf("line %d: %s is not an id, a colon and a finite number",
				line, input.Quote(field(text, i)))
		}
		if colon-i > maxDigits || id > maxID {
			return 0, errs.TooLargef("line %d: the id %s is past the limit of %d",
				line, input.Quote(text[i:colon]), maxID)
		}
		e.ids = append(e.ids, int(id))
		e.values = append(e.values, value)
		i = skipBlanks(text, end)
	}
	return i, nil
}

// exampleList gathers the rows of the whole file, in the fields that examples has for a chunk.
type exampleList struct {
	summary
	budget                     input.Budget
	ids, idCounts, labelCounts input.List[int]
	values, labels             input.List[float64]
	queries                    input.List[int64]
}

// add appends the rows of a chunk.
func (l *exampleList) add(part *examples, c input.Chunk) error {
	l.merge(part.summary)
	b := &l.budget
	b.Done = c.Done
	return cmp.Or(
		l.ids.Append(b, part.ids...),
		l.values.Append(b, part.values...),
		l.labels.Append(b, part.labels...),
		l.idCounts.Append(b, part.idCounts...),
		l.labelCounts.Append(b, part.labelCounts...),
		l.queries.Append(b, part.queries...))
}

// finish checks what needs the whole file, and makes the matrix.
func (l *exampleList) finish(ctx context.Context, shape Shape, firstID int) (*SVMLight, error) {
	if firstID < 0 {
		// Ids count from 1 unless the file uses 0.
		firstID = min(1, l.lowest.id)
	}
	rows := l.idCounts.Len()
	switch {
	case l.queries.Len() > 0 && l.noQuery > 0:
		return nil, errs.Inputf("line %d has no qid, but other lines do", l.noQuery)
	case shape.Rows >= 0 && shape.Rows != rows:
		return nil, errs.Inputf("the file has %d rows, not the %d given", rows, shape.Rows)
	}
	// If the extreme ids are in range, all are.
	allowed := idRange{first: firstID, count: shape.Cols}
	for _, at := range []idAt{l.lowest, l.highest} {
		if _, ok := allowed.index(float64(at.id)); !ok && at.line > 0 {
			return nil, allowed.explain("line "+strconv.Itoa(at.line), float64(at.id))
		}
	}
	out := &SVMLight{Y: l.labels.Take(), Queries: l.queries.Take(), FirstID: firstID}
	if err := cmp.Or(l.splitLabels(out), l.budget.Spend(rows, 8)); err != nil {
		return nil, err
	}
	// The rows came in order, so their counts add up to the offsets, and the ids become the columns
	// in place.
	ptr := make([]int, rows+1)
	for i, n := range l.idCounts.Take() {
		ptr[i+1] = ptr[i] + n
	}
	columns := l.ids.Take()
	for k := range columns {
		columns[k] -= firstID
	}
	shape = Shape{rows, max(shape.Cols, l.highest.id+1-firstID, 0)}
	x, err := sortedCSR(ctx, shape, ptr, columns, l.values.Take())
	if err != nil {
		return nil, err
	}
	out.X = x
	return out, nil
}

// splitLabels moves out.Y to out.Labels, unless every row has one label.
func (l *exampleList) splitLabels(out *SVMLight) error {
	const sliceBytes = 24 // a slice's header
	counts := l.labelCounts.Take()
	if !slices.ContainsFunc(counts, func(n int) bool { return n != 1 }) {
		return nil
	}
	if err := l.budget.Spend(len(counts), sliceBytes); err != nil {
		return err
	}
	rest := out.Y
	out.Y = nil
	out.Labels = make([][]float64, len(counts))
	for i, n := range counts {
		// The rows share one array. Their capacity is cut, so that appending to one spares the next.
		out.Labels[i], rest = rest[:n:n], rest[n:]
	}
	return nil
}
