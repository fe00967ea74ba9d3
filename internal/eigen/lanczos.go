package eigen

// The block Lanczos method, from a random block (Golub and Underwood, 1977; Musco and Musco,
// 2015). Each step multiplies the newest block of an orthonormal basis Q by A, and makes the
// result the next block. The eigenpairs (θ, y) of the small matrix T = Qᵀ·A·Q give the
// approximations (θ, Q·y). Unlike the power method it keeps every block, so on a slowly
// decaying spectrum it needs several times fewer products for the same accuracy.
//
// Each block is orthogonalized against the whole basis. Otherwise rounding would bring back
// copies of the eigenvectors that have converged.

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/random"
)

const (
	// Resolution is the least share of the largest eigenvalue that Largest returns. Rounding
	// leaves ten digits of such a value.
	Resolution = 1e-6

	// leastDepth is how many blocks the basis needs before Tolerance applies. A small residual
	// only shows that some eigenvalue is near; it takes a polynomial of some degree to bring
	// out one that stands a little above a crowd.
	leastDepth = 12
)

// Problem is a symmetric matrix A without negative eigenvalues, known through its products.
// Its norm must lie within 1e±100, or be 0. All blocks have padded rows.
type Problem struct {
	Dim int // the order of A

	// Mul sets dst to A·v.
	Mul func(ctx context.Context, dst, v linalg.Dense) error

	// Start fills a block of zeros with random vectors.
	Start func(dst linalg.Dense)

	// Key gives more random vectors if the products have nothing new to add.
	Key random.Key

	// Tolerance bounds the root mean square of the pairs' residuals ‖A·z − θ·z‖ / θ.
	// The error of θ is about as large on a flat spectrum, and otherwise far smaller. With 0,
	// only rounding error is accepted.
	Tolerance float64

	// Found holds eigenvectors to leave out, and Norm the largest of their eigenvalues. Smaller
	// ones can be found only if Mul's error is that of a product with each factor of Bᵀ·B.
	Found []linalg.Dense
	Norm  float64
}

// Largest returns the k largest eigenvalues in descending order, with a unit eigenvector for
// each as a column. It stops short of those below Resolution times the first, or not positive.
// The basis, which is most of its memory, typically grows to 3k + 200 vectors.
func (p Problem) Largest(ctx context.Context, k int) ([]float64, linalg.Dense, error) {
	// A narrow block reaches a higher degree with the same number of products, and a wide one
	// makes better use of the processor. BenchmarkFit in package svd sets the widths.
	width := 16
	if k <= 16 {
		width = 8
	} else if k > 256 {
		width = 32
	}
	values, vectors, err := p.lanczos(ctx, k, width)
	// A block of k vectors sees every copy that could be among the k largest.
	if err == nil && p.mayHideCopies(values, k, width) {
		return p.lanczos(ctx, k, linalg.Padded(k))
	}
	return values, vectors, err
}

// mayHideCopies reports whether an eigenvalue may be repeated more often than it was found.
// A block sees no more copies of one than it has vectors.
func (p Problem) mayHideCopies(values []float64, k, width int) bool {
	// Values that differ by more are told apart long before the iteration ends.
	const alike = 1e-3
	for i := 0; i+width <= len(values); i++ {
		// More copies would matter only if they took the place of smaller values.
		crowded := values[i+width-1] > (1-alike)*values[i]
		displaces := len(values) < k || values[k-1] < (1-1e-12-p.Tolerance)*values[i+width-1]
		if width < k && crowded && displaces {
			return true
		}
	}
	return false
}

// lanczos is Largest with blocks of the given width.
func (p Problem) lanczos(ctx context.Context, k, width int) ([]float64, linalg.Dense, error) {
	// The basis can grow only within the space that is orthogonal to the vectors found.
	room := p.Dim - basis(p.Found).size()
	nextCheck := 5*k/2 + width // few problems converge with fewer vectors
	if room < nextCheck+4*width {
		return p.direct(ctx, k)
	}
	space := krylov{Problem: p, width: width}
	if err := space.start(ctx); err != nil {
		return nil, linalg.Dense{}, err
	}
	// Each step multiplies the newest block, checks for convergence now and then, and makes what is
	// new in the product the next block.
	for {
		next, rest, err := space.multiply(ctx)
		if err != nil {
			return nil, linalg.Dense{}, err
		}
		size := space.blocks.size()
		if size >= nextCheck {
			t, err := Tridiagonalize(ctx, space.projected())
			if err != nil {
				return nil, linalg.Dense{}, err
			}
			done, err := space.converged(ctx, t, rest.gram, k)
			if err != nil {
				return nil, linalg.Dense{}, err
			}
			if done {
				return space.ritzPairs(ctx, t, k)
			}
			nextCheck = size + size/10 // a check takes O(size³) time
		}
		if size+width > room {
			return p.direct(ctx, k)
		}
		if err := space.all().normalize(ctx, next, rest, p.Key.Sub(uint64(size))); err != nil {
			return nil, linalg.Dense{}, err
		}
		space.blocks = append(space.blocks, next)
	}
}

// krylov is the basis so far, and T.
type krylov struct {
	Problem
	width   int            // of a block
	blocks  basis          // Q
	columns []linalg.Dense // for each block, its columns of T down to the diagonal
}

// all returns every vector that a new block must be orthogonal to.
func (s *krylov) all() basis { return slices.Concat(s.Found, s.blocks) }

// newBlock returns a block of zeros, if the whole basis still fits in memory with it.
func (s *krylov) newBlock() (linalg.Dense, error) {
	vectors := s.all().size() + s.width
	if err := memory.Fits("the basis of the decomposition", s.Dim, vectors, 8); err != nil {
		return linalg.Dense{}, err
	}
	return linalg.NewPadded(s.Dim, s.width), nil
}

// start makes the first block.
func (s *krylov) start(ctx context.Context) error {
	first, err := s.newBlock()
	if err != nil {
		return err
	}
	s.Start(first)
	s.blocks = basis{first}
	return basis(s.Found).orthonormalize(ctx, first, s.Key.Sub(0))
}

// multiply returns the part of A times the newest block that lies outside the basis. The part
// inside is that block's columns of T.
func (s *krylov) multiply(ctx context.Context) (linalg.Dense, remainder, error) {
	w, err := s.newBlock()
	if err != nil {
		return linalg.Dense{}, remainder{}, err
	}
	if err := s.Mul(ctx, w, s.blocks[len(s.blocks)-1]); err != nil {
		return linalg.Dense{}, remainder{}, err
	}
	// In exact arithmetic w has a part only in the last two blocks. With that gone, one pass
	// over the whole basis is enough.
	near, err := s.blocks[max(0, len(s.blocks)-2):].project(ctx, w)
	if err != nil {
		return linalg.Dense{}, remainder{}, err
	}
	rest, err := s.all().split(ctx, w)
	if err != nil {
		return linalg.Dense{}, remainder{}, err
	}
	// The two projections together are Qᵀ·A·block. The rows for the vectors found are no part of
	// T.
	column := rest.removed.Slice(basis(s.Found).size(), rest.removed.Rows, 0, s.width).Clone()
	for i := range near.Rows {
		linalg.Axpy(1, near.Row(i), column.Row(column.Rows-near.Rows+i))
	}
	s.columns = append(s.columns, column)
	return w, rest, nil
}

// projected returns the upper triangle of T.
func (s *krylov) projected() linalg.Dense {
	size := s.blocks.size()
	t := linalg.New(size, size)
	for j, column := range s.columns {
		linalg.Copy(t.Slice(0, size, j*s.width, size), column)
	}
	return t
}

// converged reports whether the k largest pairs are accurate enough. With w the newest
// product's part outside the basis, and gram = wᵀ·w, the residual of (θ, Q·y) is w times the
// last entries of y. So only those entries are computed.
func (s *krylov) converged(
	ctx context.Context, t *Tridiagonal, gram linalg.Dense, k int,
) (bool, error) {
	size := len(t.Diag)
	// Unit vectors for the last entries, taken to the tridiagonal's basis. Their products with its
	// eigenvectors are those entries of each y.
	last := linalg.New(s.width, size)
	for i := range s.width {
		last.Row(i)[size-s.width+i] = 1
	}
	if err := t.MulQT(ctx, last); err != nil {
		return false, err
	}
	values, ends, err := t.diagonalize(ctx, last.T(), k)
	if err != nil {
		return false, err
	}

	top := max(0, values[0])
	// A product with Bᵀ·B errs by about ε·‖B‖·‖B·v‖, so a residual below that is as
	// small as it can get.
	rounding := 100 * roundoff * math.Sqrt(top) * math.Sqrt(max(top, s.Norm))
	tolerance := s.Tolerance
	if len(s.blocks) < leastDepth {
		tolerance = 0
	}
	values = resolved(values)
	total := 0.0
	for i, value := range values {
		y := ends.Row(i)
		// ‖w·y‖² is yᵀ·gram·y.
		squares := 0.0
		for j, weight := range y {
			squares += weight * linalg.Dot(gram.Row(j), y)
		}
		residual := math.Sqrt(max(0, squares))
		if residual > rounding {
			total += (residual / value) * (residual / value)
		}
	}
	return total <= tolerance*tolerance*float64(len(values)), nil
}

// resolved returns the descending values down to the last that Largest may return.
func resolved(values []float64) []float64 {
	for i, value := range values {
		if value <= Resolution*max(0, values[0]) {
			return values[:i]
		}
	}
	return values
}

// ritzPairs returns θ and Q·y for T's largest eigenpairs.
func (s *krylov) ritzPairs(
	ctx context.Context, t *Tridiagonal, k int,
) ([]float64, linalg.Dense, error) {
	values, rows, err := t.largest(ctx, k)
	if err != nil {
		return nil, linalg.Dense{}, err
	}
	values = resolved(values)
	vectors := linalg.NewPadded(s.Dim, len(values))
	return values, vectors, s.blocks.combine(ctx, linalg.Add, vectors, asColumns(rows, len(values)))
}

// asColumns returns the first rows of a matrix as a block.
func asColumns(rows linalg.Dense, count int) linalg.Dense {
	block := linalg.NewPadded(rows.Cols, count)
	linalg.Transpose(block, rows.Slice(0, count, 0, rows.Cols))
	return block
}

// direct is Largest for a matrix that a basis would nearly fill. It writes out P·A·P, where P
// projects off the vectors already found, and decomposes that.
func (p Problem) direct(ctx context.Context, k int) ([]float64, linalg.Dense, error) {
	const width = 32 // Mul's own workspace grows with it
	if err := memory.Fits("the matrix to decompose", p.Dim, p.Dim, 8); err != nil {
		return nil, linalg.Dense{}, err
	}
	found := basis(p.Found)
	a := linalg.New(p.Dim, p.Dim)
	// Each round writes some columns, as the images of unit vectors.
	for first := 0; first < p.Dim; first += width {
		count := min(width, p.Dim-first)
		units, image := linalg.NewPadded(p.Dim, count), linalg.NewPadded(p.Dim, count)
		for j := range count {
			units.Row(first + j)[j] = 1
		}
		if _, err := found.project(ctx, units); err != nil {
			return nil, linalg.Dense{}, err
		}
		if err := p.Mul(ctx, image, units); err != nil {
			return nil, linalg.Dense{}, err
		}
		if _, err := found.project(ctx, image); err != nil {
			return nil, linalg.Dense{}, err
		}
		linalg.Copy(a.Slice(0, p.Dim, first, p.Dim), image)
	}
	values, rows, err := Symmetric(ctx, a, k)
	if err != nil {
		return nil, linalg.Dense{}, err
	}
	values = resolved(values)
	vectors := asColumns(rows, len(values))
	if len(found) == 0 || len(values) == 0 {
		return values, vectors, nil
	}
	// To P·A·P the vectors found are null vectors, and rounding mixes in a little of them.
	return values, vectors, found.orthonormalize(ctx, vectors, p.Key)
}
