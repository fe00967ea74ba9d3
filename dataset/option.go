package dataset

import (
	"slices"
	"strings"

	"github.com/highdim-go/highdim/internal/errs"
)

// Option changes how a matrix is read or built. Each call lists the options
// that it takes, and any other is an error.
type Option struct {
	name  string
	scope scope
	apply func(*settings) error
}

// scope is a set of the kinds of call that take an option.
type scope uint8

const (
	forText    scope = 1 << iota // delimited text of any kind
	forColumns                   // text whose columns can be chosen
	forTable
	forShape
	forIDs
	forVectorizer
)

// choice is a setting that the reader works out for itself unless told.
type choice uint8

const (
	unknown choice = iota
	yes
	no
)

func chosen(b bool) choice {
	if b {
		return yes
	}
	return no
}

// settings is the outcome of a call's options.
type settings struct {
	skipLines          int
	header             choice
	delimiter, decimal byte // 0 if not given

	columns           []string
	manyColumns       bool     // the call needs more than one
	target            []string // empty or one name
	categories        []category
	dropBlanks        bool
	firstRow, maxRows int // maxRows < 0 means all

	rows, cols int // negative if not given
	firstID    int // negative if not given

	text textSettings
}

// category is a column declared categorical.
type category struct {
	name      string
	levels    []string // nil if they are to be learned
	reference string   // empty for the first level
}

func newSettings(call string, allowed scope, opts []Option) (*settings, error) {
	s := &settings{maxRows: -1, rows: -1, cols: -1, firstID: -1, text: defaultTextSettings()}
	for _, o := range opts {
		if o.apply == nil {
			continue
		}
		if o.scope&allowed == 0 {
			return nil, errs.Inputf("%s does not take %s", call, o.name)
		}
		if err := o.apply(s); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// category returns the declaration of the named column, adding it if need be.
func (s *settings) category(name string) *category {
	k := slices.IndexFunc(s.categories, func(c category) bool { return c.name == name })
	if k < 0 {
		k, s.categories = len(s.categories), append(s.categories, category{name: name})
	}
	return &s.categories[k]
}

// WithShape fixes the shape of a sparse matrix, so that training and test files
// agree; an entry outside it is an error. A negative size is taken from the
// data, as both are by default. Given rows also lift the limit on empty rows.
func WithShape(rows, cols int) Option {
	return Option{"WithShape", forShape, func(s *settings) error {
		s.rows, s.cols = rows, cols
		return nil
	}}
}

// WithFirstID sets the id that stands for row, column or group 0 in the file.
func WithFirstID(id int) Option {
	return Option{"WithFirstID", forIDs, func(s *settings) error {
		if id < 0 {
			return errs.Inputf("the first id is %d, below 0", id)
		}
		s.firstID = id
		return nil
	}}
}

// WithSkipLines ignores the first n lines of the text, whatever they hold.
func WithSkipLines(n int) Option {
	return Option{"WithSkipLines", forText, func(s *settings) error {
		if n < 0 {
			return errs.Inputf("cannot skip %d lines", n)
		}
		s.skipLines = n
		return nil
	}}
}

// WithHeader says whether the text has a header. It is needed only where that
// cannot be seen, as when the columns' names are numbers.
func WithHeader(present bool) Option {
	return Option{"WithHeader", forText, func(s *settings) error {
		s.header = chosen(present)
		return nil
	}}
}

// WithDelimiter sets what separates cells: ',', ';', '\t', '|', or ' ' for any
// run of spaces and tabs.
func WithDelimiter(c rune) Option {
	return Option{"WithDelimiter", forText, func(s *settings) error {
		if !strings.ContainsRune(delimiters, c) {
			return errs.Inputf("the delimiter %q is not one of %q", c, delimiters)
		}
		s.delimiter = byte(c)
		return nil
	}}
}

// WithDecimal sets the decimal mark, '.' or ','. The other mark may then group
// thousands, so 1,234 is 1234 under the first and 1.234 under the second.
func WithDecimal(mark rune) Option {
	return Option{"WithDecimal", forText, func(s *settings) error {
		if mark != '.' && mark != ',' {
			return errs.Inputf("the decimal mark %q is neither '.' nor ','", mark)
		}
		s.decimal = byte(mark)
		return nil
	}}
}

// WithColumns reads only the named columns, in the given order; the others may
// hold anything. Here and in other options, a name that no column has may
// differ from one in case, or be a position: "1" is the first, "-1" the last.
func WithColumns(names ...string) Option {
	names = slices.Clone(names)
	return Option{"WithColumns", forColumns, func(s *settings) error {
		if len(names) == 0 {
			return errs.Inputf("WithColumns names no column")
		}
		s.columns, s.manyColumns = names, len(names) > 1
		return nil
	}}
}

// WithTarget puts the named column in Table.Y and leaves it out of Table.X.
func WithTarget(name string) Option {
	return Option{"WithTarget", forTable, func(s *settings) error {
		s.target = []string{name}
		return nil
	}}
}

// WithCategorical replaces the named column by a column of zeros and ones,
// called name=level, for each of its levels but the first, the reference. If
// levels are given, any other is an error; pass one table's Levels to give
// another the same columns. Otherwise they are those of the rows kept, sorted.
func WithCategorical(name string, levels ...string) Option {
	levels = append([]string(nil), levels...)
	return Option{"WithCategorical", forTable, func(s *settings) error {
		if len(slices.Compact(slices.Sorted(slices.Values(levels)))) < len(levels) {
			return errs.Inputf("column %q is given the same level twice", name)
		}
		s.category(name).levels = levels
		return nil
	}}
}

// WithReference declares the named column categorical and makes level, which
// must be one of its levels, the one that gets no column.
func WithReference(name, level string) Option {
	return Option{"WithReference", forTable, func(s *settings) error {
		s.category(name).reference = level
		return nil
	}}
}

// WithDropBlanks leaves out each row that lacks a value in a column being read,
// and counts it in Table.Dropped. In a column of numbers, marks such as NA,
// NaN, null and ? are blanks too.
func WithDropBlanks() Option {
	return Option{"WithDropBlanks", forTable, func(s *settings) error {
		s.dropBlanks = true
		return nil
	}}
}

// WithRows reads at most count rows (all, if negative) from row first on,
// counting the file's data rows from 0. Earlier rows are passed over without
// being parsed, and reading stops after the last.
func WithRows(first, count int) Option {
	return Option{"WithRows", forTable, func(s *settings) error {
		if first < 0 {
			return errs.Inputf("the first row is %d, below 0", first)
		}
		s.firstRow, s.maxRows = first, count
		return nil
	}}
}
