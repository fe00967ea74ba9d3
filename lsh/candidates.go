package lsh

import (
	"context"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/radix"
)

// BucketLeaders is how many of the first rows with a key are paired with the later ones.
//
// Pairing all the rows of a bucket is quadratic when thousands share a key, as copies of one
// text do, or texts that start with the same licence. With this limit the pairs grow with the
// rows. Copies still meet the first of them, and similar texts that share boilerplate still
// meet in the bands that their own words decide. A pair is lost only if every key that it
// shares was met this many times before, so the recall of [NewBands] holds for the keys that
// are rarer than that.
const BucketLeaders = 16

// Candidates holds the pairs of rows that share a key of [Bands], for a second pass over a
// corpus to check. It takes four bytes for each key and up to six more for a shared one,
// whatever the length of the rows. Make one with [FindCandidates]. It is safe for concurrent
// use.
type Candidates struct {
	bands   []band
	lastUse []int32 // see LastUse
}

// band is the buckets of one band that have two rows or more.
type band struct {
	// leaders has the leaders of each bucket in ascending order, and then math.MaxInt32.
	leaders []int32

	// buckets[row] is where the leaders of the row's bucket start, or none.
	buckets []int32
}

const none = -1

// maxRows keeps places in band.leaders, which has up to three for two rows, within 32 bits.
const maxRows = 1 << 30

// FindCandidates reads the keys of the rows 0, 1, ... and pairs each row with the earlier
// ones that share a key, up to [BucketLeaders] for each key. Every row has the same number of
// keys, or none. The slices are not kept. An error in the sequence ends the call with that
// error.
//
// Only 31 bits of each key are compared, which adds a few false candidates among many million
// rows and loses none.
func FindCandidates(ctx context.Context, keys iter.Seq2[[]uint64, error]) (*Candidates, error) {
	if keys == nil {
		return nil, errs.Inputf("the sequence of keys is nil")
	}
	shortKeys, rows, err := readKeys(ctx, keys)
	if err != nil {
		return nil, err
	}
	c := &Candidates{
		bands:   make([]band, len(shortKeys)),
		lastUse: slices.Repeat([]int32{none}, rows),
	}
	var filling sync.Mutex // guards lastUse
	err = parallel.For(ctx, len(shortKeys), func(_, k int) error {
		sorted := sortByKey(shortKeys[k])
		b := &c.bands[k]
		b.buckets = shortKeys[k] // whose keys have served
		filling.Lock()
		defer filling.Unlock()
		c.fill(b, sorted)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// readKeys returns the short key of each row in each band, or none for a row without keys.
func readKeys(
	ctx context.Context, sequence iter.Seq2[[]uint64, error],
) (bands [][]int32, rows int, err error) {
	for keys, err := range sequence {
		if err != nil {
			return nil, 0, err
		}
		if bands == nil {
			for range keys { // the rows so far had no keys
				bands = append(bands, slices.Repeat([]int32{none}, rows))
			}
		}
		if len(keys) != 0 && len(keys) != len(bands) {
			return nil, 0, errs.Inputf("row %d has %d keys, and earlier rows have %d",
				rows, len(keys), len(bands))
		}
		if err := checkRoomForKeys(ctx, rows, len(bands)); err != nil {
			return nil, 0, err
		}
		for band := range bands {
			short := int32(none)
			if len(keys) > 0 {
				short = int32(keys[band] >> 33)
			}
			bands[band] = append(bands[band], short)
		}
		rows++
	}
	return bands, rows, nil
}

// checkRoomForKeys is called before each row. Now and then it checks ctx, and that the rows
// up to the next check will fit.
func checkRoomForKeys(ctx context.Context, rows, bands int) error {
	const step = 1024
	if rows%step != 0 {
		return nil
	}
	if rows >= maxRows {
		return errs.TooLargef("there are more than %d rows", rows)
	}
	const sortBytes = 16 // for each row of a band that is being sorted
	perRow := 4*(bands+1) + sortBytes*min(bands, parallel.Workers(ctx))
	if err := memory.Fits("the band keys", rows+step, perRow); err != nil {
		return err
	}
	return ctx.Err()
}

// sortByKey returns key<<32 | row for each row that has a key, ascending.
func sortByKey(keys []int32) []uint64 {
	sorted := make([]uint64, 0, len(keys))
	for row, key := range keys {
		if key != none {
			sorted = append(sorted, uint64(key)<<32|uint64(row))
		}
	}
	radix.SortKeys(sorted, new([]uint64))
	return sorted
}

// fill makes a band's buckets from its sorted keys.
func (c *Candidates) fill(b *band, sorted []uint64) {
	for row := range b.buckets {
		b.buckets[row] = none
	}
	for len(sorted) > 0 {
		size := 1
		for size < len(sorted) && sorted[size]>>32 == sorted[0]>>32 {
			size++
		}
		if size > 1 {
			c.addBucket(b, sorted[:size])
		}
		sorted = sorted[size:]
	}
}

// addBucket adds the bucket of the rows in the low halves of entries.
func (c *Candidates) addBucket(b *band, entries []uint64) {
	start := int32(len(b.leaders))
	last := int32(entries[len(entries)-1])
	for k, entry := range entries {
		row := int32(entry)
		b.buckets[row] = start
		neededUntil := row
		if k < BucketLeaders {
			b.leaders = append(b.leaders, row)
			neededUntil = last
		}
		c.lastUse[row] = max(c.lastUse[row], neededUntil)
	}
	b.leaders = append(b.leaders, math.MaxInt32)
}

// Len returns the number of rows.
func (c *Candidates) Len() int {
	if c == nil {
		return 0
	}
	return len(c.lastUse)
}

// AppendEarlier appends the earlier rows that row is paired with to dst, ascending and
// without repeats. A row that does not exist has none.
func (c *Candidates) AppendEarlier(dst []int, row int) []int {
	if c.LastUse(row) == none {
		return dst
	}
	first := len(dst)
	for _, b := range c.bands {
		start := b.buckets[row]
		if start == none {
			continue
		}
		for at := start; int(b.leaders[at]) < row; at++ {
			dst = append(dst, int(b.leaders[at]))
		}
	}
	slices.Sort(dst[first:])
	return dst[:first+len(slices.Compact(dst[first:]))]
}

// LastUse returns the last row of the pairs that row is in, which may be row itself, or -1 if
// it is in none. A second pass in order can skip the rows that are in no pair, and forget each
// of the others after its last use.
func (c *Candidates) LastUse(row int) int {
	if row < 0 || row >= c.Len() {
		return none
	}
	return int(c.lastUse[row])
}
