package codebook

import (
	"math"
	"math/bits"
	"sync"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

// Centres are the cells' centres, in four bits a column: the value v stands for (v − 7.5)·scale.
// They are not rounded copies of better ones. Rows are assigned to these and encoded against
// them, so the rounding only lengthens the residuals a little, and ranking reads half the bytes.
type Centres struct {
	width int
	Tiles []byte // see kernel.NibbleRows; a row's bias is its share of the key, less its penalty

	// Penalties move each centre down the ranking, or up if negative.
	Penalties []float32

	// Of each cell's rows: the mean squared distance from the centre, and the mean squared length.
	Spreads, RowSquares []float32

	ByteForm func() *byteCentres // made when rows are first assigned
}

const (
	nibbleMiddle = 7.5

	// nibbleStep is the step, in standard deviations, at which 16 levels round a normal variable
	// with the least error.
	nibbleStep = 0.335
)

// newCentres returns centres whose arrays are yet to be set.
func newCentres(width int) *Centres {
	c := &Centres{width: width}
	c.ByteForm = sync.OnceValue(c.toBytes)
	return c
}

// Centres returns the means so far, rounded.
func (k *KMeans) Centres() *Centres {
	s := k.Space
	n := len(k.spreads)
	looseness := k.looseness()
	c := newCentres(s.Width)
	c.Tiles = memory.Make[byte](n / kernel.NibbleRows * kernel.NibbleTileBytes(s.Width))
	c.Penalties = make([]float32, n)
	c.Spreads = make([]float32, n)
	c.RowSquares = make([]float32, n)
	values := make([]byte, s.Width)
	for i, spread := range k.spreads {
		mean := k.mean(i)
		meanSquare := kernel.Dot(mean, mean)
		scale := nibbleStep*math.Sqrt(meanSquare/float64(s.Width)) + 1/MaxLength
		perScale, squares := 1/scale, 0
		for j, v := range mean {
			level := min(max(int(v*perScale+8), 0), 15)
			values[j] = byte(level)
			squares += (2*level - 15) * (2*level - 15)
		}
		bias := 0.0
		rowSquare := meanSquare + spread
		penalty := -productBonus(spread, rowSquare, looseness, s.Width)
		if s.Kind.IgnoresShift() {
			bias = -float64(squares) * scale * scale / 8
			penalty = distancePenalty(spread, looseness)
		}
		c.Penalties[i] = float32(penalty)
		c.Spreads[i] = float32(spread)
		c.RowSquares[i] = float32(rowSquare)
		tile, row := c.tileOf(i)
		kernel.SetNibbleRow(tile, row, values, float32(scale), float32(bias-penalty))
	}
	return c
}

// Len returns the number of centres.
func (c *Centres) Len() int { return len(c.Penalties) }

func (c *Centres) tileOf(centre int) (tile []byte, row int) {
	return c.Tiles[centre/kernel.NibbleRows*kernel.NibbleTileBytes(c.width):],
		centre % kernel.NibbleRows
}

// byteCentres are centres laid out as the rows of kernel.ScanCodes, with keys of distance.
type byteCentres struct {
	n, width int
	bytes    []byte // b stands for (b − 128)·Scale
	bounds   []kernel.CodeBound
}

func (c *Centres) toBytes() *byteCentres {
	padded := kernel.RoundUp(c.Len(), kernel.CodeRows)
	b := &byteCentres{n: c.Len(), width: c.width}
	b.bytes = make([]byte, padded*c.width)
	b.bounds = make([]kernel.CodeBound, padded)
	for i := range b.bounds {
		if i >= b.n {
			b.bounds[i].Bias = float32(math.Inf(-1))
			continue
		}
		values := b.bytes[i*c.width:][:c.width]
		tile, row := c.tileOf(i)
		scale, _ := kernel.NibbleRow(tile, row, values)
		squares := 0
		for j, v := range values {
			odd := 2*int(v) - 15
			values[j] = byte(128 + odd)
			squares += odd * odd
		}
		b.bounds[i] = kernel.CodeBound{Scale: scale / 2, Bias: -float32(squares) * scale * scale / 8}
	}
	return b
}

// Assigner is one goroutine's memory for finding the nearest centres of a panel of rows.
type Assigner struct {
	Mapper
	panel   kernel.CodePanel
	tile    kernel.CodeTile
	vectors []float64 // the rows in the space
	bytes   []byte    // and rounded
	Rows    [kernel.CodeQueries]assignedRow
}

var assigners memory.Pool[Assigner]

// assignedRow is what an assigner knows of a row.
type assignedRow struct {
	Square float64 // ‖x‖². A row that is too long for the space has +Inf, and a zero vector.
	step   float64 // of its bytes
	centre int
	Key    float32 // x·c − ½‖c‖²
}

// assign finds the nearest centres of the rows that have been put in the first n lanes.
func (a *Assigner) assign(c *byteCentres, n int) {
	for lane := range a.panel.Threshold {
		a.panel.Threshold[lane] = math.MaxFloat32
		if lane < n {
			a.panel.Threshold[lane] = -math.MaxFloat32
		}
	}
	for first := 0; ; first += kernel.CodeRows {
		rest := c.bytes[first*c.width:]
		first += kernel.ScanCodes(kernel.Times, rest, c.width, c.bounds[first:], &a.panel, &a.tile)
		if first >= c.n {
			return
		}
		for r, hits := range a.tile.Hits[:min(kernel.CodeRows, c.n-first)] {
			bound := &c.bounds[first+r]
			for ; hits != 0; hits &= hits - 1 {
				lane := bits.TrailingZeros32(hits)
				key := float32(a.tile.Sums[r][lane])*bound.Scale*a.panel.Scale[lane] + bound.Bias
				if key > a.panel.Threshold[lane] {
					a.panel.Threshold[lane] = key
					a.Rows[lane].centre = first + r
					a.Rows[lane].Key = key
				}
			}
		}
	}
}

// put takes a row into the space and into a lane.
func (a *Assigner) put(s *Space, lane int, x *kernel.Rows, size float64) {
	const limit = 63 // the least kernel.QueryLimit, so that all processors round alike
	v, square := a.row(s, x, size)
	if !(square <= MaxLength*MaxLength) {
		clear(v)
		square = math.Inf(1)
	}
	copy(memory.Sized(&a.vectors, kernel.CodeQueries*s.Width)[lane*s.Width:], v)
	rounded := memory.Sized(&a.bytes, kernel.CodeQueries*s.Width)[lane*s.Width:][:s.Width]
	step := roundToBytes(rounded, v, limit)
	a.Rows[lane] = assignedRow{Square: square, step: step}
	memory.Sized(&a.panel.Codes, kernel.CodeQueries*s.Width)
	a.panel.Set(lane, 0, rounded, kernel.CodeOffset(kernel.Times, rounded))
	a.panel.Scale[lane] = float32(step)
}
