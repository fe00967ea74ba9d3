package similarity

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// columns is a strip stored by column: the common columns (all, if the strip is
// dense) in a panel for vector code, the others as lists of their entries.
type columns struct {
	numbers matrix.Columns
	spans   []span // by number
	entries []entry
	panel   []float64
	width   int // columns in the panel

	// The panel's columns that each row of a block has, with the row's values.
	terms   []int32
	weights []float64
	ends    []int
	tile    [kernel.ColumnTile]float64
}

// span is a column's entries [from, to), or with from < 0 its place ^from in the panel.
type span struct{ from, to int32 }

type entry struct {
	row int
	val float64
}

// A column goes in the panel if one row in this many has it.
const panelShare = 10

func (c *columns) at(row int, column int32) *float64 {
	return &c.panel[(row/kernel.ColumnTile*c.width+int(column))*kernel.ColumnTile+row%kernel.ColumnTile]
}

func (s *strip) transpose(rows *matrix.Matrix) error {
	padded := kernel.RoundUp(rows.Rows, kernel.ColumnTile)
	if rows.Form != matrix.Sparse {
		if err := s.allocate(padded, rows.Cols, 0); err != nil {
			return err
		}
		for lo := 0; lo < rows.Rows; lo += kernel.ColumnTile {
			block := rows.Block(lo, min(rows.Rows, lo+kernel.ColumnTile), &s.block)
			linalg.Transpose(linalg.Wrap(s.width, kernel.ColumnTile, s.panel[lo*s.width:]), linalg.Of(block))
		}
		return nil
	}
	first := rows.Ptr[0]
	var numbers, counts []int32
	s.numbers, numbers, counts = matrix.NumberColumns(rows.Ind[first:rows.Ptr[rows.Rows]])
	var width, listed int32
	spans := parallel.Sized(&s.spans, len(counts))
	for c, n := range counts {
		if int(n)*panelShare >= padded {
			spans[c], width = span{from: ^width}, width+1
		} else {
			spans[c], listed = span{listed, listed}, listed+n
		}
	}
	if err := s.allocate(padded, int(width), int(listed)); err != nil {
		return err
	}
	for j := range rows.Rows {
		for k := rows.Ptr[j]; k < rows.Ptr[j+1]; k++ {
			if sp := &spans[numbers[k-first]]; sp.from < 0 {
				*s.at(j, ^sp.from) = rows.Val[k]
			} else {
				s.entries[sp.to] = entry{j, rows.Val[k]}
				sp.to++
			}
		}
	}
	return nil
}

func (c *columns) allocate(rows, width, listed int) error {
	if err := matrix.FitsBytes("a strip of b", 8*float64(rows)*float64(width)+16*float64(listed)); err != nil {
		return err
	}
	c.width = width
	clear(parallel.Sized(&c.panel, rows*width))
	parallel.Sized(&c.entries, listed)
	return nil
}

// span returns where column j is; an unused column has no entries.
func (s *strip) span(j int) span {
	if s.b.Form != matrix.Sparse {
		return span{from: ^int32(j)}
	}
	if c := s.numbers.Number(j); c >= 0 {
		return s.spans[c]
	}
	return span{}
}

func (s *strip) scoreByColumns(out linalg.Dense, first int) {
	op := kernel.Op(s.kind == metric.Jaccard)
	s.terms, s.weights, s.ends = s.terms[:0], s.weights[:0], append(s.ends[:0], 0)
	for i := range out.Rows {
		clear(out.Row(i))
		s.addLists(op, out.Row(i), s.a.Row(first+i, &s.aBuf))
		s.ends = append(s.ends, len(s.terms))
	}
	for lo := 0; lo < out.Cols; lo += kernel.ColumnTile {
		for i := range out.Rows {
			from, to := s.ends[i], s.ends[i+1]
			if from < to {
				kernel.CombineColumns(op, &s.tile, s.panel[lo*s.width:], s.terms[from:to], s.weights[from:to])
				kernel.Axpy(1, s.tile[:min(kernel.ColumnTile, out.Cols-lo)], out.Row(i)[lo:])
			}
		}
	}
	for i := range out.Rows {
		n, row := len(s.a.Row(first+i, &s.aBuf).Val), out.Row(i)
		for j := 0; min(n, s.longest) > maxTerms && j < len(row); j++ {
			if s.b.Form != matrix.Sparse || len(s.b.Row(s.lo+j, nil).Val) > maxTerms {
				row[j] = math.NaN()
			}
		}
		s.finish(row, first+i, s.factor(s.a.sizes[first+i], n), min(n, s.longest, maxTerms)+min(max(n, s.longest)/kernel.Lanes, maxTerms))
	}
}

// addLists adds x's overlaps in the listed columns to row, and notes the others.
func (s *strip) addLists(op kernel.Op, row []float64, x matrix.Row) {
	for k, v := range x.Val {
		if v == 0 {
			continue
		}
		switch sp := s.span(x.Col(k)); {
		case sp.from < 0:
			s.terms, s.weights = append(s.terms, ^sp.from), append(s.weights, v)
		case op == kernel.Least:
			for _, e := range s.entries[sp.from:sp.to] {
				if e.row >= len(row) {
					break
				}
				row[e.row] += metric.Lesser(v, e.val)
			}
		default:
			for _, e := range s.entries[sp.from:sp.to] {
				if e.row >= len(row) {
					break
				}
				row[e.row] += v * e.val
			}
		}
	}
}
