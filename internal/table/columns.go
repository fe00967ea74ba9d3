package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
)

// place names a cell of the text in a message.
func (l *layout) place(line, j int) string {
	if l.names == nil || l.names[j] == "" {
		return fmt.Sprintf("line %d, column %d", line, j+1)
	}
	return fmt.Sprintf("line %d, column %d (%s)", line, j+1, input.Quote(l.names[j]))
}

// name returns the name of column j, which is its position if it has no other, and "" for noColumn.
func (l *layout) name(j int) string {
	switch {
	case j == noColumn:
		return ""
	case l.names == nil || l.names[j] == "":
		return strconv.Itoa(j + 1)
	}
	return l.names[j]
}

// nameIndex maps the names of a header, as written and in small letters, to their columns.
type nameIndex map[nameKey]int

// nameKey keeps the two spellings apart, so that "a" finds its own column beside an "A".
type nameKey struct {
	name   string
	folded bool // name is in small letters
}

// Columns that a name can lead to besides real ones.
const (
	noColumn       = -1
	severalColumns = -2
)

// indexNames leaves out empty names, whose columns are known by position.
func indexNames(names []string) nameIndex {
	index := make(nameIndex, 2*len(names))
	for j, name := range names {
		for _, key := range []nameKey{{name, false}, {strings.ToLower(name), true}} {
			if _, taken := index[key]; taken {
				index[key] = severalColumns
			} else if name != "" {
				index[key] = j
			}
		}
	}
	return index
}

// find matches a name exactly, and failing that in any case.
func (index nameIndex) find(name string) (j int, found bool) {
	name = columnName(name)
	bare := strings.TrimPrefix(name, "# ") // a header that starts "# of rooms" is read as NumPy's
	for _, key := range []nameKey{{name, false}, {strings.ToLower(name), true}, {bare, false}} {
		if j, found := index[key]; found {
			return j, true
		}
	}
	return noColumn, false
}

// hasAll reports whether each of the names leads to a column.
func (index nameIndex) hasAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, found := index.find(name)
		return !found
	})
}

// columnName returns the form in which names are compared: canonical, and without single quotes.
func columnName(text string) string {
	if len(text) > 1 && strings.HasPrefix(text, "'") && strings.HasSuffix(text, "'") {
		text = text[1 : len(text)-1]
	}
	return delimited.Canonical(text)
}

// find returns the column that an option means by name.
func (l *layout) find(name string, opts *Options) (int, error) {
	// A name goes before a position, so that a column called "2" is not taken for the second.
	j, found := l.index.find(name)
	if !found {
		j = l.atPosition(name, opts)
	}
	switch {
	case j == severalColumns:
		return j, errs.Inputf("several columns are named %s (give a position instead)",
			input.Quote(name))
	case j == noColumn && l.names == nil:
		return j, errs.Inputf("no column is named %s: there is no header, so the columns are 1 to %d",
			input.Quote(name), l.Width)
	case j == noColumn:
		return j, errs.Inputf("no column is named %s: the %d columns start with %.200q",
			input.Quote(name), l.Width, l.names[:min(l.Width, 20)])
	}
	return j, nil
}

// atPosition returns the column at a position such as "1" or "-1", or noColumn.
func (l *layout) atPosition(name string, opts *Options) int {
	position, err := strconv.Atoi(strings.TrimSpace(name))
	switch {
	case err != nil:
		return noColumn
	// The new text has only the columns of X, which have closed up over the others.
	case opts.SchemaWidth > l.Width:
		return rankAmong(opts.Columns, position)
	case position == 0 || position > l.Width || position < -l.Width:
		return noColumn
	case position < 0:
		position += l.Width + 1
	}
	// A schema's "2" is the name of a column, and must not pick another that stands second.
	if opts.FromSchema && (l.name(position-1) != name || l.names == nil && opts.SchemaWidth == 0) {
		return noColumn
	}
	return position - 1
}

// rankAmong returns where a position comes in a text that has only the columns at the given ones.
// Of the positions 4, 2 and 3, the 4 is then column 2, counted from 0.
func rankAmong(positions []string, position int) int {
	if !slices.Contains(positions, strconv.Itoa(position)) {
		return noColumn
	}
	rank := 0
	for _, name := range positions {
		if other, _ := strconv.Atoi(name); other < position {
			rank++
		}
	}
	return rank
}

// checkPositions refuses a text in which the positions of a schema may mean other columns.
func (l *layout) checkPositions(opts *Options) error {
	// Without names, the count of columns is the only check that there is.
	onlyX := l.Width == len(opts.Columns) && l.Width < opts.SchemaWidth
	switch {
	case opts.SchemaWidth == 0:
		return nil
	case l.names != nil:
		return errs.Inputf("the text has a header, and the schema is for one without " +
			"(if the columns are in the same order, WithSkipLines passes over it)")
	case l.Width != opts.SchemaWidth && !onlyX:
		return errs.Inputf("line %d: there are %d columns, and the schema is for %d, or for the "+
			"%d of X alone", l.firstRow, l.Width, opts.SchemaWidth, len(opts.Columns))
	}
	return nil
}

// choose returns the columns that the options name or, by default, all but the row labels.
func (l *layout) choose(opts *Options) ([]int, error) {
	if err := l.checkPositions(opts); err != nil {
		return nil, err
	}
	var columns []int
	// The order is the caller's, so the list is kept apart from the set.
	wanted := make([]bool, l.Width)
	for _, name := range opts.Columns {
		j, err := l.find(name, opts)
		if err != nil {
			return nil, err
		}
		if wanted[j] {
			return nil, errs.Inputf("column %s is chosen twice", input.Quote(name))
		}
		wanted[j] = true
		columns = append(columns, j)
	}
	if opts.Columns == nil {
		for j := range l.Width {
			wanted[j] = j > 0 || !l.labelled
			columns = append(columns, j)
		}
	}
	for _, name := range opts.Without {
		j, err := l.find(name, opts)
		if err != nil {
			return nil, err
		}
		wanted[j] = false
	}
	return slices.DeleteFunc(columns, func(j int) bool { return !wanted[j] }), nil
}

// plan says which columns of the text make each part of a table.
type plan struct {
	x                       []int // in the order of X
	target, weights, groups int   // or noColumn
	categories              []int // in the order of Options.Categories
}

// plan matches the options' names with the columns.
func (l *layout) plan(opts *Options) (p plan, err error) {
	if p.x, err = l.choose(opts); err != nil {
		return p, err
	}
	for _, part := range []struct {
		name   string
		column *int
	}{{opts.Target, &p.target}, {opts.Weights, &p.weights}, {opts.Groups, &p.groups}} {
		*part.column = noColumn
		if part.name == "" {
			continue
		}
		// New data may lack the columns that only fitting needs.
		*part.column, err = l.find(part.name, opts)
		if err != nil && (!opts.FromSchema || *part.column != noColumn) {
			return p, err
		}
	}
	// A column has one slot in a row, so it cannot go to two of these.
	for _, pair := range [][2]int{{p.target, p.weights}, {p.target, p.groups}, {p.weights, p.groups}} {
		if j := pair[0]; j != noColumn && j == pair[1] {
			return p, errs.Inputf("column %s is two of the target, the weights and the groups",
				input.Quote(l.name(j)))
		}
	}
	if err := p.addCategories(l, opts); err != nil {
		return p, err
	}
	// Groups stay in X if they are declared categorical too, as for fixed effects.
	p.x = slices.DeleteFunc(p.x, func(j int) bool {
		return j == p.target || j == p.weights || j == p.groups && !slices.Contains(p.categories, j)
	})
	return p, nil
}

// addCategories finds the categorical columns, and adds to X those that were not chosen.
func (p *plan) addCategories(l *layout, opts *Options) error {
	for _, c := range opts.Categories {
		j, err := l.find(c.Name, opts)
		if err != nil {
			return err
		}
		if j == p.target || j == p.weights || slices.Contains(p.categories, j) {
			return errs.Inputf("column %s is declared categorical twice, or is the target too, "+
				"or the weights", input.Quote(c.Name))
		}
		// The two options may spell one column differently, by name and by position.
		leftOut := slices.ContainsFunc(opts.Without, func(name string) bool {
			other, _ := l.find(name, opts)
			return other == j
		})
		if leftOut {
			return errs.Inputf("column %s is both categorical and left out", input.Quote(c.Name))
		}
		p.categories = append(p.categories, j)
		if !slices.Contains(p.x, j) {
			p.x = append(p.x, j)
		}
	}
	return nil
}
