package dataset

import (
	"context"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
)

// maxID is the largest id that both a float64 and an int hold exactly.
const maxID = min(1<<53, math.MaxInt) - 1

// ReadTriplets reads lines of row id, column id and value, laid out in any way
// that [ReadTable] accepts. Ids count from 1, may have gaps and may be written
// as 1.0e+00. Repeated entries add up. It uses GOMAXPROCS goroutines,
// and stops early only if r fails.
//
// It takes [WithFirstID], [WithShape], [WithColumns] (to pick the three from
// more), [WithSkipLines], [WithHeader], [WithDelimiter] and [WithDecimal].
func ReadTriplets(r io.Reader, opts ...Option) (*sparse.CSR, error) {
	s, err := newSettings("ReadTriplets", forText|forColumns|forShape|forIDs, opts)
	if err != nil {
		return nil, err
	}
	s.manyColumns = true
	src, p, err := openColumns(r, s, 3, "row, column and value")
	shaped := s.rows >= 0 && s.cols >= 0
	if shaped && errors.Is(err, errNoText) {
		return new(Builder).CSR(WithShape(s.rows, s.cols))
	} else if err != nil {
		return nil, err
	}
	if err := checkOrder(p.names, p.rowNames); err != nil && s.columns == nil {
		return nil, err
	}
	ids := s.idRanges()
	var b Builder
	ctx := context.Background()
	err = p.each(ctx, src, func(part *rows, c chunk) error {
		return b.addRows(p, part, c.done, ids)
	})
	if err != nil {
		return nil, err
	}
	if len(b.is) == 0 && !shaped {
		return nil, errs.Inputf("the text has no entries (with WithShape, that is a matrix of zeros)")
	}
	return b.build(ctx, s, true)
}

var (
	valueName  = regexp.MustCompile(`(?i)^(count|val|value|weight|rating|score|freq|frequency|data|tf)s?$`)
	rowName    = regexp.MustCompile(`(?i)^(i|row[ _]?(id|index)?)$`)
	columnName = regexp.MustCompile(`(?i)^(j|(col|column)[ _]?(id|index)?)$`)
)

// checkOrder refuses a header whose names, from the given one on, say that the
// columns are not row, column and value in that order.
func checkOrder(names []string, from int) error {
	if len(names) < from+3 {
		return nil
	}
	first, second, third := names[from], names[from+1], names[from+2]
	if (valueName.MatchString(first) || valueName.MatchString(second)) && !valueName.MatchString(third) ||
		columnName.MatchString(first) && rowName.MatchString(second) {
		return errs.Inputf("the columns %s, %s and %s do not look like row, column and value (WithColumns gives their order)",
			quote(first), quote(second), quote(third))
	}
	return nil
}

// openColumns prepares to read text that must have n columns of numbers.
func openColumns(r io.Reader, s *settings, n int, what string) (*source, *rowParser, error) {
	src, err := newSource(r)
	if err != nil {
		return nil, nil, err
	}
	l, err := findLayout(src, s)
	if err != nil {
		return nil, nil, err
	}
	columns, err := l.choose(s.columns)
	if err != nil {
		return nil, nil, err
	}
	if len(columns) != n {
		return nil, nil, errs.Inputf("line %d: there are %d columns instead of %s (WithColumns picks among them)", src.line, len(columns), what)
	}
	p := newRowParser(src, l, columns)
	p.ids = n
	p.findNotation(src, s)
	return src, p, nil
}

// idRange is the ids that a file may use along one side of a matrix.
type idRange struct {
	first, count int  // a negative count sets no end
	fixed        bool // by the format, not by options
}

func (s *settings) idRanges() [2]idRange {
	first := s.firstID
	if first < 0 {
		first = 1
	}
	return [2]idRange{{first: first, count: s.rows}, {first: first, count: s.cols}}
}

// index returns the position that an id stands for, if it is in the range.
func (r idRange) index(id float64) (int, bool) {
	i := int(id)
	return i - r.first, id <= maxID && float64(i) == id && i >= r.first && uint(i-r.first) < uint(r.count)
}

// explain says why an id at the named place is not in the range.
func (r idRange) explain(place string, id float64) error {
	switch {
	case id != math.Floor(id):
		return errs.Inputf("%s: the id %v is not a whole number", place, id)
	case id < float64(r.first) && !r.fixed:
		return errs.Inputf("%s: the id %.0f is below the first id, %d (WithFirstID sets it)", place, id, r.first)
	case id > maxID:
		return tooLargef("%s: the id %g is past the limit of %d", place, id, maxID)
	}
	return errs.Inputf("%s: the id %.0f is outside the shape, which has %d from %d on", place, id, r.count, r.first)
}

// addRows adds rows of two ids and a value, which is 1 if they have none.
func (b *Builder) addRows(p *rowParser, part *rows, done float64, ids [2]idRange) error {
	if err := b.reserve(len(part.lines), done); err != nil {
		return err
	}
	n, more := len(b.is), len(part.lines)
	b.is, b.js, b.vals = b.is[:n+more], b.js[:n+more], b.vals[:n+more]
	is, js, vals := b.is[n:], b.js[n:], b.vals[n:]
	for k, line := range part.lines {
		row := part.values[k*p.values:][:p.values]
		i, iOK := ids[0].index(row[0])
		j, jOK := ids[1].index(row[1])
		if !iOK || !jOK {
			side := slices.Index([]bool{iOK, jOK}, false)
			return ids[side].explain(p.place(line, slices.Index(p.places, side)), row[side])
		}
		if is[k], js[k], vals[k] = i, j, 1; len(row) > 2 {
			vals[k] = row[2]
		}
	}
	return nil
}
