package kernel

// BothWaysRows is the height of the band that [MulBothWays] works on.
const BothWaysRows = 4

// MulBothWays multiplies a band B of rows, which are stride apart and as long as x, from both
// sides while it reads B once. It adds Bᵀ·weights to y, and returns B·x. For a band off the
// diagonal, those are its two parts in a product with a symmetric matrix.
func MulBothWays(
	y, x, band []float64, stride int, weights *[BothWaysRows]float64,
) (dots [BothWaysRows]float64) {
	if len(x) > 0 {
		mulBothWays(y[:len(x)], x, band[:(BothWaysRows-1)*stride+len(x)], stride, weights, &dots)
	}
	return dots
}

// mulBothWaysGo leaves the whole pairs of columns to Arm's vector code.
func mulBothWaysGo(y, x, band []float64, stride int, weights, dots *[4]float64) {
	even := len(x) &^ 1
	mulEvenBothWays(y, x[:even], band, stride, weights, dots)
	for j := even; j < len(x); j++ {
		for i, weight := range weights {
			y[j] += weight * band[i*stride+j]
			dots[i] += band[i*stride+j] * x[j]
		}
	}
}

func mulEvenBothWaysGo(y, x, band []float64, stride int, weights, dots *[4]float64) {
	var d0, d1, d2, d3 float64
	for j, v := range x {
		b0, b1, b2, b3 := band[j], band[stride+j], band[2*stride+j], band[3*stride+j]
		y[j] += weights[0]*b0 + weights[1]*b1 + weights[2]*b2 + weights[3]*b3
		d0, d1, d2, d3 = d0+b0*v, d1+b1*v, d2+b2*v, d3+b3*v
	}
	*dots = [4]float64{d0, d1, d2, d3}
}
