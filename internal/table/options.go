// Package table reads delimited text as numbers. The comment of dataset.ReadTable states
// the rules, and the files follow the steps:
//
//   - dialect.go cuts text into records and cells, and tells rows from other lines
//   - sample.go, header.go and delimiter.go read the first lines under each delimiter,
//     and choose among those readings
//   - layout.go refuses what is still in doubt, and names the columns
//   - columns.go finds the columns that the caller names
//   - rows.go parses plain rows in place, and record.go reads or refuses any other line
//   - table.go gathers the rows, and levels.go expands categorical columns
//
// Messages name the options of package dataset, which is the only way in for users.
package table

import (
	"slices"
	"strconv"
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
func (o *Options) dialect(delimiter byte) dialect {
	d := dialect{delimiter: delimiter, literalQuotes: o.Quotes == No}
	d.alwaysComments = o.Comments == Yes
	if o.Comments != No {
		d.comment = '#' // otherwise it is a byte that no text has
	}
	return d
}
