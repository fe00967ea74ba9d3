package prefix

// The build counts how often each column occurs, which fixes their order. It then finds each row's
// prefix, sorts the listings by bucket and handicap, and copies a row's signature to its entries.

import (
	"context"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/radix"
	"github.com/highdim-go/highdim/internal/store"
)

// builder is the workspace of an Index that is being built.
type builder struct {
	*Index
	bitmaps  []uint64    // each row's signature, in planes/64 words
	listings [][]listing // for each run of taskRows rows
}

// listing is an entry on its way to a list.
type listing struct {
	bucket   int32
	row      uint16 // within its run, which keeps a listing to eight bytes
	handicap uint8
}

// A task of the build takes so many rows, buckets or tiles.
const taskRows, taskBuckets, taskTiles = 1 << 12, 1 << 8, 16

// build lists the rows at the places, which have so many entries, for a threshold of at
// least minThreshold.
func build(
	ctx context.Context, rows *store.Snapshot, places []store.Place, entries int, threshold float64,
) (*Index, error) {
	b := builder{Index: &Index{rule: newRule(rows.Kind, threshold), rows: rows, places: places}}
	b.meanColumns = max(1, float64(entries)/float64(len(places)))
	b.planeBits = planeBitsFor(int(b.meanColumns))
	if err := b.countColumns(ctx, entries); err != nil {
		return nil, err
	}
	if err := b.readRows(ctx); err != nil {
		return nil, err
	}
	keys, err := b.sortLists(ctx)
	if err != nil {
		return nil, err
	}
	return b.Index, b.fillTiles(ctx, keys)
}

// planeBitsFor gives a signature several bits for each column of an average row, so that most of
// the columns that the row lacks show. The case nn/join-companies of internal/compare sets them.
func planeBitsFor(columns int) int {
	const bitsPerColumn, least = 6, 6
	return max(least, min(bits.Len(uint(bitsPerColumn*columns)), maxPlaneBits))
}

// countColumns chooses the buckets and finds their frequencies. It also notes the unbounded rows.
func (b *builder) countColumns(ctx context.Context, entries int) error {
	// The tables of buckets must not outgrow the rows, however wide the matrix is.
	buckets := 1 << bits.Len(uint(min(b.rows.Cols, entries/2)))
	b.hashed = buckets < b.rows.Cols
	b.frequency = make([]uint8, buckets)
	counts := make([]int32, buckets+1)
	var x metric.Point
	for row, place := range b.places {
		if row%taskRows == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		b.rows.Load(&x, place, nil)
		if x.Size == metric.OutOfRange {
			b.unbounded = append(b.unbounded, int32(row))
		}
		for _, column := range x.Ind {
			counts[b.bucket(column)]++
		}
	}
	for bucket := range b.frequency {
		b.frequency[bucket] = frequencyOf(counts[bucket])
	}
	clear(counts)
	// sortLists counts in the same memory.
	b.starts = counts
	return nil
}

// bitmap returns a row's signature.
func (b *builder) bitmap(row int) []uint64 {
	words := b.planes() / 64
	return b.bitmaps[row*words:][:words]
}

// readRows finds each row's signature, summary and listings.
func (b *builder) readRows(ctx context.Context) error {
	b.bitmaps = memory.Make[uint64](len(b.places) * b.planes() / 64)
	b.summaries = memory.Make[summary](len(b.places))
	b.listings = make([][]listing, (len(b.places)+taskRows-1)/taskRows)
	ctx, workers := parallel.Pin(ctx)
	scratch := make([][]listing, workers) // so that the listings that are kept have no spare room
	return parallel.Blocks(ctx, len(b.places), taskRows, func(worker, lo, hi int) error {
		var x metric.Point
		var order ordering
		listings := scratch[worker][:0]
		for row := lo; row < hi; row++ {
			b.rows.Load(&x, b.places[row], nil)
			// A zero row reaches no threshold, and countColumns has noted those that are out of range.
			if !metric.Ordinary(x.Size) {
				continue
			}
			bitmap := b.bitmap(row)
			for _, column := range x.Ind {
				plane := uint(b.plane(column))
				bitmap[plane/64] |= 1 << (plane % 64)
			}
			order.set(&b.rule, &x)
			b.summaries[row].set(&b.rule, &x, &order)
			for rank, lost := range order.lost {
				bucket := b.bucket(x.Ind[order.at(rank)])
				listings = append(listings, listing{int32(bucket), uint16(row - lo), b.handicap(lost)})
			}
		}
		scratch[worker] = listings
		b.listings[lo/taskRows] = append([]listing(nil), listings...)
		return nil
	})
}

// sortLists sets the starts and returns all the entries in order, as a handicap above a row.
func (b *builder) sortLists(ctx context.Context) ([]uint64, error) {
	// A counting sort: starts[b] becomes the end of list b, and falls back as the list fills.
	for _, run := range b.listings {
		for _, l := range run {
			b.starts[l.bucket]++
		}
	}
	buckets := len(b.frequency)
	for bucket := range buckets {
		b.starts[bucket+1] += b.starts[bucket]
	}
	keys := memory.Make[uint64](int(b.starts[buckets]))
	for i, run := range b.listings {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, l := range run {
			b.starts[l.bucket]--
			keys[b.starts[l.bucket]] = uint64(l.handicap)<<32 | uint64(i*taskRows+int(l.row))
		}
	}
	b.listings = nil
	return keys, parallel.Blocks(ctx, buckets, taskBuckets, func(_, lo, hi int) error {
		var spare []uint64
		for bucket := lo; bucket < hi; bucket++ {
			radix.SortKeys(keys[b.starts[bucket]:b.starts[bucket+1]], &spare)
		}
		return nil
	})
}

// fillTiles stores the entries.
func (b *builder) fillTiles(ctx context.Context, keys []uint64) error {
	const size = kernel.SignatureTile
	padded := kernel.RoundUp(len(keys), size)
	b.numbers = memory.Make[int32](padded)
	b.handicaps = memory.Make[uint8](padded)
	b.firstHandicaps = make([]uint8, padded/size)
	for tile := range b.firstHandicaps {
		b.firstHandicaps[tile] = uint8(keys[tile*size] >> 32)
	}
	b.signatures = memory.Make[byte](padded / size * b.tileBytes())
	return parallel.Blocks(ctx, len(keys), taskTiles*size, func(_, lo, hi int) error {
		const fetchedAhead = 16 // entries
		for entry := lo; entry < hi; entry++ {
			if entry+fetchedAhead < hi {
				kernel.Prefetch(b.bitmap(int(uint32(keys[entry+fetchedAhead]))))
			}
			row := int32(keys[entry])
			b.numbers[entry] = row
			b.handicaps[entry] = uint8(keys[entry] >> 32)

			// A tile holds the signatures transposed: a plane has one bit of each, so a query reads one
			// plane for a column, whatever the number of entries. No two tasks share a tile.
			firstPlane := b.signatures[entry/size*b.tileBytes()+entry%kernel.PlaneBytes:]
			bit := byte(1) << (entry % size / kernel.PlaneBytes)
			for i, word := range b.bitmap(int(row)) {
				for ; word != 0; word &= word - 1 {
					firstPlane[(64*i+bits.TrailingZeros64(word))*kernel.PlaneBytes] |= bit
				}
			}
		}
		return nil
	})
}
