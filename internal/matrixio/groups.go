package matrixio

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"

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

// readLabels returns each row's group and the number of groups.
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

// readNames reads the names of count groups.
func readNames(r io.Reader, count int, budget *input.Budget) ([]string, error) {
	names, err := table.ReadList(r, min(count, maxID-maxSpareNames)+maxSpareNames, budget)
	if err != nil {
		return nil, err
	}
	// The header is the first line or, below a title, one of the lines that are too many.
	spare := min(len(names), max(1, len(names)-count))
	header := slices.IndexFunc(names[:spare], namesHeader.MatchString)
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
