package hashed

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/search"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/internal/topk"
	"github.com/highdim-go/highdim/similarity"
)

// setup is a kind of index, with rows on which it takes a given way.
type setup struct {
	name      string
	metric    metric.Metric
	config    Config
	cols      int
	spread    float64
	eagerness float64
	uses      topk.Strategy
}

var setups = []setup{
	{"tables", similarity.Cosine{}, Config{Recall: 0.3, Memory: 1}, 24, 0.1, 3000, topk.HashTables},
	{"scan", similarity.Cosine{}, Config{Recall: 0.3}, 100, 0.3, 200, topk.SignatureScan},
	{"minhash", similarity.Jaccard{}, Config{Recall: 0.3}, 30, 0.1, 30_000, topk.HashTables},
	{"textbook", similarity.Cosine{}, Config{Bits: 6, Tables: 3, MaxCandidates: 30}, 8, 0.3, 1,
		topk.HashTables},
}

func (s *setup) hasher() *Hasher {
	return &Hasher{Kind: metric.KindOf(s.metric), Config: s.config, Eagerness: s.eagerness}
}

// rows returns rows in 20 clusters. Under Jaccard they are not negative.
func (s *setup) rows(rng *rand.Rand, n int) *mat.Dense {
	centres := testkit.Gaussian(testkit.Rand(1), 20, s.cols)
	x := testkit.Gaussian(rng, n, s.cols)
	x.Apply(func(i, j int, noise float64) float64 {
		v := centres.At(i%20, j) + s.spread*noise
		if s.metric == (similarity.Jaccard{}) {
			return max(0, v)
		}
		return v
	}, x)
	return x
}

func (s *setup) build(t *testing.T, x mat.Matrix) *index.Index {
	ix, err := index.New(t.Context(), s.metric, x, s.hasher().Scheme())
	require.NoError(t, err)
	return ix
}

// answers returns those of a graph and of a self-join.
func answers(t *testing.T, ix *index.Index) (all []search.Answer) {
	keep := func(a search.Answer) search.Answer {
		a.Hits = append([]topk.Hit{}, a.Hits...)
		if a.Strategy == topk.Exact {
			a.Examined = 0 // which may vary
		}
		return a
	}
	ctx := t.Context()
	require.NoError(t, ix.Read(func(s *search.Snapshot) error {
		all = make([]search.Answer, s.Rows.Live)
		graph, err := s.Stored(search.Request{K: 3, Floor: math.Inf(-1)})
		require.NoError(t, err)
		require.NoError(t, graph.Search(ctx, func(i int, a search.Answer) { all[i] = keep(a) }))
		pairs, err := s.Among(ctx, search.Request{K: math.MaxInt, Floor: 0.92})
		require.NoError(t, err)
		return pairs.Join(ctx, func(_ int, a search.Answer) bool {
			all = append(all, keep(a))
			return true
		})
	}))
	return all
}

func saved(t *testing.T, ix *index.Index) []byte {
	var file bytes.Buffer
	require.NoError(t, ix.Save(t.Context(), &file))
	return file.Bytes()
}

// useSegmentsOf makes the indexes of a test cut their rows into segments of so many.
func useSegmentsOf(t *testing.T, rows, cols int) {
	before := index.SegmentBytes
	index.SegmentBytes = rows * (8*cols + 32)
	t.Cleanup(func() { index.SegmentBytes = before })
}

// change makes a random change, mostly to rows with nearby IDs, and records it in held.
func (s *setup) change(t *testing.T, rng *rand.Rand, ix *index.Index, held map[int][]float64) {
	n := []int{1, 1, 10, 150}[rng.IntN(4)]
	first := rng.IntN(1200)
	ids := rng.Perm(2 * n)[:n]
	for i := range ids {
		ids[i] += first
	}
	if rng.IntN(4) == 0 {
		ids = slices.DeleteFunc(ids, func(id int) bool { return held[id] == nil })
		require.NoError(t, ix.Remove(t.Context(), ids))
		for _, id := range ids {
			delete(held, id)
		}
		return
	}
	x := s.rows(rng, n)
	require.NoError(t, ix.Upsert(t.Context(), ids, x))
	for i, id := range ids {
		held[id] = x.RawRowView(i)
	}
}

// groupsOf returns the groups of an index.
func groupsOf(t *testing.T, ix *index.Index) (groups []placedGroup) {
	require.NoError(t, ix.Read(func(s *search.Snapshot) error {
		groups = s.Selector.(*selector).groups
		return nil
	}))
	return groups
}

func TestAnswersDoNotDependOnSegmentsOrGroups(t *testing.T) {
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			rng := testkit.Rand(2)
			whole := s.build(t, matrix.AsDense(0, s.cols, nil))
			useSegmentsOf(t, 60, s.cols)
			grown := s.build(t, matrix.AsDense(0, s.cols, nil))
			held := map[int][]float64{}

			// Go on until a group has all that makes a search of it hard.
			tangled := func(g placedGroup) bool { return !g.ascending && g.heldRows() < g.rows() }
			for i := 0; i < 120 || !slices.ContainsFunc(groupsOf(t, grown), tangled); i++ {
				s.change(t, rng, grown, held)
			}
			var ids []int
			var values []float64
			for id, row := range held {
				ids = append(ids, id)
				values = append(values, row...)
			}
			require.NoError(t, whole.Upsert(t.Context(), ids, mat.NewDense(len(ids), s.cols, values)))

			want := answers(t, whole)
			uses := slices.DeleteFunc(slices.Clone(want), func(a search.Answer) bool {
				return a.Strategy != s.uses
			})
			require.Greater(t, len(uses), len(want)/4, "the test must reach the strategy")
			require.Equal(t, want, answers(t, grown))

			opener := index.Opener{Scheme: s.hasher().Scheme()}
			loaded, err := opener.Load(t.Context(), bytes.NewReader(saved(t, grown)))
			require.NoError(t, err)
			require.Equal(t, want, answers(t, loaded))
		})
	}
}

func TestGroupsStayFewAndShedRowsThatAreGone(t *testing.T) {
	s := setups[0]
	useSegmentsOf(t, 60, s.cols)
	rng := testkit.Rand(3)
	require.Len(t, groupsOf(t, s.build(t, s.rows(rng, 3000))), 1, "built at once")

	ix := s.build(t, s.rows(rng, 1))
	for range 3000 {
		_, err := ix.Add(t.Context(), s.rows(rng, 1))
		require.NoError(t, err)
		require.LessOrEqual(t, len(groupsOf(t, ix)), 16, "there are up to 100 segments")
	}
	for id := range 3000 {
		require.NoError(t, ix.Remove(t.Context(), []int{id}))
		rows := 0
		for _, g := range groupsOf(t, ix) {
			rows += g.rows()
		}
		require.LessOrEqual(t, rows, 2*(3000-id)+60)
	}
}

// section is where the head, the payload and the checksum of a section lie in a file.
type section struct{ head, payload, sum int }

func sectionsOf(file []byte) (sections []section) {
	for at := len("highdim index 2\n"); ; {
		length := binary.LittleEndian.Uint64(file[at:])
		if length == math.MaxUint64 {
			return sections
		}
		payload := (at + 16 + 63) / 64 * 64
		sections = append(sections, section{at, payload, payload + int(length)})
		at = payload + int(length) + 4
	}
}

// damaged returns a copy of a file with some bytes of a section changed, under a right checksum.
func damaged(rng *rand.Rand, file []byte, s section) []byte {
	file = slices.Clone(file)
	payload := file[s.payload:s.sum]
	for range 1 << rng.IntN(10) * min(1, len(payload)) {
		at := rng.IntN(len(payload))
		payload[at] = []byte{0, 255, payload[at] + 1, payload[at] ^ 1<<rng.IntN(8)}[rng.IntN(4)]
		if rng.IntN(3) == 0 {
			break
		}
	}
	if rng.IntN(8) == 0 { // which sets the padding of tiles too
		copy(payload, bytes.Repeat([]byte{byte(rng.Uint32())}, len(payload)))
	}
	binary.LittleEndian.PutUint32(file[s.sum:], crc32.ChecksumIEEE(file[s.head:s.sum]))
	return file
}

// FuzzOpen damages the selector's sections. What still opens must serve searches and changes.
func FuzzOpen(f *testing.F) {
	for kind := range setups {
		f.Add(uint8(kind), uint64(1))
	}
	f.Fuzz(func(t *testing.T, kind uint8, seed uint64) {
		s := setups[int(kind)%len(setups)]
		ctx, rng := t.Context(), testkit.Rand(seed)
		useSegmentsOf(t, 50, s.cols)
		ix := s.build(t, s.rows(rng, 140))
		require.NoError(t, ix.Upsert(ctx, []int{0, 1, 2, 3, 4, 5, 900}, s.rows(rng, 7)))
		file := saved(t, ix)
		sections := sectionsOf(file)
		first := slices.IndexFunc(sections, func(s section) bool {
			return s.sum-s.payload == binary.Size(settings{})
		})
		for _, section := range slices.Repeat(sections[first:], 2) {
			opener := index.Opener{Scheme: s.hasher().Scheme()}
			opened, err := opener.Load(ctx, bytes.NewReader(damaged(rng, file, section)))
			if err != nil {
				refused := errors.Is(err, highdim.ErrDamaged) || errors.Is(err, highdim.ErrTooLarge)
				require.True(t, refused, "%v", err)
				continue
			}
			answers(t, opened)
			require.NoError(t, cmp.Or(opened.Remove(ctx, rng.Perm(140)[:40]), opened.Close()))
		}
	})
}
