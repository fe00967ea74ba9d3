// Package quantized rules dense rows out by copies of them that are rounded to bytes.
//
// Let b be a scaled row less a centre, and a the scaled query less the centre; under Dot, a is
// the query itself. The key of package metric is then
//
//	a·b + bias + shift
//
// where the bias, perSquare·‖b‖², belongs to the row, and the shift to the query: it is
// perSquare·‖a‖² + constant or, under Dot, a·centre. With ã and b̃ the rounded vectors,
// Cauchy–Schwarz gives
//
//	|a·b − ã·b̃| ≤ ‖a‖‖b − b̃‖ + ‖a − ã‖‖b̃‖.
//
// For Jaccard, rows and queries are rounded to one common unit, and Σmin moves up by at most
// what rounding took off the two, and down by what it added.
//
// Every factor is padded by metric.Slop. Queries for which bytes rule out too little move on to
// float64 products; see products.go.
//
// codes.go and rounding.go round the rows. query.go rounds a query, and turns the inequality into a
// test and into bounds on a score. scan.go applies the test to a panel of queries at a time, and
// list.go to one query. estimate.go serves searches that may miss a row.
package quantized

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
)

// Codes is the rounded copy of a segment. It implements scan.Structure.
type Codes struct {
	frame  *frame // which other segments may share
	rows   int    // the segment's slots, outliers included
	stride int    // the bytes of a row, a multiple of 4
	bytes  []byte // row after row, padded to whole tiles and then by readAhead

	// bounds has the factors of each row's test, padded to whole tiles. The fields hold
	//
	//	       products                  minima
	//	Scale  the step of the rounding  the unit
	//	Error  ‖b − b̃‖                   what rounding added
	//	Size   ‖b̃‖                       the row's size
	//	Bias   the bias                  what rounding took off
	//
	// as kernel.CodePanel has one test for both.
	bounds   []kernel.CodeBound
	outliers scan.Outliers // the rows whose bound is leftOut
}

const (
	// MaxCols is the widest row whose sums cannot overflow an int32.
	MaxCols = 1 << 16

	tiny = 1e-30 // covers underflow in float32
	huge = 1e15  // the largest norm whose products float32 holds

	// Under products, a row's values are rounded to within ±rowLimit and stored with rowOffset added,
	// as the kernels take a row's bytes to be unsigned.
	rowLimit, rowOffset = 127, 128

	// readAhead is how far past a row's end the kernels may read, to no effect.
	readAhead = 64

	// A task of Build has taskEntries, and rounds runEntries at a time, which stay in the cache.
	taskEntries, runEntries = 1 << 16, 1 << 11
)

// leftOut is the bound of an outlier or of padding, which no test passes.
var leftOut = kernel.CodeBound{Bias: float32(math.Inf(-1))}

// shaped returns codes for a segment, without their arrays.
func shaped(seg *store.Segment) *Codes {
	return &Codes{rows: seg.Len(), stride: kernel.RoundUp(seg.Rows.Cols, 4)}
}

// paddedRows returns the number of rows in whole tiles, which is what kernel.ScanCodes reads.
func (c *Codes) paddedRows() int { return kernel.RoundUp(c.rows, kernel.CodeRows) }

// Build rounds a segment's rows. If other, which may be nil, is the codes of another segment
// and their centre suits this one, the two share it, and a query is rounded once for both.
func Build(
	ctx context.Context, kind metric.Kind, seg *store.Segment, other *Codes,
) (*Codes, error) {
	c := shaped(seg)
	c.frame = fitFrame(kind, seg, other)
	c.bounds = memory.Make[kernel.CodeBound](c.paddedRows())
	c.bytes = memory.Make[byte](c.paddedRows()*c.stride + readAhead)
	perRow := seg.Rows.Cols + 8 // a short row costs more than its entries
	err := parallel.Blocks(ctx, c.rows, 1+taskEntries/perRow, func(_, lo, hi int) error {
		r := rounders.Get()
		defer rounders.Put(r)
		run := 1 + runEntries/perRow
		for ; lo < hi; lo += run {
			c.encode(r, kind, seg, lo, min(hi, lo+run))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The outliers are listed here, and not by the tasks, so that they come in order.
	for slot, bound := range c.bounds {
		if slot >= c.rows {
			c.bounds[slot] = leftOut
		} else if bound == leftOut {
			c.outliers.Add(slot, seg.Sizes[slot])
		}
	}
	return c, nil
}

// encode rounds the slots [lo, hi) and sets their bounds.
func (c *Codes) encode(r *rounder, kind metric.Kind, seg *store.Segment, lo, hi int) {
	sizes := seg.Sizes[lo:hi]
	// The kernel pads a row past its stride, which must not reach another task's rows.
	bytes := memory.Sized(&r.bytes, len(sizes)*c.stride+kernel.Lanes)
	if kind.UsesMinima() {
		values := seg.Rows.Block(lo, hi, &r.values).Val[:len(sizes)*seg.Rows.Cols]
		r.roundToUnit(bytes, c.stride, values, len(sizes), c.frame.unit)
	} else {
		values := r.centre(kind, c.frame, seg.Rows.From(lo), sizes)
		r.round(bytes, c.stride, values, rowLimit, rowOffset)
	}
	copy(c.bytes[lo*c.stride:hi*c.stride], bytes)

	perSquare, _ := kind.KeyTerms()
	for i, size := range sizes {
		var bound kernel.CodeBound
		length := size // what must stay below huge: the size or, under products, ‖b‖
		if kind.UsesMinima() {
			takenOff, added := r.unitErrors(i, size, c.frame.unit)
			bound.Scale = float32(c.frame.unit)
			bound.Error = float32(added)
			bound.Size = float32(size)
			bound.Bias = float32(takenOff)
		} else {
			v := r.rounded(i)
			length = v.norm
			bound.Scale = float32(v.scale)
			bound.Error = float32(v.residual)
			bound.Size = float32(v.norm + v.residual) // ‖b̃‖ ≤ ‖b‖ + ‖b − b̃‖
			// The bias is not positive, so shrinking it errs upward.
			bound.Bias = float32(perSquare * v.norm * v.norm * (1 - metric.Slop))
		}
		if size == 0 || size == metric.OutOfRange || !(length <= huge) {
			bound = leftOut
		}
		c.bounds[lo+i] = bound
	}
}

// Save implements scan.Structure.
func (c *Codes) Save(w *format.SectionWriter) {
	format.Put(w, c.frame.centre)
	format.PutFixed(w, c.frame.unit)
	format.Put(w, c.bytes)
	format.Put(w, format.Cast[float32](c.bounds))
	c.outliers.Save(w)
}

// Open reads what Save wrote for a segment. other is as for Build.
func Open(r *format.SectionReader, seg *store.Segment, other *Codes) (*Codes, error) {
	c := shaped(seg)
	centre := format.Get[float64](r, seg.Rows.Cols)
	c.frame = newFrame(centre, format.GetFixed[float64](r))
	if other != nil && other.frame.equal(c.frame) {
		c.frame = other.frame // frames are told apart by their addresses
	}
	c.bytes = format.Get[byte](r, c.paddedRows()*c.stride+readAhead)
	// A bound is saved as its four fields.
	c.bounds = format.Cast[kernel.CodeBound](format.Get[float32](r, 4*c.paddedRows()))
	c.outliers = scan.OpenOutliers(r, seg)
	if r.Err() != nil {
		return nil, r.Err()
	}
	return c, nil
}
