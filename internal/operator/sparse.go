package operator

// Centring would fill a sparse matrix, so A is held as S − r·cᵀ: S has x's pattern, r is the
// row scales and c the centre. The subtraction then cancels digits, as many as a
// column's mean exceeds its spread. That is at most √rows for a column that has a zero.
// Columns that every row stores, such as a timestamp, are centred within S and lose none.
//
// S is kept both by rows and by columns. Either product then gathers each row of its result
// in registers, in a fixed order, and tasks share no output.

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// taskEntries make one task of a sparse product, a row counting as one. BenchmarkProducts
// sets it.
const taskEntries = 1 << 15

// sparseOperator is the Operator for a sparse matrix.
//
// Aᵀ is Sᵀ − c·rᵀ, so the two sides have one form and share their code.
type sparseOperator struct{ direct, transposed side }

// side is A or Aᵀ, as rows − left·rightᵀ.
type side struct {
	rows        kernel.SparseRows
	left, right []float64 // both nil if there is nothing to subtract
	tasks       []int     // task t does rows [tasks[t], tasks[t+1])
}

// newSparse builds S by rows and by columns. It shares x's values unless an option changes them.
func newSparse(ctx context.Context, x matrix.Matrix, opts Options) (Operator, error) {
	if max(x.Rows, x.Cols) > math.MaxInt32 {
		return nil, errs.TooLargef("a %d × %d matrix is past 32-bit indices", x.Rows, x.Cols)
	}
	size := 24*float64(x.Entries()) + 32*(float64(x.Rows)+float64(x.Cols))
	if err := memory.FitsBytes("the matrix and its transpose", size); err != nil {
		return nil, err
	}
	first, end := x.Ptr[0], x.Ptr[x.Rows]
	// The kernel reads indices past the last entry, to prefetch their rows of the block.
	rows := kernel.SparseRows{
		Ptr: make([]int, x.Rows+1),
		Ind: memory.Make[int32](end - first + kernel.SparseAhead),
		Val: x.Val[first:end],
	}
	for i := range rows.Ptr {
		rows.Ptr[i] = x.Ptr[i] - first
	}
	counts := make([]int, x.Cols)
	for k, j := range x.Ind[first:end] {
		rows.Ind[k] = int32(j)
		counts[j]++
	}

	inside, outside := opts.splitCentre(counts, x.Rows)
	if inside != nil || opts.RowScale != nil {
		rows.Val = opts.adjusted(rows, inside)
	}
	columns, err := transpose(ctx, rows, counts)
	if err != nil {
		return nil, err
	}
	// r is needed only if some of the centre stays outside S.
	var rowScale []float64
	if outside != nil {
		rowScale = opts.RowScale
		if rowScale == nil {
			rowScale = slices.Repeat([]float64{1}, x.Rows)
		}
	}
	return &sparseOperator{
		direct:     side{rows, rowScale, outside, cutTasks(rows.Ptr)},
		transposed: side{columns, outside, rowScale, cutTasks(columns.Ptr)},
	}, nil
}

// splitCentre returns the part of the centre to subtract from the stored values, and the
// rest. A part that is all zero is nil.
func (o Options) splitCentre(counts []int, rows int) (inside, outside []float64) {
	set := func(part *[]float64, j int, v float64) {
		if *part == nil {
			*part = make([]float64, len(counts))
		}
		(*part)[j] = v
	}
	for j, centre := range o.Centre {
		switch {
		case centre == 0:
		case counts[j] == rows:
			set(&inside, j, centre)
		default:
			set(&outside, j, centre)
		}
	}
	return inside, outside
}

// adjusted returns the values of S, given those of x and the centre to subtract, if any.
func (o Options) adjusted(x kernel.SparseRows, centre []float64) []float64 {
	values := memory.Make[float64](len(x.Val))
	for i := range len(x.Ptr) - 1 {
		for k := x.Ptr[i]; k < x.Ptr[i+1]; k++ {
			v, j := x.Val[k], x.Ind[k]
			if centre != nil {
				v -= centre[j]
			}
			if o.RowScale != nil {
				v *= o.RowScale[i]
			}
			values[k] = v
		}
	}
	return values
}

// transpose is a counting sort by column. counts has the entries of each, and is used up.
func transpose(ctx context.Context, s kernel.SparseRows, counts []int) (kernel.SparseRows, error) {
	t := kernel.SparseRows{
		Ptr: make([]int, len(counts)+1),
		Ind: memory.Make[int32](len(s.Ind)),
		Val: memory.Make[float64](len(s.Val)),
	}
	next := counts // where each column's next entry goes
	for j, count := range counts {
		next[j] = t.Ptr[j]
		t.Ptr[j+1] = t.Ptr[j] + count
	}
	for i := range len(s.Ptr) - 1 {
		if i%1024 == 0 && ctx.Err() != nil {
			return t, ctx.Err()
		}
		for k := s.Ptr[i]; k < s.Ptr[i+1]; k++ {
			at := next[s.Ind[k]]
			next[s.Ind[k]]++
			t.Ind[at] = int32(i)
			t.Val[at] = s.Val[k]
		}
	}
	return t, nil
}

// cutTasks cuts rows into runs of equal work. Equal numbers of rows would not do: a few
// columns of a text hold most of its entries.
func cutTasks(ptr []int) []int {
	rows := len(ptr) - 1
	bounds := []int{0}
	for lo := 0; lo < rows; {
		// A task ends with the first row that fills it, or with the last.
		full := func(n int) bool { return ptr[lo+n]-ptr[lo]+n >= taskEntries }
		lo += sort.Search(rows-lo, full)
		bounds = append(bounds, lo)
	}
	return bounds
}

// Dims returns the shape of A.
func (a *sparseOperator) Dims() (rows, cols int) {
	return len(a.direct.rows.Ptr) - 1, len(a.transposed.rows.Ptr) - 1
}

// Mul sets dst to A·v.
func (a *sparseOperator) Mul(ctx context.Context, dst, v linalg.Dense) error {
	return a.direct.mul(ctx, dst, v)
}

// MulT sets dst to Aᵀ·u.
func (a *sparseOperator) MulT(ctx context.Context, dst, u linalg.Dense) error {
	return a.transposed.mul(ctx, dst, u)
}

// mul sets dst to rows·v − left·(rightᵀ·v).
func (s *side) mul(ctx context.Context, dst, v linalg.Dense) error {
	if v.Cols == 1 && v.Stride == 1 && dst.Stride == 1 {
		return s.mulVector(ctx, dst.Data, v.Data)
	}
	buf := scratch.Get()
	defer scratch.Put(buf)
	v, err := padded(v, buf)
	if err != nil {
		return err
	}
	shift := linalg.NewPadded(1, v.Cols) // rightᵀ·v
	right := Dense{X: matrix.General(len(s.right), 1, s.right)}
	if s.right != nil {
		if err := right.MulT(ctx, shift, v); err != nil {
			return err
		}
	}
	// One strip of v at a time, so that its common rows stay in the cache.
	tasks := len(s.tasks) - 1
	strips := linalg.CeilDiv(v.Cols, kernel.MaxSparseCols)
	return parallel.For(ctx, strips*tasks, func(_, task int) error {
		lo, hi := s.tasks[task%tasks], s.tasks[task%tasks+1]
		first := task / tasks * kernel.MaxSparseCols
		end := min(v.Cols, first+kernel.MaxSparseCols)
		out := dst.Slice(lo, hi, first, end)
		s.gather(out, lo, v.Slice(0, v.Rows, first, end))
		// The centre's term has rank 1: a column times a row.
		if s.left != nil {
			left := linalg.Wrap(hi-lo, 1, s.left[lo:hi])
			linalg.Product(linalg.Subtract, out, left, shift.Slice(0, 1, first, end))
		}
		return nil
	})
}

// gather sets dst to the rows from lo on, times a padded strip.
func (s *side) gather(dst linalg.Dense, lo int, strip linalg.Dense) {
	rows := s.rows
	rows.Ptr = rows.Ptr[lo : lo+dst.Rows+1]
	width := linalg.Padded(dst.Cols)
	if width == dst.Cols {
		rows.Mul(dst.Data, dst.Stride, strip.Data, strip.Stride, width)
		return
	}
	// The kernel writes the padding too, for which dst has no room.
	buf := scratch.Get()
	defer scratch.Put(buf)
	sums := linalg.PaddedScratch(buf, dst.Rows, dst.Cols)
	rows.Mul(sums.Data, sums.Stride, strip.Data, strip.Stride, width)
	linalg.Copy(dst, sums)
}

// mulVector is mul for one vector, of which padding would make eight times the traffic.
func (s *side) mulVector(ctx context.Context, dst, v []float64) error {
	shift := kernel.Dot(s.right, v)
	return parallel.For(ctx, len(s.tasks)-1, func(_, task int) error {
		lo, hi := s.tasks[task], s.tasks[task+1]
		ptr, ind, val := s.rows.Ptr, s.rows.Ind, s.rows.Val
		for i := lo; i < hi; i++ {
			sum := 0.0
			for k := ptr[i]; k < ptr[i+1]; k++ {
				sum += val[k] * v[ind[k]]
			}
			dst[i] = sum
		}
		if s.left != nil {
			kernel.Axpy(-shift, s.left[lo:hi], dst[lo:hi])
		}
		return nil
	})
}
