package kernel

// MaxSparseCols is the width of the widest table that [SparseRows.Mul] takes.
const MaxSparseCols = 32

// SparseAhead is how many indices past the last entry [SparseRows.Mul] reads, to bring
// those rows of the table into the cache. They need not be valid.
const SparseAhead = 32

// SparseRows is CSR with 32-bit indices: row i is Ind and Val [Ptr[i]:Ptr[i+1]].
type SparseRows struct {
	Ptr []int
	Ind []int32 // SparseAhead longer than the entries
	Val []float64
}

// Mul sets each row of dst to Σ Val[k]·(row Ind[k] of table) over that row's entries, as
// one chain of multiply-adds in the order of k. Both have cols columns, a positive multiple
// of 8. The caller makes sure that Ptr never falls and that the indices lie in the table.
func (s SparseRows) Mul(dst []float64, dstStride int, table []float64, tableStride, cols int) {
	if cols < 8 || cols%8 != 0 || cols > MaxSparseCols {
		panic("kernel: bad width for a sparse product")
	}
	rows := len(s.Ptr) - 1
	if rows == 0 {
		return
	}
	end := s.Ptr[rows]
	dst = dst[:(rows-1)*dstStride+cols]
	sparseRows(dst, table, s.Ptr, s.Ind[:end+SparseAhead], s.Val[:end], dstStride, tableStride, cols)
}

func sparseRowsGo(
	dst, table []float64, ptr []int, ind []int32, val []float64, dstStride, tableStride, cols int,
) {
	for i := range len(ptr) - 1 {
		sums := dst[i*dstStride:][:cols]
		clear(sums)
		for k := ptr[i]; k < ptr[i+1]; k++ {
			weight := val[k]
			for j, v := range table[int(ind[k])*tableStride:][:cols] {
				sums[j] += weight * v
			}
		}
	}
}
