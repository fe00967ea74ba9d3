package eigen

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// roundoff is the unit roundoff of float64.
const roundoff = 0x1p-53

// errStalled would take a matrix that is not finite, as the QR iteration with Wilkinson's
// shift always converges.
var errStalled = errors.New("the eigenvalues did not converge")

// Symmetric returns the k largest eigenvalues of a finite symmetric matrix in descending
// order, and a unit eigenvector for each as a row. It reads the upper triangle of a and uses
// a up. It takes O(n³) time.
func Symmetric(ctx context.Context, a linalg.Dense, k int) ([]float64, linalg.Dense, error) {
	t, err := Tridiagonalize(ctx, a)
	if err != nil {
		return nil, linalg.Dense{}, err
	}
	return t.largest(ctx, k)
}

// largest is the rest of Symmetric.
func (t *Tridiagonal) largest(ctx context.Context, k int) ([]float64, linalg.Dense, error) {
	n := len(t.Diag)
	if err := memory.Fits("the eigenvectors", 3, n, n, 8); err != nil {
		return nil, linalg.Dense{}, err
	}
	// With the identity for b, the rows are T's eigenvectors. Q takes them to A's.
	values, vectors, err := t.diagonalize(ctx, identity(n), k)
	if err != nil {
		return nil, linalg.Dense{}, err
	}
	return values, vectors, t.MulQ(ctx, vectors)
}

// diagonalize returns T's k largest eigenvalues in descending order, and for the unit
// eigenvector z of each the row zᵀ·b. The time is O(n²) for each column of b.
func (t *Tridiagonal) diagonalize(
	ctx context.Context, b linalg.Dense, k int,
) ([]float64, linalg.Dense, error) {
	n := len(t.Diag)
	// The rotations run down narrow strips of b, so each strip is stored in one piece.
	strips := make([]linalg.Dense, linalg.CeilDiv(b.Cols, kernel.GivensCols))
	columnsOf := func(m linalg.Dense, strip int) linalg.Dense {
		first := strip * kernel.GivensCols
		return m.Slice(0, m.Rows, first, min(m.Cols, first+kernel.GivensCols))
	}
	for s := range strips {
		strips[s] = linalg.NewPadded(n, kernel.GivensCols)
		linalg.Copy(strips[s], columnsOf(b, s))
	}
	qr := iteration{diag: slices.Clone(t.Diag), off: slices.Clone(t.Off), strips: strips}
	if err := qr.run(ctx); err != nil {
		return nil, linalg.Dense{}, err
	}

	// The iteration leaves the eigenvalues in no order, each with its row of the strips.
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(qr.diag[j], qr.diag[i]) })
	values := make([]float64, k)
	rows := linalg.New(k, b.Cols)
	for rank, i := range order[:k] {
		values[rank] = qr.diag[i]
		for s, strip := range strips {
			copy(columnsOf(rows, s).Row(rank), strip.Row(i))
		}
	}
	return values, rows, nil
}

// iteration is the implicit QR iteration on a tridiagonal matrix (Golub and Van Loan,
// Matrix Computations, section 8.3). It rotates the rows of the strips along with the
// matrix's, many sweeps at a time so that a strip stays in the cache.
type iteration struct {
	diag, off []float64      // the matrix, whose off-diagonal the sweeps take to zero
	strips    []linalg.Dense // each with a row for each of the matrix's

	pending  []sweep   // not yet applied to the strips
	cos, sin []float64 // of their rotations, in order
}

// sweep is the rotations of rows i and i + 1, for i in [lo, hi).
type sweep struct{ lo, hi int }

// pendingRotations is how many are applied at once. BenchmarkSymmetric sets it.
const pendingRotations = 1 << 14

// run leaves the eigenvalues on the diagonal.
func (q *iteration) run(ctx context.Context) error {
	norm := max(kernel.MaxAbs(q.diag), kernel.MaxAbs(q.off))
	if norm == 0 {
		return nil
	}
	// At a norm of 1, squares can neither overflow nor underflow to any effect.
	kernel.Divide(q.diag, norm)
	kernel.Divide(q.off, norm)
	defer kernel.Scale(q.diag, norm, q.diag)

	sweepsLeft := 30 * len(q.diag) // an eigenvalue takes about two
	for hi := len(q.diag) - 1; hi > 0; {
		// Rows lo to hi are the last block that no negligible entry splits.
		lo := hi
		for lo > 0 && math.Abs(q.off[lo-1]) > roundoff {
			lo--
		}
		// diag[hi] has split off, and is an eigenvalue.
		if lo == hi {
			hi--
			continue
		}
		if sweepsLeft == 0 {
			return errStalled
		}
		sweepsLeft--
		q.sweep(lo, hi)
		if len(q.cos) >= pendingRotations {
			if err := q.flush(ctx); err != nil {
				return err
			}
		}
	}
	return q.flush(ctx)
}

// sweep does one QR step on rows lo to hi. The first rotation is that of the shifted matrix,
// and makes a bulge outside the three diagonals, which the others chase off the end.
func (q *iteration) sweep(lo, hi int) {
	d, e := q.diag, q.off
	// Wilkinson's shift: the eigenvalue of the last 2 × 2 block that is nearer to d[hi].
	half := (d[hi-1] - d[hi]) / 2
	shift := d[hi] - e[hi-1]*e[hi-1]/(half+math.Copysign(math.Hypot(half, e[hi-1]), half))

	pivot, bulge := d[lo]-shift, e[lo]
	for i := lo; i < hi; i++ {
		// The rotation (c, s) takes (pivot, bulge) to (length, 0).
		length := math.Sqrt(pivot*pivot + bulge*bulge)
		c, s := 1.0, 0.0
		if length > 1e-150 { // below that the squares have lost digits, and nothing is left to do
			c, s = pivot/length, bulge/length
		}
		if i > lo {
			e[i-1] = length
		}
		// Rotate the 2 × 2 block at i from both sides. Its trace stays.
		r := s*(d[i+1]-d[i]) + 2*c*e[i]
		d[i] += s * r
		d[i+1] -= s * r
		e[i] = c*r - e[i]
		// It also mixes in the next row's entry, which makes the next bulge.
		if i+1 < hi {
			pivot, bulge = e[i], s*e[i+1]
			e[i+1] *= c
		}
		q.cos = append(q.cos, c)
		q.sin = append(q.sin, s)
	}
	q.pending = append(q.pending, sweep{lo, hi})
}

// flush applies the pending sweeps to the strips.
func (q *iteration) flush(ctx context.Context) error {
	err := parallel.For(ctx, len(q.strips), func(_, s int) error {
		strip, cos, sin := q.strips[s], q.cos, q.sin
		for _, rows := range q.pending {
			count := rows.hi - rows.lo
			kernel.Givens(strip.Data[rows.lo*strip.Stride:], strip.Stride, cos[:count], sin[:count])
			cos, sin = cos[count:], sin[count:]
		}
		return nil
	})
	q.pending = q.pending[:0]
	q.cos, q.sin = q.cos[:0], q.sin[:0]
	return err
}
