package hashed

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/highdim-go/highdim/internal/collision"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/sigindex"
	"github.com/highdim-go/highdim/internal/topk"
)

// recallMethod is the method that keeps a stated recall, with either family of hashes.
type recallMethod struct {
	*Hasher
	code      collision.Code
	guarantee func() *collision.Guarantee // made on first use, which a small index never has
}

// newRecallMethod returns the method for a hasher whose settings are final.
func newRecallMethod(h *Hasher, code collision.Code) *recallMethod {
	m := &recallMethod{Hasher: h, code: code}
	m.guarantee = sync.OnceValue(func() *collision.Guarantee {
		return collision.NewGuarantee(&m.code, h.settings.Recall)
	})
	return m
}

// index, save and open implement method: a group has tables, and tiles if the index is scanned.
func (m *recallMethod) index(ctx context.Context, g *group) error {
	// Tiles take a little more than the signatures do, with those of the sample.
	rowBytes := m.code.Tables*sigindex.TableBytes + 9*m.code.Words
	err := memory.Fits("the hash tables", g.rows(), rowBytes)
	if err != nil {
		return err
	}
	g.tables, err = sigindex.NewTables(ctx, &m.code, g.signatures)
	if err != nil {
		return err
	}
	if m.settings.Scanned {
		g.tiles, err = sigindex.NewTiles(ctx, g.signatures, m.code.Words)
	}
	return err
}

func (m *recallMethod) save(w *format.SectionWriter, g *group) {
	g.tables.Save(w)
	if m.settings.Scanned {
		g.tiles.Save(w)
	}
}

func (m *recallMethod) open(r *format.SectionReader, g *group) {
	g.tables = sigindex.OpenTables(r, m.code.Tables, g.rows())
	if m.settings.Scanned {
		g.tiles = sigindex.OpenTiles(r, g.rows(), m.code.Words)
	}
}

// searcher is one goroutine's memory for the searches of a recallMethod. Like a worker, one that
// fails or panics is not used again.
type searcher struct {
	*worker
	code      *collision.Code
	guarantee *collision.Guarantee
	steps     []collision.Step // for the snapshot's number of rows

	queries []query // of one pass; those past its end only keep their memory
	met     rowSet  // the rows that one query has come across; empty between queries

	// Workspace of sign: the queries that are not stored rows, and their signatures.
	unsigned []matrix.Row
	signed   []uint64

	// Workspace of lookups: a key for each table, a mask for each probe, and what they find.
	keys, masks []uint32
	scratch     sigindex.Scratch
	spans       []sigindex.Span

	// Some rows of one group, and their distances from one query.
	listed    []int32
	distances []uint16

	// Workspace of a pass: the queries that take part, and one's hits in a chunk of tiles.
	scanning []*query
	hits     kernel.HammingHits
}

var searchers memory.Pool[searcher]

// queriesPerPass share one pass over the signatures.
const queriesPerPass = 128

// search answers the queries for which hashing pays. It leaves the others with the strategy
// topk.Exact, which tells the caller to scan for them.
func (m *recallMethod) search(ctx context.Context, w *worker, collectors []*topk.Collector) error {
	if w.rows > math.MaxInt32 || len(w.groups) > math.MaxUint16 {
		return nil // a candidate could not name such rows, so the search is exact
	}
	s := searchers.Get()
	s.worker = w
	s.code = &m.code
	for some := range slices.Chunk(collectors, queriesPerPass) {
		queries := s.choose(m, some)
		if len(queries) == 0 {
			continue
		}
		s.guarantee = m.guarantee()
		if err := s.answer(ctx, queries); err != nil {
			return err
		}
		// The pool must not keep a snapshot or the caller's data alive.
		for i := range queries {
			queries[i].Collector = nil
			queries[i].signature = nil
		}
	}
	s.worker = nil
	s.code = nil
	searchers.Put(s)
	return nil
}

// choose returns a query for each collector that is worth hashing.
func (s *searcher) choose(m *recallMethod, collectors []*topk.Collector) []query {
	n := 0
	for _, c := range collectors {
		cost := m.costsOf(c)
		if !cost.worthSigning(c, m.code.Tables) {
			continue
		}
		if n == len(s.queries) {
			s.queries = append(s.queries, query{})
		}
		s.queries[n].start(c, cost)
		n++
	}
	return s.queries[:n]
}

// answer tries the tables for each query, and then a scan for those that are left.
func (s *searcher) answer(ctx context.Context, queries []query) error {
	s.steps = s.guarantee.Steps(s.view.Rows.Live)
	s.met.resize(s.rows)
	if err := s.sign(ctx, queries); err != nil {
		return err
	}
	for i := range queries {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.lookUp(&queries[i]) {
			s.finish(&queries[i], topk.HashTables)
		}
	}
	if !s.hasher.settings.Scanned {
		return nil
	}
	return s.scan(ctx, queries)
}

// sign gives a signature to the queries that are not stored rows.
func (s *searcher) sign(ctx context.Context, queries []query) error {
	words := s.code.Words
	signatures := memory.Sized(&s.signed, len(queries)*words)
	s.unsigned = s.unsigned[:0]
	for i := range queries {
		if q := &queries[i]; q.signature == nil {
			q.signature = signatures[len(s.unsigned)*words:][:words]
			s.unsigned = append(s.unsigned, q.Row)
		}
	}
	if len(s.unsigned) == 0 {
		return nil
	}
	defer clear(s.unsigned)
	return s.hasher.signer.SignRows(ctx, s.unsigned, signatures)
}

// distancesOf returns the distances of some rows of a group from a query.
func (s *searcher) distancesOf(q *query, g *placedGroup, rows []int32) []uint16 {
	distances := memory.Sized(&s.distances, len(rows))
	kernel.ListDistances(distances, g.signatures, rows, q.signature, s.code.Bytewise)
	return distances
}

// rowSet is a set of the rows of all groups, numbered by placedGroup.first. Emptying it costs in
// proportion to its members.
type rowSet struct {
	bitmap  []uint64
	members []uint32
}

// resize makes room for so many rows in an empty set.
func (r *rowSet) resize(rows int) { memory.Sized(&r.bitmap, rows/64+1) }

// add adds the row with the number at, which is its group's first plus its own.
func (r *rowSet) add(at uint32) {
	r.bitmap[at/64] |= 1 << (at % 64)
	r.members = append(r.members, at)
}

// lacks returns 1 if a row is not in the set, and otherwise 0.
func (r *rowSet) lacks(at uint32) int { return int(^r.bitmap[at/64] >> (at % 64) & 1) }

// addNew adds some rows of a group, and returns those that were new. It overwrites rows.
func (r *rowSet) addNew(g *placedGroup, rows []int32) []int32 {
	r.members = slices.Grow(r.members, len(rows))
	added := r.members[len(r.members):][:len(rows)]
	bitmap := r.bitmap
	first := uint32(g.first)
	n := 0
	for _, row := range rows {
		at := first + uint32(row)
		rows[n] = row
		added[n] = at
		n += int(^bitmap[at/64] >> (at % 64) & 1) // a branch here would be a coin toss
		bitmap[at/64] |= 1 << (at % 64)
	}
	r.members = r.members[:len(r.members)+n]
	return rows[:n]
}

// empty removes all the members.
func (r *rowSet) empty() {
	for _, at := range r.members {
		// All the set bits of a word are members, so the whole word can go.
		r.bitmap[at/64] = 0
	}
	r.members = r.members[:0]
}
