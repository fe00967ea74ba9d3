// Package table reads delimited text as numbers. The comment of dataset.ReadTable states
// the rules, and the files follow the steps:
//
//   - sample.go cuts the first lines at one delimiter, and finds the width and the first row
//   - header.go walks up from that row to the header or the title
//   - delimiter.go chooses among the readings of all delimiters
//   - doubts.go refuses what can still be read two ways
//   - layout.go passes over the title and the header, and names the columns
//   - columns.go finds the columns that the caller names
//   - rows.go parses plain rows in place, and record.go reads or refuses any other line
//   - table.go cuts the rows into blocks, and gather.go makes a table of each
//   - numbers.go lends the same steps to triplets, labels and Matrix Market
//
// The first five steps see only a sample, and fix the layout for the whole text.
// They use these words:
//
//   - A reading is the sample as one delimiter cuts it.
//   - The width is the number of columns. A row may have more cells, if those are empty.
//   - A remark is a line that starts like "# note". It has no say in the width. A comment is any
//     line that is passed over for its #.
//   - A sound row has the usual count of cells, and numbers but no text in the columns of numbers.
//   - A gap is an empty line or a rule.
//   - Prose has the delimiter as sentences have it, as in "Sales, revised".
//
// A doubtful line is always left among the rows, where it is read or refused by its number. Taking
// it for a title would lose it.
//
// Package delimited cuts text into cells, and package factor expands categorical columns.
// Messages name the options of package dataset, which is the only way in for users.
package table

import (
	"slices"
	"strconv"

	"github.com/highdim-go/highdim/internal/delimited"
)

// Choice is a setting that the reader works out for itself unless told.
type Choice uint8

// The values of a Choice.
const (
	Auto Choice = iota
	Yes
	No
)

// Options is what the caller says about a text. The zero value reads all of it.
type Options struct {
	SkipLines          int
	Delimiter, Decimal byte // 0 if not given
	Header             Choice
	RowLabels          Choice
	Quotes             Choice
	Comments           Choice // whether a line that starts with # is one

	Columns                 []string // nil for all
	Without                 []string // left out of those
	Target, Weights, Groups string   // empty for none
	Categories              []Category

	// FromSchema says that the names are those of an earlier table. They are then never
	// positions in a header, and the text may lack the target, weights and groups.
	FromSchema bool
	// SchemaWidth is the number of columns of that table's text, if it had no header.
	SchemaWidth int

	DropBlanks bool
	FirstRow   int // among the rows, counted from 0
	MaxRows    int
	LimitRows  bool // MaxRows applies

	// fixedColumns is the number of columns in a file of triplets or labels, and 0 for a table.
	fixedColumns int
}

// Category is a column declared categorical.
type Category struct {
	Name      string
	Levels    []string // nil if they are to be learned
	Reference string   // empty for the first level
}

// askedNames returns the names that a header of the given width must have: those that the
// options use, apart from positions.
func (o *Options) askedNames(width int) []string {
	if o.FromSchema && o.SchemaWidth == 0 {
		return o.Columns
	}
	names := slices.Concat(o.Columns, o.Without, []string{o.Target, o.Weights, o.Groups})
	for _, c := range o.Categories {
		names = append(names, c.Name)
	}
	// A whole number within the width may be a position. A larger one, such as 2020, is a name.
	return slices.DeleteFunc(names, func(name string) bool {
		position, err := strconv.Atoi(name)
		return name == "" || err == nil && max(position, -position) <= max(width, o.SchemaWidth)
	})
}

// dialect returns the way to cut a text at a delimiter, before its width is known.
func (o *Options) dialect(delimiter byte) delimited.Dialect {
	d := delimited.Dialect{Delimiter: delimiter, LiteralQuotes: o.Quotes == No}
	d.AlwaysComments = o.Comments == Yes
	if o.Comments != No {
		d.Comment = '#' // otherwise it is a byte that no text has
	}
	return d
}
