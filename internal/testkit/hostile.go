package testkit

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// hostile lists ways to rewrite row i of random data so as to defeat an error bound. Rows are made
// in order, so a rewriting may copy an earlier one.
var hostile = map[string]func(rng *rand.Rand, x *mat.Dense, i int){
	"plain": func(*rand.Rand, *mat.Dense, int) {},
	// Small whole numbers, whose scores tie exactly.
	"counts": func(_ *rand.Rand, x *mat.Dense, i int) {
		each(x, i, func(v float64) float64 { return math.Round(2 * v) })
	},
	"unit rows": func(_ *rand.Rand, x *mat.Dense, i int) {
		norm := max(mat.Norm(x.RowView(i), 2), 1e-300)
		each(x, i, func(v float64) float64 { return v / norm })
	},
	// Copies of three rows, apart by anything from their own size to less than a rounding.
	"near ties": func(rng *rand.Rand, x *mat.Dense, i int) {
		x.SetRow(i, x.RawRowView(i%3))
		noise := math.Pow(10, -float64(rng.IntN(17)))
		each(x, i, func(v float64) float64 { return v * (1 + noise*rng.Float64()) })
	},
	"duplicates": func(rng *rand.Rand, x *mat.Dense, i int) {
		x.SetRow(i, x.RawRowView(rng.IntN(min(i, 40)+1)))
	},
	// Distances computed from norms and products cancel.
	"huge offset": func(_ *rand.Rand, x *mat.Dense, i int) {
		x.Set(i, 0, x.At(i, 0)+1e9)
	},
	// Lengths whose squares overflow or underflow, in float32 and in float64, down to subnormal ones.
	"row scales": func(rng *rand.Rand, x *mat.Dense, i int) {
		decades := []float64{0, 0, 0, 1, -1, 4, -9, 14, -25, 40, -160, 200, -310}
		scaleRow(x, i, math.Pow(10, decades[rng.IntN(len(decades))]))
	},
	// One value rules each row, and rounding to its scale wipes out the others.
	"value scales": func(rng *rand.Rand, x *mat.Dense, i int) {
		each(x, i, func(v float64) float64 { return v * math.Exp(6*rng.NormFloat64()) })
	},
	// The products of two such values underflow to zero, although the rows share the column.
	"tiny columns": func(_ *rand.Rand, x *mat.Dense, i int) {
		if i%2 == 1 {
			return
		}
		for j := range min(3, x.RawMatrix().Cols) {
			x.Set(i, j, x.At(i, j)*1e-170)
		}
	},
	// No one origin is near all three.
	"tight clusters": func(_ *rand.Rand, x *mat.Dense, i int) { x.Set(i, 0, 1e4*float64(i%3)) },
	// Later rows tend to beat earlier ones, so a scan's threshold keeps moving.
	"rising":   func(_ *rand.Rand, x *mat.Dense, i int) { x.Set(i, 0, float64(i)) },
	"all tiny": func(_ *rand.Rand, x *mat.Dense, i int) { scaleRow(x, i, 1e-22) },
	"all huge": func(_ *rand.Rand, x *mat.Dense, i int) { scaleRow(x, i, 1e14) },
	"many zero rows": func(rng *rand.Rand, x *mat.Dense, i int) {
		if rng.IntN(3) > 0 {
			clear(x.RawRowView(i))
		}
	},
}

func scaleRow(x *mat.Dense, i int, by float64) {
	each(x, i, func(v float64) float64 { return v * by })
}

// each replaces every value v of row i by f(v).
func each(x *mat.Dense, i int, f func(float64) float64) {
	for j, v := range x.RawRowView(i) {
		x.Set(i, j, f(v))
	}
}

// HostileKinds returns the kinds of data that Hostile makes.
func HostileKinds() []string { return slices.Sorted(maps.Keys(hostile)) }

// Hostile returns data of the named kind. Column j is filled in a share fill/(j+1) of the
// rows, so that some columns are common and some rare.
func Hostile(rng *rand.Rand, kind string, signed bool, rows, cols int, fill float64) *mat.Dense {
	x := mat.NewDense(rows, cols, nil)
	for i := range rows {
		for j := range cols {
			v := rng.NormFloat64()
			if !signed {
				v = math.Abs(v)
			}
			if rng.Float64()*float64(j+1) < fill {
				x.Set(i, j, v*math.Log(float64(j+2))) // rare columns weigh more, as in TF-IDF
			}
		}
		hostile[kind](rng, x, i)
	}
	return x
}
