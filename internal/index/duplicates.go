package index

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// groups is a union-find forest over the rows of a batch. Workers only read it,
// and it changes only while none runs.
type groups struct {
	rowAt  [][]int // by segment and slot; -1 for a row that needs no search
	parent []int   // minus the size at a root
}

func (g *groups) root(i int) int {
	for g.parent[i] >= 0 {
		i = g.parent[i]
	}
	return i
}

// apart reports whether a stored row could still join the group with this root.
func (g *groups) apart(root, seg, slot int) bool {
	i := g.rowAt[seg][slot]
	return i >= 0 && g.root(i) != root
}

func (g *groups) union(i, j int) {
	if i, j = g.root(i), g.root(j); i != j {
		if g.parent[i] > g.parent[j] {
			i, j = j, i
		}
		g.parent[i], g.parent[j] = g.parent[i]+g.parent[j], i
	}
}

// Duplicates returns the connected components, of two rows or more, of the
// graph whose edges are the pairs that Join gives for a batch of stored rows.
// Only one of each set of identical rows is searched for, and a pair that is
// connected already is not scored.
func (b *Batch) Duplicates(ctx context.Context, req Request) ([][]int, error) {
	b.keepWanted(req.Filter)
	req.Filter = nil
	all := b.stored
	original, err := b.originals(ctx)
	if err != nil {
		return nil, err
	}
	g := &groups{parent: slices.Repeat([]int{-1}, len(all))}
	ids, searched := make([]int, len(all)), make([]int, 0, len(all))
	for i, r := range all {
		if ids[i] = r.id(); original[i] == i {
			searched = append(searched, i)
		}
	}
	ctx, meter := parallel.Track(ctx, len(searched))
	if err := (&linker{b, req, g, all, ids, meter}).link(ctx, searched); err != nil {
		return nil, err
	}
	meter.Finish()
	// A copy has its original's pairs, and one with the original if the row is
	// similar enough to itself.
	var buf []float64
	for i, o := range original {
		if o == i {
			continue
		}
		if p := all[o].seg.load(new(metric.Point), all[o].slot, &buf); g.parent[o] != -1 || b.snap.Kind.Score(p, p) >= req.Floor {
			g.union(o, i)
		}
	}
	return g.list(ids), nil
}

// list returns the groups of two or more, each ascending, by their first ID.
func (g *groups) list(ids []int) [][]int {
	var out [][]int
	place := map[int]int{}
	for i, id := range ids {
		root := g.root(i)
		if g.parent[root] == -1 {
			continue
		}
		if _, ok := place[root]; !ok {
			place[root], out = len(out), append(out, make([]int, 0, -g.parent[root]))
		}
		out[place[root]] = append(out[place[root]], id)
	}
	return out
}

// originals returns, for each stored row of the batch, the first one identical
// to it. A user's metric need not be symmetric, so there each row is its own.
func (b *Batch) originals(ctx context.Context) ([]int, error) {
	original := make([]int, b.n)
	for i := range original {
		original[i] = i
	}
	if b.snap.Kind == metric.Custom {
		return original, nil
	}
	hashes := make([]uint64, b.n)
	seed := maphash.MakeSeed() // equal hashes are verified, so no result depends on it
	err := parallel.Blocks(ctx, b.n, 1024, func(_, lo, hi int) error {
		var buf []float64
		for i := lo; i < hi; i++ {
			r := b.stored[i].seg.Rows.Row(b.stored[i].slot, &buf)
			hashes[i] = maphash.Bytes(seed, memory.Bytes(r.Val)) ^ maphash.Bytes(seed, memory.Bytes(r.Ind))<<1
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	first := make(map[uint64]int, b.n)
	var bufs [2][]float64
	row := func(side, i int) matrix.Row { return b.stored[i].seg.Rows.Row(b.stored[i].slot, &bufs[side]) }
	for i, h := range hashes {
		if j, ok := first[h]; !ok {
			first[h] = i
		} else if x, y := row(0, i), row(1, j); slices.Equal(x.Val, y.Val) && slices.Equal(x.Ind, y.Ind) {
			original[i] = j
		}
	}
	return original, nil
}
