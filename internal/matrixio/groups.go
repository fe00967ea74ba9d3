package matrixio

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/table"
)

// maxSpareNames is how many lines a list of names may have beyond one for each group.
const maxSpareNames = 1 << 16

// namesHeader is the wording by which a header is known, since it looks like any name.
var namesHeader = regexp.MustCompile(
	`(?i)^(((news)?group|class|category|label|topic)s?([ _.-]?names?)?|names?)$`)

// ReadGroups reads a group id for each row, counted from firstID, and, unless names is nil,
// a name for each group.
func ReadGroups(
	ctx context.Context, labels, names io.Reader, opts table.Options, firstID int,
) (groups []int, groupNames []string, err error) {
	var budget input.Budget
	groups, count, err := readLabels(ctx, labels, opts, idRange{first: firstID, count: -1}, &budget)
	if err != nil {
		return nil, nil, fmt.Errorf("labels: %w", err)
	}
	if names == nil {
		return groups, nil, nil
	}
	groupNames, err = readNames(names, count, &budget)
	if err != nil {
		return nil, nil, fmt.Errorf("names: %w", err)
	}
	return groups, groupNames, nil
}

// readLabels returns each row's group and the number of groups. That is one more than the highest,
// so a group may have no row.
func readLabels(
	ctx context.Context, r io.Reader, opts table.Options, ids idRange, budget *input.Budget,
) (groups []int, count int, err error) {
	text, err := table.OpenNumbers(r, opts, 1, "one")
	if err != nil {
		return nil, 0, err
	}
	var list input.List[int]
	err = text.Each(ctx, func(batch table.Batch) error {
		budget.Done = batch.Done
		room, err := list.Extend(budget, len(batch.Values))
		// If err is set, room is empty.
		for k := range room {
			group, ok := ids.index(batch.Values[k])
			if !ok {
				return ids.explain(text.Place(batch.Lines[k], 0), batch.Values[k])
			}
			room[k] = group
			count = max(count, group+1)
		}
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return list.Take(), count, nil
}

// readNames reads the names of count groups. A header taken for a name would give every group
// the name of the one before, so spare lines are accepted only below a header that is plainly one.
func readNames(r io.Reader, count int, budget *input.Budget) ([]string, error) {
	names, err := readList(r, min(count, maxID-maxSpareNames)+maxSpareNames, budget)
	if err != nil {
		return nil, err
	}
	// The header is the first line or, below a title, one of the lines that are too many.
	spare := min(len(names), max(1, len(names)-count))
	header := slices.IndexFunc(names[:spare], namesHeader.MatchString)
	// Without a header the position is -1, and all lines are names.
	below := names[header+1:]
	switch {
	case len(below) < count && header >= 0:
		return nil, errs.Inputf("%d names for %d groups, below the header %s (if that is a name, "+
			"put the line \"name\" above it)", len(below), count, input.Quote(names[header]))
	case len(below) < count:
		return nil, errs.Inputf("%d names for %d groups", len(below), count)
	case len(below) > count && header < 0:
		return nil, errs.Inputf("%d lines for %d groups, and %s is not plainly a header "+
			"(such as \"name\")", len(names), count, input.Quote(names[0]))
	}
	return below, nil
}

// stringBytes is the size of a string without its text.
const stringBytes = 16

// readList reads one name a line, of which there may be at most so many. A name may hold any
// delimiter, and needs no quotes.
func readList(r io.Reader, most int, budget *input.Budget) ([]string, error) {
	text, err := input.NewText(r)
	if err != nil {
		return nil, err
	}
	var names []string
	var rec delimited.Record
	d := delimited.Dialect{Delimiter: delimited.NoDelimiter}
	for {
		line, err := text.ReadLine()
		if input.IsEnd(err) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		// A spreadsheet leaves delimiters for the empty columns beside the list.
		d.Split(append(slices.Clip(bytes.TrimRight(line, ",;\t \n")), '\n'), &rec)
		switch {
		case rec.Err != nil:
			return nil, errs.Inputf("line %d: a quote is not closed at its end", text.Line()-1)
		case delimited.Filled(rec.Cells) == 0:
			continue
		case len(names) == most:
			return nil, errs.TooLargef("there are over %d names, far more than groups", most)
		}
		if err := budget.Spend(1, len(line)+2*stringBytes); err != nil {
			return nil, err
		}
		names = append(names, delimited.Canonical(rec.Cells[0].Text))
	}
}
