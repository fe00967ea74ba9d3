package factor

import (
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// A design is sparse if it has more dummy columns than this, and more of them than of others.
const maxDenseDummies = 32

// Design is rows of numbers and levels, with the terms that make a matrix of them.
//
// A reader fills in the rows, and adds the terms once it knows every level.
type Design struct {
	Rows    int
	Numbers []float64 // row by row, in the order of their terms
	Codes   []int32   // row by row, each row's level of each factor

	terms           []term
	cols            int // of the matrix
	values, factors int // in a row of Numbers and of Codes
}

// term is a column of numbers or a factor.
type term struct {
	start    int   // its first column in the matrix
	slot     int   // among a row's numbers or codes
	position []int // of each code among the levels; nil for a column of numbers
}

// AddNumber makes each row's next number the next column.
func (d *Design) AddNumber() {
	d.terms = append(d.terms, term{start: d.cols, slot: d.values})
	d.values++
	d.cols++
}

// AddFactor adds the dummy columns for the code in the given slot of each row. position is from
// [Factor.Order].
func (d *Design) AddFactor(slot int, position []int, dummies int) {
	d.terms = append(d.terms, term{start: d.cols, slot: slot, position: position})
	d.factors++
	d.cols += dummies
}

// Matrix returns the design matrix, which may share the memory of d.Numbers.
func (d *Design) Matrix(budget *input.Budget) (mat.Matrix, error) {
	switch {
	case d.factors == 0:
		return matrix.AsDense(d.Rows, d.cols, d.Numbers), nil
	case d.cols-d.values <= max(maxDenseDummies, d.values):
		return d.dense(budget)
	}
	return d.sparse(budget)
}

// entry returns the column and value that a term gives row i. The reference gives a zero.
//
// Level k > 0 has the factor's column k − 1. For the reference the column is not the factor's, so
// callers must skip a zero.
func (d *Design) entry(i int, t *term) (j int, v float64) {
	if t.position == nil {
		return t.start, d.Numbers[i*d.values+t.slot]
	}
	position := t.position[d.Codes[i*d.factors+t.slot]]
	return t.start + position - 1, float64(min(position, 1))
}

// dense returns a *mat.Dense.
func (d *Design) dense(budget *input.Budget) (mat.Matrix, error) {
	if err := budget.Spend(d.Rows, 8*d.cols); err != nil {
		return nil, err
	}
	data := memory.Make[float64](d.Rows * d.cols)
	for i := range d.Rows {
		for k := range d.terms {
			if j, v := d.entry(i, &d.terms[k]); v != 0 {
				data[i*d.cols+j] = v
			}
		}
	}
	return matrix.AsDense(d.Rows, d.cols, data), nil
}

// sparse returns a CSR. The terms are in the order of their columns, so its rows come out sorted.
func (d *Design) sparse(budget *input.Budget) (mat.Matrix, error) {
	// A row takes an offset, and at most an index and a value for each term.
	if err := budget.Spend(d.Rows, 8+16*len(d.terms)); err != nil {
		return nil, err
	}
	most := d.Rows * len(d.terms)
	m := matrix.Matrix{
		Rows: d.Rows, Cols: d.cols, Form: matrix.Sparse,
		Ptr: make([]int, d.Rows+1), Ind: make([]int, 0, most), Val: make([]float64, 0, most),
	}
	for i := range d.Rows {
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
