package table

import (
	"errors"
	"slices"
	"strings"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/factor"
	"github.com/highdim-go/highdim/internal/input"
)

// add appends rows [lo, hi) of part to the block.
func (t *reader) add(part *rows, lo, hi int) error {
	b := &t.budget
	// Every list pays the same budget, so that the limit holds for the table as a whole.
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
	if err := addCodes(t, &t.codes, t.factors, t.plan.categories, part, lo, hi); err != nil {
		return err
	}
	if t.plan.groups != noColumn {
		err := addCodes(t, &t.groups, []*factor.Factor{t.grouper}, []int{t.plan.groups}, part, lo, hi)
		if err != nil {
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
	// The slots of the extras follow those of the values. If err is set, room is empty.
	slot := t.columns[j].slot - t.values
	for i := range room {
		room[i] = part.extras[(lo+i)*t.extras+slot]
		if j == t.plan.weights && room[i] < 0 {
			return errs.Inputf("%s: the weight %v is negative", t.place(part.lines[lo+i], j), room[i])
		}
	}
	return err
}

// addCodes appends each row's level of each factor, read from its column, to list.
// It runs in the order of the text and not on the workers, so that codes do not depend on how
// the chunks were shared out.
func addCodes[T int | int32](
	t *reader, list *input.List[T], factors []*factor.Factor, columns []int, part *rows, lo, hi int,
) error {
	room, err := list.Extend(&t.budget, (hi-lo)*len(factors))
	if err != nil || len(factors) == 0 {
		return err
	}
	for i := lo; i < hi; i++ {
		for k, f := range factors {
			text := part.texts[i*t.texts+t.columns[columns[k]].slot]
			code, err := f.Code(text, &t.budget)
			if errors.Is(err, factor.ErrUnknownLevel) {
				place := t.place(part.lines[i], columns[k])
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
		// The builder never moves, as it was grown to its whole length.
		start := joined.Len()
		joined.Write(label(lo + i))
		room[i] = joined.String()[start:]
	}
	return err
}

// finish returns what has been gathered, and starts a new block.
func (t *reader) finish() (*Table, error) {
	out := &Table{
		Y: t.y.Take(), Weights: t.weights.Take(), Groups: t.groups.Take(),
		GroupNames: t.grouper.Levels(), RowLabels: t.rowLabels.Take(),
		Lines: t.lines.Take(), Title: t.title, Skipped: t.passed, Dropped: countDropped(t.passed),
		TargetName: t.name(t.plan.target), WeightsName: t.name(t.plan.weights),
		GroupsName: t.name(t.plan.groups),
	}
	// A schema without names can check new data only by its width.
	if t.names == nil {
		out.Width = t.Width
	}
	if err := t.expand(out); err != nil {
		return nil, err
	}
	// The groups keep their numbers from block to block, so their memory stays in use.
	t.block = block{}
	return out, t.budget.Spend(1, t.grouper.Bytes())
}

// expand sets out's matrix, names and levels from the gathered numbers and codes.
func (t *reader) expand(out *Table) (err error) {
	d := factor.Design{Rows: len(out.Lines), Numbers: t.numbers.Take(), Codes: t.codes.Take()}
	// The numbers got their slots in this same order.
	for _, j := range t.plan.x {
		name := t.name(j)
		out.Columns = append(out.Columns, name)
		k := slices.Index(t.plan.categories, j)
		if k < 0 {
			d.AddNumber()
			out.Names = append(out.Names, name)
			continue
		}
		levels, position, err := t.factors[k].Order()
		if err != nil {
			return errs.Inputf("column %s: %w", input.Quote(name), err)
		}
		// Each dummy's name repeats the column's, which may be long.
		if err := t.budget.Spend(len(levels), len(name)); err != nil {
			return err
		}
		if out.Levels == nil {
			out.Levels = map[string][]string{}
		}
		out.Levels[name] = levels
		dummies := levels[min(1, len(levels)):] // a table without rows has no levels
		d.AddFactor(k, position, len(dummies))
		for _, level := range dummies {
			out.Names = append(out.Names, name+"="+level)
		}
	}
	out.X, err = d.Matrix(&t.budget)
	return err
}
