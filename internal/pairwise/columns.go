package pairwise

import (
	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// A column goes in the panel if one row in this many has it. Tune it on the case
// similarity/pairwise-news of internal/compare.
const panelShare = 12

// A panel spends a vector operation on every few rows, whether they have the column or not. A
// list spends a scattered scalar addition on each row that has it. In text a few hundred common
// words hold most of the pairs of entries, so the mixture beats either alone.
//
// If columns 0 and 7 are common and 3 is not, a strip of three rows is stored as
//
//	         col 0  col 3  col 7     panel, place 0:  1 2 4 0 … (to a whole tile)
//	row 0      1      .      5       panel, place 1:  5 6 0 0 …
//	row 1      2      9      6       postings of 3:   (row 1, 9)
//	row 2      4      .      .
//
// Package postings divides its columns in the same way, through distinct.Common and
// distinct.LayOut. It rounds the values to 16 bits, as it needs only bounds on the scores.

// columns is a strip stored by column. The common columns, or all if the strip is dense,
// form a panel for vector code. Each of the others is a list of postings.
type columns struct {
	// panel holds tiles of kernel.ColumnTile rows. Within a tile a column's values are
	// together, zeros included.
	panel      []float64
	panelWidth int

	numbering distinct.Numbering
	spans     []span // by a column's number plus one; the first is empty, for an unused column
	postings  []posting

	// prefixes has, for each value of the strip, its column's span as far as its own row.
	// Under a mirror that is all that the row needs.
	prefixes []span
}

// span is a column's postings [from, to) or, if from is negative, its place ^from in the panel.
// Scoring reads one for each value of a, at random, so it is kept to eight bytes.
type span struct{ from, to int32 }

// posting is one value of a column. The row counts from the strip's first, and so is also the
// position of its score in a row of the block.
type posting struct {
	row int
	val float64
}

// set stores the rows, which have fewer than 2³¹ values. *buf is workspace.
func (c *columns) set(rows *matrix.Matrix, buf *[]float64) error {
	paddedRows := kernel.RoundUp(rows.Rows, kernel.ColumnTile)
	if rows.Form == matrix.Sparse {
		return c.setSparse(rows, paddedRows)
	}
	if err := c.allocate(paddedRows, rows.Cols, 0); err != nil {
		return err
	}
	// A tile of a dense strip is the transpose of its rows.
	for lo := 0; lo < rows.Rows; lo += kernel.ColumnTile {
		block := rows.Block(lo, min(rows.Rows, lo+kernel.ColumnTile), buf)
		tile := linalg.Wrap(c.panelWidth, kernel.ColumnTile, c.panel[lo*c.panelWidth:])
		linalg.Transpose(tile, linalg.Of(block))
	}
	return nil
}

// setSparse is a counting sort by column. Rows are read in order, so each list's rows ascend.
func (c *columns) setSparse(rows *matrix.Matrix, paddedRows int) error {
	first := rows.Ptr[0]
	// Only the columns that the strip uses get a span, as b may have 2³⁰.
	numbering, numbers, counts := distinct.Number(rows.Ind[first:rows.Ptr[rows.Rows]])
	c.numbering = numbering

	// Give each column its place. A list starts empty, and grows as the rows are read.
	common := distinct.Common(counts, (paddedRows+panelShare-1)/panelShare)
	starts, next := distinct.LayOut(counts, common, 0)
	// Numbering gives −1 for an unused column, and the extra span in front spares a test for it.
	spans := memory.Sized(&c.spans, len(counts)+1)[1:]
	for number, at := range next {
		spans[number] = span{at, max(at, 0)}
	}
	if err := c.allocate(paddedRows, len(common), int(starts[len(counts)])); err != nil {
		return err
	}

	postings := c.postings
	prefixes := memory.Sized(&c.prefixes, len(numbers))
	for row := range rows.Rows {
		values := rows.Row(row, nil).Val
		start := rows.Ptr[row] - first
		tile := c.panel[row/kernel.ColumnTile*c.panelWidth*kernel.ColumnTile:]
		for k, number := range numbers[start:][:len(values)] {
			sp := spans[number]
			if sp.from < 0 {
				tile[int(^sp.from)*kernel.ColumnTile+row%kernel.ColumnTile] = values[k]
			} else {
				postings[sp.to] = posting{row, values[k]}
				sp.to++
			}
			spans[number] = sp
			// The list ends at this row so far, which is just the part on and below the diagonal.
			prefixes[start+k] = sp
		}
	}
	return nil
}

// allocate makes room for a zeroed panel and for so many postings.
func (c *columns) allocate(rows, panelWidth, postings int) error {
	size := 8*float64(rows)*float64(panelWidth) + 16*float64(postings)
	if err := memory.FitsBytes("a strip of b", size); err != nil {
		return err
	}
	c.panelWidth = panelWidth
	// The memory is an earlier strip's, and only the values that rows have will be written.
	clear(memory.Sized(&c.panel, rows*panelWidth))
	memory.Sized(&c.postings, postings+1) // the start of an empty span is fetched too
	return nil
}
