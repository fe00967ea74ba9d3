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
// corpus to check. It takes four bytes for each key, whatever the length of the rows. Make one
// with [FindCandidates]. It is safe for concurrent use.
type Candidates struct {
	// links[band][row] is the last of its bucket's leaders that comes before row, or noRow.
	// Following the links from a row so visits every leader before it.
	links [][]int32

	lastUse []int32 // see LastUse
}

const noRow = -1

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
	bands, rows, err := readKeys(ctx, keys)
	if err != nil {
		return nil, err
	}
	c := &Candidates{links: bands, lastUse: slices.Repeat([]int32{noRow}, rows)}
	var linking sync.Mutex // guards lastUse
	err = parallel.For(ctx, len(bands), func(_, band int) error {
		sorted := sortByKey(bands[band])
		linking.Lock()
		defer linking.Unlock()
		c.link(bands[band], sorted)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// readKeys returns the short key of each row in each band, or noRow for a row without keys.
func readKeys(
	ctx context.Context, sequence iter.Seq2[[]uint64, error],
) (bands [][]int32, rows int, err error) {
	for keys, err := range sequence {
		if err != nil {
			return nil, 0, err
		}
		if bands == nil {
			for range keys { // the rows so far had no keys
				bands = append(bands, slices.Repeat([]int32{noRow}, rows))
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
			short := int32(noRow)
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
	if rows > math.MaxInt32-step {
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
		if key != noRow {
			sorted = append(sorted, uint64(key)<<32|uint64(row))
		}
	}
	radix.SortKeys(sorted, new([]uint64))
	return sorted
}

// link overwrites a band's keys with its links.
func (c *Candidates) link(links []int32, sorted []uint64) {
	for row := range links {
		links[row] = noRow
	}
	for len(sorted) > 0 {
		size := 1
		for size < len(sorted) && sorted[size]>>32 == sorted[0]>>32 {
			size++
		}
		if size > 1 {
			c.linkBucket(links, sorted[:size])
		}
		sorted = sorted[size:]
	}
}

// linkBucket links the rows in the low halves of bucket.
func (c *Candidates) linkBucket(links []int32, bucket []uint64) {
	last := int32(bucket[len(bucket)-1])
	for k, entry := range bucket {
		row := int32(entry)
		if k > 0 {
			links[row] = int32(bucket[min(k, BucketLeaders)-1])
		}
		neededUntil := row
		if k < BucketLeaders {
			neededUntil = last
		}
		c.lastUse[row] = max(c.lastUse[row], neededUntil)
	}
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
	if c.LastUse(row) == noRow {
		return dst
	}
	first := len(dst)
	for _, links := range c.links {
		for leader := links[row]; leader != noRow; leader = links[leader] {
			dst = append(dst, int(leader))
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
		return noRow
	}
	return int(c.lastUse[row])
}
