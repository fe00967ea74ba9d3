package main

import (
	"bytes"
	"context"
	"iter"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
	"github.com/highdim-go/highdim/sketch"
)

// job is the input of one call in cases_width.py: a matrix x, a few queries in
// the same form, and a target for each row of x.
type job struct {
	*trial
	x, queries mat.Matrix
	rows, cols int
	y          []float64
}

func newJob(t *trial) *job {
	j := &job{trial: t, x: t.Form("x"), queries: t.Form("queries")}
	j.rows, j.cols = j.x.Dims()
	rng := rand.New(rand.NewPCG(1, 2))
	for range j.rows {
		j.y = append(j.y, rng.Float64())
	}
	return j
}

// A call makes its preparations, and returns the work to time.
type call func(ctx context.Context, j *job) func()

func init() {
	for name, tables := range map[string][]map[string]call{"call": {searchCalls, transformCalls, fitCalls}, "gonum": {gonumCalls}} {
		trials[name] = func(ctx context.Context, t *trial) {
			for _, table := range tables {
				if prepare, ok := table[t.Text("name")]; ok {
					t.Loop(prepare(ctx, newJob(t)))
					return
				}
			}
			log.Fatalf("no call is named %q", t.Text("name"))
		}
	}
}

var searchCalls = map[string]call{
	"similarity": func(_ context.Context, j *job) func() {
		m, a, b := j.Metric(), j.query(0), j.query(1)
		return func() { must(m.Similarity(a, b)) }
	},
	"pairwise": func(ctx context.Context, j *job) func() {
		m := j.Metric()
		return func() { must(similarity.Pairwise(ctx, m, j.queries, j.x)) }
	},
	"pairwise-self": func(ctx context.Context, j *job) func() {
		m := j.Metric()
		return func() { must(similarity.Pairwise(ctx, m, j.x, j.x)) }
	},
	"group-means": func(ctx context.Context, j *job) func() {
		m, groups := j.Metric(), j.labels()
		return func() { must(similarity.GroupMeans(ctx, m, j.x, groups)) }
	},
	"build": func(ctx context.Context, j *job) func() {
		return func() { must(j.index(ctx).SearchBatch(ctx, j.queries, 10)) }
	},
	"search": func(ctx context.Context, j *job) func() {
		ix, q := j.index(ctx), j.query(0)
		return func() { must(ix.Search(ctx, q, 10)) }
	},
	"batch": func(ctx context.Context, j *job) func() {
		ix := j.index(ctx)
		return func() { must(ix.SearchBatch(ctx, j.queries, 10)) }
	},
	"graph": func(ctx context.Context, j *job) func() {
		return func() { must(j.index(ctx).Graph(ctx, 5)) }
	},
	"join": func(ctx context.Context, j *job) func() {
		threshold := j.Float("threshold")
		return func() { drain(j.index(ctx).Join(ctx, threshold)) }
	},
	"join-with": func(ctx context.Context, j *job) func() {
		ix, threshold := j.index(ctx), j.Float("threshold")
		return func() { drain(ix.JoinWith(ctx, j.queries, threshold)) }
	},
	"duplicates": func(ctx context.Context, j *job) func() {
		threshold := j.Float("threshold")
		return func() { must(j.index(ctx).Duplicates(ctx, threshold)) }
	},
	"classify": func(ctx context.Context, j *job) func() {
		c := must(nn.NewClassifier(j.index(ctx), j.labels(), 5))
		return func() { must(c.PredictBatch(ctx, j.queries)) }
	},
	"add-remove": func(ctx context.Context, j *job) func() {
		ix := j.index(ctx)
		return func() { check(ix.Remove(ctx, must(ix.Add(ctx, j.queries))...)) }
	},
	"upsert": func(ctx context.Context, j *job) func() {
		n, _ := j.queries.Dims()
		ix, ids := j.index(ctx), rand.New(rand.NewPCG(3, 4)).Perm(j.rows)[:n]
		return func() { check(ix.Upsert(ctx, ids, j.queries)) }
	},
	"save-load": func(ctx context.Context, j *job) func() {
		ix := j.index(ctx)
		var file bytes.Buffer
		return func() {
			check(ix.Save(ctx, &file))
			must(nn.LoadIndex(ctx, j.Metric(), &file))
		}
	},
	"hashed": func(ctx context.Context, j *job) func() {
		return func() { must(j.hashed(ctx, j.x).SearchBatch(ctx, j.queries, 10)) }
	},
	"hashes": func(ctx context.Context, j *job) func() {
		h := must(lsh.NewHyperplaneIndex(ctx, j.queries, lsh.Config{Bits: 16, Tables: 8, Seed: 1}))
		return func() { must(h.Hashes(ctx, j.x)) }
	},
	"minhash": func(ctx context.Context, j *job) func() {
		return func() { must(lsh.MinHash{Hashes: 64, Seed: 1}.Signatures(ctx, j.queries)) }
	},
}

var transformCalls = map[string]call{
	"project": func(ctx context.Context, j *job) func() {
		return func() { must(projector(j.trial).Project(ctx, j.x)) }
	},
	"project-vector": func(ctx context.Context, j *job) func() {
		p, q := projector(j.trial), j.query(0)
		return func() { must(p.ProjectVector(ctx, q)) }
	},
	"sketch": func(ctx context.Context, j *job) func() {
		return func() { must(j.sketcher().Sketch(ctx, j.x)) }
	},
	"tfidf": func(ctx context.Context, j *job) func() {
		return func() {
			_, _, err := dataset.FitTFIDF(ctx, j.x)
			check(err)
		}
	},
	"tfidf-transform": func(ctx context.Context, j *job) func() {
		w, _, err := dataset.FitTFIDF(ctx, j.x)
		check(err)
		return func() { must(w.Transform(ctx, j.queries)) }
	},
	"builder": func(_ context.Context, j *job) func() {
		type entry struct {
			row, col int
			value    float64
		}
		var entries []entry
		j.x.(mat.NonZeroDoer).DoNonZero(func(row, col int, v float64) { entries = append(entries, entry{row, col, v}) })
		return func() {
			var b dataset.Builder
			for _, e := range entries {
				b.Add(e.row, e.col, e.value)
			}
			must(b.CSR())
		}
	},
	"npy": func(ctx context.Context, j *job) func() {
		var file bytes.Buffer
		return func() {
			check(dataset.WriteNPY(ctx, &file, j.x))
			must(dataset.ReadNPY(ctx, &file))
		}
	},
	"mtx": func(ctx context.Context, j *job) func() {
		var file bytes.Buffer
		return func() {
			check(dataset.WriteMatrixMarket(ctx, &file, j.queries))
			must(dataset.ReadMatrixMarket(ctx, &file))
		}
	},
}

var fitCalls = map[string]call{
	"least-squares": func(ctx context.Context, j *job) func() {
		return func() { must(sketch.LeastSquares(ctx, j.x, j.y)) }
	},
	"solve": func(ctx context.Context, j *job) func() {
		return func() { must(sketch.Solve(ctx, j.sketcher(), j.x, j.y)) }
	},
	"predict": func(ctx context.Context, j *job) func() {
		s := must(sketch.LeastSquares(ctx, j.x, j.y))
		return func() { must(s.Predict(ctx, j.x)) }
	},
	"accumulate": func(ctx context.Context, j *job) func() {
		return func() {
			var a sketch.Accumulator
			check(a.Add(ctx, j.x, j.y))
			must(a.Solve(ctx))
		}
	},
	"exact": func(ctx context.Context, j *job) func() {
		return func() { must(leverage.Exact{}.Scores(ctx, j.x)) }
	},
	"approximate": func(ctx context.Context, j *job) func() {
		return func() { must(leverage.Approximate{Sketcher: j.sketcher(), ProjectionDim: 12}.Scores(ctx, j.x)) }
	},
	"influence": func(ctx context.Context, j *job) func() {
		return func() { must(must(leverage.Fit(ctx, j.x, j.y)).Influence(ctx, j.x, j.y)) }
	},
	"beta": func(_ context.Context, j *job) func() {
		return func() { must(leverage.Beta(j.y, j.y)) }
	},
}

func (j *job) index(ctx context.Context) *nn.Index { return must(nn.NewIndex(ctx, j.Metric(), j.x)) }

// labels puts the rows in four groups.
func (j *job) labels() []int {
	labels := make([]int, j.rows)
	for i := range labels {
		labels[i] = i % 4
	}
	return labels
}

// query returns a row of the queries: a view, wherever the form has one.
func (j *job) query(i int) mat.Vector {
	switch q := j.queries.(type) {
	case mat.RowViewer:
		return q.RowView(i)
	case mat.Transpose:
		return q.Matrix.(mat.ColViewer).ColView(i)
	}
	m := must(matrix.View(context.Background(), "queries", j.queries))
	return m.CSR().RowView(i)
}

func (j *job) sketcher() sketch.Sketcher {
	if j.Text("kind") == "sampler" {
		return must(sketch.NewRowSampler(j.y, j.Int("rows"), 1))
	}
	return sketcher(j.trial)
}

func drain(pairs iter.Seq2[nn.Pair, error]) {
	for _, err := range pairs {
		check(err)
	}
}
