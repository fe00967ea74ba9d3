package eigen

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

// A task takes taskRows of every block, and keeps runRows of the block that it works on in
// the first-level cache while the others stream past. BenchmarkFit in package svd sets them.
const (
	runRows  = 128
	taskRows = 8 * runRows
)

// basis is orthonormal vectors, as the columns of blocks with padded rows. Side by side the
// blocks make the matrix Q.
type basis []linalg.Dense

// size returns the number of vectors.
func (q basis) size() (vectors int) {
	for _, block := range q {
		vectors += block.Cols
	}
	return vectors
}

// eachRun calls use for each block's part of each run of rows within [lo, hi). The part's
// corner is at row i and column j of Q.
func (q basis) eachRun(lo, hi int, use func(part linalg.Dense, i, j int)) {
	for i := lo; i < hi; i += runRows {
		end := min(hi, i+runRows)
		j := 0
		for b, block := range q {
			if b+1 < len(q) {
				// The processor cannot foresee the jump to the next block, and would wait for half
				// of the time.
				next := q[b+1]
				kernel.Prefetch(next.Data[i*next.Stride : end*next.Stride])
			}
			use(block.Slice(i, end, 0, block.Cols), i, j)
			j += block.Cols
		}
	}
}

// dots returns Qᵀ·w.
//
// w is a block too. The result has a row for each of Q's vectors and a column for each of w's.
func (q basis) dots(ctx context.Context, w linalg.Dense) (linalg.Dense, error) {
	c := linalg.NewPadded(q.size(), w.Cols)
	return c, linalg.SumBlocks(ctx, c, w.Rows, taskRows, func(sum linalg.Dense, lo, hi int) error {
		q.eachRun(lo, hi, func(part linalg.Dense, i, j int) {
			out := sum.Slice(j, j+part.Cols, 0, w.Cols)
			linalg.ProductT(linalg.Add, out, part, w.Slice(i, i+part.Rows, 0, w.Cols))
		})
		return nil
	})
}

// combine adds Q·c to w, or subtracts it.
func (q basis) combine(ctx context.Context, u linalg.Update, w, c linalg.Dense) error {
	return parallel.Blocks(ctx, w.Rows, taskRows, func(_, lo, hi int) error {
		q.eachRun(lo, hi, func(part linalg.Dense, i, j int) {
			out := w.Slice(i, i+part.Rows, 0, w.Cols)
			linalg.Product(u, out, part, c.Slice(j, j+part.Cols, 0, c.Cols))
		})
		return nil
	})
}

// project removes from w its part Q·c within the basis, and returns c.
func (q basis) project(ctx context.Context, w linalg.Dense) (linalg.Dense, error) {
	c, err := q.dots(ctx, w)
	if err != nil {
		return linalg.Dense{}, err
	}
	return c, q.combine(ctx, linalg.Subtract, w, c)
}

// remainder describes a block w that was just projected off a basis.
type remainder struct {
	removed linalg.Dense // Qᵀ·w before that: the coefficients of what it lost
	gram    linalg.Dense // wᵀ·w
}

// split projects w off the basis and describes what is left.
func (q basis) split(ctx context.Context, w linalg.Dense) (remainder, error) {
	removed, err := q.project(ctx, w)
	if err != nil {
		return remainder{}, err
	}
	gram, err := basis{w}.dots(ctx, w)
	return remainder{removed, gram}, err
}

// Orthonormalize replaces the columns of w, whose rows are padded, by what the Gram–Schmidt
// process makes of them. A column that depends on the earlier ones gets some new direction.
func Orthonormalize(ctx context.Context, w linalg.Dense, key random.Key) error {
	return basis{}.orthonormalize(ctx, w, key)
}

// orthonormalize is Orthonormalize for columns that follow those of the basis.
func (q basis) orthonormalize(ctx context.Context, w linalg.Dense, key random.Key) error {
	rest, err := q.split(ctx, w)
	if err != nil {
		return err
	}
	return q.normalize(ctx, w, rest, key)
}

// normalize is orthonormalize after its first split.
//
// It replaces w by w·R⁻¹, where R is the Cholesky factor of wᵀ·w. That magnifies the
// rounding errors of the projection and of wᵀ·w, so it goes round again until R⁻¹ is small.
// A column with nothing new in it ends up as magnified rounding error, which is as good a
// direction as any. If even that is lacking, it is drawn at random.
func (q basis) normalize(
	ctx context.Context, w linalg.Dense, rest remainder, key random.Key,
) error {
	// A round gains five digits, so five of them settle any column that has a direction at all,
	// and any that was just drawn.
	const patience, mostRounds = 5, 40
	for round := 1; round <= mostRounds; round++ {
		inverse, poor, err := rest.inverseFactor(ctx)
		if err != nil {
			return err
		}
		if err := multiplyInPlace(ctx, w, inverse); err != nil {
			return err
		}
		if len(poor) == 0 {
			return nil
		}
		if round%patience == 0 {
			for _, j := range poor {
				randomizeColumn(w, j, key.Sub(uint64(round)).Sub(uint64(j)))
			}
		}
		rest, err = q.split(ctx, w)
		if err != nil {
			return err
		}
	}
	return errStalled
}

// inverseFactor returns R⁻¹, and the columns of w·R⁻¹ that will not be quite orthonormal.
func (r remainder) inverseFactor(ctx context.Context) (linalg.Dense, []int, error) {
	const (
		pivotFloor   = 1e-10  // the least relative squared distance that wᵀ·w still resolves
		leastSquares = 1e-280 // a squared length below this has lost digits
		mostGrowth   = 1000   // of the squared error
		mostRemoved  = 0.1    // or the basis's own errors would grow from block to block
	)
	width := r.gram.Cols
	factor := r.gram.Clone()
	if err := linalg.Cholesky(ctx, factor, pivotFloor); err != nil {
		return linalg.Dense{}, nil, err
	}
	unresolved := make([]bool, width)
	lost := make([]float64, width) // each column's squared length within the basis
	for j := range width {
		squares := r.gram.Row(j)[j]
		// A pivot at the floor keeps R invertible, and magnifies the column for the next round.
		if factor.Row(j)[j] == 0 || squares < leastSquares {
			unresolved[j] = true
			clear(factor.Row(j))
			factor.Row(j)[j] = math.Sqrt(pivotFloor * max(squares, leastSquares))
		}
		for i := range r.removed.Rows {
			lost[j] += r.removed.Row(i)[j] * r.removed.Row(i)[j]
		}
	}
	inverse := linalg.NewPadded(width, width)
	if err := linalg.InvertUpper(ctx, inverse, factor); err != nil {
		return linalg.Dense{}, nil, err
	}

	// New column j is the old ones times column j of R⁻¹. growth is the squared size of its terms
	// before they cancel to a length of 1, and removed is that of their parts in the basis. Each
	// carries rounding errors in proportion.
	var poor []int
	for j := range width {
		var growth, removed float64
		for i := range j + 1 {
			weight := inverse.Row(i)[j] * inverse.Row(i)[j]
			growth += weight * r.gram.Row(i)[i]
			removed += weight * lost[i]
		}
		if unresolved[j] || growth > mostGrowth || removed > mostRemoved {
			poor = append(poor, j)
		}
	}
	return inverse, poor, nil
}

var runs memory.Pool[[]float64]

// multiplyInPlace replaces w by w·square.
func multiplyInPlace(ctx context.Context, w, square linalg.Dense) error {
	return parallel.Blocks(ctx, w.Rows, taskRows, func(_, lo, hi int) error {
		// A row of the product needs the whole row of w, so it is made aside and copied back.
		buf := runs.Get()
		defer runs.Put(buf)
		basis{w}.eachRun(lo, hi, func(part linalg.Dense, _, _ int) {
			product := linalg.PaddedScratch(buf, part.Rows, part.Cols)
			linalg.Product(linalg.Set, product, part, square)
			linalg.Copy(part, product)
		})
		return nil
	})
}

// randomizeColumn fills column j with uniform numbers about zero.
func randomizeColumn(w linalg.Dense, j int, key random.Key) {
	for i := range w.Rows {
		w.Row(i)[j] = key.Float64(uint64(i)) - 0.5
	}
}
