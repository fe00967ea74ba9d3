package codebook

// A row x of the cell with centre c is kept as the signs s of its residual r = x − c. With the
// scale f = ‖r‖²/‖r‖₁, f·(s·u) is an unbiased estimate of r·u over the rotation,
// with the standard deviation f·‖u‖·√(1 − 2/π). So a query a's key is estimated as
//
//	−½‖a − c‖² + f·(s·a) + bias,  with bias = −½‖r‖² − f·(s·c)
//
// with an error in proportion to ‖a − c‖ and not ‖a‖. Under Dot it is a·c + f·(s·a).

import (
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/store"
)

// SignError is √(1 − 2/π).
const SignError = 0.603

// AssignRows finds the nearest centres of rows on the pool, and hands them to use one at a time.
// The row with number i is in the assigner's given lane.
func AssignRows(
	ctx context.Context, s *Space, c *byteCentres, rows *store.Snapshot, places []store.Place,
	use func(a *Assigner, lane, i int),
) error {
	return parallel.Blocks(ctx, len(places), kernel.CodeQueries, func(_, lo, hi int) error {
		a := assigners.Get()
		defer assigners.Put(a)
		for i := lo; i < hi; i++ {
			if i+1 < hi {
				rows.Segments[places[i+1].Segment()].Prefetch(places[i+1].Slot())
			}
			seg, slot := rows.Segments[places[i].Segment()], places[i].Slot()
			a.put(s, i-lo, seg.Rows.From(slot), seg.Sizes[slot])
		}
		a.assign(c, hi-lo)
		for i := lo; i < hi; i++ {
			use(a, i-lo, i)
		}
		return nil
	})
}

// Encoded is the codes of some rows, on their way into cells.
type Encoded struct {
	Cells          []int32
	Signs          []byte // row after row
	Scales, Biases []float32
}

// EncodeRows assigns rows to centres and takes their codes, on the pool.
func EncodeRows(
	ctx context.Context, s *Space, centres *Centres, rows *store.Snapshot, places []store.Place,
) (*Encoded, error) {
	n, c := len(places), centres.ByteForm()
	e := &Encoded{make([]int32, n), make([]byte, n*s.Width/8), make([]float32, n), make([]float32, n)}
	return e, AssignRows(ctx, s, c, rows, places, func(a *Assigner, lane, i int) {
		row := &a.Rows[lane]
		e.Cells[i] = int32(row.centre)
		if math.IsInf(row.Square, 1) { // it has no estimate, and passes every test
			e.Biases[i] = math.MaxFloat32
			return
		}
		x, centre := a.vectors[lane*s.Width:][:s.Width], c.bytes[row.centre*s.Width:]
		r := takeSigns(e.Signs[i*s.Width/8:], x, centre, float64(c.bounds[row.centre].Scale))
		if r.sum == 0 {
			return
		}
		scale := r.squares / r.sum
		e.Scales[i] = float32(scale)
		if s.Kind.IgnoresShift() {
			e.Biases[i] = float32(-r.squares/2 - scale*r.alongCentre)
		}
	})
}

// residual is ‖r‖², ‖r‖₁ and s·c.
type residual struct{ squares, sum, alongCentre float64 }

// takeSigns sets a bit for each column in which x is above a centre that is given in bytes.
func takeSigns(signs []byte, x []float64, centre []byte, scale float64) residual {
	var squares, sum float64
	along := 0
	for j := 0; j < len(x); j += 8 {
		levels, below := (*[8]byte)(centre[j:]), 0
		for bit, v := range (*[8]float64)(x[j:]) {
			level := int(levels[bit]) - 128
			r := v - scale*float64(level)
			negative := int(math.Float64bits(r) >> 63) // a branch would be a coin toss
			below |= negative << bit
			along += level * (1 - 2*negative)
			squares += r * r
			sum += math.Abs(r)
		}
		signs[j/8] = ^byte(below)
	}
	return residual{squares, sum, scale * float64(along)}
}
