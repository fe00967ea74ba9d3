package design

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// ChooseShift shifts each column that a sample of the rows shows to be far from zero for its
// spread. Other columns would gain little, and a sparse one stays sparse. Without a column
// of ones there is no shift.
//
// The shift is the heaviest row's value. The sampled values are within a factor of 2 of it,
// so that subtracting it is exact (Sterbenz's lemma).
func (d *Design) ChooseShift() {
	const samples = 128
	d.Shift = nil
	if !d.Ones {
		return
	}
	work := Scratches.Get()
	defer Scratches.Put(work)
	width := d.Width()
	// load fills in a row of [1 X Y] but for the ones, whose shift stays 0.
	load := func(dst []float64, i int) {
		d.X.Row(i, &work.raw).Scatter(dst[1:width])
		copy(dst[width:], d.Y.Row(i))
	}
	// Every column starts as a candidate, and drops out when a sampled value is not near its shift. On
	// most data all have dropped out within a few rows.
	shift := make([]float64, width+d.Y.Cols)
	load(shift, d.heaviestRow())
	row := memory.Sized(&work.values, len(shift))
	for i := 0; i < d.X.Rows && kernel.MaxAbs(shift) > 0; i += 1 + d.X.Rows/samples {
		if d.Root(i) == 0 {
			continue
		}
		load(row, i)
		for j, s := range shift {
			if s != 0 && math.Abs(row[j]-s) > math.Abs(s)/2 {
				shift[j] = 0
			}
		}
	}
	d.Shift = shift
}

// heaviestRow returns the first row of the largest weight.
//
// Its values are the safest shift, since a row of small weight may lie anywhere.
func (d *Design) heaviestRow() int {
	heaviest := 0
	for i, root := range d.Roots {
		if root > d.Roots[heaviest] {
			heaviest = i
		}
	}
	return heaviest
}

// appendShifted appends the predictors that are shifted, in order.
func (d *Design) appendShifted(list []int) []int {
	if d.Shift == nil {
		return list
	}
	for j, s := range d.Shift[:d.Width()] {
		if s != 0 {
			list = append(list, j)
		}
	}
	return list
}

// SketchFunc returns S·diag(Roots)·x for one fixed S. It does not keep x.
type SketchFunc func(x matrix.Matrix) (linalg.Dense, error)

// Sketch returns S times the design, given sketched, which is what sketch makes of X.
//
// Subtracting the shift after sketching would leave rounding errors of the offset's size. So
// the shifted columns are sketched again, a few at a time so as not to copy X.
func (d *Design) Sketch(sketched linalg.Dense, sketch SketchFunc) (linalg.Dense, error) {
	const together = 16 // columns, which fill two cache lines of a dense row
	width := d.Width()
	out := linalg.New(sketched.Rows, width+d.Y.Cols)
	linalg.Copy(out.Slice(0, out.Rows, d.Lead(), width), sketched)

	// The ones, the shifted columns and the targets remain to be sketched.
	var others []int
	if d.Ones {
		others = d.appendShifted([]int{0})
	}
	for target := range d.Y.Cols {
		others = append(others, width+target)
	}
	var buf []float64
	for len(others) > 0 {
		group := others[:min(together, len(others))]
		others = others[len(group):]
		columns := linalg.Scratch(&buf, d.X.Rows, len(group))
		d.copyColumns(columns, group)
		image, err := sketch(columns.Matrix())
		if err != nil {
			return out, err
		}
		for i := range out.Rows {
			for k, j := range group {
				out.Row(i)[j] = image.Row(i)[k]
			}
		}
	}
	return out, nil
}

// copyColumns sets dst to the listed columns of the design, shifted but not weighted.
//
// The list counts the design's columns: the ones if there are any, X's, and then the targets.
func (d *Design) copyColumns(dst linalg.Dense, list []int) {
	width := d.Width()
	var buf []float64
	for i := range dst.Rows {
		row := d.X.Row(i, &buf)
		out := dst.Row(i)
		for k, j := range list {
			switch {
			case j >= width:
				out[k] = d.Y.Row(i)[j-width]
			case j < d.Lead():
				out[k] = 1
			default:
				out[k] = valueAt(row, j-d.Lead())
			}
			if d.Shift != nil {
				out[k] -= d.Shift[j]
			}
		}
	}
}

// valueAt returns a row's value in column j, which a sparse row may not store.
func valueAt(row matrix.Row, j int) float64 {
	if !row.Sparse {
		return row.Val[j]
	}
	if k, found := slices.BinarySearch(row.Ind, j); found {
		return row.Val[k]
	}
	return 0
}

// RoundingOf returns how far, as a root mean square, rounding alone may have moved values
// near the given shift: three units in the last place, or 0 for no shift.
//
// One rounding moves a value by at most half a unit, so this allows for a value that took
// several steps to compute. Whole numbers near 1.7e15, four units apart, count as different.
func RoundingOf(shift float64) float64 {
	if shift == 0 {
		return 0
	}
	_, exponent := math.Frexp(shift)
	// A value in [2^(e−1), 2^e) has a last place of 2^(e−53).
	return math.Ldexp(3, exponent-53)
}
