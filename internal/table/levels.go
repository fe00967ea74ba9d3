package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

const (
	// A table is sparse if it has more dummy columns than this, and more of them than of others.
	maxDenseDummies = 32
	// levelBytes is about what a level costs besides its text: a map entry, and its places in
	// the lists of levels, positions and names.
	levelBytes = 160
)

// factor numbers the levels of one column of text as they appear.
type factor struct {
	column    int
	levels    []string
	codes     map[string]int32 // by spelling, so a level may have several keys
	reference string
	notation  decimal.Notation
	bytes     int // about the memory held

	fixed   bool              // the levels were given
	byValue map[float64]int32 // their codes, if they are all numbers
}

func newFactor(column int, c Category, notation decimal.Notation) *factor {
	f := &factor{column: column, codes: map[string]int32{}, notation: notation}
	f.reference = canonical(c.Reference)
	f.fixed = c.Levels != nil
	for code, level := range c.Levels {
		f.levels = append(f.levels, canonical(level))
		f.codes[f.levels[code]] = int32(code)
	}
	// The levels may come from a file in another notation.
	if values, numeric := levelValues(f.levels, decimal.Notation{}); numeric {
		f.byValue = map[float64]int32{}
		for code, v := range slices.Backward(values) {
			f.byValue[v] = int32(code)
		}
	}
	return f
}

// numericCode is a level that is plainly a number. One with leading zeros, such as 007, is text.
var numericCode = regexp.MustCompile(`^[+-]?(0|[1-9]\d*)([.,]\d*)?([eE][+-]\d+)?$`)

// levelValues returns the values of levels, if each is a number and not too long to be exact.
func levelValues(levels []string, notation decimal.Notation) (values []float64, numeric bool) {
	for _, level := range levels {
		v, err := notation.Parse([]byte(level))
		if err != nil || math.Abs(v) >= 1<<53 || !numericCode.MatchString(level) {
			return nil, false
		}
		values = append(values, v)
	}
	return values, true
}

var errUnknownLevel = errors.New("is not one of the given levels")

// code returns the number of a cell's level, and pays for a new spelling from the budget.
func (f *factor) code(text []byte, budget *input.Budget) (int32, error) {
	if code, known := f.codes[string(text)]; known {
		return code, nil
	}
	size := levelBytes + 2*len(text)
	f.bytes += size
	if err := budget.Spend(1, size); err != nil {
		return 0, err
	}
	level := canonical(text)
	code, known := f.codes[level]
	if values, numeric := levelValues([]string{level}, f.notation); !known && f.fixed && numeric {
		code, known = f.byValue[values[0]]
	}
	switch {
	case !known && f.fixed:
		return 0, errUnknownLevel
	case !known:
		code = int32(len(f.levels))
		f.levels = append(f.levels, level)
	}
	f.codes[level] = code
	if level != string(text) {
		f.codes[string(text)] = code
	}
	return code, nil
}

// sorted returns the levels in order, and each code's position among them. Given levels keep
// their order. Numbers go by value, and equal ones are one level under their shortest spelling.
func (f *factor) sorted() (levels []string, position []int) {
	codes := make([]int, len(f.levels))
	for code := range codes {
		codes[code] = code
	}
	values, numeric := levelValues(f.levels, f.notation)
	numeric = numeric && !f.fixed
	if !f.fixed {
		slices.SortFunc(codes, func(a, b int) int {
			x, y := f.levels[a], f.levels[b]
			if !numeric {
				return strings.Compare(x, y)
			}
			return cmp.Or(cmp.Compare(values[a], values[b]), len(x)-len(y), strings.Compare(x, y))
		})
	}
	position = make([]int, len(codes))
	for k, code := range codes {
		if k == 0 || !numeric || values[code] != values[codes[k-1]] {
			levels = append(levels, f.levels[code])
		}
		position[code] = len(levels) - 1
	}
	return levels, position
}

// order is sorted with the reference moved to the front.
func (f *factor) order() (levels []string, position []int, err error) {
	levels, position = f.sorted()
	if f.reference == "" {
		return levels, position, nil
	}
	code, known := f.codes[f.reference]
	if !known {
		return nil, nil, fmt.Errorf("the reference %s is not one of its levels",
			input.Quote(f.reference))
	}
	from := position[code]
	reference := levels[from]
	copy(levels[1:], levels[:from])
	levels[0] = reference
	for code, at := range position {
		if at == from {
			position[code] = 0
		} else if at < from {
			position[code]++
		}
	}
	return levels, position, nil
}

// design expands gathered rows into X, with a column of zeros and ones for each level but the
// reference.
type design struct {
	rows, cols      int
	numbers         []float64 // row by row
	codes           []int32   // row by row, each row's level of each factor
	values, factors int       // in a row of those
	terms           []term
}

// term is a column of the text that is part of X.
type term struct {
	start    int   // its first column in X
	slot     int   // among a row's numbers or codes
	position []int // of each code among the levels; nil for a column of numbers
}

// expand sets out's matrix, names and levels from the gathered numbers and codes.
func (t *reader) expand(out *Table) (err error) {
	d := design{
		rows: len(out.Lines), numbers: t.numbers.Take(), codes: t.codes.Take(),
		values: t.values, factors: len(t.factors),
	}
	for _, j := range t.plan.x {
		name := t.name(j)
		out.Columns = append(out.Columns, name)
		k := slices.Index(t.plan.categories, j)
		if k < 0 {
			d.terms = append(d.terms, term{start: len(out.Names), slot: t.columns[j].slot})
			out.Names = append(out.Names, name)
			continue
		}
		levels, position, err := t.factors[k].order()
		if err != nil {
			return errs.Inputf("column %s: %w", input.Quote(name), err)
		}
		if err := t.budget.Spend(len(levels), len(name)); err != nil {
			return err
		}
		if out.Levels == nil {
			out.Levels = map[string][]string{}
		}
		out.Levels[name] = levels
		d.terms = append(d.terms, term{start: len(out.Names), slot: k, position: position})
		for _, level := range levels[min(1, len(levels)):] {
			out.Names = append(out.Names, name+"="+level)
		}
	}
	d.cols = len(out.Names)
	switch {
	case d.factors == 0:
		out.X = matrix.AsDense(d.rows, d.cols, d.numbers)
	case d.cols-d.values <= max(maxDenseDummies, d.values):
		out.X, err = d.dense(&t.budget)
	default:
		out.X, err = d.sparse(&t.budget)
	}
	return err
}

// entry returns the column and value that a term gives row i. The reference gives a zero.
func (d *design) entry(i int, t *term) (j int, v float64) {
	if t.position == nil {
		return t.start, d.numbers[i*d.values+t.slot]
	}
	position := t.position[d.codes[i*d.factors+t.slot]]
	return t.start + position - 1, float64(min(position, 1))
}

func (d *design) dense(budget *input.Budget) (mat.Matrix, error) {
	if err := budget.Spend(d.rows, 8*d.cols); err != nil {
		return nil, err
	}
	data := memory.Make[float64](d.rows * d.cols)
	for i := range d.rows {
		for k := range d.terms {
			if j, v := d.entry(i, &d.terms[k]); v != 0 {
				data[i*d.cols+j] = v
			}
		}
	}
	return matrix.AsDense(d.rows, d.cols, data), nil
}

func (d *design) sparse(budget *input.Budget) (mat.Matrix, error) {
	if err := budget.Spend(d.rows, 8+16*len(d.terms)); err != nil {
		return nil, err
	}
	most := d.rows * len(d.terms)
	m := matrix.Matrix{
		Rows: d.rows, Cols: d.cols, Form: matrix.Sparse,
		Ptr: make([]int, d.rows+1), Ind: make([]int, 0, most), Val: make([]float64, 0, most),
	}
	for i := range d.rows {
		for k := range d.terms {
			if j, v := d.entry(i, &d.terms[k]); v != 0 {
				m.Ind = append(m.Ind, j)
				m.Val = append(m.Val, v)
			}
		}
		m.Ptr[i+1] = len(m.Ind)
	}
	return m.CSR(), nil
}
