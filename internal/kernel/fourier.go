package kernel

// Butterfly sets sum to a·x + b·y and difference to a·x − b·y. Meanwhile it brings
// into the cache the memory that lies ahead values after x, and as far before y.
func Butterfly(
	sum, difference []float64, a float64, x []float64, b float64, y []float64, ahead int,
) {
	butterfly(sum[:len(x)], difference[:len(x)], a, x, b, y[:len(x)], ahead)
}

func butterflyGo(sum, difference []float64, a float64, x []float64, b float64, y []float64, _ int) {
	for j, v := range x {
		left, right := a*v, b*y[j]
		sum[j], difference[j] = left+right, left-right
	}
}

// Angles holds the cosines and the sines of some angles.
type Angles struct{ Cos, Sin []float64 }

// Rotate sets dst to the sums of the angles from and by. dst may be from.
//
//	cos(α + β) = cos α·cos β − sin α·sin β
//	sin(α + β) = sin α·cos β + cos α·sin β
func Rotate(dst, from, by Angles) {
	n := len(from.Cos)
	rotate(dst.Cos[:n], dst.Sin[:n], from.Cos, from.Sin[:n], by.Cos[:n], by.Sin[:n])
}

func rotateGo(toCos, toSin, cos, sin, byCos, bySin []float64) {
	for j, c := range cos {
		toCos[j], toSin[j] = c*byCos[j]-sin[j]*bySin[j], sin[j]*byCos[j]+c*bySin[j]
	}
}
