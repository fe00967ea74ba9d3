package matrix

import (
	"cmp"
	"context"
	"errors"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Multiply sets dst to m·v on the pool. NaN and Inf in a row reach its entry.
func (m *Matrix) Multiply(ctx context.Context, dst, v []float64) error {
	return parallel.Blocks(ctx, m.Rows, m.RowsFor(PassEntries), func(_, lo, hi int) error {
		m.Dots(dst[lo:hi], lo, v)
		return nil
	})
}

// Dots sets dst to the products of v with the rows from first on.
func (m *Matrix) Dots(dst []float64, first int, v []float64) {
	if m.Form != Sparse {
		kernel.RowSums(kernel.Times, dst, m.From(first), &kernel.Rows{Val: v}, m.Cols)
		return
	}
	ptr := m.Ptr[first:][:len(dst)+1]
	for i := range dst {
		dst[i] = SparseDot(m.Ind[ptr[i]:ptr[i+1]], m.Val[ptr[i]:], v)
	}
}

// SparseDot returns Σ val[k]·v[ind[k]].
func SparseDot(ind []int, val, v []float64) (sum float64) {
	val = val[:len(ind)]
	for k, j := range ind {
		sum += val[k] * v[j]
	}
	return sum
}

var errNotFinite = errors.New("a result is not finite")

// Affine returns x·v + constant for the argument x, which it checks on the way. name
// is the argument's.
func (s *Stored) Affine(ctx context.Context, name string, v []float64, constant float64) ([]float64, error) {
	rows, cols := s.Dims()
	if err := memory.Fits("the result", rows, 8); err != nil {
		return nil, err
	}
	out := memory.Make[float64](rows)
	var err error
	if s.Entries() <= PassEntries || s.Transposed && s.Form == Sparse {
		if err = ctx.Err(); err == nil {
			err = s.affine(out, 0, v, constant)
		}
	} else {
		all := *s
		size := max(1, PassEntries/cols, 2048*kernel.OneIf(s.Transposed))
		err = parallel.Blocks(ctx, rows, size, func(_, lo, hi int) error { return all.affine(out[lo:hi], lo, v, constant) })
	}
	if errors.Is(err, errNotFinite) {
		err = cmp.Or(s.CheckFinite(ctx, name), Overflow(name))
	}
	if err != nil {
		return nil, err
	}
	return out, nil
}

// affine sets dst to the results from row first on. A CSC matrix is done at once.
func (s *Stored) affine(dst []float64, first int, v []float64, constant float64) error {
	if !s.Transposed {
		s.Dots(dst, first, v)
	} else if clear(dst); s.Form == Sparse {
		for j, weight := range v {
			val := s.Val[s.Ptr[j]:s.Ptr[j+1]]
			for k, i := range s.Ind[s.Ptr[j]:][:len(val)] {
				dst[i] += val[k] * weight
			}
		}
	} else if len(dst) > 0 {
		var buf []float64
		part := s.SliceCols(first, first+len(dst))
		for j, weight := range v {
			kernel.Axpy(weight, part.Row(j, &buf).Val, dst)
		}
	}
	for i := 0; constant != 0 && i < len(dst); i++ {
		dst[i] += constant
	}
	if firstNonFinite(dst) >= 0 {
		return errNotFinite
	}
	return nil
}
