package penalty

// Let W·Wᵀ be the inverse of a matrix that has the penalty λ₀ on its diagonal, and W′ the
// rows of W that are penalized. Under the penalty λ the inverse is
//
//	W·(I + δ·B)⁻¹·Wᵀ,  where B = λ₀·W′ᵀ·W′ and δ = λ/λ₀ − 1.
//
// With B = Q·T·Qᵀ for a tridiagonal T, and I + δ·T = L·D·Lᵀ for a bidiagonal L, the
// whitener under λ is W·Q·L⁻ᵀ·D^(-1/2).
//
// B's eigenvalues lie in [0, 1] whatever the columns' units, and I + δ·B has an error of
// ε·δ·‖B‖. Eigenvalues of the Gram matrix would lose every short column to the longest.

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/eigen"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
)

// mostGrowth is the largest δ·‖B‖ that one factorization serves, which keeps about ten
// digits.
const mostGrowth = 2e6

// path is the whiteners under some penalties.
type path struct {
	basis linalg.Dense       // W·Q
	t     *eigen.Tridiagonal // T, with Q as its reflections
	ldls  []ldl              // one for each penalty within reach
}

// ldl is L and D for one penalty.
type ldl struct {
	below    []float64 // below[k] is L's entry left of the diagonal in row k; below[0] is 0
	inverses []float64 // of D
}

// newPath takes a factor under the first of some ascending penalties, and as many of them as it
// serves: at least that one.
//
// It takes O(m³) time for a factor of order m. Eigenvectors would serve as well as T does, at
// several times the cost.
func newPath(ctx context.Context, f *factor.Factor, penalties []float64) (*path, error) {
	w, err := f.Whitener()
	if err != nil {
		return nil, err
	}
	p := &path{basis: w}
	if f.Rank == 0 { // there are no columns, so every penalty gives the same
		p.ldls = make([]ldl, len(penalties))
		return p, nil
	}
	b, err := penalizedGram(ctx, f, w, penalties[0])
	if err != nil {
		return nil, err
	}
	p.t, err = eigen.Tridiagonalize(ctx, b)
	if err != nil {
		return nil, err
	}
	if err := p.t.MulQT(ctx, p.basis); err != nil {
		return nil, err
	}
	// Where the penalty is lost in rounding, W leaves out columns that a larger one would need.
	if f.Rank < len(f.Order) {
		penalties = penalties[:1]
	}
	norm := kernel.MaxAbs(p.t.Diag) + kernel.MaxAbs(p.t.Off) // within a factor of 2
	for _, penalty := range penalties {
		delta := (penalty - penalties[0]) / penalties[0]
		if !(delta*norm <= mostGrowth) {
			break
		}
		p.ldls = append(p.ldls, newLDL(p.t, 1, delta))
	}
	return p, nil
}

// penalizedGram returns the upper triangle of B.
func penalizedGram(
	ctx context.Context, f *factor.Factor, w linalg.Dense, penalty float64,
) (linalg.Dense, error) {
	b := linalg.New(f.Rank, f.Rank)
	var block linalg.Block
	var buf []float64
	// In the order of the basis W is upper triangular, so each run of rows starts further right.
	for lo := f.Fixed; lo < f.Rank; lo += linalg.GramRows {
		rows := linalg.Scratch(&buf, min(linalg.GramRows, f.Rank-lo), f.Rank-lo)
		for k := range rows.Rows {
			kernel.Scale(rows.Row(k), math.Sqrt(penalty), w.Row(f.Order[lo+k])[lo:])
		}
		block.Reset(rows.Rows, rows.Cols)
		block.Set(0, 0, rows)
		if err := block.Gram(ctx, linalg.Add, b.Slice(lo, f.Rank, lo, f.Rank)); err != nil {
			return b, err
		}
	}
	return b, nil
}

// newLDL factors shift·I + δ·T.
//
// That needs no pivoting if the matrix is positive definite, as I + δ·T is. Otherwise some entry
// of D is not positive.
func newLDL(t *eigen.Tridiagonal, shift, delta float64) ldl {
	s := ldl{below: make([]float64, len(t.Diag)), inverses: make([]float64, len(t.Diag))}
	for k, diagonal := range t.Diag {
		pivot := shift + delta*diagonal
		if k > 0 {
			off := delta * t.Off[k-1]
			s.below[k] = off * s.inverses[k-1]
			pivot -= s.below[k] * off
		}
		s.inverses[k] = 1 / pivot
	}
	return s
}

// whiten replaces c by D^(-1/2)·L⁻¹·c.
//
// The whitener under the penalty takes a row a to what this makes of a·basis.
func (s ldl) whiten(c []float64) {
	previous := 0.0
	for k, v := range c {
		previous = v - s.below[k]*previous
		c[k] = previous * math.Sqrt(s.inverses[k])
	}
}

// unwhiten replaces c by L⁻ᵀ·D^(-1/2)·c. After whiten, that completes (I + δ·T)⁻¹·c.
func (s ldl) unwhiten(c []float64) {
	carried := 0.0
	for k := len(c) - 1; k >= 0; k-- {
		c[k] = c[k]*math.Sqrt(s.inverses[k]) - carried
		carried = s.below[k] * c[k]
	}
}

// norms sets dst to the squared length that whiten would give each row of z.
//
// For rows of a design times the basis, those are their leverages. For the basis itself they
// are the diagonal of the inverse.
func (s ldl) norms(dst []float64, z linalg.Dense) {
	// Each row is one chain of dependent operations, so four go side by side. A short last
	// group repeats its last row.
	last := z.Rows - 1
	inverses := s.inverses[:len(s.below)]
	for i := 0; i <= last; i += 4 {
		z0 := z.Row(i)[:len(s.below)]
		z1 := z.Row(min(i+1, last))[:len(s.below)]
		z2 := z.Row(min(i+2, last))[:len(s.below)]
		z3 := z.Row(min(i+3, last))[:len(s.below)]
		var w0, w1, w2, w3, sum0, sum1, sum2, sum3 float64
		for k, below := range s.below {
			w0 = z0[k] - below*w0
			w1 = z1[k] - below*w1
			w2 = z2[k] - below*w2
			w3 = z3[k] - below*w3
			sum0 += w0 * w0 * inverses[k]
			sum1 += w1 * w1 * inverses[k]
			sum2 += w2 * w2 * inverses[k]
			sum3 += w3 * w3 * inverses[k]
		}
		copy(dst[i:z.Rows], []float64{sum0, sum1, sum2, sum3})
	}
}
