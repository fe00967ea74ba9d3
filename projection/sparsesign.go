package projection

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/sparsesign"
	"github.com/highdim-go/highdim/internal/tabulated"
)

// SparseSign is a Projector that adds each input column, with a random sign and the
// weight 1/√s, to s = max(8, ⌊√dim⌋) different output columns (to all of them if
// there are fewer). So every column counts, however wide the input, and a value
// costs s additions where [Gaussian] takes dim multiply-adds.
//
// The variance of a squared length is no larger than Gaussian's, and s is large
// enough that one chance meeting of two columns moves it by less than Gaussian's
// standard deviation. The bound of [Dimension] is proved only for Gaussian.
type SparseSign struct {
	dim int
	op  *sparsesign.Operator
}

// NewSparseSign returns the sparse sign projector to dim dimensions that the seed
// defines.
func NewSparseSign(dim int, seed uint64) (*SparseSign, error) {
	if err := checkDim(dim); err != nil {
		return nil, err
	}
	places := max(sparsesign.Nonzeros, int(math.Sqrt(float64(dim))))
	const bytesPerPlace = 24
	if err := memory.Fits("the projector", places, bytesPerPlace); err != nil {
		return nil, err
	}
	key := random.New(seed, "sparse sign projection")
	return &SparseSign{dim: dim, op: sparsesign.WithSections(dim, places, key)}, nil
}

// Dim returns the number of columns in a result.
func (p *SparseSign) Dim() int {
	if p == nil {
		return 0
	}
	return p.dim
}

// Project maps each row of x.
func (p *SparseSign) Project(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return project(ctx, p, x)
}

// ProjectVector maps one point, as Project maps a row.
func (p *SparseSign) ProjectVector(ctx context.Context, v mat.Vector) (*mat.VecDense, error) {
	return projectVector(ctx, p, v)
}

// tableUses is how often the average column must recur to repay a table of its signs.
// BenchmarkProject sets it.
const tableUses = 4

// multiply takes sparse rows to a few dimensions by way of a table of signs, if
// columns recur enough to repay it. The sums and their bits are the same.
func (p *SparseSign) multiply(
	ctx context.Context, dst linalg.Dense, x matrix.Matrix, meter *parallel.Meter,
) error {
	if x.Entries() == 0 {
		return ctx.Err()
	}
	oneStrip := p.dim <= kernel.MaxGatherCols
	if x.Form != matrix.Sparse || !oneStrip || x.Entries()/tableUses < x.Cols {
		return p.op.Project(ctx, dst, x, meter)
	}
	table := tabulated.Operator{Dim: p.dim, Entries: p.signs}
	if err := table.Multiply(ctx, dst, x, meter); err != nil {
		return err
	}
	kernel.Scale(dst.Data, p.op.Weight(), dst.Data)
	return nil
}

// signs is a tabulated.EntryFunc for all the outputs at once. It leaves out the weight, which
// float32 would round.
func (p *SparseSign) signs(dst []float32, work []float64, j, _ int) {
	clear(work)
	p.op.Spread(work, j, 1)
	kernel.Narrow(dst, 1, work)
}
