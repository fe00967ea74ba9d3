package similarity

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
)

// columns is a strip stored by column: the common columns (all, if the strip is
// dense) in a panel for vector code, the others as lists of their entries.
type columns struct {
	numbers distinct.Numbering
	spans   []span // by number plus one; the first is empty, for an unused column
	upTo    []span // with mirror, for each value of the strip: its column's span as far as its own row
	entries []entry
	panel   []float64
	width   int // columns in the panel
}

type columnScratch struct {
	// The panel's columns that each row of a block has, with the row's values.
	terms     []int32
	weights   []float64
	ends      []int
	listed    []listed // the other columns of one row
	fetched   int      // keeps the compiler from dropping those loads
	tile      [kernel.ColumnTile]float64
	chainSums []float64
}

// span is a column's entries [from, to), or with from < 0 its place ^from in the panel.
type span struct{ from, to int32 }

type entry struct {
	row int
	val float64
}

// listed is a row's value in a column that has a list.
type listed struct {
	span
	val float64
}

// A column goes in the panel if one row in this many has it.
const panelShare = 12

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
	s.numbers, numbers, counts = distinct.Number(rows.Ind[first:rows.Ptr[rows.Rows]])
	var width, total int32
	spans := memory.Sized(&s.spans, len(counts)+1)[1:]
	for c, n := range counts {
		if int(n)*panelShare >= padded {
			spans[c], width = span{from: ^width}, width+1
		} else {
			spans[c], total = span{total, total}, total+n
		}
	}
	if err := s.allocate(padded, int(width), int(total)); err != nil {
		return err
	}
	entries, upTo := s.entries, memory.Sized(&s.upTo, len(numbers))
	for j := range rows.Rows {
		values, start := rows.Row(j, nil).Val, rows.Ptr[j]-first
		tile := s.panel[j/kernel.ColumnTile*s.width*kernel.ColumnTile:]
		for k, c := range numbers[start:][:len(values)] {
			sp := spans[c]
			if sp.from < 0 {
				tile[int(^sp.from)*kernel.ColumnTile+j%kernel.ColumnTile] = values[k]
			} else {
				entries[sp.to] = entry{j, values[k]}
				sp.to++
			}
			spans[c], upTo[start+k] = sp, sp
		}
	}
	return nil
}

func (c *columns) allocate(rows, width, entries int) error {
	if err := memory.FitsBytes("a strip of b", 8*float64(rows)*float64(width)+16*float64(entries)); err != nil {
		return err
	}
	c.width = width
	clear(memory.Sized(&c.panel, rows*width))
	memory.Sized(&c.entries, entries+1) // an empty span is still fetched
	return nil
}

// columnFactor is factor for a row that is scored by columns.
func (s *strip) columnFactor(x metric.Point) float64 {
	switch {
	case len(x.Val) > s.longestRow():
		return math.NaN()
	case s.kind == metric.L2 && x.Size != metric.OutOfRange:
		return squares(x.Val)
	}
	return s.factor(x.Size)
}

func (s *strip) scoreByColumns(out linalg.Dense, first int) {
	op, chain := s.kind.Op(), math.MaxInt32
	if s.longest > maxTerms {
		chain = chainTerms
	}
	s.terms, s.weights, s.ends = s.terms[:0], s.weights[:0], append(s.ends[:0], 0)
	for i := range out.Rows {
		lists := s.split(first + i)
		s.setLists(op, out.Row(i), lists[:min(chain, len(lists))])
		for rest := lists; len(rest) > chain; {
			rest = rest[chain:]
			s.setLists(op, memory.Sized(&s.chainSums, out.Cols), rest[:min(chain, len(rest))])
			kernel.Axpy(1, s.chainSums, out.Row(i))
		}
		s.ends = append(s.ends, len(s.terms))
	}
	for lo := 0; lo < out.Cols; lo += kernel.ColumnTile {
		for i := range out.Rows {
			for from, to := s.ends[i], 0; from < s.ends[i+1]; from = to {
				to = from + min(chain, s.ends[i+1]-from)
				kernel.CombineColumns(op, &s.tile, s.panel[lo*s.width:], s.terms[from:to], s.weights[from:to])
				kernel.Axpy(1, s.tile[:min(kernel.ColumnTile, out.Cols-lo)], out.Row(i)[lo:])
			}
		}
	}
	for i := range out.Rows {
		x, row := s.a.point(first+i, &s.aBuf), out.Row(i)
		n := len(x.Val)
		for j := 0; s.kind == metric.Dot && min(n, s.longest) > s.longestRow() && j < len(row); j++ {
			row[j] += 0 * s.factors[j] // Dot has no other use for a factor
		}
		s.finish(row, first+i, s.columnFactor(x), min(n, s.longest, chain)+n/chain+squaresRoundings(min(max(n, s.longest), s.longestRow())))
	}
}

// setLists sets row to the overlaps in the listed columns.
func (s *strip) setLists(op kernel.Op, row []float64, lists []listed) {
	clear(row)
	entries := s.entries
	for _, l := range lists { // loads that depend on nothing overlap their cache misses
		s.fetched += entries[l.from].row
	}
	for _, l := range lists {
		if op == kernel.Least {
			for _, e := range entries[l.from:l.to] {
				row[e.row] += metric.Lesser(l.val, e.val)
			}
			continue
		}
		for _, e := range entries[l.from:l.to] {
			row[e.row] += l.val * e.val
		}
	}
}

// split appends the values of a's row i in the panel's columns to the terms, and returns the
// others. Each value is written to both, as a branch would be mispredicted.
func (s *strip) split(i int) []listed {
	x := s.a.Row(i, &s.aBuf)
	var upTo []span
	if s.mirror && x.Sparse {
		upTo = s.upTo[s.a.Ptr[i]:s.a.Ptr[i+1]]
	}
	n, m := len(s.terms), 0
	terms, weights := slices.Grow(s.terms, len(x.Val))[:n+len(x.Val)], slices.Grow(s.weights, len(x.Val))[:n+len(x.Val)]
	lists, spans, sparse := memory.Sized(&s.listed, len(x.Val)), s.spans, s.b.Form == matrix.Sparse
	for k, v := range x.Val {
		var sp span
		switch {
		case k < len(upTo):
			sp = upTo[k]
		case sparse:
			sp = spans[s.numbers.Number(x.Col(k))+1]
		default:
			sp.from = ^int32(x.Col(k))
		}
		if v == 0 {
			continue
		}
		inPanel := int(uint32(sp.from) >> 31)
		terms[n], weights[n], lists[m] = ^sp.from, v, listed{sp, v}
		n, m = n+inPanel, m+1-inPanel
	}
	s.terms, s.weights = terms[:n], weights[:n]
	return lists[:m]
}
