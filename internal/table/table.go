package table

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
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
	Skipped    []Skipped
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
	var whole *Table
	err = t.run(ctx, math.MaxInt, false, func(table *Table) bool {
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
	for _, f := range t.factors {
		if !f.fixed {
			return errs.Inputf("reading in blocks needs the levels of column %s "+
				"(WithCategorical or WithSchema gives them)", input.Quote(t.name(f.column)))
		}
	}
	return t.run(ctx, size, true, yield)
}

// reader gathers parsed rows into tables.
type reader struct {
	*parser
	text    *input.Text
	opts    *Options
	plan    plan
	factors []*factor // of plan.categories
	grouper *factor   // of plan.groups
	labels  bool      // the row labels are kept

	block
}

// block is the table being gathered.
type block struct {
	budget              input.Budget
	numbers, y, weights input.List[float64]
	lines, groups       input.List[int]
	codes               input.List[int32] // each row's level of each factor
	rowLabels           input.List[string]
	passed              []Skipped // up to its last row
}

// skippedBytes is what a Skipped costs: in a slice that doubles, and again in dataset's copy.
const skippedBytes = 48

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
	t.assignRoles()
	if err := t.setNotation(text, opts.Decimal); err != nil {
		return nil, err
	}
	t.givenLevels = map[int][]string{}
	for k, j := range t.plan.categories {
		t.factors = append(t.factors, newFactor(j, opts.Categories[k], t.notation))
		t.givenLevels[j] = t.factors[k].levels
	}
	t.grouper = newFactor(t.plan.groups, Category{}, t.notation)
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
	for _, j := range []int{t.plan.target, t.plan.weights} {
		if j != noColumn {
			t.assign(j, asNumber, &t.extras)
		}
	}
	if t.labelled && t.columns[0].role == asIgnored {
		t.assign(0, asLabel, &t.texts)
	}
	t.labels = t.labelled && t.columns[0].role != asNumber
}

// rowRange returns the function that cuts chunks down to the rows that the options ask for.
func (t *reader) rowRange() func(*input.Chunk) (last bool) {
	skip, count := t.opts.FirstRow, t.opts.MaxRows
	return func(c *input.Chunk) bool {
		at, rows := t.skipRows(c.Text, skip)
		skip -= rows
		c.Line += input.CountLines(c.Text[:at])
		c.Text = c.Text[at:]
		if !t.opts.LimitRows {
			return false
		}
		at, rows = t.skipRows(c.Text, count)
		count -= rows
		c.Text = c.Text[:at]
		return count == 0
	}
}

// errStopped ends the parsing when the caller wants no more blocks.
var errStopped = errors.New("the caller has stopped")

// run yields the rows in tables of the given size. A full one waits for the next row or the end,
// so that empty lines and comments after the last row need no table of their own.
func (t *reader) run(ctx context.Context, size int, onCaller bool, yield func(*Table) bool) error {
	var waiting []Skipped // lines below the last row gathered
	isFirst := true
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
	var commitErr error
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
				func(s Skipped, line int) int { return s.Line - line })
			t.passed = append(t.passed, waiting[:above]...)
			waiting = waiting[above:]
			lo = hi
		}
		return commitErr
	}
	parser := input.Parser[rows]{
		Workspace: &workspace, Parse: t.parse, Commit: commit, CommitOnCaller: onCaller,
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

func countDropped(lines []Skipped) (n int) {
	for _, s := range lines {
		if s.Reason == Blank {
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
	ofRows := float64(t.lines.Len()+more) / float64(size)
	if isFirst {
		return max(ofRows, done)
	}
	return ofRows
}

// add appends rows [lo, hi) of part to the block.
func (t *reader) add(part *rows, lo, hi int) error {
	b := &t.budget
	if err := t.numbers.Append(b, part.values[lo*t.values:hi*t.values]...); err != nil {
		return err
	}
	if err := t.lines.Append(b, part.lines[lo:hi]...); err != nil {
		return err
	}
	if err := t.addExtra(&t.y, t.plan.target, part, lo, hi); err != nil {
		return err
	}
	if err := t.addExtra(&t.weights, t.plan.weights, part, lo, hi); err != nil {
		return err
	}
	if err := addCodes(t, &t.codes, t.factors, part, lo, hi); err != nil {
		return err
	}
	if t.plan.groups != noColumn {
		if err := addCodes(t, &t.groups, []*factor{t.grouper}, part, lo, hi); err != nil {
			return err
		}
	}
	return t.addLabels(part, lo, hi)
}

// addExtra appends the numbers of column j, if there is one, to list.
func (t *reader) addExtra(list *input.List[float64], j int, part *rows, lo, hi int) error {
	if j == noColumn {
		return nil
	}
	room, err := list.Extend(&t.budget, hi-lo)
	slot := t.columns[j].slot - t.values
	for i := range room {
		room[i] = part.extras[(lo+i)*t.extras+slot]
		if j == t.plan.weights && room[i] < 0 {
			return errs.Inputf("%s: the weight %v is negative", t.place(part.lines[lo+i], j), room[i])
		}
	}
	return err
}

// addCodes appends each row's level of each factor to list.
func addCodes[T int | int32](
	t *reader, list *input.List[T], factors []*factor, part *rows, lo, hi int,
) error {
	room, err := list.Extend(&t.budget, (hi-lo)*len(factors))
	if err != nil || len(factors) == 0 {
		return err
	}
	for i := lo; i < hi; i++ {
		for k, f := range factors {
			text := part.texts[i*t.texts+t.columns[f.column].slot]
			code, err := f.code(text, &t.budget)
			if errors.Is(err, errUnknownLevel) {
				place := t.place(part.lines[i], f.column)
				return errs.Inputf("%s: %s %w", place, input.Quote(text), err)
			} else if err != nil {
				return err
			}
			room[(i-lo)*len(factors)+k] = T(code)
		}
	}
	return nil
}

// addLabels appends the row labels as parts of one string, which takes one allocation.
func (t *reader) addLabels(part *rows, lo, hi int) error {
	if !t.labels {
		return nil
	}
	label := func(i int) []byte { return part.texts[i*t.texts+t.columns[0].slot] }
	length := 0
	for i := lo; i < hi; i++ {
		length += len(label(i))
	}
	if err := t.budget.Spend(length, 1); err != nil {
		return err
	}
	var joined strings.Builder
	joined.Grow(length)
	room, err := t.rowLabels.Extend(&t.budget, hi-lo)
	for i := range room {
		start := joined.Len()
		joined.Write(label(lo + i))
		room[i] = joined.String()[start:]
	}
	return err
}

// finish returns what has been gathered, and starts a new block.
func (t *reader) finish() (*Table, error) {
	name := func(j int) string {
		if j == noColumn {
			return ""
		}
		return t.name(j)
	}
	out := &Table{
		Y: t.y.Take(), Weights: t.weights.Take(), Groups: t.groups.Take(),
		GroupNames: slices.Clip(t.grouper.levels), RowLabels: t.rowLabels.Take(),
		Lines: t.lines.Take(), Title: t.title, Skipped: t.passed, Dropped: countDropped(t.passed),
		TargetName: name(t.plan.target), WeightsName: name(t.plan.weights),
		GroupsName: name(t.plan.groups),
	}
	if t.names == nil {
		out.Width = t.width
	}
	if err := t.expand(out); err != nil {
		return nil, err
	}
	// The groups keep their numbers from block to block, so their memory stays in use.
	t.block = block{}
	return out, t.budget.Spend(1, t.grouper.bytes)
}
