package lsh

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// textbook is the scheme of Config.Bits and Config.Tables. A signature is the
// tables' keys, one after another.
type textbook struct {
	settings
	*gaussianSigns
	keyLength, tables int
	layout            store.Layout
}

func newTextbook(s settings, x *matrix.Matrix) (*textbook, error) {
	if s.Symbols < 1 || s.TableCount < 1 {
		return nil, errs.Inputf("Bits is %d and Tables is %d: both must be at least 1", s.Symbols, s.TableCount)
	}
	// A block of queries is hashed at once, however few rows there are.
	perRow := float64(s.TableCount) * (float64(s.Symbols)/8 + 8)
	if err := memory.FitsBytes("hashing", perRow*float64(x.Rows+256)); err != nil {
		return nil, err
	}
	return &textbook{s, newGaussianSigns(int(s.Symbols*s.TableCount), s.Seed, x), int(s.Symbols), int(s.TableCount),
		store.Layout{Kind: metric.Cosine, Form: x.Form, MinCols: x.Cols}}, nil
}

// keyPart returns up to 64 bits of a table's key, from its bit at on.
func (t *textbook) keyPart(sig []uint64, table, at int) uint64 {
	return bitsAt(sig, table*t.keyLength+at, min(64, t.keyLength-at))
}

func (t *textbook) collide(a, b []uint64, table int) bool {
	for at := 0; at < t.keyLength; at += 64 {
		if t.keyPart(a, table, at) != t.keyPart(b, table, at) {
			return false
		}
	}
	return true
}

// digest returns a hash of a table's key in the high half of a word.
func (t *textbook) digest(sig []uint64, table int) uint64 {
	var h uint64
	for at := 0; at < t.keyLength; at += 64 {
		h = kernel.Mix(h + kernel.Gamma ^ t.keyPart(sig, table, at))
	}
	return h &^ math.MaxUint32
}

// digests holds a segment's tables one after another. Each is sorted, and has a
// word for each row: its digest and its slot.
type digests []uint64

// Tables implements hasher.
func (t *textbook) Tables(ctx context.Context, seg *signedSegment) (segmentTables, error) {
	n, words := len(seg.IDs), t.Words()
	if err := memory.Fits("the hash tables", n, t.tables, 8); err != nil {
		return nil, err
	}
	all := make(digests, n*t.tables)
	return all, parallel.For(ctx, t.tables, func(_, table int) error {
		entries := all[table*n:][:n]
		for slot := range entries {
			entries[slot] = t.digest(seg.Sigs[slot*words:][:words], table) | uint64(slot)
		}
		slices.Sort(entries)
		return nil
	})
}

// Search implements hasher.
func (t *textbook) Search(ctx context.Context, w *worker, queries []*topk.Collector) error {
	sigs, err := t.signQueries(ctx, w, queries)
	if err != nil {
		return err
	}
	limit := int(t.MaxCandidates)
	if limit == 0 {
		limit = int(10 * math.Sqrt(float64(w.Rows.Live)))
	} else if limit < 0 {
		limit = math.MaxInt
	}
	var bucket []place
	seen, slots := map[place]bool{}, make([][]int32, len(w.Segments))
	for i := range queries {
		if err := ctx.Err(); err != nil {
			return err
		}
		q, taken := queries[i], 0
		for table := 0; table < t.tables && taken < limit; table++ {
			bucket = t.bucket(bucket[:0], w, sigs[i*t.Words():][:t.Words()], table, limit-taken, func(p place) bool {
				return !seen[p] && q.Allows(int(p.seg), int(p.slot))
			})
			for _, p := range bucket {
				seen[p], slots[p.seg] = true, append(slots[p.seg], p.slot)
			}
			taken += len(bucket)
		}
		for seg := range slots {
			w.Check(q, seg, slots[seg])
			slots[seg] = slots[seg][:0]
		}
		q.Settle()
		q.Strategy, q.Examined = topk.HashTables, taken
		clear(seen)
	}
	return nil
}

// signQueries returns the queries' signatures.
func (t *textbook) signQueries(ctx context.Context, w *worker, queries []*topk.Collector) ([]uint64, error) {
	var stored []uint64
	rows := make([]matrix.Row, len(queries))
	for i, q := range queries {
		rows[i] = q.Row
		stored = append(stored, w.storedSignature(q)...)
	}
	sigs := make([]uint64, len(queries)*t.Words())
	if len(stored) == len(sigs) {
		return stored, nil
	}
	return sigs, t.signRows(ctx, rows, sigs)
}

// place is where a row lies: a position in Snapshot.Segments, and a slot.
type place struct{ seg, slot int32 }

// bucket appends the first rows, by ID, that collide with sig in a table and are
// wanted: at most limit of them.
func (t *textbook) bucket(dst []place, w *worker, sig []uint64, table, limit int, wanted func(place) bool) []place {
	words, digest := t.Words(), t.digest(sig, table)
	for s, seg := range w.Segments {
		n, before := len(seg.IDs), len(dst)
		try := func(slot int) {
			if p := (place{int32(s), int32(slot)}); t.collide(sig, seg.Sigs[slot*words:][:words], table) && wanted(p) {
				dst = append(dst, p)
			}
		}
		entries := seg.Tables.(digests)[table*n:][:n]
		at, _ := slices.BinarySearch(entries, digest)
		for ; at < n && entries[at]&^math.MaxUint32 == digest && len(dst)-before < limit; at++ {
			try(int(uint32(entries[at])))
		}
	}
	slices.SortFunc(dst, func(a, b place) int {
		return cmp.Compare(w.Segments[a.seg].IDs[a.slot], w.Segments[b.seg].IDs[b.slot])
	})
	return dst[:min(len(dst), limit)]
}

// hashes spells out the keys of checked rows.
func (t *textbook) hashes(ctx context.Context, rows *matrix.Matrix) ([][]string, error) {
	if err := memory.Fits("the hashes", rows.Rows, 72*t.Words()+16*t.tables+24); err != nil {
		return nil, err
	}
	words := t.Words()
	sigs := make([]uint64, rows.Rows*words)
	if err := t.Sign(ctx, rows, sigs); err != nil {
		return nil, err
	}
	out, length := make([][]string, rows.Rows), t.keyLength*t.tables
	err := parallel.Blocks(ctx, rows.Rows, 1+(1<<16)/length, func(_, lo, hi int) error {
		var text strings.Builder
		text.Grow((hi - lo) * words * 64)
		for _, word := range sigs[lo*words : hi*words] {
			var digits [64]byte
			for i := range 8 { // each of eight bits moves to its own byte
				spread := (word>>(8*i)&0xff*0x0101010101010101&0x8040201008040201 + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101
				binary.LittleEndian.PutUint64(digits[8*i:], spread|0x3030303030303030)
			}
			text.Write(digits[:])
		}
		keys, all := make([]string, (hi-lo)*t.tables), text.String()
		for i := range hi - lo {
			out[lo+i] = keys[i*t.tables:][:t.tables:t.tables]
			for table := range t.tables {
				out[lo+i][table] = all[i*words*64+table*t.keyLength:][:t.keyLength]
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}
