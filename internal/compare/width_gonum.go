package main

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// gonumCalls do the work of the calls of the same names as a gonum user would
// write it, with no checks.
var gonumCalls = map[string]call{
	"similarity": func(_ context.Context, j *job) func() {
		a, b := j.query(0), j.query(1)
		var difference mat.VecDense
		return map[string]func(){
			"cosine": func() { _ = mat.Dot(a, b) / (mat.Norm(a, 2) * mat.Norm(b, 2)) },
			"dot":    func() { mat.Dot(a, b) },
			"l2": func() {
				difference.SubVec(a, b)
				difference.Norm(2)
			},
			"jaccard": func() {
				var least, most float64
				for i := range a.Len() {
					least, most = least+min(a.AtVec(i), b.AtVec(i)), most+max(a.AtVec(i), b.AtVec(i))
				}
				j.y[0] = least / most
			},
		}[j.Text("metric")]
	},
	"pairwise":      func(_ context.Context, j *job) func() { return gonumPairwise(j, j.queries) },
	"pairwise-self": func(_ context.Context, j *job) func() { return gonumPairwise(j, j.x) },
	"search": func(_ context.Context, j *job) func() {
		x, q := unitRows(j.x), mat.VecDenseCopyOf(j.query(0))
		return func() {
			var scores mat.VecDense
			scores.MulVec(x, q)
			floats.Argsort(scores.RawVector().Data, make([]int, j.rows))
		}
	},
	"project": func(_ context.Context, j *job) func() {
		dim := j.Int("dim")
		return func() { new(mat.Dense).Mul(j.x, normals(j.cols, dim)) }
	},
	"project-vector": func(_ context.Context, j *job) func() {
		g, q := normals(j.Int("dim"), j.cols), j.query(0)
		return func() { new(mat.VecDense).MulVec(g, q) }
	},
	"sketch": func(_ context.Context, j *job) func() {
		rows := j.Int("rows")
		return func() {
			fft, out := fourier.NewQuarterWaveFFT(j.rows), mat.NewDense(rows, j.cols, nil)
			column, signs, chosen := make([]float64, j.rows), normals(j.rows, 1).RawMatrix().Data, rand.Perm(j.rows)[:rows]
			for c := range j.cols {
				floats.Mul(mat.Col(column, c, j.x), signs)
				fft.CosSequence(column, column)
				for r, k := range chosen {
					out.Set(r, c, column[k])
				}
			}
		}
	},
	"least-squares": func(_ context.Context, j *job) func() {
		return func() { check(new(mat.VecDense).SolveVec(j.x, mat.NewVecDense(j.rows, j.y))) }
	},
	"predict": func(_ context.Context, j *job) func() {
		coef := mat.NewVecDense(j.cols, slices.Repeat([]float64{1}, j.cols))
		return func() { new(mat.VecDense).MulVec(j.x, coef) }
	},
	"exact": func(_ context.Context, j *job) func() {
		return func() {
			var svd mat.SVD
			var u mat.Dense
			svd.Factorize(j.x, mat.SVDThinU)
			svd.UTo(&u)
			for i := range j.y {
				j.y[i] = floats.Dot(u.RawRowView(i), u.RawRowView(i))
			}
		}
	},
}

func gonumPairwise(j *job, a mat.Matrix) func() {
	switch {
	case j.Text("metric") == "dot":
		return func() { new(mat.Dense).Mul(a, j.x.T()) }
	case a == j.x:
		return func() {
			unit := unitRows(a)
			new(mat.Dense).Mul(unit, unit.T())
		}
	}
	return func() { new(mat.Dense).Mul(unitRows(a), unitRows(j.x).T()) }
}

func unitRows(x mat.Matrix) *mat.Dense {
	unit := mat.DenseCopyOf(x)
	for i := range unit.RawMatrix().Rows {
		floats.Scale(1/floats.Norm(unit.RawRowView(i), 2), unit.RawRowView(i))
	}
	return unit
}

func normals(rows, cols int) *mat.Dense {
	data := make([]float64, rows*cols)
	for i := range data {
		data[i] = rand.NormFloat64()
	}
	return mat.NewDense(rows, cols, data)
}
