package dataset

import (
	"maps"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/table"
)

// WithColumns reads only the named columns, in the given order; the others may hold anything.
// Here and in other options, a name that no column has may differ from one in case, or be a
// position: "1" is the first, "-1" the last.
func WithColumns(names ...string) Option {
	names = slices.Clone(names)
	return Option{"WithColumns", forDelimited, func(s *settings) error {
		if len(names) == 0 {
			return errs.Inputf("WithColumns names no column")
		}
		s.table.Columns = names
		return nil
	}}
}

// WithoutColumns leaves the named columns out of Table.X. They may hold anything.
func WithoutColumns(names ...string) Option {
	names = slices.Clone(names)
	return Option{"WithoutColumns", forDelimited, func(s *settings) error {
		s.table.Without = append(s.table.Without, names...)
		return nil
	}}
}

// columnOption returns an option that names the column for one part of a table.
func columnOption(option, name string, part func(*table.Options) *string) Option {
	return Option{option, forTable, func(s *settings) error {
		if name == "" {
			return errs.Inputf("%s names no column", option)
		}
		*part(&s.table) = name
		return nil
	}}
}

// WithTarget puts the named column in Table.Y and leaves it out of Table.X.
func WithTarget(name string) Option {
	return columnOption("WithTarget", name, func(o *table.Options) *string { return &o.Target })
}

// WithWeights puts the named column in Table.Weights and leaves it out of Table.X. A negative
// weight is an error.
func WithWeights(name string) Option {
	return columnOption("WithWeights", name, func(o *table.Options) *string { return &o.Weights })
}

// WithGroups numbers the distinct texts of the named column in Table.Groups, as clustered
// standard errors and group means take them. The column is left out of Table.X, unless it is
// declared categorical too.
func WithGroups(name string) Option {
	return columnOption("WithGroups", name, func(o *table.Options) *string { return &o.Groups })
}

// category returns the declaration of the named column, adding it if need be.
func (s *settings) category(name string) *table.Category {
	k := slices.IndexFunc(s.table.Categories, func(c table.Category) bool { return c.Name == name })
	if k < 0 {
		k = len(s.table.Categories)
		s.table.Categories = append(s.table.Categories, table.Category{Name: name})
	}
	return &s.table.Categories[k]
}

// setLevels declares the named column categorical, with levels that are nil if they are to be
// learned.
func (s *settings) setLevels(name string, levels []string) error {
	if len(slices.Compact(slices.Sorted(slices.Values(levels)))) < len(levels) {
		return errs.Inputf("column %q is given the same level twice", name)
	}
	s.category(name).Levels = levels
	return nil
}

// WithCategorical replaces the named column by a column of zeros and ones, called name=level,
// for each of its levels but the first, the reference. If levels are given, any other is an
// error. Otherwise they are those of the rows kept, sorted; if all are numbers they are sorted
// by value, and 1 and 1.0 are one level.
//
// NA, N/A, NaN, NULL, \N and ? count as blanks, unless they are quoted or among the levels given.
func WithCategorical(name string, levels ...string) Option {
	levels = append([]string(nil), levels...)
	return Option{"WithCategorical", forTable, func(s *settings) error {
		return s.setLevels(name, levels)
	}}
}

// WithReference declares the named column categorical and makes level, which must be one of
// its levels, the one that gets no column.
func WithReference(name, level string) Option {
	return Option{"WithReference", forTable, func(s *settings) error {
		s.category(name).Reference = level
		return nil
	}}
}

// WithDropBlanks leaves out each row that lacks a value in a column being read, and counts it
// in Table.Dropped. In a column of numbers, NA, N/A, NaN, null, None, \N, ?, - and . are blanks
// too, in any case.
func WithDropBlanks() Option {
	return Option{"WithDropBlanks", forTable, func(s *settings) error {
		s.table.DropBlanks = true
		return nil
	}}
}

// WithRows reads at most count rows (all, if negative) from row first on, counting the file's
// data rows from 0. Earlier rows are passed over without being parsed, and reading stops after
// the last.
func WithRows(first, count int) Option {
	return Option{"WithRows", forTable, func(s *settings) error {
		if first < 0 {
			return errs.Inputf("the first row is %d, below 0", first)
		}
		s.table.FirstRow = first
		s.table.MaxRows = count
		s.table.LimitRows = count >= 0
		return nil
	}}
}

// Schema says how the columns of a file became a [Table]. It is a plain value that can be
// stored beside a model, as JSON for example, and given to [WithSchema] later.
type Schema struct {
	// Columns names the file's columns that make X, in X's order.
	Columns []string
	// Levels has the levels of each of those that is categorical, the reference first.
	Levels map[string][]string
	// Target, Weights and Groups name those columns, or are empty.
	Target, Weights, Groups string
	// Width is 0 if the file had a header. Otherwise it is the file's number of columns, and
	// the names are positions.
	Width int
}

// WithSchema reads new data exactly like the table that the schema came from: X has the same
// columns in the same order, wherever they stand in the file, and other columns are ignored. A
// missing column or a new level is an error. The file may lack the target, the weights and the
// groups, which are then nil; to ignore one that is there, clear its name in the schema.
//
// A file without a header must have the columns that the first had, or only those of X.
//
// WithSchema cannot be combined with the options that choose columns.
func WithSchema(schema Schema) Option {
	schema.Columns = append([]string{}, schema.Columns...) // nil would choose all
	schema.Levels = cloneLevels(schema.Levels)
	return Option{"WithSchema", forTable, func(s *settings) error {
		s.schema = &schema
		return nil
	}}
}

// cloneLevels copies levels, and makes no list nil, which would mean "not given".
func cloneLevels(levels map[string][]string) map[string][]string {
	levels = maps.Clone(levels)
	for name, list := range levels {
		levels[name] = append([]string{}, list...)
	}
	return levels
}

// applySchema turns the schema into the options that it stands for.
func (s *settings) applySchema() error {
	o := &s.table
	schema := s.schema
	switch {
	case o.Columns != nil || o.Without != nil || o.Categories != nil ||
		o.Target != "" || o.Weights != "" || o.Groups != "":
		return errs.Inputf("WithSchema cannot be combined with options that choose columns")
	case len(schema.Columns) == 0 && schema.Target == "" && schema.Groups == "" || schema.Width < 0:
		return errs.Inputf("the schema is not that of a table")
	}
	o.FromSchema = true
	o.SchemaWidth = schema.Width
	o.Columns = schema.Columns
	o.Target, o.Weights, o.Groups = schema.Target, schema.Weights, schema.Groups
	for _, name := range slices.Sorted(maps.Keys(schema.Levels)) {
		if !slices.Contains(schema.Columns, name) {
			return errs.Inputf("the schema has levels for %q, which is not one of its columns", name)
		}
		if err := s.setLevels(name, schema.Levels[name]); err != nil {
			return err
		}
	}
	return nil
}
