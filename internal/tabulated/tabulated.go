// Package tabulated multiplies sparse rows by an operator whose entries are made on demand.
//
// Sparse rows meet the operator one narrow strip of outputs at a time: the strip's
// entries for the columns in use are put in a table, and each row sums the table's
// rows that it names. A narrow table keeps the common columns in the cache.
package tabulated

import (
	"context"
	"sort"

	"github.com/highdim-go/highdim/internal/distinct"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// BenchmarkProject in package projection sets these sizes.
const (
	batchEntries = 1 << 22 // of x share one table, which bounds the workspace
	tableValues  = 1 << 23 // past this a table gets narrower, down to 8 outputs
	taskEntries  = 1 << 15 // of x make one task of summing
	taskColumns  = 1 << 10 // of x make one task of filling the table
)

// tables keeps a table's memory between calls.
var tables memory.Pool[[]float32]

// EntryFunc fills dst with what input column j adds to outputs first, first+1, ...
// It gives len(work) of them, a multiple of 8, and may overwrite work.
type EntryFunc func(dst []float32, work []float64, j, first int)

// Operator is a linear map to Dim outputs that is given by its entries.
type Operator struct {
	Dim     int
	Entries EntryFunc
}

// Multiply writes the image of each row of a sparse x to dst, and advances the meter by one
// for each row.
func (p Operator) Multiply(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	for lo := 0; lo < x.Rows; {
		// A batch has at least one row, however long.
		hi := lo + 1 + sort.SearchInts(x.Ptr[lo+1:x.Rows], x.Ptr[lo]+batchEntries)
		err := p.multiplyBatch(ctx, dst.Slice(lo, hi, 0, p.Dim), x.Slice(lo, hi), meter)
		if err != nil {
			return err
		}
		lo = hi
	}
	return nil
}

// multiplyBatch is Multiply for rows that share their tables.
func (p Operator) multiplyBatch(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	// The table has a row for each column in use and none for the others, so x may be of any width.
	numbering, picks, _ := distinct.Number(x.Ind[x.Ptr[0]:x.Ptr[x.Rows]])
	columns := numbering.List()
	// The widest strip within tableValues, rounded down to a multiple of 8.
	affordable := max(8, tableValues/(1+len(columns))/8*8)
	width := min(kernel.MaxGatherCols, affordable, linalg.Padded(p.Dim))
	if err := memory.Fits("the projection's workspace", len(columns), width, 4); err != nil {
		return err
	}
	buf := tables.Get()
	defer tables.Put(buf)
	if len(*buf) < len(columns)*width {
		*buf = memory.Make[float32](len(columns) * width)
	}

	for first := 0; first < p.Dim; first += width {
		end := min(p.Dim, first+width)
		// The last strip may be narrower. Its padding is computed, but not copied to dst.
		t := table{entries: *buf, width: linalg.Padded(end - first)}
		if err := t.fill(ctx, p.Entries, columns, first); err != nil {
			return err
		}
		if err := t.gather(ctx, dst.Slice(0, dst.Rows, first, end), x, picks); err != nil {
			return err
		}
		meter.AddShare(x.Rows, first, end, p.Dim)
	}
	return nil
}

// table holds a strip of the operator: width entries for each column in use.
type table struct {
	entries []float32
	width   int
}

// fill makes t the strip that starts at output first, for the given input columns.
func (t table) fill(ctx context.Context, entries EntryFunc, columns []int, first int) error {
	return parallel.Blocks(ctx, len(columns), taskColumns, func(_, lo, hi int) error {
		work := make([]float64, t.width)
		for i := lo; i < hi; i++ {
			entries(t.entries[i*t.width:], work, columns[i], first)
		}
		return nil
	})
}

// gather sets dst to x times the strip. picks has the table's row for each entry of x.
func (t table) gather(ctx context.Context, dst linalg.Dense, x matrix.Matrix, picks []int32) error {
	return parallel.Blocks(ctx, x.Rows, x.RowsFor(taskEntries), func(_, lo, hi int) error {
		var sums [kernel.MaxGatherCols]float64
		for i := lo; i < hi; i++ {
			// The picks run on past the row, so that the kernel can fetch the next row's.
			first, end := x.Ptr[i], x.Ptr[i+1]
			kernel.GatherRows(&sums, t.entries, t.width, picks[first-x.Ptr[0]:], x.Val[first:end])
			copy(dst.Row(i), sums[:])
		}
		return nil
	})
}
