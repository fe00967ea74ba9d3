package codebook

import (
	"encoding/binary"
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/radix"
	"github.com/highdim-go/highdim/internal/topk"
)

// RoundedQuery is a query of a space in small integers. Centres and signs both meet this one
// vector, so its rounding moves the query a little and adds no other error.
type RoundedQuery struct {
	bytes  []byte
	Square float32 // its squared length
	Tables []byte  // for kernel.BitKeys

	// The products with a centre and with signs, from the kernels' sums.
	withCentre, WithSigns kernel.Affine
}

// queryLimit keeps an entry of a table, which adds four magnitudes, below 128.
const queryLimit = math.MaxInt8 / 4

// valueTerms is what one value of a query adds to its table and to its sums. An entry adds the
// magnitudes of those of four values whose signs agree with its bits, and a word holds 8 entries.
type valueTerms struct {
	lowBits       [3]uint64 // as the first, second or third value: to both words of the table
	firstWord     uint64    // as the fourth
	secondWord    uint64
	square, total int32
	magnitude     int32
	_             [3]int32 // to a cache line
}

// termsOf is indexed by a value's low six bits.
var termsOf = func() (terms [64]valueTerms) {
	const everyByte = 0x0101010101010101
	entriesWithBit := [3]uint64{0x0100010001000100, 0x0101000001010000, 0x0101010100000000}
	for v := int32(-queryLimit); v <= queryLimit; v++ {
		positive, negative := uint64(max(v, 0)), uint64(max(-v, 0))
		t := &terms[v&63]
		*t = valueTerms{firstWord: negative * everyByte, secondWord: positive * everyByte}
		for bit, entries := range entriesWithBit {
			t.lowBits[bit] = positive*entries + negative*(everyByte-entries)
		}
		t.square = v * v
		t.total = v
		t.magnitude = max(v, -v)
	}
	return terms
}()

// Set rounds a vector of a space and makes its tables.
func (r *RoundedQuery) Set(v []float64) {
	limit := min(queryLimit, math.MaxUint16/len(v)) // a row's sum has 16 bits
	step := roundToBytes(memory.Sized(&r.bytes, len(v)), v, float64(limit))
	tables := memory.Sized(&r.Tables, 4*len(v))
	var total, magnitudes, squares int32
	for values := r.bytes; len(values) >= 4 && len(tables) >= 16; values = values[4:] {
		a, b := &termsOf[values[0]&63], &termsOf[values[1]&63]
		c, d := &termsOf[values[2]&63], &termsOf[values[3]&63]
		both := a.lowBits[0] + b.lowBits[1] + c.lowBits[2]
		binary.LittleEndian.PutUint64(tables, both+d.firstWord)
		binary.LittleEndian.PutUint64(tables[8:], both+d.secondWord)
		tables = tables[16:]
		total += a.total + b.total + c.total + d.total
		magnitudes += a.magnitude + b.magnitude + c.magnitude + d.magnitude
		squares += a.square + b.square + c.square + d.square
	}
	r.Square = float32(step * step * float64(squares))
	r.withCentre.Step = float32(step)
	r.withCentre.Base = float32(-step * nibbleMiddle * float64(total))
	r.WithSigns.Step = float32(2 * step) // the magnitudes that agree, less those that do not
	r.WithSigns.Base = float32(-step * float64(magnitudes))
}

// Ranking orders the cells for a query, only as far as they are asked for.
type Ranking struct {
	Keys   []float32 // of each centre
	maxima [kernel.NibbleRows]float32
	Best   float32

	order  []uint64 // a cell in the low half of each
	stage  int      // how many of stageCells have been ordered
	cutoff float32  // the cells whose keys reach it are in order
}

// Ordering is the memory in which rankings are extended.
type Ordering struct{ cells, Spare []uint64 }

// A stage orders the cells that reach the so-manyth best of the maxima. That is at least so many,
// and about 13, 90 and 300. The last stage takes the rest.
var stageCells = [...]int{12, 48, kernel.NibbleRows}

// Start finds the query's keys with all the centres, and orders the first cells.
func (r *Ranking) Start(c *Centres, q *RoundedQuery, o *Ordering) {
	for i := range r.maxima {
		r.maxima[i] = -math.MaxFloat32
	}
	kernel.NibbleKeys(memory.Sized(&r.Keys, c.Len()), &r.maxima, c.Tiles, q.bytes, q.withCentre)
	r.Best = -math.MaxFloat32
	for _, key := range r.maxima {
		if key > r.Best {
			r.Best = key
		}
	}
	r.order = r.order[:0]
	r.stage = 0
	r.cutoff = float32(math.Inf(1))
	r.extend(o) // while the keys are in the cache
}

// At returns the cell with a rank, or false if there is none.
func (r *Ranking) At(rank int, o *Ordering) (cell int, ok bool) {
	for rank >= len(r.order) {
		if r.stage > len(stageCells) {
			return 0, false
		}
		r.extend(o)
	}
	return int(uint32(r.order[rank])), true
}

// LikelyAt returns the cell with a rank if that is known already, and otherwise any cell.
func (r *Ranking) LikelyAt(rank int) int {
	return int(uint32(r.order[min(rank, len(r.order)-1)]))
}

// Exhausted reports that At has found no cell with a rank.
func (r *Ranking) Exhausted(rank int) bool { return rank >= len(r.order) }

func (r *Ranking) extend(o *Ordering) {
	cutoff := float32(-math.MaxFloat32)
	if r.stage < len(stageCells) {
		var maxima [kernel.NibbleRows]float64
		for i, key := range r.maxima {
			maxima[i] = float64(key)
		}
		cutoff = float32(topk.KeepLargest(maxima[:], stageCells[r.stage]))
	}
	cells, n := memory.Sized(&o.cells, len(r.Keys)+1), 0
	for lane, highest := range r.maxima {
		if highest < cutoff {
			continue
		}
		for cell := lane; cell < len(r.Keys); cell += kernel.NibbleRows {
			key := r.Keys[cell]
			cells[n] = uint64(cell)
			n += kernel.OneIf(key >= cutoff) & kernel.OneIf(key < r.cutoff) // a branch would be a coin toss
		}
	}
	cells = cells[:n]
	for i, cell := range cells {
		// Gaps order as their bits do. The first 16 of those tell them apart well enough.
		gap := math.Float32bits(r.Best-r.Keys[cell]) >> 15 & 0xffff
		cells[i] |= uint64(gap) << 32
	}
	radix.SortKeys(cells, &o.Spare)
	r.order = append(r.order, cells...)
	r.stage++
	r.cutoff = cutoff
}
