package index

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// codes shortlists dense rows by copies of them that are rounded to bytes.
//
// Let b be a row less the segment's centre, and a the query less the centre;
// for Cosine both are made unit vectors first, and for Dot a is the query itself.
// The score rises with the key
//
//	a·b + bias + shift
//
// which is the cosine (bias −‖b‖²/2, shift 1 − ‖a‖²/2), minus half the squared
// distance (bias −‖b‖²/2, shift −‖a‖²/2) or the dot product (shift a·centre).
// With ã and b̃ the rounded vectors, Cauchy–Schwarz gives
//
//	|a·b − ã·b̃| ≤ ‖a‖‖b − b̃‖ + ‖a − ã‖‖b̃‖.
//
// For Jaccard, rows and queries are rounded to one common unit, and Σmin moves
// up by at most what rounding took off the two, and down by what it added.
//
// Every factor is padded by slop, eight times the relative error of the few
// float32 operations that combine them, which also covers float64's rounding in
// the exact score.
type codes struct {
	centre     []float64
	centreNorm float64
	unit       float64 // Jaccard only
	stride     int
	bytes      []byte
	bounds     []kernel.CodeBound // padded to whole tiles; Bias is -Inf for outliers
	outliers
}

const (
	maxCodeCols = 1 << 16 // sums of more could overflow an int32
	slop        = 0x1p-19
	tiny        = 1e-30 // covers underflow in float32
	huge        = 1e15  // the largest norm whose products float32 holds
)

var leftOut = kernel.CodeBound{Bias: float32(math.Inf(-1))}

// coder holds the buffers for rounding one vector.
type coder struct {
	centred, wide []float64
	bytes         []byte
}

var coders parallel.Pool[coder]

func buildCodes(ctx context.Context, kind metric.Kind, seg *Segment) (*codes, error) {
	n, cols := len(seg.IDs), seg.Rows.Cols
	padded := kernel.RoundUp(n, kernel.CodeRows)
	c := &codes{stride: kernel.RoundUp(cols, 4), bounds: make([]kernel.CodeBound, padded)}
	c.bytes = matrix.Make[byte](padded*c.stride + 64)
	c.fit(kind, seg)
	err := parallel.Blocks(ctx, n, seg.Rows.RowsFor(1<<16), func(_, lo, hi int) error {
		buf := coders.Get()
		defer coders.Put(buf)
		parallel.Sized(&buf.bytes, kernel.RoundUp(cols, 64))
		for slot := lo; slot < hi; slot++ {
			x := seg.point(slot, &buf.wide)
			c.bounds[slot] = c.encode(kind, &x, buf)
			copy(c.bytes[slot*c.stride:], buf.bytes[:c.stride])
		}
		return nil
	})
	for slot, b := range c.bounds {
		switch {
		case slot >= n:
			c.bounds[slot] = leftOut
		case b == leftOut && seg.Sizes[slot] == 0:
			c.zeros = append(c.zeros, int32(slot))
		case b == leftOut:
			c.loose = append(c.loose, int32(slot))
		}
	}
	return c, err
}

// fit chooses the centre or the unit from a sample, ignoring its far outliers.
func (c *codes) fit(kind metric.Kind, seg *Segment) {
	var buf []float64
	sample := seg.sampleSlots(0, len(seg.IDs))
	if kind != metric.Cosine && len(sample) > 0 {
		limit := 100 * seg.Sizes[sample[len(sample)/2]]
		sample = slices.DeleteFunc(sample, func(slot int) bool { return seg.Sizes[slot] > limit })
	}
	if kind == metric.Jaccard {
		c.unit = tiny
		for _, slot := range sample {
			c.unit = min(huge, max(c.unit, kernel.MaxAbs(seg.Rows.Row(slot, &buf).Val)/255))
		}
		return
	}
	c.centre = make([]float64, seg.Rows.Cols)
	for _, slot := range sample {
		x := seg.point(slot, &buf)
		kernel.Axpy(lengthFactor(kind, &x)/float64(len(sample)), x.Val, c.centre)
	}
	c.centreNorm = math.Sqrt(kernel.Dot(c.centre, c.centre))
}

// lengthFactor returns what x is multiplied by before it is centred.
func lengthFactor(kind metric.Kind, x *metric.Point) float64 {
	if kind == metric.Cosine {
		return 1 / math.Sqrt(x.Size)
	}
	return 1
}

// centred returns x, scaled and less the centre, in buf.
func (c *codes) centred(kind metric.Kind, x *metric.Point, buf *coder) []float64 {
	v := parallel.Sized(&buf.centred, len(x.Val))
	kernel.Centre(v, lengthFactor(kind, x), x.Val, c.centre)
	return v
}

// queryVector returns the vector a of a query, in its worker's memory.
func (c *codes) queryVector(q *Query) []float64 {
	if q.w.Kind == metric.Dot {
		return q.Val
	}
	return c.centred(q.w.Kind, &q.Point, &q.w.coder)
}

// sumRounding bounds the error of any float64 sum over the columns, here or in an
// exact score, relative to the vectors' lengths.
func sumRounding(cols int) float64 { return float64(cols+64) * 0x1p-50 }

// round writes v to dst in steps of the scale that it returns, with v's norm
// and a bound on the norm of the error.
func round(dst []byte, v []float64, limit, offset float64) (scale, norm, residual float64) {
	scale = max(kernel.MaxAbs(v)/limit, tiny)
	squares, _, _ := kernel.Quantize(dst, v, 1/scale, limit, offset)
	norm = math.Sqrt(kernel.Dot(v, v)) + tiny
	return scale, norm, scale*math.Sqrt(squares)*(1+slop) + slop*norm + tiny
}

// encode rounds a row into buf.bytes and returns the factors of its bound.
func (c *codes) encode(kind metric.Kind, x *metric.Point, buf *coder) kernel.CodeBound {
	if x.Size == 0 || x.Size == metric.Wild || kind == metric.Jaccard && x.Size > huge {
		return leftOut
	}
	if kind == metric.Jaccard {
		_, above, below := kernel.Quantize(buf.bytes, x.Val, 1/c.unit, 255, 0)
		pad := slop*(x.Size+below*c.unit) + tiny
		return kernel.CodeBound{
			Scale: float32(c.unit), Size: float32(x.Size),
			Bias: float32(above*c.unit + pad), Error: float32(below*c.unit + pad),
		}
	}
	scale, norm, residual := round(buf.bytes, c.centred(kind, x, buf), 127, 128)
	if norm > huge {
		return leftOut
	}
	b := kernel.CodeBound{Scale: float32(scale), Error: float32(residual), Size: float32(norm + residual)}
	if kind != metric.Dot {
		b.Bias = float32(-norm * norm / 2 * (1 - slop))
	}
	return b
}

// coded is a query rounded for one segment's codes.
type coded struct {
	of    *codes
	ok    bool // the bounds hold for this query
	bytes []byte
	start int32 // cancels the offset in the rows' bytes

	crowding crowding
	wasted   int // rows offered and not kept, at the last review

	scale, norm, residual float64
	shift, margin         float64 // the key's last term, and a bound on the rounding outside the rest
	above, below          float64 // Jaccard: what rounding took off and added
}

// encodeFor rounds q for c, unless that is done, and reports whether c can bound it.
func (q *Query) encodeFor(c *codes) bool {
	e, kind := &q.coded, q.w.Kind
	if e.of == c {
		return e.ok
	}
	*e = coded{of: c, bytes: e.bytes, wasted: q.offered - len(q.best)}
	if q.Sparse || q.Size == metric.Wild || q.Size == 0 && kind != metric.L2 {
		return false
	}
	clear(parallel.Sized(&e.bytes, kernel.RoundUp(c.stride, 64)))
	if kind == metric.Jaccard {
		_, above, below := kernel.Quantize(e.bytes, q.Val, 1/c.unit, 255, 0)
		pad := slop*(q.Size+below*c.unit) + tiny
		e.scale, e.above, e.below, e.ok = 1, above*c.unit+pad, below*c.unit+pad, q.Size <= huge
		return e.ok
	}
	a := c.queryVector(q)
	e.scale, e.norm, e.residual = round(e.bytes, a, kernel.QueryLimit(), 0)
	e.start = kernel.CodeOffset(kernel.Times, e.bytes[:len(a)])
	rounding := sumRounding(len(a))
	switch kind {
	case metric.Dot:
		e.shift, e.margin = kernel.Dot(a, c.centre), rounding*e.norm*c.centreNorm+tiny
	case metric.L2:
		e.shift, e.margin = -e.norm*e.norm/2, slop*e.norm*e.norm+tiny
	default:
		e.shift, e.margin = 1-e.norm*e.norm/2, slop*e.norm*e.norm+rounding
	}
	e.ok = e.norm <= huge
	return e.ok
}

// test returns the query's factors in the test of kernel.CodePanel that every
// row passes whose score can reach q.Bar.
func (q *Query) test() (perError, perSize, bar float32) {
	e := &q.coded
	if e.crowding == crowded {
		return 0, 0, math.MaxFloat32
	}
	if q.w.Kind == metric.Jaccard {
		share := jaccardShare(q.Bar)
		return 0, float32(-share), float32(share*q.Size - e.above)
	}
	need := min(q.neededKey()-e.shift-e.margin, huge*huge*8)
	return float32(e.norm), float32(e.residual), float32(max(need-slop*math.Abs(need), -math.MaxFloat32))
}

// neededKey returns the key of a row that scores q.Bar, or a little less.
func (q *Query) neededKey() float64 {
	if d := min(q.Bar, 0); q.w.Kind == metric.L2 {
		return -d * d / 2 * (1 + 0x1p-48)
	}
	return q.Bar
}

// jaccardShare returns a share of two rows' total size that their overlap
// exceeds if their Jaccard similarity reaches bar.
func jaccardShare(bar float64) float64 {
	bar = max(0, min(bar, 2))
	return bar / (1 + bar) * (1 - slop)
}

// offerCoded offers a row whose sum, with coded.start, is known.
func (q *Query) offerCoded(seg, slot int, b *kernel.CodeBound, sum int32) {
	e := &q.coded
	mid := float64(sum) * float64(b.Scale) * e.scale
	if q.w.Kind == metric.Jaccard {
		low, high := q.fromOverlaps(q.w.Segments[seg].Sizes[slot], mid-float64(b.Error)-e.below, mid+float64(b.Bias)+e.above)
		q.offer(seg, slot, low, high)
		return
	}
	bias := float64(b.Bias)
	mid += bias + e.shift
	reach := e.norm*float64(b.Error) + e.residual*float64(b.Size) + e.margin
	q.offerKeys(seg, slot, mid-reach+2*slop*bias, mid+reach)
}

// offerKeys offers a row from bounds on its key.
func (q *Query) offerKeys(seg, slot int, low, high float64) {
	low, high = q.fromKeys(low, high)
	q.offer(seg, slot, low, high)
}

// fromKeys returns bounds on a score from those on its key, which is the score
// itself or, for L2, minus half the squared distance.
func (q *Query) fromKeys(low, high float64) (float64, float64) {
	if q.w.Kind == metric.L2 {
		return -math.Sqrt(max(0, -2*low)), -math.Sqrt(max(0, -2*high))
	}
	return low, high
}

// fromOverlaps returns bounds on the Jaccard similarity of a row of this size.
func (q *Query) fromOverlaps(size, low, high float64) (float64, float64) {
	low, high = max(low, 0), min(high, size, q.Size)
	size += q.Size
	return low / (size - low) * (1 - slop), high / (size - high) * (1 + slop)
}
