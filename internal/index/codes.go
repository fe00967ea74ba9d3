package index

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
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

// coder holds the buffers for rounding a run of vectors.
type coder struct {
	centred []float64
	bytes   []byte
	moves   []kernel.Centred
	errors  []kernel.Quantized
}

var coders memory.Pool[coder]

func buildCodes(ctx context.Context, kind metric.Kind, seg *Segment) (*codes, error) {
	n, cols := len(seg.IDs), seg.Rows.Cols
	padded := kernel.RoundUp(n, kernel.CodeRows)
	c := &codes{stride: kernel.RoundUp(cols, 4), bounds: memory.Make[kernel.CodeBound](padded)}
	c.bytes = memory.Make[byte](padded*c.stride + 64) // what follows the rows has no effect
	c.fit(kind, seg)
	err := parallel.Blocks(ctx, n, 1+(1<<16)/(cols+16), func(_, lo, hi int) error {
		buf := coders.Get()
		defer coders.Put(buf)
		for step := 1 + 2048/(cols+8); lo < hi; lo += step {
			c.encode(kind, seg, lo, min(hi, lo+step), buf)
		}
		return nil
	})
	for slot, b := range c.bounds {
		switch {
		case slot >= n:
			c.bounds[slot] = leftOut
		case b.Bias != leftOut.Bias:
		case seg.Sizes[slot] == 0:
			c.zeros = append(c.zeros, int32(slot))
		default:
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
		limit := 100 * seg.sizeAt(sample, 0.5)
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
		kernel.Axpy(lengthFactor(kind, seg.Sizes[slot])/float64(len(sample)), seg.Rows.Row(slot, &buf).Val, c.centre)
	}
	c.centreNorm = math.Sqrt(kernel.Dot(c.centre, c.centre))
}

// lengthFactor returns what a vector of this size is multiplied by before it is centred.
func lengthFactor(kind metric.Kind, size float64) float64 {
	switch {
	case size == 0 || size == metric.OutOfRange:
		return 0
	case kind == metric.Cosine:
		return 1 / math.Sqrt(size)
	}
	return 1
}

// centred returns rows with the given sizes, scaled and less the centre, and sets buf.moves.
func (c *codes) centred(kind metric.Kind, rows *kernel.Rows, sizes []float64, buf *coder) []float64 {
	moves, n := memory.Sized(&buf.moves, len(sizes)), len(sizes)*len(c.centre)
	for i, size := range sizes {
		moves[i].Factor = lengthFactor(kind, size)
	}
	kernel.CentreRows(memory.Sized(&buf.centred, n+kernel.Lanes), rows, c.centre, moves)
	return buf.centred[:n]
}

// queryVector returns the vector a of a query, in its worker's memory, and sets the
// worker's one move.
func (c *codes) queryVector(q *Query) []float64 {
	if buf := &q.w.coder; q.w.Kind == metric.Dot {
		memory.Sized(&buf.moves, 1)[0] = kernel.Centred{Squares: q.Size, Largest: kernel.MaxAbs(q.Val)}
		return q.Val
	}
	return c.centred(q.w.Kind, &kernel.Rows{Val: q.Val}, []float64{q.Size}, &q.w.coder)
}

// sumRounding bounds the error of any float64 sum over the columns, here or in an
// exact score, relative to the vectors' lengths.
func sumRounding(cols int) float64 { return float64(cols+64) * 0x1p-50 }

// round writes the vectors of buf.moves to dst, each in steps of its own scale.
func (buf *coder) round(dst []byte, stride int, v []float64, limit, offset float64) {
	errors := memory.Sized(&buf.errors, len(buf.moves))
	for i := range errors {
		errors[i].Factor = limit / (buf.moves[i].Largest + tiny*limit)
	}
	kernel.QuantizeRows(dst, stride, v, len(v)/len(errors), errors, limit, offset)
}

// rounded returns a vector's scale, its norm and a bound on the norm of its error.
func (buf *coder) rounded(i int) (scale, norm, residual float64) {
	scale, norm = 1/buf.errors[i].Factor, math.Sqrt(buf.moves[i].Squares)+tiny
	return scale, norm, scale*math.Sqrt(buf.errors[i].Squares)*(1+slop) + slop*norm + tiny
}

// roundToUnit is round for n vectors under Jaccard.
func (c *codes) roundToUnit(dst []byte, v []float64, n int, buf *coder) {
	for i := range memory.Sized(&buf.errors, n) {
		buf.errors[i].Factor = 1 / c.unit
	}
	kernel.QuantizeRows(dst, c.stride, v, len(v)/n, buf.errors, 255, 0)
}

// unitErrors bounds what roundToUnit took off and added to a vector of this size.
func (c *codes) unitErrors(e *kernel.Quantized, size float64) (above, below float64) {
	pad := slop*(size+e.Below*c.unit) + tiny
	return e.Above*c.unit + pad, e.Below*c.unit + pad
}

// encode rounds the slots [lo, hi) and sets the factors of their bounds.
func (c *codes) encode(kind metric.Kind, seg *Segment, lo, hi int, buf *coder) {
	sizes, bytes := seg.Sizes[lo:hi], memory.Sized(&buf.bytes, (hi-lo)*c.stride+kernel.Lanes)
	if kind == metric.Jaccard {
		c.roundToUnit(bytes, seg.Rows.Block(lo, hi, &buf.centred).Val[:(hi-lo)*seg.Rows.Cols], hi-lo, buf)
	} else {
		buf.round(bytes, c.stride, c.centred(kind, seg.Rows.From(lo), sizes, buf), 127, 128)
	}
	copy(c.bytes[lo*c.stride:hi*c.stride], bytes)
	for i, size := range sizes {
		b, norm := &c.bounds[lo+i], size
		if kind == metric.Jaccard {
			above, below := c.unitErrors(&buf.errors[i], size)
			b.Scale, b.Size, b.Bias, b.Error = float32(c.unit), float32(size), float32(above), float32(below)
		} else {
			var scale, residual float64
			scale, norm, residual = buf.rounded(i)
			if b.Scale, b.Error, b.Size = float32(scale), float32(residual), float32(norm+residual); kind != metric.Dot {
				b.Bias = float32(-norm * norm / 2 * (1 - slop))
			}
		}
		if size == 0 || size == metric.OutOfRange || !(norm <= huge) {
			*b = leftOut
		}
	}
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
	e, kind, buf := &q.coded, q.w.Kind, &q.w.coder
	if e.of == c {
		return e.ok
	}
	*e = coded{of: c, bytes: e.bytes, wasted: q.offered - len(q.best)}
	if q.Sparse || q.Size == metric.OutOfRange || q.Size == 0 && kind != metric.L2 {
		return false
	}
	clear(memory.Sized(&e.bytes, kernel.RoundUp(c.stride, 64)))
	if kind == metric.Jaccard {
		c.roundToUnit(e.bytes, q.Val, 1, buf)
		e.above, e.below = c.unitErrors(&buf.errors[0], q.Size)
		e.scale, e.ok = 1, q.Size <= huge
		return e.ok
	}
	a := c.queryVector(q)
	buf.round(e.bytes, 0, a, kernel.QueryLimit(), 0)
	e.scale, e.norm, e.residual = buf.rounded(0)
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
