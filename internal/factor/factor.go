// Package factor numbers the levels of a categorical column, and expands such columns into a
// design matrix by treatment coding: a column of zeros and ones for each level but the reference.
package factor

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/input"
)

// levelBytes is about what a level costs besides its text: a map entry, and its places in the
// lists of levels, positions and names.
const levelBytes = 160

// Factor numbers the levels of one column of text as they appear.
type Factor struct {
	levels    []string         // by code, in their canonical spelling
	codes     map[string]int32 // by spelling, so a level may have several keys
	reference string           // the level without a column, or "" for the first
	notation  decimal.Notation // of the cells
	bytes     int              // about the memory held

	fixed   bool              // the levels were given
	byValue map[float64]int32 // their codes, if they are all numbers
}

// New returns a factor with the given levels or, if those are nil, one that learns them. An empty
// reference stands for the first level. notation is that of the cells.
func New(levels []string, reference string, notation decimal.Notation) *Factor {
	f := &Factor{codes: map[string]int32{}, notation: notation}
	f.reference = delimited.Canonical(reference)
	f.fixed = levels != nil
	for code, level := range levels {
		f.levels = append(f.levels, delimited.Canonical(level))
		f.codes[f.levels[code]] = int32(code)
	}
	// The levels may come from a file in another notation.
	if values, numeric := levelValues(f.levels, decimal.Notation{}); numeric {
		f.byValue = map[float64]int32{}
		// Backwards, so that the first of equal values keeps the key.
		for code, v := range slices.Backward(values) {
			f.byValue[v] = int32(code)
		}
	}
	return f
}

// Levels returns the levels by code. Later calls of Code leave them as they are.
func (f *Factor) Levels() []string { return slices.Clip(f.levels) }

// Bytes returns about how much memory the levels take.
func (f *Factor) Bytes() int { return f.bytes }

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

// ErrUnknownLevel follows the text of a cell in a message.
var ErrUnknownLevel = errors.New("is not one of the given levels")

// Code returns the number of a cell's level, and pays for a new spelling from the budget.
//
// Codes count from 0 in the order in which levels appear, or were given. Order sorts them once all
// are known.
func (f *Factor) Code(text []byte, budget *input.Budget) (int32, error) {
	if code, known := f.codes[string(text)]; known {
		return code, nil
	}
	size := levelBytes + 2*len(text)
	f.bytes += size
	if err := budget.Spend(1, size); err != nil {
		return 0, err
	}
	level := delimited.Canonical(text)
	code, known := f.codes[level]
	if !known && f.fixed {
		// A number matches a given level by its value, so 1.0 is the level 1.
		if values, numeric := levelValues([]string{level}, f.notation); numeric {
			code, known = f.byValue[values[0]]
		}
	}
	switch {
	case !known && f.fixed:
		return 0, ErrUnknownLevel
	case !known:
		code = int32(len(f.levels))
		f.levels = append(f.levels, level)
	}
	// The spelling is remembered too, so that it is normalised only once.
	f.codes[level] = code
	if level != string(text) {
		f.codes[string(text)] = code
	}
	return code, nil
}

// sorted returns the levels in order, and each code's position among them. Given levels keep
// their order. Numbers go by value, and equal ones are one level under their shortest spelling.
func (f *Factor) sorted() (levels []string, position []int) {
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
	// Equal numbers are now neighbours, and only the first of them starts a level.
	position = make([]int, len(codes))
	for k, code := range codes {
		if k == 0 || !numeric || values[code] != values[codes[k-1]] {
			levels = append(levels, f.levels[code])
		}
		position[code] = len(levels) - 1
	}
	return levels, position
}

// Order returns the levels in order with the reference first, and each code's position among them.
func (f *Factor) Order() (levels []string, position []int, err error) {
	levels, position = f.sorted()
	if f.reference == "" {
		return levels, position, nil
	}
	code, known := f.codes[f.reference]
	if !known {
		return nil, nil, fmt.Errorf("the reference %s is not one of its levels",
			input.Quote(f.reference))
	}
	// The levels before the reference each move back by one.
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
