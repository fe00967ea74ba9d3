package sigindex

import (
	"context"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/collision"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/radix"
)

// Tables is the hash tables of some signatures. Each lists the rows in the order of their keys, so
// it serves a prefix of any length.
//
// The first bits of a key lead through starts to a bucket of 4 to 8 entries on average. An entry is
// the other restBits of the key, above rowBits of the row's number.
type Tables struct {
	rows, buckets     int // of each table; buckets is a power of two
	restBits, rowBits int // together at most the 32 of an entry

	starts  []uint32 // buckets + 1 for each table, counted from that table's first entry
	entries []uint32 // table after table, and a spare one that a search of no entries may read
}

// TableBytes is the most that a row takes in one table: an entry, and its share of starts.
const TableBytes = 5

// SharedRows repay waking other workers to build a structure. Tune it on lsh's BenchmarkChanges.
const SharedRows = 1 << 12

// shapedTables returns the tables of so many rows, without their arrays.
func shapedTables(rows int) *Tables {
	// So restBits + rowBits is at most KeyBits + 3, which is why a key has 29 bits.
	bucketBits := max(0, bits.Len(uint(rows))-3)
	return &Tables{
		rows:     rows,
		buckets:  1 << bucketBits,
		restBits: collision.KeyBits - bucketBits,
		rowBits:  bits.Len(uint(rows - 1)),
	}
}

// NewTables builds the tables of one or more signatures, which lie one after another.
func NewTables(ctx context.Context, code *collision.Code, signatures []uint64) (*Tables, error) {
	t := shapedTables(len(signatures) / code.Words)
	t.starts = memory.Make[uint32](code.Tables * (t.buckets + 1))
	t.entries = memory.Make[uint32](code.Tables*t.rows + 1)
	workers := 1
	if t.rows >= SharedRows {
		workers = min(parallel.Workers(ctx), code.Tables)
	}
	spaces := make([]sortSpace, workers)
	return t, parallel.ForOn(ctx, workers, code.Tables, func(worker, table int) error {
		t.fill(table, code, signatures, &spaces[worker])
		return nil
	})
}

// sortSpace is one worker's memory for sorting a table.
type sortSpace struct{ keyed, spare []uint64 }

// table returns the two arrays of one table.
func (t *Tables) table(i int) (starts, entries []uint32) {
	return t.starts[i*(t.buckets+1):][:t.buckets+1], t.entries[i*t.rows:][:t.rows]
}

// fill sorts the rows into one table.
func (t *Tables) fill(table int, code *collision.Code, signatures []uint64, space *sortSpace) {
	// The low bits of a hyperplane key are 0, and the sort saves a pass without them.
	unused := uint(collision.KeyBits - collision.BitsPerKey)
	if code.Bytewise {
		unused = 0
	}
	// With the row below the key, rows ascend within a bucket.
	keyed := memory.Sized(&space.keyed, t.rows)
	for row := range keyed {
		keyed[row] = uint64(code.Key(signatures[row*code.Words:], table)>>unused)<<32 | uint64(row)
	}
	radix.SortKeys(keyed, &space.spare)

	starts, entries := t.table(table)
	restBits := uint(t.restBits) % 32 // which tells the compiler that the shifts are in range
	rowBits := uint(t.rowBits) % 32
	for i, k := range keyed {
		key := uint32(k>>32) << unused
		entries[i] = key&(1<<restBits-1)<<rowBits | uint32(k)
		// The last entry of a bucket writes last, which leaves the bucket's end here.
		starts[key>>restBits+1] = uint32(i + 1)
	}
	for b := range t.buckets { // an empty bucket ends where the one before it does
		starts[b+1] = max(starts[b+1], starts[b])
	}
}

// Save writes the two arrays, each as a section.
func (t *Tables) Save(w *format.SectionWriter) {
	format.Put(w, t.starts)
	format.Put(w, t.entries)
}

// OpenTables reads what Save wrote for count tables of so many rows. It checks all that a search
// uses as an index.
func OpenTables(r *format.SectionReader, count, rows int) *Tables {
	t := shapedTables(rows)
	t.starts = GetRows[uint32](r, count, t.buckets+1, 0)
	t.entries = GetRows[uint32](r, count, rows, 1)
	for i := 0; i < count && r.Err() == nil; i++ {
		starts, entries := t.table(i)
		mask := t.rowMask()
		highest := uint32(0)
		for _, entry := range entries {
			highest = max(highest, entry&mask)
		}
		bucketsFit := slices.IsSorted(starts) && starts[t.buckets] == uint32(rows)
		r.Require(bucketsFit && highest < uint32(rows), "a hash table")
	}
	return t
}

// rowMask has the bits of an entry that hold its row.
func (t *Tables) rowMask() uint32 { return 1<<t.rowBits - 1 }

// Span is a range of entries, all of one table.
type Span struct{ Lo, Hi int }

// Row returns the row of an entry.
func (t *Tables) Row(entry int) int32 { return int32(t.entries[entry] & t.rowMask()) }

// Scratch is one goroutine's workspace for Find.
type Scratch struct{ searches []bisection }

// bisection is the state of two binary searches, for the two ends of a span.
type bisection struct {
	least  uint64 // the first entry that is wanted
	lo, hi int    // each end lies within n entries from these
	n      int    // which halves at each stage
}

// Find appends, table by table and for each mask, the span of the entries whose key has the prefix
// of that table's key XOR the mask. It takes all the searches one stage further at a time, so that
// their cache misses overlap. Their comparisons are coin tosses, and so are not branches.
func (t *Tables) Find(dst []Span, keys, masks []uint32, prefix int, scratch *Scratch) []Span {
	// The bits of a key after the prefix, which may have any value.
	suffix := uint32(1)<<(collision.KeyBits-prefix) - 1
	restBits := uint(t.restBits) % 32
	// The directory narrows each search to the buckets that the prefix covers.
	searches := scratch.searches[:0]
	longest := 0
	for table, key := range keys {
		starts := t.starts[table*(t.buckets+1):]
		for _, mask := range masks {
			lowest := (key ^ mask) &^ suffix
			lo := int(starts[lowest>>restBits])
			n := int(starts[(lowest|suffix)>>restBits+1]) - lo
			lo += table * t.rows
			least := uint64(lowest&(1<<restBits-1)) << t.rowBits
			searches = append(searches, bisection{least: least, lo: lo, hi: lo, n: n})
			longest = max(longest, n)
		}
	}
	scratch.searches = searches

	if collision.KeyBits-prefix >= t.restBits {
		longest = 1 // whole buckets are wanted; the last stage still starts to fetch them
	}
	entries := t.entries
	width := uint64(suffix+1) << t.rowBits // the entries wanted are in [least, least + width)
	for ; longest > 1; longest -= longest / 2 {
		for i := range searches {
			s := &searches[i]
			half := s.n / 2
			s.lo += half & -kernel.OneIf(uint64(entries[s.lo+half]) < s.least)
			s.hi += half & -kernel.OneIf(uint64(entries[s.hi+half]) < s.least+width)
			s.n -= half
		}
	}
	// The last stage: each search has at most one entry left to compare.
	for _, s := range searches {
		lo := s.lo + s.n&-kernel.OneIf(uint64(entries[s.lo]) < s.least)
		hi := s.hi + s.n&-kernel.OneIf(uint64(entries[s.hi]) < s.least+width)
		dst = append(dst, Span{lo, hi})
	}
	return dst
}

// AppendRows appends the rows of the spans.
func (t *Tables) AppendRows(rows []int32, spans ...Span) []int32 {
	mask := t.rowMask()
	for _, s := range spans {
		for _, entry := range t.entries[s.Lo:s.Hi] {
			rows = append(rows, int32(entry&mask))
		}
	}
	return rows
}
