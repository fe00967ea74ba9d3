package kernel

// GivensCols is the width of the strip that [Givens] works on.
const GivensCols = 32

// Givens applies a chain of plane rotations to a strip of len(cos) + 1 rows that are stride
// apart. Rotation i, in ascending order, replaces rows x = i and y = i + 1 by
//
//	cos[i]·x + sin[i]·y  and  cos[i]·y − sin[i]·x.
//
// The new y stays in registers as the next x, so each row is read and written once.
func Givens(strip []float64, stride int, cos, sin []float64) {
	givens(strip[:len(cos)*stride+GivensCols], cos, sin[:len(cos)], stride)
}

func givensGo(strip, cos, sin []float64, stride int) {
	for i, c := range cos {
		s := sin[i]
		upper := (*[GivensCols]float64)(strip[i*stride:])
		lower := (*[GivensCols]float64)(strip[(i+1)*stride:])
		for j := range upper {
			x, y := upper[j], lower[j]
			upper[j] = c*x + s*y
			lower[j] = c*y - s*x
		}
	}
}
