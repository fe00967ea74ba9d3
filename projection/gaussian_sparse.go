package projection

// Sparse rows meet the operator one narrow strip of outputs at a time: the strip's
// entries for the columns in use are put in a table, and each row sums the table's
// rows that it names. A narrow table keeps the common columns in the cache.

import (
	"context"
	"slices"
	"sort"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

const (
	batchEntries = 1 << 22 // share one table, which bounds the workspace
	tableValues  = 1 << 22 // past this a table gets narrower, down to 8 outputs
	taskEntries  = 1 << 15
	taskColumns  = 1 << 10
)

var tables parallel.Pool[[]float64]

func (p *Gaussian) multiplySparse(ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter) error {
	for lo, hi := 0, 0; lo < x.Rows; lo = hi {
		hi = lo + 1 + sort.SearchInts(x.Ptr[lo+1:x.Rows], x.Ptr[lo]+batchEntries)
		if err := p.multiplyBatch(ctx, dst.Slice(lo, hi, 0, p.dim), x.Slice(lo, hi), meter); err != nil {
			return err
		}
	}
	return nil
}

func (p *Gaussian) multiplyBatch(ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter) error {
	start := x.Ptr[0]
	columns, picks := usedColumns(x.Ind[start:x.Ptr[x.Rows]])
	width := min(kernel.MaxGatherCols, max(8, tableValues/(1+len(columns))&^7), linalg.Padded(p.dim))
	if err := matrix.Fits("the projection's workspace", len(columns), width, 8); err != nil {
		return err
	}
	buf := tables.Get()
	defer tables.Put(buf)
	for first := 0; first < p.dim; first += width {
		end := min(p.dim, first+width)
		table := linalg.Scratch(buf, len(columns), linalg.Padded(end-first))
		err := parallel.Blocks(ctx, len(columns), taskColumns, func(_, lo, hi int) error {
			for i := lo; i < hi; i++ {
				p.entries(table.Row(i), columns[i], first)
			}
			return nil
		})
		if err != nil {
			return err
		}
		err = parallel.Blocks(ctx, x.Rows, x.RowsFor(taskEntries), func(_, lo, hi int) error {
			var sums [kernel.MaxGatherCols]float64
			for i := lo; i < hi; i++ {
				kernel.GatherRows(&sums, table.Data, table.Cols, picks[x.Ptr[i]-start:], x.Val[x.Ptr[i]:x.Ptr[i+1]])
				copy(dst.Row(i)[first:end], sums[:])
			}
			return nil
		})
		if err != nil {
			return err
		}
		meter.Add(share(x.Rows, first, end, p.dim))
	}
	return nil
}

// usedColumns returns the different values of ind, and the position among them of
// each element, with the room that kernel.GatherRows reads after the last.
func usedColumns(ind []int) (columns []int, picks []int32) {
	_, picks, counts := matrix.NumberColumns(ind)
	columns = make([]int, len(counts))
	for k, i := range picks {
		columns[i] = ind[k]
	}
	return columns, slices.Grow(picks, kernel.GatherAhead)
}
