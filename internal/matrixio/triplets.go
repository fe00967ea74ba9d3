package matrixio

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"regexp"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/table"
)

// maxID is the largest id that both a float64 and an int hold exactly.
const maxID = min(1<<53, math.MaxInt) - 1

// ReadTriplets reads lines of row id, column id and value, whose ids count from firstID.
func ReadTriplets(
	ctx context.Context, r io.Reader, opts table.Options, shape Shape, firstID int,
) (*sparse.CSR, error) {
	shaped := shape.Rows >= 0 && shape.Cols >= 0
	text, err := table.OpenNumbers(r, opts, 3, "row, column and value")
	switch {
	// With its shape given, an empty text is a matrix of zeros.
	case shaped && errors.Is(err, table.ErrNoText):
		return new(Entries).CSR(shape)
	case err != nil:
		return nil, err
	// WithColumns states the order, and then any names will do.
	case opts.Columns == nil && text.Names != nil && isMisordered(text.Names):
		return nil, errs.Inputf("the columns %.200q do not look like row, column and value "+
			"(WithColumns gives their order)", text.Names)
	}
	list := entryList{
		text:   text,
		rowIDs: idRange{first: firstID, count: shape.Rows},
		colIDs: idRange{first: firstID, count: shape.Cols},
	}
	if err := text.Each(ctx, list.add); err != nil {
		return nil, err
	}
	// Any text without numbers gets this far, and is more likely the wrong file than a 0 × 0
	// matrix.
	if list.is.Len() == 0 && !shaped {
		return nil, errs.Inputf("the text has no entries (with WithShape, that is a matrix of zeros)")
	}
	return list.take().build(ctx, shape, &list.budget, true)
}

// The usual names of a triplet's three columns. They serve only to refuse a header in another
// order, which would otherwise read as a wrong matrix without any sign.
var (
	valueName = regexp.MustCompile(
		`(?i)^(count|val|value|weight|rating|score|freq|frequency|data|tf)s?$`)
	rowName    = regexp.MustCompile(`(?i)^(i|row[ _]?(id|index)?)$`)
	columnName = regexp.MustCompile(`(?i)^(j|(col|column)[ _]?(id|index)?)$`)
)

// isMisordered reports whether three names say that their order is not row, column and value.
func isMisordered(names []string) bool {
	valueEarly := valueName.MatchString(names[0]) || valueName.MatchString(names[1])
	transposed := columnName.MatchString(names[0]) && rowName.MatchString(names[1])
	return valueEarly && !valueName.MatchString(names[2]) || transposed
}

// idRange is the ids that a file may use along one side of a matrix.
type idRange struct {
	first, count int  // a negative count sets no end
	fixed        bool // the format sets first, so a message must not suggest WithFirstID
}

// index returns the position that an id stands for, if it is in the range.
func (r idRange) index(id float64) (position int, ok bool) {
	// Ids arrive as floats, since NumPy and MATLAB write them so: 1.0e+00.
	i := int(id)
	whole := id <= maxID && float64(i) == id
	// As a uint, a negative count is above every position.
	return i - r.first, whole && i >= r.first && uint(i-r.first) < uint(r.count)
}

// explain says why an id at the named place is not in the range.
func (r idRange) explain(place string, id float64) error {
	switch {
	case id != math.Floor(id):
		return errs.Inputf("%s: the id %v is not a whole number", place, id)
	case id < float64(r.first) && !r.fixed:
		return errs.Inputf("%s: the id %.0f is below the first id, %d (WithFirstID sets it)",
			place, id, r.first)
	case id > maxID:
		return errs.TooLargef("%s: the id %g is past the limit of %d", place, id, maxID)
	}
	return errs.Inputf("%s: the id %.0f is outside the shape, which has %d from %d on",
		place, id, r.count, r.first)
}

// entryList gathers the entries of a text whose rows are two ids and a value.
type entryList struct {
	text           *table.Numbers
	rowIDs, colIDs idRange

	// The three lists have one element for each entry so far, with ids turned into indices.
	budget input.Budget
	is, js input.List[int]
	values input.List[float64]
}

// add checks the ids of a batch, and appends its entries.
func (l *entryList) add(batch table.Batch) error {
	l.budget.Done = batch.Done
	is, iErr := l.is.Extend(&l.budget, len(batch.Lines))
	js, jErr := l.js.Extend(&l.budget, len(batch.Lines))
	values, err := l.values.Extend(&l.budget, len(batch.Lines))
	if err := cmp.Or(iErr, jErr, err); err != nil {
		return err
	}
	rowIDs, colIDs := l.rowIDs, l.colIDs // copies, which stay in registers
	width := l.text.Width()
	for k, line := range batch.Lines {
		row := batch.Values[k*width:][:width]
		i, ok := rowIDs.index(row[0])
		if !ok {
			return l.rowIDs.explain(l.text.Place(line, 0), row[0])
		}
		j, ok := colIDs.index(row[1])
		if !ok {
			return l.colIDs.explain(l.text.Place(line, 1), row[1])
		}
		is[k], js[k] = i, j
		values[k] = 1 // Matrix Market's pattern has only the ids
		if len(row) > 2 {
			values[k] = row[2]
		}
	}
	return nil
}

// take hands over the entries, and leaves the list empty.
func (l *entryList) take() *Entries {
	return &Entries{is: l.is.Take(), js: l.js.Take(), values: l.values.Take()}
}
