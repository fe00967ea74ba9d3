package kernel

// StripCols is the width of the strip that Reflect works on.
const StripCols = 8

// Strip is one row of such a strip.
type Strip = [StripCols]float64

// Reflect is one step of a Householder factorization, and the start of the
// next, in one pass over a strip of rows ≥ 1 rows. It replaces each row r by
// keep∘r + r[col]·gain, where ∘ multiplies entry by entry, then sets dots to
// Σ r[next]·r. keep[next] must be 1.
func Reflect(strip []float64, rows, stride, col, next int, keep, gain, dots *Strip) {
	_, _, _ = strip[(rows-1)*stride+StripCols-1], gain[col], gain[next]
	reflectStrip(strip, rows, stride, col, next, keep, gain, dots)
}

// reflectStripGo is written out, as the compiler keeps no array in registers.
func reflectStripGo(strip []float64, rows, stride, col, next int, keep, gain, dots *Strip) {
	var d0, d1, d2, d3, d4, d5, d6, d7 float64
	for i := range rows {
		r := (*Strip)(strip[i*stride:])
		x := r[col]
		r[0], r[1] = keep[0]*r[0]+x*gain[0], keep[1]*r[1]+x*gain[1]
		r[2], r[3] = keep[2]*r[2]+x*gain[2], keep[3]*r[3]+x*gain[3]
		r[4], r[5] = keep[4]*r[4]+x*gain[4], keep[5]*r[5]+x*gain[5]
		r[6], r[7] = keep[6]*r[6]+x*gain[6], keep[7]*r[7]+x*gain[7]
		x = r[next]
		d0, d1, d2, d3 = d0+x*r[0], d1+x*r[1], d2+x*r[2], d3+x*r[3]
		d4, d5, d6, d7 = d4+x*r[4], d5+x*r[5], d6+x*r[6], d7+x*r[7]
	}
	*dots = Strip{d0, d1, d2, d3, d4, d5, d6, d7}
}
