package partition

import (
	"encoding/binary"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/radix"
	"github.com/highdim-go/highdim/internal/topk"
)

// roundedQuery is a query of a space in small integers. Centres and signs both meet this one
// vector, so its rounding moves the query a little and adds no other error.
type roundedQuery struct {
	bytes  []byte
	square float32 // its squared length
	tables []byte  // for kernel.BitKeys

	// The products with a centre and with signs, from the kernels' sums.
	withCentre, withSigns kernel.Affine
}

// The bytes of a word that stand for the four-bit numbers 0 to 7 that have each of three bits.
const (
	everyByte = 0x0101010101010101
	bit0Bytes = 0x0100010001000100
	bit1Bytes = 0x0101000001010000
	bit2Bytes = 0x0101010100000000
)

func (r *roundedQuery) set(v []float64) {
	// An entry of a table is at most the sum of four magnitudes, and a row's sum that of them all.
	limit := min(math.MaxInt8/4, math.MaxUint16/len(v))
	step := roundToBytes(memory.Sized(&r.bytes, len(v)), v, float64(limit))
	tables := memory.Sized(&r.tables, 4*len(v))
	var total, negatives, squares int64
	for j := 0; j < len(v); j += 4 {
		four := (*[4]byte)(r.bytes[j:])
		a, b, c, d := int64(int8(four[0])), int64(int8(four[1])), int64(int8(four[2])), int64(int8(four[3]))
		// An entry is the sum of the values whose bits are set, less the least such sum. Eight are
		// made at once, and as each ends up within a byte, the borrows between them cancel.
		least := min(a, 0) + min(b, 0) + min(c, 0) + min(d, 0)
		low := a*bit0Bytes + b*bit1Bytes + c*bit2Bytes - least*everyByte
		table := (*[16]byte)(tables[4*j:])
		binary.LittleEndian.PutUint64(table[:], uint64(low))
		binary.LittleEndian.PutUint64(table[8:], uint64(low+d*everyByte))
		total += a + b + c + d
		negatives += least
		squares += a*a + b*b + c*c + d*d
	}
	r.square = float32(step * step * float64(squares))
	r.withCentre.Step = float32(step)
	r.withCentre.Base = float32(-step * nibbleMiddle * float64(total))
	r.withSigns.Step = float32(2 * step)
	r.withSigns.Base = float32(step * float64(2*negatives-total))
}

// ranking orders the cells for a query, only as far as they are asked for.
type ranking struct {
	keys   []float32 // of each centre
	maxima [kernel.NibbleRows]float32
	best   float32

	order []uint64 // a cell in the low half of each
	stage int      // how many of stageCells have been ordered
	bar   float32  // the cells whose keys reach it are in order
	spare []uint64
}

// A stage orders the cells that reach the so-manyth best of the maxima. That is at least so many,
// and about 13, 90 and 300. The last stage takes the rest.
var stageCells = [...]int{12, 48, kernel.NibbleRows}

func (r *ranking) start(c *centres, q *roundedQuery) {
	for i := range r.maxima {
		r.maxima[i] = -math.MaxFloat32
	}
	kernel.NibbleKeys(memory.Sized(&r.keys, c.len()), &r.maxima, c.tiles, q.bytes, q.withCentre)
	r.best = -math.MaxFloat32
	for _, key := range r.maxima {
		if key > r.best {
			r.best = key
		}
	}
	r.order = r.order[:0]
	r.stage = 0
	r.bar = float32(math.Inf(1))
}

// at returns the cell with a rank, or false if there is none.
func (r *ranking) at(rank int) (cell int, ok bool) {
	for rank >= len(r.order) {
		if r.stage > len(stageCells) {
			return 0, false
		}
		r.extend()
	}
	return int(uint32(r.order[rank])), true
}

func (r *ranking) extend() {
	bar := float32(-math.MaxFloat32)
	if r.stage < len(stageCells) {
		var maxima [kernel.NibbleRows]float64
		for i, key := range r.maxima {
			maxima[i] = float64(key)
		}
		bar = float32(topk.KeepLargest(maxima[:], stageCells[r.stage]))
	}
	first := len(r.order)
	for cell, key := range r.keys {
		if key >= bar && key < r.bar {
			// Gaps order as their bits do. The first 16 of those tell them apart well enough.
			gap := math.Float32bits(r.best-key) >> 15 & 0xffff
			r.order = append(r.order, uint64(gap)<<32|uint64(cell))
		}
	}
	radix.SortKeys(r.order[first:], &r.spare)
	r.stage++
	r.bar = bar
}
