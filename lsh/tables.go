package lsh

import (
	"context"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// tableBytes is the most that a row takes in one table: an entry, and its share
// of the directory.
const tableBytes = 5

// tables is the lookup structure of one segment. Each table lists the rows in the
// order of their keys, so that it serves a prefix of any length.
type tables struct {
	sigs []uint64 // what it was built from
	rows int

	// The first bits of a key lead through starts to a bucket of 4 to 8 entries on
	// average. An entry is the other restBits of the key, above slotBits of slot.
	restBits, slotBits, buckets int
	starts, entries             []uint32 // table after table, and one spare entry

	origin, tiles []uint64 // for kernel.HammingBall, if the index scans

	// One row in sampleShare is in the sample, by a hash of its signature and in the
	// order of that hash. So a search can take a sample of any smaller size that
	// does not depend on how rows are cut into segments.
	sample      []int32
	sampleTiles []uint64
	sampleHash  []uint32
}

const sampleShare = 8

func newTables(ctx context.Context, c *code, sigs []uint64, scanned bool) (*tables, error) {
	n := len(sigs) / c.words
	if err := memory.Fits("the hash tables", n, c.tables*tableBytes+9*c.words); err != nil {
		return nil, err
	}
	leading := max(0, bits.Len(uint(n))-3)
	t := &tables{sigs: sigs, rows: n, restBits: keyBits - leading, slotBits: bits.Len(uint(n - 1)), buckets: 1 << leading}
	t.starts, t.entries = memory.Make[uint32](c.tables*(t.buckets+1)), memory.Make[uint32](c.tables*n+1)
	if n < 4096 {
		ctx = parallel.WithWorkers(ctx, 1)
	}
	keys := make([][]uint32, min(c.tables+1, parallel.Workers(ctx)))
	return t, parallel.For(ctx, c.tables+kernel.OneIf(scanned), func(worker, i int) error {
		if i == c.tables {
			sample := t.drawSample(c.words)
			t.origin = majority(sample, c.words)
			t.tiles, t.sampleTiles = sliced(ctx, sigs, t.origin), sliced(ctx, sample, t.origin)
			return ctx.Err()
		}
		return t.fill(ctx, c, i, memory.Sized(&keys[worker], n))
	})
}

func (t *tables) table(i int) (starts, entries []uint32) {
	return t.starts[i*(t.buckets+1):][:t.buckets+1], t.entries[i*t.rows:][:t.rows]
}

// fill sorts the rows into one table, by counting and then within each bucket.
func (t *tables) fill(ctx context.Context, c *code, table int, keys []uint32) error {
	starts, entries := t.table(table)
	rest, slotBits := uint(t.restBits)%32, uint(t.slotBits)%32
	for slot := range keys {
		keys[slot] = c.key(t.sigs[slot*c.words:], table)
	}
	for _, key := range keys {
		starts[key>>rest]++
	}
	for b := range t.buckets {
		starts[b+1] += starts[b]
	}
	for slot, key := range slices.Backward(keys) {
		starts[key>>rest]--
		entries[starts[key>>rest]] = key&(1<<rest-1)<<slotBits | uint32(slot)
	}
	for b := range t.buckets {
		if b%(1<<14) == 0 && ctx.Err() != nil {
			break
		}
		sortBucket(entries[starts[b]:starts[b+1]])
	}
	return ctx.Err()
}

// sortBucket is slices.Sort without branches on the values of a short list.
func sortBucket(e []uint32) {
	if len(e) > 24 {
		slices.Sort(e)
		return
	}
	for i, v := range e {
		for j, u := range e[:i] {
			e[j], v = min(u, v), max(u, v)
		}
		e[i] = v
	}
}

// majority returns the commoner value of each bit among the first signatures.
func majority(sigs []uint64, words int) []uint64 {
	out, n := make([]uint64, words), min(len(sigs)/words, 255)
	for b := range 64 * words {
		ones := 0
		for i := range n {
			ones += int(sigs[i*words+b/64] >> (b % 64) & 1)
		}
		out[b/64] |= uint64(kernel.OneIf(2*ones > n)) << (b % 64)
	}
	return out
}

// sliced returns signatures as tiles, which are incomplete if ctx is cancelled.
func sliced(ctx context.Context, sigs, origin []uint64) []uint64 {
	size, step := kernel.TileWords(len(origin)), kernel.SliceRows*len(origin)
	tiles := memory.Make[uint64]((len(sigs) + step - 1) / step * size)
	for i := 0; i*step < len(sigs) && ctx.Err() == nil; i++ {
		kernel.FillTile(tiles[i*size:], sigs[i*step:min(len(sigs), (i+1)*step)], origin)
	}
	return tiles
}

// drawSample chooses the sample and returns its signatures.
func (t *tables) drawSample(words int) (sigs []uint64) {
	var drawn []uint64
	for slot := range t.rows {
		sig := t.sigs[slot*words:]
		if hash := kernel.Mix(sig[0]+kernel.Mix(sig[1]+1)) >> 32; hash < 1<<32/sampleShare {
			drawn = append(drawn, hash<<32|uint64(slot))
		}
	}
	slices.Sort(drawn)
	t.sample, t.sampleHash = make([]int32, len(drawn)), make([]uint32, len(drawn))
	for i, d := range drawn {
		t.sample[i], t.sampleHash[i] = int32(d), uint32(d>>32)
		sigs = append(sigs, t.sigs[int(t.sample[i])*words:][:words]...)
	}
	return sigs
}

// span is a range of entries, counted from the start of its table.
type span struct {
	lo, hi uint32
	table  int
}

// bisection is the state of two binary searches, for a span's two ends.
type bisection struct {
	least    uint64 // the first entry wanted
	lo, hi   int    // each end lies within n of these, among all the tables' entries
	n, table int
}

// find appends, table by table and for each flip of the table's key, the span of
// the entries with its prefix. It does one stage for all of them at a time, so that
// their cache misses overlap.
func (t *tables) find(dst []span, keys, flips []uint32, prefix int, scratch *[]bisection) []span {
	free, rest := uint32(1)<<(keyBits-prefix)-1, uint(t.restBits)%32
	searches, entries, longest := (*scratch)[:0], t.entries, 0
	for table, key := range keys {
		starts, first := t.starts[table*(t.buckets+1):], table*t.rows
		for _, flip := range flips {
			k := (key ^ flip) &^ free
			lo, hi := int(starts[k>>rest]), int(starts[(k|free)>>rest+1])
			searches = append(searches, bisection{uint64(k&(1<<rest-1)) << t.slotBits, first + lo, first + lo, hi - lo, table})
			longest = max(longest, hi-lo)
		}
	}
	*scratch = searches
	width := uint64(free+1) << t.slotBits
	if keyBits-prefix >= t.restBits { // whole buckets are wanted; one round still fetches them
		longest = 1
	}
	for ; longest > 1; longest -= longest / 2 {
		for i := range searches {
			s := &searches[i]
			half := s.n / 2
			s.lo += half & -kernel.OneIf(uint64(entries[s.lo+half]) < s.least)
			s.hi += half & -kernel.OneIf(uint64(entries[s.hi+half]) < s.least+width)
			s.n -= half
		}
	}
	for _, s := range searches {
		lo, hi := s.lo+s.n&-kernel.OneIf(uint64(entries[s.lo]) < s.least), s.hi+s.n&-kernel.OneIf(uint64(entries[s.hi]) < s.least+width)
		dst = append(dst, span{uint32(lo - s.table*t.rows), uint32(hi - s.table*t.rows), s.table})
	}
	return dst
}

// slots appends the rows of the spans.
func (t *tables) slots(dst []int32, spans ...span) []int32 {
	mask := uint32(1)<<t.slotBits - 1
	for _, s := range spans {
		for _, e := range t.entries[s.table*t.rows:][s.lo:s.hi] {
			dst = append(dst, int32(e&mask))
		}
	}
	return dst
}
