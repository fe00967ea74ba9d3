package dataset

import (
	"fmt"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// A table is sparse if it has more dummy columns than this, and more of them
// than of other columns.
const maxDenseDummies = 32

// factor numbers the levels of one categorical column as they appear.
type factor struct {
	column    int
	levels    []string
	codes     map[string]int32 // by spelling, so a level may have several keys
	fixed     bool             // the levels were given
	reference string
}

func newFactor(column int, c category) *factor {
	f := &factor{column: column, codes: map[string]int32{}, fixed: c.levels != nil, reference: cellText([]byte(c.reference))}
	for _, level := range c.levels {
		level = cellText([]byte(level))
		f.codes[level], f.levels = int32(len(f.levels)), append(f.levels, level)
	}
	return f
}

func (f *factor) code(cell []byte) (int32, error) {
	if code, ok := f.codes[string(cell)]; ok {
		return code, nil
	}
	level := cellText(cell)
	code, ok := f.codes[level]
	switch {
	case ok:
	case f.fixed:
		return 0, fmt.Errorf("%s is not one of the given levels", quote(cell))
	default:
		code, f.levels = int32(len(f.levels)), append(f.levels, level)
	}
	f.codes[level], f.codes[string(cell)] = code, code
	return code, nil
}

// order returns the levels with the reference first, and each code's position
// among them.
func (f *factor) order() (levels []string, position []int, err error) {
	levels = slices.Clone(f.levels)
	if !f.fixed {
		slices.Sort(levels)
	}
	if f.reference != "" {
		k := slices.Index(levels, f.reference)
		if k < 0 {
			return nil, nil, fmt.Errorf("the reference %s is not one of its levels", quote(f.reference))
		}
		copy(levels[1:], levels[:k])
		levels[0] = f.reference
	}
	position = make([]int, len(levels))
	for k, level := range levels {
		position[f.codes[level]] = k
	}
	return levels, position, nil
}

// expand sets out's matrix, names and levels from the gathered rows.
func (t *tableReader) expand(out *Table) error {
	starts := make([]int, len(t.columns)) // each column's first in X
	positions := make([][]int, t.categories)
	for k, j := range t.columns {
		starts[k] = len(out.Names)
		if t.places[j] >= 0 {
			out.Names = append(out.Names, t.name(j))
			continue
		}
		f := toLevels - t.places[j]
		levels, position, err := t.factors[f].order()
		if err != nil {
			return errs.Inputf("column %s: %w", quote(t.name(j)), err)
		}
		if out.Levels == nil {
			out.Levels = map[string][]string{}
		}
		out.Levels[t.name(j)], positions[f] = levels, position
		for _, level := range levels[min(1, len(levels)):] {
			out.Names = append(out.Names, t.name(j)+"="+level)
		}
	}
	if t.categories == 0 {
		out.X = matrix.AsDense(len(t.lines), t.values, t.numbers)
		return nil
	}
	return t.withDummies(out, func(i, k int) (int, float64) {
		place := t.places[t.columns[k]]
		if place >= 0 {
			return starts[k], t.numbers[i*t.values+place]
		}
		f := toLevels - place
		position := positions[f][t.codes[i*t.categories+f]]
		return starts[k] + position - 1, float64(min(position, 1))
	})
}

// withDummies sets out.X, where entry gives the column and value that chosen
// column k of row i turns into.
func (t *tableReader) withDummies(out *Table, entry func(i, k int) (int, float64)) error {
	rows, cols := len(t.lines), len(out.Names)
	if cols-t.values <= max(maxDenseDummies, t.values) {
		x, err := matrix.NewDense("the table", rows, cols)
		if err != nil {
			return err
		}
		data := x.RawMatrix().Data
		for i := range rows {
			for k := range t.columns {
				if j, v := entry(i, k); v != 0 {
					data[i*cols+j] = v
				}
			}
		}
		out.X = x
		return nil
	}
	if err := memory.Fits("the table", rows, len(t.columns), 16); err != nil {
		return err
	}
	most := rows * len(t.columns)
	m := matrix.Matrix{Rows: rows, Cols: cols, Ptr: make([]int, rows+1), Ind: make([]int, 0, most), Val: make([]float64, 0, most)}
	for i := range rows {
		for k := range t.columns {
			if j, v := entry(i, k); v != 0 {
				m.Ind, m.Val = append(m.Ind, j), append(m.Val, v)
			}
		}
		m.Ptr[i+1] = len(m.Ind)
	}
	out.X = m.CSR()
	return nil
}
