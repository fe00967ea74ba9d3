package dataset

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
)

// ReadGroups reads which group each row of a matrix belongs to. labels holds a
// group id for each row, one a line and from 1; groups has them counted from 0.
// names, which may be nil, holds one name a line for each group. Either may
// have a header.
//
// It takes [WithFirstID] and, for labels, [WithColumns] (to pick one from more),
// [WithSkipLines], [WithHeader], [WithDelimiter] and [WithDecimal].
func ReadGroups(ctx context.Context, labels, names io.Reader, opts ...Option) (groups []int, groupNames []string, err error) {
	s, err := newSettings("ReadGroups", forText|forColumns|forIDs, opts)
	if err != nil {
		return nil, nil, err
	}
	src, p, err := openColumns(labels, s, 1, "one")
	if err != nil {
		return nil, nil, fmt.Errorf("labels: %w", err)
	}
	ids, count := s.idRanges()[0], 0
	err = p.each(ctx, src, func(part *rows, c chunk) error {
		if err := reserve(&groups, len(part.values), c.done); err != nil {
			return err
		}
		for k, id := range part.values {
			g, ok := ids.index(id)
			if !ok {
				return ids.explain(p.place(part.lines[k], slices.Index(p.places, 0)), id)
			}
			groups, count = append(groups, g), max(count, g+1)
		}
		return nil
	})
	if err != nil {
		return nil, nil, fmt.Errorf("labels: %w", err)
	}
	if names != nil {
		if groupNames, err = readNames(names, count); err != nil {
			return nil, nil, fmt.Errorf("names: %w", err)
		}
	}
	return groups, groupNames, nil
}

const maxSpareNames = 1 << 16

var namesHeader = regexp.MustCompile(`(?i)^((news)?group|class|category|label|topic)?s?[ _.-]?(names?)?$`)

// readNames reads the names of count groups. A header looks like any name, so
// it is known by being one line too many and by its wording.
func readNames(r io.Reader, count int) ([]string, error) {
	src, err := newSource(r)
	if err != nil {
		return nil, err
	}
	var names []string
	d := dialect{delimiter: '\n'}
	for {
		line, err := src.readLine()
		if isEnd(err) {
			break
		} else if err != nil {
			return nil, err
		}
		line = bytes.TrimRight(line, ",;\t ") // what a spreadsheet leaves of empty columns
		cell, _, err := d.cell(append(line, '\n'), 0)
		if err != nil {
			return nil, errs.Inputf("line %d: %w", src.line-1, err)
		}
		if len(cell) > 0 {
			names = append(names, cellText(cell))
		}
		if len(names)-maxSpareNames > count {
			return nil, tooLargef("there are over %d more names than groups", maxSpareNames)
		}
	}
	extra := len(names) - count
	if extra < 0 {
		return nil, errs.Inputf("%d names for %d groups", len(names), count)
	}
	if header := slices.IndexFunc(names[:extra], namesHeader.MatchString); header >= 0 {
		return names[header+1:], nil
	}
	if extra > 0 {
		return nil, errs.Inputf("%d lines for %d groups, and %s is not plainly a header (such as \"name\")", len(names), count, quote(names[0]))
	}
	return names, nil
}
