package dataset

import (
	"context"
	"io"
	"iter"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
)

// Table is the rows of a text file as numbers.
type Table struct {
	// X has a row for each row kept. It is a *mat.Dense, unless categorical
	// columns make it both wide and mostly zero: then it is a *sparse.CSR.
	X mat.Matrix
	// Y is the column named by WithTarget, or nil.
	Y []float64
	// Names has the name of each column of X. Without a header they are the
	// positions in the file: "1", "2" and so on.
	Names []string
	// Target is the name of Y's column.
	Target string
	// Lines has the line of the file, counted from 1, on which each row starts.
	Lines []int
	// Levels has the levels of each categorical column, the reference first.
	Levels map[string][]string
	// Dropped counts the rows that WithDropBlanks left out.
	Dropped int
	// Title has the lines above the header that were passed over.
	Title []string
}

// ReadTable reads a table of numbers. It works out the delimiter (commas,
// semicolons, tabs, bars or spaces), the decimal mark and whether there is a
// header, and passes over a title, a byte-order mark, blank lines, # comments,
// quotes and padding. A blank cell, undeclared text, or a number such as 1,234
// that could be read two ways is an error that names the line and column.
//
// It takes [WithColumns], [WithTarget], [WithCategorical], [WithReference],
// [WithDropBlanks], [WithRows], [WithSkipLines], [WithHeader], [WithDelimiter]
// and [WithDecimal].
func ReadTable(ctx context.Context, r io.Reader, opts ...Option) (*Table, error) {
	t, err := newTableReader("ReadTable", r, opts)
	if err != nil {
		return nil, err
	}
	err = t.each(ctx, t.src, func(part *rows, c chunk) error {
		err := t.add(part, 0, len(part.lines), t.share(part, c))
		t.dropped += len(part.dropped)
		return err
	})
	if err != nil {
		return nil, err
	}
	return t.table()
}

// ReadTableBlocks is [ReadTable] for text too large to hold: it yields tables
// of blockRows rows, the last one fewer, using memory for little more than one.
// Each has its own X, Y and Lines, and all have the same columns, so the levels
// of a categorical column must be given. Dropped counts the rows left out since
// the block before; if there are some after the last full block, or the text
// has no rows, the last block is empty. An error is the last thing yielded.
func ReadTableBlocks(ctx context.Context, r io.Reader, blockRows int, opts ...Option) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		if blockRows < 1 {
			yield(nil, errs.Inputf("a block must have at least 1 row, not %d", blockRows))
			return
		}
		t, err := newTableReader("ReadTableBlocks", r, opts)
		if err == nil {
			err = t.blocks(ctx, blockRows, func(block *Table) bool { return yield(block, nil) })
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// tableReader gathers parsed rows into tables.
type tableReader struct {
	*rowParser
	src     *source
	columns []int // of the text, in the order of X
	target  int   // -1 if there is none
	factors []*factor
	maxRows int

	// The table being gathered.
	numbers, y []float64
	lines      []int
	codes      []int32 // each row's level of each factor
	dropped    int
}

func newTableReader(call string, r io.Reader, opts []Option) (*tableReader, error) {
	s, err := newSettings(call, forText|forColumns|forTable, opts)
	if err != nil {
		return nil, err
	}
	src, err := newSource(r)
	if err != nil {
		return nil, err
	}
	l, err := findLayout(src, s)
	if err != nil {
		return nil, err
	}
	t := &tableReader{src: src, target: -1, maxRows: s.maxRows}
	if err := t.plan(l, s); err != nil {
		return nil, err
	}
	if s.firstRow > 0 || s.maxRows >= 0 {
		src.trim = l.rowRange(s.firstRow, s.maxRows)
	}
	return t, nil
}

// plan decides where each column of the text goes.
func (t *tableReader) plan(l *layout, s *settings) (err error) {
	if t.columns, err = l.choose(s.columns); err != nil {
		return err
	}
	if s.target != nil {
		if t.target, err = l.find(s.target[0]); err != nil {
			return err
		}
		t.columns = slices.DeleteFunc(t.columns, func(j int) bool { return j == t.target })
	}
	for _, c := range s.categories {
		j, err := l.find(c.name)
		if err != nil {
			return err
		}
		if j == t.target || t.factorOf(j) >= 0 {
			return errs.Inputf("column %s is declared categorical twice, or is the target too", quote(c.name))
		}
		if !slices.Contains(t.columns, j) {
			t.columns = append(t.columns, j)
		}
		t.factors = append(t.factors, newFactor(j, c))
	}
	numeric := slices.DeleteFunc(slices.Clone(t.columns), func(j int) bool { return t.factorOf(j) >= 0 })
	t.rowParser = newRowParser(t.src, l, numeric)
	t.hasTarget, t.categories, t.dropBlanks, t.advise = t.target >= 0, len(t.factors), s.dropBlanks, true
	if t.hasTarget {
		t.places[t.target] = toTarget
	}
	for k, f := range t.factors {
		t.places[f.column] = toLevels - k
	}
	t.findNotation(t.src, s)
	return nil
}

func (t *tableReader) factorOf(column int) int {
	return slices.IndexFunc(t.factors, func(f *factor) bool { return f.column == column })
}

// rowRange returns a trim function for a source that keeps count rows, or all
// if count is negative, after the first skip.
func (d *dialect) rowRange(skip, count int) func(*chunk) bool {
	return func(c *chunk) bool {
		at, rows := d.skipRows(c.text, skip)
		skip, c.line, c.text = skip-rows, c.line+countLines(c.text[:at]), c.text[at:]
		if count < 0 {
			return false
		}
		at, rows = d.skipRows(c.text, count)
		count, c.text = count-rows, c.text[:at]
		return count == 0
	}
}

// share estimates how much of the whole table is there once part is added.
func (t *tableReader) share(part *rows, c chunk) float64 {
	if t.maxRows > 0 && c.done > 0 {
		return max(c.done, float64(len(t.lines)+len(part.lines))/float64(t.maxRows))
	}
	return c.done
}

// add appends rows [lo, hi) of part to the table being gathered, and counts
// the dropped rows before the last of them, which it takes out of part.
// done is the share of the table that they complete, if known.
func (t *tableReader) add(part *rows, lo, hi int, done float64) error {
	if err := reserve(&t.codes, (hi-lo)*t.categories, done); err != nil {
		return err
	}
	for k, cell := range part.levels[lo*t.categories : hi*t.categories] {
		f := t.factors[k%t.categories]
		code, err := f.code(cell)
		if err != nil {
			return errs.Inputf("%s: %w", t.place(part.lines[lo+k/t.categories], f.column), err)
		}
		t.codes = append(t.codes, code)
	}
	if hi > lo {
		before, _ := slices.BinarySearch(part.dropped, part.lines[hi-1])
		t.dropped, part.dropped = t.dropped+before, part.dropped[before:]
	}
	if t.hasTarget {
		if err := extend(&t.y, part.targets[lo:hi], done); err != nil {
			return err
		}
	}
	return firstError(extend(&t.numbers, part.values[lo*t.values:hi*t.values], done), extend(&t.lines, part.lines[lo:hi], done))
}

// table returns what has been gathered, and starts afresh.
func (t *tableReader) table() (*Table, error) {
	out := &Table{Y: t.y, Lines: t.lines, Dropped: t.dropped, Title: t.title}
	if t.hasTarget {
		out.Target = t.name(t.target)
	}
	err := t.expand(out)
	t.numbers, t.y, t.lines, t.codes, t.dropped = nil, nil, nil, t.codes[:0], 0
	if err != nil {
		return nil, err
	}
	return out, nil
}

// blocks parses until a block is full, pauses to yield it on the caller's
// goroutine, and goes on.
func (t *tableReader) blocks(ctx context.Context, size int, yield func(*Table) bool) error {
	for _, f := range t.factors {
		if !f.fixed {
			return errs.Inputf("reading in blocks needs the levels of column %s (WithCategorical takes them)", quote(t.name(f.column)))
		}
	}
	var full []*Table
	none := true
	finish := func() error {
		block, err := t.table()
		if none = false; err == nil {
			full = append(full, block)
		}
		return err
	}
	commit := func(part *rows, c chunk) (enough bool, err error) {
		for lo := 0; lo < len(part.lines) && err == nil; {
			hi := lo + min(len(part.lines)-lo, size-len(t.lines))
			done := float64(len(t.lines)+hi-lo) / float64(size)
			if none && c.done == 0 { // the text may be far shorter than a block
				done = 0
			} else if none {
				done = max(done, c.done)
			}
			if err = t.add(part, lo, hi, done); err == nil && len(t.lines) == size {
				err = finish()
			}
			lo = hi
		}
		t.dropped += len(part.dropped)
		return len(full) > 0, err
	}
	ctx, line := newPipeline(ctx, t.src, &rowSlots, t.parse, commit)
	for last := false; !last; full = full[:0] {
		err := line.run(ctx)
		if last = t.src.exhausted(); last && err == nil && (len(t.lines) > 0 || t.dropped > 0 || none) {
			err = finish()
		}
		for k, block := range full {
			if err := ctx.Err(); err != nil {
				return err
			}
			if full[k] = nil; !yield(block) {
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
