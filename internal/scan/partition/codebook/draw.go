package codebook

import (
	"math"
	"sort"

	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/quantized"
	"github.com/highdim-go/highdim/internal/store"
)

// HeldOutShare says that one row in so many, by a hash of its ID, is never trained on. Only those
// serve as queries for calibration: the others lie nearer to their centres than a new query would.
const HeldOutShare = 4

// Drawer goes through the slots of a view in a scattered order, each once in a lap. Its turn is
// all that it takes to go on later, also in a view that has changed.
type Drawer struct {
	view         *scan.View
	key          random.Key
	ends         []uint64 // the slots up to the end of each segment
	Lap, stride  uint64
	offset, Turn uint64
}

// NewDrawer needs a view that has rows.
func NewDrawer(view *scan.View, key random.Key, turn uint64) *Drawer {
	d := &Drawer{view: view, key: key, Turn: turn}
	for _, seg := range view.Rows.Segments {
		d.Lap += uint64(seg.Len())
		d.ends = append(d.ends, d.Lap)
	}
	// Steps of the golden ratio spread evenly at every count, and coprime ones reach every slot.
	d.stride = uint64(float64(d.Lap) / math.Phi)
	for gcd(d.stride, d.Lap) != 1 {
		d.stride++
	}
	d.offset = uint64(key.Sub(0).Below(0, int(d.Lap)))
	return d
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Draw returns up to n live rows that have codes, all held out or none. It stops at a last turn.
func (d *Drawer) Draw(n int, heldOut bool, last uint64) []store.Place {
	rows := d.view.Rows
	places := make([]store.Place, 0, n)
	for ; len(places) < n && d.Turn < last; d.Turn++ {
		at := (d.Turn%d.Lap*d.stride + d.offset) % d.Lap
		segment := sort.Search(len(d.ends), func(i int) bool { return d.ends[i] > at })
		seg := rows.Segments[segment]
		slot := seg.Len() - int(d.ends[segment]-at)
		codes, ok := d.view.Structures[segment].(*quantized.Codes)
		isHeldOut := d.key.Below(uint64(seg.IDs[slot]), HeldOutShare) == 0
		if ok && isHeldOut == heldOut && rows.Alive(segment, slot) && codes.Holds(slot) {
			places = append(places, store.PlaceOf(segment, slot))
		}
	}
	return places
}

// training returns up to n rows to train on. It gives up where such rows are rare.
func (d *Drawer) training(n int) []store.Place {
	const turnsPerRow = 32
	return d.Draw(n, false, d.Turn+turnsPerRow*uint64(n))
}
