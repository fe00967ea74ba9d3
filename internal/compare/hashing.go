package main

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"runtime"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
)

func init() {
	trials["hashed-build"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		t.Time(func() { t.hashed(ctx, x) })
		exact := held(func() nn.Searcher { return must(nn.NewIndex(ctx, t.Metric(), x)) })
		t.Figures["memory/exact"] = held(func() nn.Searcher { return t.hashed(ctx, x) }) / exact
		runtime.KeepAlive(x)
	}
	trials["hashed-batch"] = func(ctx context.Context, t *trial) {
		x, queries := t.searchInput()
		first, later := x, []mat.Vector(nil)
		if t.args["grown"] != "" {
			first, later = emptyLike(x), rowViews(x, nn.All)
		}
		h, exact, k := t.hashed(ctx, first), must(nn.NewIndex(ctx, t.Metric(), first)), t.Int("k")
		for _, row := range later {
			must(h.Add(ctx, row))
			must(exact.Add(ctx, row))
		}
		var stats []nn.Stats
		t.Figures["recall"] = must(lsh.MeasureRecall(ctx, h, exact, queries, k, nn.WithStats(&stats)))
		t.noteStrategies(stats)
		t.timeBoth(func() { must(exact.SearchBatch(ctx, queries, k)) }, func() { must(h.SearchBatch(ctx, queries, k)) })
	}
	trials["hashed-search"] = func(ctx context.Context, t *trial) {
		x, queries := t.searchInput()
		rows, k := rowViews(queries, t.Int("count")), t.Int("k")
		each := func(s nn.Searcher) func() {
			return func() {
				for _, q := range rows {
					must(s.Search(ctx, q, k))
				}
			}
		}
		h, total := t.hashed(ctx, x), len(rowViews(queries, nn.All))
		t.Time(func() { must(h.SearchBatch(highdim.WithWorkers(ctx, 1), queries, k)) })
		t.Figures["share"], t.Seconds = t.Seconds/float64(total), math.Inf(1)
		t.timeBoth(each(must(nn.NewIndex(ctx, t.Metric(), x))), each(h))
		t.Seconds, t.Figures["exact"] = t.Seconds/float64(len(rows)), t.Figures["exact"]/float64(len(rows))
	}
	trials["hashed-join"] = func(ctx context.Context, t *trial) {
		x := t.Matrix("x")
		var stats []nn.Stats
		join := func(ix hashedIndex, pairs *float64) func() {
			return func() {
				*pairs = 0
				for _, err := range ix.Join(ctx, t.Float("threshold"), nn.WithStats(&stats)) {
					check(err)
					*pairs++
				}
			}
		}
		var all, found float64
		t.timeBoth(join(must(nn.NewIndex(ctx, t.Metric(), x)), &all), join(t.hashed(ctx, x), &found))
		t.Figures["pairs"], t.Figures["recall"] = all, found/max(1, all)
		t.noteStrategies(stats)
	}
	trials["minhash"] = func(ctx context.Context, t *trial) {
		x := t.Form("x")
		t.Time(func() { must(lsh.MinHash{Hashes: t.Int("hashes"), Seed: 1}.Signatures(ctx, x)) })
		rows, _ := x.Dims()
		t.Seconds /= float64(rows)
	}
}

// hashedIndex is what the trials use of the three kinds of index.
type hashedIndex interface {
	nn.Searcher
	Add(ctx context.Context, x mat.Matrix) ([]int, error)
	Join(ctx context.Context, threshold float64, opts ...nn.Option) iter.Seq2[nn.Pair, error]
}

// hashed returns the hashing index for the arguments metric and recall.
func (t *trial) hashed(ctx context.Context, x mat.Matrix) hashedIndex {
	c := lsh.Config{Recall: t.Float("recall"), Seed: 1}
	if t.Text("metric") == "jaccard" {
		return must(lsh.NewMinHashIndex(ctx, x, c))
	}
	return must(lsh.NewHyperplaneIndex(ctx, x, c))
}

// timeBoth times the hashed work, and puts the exact work's time in the figures.
func (t *trial) timeBoth(exact, hashed func()) {
	other := &trial{Seconds: math.Inf(1)}
	for range 2 { // in turn, as the ratio matters more than either time
		other.Time(exact)
		t.Time(hashed)
	}
	t.Figures["exact"] = other.Seconds
}

func (t *trial) noteStrategies(stats []nn.Stats) {
	t.noteScored(stats)
	for _, s := range stats {
		t.Figures["by "+s.Strategy.String()] += 1 / float64(len(stats))
	}
}

// held returns the bytes that an index keeps.
func held(build func() nn.Searcher) float64 {
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // pools take two
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	before, ix := heap(), build()
	defer runtime.KeepAlive(ix)
	return heap() - before
}

// searchInput returns the inputs x and queries or, given rows, cols, group and angle,
// Gaussian rows in groups of that size, and 1,000 queries that each join a group.
// Members of a group lie at about that angle from each other.
func (t *trial) searchInput() (x, queries mat.Matrix) {
	if _, ok := t.args["x"]; ok {
		return t.Matrix("x"), t.Matrix("queries")
	}
	rows, cols, groups := t.Int("rows"), t.Int("cols"), t.Int("rows")/t.Int("group")
	rng, noise := rand.New(rand.NewPCG(1, 2)), math.Sqrt(1/math.Cos(t.Float("angle"))-1)
	members := func(n int, group func(i int) int) mat.Matrix {
		data, seed := make([]float32, 0, n*cols), rand.NewPCG(0, 0)
		centre := rand.New(seed)
		for i := range n {
			seed.Seed(uint64(group(i)), 3)
			for range cols {
				data = append(data, float32(centre.NormFloat64()+noise*rng.NormFloat64()))
			}
		}
		return must(dataset.Float32(n, cols, data))
	}
	return members(rows, func(i int) int { return i % groups }), members(1000, func(int) int { return rng.IntN(groups) })
}
