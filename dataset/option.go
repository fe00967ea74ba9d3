package dataset

import (
	"strings"

	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrixio"
	"github.com/highdim-go/highdim/internal/table"
	"github.com/highdim-go/highdim/internal/text"
)

// Option changes how a matrix is read or built. Each call lists the options that it takes,
// and any other is an error.
type Option struct {
	name  string // of the function that made it, for messages
	scope scope
	apply func(*settings) error
}

// scope is a set of the kinds of call that take an option.
type scope uint8

const (
	forDelimited scope = 1 << iota // tables, triplets and labels
	forTable                       // tables alone
	forShape                       // whatever can make a sparse matrix
	forIDs                         // triplets, labels and svmlight
	forVectorizer
)

// settings is the outcome of a call's options.
type settings struct {
	table   table.Options
	schema  *Schema // applied after the others, so that their order does not matter
	shape   matrixio.Shape
	firstID int // negative if not given
	text    text.Rules
}

// newSettings applies the options of the named call, which takes those of the allowed scopes. The
// zero Option does nothing.
func newSettings(call string, allowed scope, opts []Option) (*settings, error) {
	s := &settings{
		shape: matrixio.Shape{Rows: -1, Cols: -1}, firstID: -1, text: text.DefaultRules(),
	}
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

// WithShape fixes the shape of a sparse matrix, so that training and test files agree; an
// entry outside it is an error. A negative size is taken from the data, as both are by
// default. Given rows also lift the limit on empty rows.
func WithShape(rows, cols int) Option {
	return Option{"WithShape", forShape, func(s *settings) error {
		s.shape = matrixio.Shape{Rows: rows, Cols: cols}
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
	return Option{"WithSkipLines", forDelimited, func(s *settings) error {
		if n < 0 {
			return errs.Inputf("cannot skip %d lines", n)
		}
		s.table.SkipLines = n
		return nil
	}}
}

// choice turns what an option says into a setting that is no longer worked out from the text.
func choice(yes bool) table.Choice {
	if yes {
		return table.Yes
	}
	return table.No
}

// WithHeader says whether the text has a header. It is needed only where that cannot be seen,
// as when the columns' names are numbers.
func WithHeader(present bool) Option {
	return Option{"WithHeader", forDelimited, func(s *settings) error {
		s.table.Header = choice(present)
		return nil
	}}
}

// WithRowLabels says whether the first column labels the rows, whatever the header calls it.
// If it does, the header may lack a cell for it.
func WithRowLabels(present bool) Option {
	return Option{"WithRowLabels", forDelimited, func(s *settings) error {
		s.table.RowLabels = choice(present)
		return nil
	}}
}

// WithQuotes says whether a double quote at the start of a cell encloses it. If not, a quote
// is a character like any other, as in GloVe's word vectors and Postgres's text format.
func WithQuotes(enclose bool) Option {
	return Option{"WithQuotes", forDelimited, func(s *settings) error {
		s.table.Quotes = choice(enclose)
		return nil
	}}
}

// WithComments says whether the lines that start with # are comments: all of them, or none. By
// default such a line is a comment unless it has as many cells as a row.
func WithComments(present bool) Option {
	return Option{"WithComments", forDelimited, func(s *settings) error {
		s.table.Comments = choice(present)
		return nil
	}}
}

// WithDelimiter sets what separates cells: ',', ';', '\t', '|', or ' ' for any run of spaces
// and tabs.
func WithDelimiter(c rune) Option {
	return Option{"WithDelimiter", forDelimited, func(s *settings) error {
		if !strings.ContainsRune(delimited.Delimiters, c) {
			return errs.Inputf("the delimiter %q is not one of %q", c, delimited.Delimiters)
		}
		s.table.Delimiter = byte(c)
		return nil
	}}
}

// WithDecimal sets the decimal mark, '.' or ','. The other mark may then group thousands, so
// 1,234 is 1234 under the first and 1.234 under the second.
func WithDecimal(mark rune) Option {
	return Option{"WithDecimal", forDelimited, func(s *settings) error {
		if mark != '.' && mark != ',' {
			return errs.Inputf("the decimal mark %q is neither '.' nor ','", mark)
		}
		s.table.Decimal = byte(mark)
		return nil
	}}
}
