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

// BucketLeaders is the most rows with one key that every later row with it is compared with.
//
// Comparing all the rows of a bucket is quadratic when thousands share a key, as texts that
// start with the same licence do. So [Candidates] finds the further rows of such a full bucket by
// their rarest items, which loses no pair but as [Matching].Chain says. That takes time in
// proportion to the rows, unless they have no rare items and yet do not match, as when all are
// mixtures of the same few parts.
const BucketLeaders = 16

// Candidates knows which rows of a corpus share a key of [Bands], and compares those in a second
// pass. The pass gives the rows' sets to [Candidates.Match] in order.
//
// It takes four bytes for each key and up to six more for a shared one, and holds a set from its
// row to the last that shares a bucket with it. A row that finds a bucket full takes 100 bytes
// more, and about 4 for each item at a threshold of 0.8. Make one with [FindCandidates]. It serves
// one pass, and only Len and SharesKey may run concurrently with Match.
type Candidates struct {
	bands     []band
	sharesKey []bool // by row
	matcher   matcher
}

// band is the buckets of one band that have two rows or more.
type band struct {
	// slots has for each bucket its last row, and then its leaders in ascending order. The
	// places that no leader has taken are vacant, as is one more that ends the list.
	slots []int32

	// buckets[row] is where the row's bucket starts in slots, or none.
	buckets []int32
}

const (
	vacant = math.MaxInt32 // a place that no leader has taken
	none   = -1            // no key, bucket or row
)

// maxRows keeps places in band.slots, which has up to three for two rows, within 32 bits.
const maxRows = 1 << 30

// FindCandidates reads the keys of the rows 0, 1, ... and sorts the rows into a bucket for each
// key. Every row has the same number of keys, or none. The slices are not kept. An error in the
// sequence ends the call with that error.
//
// Only 31 bits of each key are compared, which adds a few false candidates among many million
// rows and loses none.
func FindCandidates(
	ctx context.Context, keys iter.Seq2[[]uint64, error], matching Matching,
) (*Candidates, error) {
	if err := checkThreshold(matching.Threshold); err != nil {
		return nil, err
	}
	if keys == nil {
		return nil, errs.Inputf("the sequence of keys is nil")
	}
	shortKeys, rows, err := readKeys(ctx, keys)
	if err != nil {
		return nil, err
	}
	c := &Candidates{
		bands:     make([]band, len(shortKeys)),
		sharesKey: make([]bool, rows),
		matcher:   newMatcher(matching, rows),
	}
	// The bands are sorted at the same time, and filled one at a time.
	var filling sync.Mutex // guards sharesKey
	err = parallel.For(ctx, len(shortKeys), func(_, k int) error {
		sorted := sortByKey(shortKeys[k])
		b := &c.bands[k]
		b.buckets = shortKeys[k] // sorted has the keys now, so their memory can be used again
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
				// Keys are hashes, so any 31 bits will do. The sign is left for none.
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
	// Each run of equal keys is a bucket. A row that is alone in its run needs none.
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
	start := int32(len(b.slots))
	for _, entry := range entries {
		row := int32(entry)
		b.buckets[row] = start
		c.sharesKey[row] = true
	}
	lastRow := int32(entries[len(entries)-1])
	b.slots = append(b.slots, lastRow)
	mostLeaders := min(len(entries)-1, BucketLeaders) // the last row has none to lead
	for range mostLeaders + 1 {
		b.slots = append(b.slots, vacant)
	}
}

// Len returns the number of rows.
func (c *Candidates) Len() int {
	if c == nil {
		return 0
	}
	return len(c.sharesKey)
}

// SharesKey reports whether another row has one of row's keys. A second pass can skip the rest.
func (c *Candidates) SharesKey(row int) bool {
	return 0 <= row && row < c.Len() && c.sharesKey[row]
}

// appendLeaders appends the leaders of row's buckets to the empty slice dst, ascending and without
// repeats. It also reports whether one of the buckets is full.
func (c *Candidates) appendLeaders(dst []int, row int) (_ []int, someFull bool) {
	for _, b := range c.bands {
		start := b.buckets[row]
		if start == none {
			continue
		}
		before := len(dst)
		for at := start + 1; b.slots[at] != vacant; at++ {
			dst = append(dst, int(b.slots[at]))
		}
		someFull = someFull || len(dst)-before == BucketLeaders
	}
	slices.Sort(dst)
	return slices.Compact(dst), someFull
}

// lead makes row a leader of each of its buckets that has later rows, and reports whether one had
// no place left. lastUse is the last of those later rows, or none.
func (c *Candidates) lead(row int) (lastUse int, overflows bool) {
	lastUse = none
	for _, b := range c.bands {
		start := b.buckets[row]
		if start == none {
			continue
		}
		lastRow := int(b.slots[start])
		if row == lastRow {
			continue
		}
		lastUse = max(lastUse, lastRow)
		leaders := b.slots[start+1:]
		if taken := slices.Index(leaders, vacant); taken < BucketLeaders {
			leaders[taken] = int32(row)
		} else {
			overflows = true
		}
	}
	return lastUse, overflows
}
