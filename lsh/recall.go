package lsh

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/topk"
)

// signer makes the signatures of one family of hashes.
type signer interface {
	// Sign is that of hasher.
	Sign(ctx context.Context, rows *matrix.Matrix, sigs []uint64) error

	// signRows is Sign on the calling goroutine, with the same bits.
	signRows(ctx context.Context, rows []matrix.Row, sigs []uint64) error

	// cost estimates the nanoseconds for a row with that many values.
	cost(entries float64) float64
}

// recallHasher is the hasher that keeps a stated recall, for either family.
// The package's comment has the argument.
type recallHasher struct {
	settings
	code
	signer
	law func() *law // made on first use, which a small index never has

	// bias multiplies the exact search's cost. It is 1, except that tests raise it
	// to make small indexes hash.
	bias float64
}

func newRecallHasher(s settings, c code, by signer) *recallHasher {
	h := &recallHasher{settings: s, code: c, signer: by, bias: 1}
	h.law = sync.OnceValue(func() *law { return newLaw(&h.code, s.Recall) })
	return h
}

// Words implements hasher.
func (h *recallHasher) Words() int { return h.words }

// Tables implements hasher.
func (h *recallHasher) Tables(ctx context.Context, seg *signedSegment) (segmentTables, error) {
	return newTables(ctx, &h.code, seg.Sigs, h.Scanned)
}

// searcher is one goroutine's memory for hashed searches of a snapshot. Like an
// index.Worker, one that fails or panics is dropped.
type searcher struct {
	*recallHasher
	*law
	w        *worker
	ladder   []step
	segments []segment
	someDead bool

	hunts []hunt
	seen  []uint64 // a bit for each row of each segment; all zero between queries
	met   []uint32 // the bits set there

	rows        []matrix.Row
	sigs        []uint64
	keys, flips []uint32
	searches    []bisection
	spans       []span
	slots       []int32
	distances   []uint16
	taken       []candidate
	aimed       []*hunt
	hits        kernel.HammingHits
}

// segment is an index.Segment with its tables, and where its rows start in seen.
type segment struct {
	*signedSegment
	tables   *tables
	first    int
	position int
}

var searchers memory.Pool[searcher]

// huntGroup queries share one pass over the signatures.
const huntGroup = 128

// Search implements hasher.
func (h *recallHasher) Search(ctx context.Context, w *worker, queries []*topk.Collector) error {
	if w.Rows.Live > math.MaxInt32/2 {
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
				hunts[i].Collector = nil
			}
		}
	}
	clear(s.segments)
	s.recallHasher, s.law, s.w, s.segments = nil, nil, nil, s.segments[:0]
	searchers.Put(s)
	return nil
}

// choose starts a hunt for each query that is worth hashing.
func (s *searcher) choose(queries []*topk.Collector) []hunt {
	n := 0
	for i := range queries {
		q := queries[i]
		if c := s.costsOf(s.w, q); c.worthSigning(q, s.tables, s.w.Rows.Live) {
			if n == len(s.hunts) {
				s.hunts = append(s.hunts, hunt{})
			}
			s.hunts[n].start(q, s.w.storedSignature(q), c)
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
			s.finish(t, topk.HashTables)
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
	s.ladder = s.ladders[bits.Len(uint(s.w.Rows.Live))]
	slots := 0
	for i, seg := range s.w.Segments {
		s.segments, slots = append(s.segments, segment{seg, seg.Tables.(*tables), slots, i}), slots+len(seg.IDs)
	}
	s.someDead = slots > s.w.Rows.Live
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
