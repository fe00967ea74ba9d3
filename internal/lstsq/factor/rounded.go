package factor

// A new row is often less precise than the fitted ones: it has been through float32, or printed
// with a few digits. It then misses a relation that its true values obey. Such a miss is let pass
// if rounding explains it, and if it hardly matters which of the related columns is to blame.

import (
	"math"

	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

const (
	// rowPrecision is twice the relative error of six digits, which C's %g prints.
	rowPrecision = 1e-5

	// harmlessShare of its length is how far a row's image may move when one value is changed so that
	// a relation holds. Rounding beside a large offset can be more, and the fits then do disagree.
	harmlessShare = 0.01
)

// rowAllowance returns what multiplies a relation's tolerance for one row. All its gap may lie in
// one fitted row, whose image is about 1/√rows long. And a few rows may obey it far better than
// most do.
func rowAllowance(rows float64) float64 { return max(32, math.Sqrt(rows)) }

// RowCheck judges rows of data by a fit's dependences. A contrast is not data, and goes to
// [Dependences.Hold].
type RowCheck struct {
	dependences *Dependences
	shift       []float64 // of the predictors; empty unless the first is the intercept's
	allowance   float64   // multiplies the tolerances
	typical     float64   // the length of a usual row's image, were there one term

	// harmless has, for each relation, the largest miss that is let pass in an image of length 1.
	harmless []float64
}

// RowCheck returns the check for a fit with this whitener and shift, whose rows have the given
// number and usual weight.
func (d *Dependences) RowCheck(
	whitener linalg.Dense, shift []float64, rows, weight float64,
) RowCheck {
	c := RowCheck{
		dependences: d,
		shift:       shift,
		allowance:   rowAllowance(rows),
		typical:     1 / math.Sqrt(rows) / math.Sqrt(weight),
		harmless:    make([]float64, len(d.tolerances)),
	}
	for j, at := range d.position {
		if at < 0 || c.isIntercept(j) {
			continue
		}
		// Blaming predictor j changes it by miss/coefficient, and the image by its row of W times that.
		sensitivity := linalg.Norm(whitener.Row(j))
		for k, coefficient := range d.onBasis.Row(at) {
			share := math.Abs(coefficient) / sensitivity
			involved := share > d.tolerances[k]
			if involved && (c.harmless[k] == 0 || harmlessShare*share < c.harmless[k]) {
				c.harmless[k] = harmlessShare * share
			}
		}
	}
	for k, harmless := range c.harmless {
		// A constant column has no spread to go by. Taking it as 1 tells the next date or ID apart.
		if harmless == 0 {
			c.harmless[k] = harmlessShare / c.typical
		}
	}
	return c
}

func (c *RowCheck) isIntercept(predictor int) bool { return predictor == 0 && len(c.shift) > 0 }

// Passes reports whether a row's shifted predictors obey every relation but for rounding. length is
// that of the row's image, or less. *buf is workspace.
func (c *RowCheck) Passes(row matrix.Row, length float64, buf *[]float64) bool {
	d := c.dependences
	// Values with a fixed number of decimals are no more precise in a row near zero.
	length = max(length, c.typical)
	misses := memory.Sized(buf, len(d.tolerances))
	d.setMisses(misses, row)
	for k, miss := range misses {
		miss = math.Abs(miss)
		if miss <= d.tolerances[k]*c.allowance*length {
			continue
		}
		if !(miss <= c.harmless[k]*length && miss <= rowPrecision*c.size(k, row)) {
			return false
		}
	}
	return true
}

// size returns the sum of the magnitudes of a relation's terms, in the row's unshifted values.
func (c *RowCheck) size(relation int, row matrix.Row) float64 {
	d := c.dependences
	sum := 0.0
	for k, v := range row.Val {
		j := row.Col(k)
		if c.isIntercept(j) {
			continue
		}
		if len(c.shift) > 0 {
			v += c.shift[j]
		}
		if at := d.position[j]; at >= 0 {
			sum += math.Abs(v * d.onBasis.Row(at)[relation])
		} else if ^at == relation {
			sum += math.Abs(v)
		}
	}
	return sum
}
