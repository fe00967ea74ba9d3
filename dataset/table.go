package dataset

import (
	"context"
	"io"
	"iter"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/table"
)

// Table is the rows of a text file as numbers.
type Table struct {
	// X has a row for each row kept. It is a *mat.Dense, unless categorical columns give it
	// more than 32 columns and more than the others do: then it is a *sparse.CSR.
	X mat.Matrix
	// Y is the column named by WithTarget, or nil.
	Y []float64
	// Weights is the column named by WithWeights, or nil.
	Weights []float64
	// Groups has each row's group in the column named by WithGroups, or is nil. Groups are
	// numbered from 0 as they first appear, and GroupNames has the text of each.
	Groups     []int
	GroupNames []string
	// RowLabels has each row's label, or is nil if the first column does not hold labels.
	RowLabels []string

	// Names has the name of each column of X. Without a header they are the positions in the
	// file: "1", "2" and so on.
	Names []string
	// Target is the name of Y's column.
	Target string
	// Levels has the levels of each categorical column, the reference first.
	Levels map[string][]string
	// Schema is what WithSchema takes to read new data like this table.
	Schema Schema

	// Lines has the line of the file, counted from 1, on which each row starts.
	Lines []int
	// Skipped has every other line but the header, in order, with the reason. The lines that
	// WithSkipLines and WithRows leave out are not listed.
	Skipped []SkippedLine
	// Dropped counts the rows that WithDropBlanks left out.
	Dropped int
	// Title has the text of the lines above the header.
	Title []string
}

// SkippedLine is a line of a file that gave no row.
type SkippedLine struct {
	Line   int // counted from 1
	Reason SkipReason
}

// SkipReason says why a line gave no row.
type SkipReason uint8

// The reasons for which a line is passed over.
const (
	SkipTitle   SkipReason = iota + 1 // text above the header or, without one, above the rows
	SkipEmpty                         // nothing but blanks and delimiters
	SkipComment                       // a comment, or a line such as sep=;
	SkipRule                          // a rule such as -----, or psql's count of rows
	SkipBlank                         // a row that WithDropBlanks left out
)

// String returns the reason in a word or two.
func (r SkipReason) String() string {
	if r < SkipTitle || r > SkipBlank {
		return "SkipReason(" + strconv.Itoa(int(r)) + ")"
	}
	return [...]string{"title", "empty", "comment", "rule", "blank cell"}[r-SkipTitle]
}

// ReadTable reads a table of numbers, such as a CSV file, by these rules.
//
//  1. The delimiter is a tab, a semicolon, a comma, a bar or a run of blanks. Each is tried on
//     the same lines, about the first hundred. If several give more than one column, the one
//     whose header has the names asked for wins. Failing that, a steadier count of cells, a
//     header, and more cells that are numbers have one vote each. Blanks lose a tie.
//  2. The header is the line that has the names asked for. Failing that, it is the line of the
//     table's width that has text where the rows have numbers, or NumPy's "# a b c". Of several
//     it is the first, unless a gap sets that off or it is spaced like a sentence. What stands
//     above it is the title. Without a header, a line that could be a faulty row is never a title.
//  3. Below the header, a line of the table's width is a row, whatever it starts with. Empty
//     lines, rules, and # comments of another width are passed over and listed in
//     Table.Skipped. Any other line is an error.
//  4. A first column that is unnamed, or named as R and pandas name it ("rownames",
//     "Unnamed: 0"), holds the row labels, whatever its values.
//  5. A cell may have padding and double quotes. The first 128 KiB show the decimal mark. A
//     blank cell or undeclared text is an error that names the line and column.
//  6. What can be read two ways is an error that names the option that settles it: a tied vote,
//     a number such as 1,234, a first line such as 0,1,2, a header that is one name short, or
//     quotes that would join rows.
//  7. Lines such as 1,5 are pairs of integers, unless the text shows what such pairs do not: one
//     name above them, a line such as 1,05 or 2, or only lines such as 1,234. That is an error
//     too. One column of decimal commas without a header therefore needs [WithDecimal].
//
// [WithColumns], [WithoutColumns], [WithTarget], [WithWeights], [WithGroups], [WithCategorical]
// and [WithReference] choose columns, or [WithSchema] does as for an earlier table.
// [WithDropBlanks] and [WithRows] choose rows. [WithSkipLines], [WithHeader], [WithRowLabels],
// [WithDelimiter], [WithDecimal], [WithQuotes] and [WithComments] state the format.
func ReadTable(ctx context.Context, r io.Reader, opts ...Option) (*Table, error) {
	o, err := tableOptions("ReadTable", opts)
	if err != nil {
		return nil, err
	}
	t, err := table.Read(ctx, r, o)
	if err != nil {
		return nil, err
	}
	return newTable(t), nil
}

// ReadTableBlocks is [ReadTable] for text too large to hold: it yields tables of blockRows
// rows, the last one fewer, using memory for little more than one. All have the same columns,
// so the levels of a categorical column must be given, and groups keep their numbers.
//
// Skipped and Dropped cover the lines since the block before. If rows are dropped after the
// last full block, or the text has no rows, the last block is empty. An error is the last thing
// yielded. r is read ahead while the loop's body runs, and not after the loop ends.
func ReadTableBlocks(
	ctx context.Context, r io.Reader, blockRows int, opts ...Option,
) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		o, err := tableOptions("ReadTableBlocks", opts)
		if blockRows < 1 {
			err = errs.Inputf("a block must have at least 1 row, not %d", blockRows)
		}
		if err == nil {
			err = table.ReadBlocks(ctx, r, blockRows, o, func(block *table.Table) bool {
				return yield(newTable(block), nil)
			})
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// tableOptions returns what the options of the named call say about a table.
func tableOptions(call string, opts []Option) (*table.Options, error) {
	s, err := newSettings(call, forDelimited|forTable, opts)
	if err == nil && s.schema != nil {
		err = s.applySchema()
	}
	if err != nil {
		return nil, err
	}
	return &s.table, nil
}

// newTable gives a table its public types. The schema gets its own levels, as a user may change
// either.
func newTable(t *table.Table) *Table {
	out := &Table{
		X: t.X, Y: t.Y, Weights: t.Weights, Groups: t.Groups, GroupNames: t.GroupNames,
		RowLabels: t.RowLabels, Names: t.Names, Target: t.TargetName, Levels: t.Levels,
		Lines: t.Lines, Dropped: t.Dropped, Title: t.Title,
		Schema: Schema{
			Columns: t.Columns, Levels: cloneLevels(t.Levels), Width: t.Width,
			Target: t.TargetName, Weights: t.WeightsName, Groups: t.GroupsName,
		},
	}
	out.Skipped = slices.Grow(out.Skipped, len(t.Skipped))
	for _, s := range t.Skipped {
		out.Skipped = append(out.Skipped, SkippedLine{s.Line, SkipReason(s.Reason)})
	}
	return out
}
