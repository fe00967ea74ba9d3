package kernel

// These routines work as if in twice the precision, by keeping every rounding
// error in a second, low part (Ogita, Rump and Oishi, 2005).

import "math"

// Below shortTwice values, folding the vectors' lanes costs more than the portable loop. Tune
// it on the case lstsq/narrow of internal/compare.
const shortTwice = 8

// DotTwice returns Σ x[j]·y[j] as high + low.
func DotTwice(x, y []float64) (high, low float64) {
	if len(x) < shortTwice {
		return dotTwiceGo(x, y[:len(x)])
	}
	return dotTwice(x, y[:len(x)])
}

func dotTwiceGo(x, y []float64) (high, low float64) {
	for j, v := range x {
		var lost float64
		high, lost = addProduct(high, v, y[j])
		low += lost
	}
	return high, low
}

// AxpyTwice adds (a + rest)·x to high + low, where rest is far smaller than a.
func AxpyTwice(a, rest float64, x, high, low []float64) {
	if len(x) < shortTwice {
		axpyTwiceGo(a, rest, x, high[:len(x)], low[:len(x)])
		return
	}
	axpyTwice(a, rest, x, high[:len(x)], low[:len(x)])
}

func axpyTwiceGo(a, rest float64, x, high, low []float64) {
	for j, v := range x {
		var lost float64
		high[j], lost = addProduct(high[j], v, a)
		low[j] += lost + v*rest
	}
}

// ScatterTwice adds a·x[k] to high + low at places[k]. It keeps each low part within
// a rounding of its high part, so a long sum's error grows no faster than its terms.
func ScatterTwice(a float64, places []int, x, high, low []float64) {
	x, low = x[:len(places)], low[:len(high)]
	for k, j := range places {
		sum, lost := addProduct(high[j], x[k], a)
		lost += low[j]
		high[j] = sum + lost
		low[j] = lost - (high[j] - sum) // what the line above rounded away
	}
}

// addProduct returns s + a·b and its rounding error.
func addProduct(s, a, b float64) (sum, lost float64) {
	product := float64(a * b) // rounded, and not fused with the addition
	sum, lost = TwoSum(s, product)
	return sum, lost + math.FMA(a, b, -product) // the product's own error, exactly
}

// TwoSum returns a + b and its rounding error, exactly and whichever is larger (Knuth).
func TwoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	fromB := sum - a
	fromA := sum - fromB
	return sum, (a - fromA) + (b - fromB)
}
