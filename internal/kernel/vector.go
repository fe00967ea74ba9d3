package kernel

import "math"

// Lanes is the number of partial sums in Dot, Distance and SumMin. Term j is
// rounded, then added to lane j mod Lanes, and Fold adds up the lanes. Every
// path does exactly this, without fused multiply-adds, and a zero term changes
// nothing, so a sparse sum in the same lanes gives the same bits.
const Lanes = 16

// Sums holds the partial sums.
type Sums [Lanes]float64

// Fold adds up the lanes by halves, in the order that the vector code does.
func (s *Sums) Fold() float64 {
	a, b := (s[0]+s[8])+(s[4]+s[12]), (s[1]+s[9])+(s[5]+s[13])
	c, d := (s[2]+s[10])+(s[6]+s[14]), (s[3]+s[11])+(s[7]+s[15])
	return (a + c) + (b + d)
}

// Dot returns Σ x[j]·y[j] over x's length.
func Dot(x, y []float64) float64 { return dot(x, y[:len(x)]) }

func dotGo(x, y []float64) float64 {
	var s [Lanes]float64
	addTerms(Times, &s, x, y)
	return (*Sums)(&s).Fold()
}

// addTerms adds the products or the minima of x and y to the lanes, from lane 0.
func addTerms(op Op, s *[Lanes]float64, x, y []float64) {
	whole := len(x) &^ (Lanes - 1) // Arm's assembly takes only whole steps
	if op == Times {
		addProducts(s, x[:whole], y)
		addProductsGo(s, x[whole:], y[whole:])
	} else {
		addMins(s, x[:whole], y)
		addMinsGo(s, x[whole:], y[whole:])
	}
}

func addProductsGo(s *[Lanes]float64, x, y []float64) {
	for j, v := range x {
		s[j%Lanes] += float64(v * y[j])
	}
}

// Distance returns Σ (x[j]−y[j])².
func Distance(x, y []float64) float64 { return distance(x, y[:len(x)]) }

func distanceGo(x, y []float64) float64 {
	var s [Lanes]float64
	whole := len(x) &^ (Lanes - 1)
	addSquaredDifferences(&s, x[:whole], y)
	addSquaredDifferencesGo(&s, x[whole:], y[whole:])
	return (*Sums)(&s).Fold()
}

func addSquaredDifferencesGo(s *[Lanes]float64, x, y []float64) {
	for j, v := range x {
		s[j%Lanes] += float64((v - y[j]) * (v - y[j]))
	}
}

// SumMin returns Σ min(x[j], y[j]).
func SumMin(x, y []float64) float64 { return sumMin(x, y[:len(x)]) }

func sumMinGo(x, y []float64) float64 {
	var s [Lanes]float64
	addTerms(Least, &s, x, y)
	return (*Sums)(&s).Fold()
}

func addMinsGo(s *[Lanes]float64, x, y []float64) {
	for j, v := range x {
		s[j%Lanes] += min(v, y[j])
	}
}

// Range returns the least and the greatest of zero and the values of x, which
// holds no NaN.
func Range(x []float64) (lowest, highest float64) { return valueRange(x) }

func valueRangeGo(x []float64) (lowest, highest float64) {
	for _, v := range x {
		if v < lowest {
			lowest = v
		}
		if v > highest {
			highest = v
		}
	}
	return lowest, highest
}

// MaxAbs returns the largest magnitude in x, which holds no NaN.
func MaxAbs(x []float64) float64 {
	lowest, highest := Range(x)
	return math.Abs(max(-lowest, highest))
}

// Axpy adds a·x to y. A value's rounding does not depend on its position.
func Axpy(a float64, x, y []float64) { axpy(a, x, y[:len(x)]) }

func axpyGo(a float64, x, y []float64) {
	for j, v := range x {
		y[j] += a * v
	}
}

// Scale sets dst to a·x; the two may be the same slice.
func Scale(dst []float64, a float64, x []float64) { scale(dst[:len(x)], a, x) }

func scaleGo(dst []float64, a float64, x []float64) {
	for j, v := range x {
		dst[j] = a * v
	}
}

// Divide divides each value of x, which rounds once where Scale by the inverse would twice.
func Divide(x []float64, by float64) { divide(x, by) }

func divideGo(x []float64, by float64) {
	for j := range x {
		x[j] /= by
	}
}

// Widen converts x into dst.
func Widen(dst []float64, x []float32) { widen(dst[:len(x)], x) }

func widenGo(dst []float64, x []float32) {
	for j, v := range x {
		dst[j] = float64(v)
	}
}
