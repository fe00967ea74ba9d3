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
	Without                 []string
	Target, Weights, Groups string // empty for none
	Categories              []Category

	// FromSchema says that the names are those of an earlier table. They are then never
	// positions in a header, and the text may lack the target, weights and groups.
	FromSchema bool
	// SchemaWidth is the number of columns of that table's text, if it had no header.
	SchemaWidth int

	DropBlanks bool
	FirstRow   int
	MaxRows    int
	LimitRows  bool // MaxRows applies

	manyColumns bool // the format needs more than one column
	ofIDs       bool // it holds ids, so that a lone 0 in the first line is likelier a row than a name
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
