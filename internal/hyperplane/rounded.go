// Package hyperplane signs rows by the side of random hyperplanes that they lie on. Two vectors at
// an angle θ differ in each bit with probability θ/π (Charikar, 2002).
//
// [Rounded] is for dense rows, and [Gaussian] for any rows and any number of bits. They have
// different hyperplanes. Both give a zero row a signature of zeros.
package hyperplane

import (
	"context"
	"math"
	"sync"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

const (
	// MaxRoundedCols is the widest row that Rounded takes. Its planes then have up to 64 MiB.
	MaxRoundedCols = 1 << 16

	// A unit vector's values and the normal ones are scaled by these and rounded. A product then
	// leaves 32 bits only past 8 standard deviations.
	rowScale, planeScale = math.MaxInt16 - 1, 1 << 12

	// A run of rows stays in the cache while it passes over the planes of each word.
	runValues, maxRunRows = 1 << 16, 512
)

// Rounded projects dense rows in 16-bit integers, which is four times as fast as float64 and the
// same on every processor.
type Rounded struct {
	words, cols int
	stride      int // cols, padded for the kernel
	key         random.Key

	// planes returns those of each word in turn, as kernel.Signs takes them. They are made when
	// first needed, so that opening an index does not wait for them.
	planes func() []int16
}

// NewRounded returns the 64·words hyperplanes that a seed defines for rows of cols values.
func NewRounded(words, cols int, seed uint64) (*Rounded, error) {
	if err := memory.Fits("the hyperplanes", 64*words, cols, 2); err != nil {
		return nil, err
	}
	p := &Rounded{
		words:  words,
		cols:   cols,
		stride: kernel.RoundUp(cols, kernel.Lanes),
		key:    random.New(seed, "hyperplane signatures"),
	}
	p.planes = sync.OnceValue(p.generate)
	return p, nil
}

// generate makes the planes. Each column draws its value in every plane from a stream of its own.
func (p *Rounded) generate() []int16 {
	const offset = 1 << 20 // makes a value positive, so that truncation rounds it down
	planes := make([]int16, p.words*64*p.stride)
	normals := make([]float64, 64*p.words)
	for j := range p.cols {
		p.key.Sub(uint64(j)).Normals(normals, 0)
		for bit, v := range normals {
			rounded := int32(v*planeScale+(offset+0.5)) - offset
			// Within a word, each pair of columns has its two values for one plane after another.
			pair := (bit/64*p.stride + j&^1) * 64
			planes[pair+bit%64*2+j%2] = int16(max(-math.MaxInt16, min(rounded, math.MaxInt16)))
		}
	}
	return planes
}

// Words returns the length of a signature.
func (p *Rounded) Words() int { return p.words }

// Slack bounds what rounding adds to the probability that two vectors' bits differ.
//
// Rounding turns each vector by at most asin(√cols / (2·rowScale)), which adds that over π. The
// errors in a plane are independent, symmetric and at most 1/(2·planeScale). So by Hoeffding's
// inequality they move a projection, which is standard normal, by more than t = 3/planeScale with a
// probability under 2·e⁻¹⁸; and it lies within t of zero with a probability under 0.8·t. The
// last term covers those small risks, clipping and overflow at 8 standard deviations, and the
// scores' own rounding.
func (p *Rounded) Slack() float64 {
	turn := math.Asin(math.Sqrt(float64(p.cols)) / (2 * rowScale))
	return 2*(turn/math.Pi+0.8*3/planeScale) + 1e-6
}

// Cost estimates the nanoseconds to sign a row with so many values. The cases lsh/build-* of
// internal/compare set it.
func (p *Rounded) Cost(entries float64) float64 { return 100 + entries*(0.4+0.3*float64(p.words)) }

// runRows returns how many rows are signed together.
func (p *Rounded) runRows() int {
	return kernel.RoundUp(min(runValues/p.stride+1, maxRunRows), kernel.SignRows)
}

// Sign writes the signatures of checked rows, one after another, on the pool.
func (p *Rounded) Sign(ctx context.Context, rows *matrix.Matrix, signatures []uint64) error {
	return parallel.Blocks(ctx, rows.Rows, p.runRows(), func(_, lo, hi int) error {
		p.signRun(signatures[lo*p.words:], hi-lo, func(i int, buf *[]float64) matrix.Row {
			return rows.Row(lo+i, buf)
		})
		return nil
	})
}

// SignRows is Sign on the calling goroutine. It does not allocate.
func (p *Rounded) SignRows(ctx context.Context, rows []matrix.Row, signatures []uint64) error {
	for lo := 0; lo < len(rows) && ctx.Err() == nil; lo += p.runRows() {
		n := min(p.runRows(), len(rows)-lo)
		p.signRun(signatures[lo*p.words:], n, func(i int, _ *[]float64) matrix.Row {
			return rows[lo+i]
		})
	}
	return ctx.Err()
}

// runScratch is the memory for signing one run of rows.
type runScratch struct {
	rounded []int16
	widened []float64
}

var runScratches memory.Pool[runScratch]

// signRun signs the n rows that row gives.
func (p *Rounded) signRun(signatures []uint64, n int, row func(int, *[]float64) matrix.Row) {
	s := runScratches.Get()
	defer runScratches.Put(s)
	rounded := memory.Sized(&s.rounded, n*p.stride)
	for i := range n {
		r := row(i, &s.widened)
		// Only the direction counts, so each row is scaled to the length rowScale before it is rounded.
		squares := kernel.Dot(r.Val, r.Val)
		if !(squares > 1e-200 && squares < 1e200) {
			r = metric.IntoRange(r)
			squares = max(kernel.Dot(r.Val, r.Val), 1e-300) // a zero row must stay zero
		}
		kernel.RoundShorts(rounded[i*p.stride:], r.Val, rowScale/math.Sqrt(squares))
	}
	planes := p.planes()
	for word := range p.words {
		kernel.Signs(signatures[word:], p.words, rounded, p.stride, planes[word*64*p.stride:])
	}
}
