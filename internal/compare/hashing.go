package main

// The trials of the hashing indexes. A search or join is also timed on an exact index, whose time
// is the figure "exact", and is the peer in most cases.

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"runtime"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
)

func init() {
	trials["hashed-build"] = hashedBuild
	trials["hashed-batch"] = hashedBatch
	trials["hashed-search"] = hashedSearch
	trials["hashed-join"] = hashedJoin
	trials["minhash"] = minHash
}

// hashedBuild times a build, and gives the recall and memory of what it built.
func hashedBuild(ctx context.Context, t *trial) {
	x, queries := t.searchInput()
	t.Time(func() { t.hashed(ctx, x) })
	var exact, hashed nn.Searcher
	exactBytes := heapGrowth(func() { exact = must(nn.NewIndex(ctx, t.Metric(), x)) })
	t.Figures["memory/exact"] = heapGrowth(func() { hashed = t.hashed(ctx, x) }) / exactBytes
	t.Figures["recall"] = must(lsh.MeasureRecall(ctx, hashed, exact, queries, t.Int("k")))
	runtime.KeepAlive(x)
}

// hashedBatch times one batch of all the queries.
func hashedBatch(ctx context.Context, t *trial) {
	x, queries := t.searchInput()
	t.compareSearches(ctx, x, queries, func(s nn.Searcher) {
		must(s.SearchBatch(ctx, queries, t.Int("k")))
	})
}

// hashedSearch times count single searches, and gives the time of one.
func hashedSearch(ctx context.Context, t *trial) {
	x, queries := t.searchInput()
	rows, k := rowViews(queries, t.Int("count")), t.Int("k")
	t.compareSearches(ctx, x, queries, func(s nn.Searcher) {
		for _, q := range rows {
			must(s.Search(ctx, q, k))
		}
	})
	t.Seconds /= float64(len(rows))
	t.Figures["exact"] /= float64(len(rows))
}

// compareSearches times search on a hashing index of x and on an exact one, and measures
// the recall of the queries.
func (t *trial) compareSearches(
	ctx context.Context, x, queries mat.Matrix, search func(nn.Searcher),
) {
	hashed := t.hashed(ctx, x)
	exact := must(nn.NewIndex(ctx, t.Metric(), x))
	var stats []nn.Stats
	recall := must(lsh.MeasureRecall(ctx, hashed, exact, queries, t.Int("k"), nn.WithStats(&stats)))
	t.Figures["recall"] = recall
	t.noteStrategies(stats)
	t.timeBoth(func() { search(exact) }, func() { search(hashed) })
}

// hashedJoin times a self-join at the threshold, with the indexes built.
func hashedJoin(ctx context.Context, t *trial) {
	x := t.Matrix("x")
	var stats []nn.Stats
	countPairs := func(ix hashedIndex) (pairs float64) {
		for _, err := range ix.Join(ctx, t.Float("threshold"), nn.WithStats(&stats)) {
			check(err)
			pairs++
		}
		return pairs
	}
	hashed := t.hashed(ctx, x)
	exact := must(nn.NewIndex(ctx, t.Metric(), x))
	var all, found float64
	t.timeBoth(func() { all = countPairs(exact) }, func() { found = countPairs(hashed) })
	t.Figures["pairs"] = all
	t.Figures["recall"] = found / max(1, all) // every pair is verified, so none is false
	t.noteStrategies(stats)
}

// minHash answers with the estimated similarity of each row and the next.
func minHash(ctx context.Context, t *trial) {
	x := t.Matrix("x")
	hasher := lsh.MinHash{Hashes: t.Int("hashes"), Seed: 1}
	var signatures []lsh.Signature
	t.Time(func() { signatures = must(hasher.Signatures(ctx, x)) })
	t.Seconds /= float64(len(signatures))
	estimates := make([]float64, len(signatures)-1)
	for i := range estimates {
		estimates[i] = must(signatures[i].Similarity(signatures[i+1]))
	}
	t.AnswerValues(estimates)
}

// hashedIndex is what the trials use of the two hashing indexes and of the exact one.
type hashedIndex interface {
	nn.Searcher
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
	timer := func(work func()) func() float64 {
		return func() float64 {
			t.Time(work)
			return t.Seconds
		}
	}
	t.Figures["exact"], t.Seconds = bestInTurn(timer(exact), timer(hashed))
}

// bestInTurn returns the least of two results of each measurement. They take turns, so that a busy
// moment slows both alike, as their ratio matters more than either time.
func bestInTurn(measureA, measureB func() float64) (a, b float64) {
	a, b = measureA(), measureB()
	return min(a, measureA()), min(b, measureB())
}

// noteStrategies records the share of the queries that each strategy answered.
func (t *trial) noteStrategies(stats []nn.Stats) {
	t.noteScored(stats)
	for _, s := range stats {
		t.Figures["by "+s.Strategy.String()] += 1 / float64(len(stats))
	}
}

// searchInput returns the inputs x and queries or, given rows, cols, group and angle,
// Gaussian rows in groups of that size, and 1,000 queries that each join a group.
// Members of a group lie at about that angle from each other.
func (t *trial) searchInput() (x, queries mat.Matrix) {
	if _, ok := t.args["x"]; ok {
		return t.Matrix("x"), t.Matrix("queries")
	}
	rows, cols := t.Int("rows"), t.Int("cols")
	groups := rows / t.Int("group")
	rng := rand.New(rand.NewPCG(1, 2))
	noise := math.Sqrt(1/math.Cos(t.Float("angle")) - 1) // as cos(angle) = 1 / (1 + noise²)
	// members returns n rows, each the centre of its group plus noise.
	members := func(n int, group func(i int) int) mat.Matrix {
		data := make([]float32, 0, n*cols)
		seed := rand.NewPCG(0, 0)
		centre := rand.New(seed)
		for i := range n {
			seed.Seed(uint64(group(i)), 3) // draws the group's centre again, which saves storing it
			for range cols {
				data = append(data, float32(centre.NormFloat64()+noise*rng.NormFloat64()))
			}
		}
		return must(dataset.Float32(n, cols, data))
	}
	x = members(rows, func(i int) int { return i % groups })
	return x, members(1000, func(int) int { return rng.IntN(groups) })
}
