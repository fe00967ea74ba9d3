package lsh

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// signer makes the signatures of one family of hashes.
type signer interface {
	// Sign is that of index.Hasher.
	Sign(ctx context.Context, rows *matrix.Matrix, sigs []uint64) error

	// signRows is Sign on the calling goroutine, with the same bits.
	signRows(ctx context.Context, rows []matrix.Row, sigs []uint64) error

	// cost estimates the nanoseconds for a row with that many values.
	cost(entries float64) float64
}

// recallHasher is the index.Hasher that keeps a stated recall, for either family.
// The package's comment has the argument.
type recallHasher struct {
	settings
	code
	signer
	law func() *law // made on first use, which a small index never has

	// bias multiplies the exact search's cost. It is 1, except that tests raise it
	// to make small indexes hash.
	bias float64

	// tail holds the tables of the newest tail that a search has met.
	tail atomic.Pointer[tables]
}

func newRecallHasher(s settings, c code, by signer) *recallHasher {
	h := &recallHasher{settings: s, code: c, signer: by, bias: 1}
	h.law = sync.OnceValue(func() *law { return newLaw(&h.code, s.Recall) })
	return h
}

// Words implements index.Hasher.
func (h *recallHasher) Words() int { return h.words }

// Tables implements index.Hasher.
func (h *recallHasher) Tables(ctx context.Context, seg *index.Segment) (index.Tables, error) {
	return newTables(ctx, &h.code, seg.Sigs, h.Scanned)
}

// tablesOf returns a segment's tables. The tail gets them here, so that no answer
// depends on which rows are in it.
func (h *recallHasher) tablesOf(ctx context.Context, seg *index.Segment) (*tables, error) {
	if seg.Tables != nil {
		return seg.Tables.(*tables), nil
	}
	if t := h.tail.Load(); t != nil && len(t.sigs) == len(seg.Sigs) && &t.sigs[0] == &seg.Sigs[0] {
		return t, nil
	}
	t, err := newTables(ctx, &h.code, seg.Sigs, h.Scanned)
	if err == nil {
		h.tail.Store(t)
	}
	return t, err
}

// searcher is one goroutine's memory for hashed searches of a snapshot. Like an
// index.Worker, one that fails or panics is dropped.
type searcher struct {
	*recallHasher
	*law
	w        *index.Worker
	ladder   []step
	segments []segment
	someDead bool

	hunts []hunt
	seen  []uint64 // a bit for each row of each segment; all zero between queries
	met   []uint32 // the bits set there

	rows        []matrix.Row
	sigs        []uint64
	keys, flips []uint32
	searches    []search
	spans       []span
	slots       []int32
	distances   []uint16
	taken       []candidate
	aimed       []*hunt
	hits        kernel.HammingHits
}

// segment is an index.Segment with its tables, and where its rows start in seen.
type segment struct {
	*index.Segment
	tables *tables
	first  int
}

var searchers memory.Pool[searcher]

// huntGroup queries share one pass over the signatures.
const huntGroup = 128

// Search implements index.Hasher.
func (h *recallHasher) Search(ctx context.Context, w *index.Worker, queries []index.Query) error {
	if w.Len() > math.MaxInt32/2 {
		return nil
	}
	s := searchers.Get()
	s.recallHasher, s.w = h, w
	for group := range slices.Chunk(queries, huntGroup) {
		if hunts := s.choose(group); len(hunts) > 0 {
			if err := s.answer(ctx, hunts); err != nil {
				return err
			}
			for i := range hunts {
				hunts[i].Query = nil
			}
		}
	}
	clear(s.segments)
	s.recallHasher, s.law, s.w, s.segments = nil, nil, nil, s.segments[:0]
	searchers.Put(s)
	return nil
}

// choose starts a hunt for each query that is worth hashing.
func (s *searcher) choose(queries []index.Query) []hunt {
	n := 0
	for i := range queries {
		q := &queries[i]
		if c := s.costsOf(s.w, q); c.worthSigning(q, s.tables, s.w.Len()) {
			if n == len(s.hunts) {
				s.hunts = append(s.hunts, hunt{})
			}
			s.hunts[n].start(q, c)
			n++
		}
	}
	return s.hunts[:n]
}

func (s *searcher) answer(ctx context.Context, hunts []hunt) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	if err := s.sign(ctx, hunts); err != nil {
		return err
	}
	for i := range hunts {
		if err := ctx.Err(); err != nil {
			return err
		}
		t := &hunts[i]
		if s.lookUp(t) {
			s.finish(t, index.HashTables)
		}
	}
	if !s.Scanned {
		return nil
	}
	return s.scan(ctx, hunts)
}

// open readies the searcher for its snapshot, unless that is done.
func (s *searcher) open(ctx context.Context) error {
	if s.law != nil {
		return nil
	}
	s.law = s.recallHasher.law()
	s.ladder = s.ladders[bits.Len(uint(s.w.Len()))]
	slots := 0
	for _, seg := range s.w.Segments {
		t, err := s.tablesOf(ctx, seg)
		if err != nil {
			return err
		}
		s.segments, slots = append(s.segments, segment{seg, t, slots}), slots+len(seg.IDs)
	}
	s.someDead = slots > s.w.Len()
	memory.Sized(&s.seen, slots/64+1)
	return nil
}

// sign gives the hunts their signatures.
func (s *searcher) sign(ctx context.Context, hunts []hunt) error {
	sigs := memory.Sized(&s.sigs, len(hunts)*s.words)
	s.rows = s.rows[:0]
	for i := range hunts {
		if t := &hunts[i]; t.sig == nil {
			t.sig, s.rows = sigs[len(s.rows)*s.words:][:s.words], append(s.rows, t.Row)
		}
	}
	defer clear(s.rows)
	if len(s.rows) == 0 {
		return nil
	}
	return s.signRows(ctx, s.rows, sigs)
}
