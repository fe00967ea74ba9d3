package factor

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// Dependences are the linear relations that hold among the predictors in every row of a fit. The
// data fix a combination of the coefficients, such as the fitted value of a new row, exactly if
// its weights obey them too. The zero value has none.
type Dependences struct {
	// position gives each predictor's row of onBasis or, complemented, its column there if it is
	// a dependent one.
	position []int

	// onBasis has a column for each dependent predictor: its coefficients on the basis, in the
	// caller's units.
	onBasis linalg.Dense

	// tolerances has, for each dependent predictor, the norm of what rounding and the rank tolerance
	// leave of its relation over all rows.
	tolerances []float64
}

// Dependences returns those of the factor of so many rows.
func (f *Factor) Dependences(rows float64) Dependences {
	others := f.Others()
	if len(others) == 0 {
		return Dependences{}
	}
	d := Dependences{
		position:   make([]int, len(f.Order)),
		onBasis:    linalg.New(f.Rank, len(others)),
		tolerances: make([]float64, len(others)),
	}
	for i, b := range f.Basis() {
		d.position[b] = i
	}
	for k, j := range others {
		d.position[j] = ^k
		c := f.Dependent.Row(k)
		for i, b := range f.Basis() {
			// c relates the scaled columns, and a row's weights are in the caller's units.
			d.onBasis.Row(i)[k] = c[i] * f.Scale[j] / f.Scale[b]
		}
		// A column of zeros has no unit, so any value in it breaks its relation.
		if f.Gap[k] > 0 || linalg.Norm(c) > 0 {
			doubt := f.noise(k) + f.Gap[k]
			// A raised tolerance says how imprecise any row may be, even if the fitted ones were exact.
			if f.tolerance > problem.DefaultTolerance {
				doubt = max(doubt, f.tolerance*f.slack[j]/rowAllowance(rows))
			}
			d.tolerances[k] = doubt * f.Scale[j]
		}
	}
	return d
}

// Hold reports whether the weights of a combination obey every relation, to within its tolerance
// times the combination's sensitivity. *buf is workspace.
func (d *Dependences) Hold(weights matrix.Row, sensitivity float64, buf *[]float64) bool {
	if len(d.tolerances) == 0 {
		return true
	}
	misses := memory.Sized(buf, len(d.tolerances))
	d.setMisses(misses, weights)
	for k, miss := range misses {
		// The sensitivity is the length of the combination's image. A row that lies far from the fitted
		// ones magnifies what is uncertain in a relation.
		if !(math.Abs(miss) <= d.tolerances[k]*sensitivity) {
			return false
		}
	}
	return true
}

// setMisses sets, for each dependent predictor, its weight less the one that its relation makes of
// the basis's weights.
func (d *Dependences) setMisses(misses []float64, weights matrix.Row) {
	// Most designs have a relation or two, and a call for each weight would take most of the time.
	// BenchmarkPredictDependent sets the limit.
	const few = 4
	if len(misses) <= few {
		for relation := range misses {
			misses[relation] = d.miss(relation, weights)
		}
		return
	}
	clear(misses)
	for k, v := range weights.Val {
		at := d.position[weights.Col(k)]
		if at < 0 {
			misses[^at] += v
		} else if v != 0 {
			linalg.Axpy(-v, d.onBasis.Row(at), misses)
		}
	}
}

// miss is setMisses for one relation.
func (d *Dependences) miss(relation int, weights matrix.Row) float64 {
	coefficients, stride := d.onBasis.Data, d.onBasis.Stride
	sum := 0.0
	for k, v := range weights.Val {
		j := k
		if weights.Sparse {
			j = weights.Ind[k]
		}
		if at := d.position[j]; at >= 0 {
			sum -= v * coefficients[at*stride+relation]
		} else if ^at == relation {
			sum += v
		}
	}
	return sum
}

// Save writes the relations.
func (d *Dependences) Save(w *format.SectionWriter) {
	format.Put(w, d.position)
	d.onBasis.Save(w)
	format.Put(w, d.tolerances)
}

// OpenDependences reads what Save wrote for so many predictors.
func OpenDependences(r *format.SectionReader, width int) Dependences {
	var d Dependences
	d.position = format.Get[int](r, format.AnyLength)
	d.onBasis = linalg.Open(r)
	d.tolerances = format.Get[float64](r, d.onBasis.Cols)
	valid := len(d.position) == width || len(d.position)+len(d.tolerances) == 0
	// Each row and each column of onBasis belongs to one predictor.
	for k, at := range slices.Sorted(slices.Values(d.position)) {
		valid = valid && at == k-d.onBasis.Cols && at < d.onBasis.Rows
	}
	// A NaN would make every row look undetermined.
	valid = valid && !floats.HasNaN(d.onBasis.Data) && !floats.HasNaN(d.tolerances)
	r.Require(valid, "the dependences among its columns")
	return d
}
