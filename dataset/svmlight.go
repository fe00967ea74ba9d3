package dataset

import (
	"bytes"
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// SVMLight is the content of an svmlight (LIBSVM) file.
type SVMLight struct {
	// X has the features, each row sorted and with repeated ids summed.
	X *sparse.CSR
	// Y has each row's label. It is nil if some row has none or several.
	Y []float64
	// Labels has each row's labels, in ascending order, if Y is nil.
	Labels [][]float64
	// Queries has each row's qid, or is nil if the file has none.
	Queries []int64
	// FirstID is the feature id that became column 0.
	FirstID int
}

// ReadSVMLight reads lines of the form "label qid:7 id:value id:value # comment",
// where the qid is optional and the label may be a list such as 1,4.
//
// Feature ids count from 0 if the file uses 0 or says in scikit-learn's comment
// that it may, and otherwise from 1. To make a test file agree with a training
// file, pass that one's FirstID to [WithFirstID] and its width to [WithShape],
// the two options that this takes.
func ReadSVMLight(ctx context.Context, r io.Reader, opts ...Option) (*SVMLight, error) {
	s, err := newSettings("ReadSVMLight", forShape|forIDs, opts)
	if err != nil {
		return nil, err
	}
	src, err := newSource(r)
	if err != nil {
		return nil, err
	}
	start, err := takeSample(src)
	if err != nil {
		return nil, err
	}
	if s.firstID < 0 && bytes.Contains(start[:min(len(start), 1024)], []byte("# Column indices are zero-based")) {
		s.firstID = 0
	}
	all := examples{lowest: idAt{math.MaxInt, 0}, highest: idAt{-1, 0}}
	if err := parseAll(ctx, src, &exampleSlots, (*examples).parse, all.add); err != nil {
		return nil, err
	}
	return all.finish(ctx, s)
}

// examples holds the rows of a chunk, or of the whole file.
type examples struct {
	ids             []int
	values, labels  []float64
	features, marks []int // how many ids and labels each row has
	queries         []int64
	lowest, highest idAt
	noQuery         int // the first line without a qid, or 0
}

// idAt is a feature id and the first line that has it.
type idAt struct{ id, line int }

var exampleSlots memory.Pool[slot[examples]]

func (e *examples) parse(c chunk) error {
	*e = examples{
		ids: e.ids[:0], values: e.values[:0], labels: e.labels[:0], features: e.features[:0], marks: e.marks[:0],
		queries: e.queries[:0], lowest: idAt{math.MaxInt, 0}, highest: idAt{-1, 0},
	}
	text := c.text[:len(c.text)+padding]
	for at, line := 0, c.line; at < len(c.text); line++ {
		if at = blanks.skipPadding(text, at); text[at] != '\n' && text[at] != '#' {
			var err error
			if at, err = e.parseLine(text, at, line); err != nil {
				return err
			}
		}
		at += bytes.IndexByte(text[at:], '\n') + 1
	}
	return nil
}

var blanks = dialect{delimiter: ' '}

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
func (e *examples) parseLine(text []byte, i, line int) (int, error) {
	labels, ids := len(e.labels), len(e.ids)
	if list := field(text, i); bytes.IndexByte(list, ':') < 0 {
		for end := i + len(list); i <= end; i++ {
			var label float64
			if label, i = scanNumber(text, i, '.'); i < 0 || i < end && text[i] != ',' {
				return 0, errs.Inputf("line %d: %s is not a label or a list of labels", line, quote(list))
			}
			e.labels = append(e.labels, label)
		}
		slices.Sort(e.labels[labels:])
		i = blanks.skipPadding(text, i-1)
	}
	if bytes.HasPrefix(text[i:], []byte("qid:")) {
		f := field(text, i)
		query, err := strconv.ParseInt(string(f[len("qid:"):]), 10, 64)
		if err != nil {
			return 0, errs.Inputf("line %d: %s is not a whole-number qid", line, quote(f))
		}
		e.queries, i = append(e.queries, query), blanks.skipPadding(text, i+len(f))
	} else if e.noQuery == 0 {
		e.noQuery = line
	}
	for text[i] != '\n' && text[i] != '#' {
		id, colon := moreDigits(text, i, 0)
		value, end := 0.0, -1
		if colon > i && text[colon] == ':' {
			value, end = scanNumber(text, colon+1, '.')
		}
		if end < 0 || !endsField(text[end]) {
			return 0, errs.Inputf("line %d: %s is not an id, a colon and a finite number", line, quote(field(text, i)))
		}
		if colon-i > 18 || id > maxID {
			return 0, tooLargef("line %d: the id %s is past the limit of %d", line, quote(text[i:colon]), maxID)
		}
		e.ids, e.values, i = append(e.ids, int(id)), append(e.values, value), blanks.skipPadding(text, end)
	}
	if row := e.ids[ids:]; len(row) > 0 {
		e.note(idAt{slices.Min(row), line}, idAt{slices.Max(row), line})
	}
	e.features, e.marks = append(e.features, len(e.ids)-ids), append(e.marks, len(e.labels)-labels)
	return i, nil
}

func (e *examples) note(lowest, highest idAt) {
	if lowest.id < e.lowest.id {
		e.lowest = lowest
	}
	if highest.id > e.highest.id {
		e.highest = highest
	}
}

func (e *examples) add(part *examples, c chunk) error {
	if e.note(part.lowest, part.highest); e.noQuery == 0 {
		e.noQuery = part.noQuery
	}
	return firstError(
		extend(&e.ids, part.ids, c.done), extend(&e.values, part.values, c.done), extend(&e.labels, part.labels, c.done),
		extend(&e.features, part.features, c.done), extend(&e.marks, part.marks, c.done), extend(&e.queries, part.queries, c.done))
}

func (e *examples) finish(ctx context.Context, s *settings) (*SVMLight, error) {
	out := &SVMLight{Y: e.labels, Queries: e.queries, FirstID: s.firstID}
	if s.firstID < 0 {
		out.FirstID = min(1, e.lowest.id)
	}
	rows, ids := len(e.features), idRange{first: out.FirstID, count: s.cols}
	switch {
	case len(e.queries) > 0 && e.noQuery > 0:
		return nil, errs.Inputf("line %d has no qid, but other lines do", e.noQuery)
	case s.rows >= 0 && s.rows != rows:
		return nil, errs.Inputf("the file has %d rows, not the %d given", rows, s.rows)
	}
	for _, at := range []idAt{e.lowest, e.highest} {
		if _, ok := ids.index(float64(at.id)); !ok && at.line > 0 {
			return nil, ids.explain("line "+strconv.Itoa(at.line), float64(at.id))
		}
	}
	if slices.ContainsFunc(e.marks, func(n int) bool { return n != 1 }) {
		out.Y, out.Labels = nil, make([][]float64, rows)
		for i, n := range e.marks {
			out.Labels[i], e.labels = e.labels[:n:n], e.labels[n:]
		}
	}
	cols := max(s.cols, e.highest.id+1-out.FirstID, 0)
	m := matrix.Matrix{Rows: rows, Cols: cols, Form: matrix.Sparse, Ptr: make([]int, rows+1), Ind: e.ids, Val: e.values}
	for i, n := range e.features {
		m.Ptr[i+1] = m.Ptr[i] + n
	}
	for k := range m.Ind {
		m.Ind[k] -= out.FirstID
	}
	if !m.Sorted() {
		m.Canonicalize()
	}
	var err error
	if out.X, err = finiteCSR(ctx, &m); err != nil {
		return nil, err
	}
	return out, nil
}
