package highdim_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/projection"
	"github.com/highdim-go/highdim/similarity"
	"github.com/highdim-go/highdim/sketch"
)

// operation is a public call that takes a matrix, with its result as numbers.
// Whatever else the call needs is made from known, a valid matrix of x's shape.
type operation func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error)

// setUp is the context of an operation's preparations. Only the call under test gets ctx, so it
// alone is cancelled and reports progress.
var setUp = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// then maps a result to numbers, unless there is an error.
func then[T any](v T, err error) func(func(T) []float64) ([]float64, error) {
	return func(numbers func(T) []float64) ([]float64, error) {
		if err != nil {
			return nil, err
		}
		return numbers(v), nil
	}
}

// entries returns the values of a matrix, row by row.
func entries[M mat.Matrix](m M) (out []float64) {
	rows, cols := m.Dims()
	for i := range rows * cols {
		out = append(out, m.At(i/cols, i%cols))
	}
	return out
}

// hits returns each neighbour's ID and similarity.
func hits(lists [][]nn.Neighbor) (out []float64) {
	for _, n := range slices.Concat(lists...) {
		out = append(out, float64(n.ID), n.Similarity)
	}
	return out
}

// pairs returns each pair's IDs and similarity.
func pairs(join iter.Seq2[nn.Pair, error]) (out []float64, _ error) {
	for p, err := range join {
		if err != nil {
			return nil, err
		}
		out = append(out, float64(p.A), float64(p.B), p.Similarity)
	}
	return out, nil
}

func coefficients(s *sketch.Solution) []float64 {
	return append(s.Coef, s.Intercept, s.ResidualNorm)
}

// counting returns 1, 2, ..., period, 1, 2, ... for the rows of x.
func counting(x *mat.Dense, period int) []float64 {
	y := make([]float64, x.RawMatrix().Rows)
	for i := range y {
		y[i] = float64(1 + i%period)
	}
	return y
}

// operations is every public call that takes a matrix. Each promise is tested on them all.
var operations = map[string]operation{}

// add puts an operation in the table.
func add(name string, op operation) { operations[name] = op }

func init() {
	addFits()
	addPartitions()
	addSketches()
	addTransforms()
	for _, m := range []similarity.Metric{
		similarity.Cosine{}, similarity.Jaccard{}, similarity.L2{}, similarity.Dot{},
	} {
		addMetric(m)
	}
	for name, c := range map[string]lsh.Config{
		"textbook": {Bits: 12, Tables: 3, Seed: 1},
		"recall":   {Seed: 1},
	} {
		addIndex("HyperplaneIndex "+name, func(ctx context.Context, x mat.Matrix) (index, error) {
			return lsh.NewHyperplaneIndex(ctx, x, c)
		})
	}
	addIndex("MinHashIndex", func(ctx context.Context, x mat.Matrix) (index, error) {
		return lsh.NewMinHashIndex(ctx, x, lsh.Config{Seed: 1})
	})
}

func addFits() {
	add("LeastSquares", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		return then(sketch.LeastSquares(ctx, x, counting(known, 7)))(coefficients)
	})
	add("Fit options", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		s, err := sketch.LeastSquares(ctx, x, counting(known, 7),
			sketch.WithIntercept(), sketch.WithRidge(2), sketch.WithWeights(counting(known, 3)))
		return then(s, err)(coefficients)
	})
	add("Fit targets", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		all, err := sketch.LeastSquaresMulti(ctx, known, x)
		var out []float64
		for _, s := range all {
			out = append(out, s.Coef...)
		}
		return out, err
	})
	add("ChooseRidge", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		y := counting(known, 7)
		choices, err := sketch.ChooseRidge(ctx, x, mat.NewVecDense(len(y), y), []float64{1, 100})
		if err != nil {
			return nil, err
		}
		return append(choices[0].Errors, choices[0].Coef...), nil
	})
	add("Predict", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		return must(sketch.LeastSquares(setUp, known, counting(known, 7))).Predict(ctx, x)
	})
	add("Accumulator", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		var a sketch.Accumulator
		if err := a.Add(ctx, x, counting(known, 7)); err != nil {
			return nil, err
		}
		return then(a.Solve(setUp))(coefficients)
	})
	add("Fit", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		model, err := leverage.Fit(ctx, x, counting(known, 7))
		return then(model, err)(func(m *leverage.Model) []float64 { return m.StdErr })
	})
	add("Model", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		return must(leverage.Fit(setUp, known, counting(known, 7))).Predict(ctx, x)
	})
	add("Robust", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		y := counting(known, 7)
		robust, err := must(leverage.Fit(setUp, known, y)).Robust(ctx, x, y, leverage.HC3)
		return then(robust, err)(func(in *leverage.Inference) []float64 { return in.StdErr })
	})
	add("Clustered", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		y := counting(known, 7)
		groups := make([]int, len(y))
		for i := range groups {
			groups[i] = i % 5
		}
		clustered, err := must(leverage.Fit(setUp, known, y)).Clustered(ctx, x, y, groups)
		return then(clustered, err)(func(in *leverage.Inference) []float64 { return in.StdErr })
	})
	add("Intervals", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		all, err := must(leverage.Fit(setUp, known, counting(known, 7))).Intervals(ctx, x, 0.9)
		return then(all, err)(func(all []leverage.Prediction) (out []float64) {
			for _, p := range all {
				out = append(out, p.Value, p.High)
			}
			return out
		})
	})
	add("Influence", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		y := counting(known, 7)
		rows, err := must(leverage.Fit(setUp, known, y)).Influence(ctx, x, y)
		if err != nil {
			return nil, err
		}
		return []float64{rows[0].Cook, rows[len(rows)-1].Leverage}, nil
	})
	for name, e := range map[string]leverage.LeverageEstimator{
		"Exact":       leverage.Exact{},
		"ridge":       leverage.Exact{Ridge: 1},
		"Approximate": leverage.Approximate{},
		"LowRank":     leverage.LowRank{Rank: 3, Centre: true},
		"sketched":    leverage.Approximate{Sketcher: sketch.DCT{Rows: 70}, ProjectionDim: 5},
	} {
		add("Scores "+name, func(ctx context.Context, x mat.Matrix, _ *mat.Dense) ([]float64, error) {
			return e.Scores(ctx, x)
		})
	}
}

func addSketches() {
	for name, sketcher := range map[string]func(known *mat.Dense) sketch.Sketcher{
		"DCT":        func(*mat.Dense) sketch.Sketcher { return sketch.DCT{Rows: 70, Seed: 1} },
		"SparseSign": func(*mat.Dense) sketch.Sketcher { return sketch.SparseSign{Rows: 70, Seed: 1} },
		"RowSampler": func(known *mat.Dense) sketch.Sketcher {
			return must(sketch.NewRowSampler(counting(known, 3), 200, 1))
		},
	} {
		add("Sketch "+name, func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
			return then(sketcher(known).Sketch(ctx, x))(entries)
		})
		add("Solve "+name, func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
			return then(sketch.Solve(ctx, sketcher(known), x, counting(known, 7)))(coefficients)
		})
	}
}

func addTransforms() {
	add("FitTFIDF", func(ctx context.Context, x mat.Matrix, _ *mat.Dense) ([]float64, error) {
		_, weighted, err := dataset.FitTFIDF(ctx, x)
		return then[mat.Matrix](weighted, err)(entries)
	})
	add("MinHash", func(ctx context.Context, x mat.Matrix, _ *mat.Dense) ([]float64, error) {
		all, err := lsh.MinHash{Hashes: 16, Seed: 1}.Signatures(ctx, x)
		if err != nil {
			return nil, err
		}
		var out []float64
		for _, s := range all {
			out = append(out, must(s.Similarity(all[0])))
		}
		return out, nil
	})
	for name, p := range map[string]projection.Projector{
		"Gaussian":   must(projection.NewGaussian(9, 1)),
		"SparseSign": must(projection.NewSparseSign(9, 1)),
	} {
		add("Project "+name, func(ctx context.Context, x mat.Matrix, _ *mat.Dense) ([]float64, error) {
			return then(p.Project(ctx, x))(entries)
		})
	}
	addFitted("FitSVD", projection.FitSVD)
	addFitted("FitPCA", projection.FitPCA)
}

func addFitted(
	name string, fit func(context.Context, mat.Matrix, int, uint64) (*projection.SVD, error),
) {
	add(name, func(ctx context.Context, x mat.Matrix, _ *mat.Dense) ([]float64, error) {
		return then(fit(ctx, x, 4, 1))(func(p *projection.SVD) []float64 {
			return append(entries(must(p.Components())), p.VarianceShares()...)
		})
	})
	add(name+" Project", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		return then(must(fit(setUp, known, 4, 1)).Project(ctx, x))(entries)
	})
}

func addMetric(m similarity.Metric) {
	addFor := func(call string, op operation) { add(fmt.Sprintf("%s %T", call, m), op) }
	addFor("Pairwise a", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		return then(similarity.Pairwise(ctx, m, x, firstRows(known)))(entries)
	})
	addFor("Pairwise b", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		return then(similarity.Pairwise(ctx, m, firstRows(known), x))(entries)
	})
	addFor("GroupMeans", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		groups := make([]int, known.RawMatrix().Rows)
		groups[1] = 1
		return then(similarity.GroupMeans(ctx, m, x, groups))(entries)
	})
	addFor("Groups", func(ctx context.Context, x mat.Matrix, _ *mat.Dense) ([]float64, error) {
		ix, err := nn.NewIndex(setUp, m, x)
		if err != nil {
			return nil, err
		}
		groups, err := ix.Groups(ctx, 0.7)
		var ids []float64
		for _, group := range groups {
			for _, id := range group {
				ids = append(ids, float64(id), float64(group[0]))
			}
		}
		return ids, err
	})
	addIndex(fmt.Sprintf("Index %T", m), func(ctx context.Context, x mat.Matrix) (index, error) {
		return nn.NewIndex(ctx, m, x)
	})
}

// addPartitions adds the sample queries. A partitioned index takes its rows as any other does.
func addPartitions() {
	add("Sampled", func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
		ix, err := nn.NewIndex(ctx, similarity.L2{}, known, nn.WithPartitions(), nn.WithSampleQueries(x))
		if err != nil {
			return nil, err
		}
		return then(ix.SearchBatch(setUp, firstRows(known), 3, nn.WithRecall(0.9)))(hits)
	})
}

// firstRows returns 20 rows, which keep the other side of a product or a search small.
func firstRows(x *mat.Dense) mat.Matrix { return x.Slice(0, 20, 0, x.RawMatrix().Cols) }

// index is what the exact and the hashing indexes share.
type index interface {
	nn.Searcher
	Dims() (rows, cols int)
	Add(ctx context.Context, x mat.Matrix) ([]int, error)
	JoinWith(context.Context, mat.Matrix, float64, ...nn.Option) iter.Seq2[nn.Pair, error]
	Save(ctx context.Context, w io.Writer) error
}

// addIndex adds the calls that every kind of index has, with x as its rows or as the queries.
func addIndex(name string, build func(ctx context.Context, x mat.Matrix) (index, error)) {
	for call, op := range map[string]operation{
		"new": func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
			ix, err := build(ctx, x)
			if err != nil {
				return nil, err
			}
			return then(ix.SearchBatch(setUp, firstRows(known), 3))(hits)
		},
		"Add": func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
			ix := must(build(setUp, firstRows(known)))
			if _, err := ix.Add(ctx, x); err != nil {
				if rows, _ := ix.Dims(); rows != 20 {
					panic("a failed Add changed the index")
				}
				return nil, err
			}
			return then(ix.SearchBatch(setUp, firstRows(known), 3))(hits)
		},
		"SearchBatch": func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
			return then(must(build(setUp, firstRows(known))).SearchBatch(ctx, x, 3))(hits)
		},
		"JoinWith": func(ctx context.Context, x mat.Matrix, known *mat.Dense) ([]float64, error) {
			return pairs(must(build(setUp, firstRows(known))).JoinWith(ctx, x, 0.7))
		},
		"Graph": func(ctx context.Context, x mat.Matrix, _ *mat.Dense) ([]float64, error) {
			ix, err := build(setUp, x)
			if err != nil {
				return nil, err
			}
			return then(ix.Graph(ctx, 2))(hits)
		},
		"Save": func(ctx context.Context, x mat.Matrix, _ *mat.Dense) ([]float64, error) {
			ix, err := build(setUp, x)
			if err != nil {
				return nil, err
			}
			return nil, ix.Save(ctx, new(bytes.Buffer))
		},
	} {
		add(name+" "+call, op)
	}
}
