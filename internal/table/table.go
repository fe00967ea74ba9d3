package table

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/factor"
	"github.com/highdim-go/highdim/internal/input"
)

// Table is what dataset.Table is made from, which documents the fields.
type Table struct {
	X          mat.Matrix
	Y, Weights []float64
	Names      []string
	Levels     map[string][]string
	Groups     []int
	GroupNames []string
	RowLabels  []string
	Lines      []int
	Title      []string
	Skipped    []delimited.Skipped
	Dropped    int

	// The schema.
	Columns                             []string
	TargetName, WeightsName, GroupsName string
	Width                               int
}

// Read reads a whole table.
func Read(ctx context.Context, r io.Reader, opts *Options) (*Table, error) {
	t, err := newReader(r, opts)
	if err != nil {
		return nil, err
	}
	// A whole table is one block that never fills.
	var whole *Table
	err = t.run(ctx, math.MaxInt, func(table *Table) bool {
		whole = table
		return true
	})
	return whole, err
}

// ReadBlocks yields tables of size rows, and a last one of fewer, on the caller's goroutine
// until yield returns false. The blocks before a fault are yielded before its error is returned.
func ReadBlocks(
	ctx context.Context, r io.Reader, size int, opts *Options, yield func(*Table) bool,
) error {
	t, err := newReader(r, opts)
	if err != nil {
		return err
	}
	// Levels that were learned could differ from block to block.
	for k, c := range opts.Categories {
		if c.Levels == nil {
			return errs.Inputf("reading in blocks needs the levels of column %s (WithCategorical "+
				"or WithSchema gives them)", input.Quote(t.name(t.plan.categories[k])))
		}
	}
	return t.run(ctx, size, yield)
}

// reader gathers parsed rows into tables.
type reader struct {
	*parser
	text    *input.Text
	opts    *Options
	plan    plan
	factors []*factor.Factor // of plan.categories
	grouper *factor.Factor   // of plan.groups
	labels  bool             // the row labels are kept

	block
}

// block is the table being gathered. Its lists grow together, row by row, and numbers has X without
// its categorical columns.
type block struct {
	budget              input.Budget
	numbers, y, weights input.List[float64]
	lines, groups       input.List[int]
	codes               input.List[int32] // each row's level of each factor
	rowLabels           input.List[string]
	passed              []delimited.Skipped // up to its last row
}

// skippedBytes is what a Skipped costs: in a slice that doubles, and again in dataset's copy.
const skippedBytes = 48

// newReader reads the head of a text, and prepares to parse its rows as the options ask.
func newReader(r io.Reader, opts *Options) (*reader, error) {
	text, err := input.NewText(r)
	if err != nil {
		return nil, err
	}
	t := &reader{text: text, opts: opts}
	l, err := findLayout(text, *opts, &t.budget)
	if err != nil {
		return nil, err
	}
	if t.plan, err = l.plan(opts); err != nil {
		return nil, err
	}
	t.parser = newParser(l, opts)
	t.tableAdvice = true
	t.passed = l.skipped
	// The decimal mark is learned from the columns read as numbers, so the roles come first.
	t.assignRoles()
	if err := t.setNotation(text, opts.Decimal); err != nil {
		return nil, err
	}
	t.givenLevels = map[int][]string{}
	for k, j := range t.plan.categories {
		c := opts.Categories[k]
		t.factors = append(t.factors, factor.New(c.Levels, c.Reference, t.notation))
		t.givenLevels[j] = t.factors[k].Levels()
	}
	t.grouper = factor.New(nil, "", t.notation)
	if opts.FirstRow > 0 || opts.LimitRows {
		text.Trim = t.rowRange()
	}
	return t, nil
}

// assignRoles tells the parser where each column goes.
func (t *reader) assignRoles() {
	// One column can be a category, the groups and the labels at once. They share its slot.
	for _, j := range append(slices.Clone(t.plan.categories), t.plan.groups) {
		if j != noColumn && t.columns[j].role == asIgnored {
			t.assign(j, asLevel, &t.texts)
		}
	}
	for _, j := range t.plan.x {
		if t.columns[j].role == asIgnored {
			t.assign(j, asNumber, &t.values)
		}
	}
	// These come last, since their slots follow those of X.
	for _, j := range []int{t.plan.target, t.plan.weights} {
		if j != noColumn {
			t.assign(j, asNumber, &t.extras)
		}
	}
	if t.labelled && t.columns[0].role == asIgnored {
		t.assign(0, asLabel, &t.texts)
	}
	// A caller who asks for the first column as numbers gets no copy of it as text.
	t.labels = t.labelled && t.columns[0].role != asNumber
}

// rowRange returns the function that cuts chunks down to the rows that the options ask for.
// It runs before the chunks are shared out, so that reading can stop after the last row.
func (t *reader) rowRange() func(*input.Chunk) (last bool) {
	skip, count := t.opts.FirstRow, t.opts.MaxRows // both count down
	return func(c *input.Chunk) bool {
		at, rows := t.SkipRows(c.Text, skip)
		skip -= rows
		c.Line += input.CountLines(c.Text[:at])
		c.Text = c.Text[at:]
		if !t.opts.LimitRows {
			return false
		}
		at, rows = t.SkipRows(c.Text, count)
		count -= rows
		c.Text = c.Text[:at]
		return count == 0
	}
}

// errStopped ends the parsing when the caller wants no more blocks.
var errStopped = errors.New("the caller has stopped")

// run yields the rows in tables of the given size. A full one waits for the next row or the end,
// so that empty lines and comments after the last row need no table of their own.
func (t *reader) run(ctx context.Context, size int, yield func(*Table) bool) error {
	var waiting []delimited.Skipped // lines below the last row gathered
	isFirst := true                 // no block has been yielded
	// flush yields the block, and starts the next.
	flush := func() error {
		table, err := t.finish()
		isFirst = false
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case !yield(table):
			return errStopped
		}
		return nil
	}
	// commitErr tells a fault of gathering, after which the block is unusable, from one of the text.
	var commitErr error
	// commit moves a chunk's rows into blocks. One chunk may fill many, or only part of one.
	commit := func(part *rows, c input.Chunk) error {
		waiting = append(waiting, part.skipped...)
		commitErr = t.budget.Spend(len(part.skipped), skippedBytes)
		for lo := 0; lo < part.count && commitErr == nil; {
			if t.lines.Len() == size {
				commitErr = flush()
				continue
			}
			// The rows that still fit go into the block, with the lines passed over above them.
			hi := lo + min(part.count-lo, size-t.lines.Len())
			t.budget.Done = t.share(hi-lo, size, c.Done, isFirst)
			commitErr = t.add(part, lo, hi)
			above, _ := slices.BinarySearchFunc(waiting, part.lines[hi-1],
				func(s delimited.Skipped, line int) int { return s.Line - line })
			t.passed = append(t.passed, waiting[:above]...)
			waiting = waiting[above:]
			lo = hi
		}
		return commitErr
	}
	parser := input.Parser[rows]{
		Workspace: &workspace, Parse: t.parse, Commit: commit,
		CommitOnCaller: size < math.MaxInt, // a block that can fill is yielded within a commit
	}
	err := parser.Run(ctx, t.text)

	// A full block goes out before a fault below it, and before rows that were dropped there.
	if commitErr == nil && t.lines.Len() == size && (err != nil || countDropped(waiting) > 0) {
		if flushErr := flush(); flushErr != nil {
			err = flushErr
		}
	}
	if err == nil {
		t.passed = append(t.passed, waiting...)
		err = flush()
	}
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

// countDropped returns how many of the lines are rows that lack a value.
func countDropped(lines []delimited.Skipped) (n int) {
	for _, s := range lines {
		if s.Reason == delimited.Blank {
			n++
		}
	}
	return n
}

// share estimates how much of the table is there with more rows, or returns 0 if it cannot.
// done is the share of the text.
func (t *reader) share(more, size int, done float64, isFirst bool) float64 {
	if isFirst && done == 0 {
		return 0 // the text may be far shorter than a block or a range of rows
	}
	if t.opts.LimitRows {
		size = min(size, t.opts.MaxRows)
	}
	// The first block ends with the text or when it is full, whichever comes first. Later ones are
	// sized to be full.
	ofRows := float64(t.lines.Len()+more) / float64(size)
	if isFirst {
		return max(ofRows, done)
	}
	return ofRows
}
