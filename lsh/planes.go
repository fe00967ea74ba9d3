package lsh

import (
	"context"
	"math"
	"sync"
	"weak"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
)

const (
	// A unit vector's values and the normal ones are scaled by these and rounded. A
	// product then leaves 32 bits only past 8 standard deviations.
	rowScale, planeScale = math.MaxInt16 - 1, 1 << 12

	maxPlaneCols = 1 << 16

	// signedShorts of rounded rows pass over each word's planes together.
	signedShorts = 1 << 16
)

// shortPlanes takes the signs of Gaussian projections of dense rows in 16-bit
// integers, which is four times as fast as float64 and the same on every processor.
type shortPlanes struct {
	words, cols, stride int
	key                 random.Key

	// The planes may outweigh a small index, so they are kept only once it has
	// hashed a query or many rows. Until then the collector may take them.
	mu    sync.Mutex
	kept  *[]int16
	spare weak.Pointer[[]int16]
}

func newShortPlanes(words, cols int, seed uint64) *shortPlanes {
	return &shortPlanes{words: words, cols: cols, stride: kernel.RoundUp(cols, kernel.Lanes), key: random.New(seed, "hyperplane signatures")}
}

// slack bounds what rounding adds to the chance that two vectors' bits differ.
//
// Rounding turns each vector by at most asin(√cols / (2·rowScale)), which adds
// that over π. The errors in a plane are independent, symmetric and at most
// 1/(2·planeScale), so by Hoeffding's inequality they move a projection, which is
// standard normal, by more than t = 3/planeScale with a chance under 2·e⁻¹⁸; and it
// lies within t of zero with a chance under 0.8·t. The last term covers those
// small chances, clipping and overflow at 8 standard deviations, and the scores' own
// rounding.
func (p *shortPlanes) slack() float64 {
	return 2*(math.Asin(math.Sqrt(float64(p.cols))/(2*rowScale))/math.Pi+0.8*3/planeScale) + 1e-6
}

func (p *shortPlanes) cost(entries float64) float64 { return 100 + entries*(0.4+0.3*float64(p.words)) }

// planes returns the planes of each word in turn, as kernel.Signs takes them.
func (p *shortPlanes) planes(keep bool) []int16 {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := p.kept
	if all == nil {
		if all = p.spare.Value(); all == nil {
			all = new(p.generate())
			p.spare = weak.Make(all)
		}
		if keep {
			p.kept = all
		}
	}
	return *all
}

func (p *shortPlanes) generate() []int16 {
	all := make([]int16, p.words*64*p.stride)
	normals := make([]float64, 64*p.words)
	for j := range p.cols {
		p.key.Sub(uint64(j)).Normals(normals, 0)
		for b, v := range normals {
			rounded := int32(v*planeScale+(1<<20+0.5)) - 1<<20
			all[(b/64*p.stride+j&^1)*64+b%64*2+j%2] = int16(max(-math.MaxInt16, min(rounded, math.MaxInt16)))
		}
	}
	return all
}

// planeScratch is the memory for signing one run of rows.
type planeScratch struct {
	shorts []int16
	wide   []float64
}

var planeScratches memory.Pool[planeScratch]

// run returns how many rows are signed together.
func (p *shortPlanes) run() int {
	return kernel.RoundUp(min(signedShorts/p.stride+1, 512), kernel.SignRows)
}

// Sign implements hasher.
func (p *shortPlanes) Sign(ctx context.Context, rows *matrix.Matrix, sigs []uint64) error {
	planes := p.planes(rows.Rows >= 1024*p.words)
	return parallel.Blocks(ctx, rows.Rows, p.run(), func(_, lo, hi int) error {
		p.signRun(planes, sigs[lo*p.words:], hi-lo, func(i int, buf *[]float64) matrix.Row { return rows.Row(lo+i, buf) })
		return nil
	})
}

func (p *shortPlanes) signRows(ctx context.Context, rows []matrix.Row, sigs []uint64) error {
	planes, run := p.planes(true), p.run()
	for lo := 0; lo < len(rows) && ctx.Err() == nil; lo += run {
		p.signRun(planes, sigs[lo*p.words:], min(run, len(rows)-lo), func(i int, _ *[]float64) matrix.Row { return rows[lo+i] })
	}
	return ctx.Err()
}

func (p *shortPlanes) signRun(planes []int16, sigs []uint64, n int, row func(i int, buf *[]float64) matrix.Row) {
	s := planeScratches.Get()
	defer planeScratches.Put(s)
	shorts := memory.Sized(&s.shorts, n*p.stride)
	for i := range n {
		r := row(i, &s.wide)
		size := kernel.Dot(r.Val, r.Val)
		if !(size > 1e-200 && size < 1e200) {
			r = metric.IntoRange(r)
			size = max(kernel.Dot(r.Val, r.Val), 1e-300)
		}
		kernel.RoundShorts(shorts[i*p.stride:], r.Val, rowScale/math.Sqrt(size))
	}
	for w := range p.words {
		kernel.Signs(sigs[w:], p.words, shorts, p.stride, planes[w*64*p.stride:])
	}
}
