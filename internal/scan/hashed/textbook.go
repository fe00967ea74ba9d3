package hashed

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/collision"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/hyperplane"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/sigindex"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// textbook is the method of Config.Bits and Config.Tables: a query's candidates are the rows that
// have its key in some table. A signature is the tables' keys, one after another.
//
// Keys may have any length, so a table lists 32-bit digests of them. It is a sorted part of
// group.digests with a word for each row: the digest above the row's number.
type textbook struct {
	*Hasher
	keyBits, tables int // d and ℓ
}

// startTextbook sets the hasher up for an index that is about to get so many rows.
func (h *Hasher) startTextbook(rows int) error {
	s := &h.settings
	const queryRows = 256 // a block of queries is hashed at once, however few rows there are
	// Each table takes a row's key and its entry of 8 bytes.
	rowBytes := float64(s.Tables) * (float64(s.Symbols)/8 + 8)
	if err := memory.FitsBytes("hashing", rowBytes*float64(rows+queryRows)); err != nil {
		return err
	}
	if float64(s.Symbols)*float64(s.Tables) > math.MaxInt32/2 {
		return errs.TooLargef("%d tables of %d bits", s.Tables, s.Symbols)
	}
	h.signer = hyperplane.NewGaussian(int(s.Symbols*s.Tables), s.Seed, h.layout.Form, h.layout.MinCols)
	h.method = &textbook{Hasher: h, keyBits: int(s.Symbols), tables: int(s.Tables)}
	return nil
}

// keyPart returns up to 64 bits of a table's key, from its bit at on.
func (t *textbook) keyPart(signature []uint64, table, at int) uint64 {
	return collision.BitsAt(signature, table*t.keyBits+at, min(64, t.keyBits-at))
}

// collide reports whether two signatures have the same key in a table.
func (t *textbook) collide(a, b []uint64, table int) bool {
	for at := 0; at < t.keyBits; at += 64 {
		if t.keyPart(a, table, at) != t.keyPart(b, table, at) {
			return false
		}
	}
	return true
}

// digest returns a hash of a table's key in the high half of a word.
func (t *textbook) digest(signature []uint64, table int) uint64 {
	var hash uint64
	for at := 0; at < t.keyBits; at += 64 {
		hash = kernel.Mix((hash + kernel.Gamma) ^ t.keyPart(signature, table, at))
	}
	return hash &^ math.MaxUint32
}

// index implements method. Sorting whole entries orders a table by digest, and a bucket by row.
func (t *textbook) index(ctx context.Context, g *group) error {
	rows := g.rows()
	words := t.signer.Words()
	if err := memory.Fits("the hash tables", rows, t.tables, 8); err != nil {
		return err
	}
	g.digests = make([]uint64, rows*t.tables)
	return parallel.Blocks(ctx, t.tables, 1+sigindex.SharedRows/rows, func(_, lo, hi int) error {
		for table := lo; table < hi; table++ {
			entries := g.digests[table*rows:][:rows]
			for row := range entries {
				entries[row] = t.digest(g.signatures[row*words:], table) | uint64(row)
			}
			slices.Sort(entries)
		}
		return nil
	})
}

func (t *textbook) save(w *format.SectionWriter, g *group) { format.Put(w, g.digests) }

// open implements method. It checks the rows that the entries name, which a search trusts.
func (t *textbook) open(r *format.SectionReader, g *group) {
	g.digests = sigindex.GetRows[uint64](r, t.tables, g.rows(), 0)
	outside := func(entry uint64) bool { return uint32(entry) >= uint32(g.rows()) }
	r.Require(!slices.ContainsFunc(g.digests, outside), "a hash table")
}

// search implements method. It takes rows table by table until it has Config.MaxCandidates, and
// never leaves a query to the exact search.
func (t *textbook) search(ctx context.Context, w *worker, queries []*topk.Collector) error {
	signatures, err := t.signQueries(ctx, queries)
	if err != nil {
		return err
	}
	limit := int(t.settings.MaxCandidates)
	if limit == 0 {
		limit = int(10 * math.Sqrt(float64(w.view.Rows.Live)))
	} else if limit < 0 {
		limit = math.MaxInt
	}
	words := t.signer.Words()
	// A row that collides in several tables counts once toward the limit.
	taken := map[store.Place]bool{}
	var bucket []store.Place
	for i, q := range queries {
		if err := ctx.Err(); err != nil {
			return err
		}
		wanted := func(p store.Place) bool { return !taken[p] && q.Allows(p.Segment(), p.Slot()) }
		for table := 0; table < t.tables && len(taken) < limit; table++ {
			bucket = t.bucket(bucket, w, signatures[i*words:], table, limit-len(taken), wanted)
			for _, p := range bucket {
				taken[p] = true
				w.queue(p.Segment(), p.Slot())
			}
		}
		w.checkQueued(q)
		q.Strategy = topk.HashTables
		q.Examined = len(taken)
		clear(taken)
	}
	return nil
}

// signQueries returns the queries' signatures, which are at hand if all are stored rows.
func (t *textbook) signQueries(ctx context.Context, queries []*topk.Collector) ([]uint64, error) {
	size := len(queries) * t.signer.Words()
	signatures := make([]uint64, 0, size)
	rows := make([]matrix.Row, len(queries))
	for i, q := range queries {
		rows[i] = q.Row
		signatures = append(signatures, q.Signature...)
	}
	// If any query lacks one, all are signed, which gives the stored rows the same bits again.
	if len(signatures) == size {
		return signatures, nil
	}
	return signatures[:size], t.signer.SignRows(ctx, rows, signatures[:size])
}

// bucket returns, in buf's memory, the wanted rows that collide with a signature in a table: the
// first limit of them by ID.
func (t *textbook) bucket(
	buf []store.Place, w *worker, signature []uint64, table, limit int,
	wanted func(store.Place) bool,
) []store.Place {
	places := buf[:0]
	words := t.signer.Words()
	digest := t.digest(signature, table)
	for i := range w.groups {
		g := &w.groups[i]
		before := len(places)
		entries := g.digests[table*g.rows():][:g.rows()]
		// A digest's low half is 0, so it sorts before every entry of its bucket.
		first, _ := slices.BinarySearch(entries, digest)
		for _, entry := range entries[first:] {
			// An ascending group lists a bucket in order of ID, so its first rows are all that can count.
			if entry&^math.MaxUint32 != digest || g.ascending && len(places)-before == limit {
				break
			}
			row := int32(entry)
			segment, slot := g.locate(row)
			// Different keys may share a digest.
			if segment == gone || !t.collide(signature, g.signatures[int(row)*words:], table) {
				continue
			}
			if p := store.PlaceOf(segment, slot); wanted(p) {
				places = append(places, p)
			}
		}
	}
	rows := w.view.Rows
	slices.SortFunc(places, func(a, b store.Place) int { return cmp.Compare(rows.ID(a), rows.ID(b)) })
	return places[:min(len(places), limit)]
}

// Keys returns the key of each row of x in each table of the textbook scheme, as the digits of its
// bits. x gets the checks of queries to an index that has cols columns.
func (h *Hasher) Keys(ctx context.Context, x mat.Matrix, cols int) ([][]string, error) {
	t, ok := h.method.(*textbook)
	if !ok {
		return nil, errs.Inputf("only an index made with Bits and Tables has hashes to show")
	}
	rows, err := h.layout.View(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	index := store.Snapshot{Layout: h.layout, Cols: cols}
	if err := index.CheckWidth("x", rows.Cols, rows.Form == matrix.Sparse); err != nil {
		return nil, err
	}
	if _, err := h.Kind.Sizes(ctx, "x", rows); err != nil {
		return nil, err
	}
	return t.keys(ctx, &rows)
}

// keys is Keys for checked rows.
func (t *textbook) keys(ctx context.Context, rows *matrix.Matrix) ([][]string, error) {
	words := t.signer.Words()
	const wordBytes, stringBytes, sliceBytes = 8 + 64, 16, 24 // a word counts with its digits
	rowBytes := wordBytes*float64(words) + stringBytes*float64(t.tables) + sliceBytes
	if err := memory.FitsBytes("the hashes", float64(rows.Rows)*rowBytes); err != nil {
		return nil, err
	}
	signatures := make([]uint64, rows.Rows*words)
	if err := t.signer.Sign(ctx, rows, signatures); err != nil {
		return nil, err
	}
	keys := make([][]string, rows.Rows)
	length := t.keyBits * t.tables
	const taskDigits = 1 << 16
	err := parallel.Blocks(ctx, rows.Rows, 1+taskDigits/length, func(_, lo, hi int) error {
		digits := make([]byte, length)
		for i := lo; i < hi; i++ {
			signature := signatures[i*words:]
			for bit := range uint(length) {
				digits[bit] = '0' + byte(signature[bit/64]>>(bit%64)&1)
			}
			// One string serves all of a row's keys.
			text := string(digits)
			keys[i] = make([]string, t.tables)
			for table := range t.tables {
				keys[i][table] = text[table*t.keyBits:][:t.keyBits]
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return keys, nil
}
