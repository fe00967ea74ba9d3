package partition

import (
	"math"
	"sort"

	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/store"
)

// One row in heldOutShare, by a hash of its ID, is never trained on. Only those serve as queries
// for calibration: the others lie nearer to their centres than a new query would.
const heldOutShare = 4

// drawer goes through the slots of a view in a scattered order, each once in a lap. Its turn is
// all that it takes to go on later, also in a view that has changed.
type drawer struct {
	view         *scan.View
	key          random.Key
	ends         []uint64 // the slots up to the end of each segment
	lap, stride  uint64
	offset, turn uint64
}

// newDrawer needs a view that has rows.
func newDrawer(view *scan.View, key random.Key, turn uint64) *drawer {
	d := &drawer{view: view, key: key, turn: turn}
	for _, seg := range view.Rows.Segments {
		d.lap += uint64(seg.Len())
		d.ends = append(d.ends, d.lap)
	}
	// Steps of the golden ratio spread evenly at every count, and coprime ones reach every slot.
	d.stride = uint64(float64(d.lap) / math.Phi)
	for gcd(d.stride, d.lap) != 1 {
		d.stride++
	}
	d.offset = uint64(key.Sub(0).Below(0, int(d.lap)))
	return d
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// draw returns up to n live rows that have codes, all held out or none. It stops at a last turn.
func (d *drawer) draw(n int, heldOut bool, last uint64) []store.Place {
	rows := d.view.Rows
	places := make([]store.Place, 0, n)
	for ; len(places) < n && d.turn < last; d.turn++ {
		at := (d.turn%d.lap*d.stride + d.offset) % d.lap
		segment := sort.Search(len(d.ends), func(i int) bool { return d.ends[i] > at })
		seg := rows.Segments[segment]
		slot := seg.Len() - int(d.ends[segment]-at)
		codes, ok := d.view.Structures[segment].(*quantized.Codes)
		isHeldOut := d.key.Below(uint64(seg.IDs[slot]), heldOutShare) == 0
		if ok && isHeldOut == heldOut && rows.Alive(segment, slot) && codes.Holds(slot) {
			places = append(places, store.PlaceOf(segment, slot))
		}
	}
	return places
}

// training returns up to n rows to train on. It gives up where such rows are rare.
func (d *drawer) training(n int) []store.Place {
	const turnsPerRow = 32
	return d.draw(n, false, d.turn+turnsPerRow*uint64(n))
}
