package kernel

// Rises returns how many elements of ind exceed the one before them.
func Rises(ind []int) int {
	if len(ind) <= 8 {
		return countRisesGo(ind)
	}
	whole := (len(ind) - 1) &^ 7 // the assembly makes eight comparisons a step
	return countRises(ind[:whole+1]) + countRisesGo(ind[whole:])
}

func countRisesGo(ind []int) (rises int) {
	for k := 1; k < len(ind); k++ {
		rises += OneIf(ind[k] > ind[k-1])
	}
	return rises
}

// Partners sets each dst[a], which is zero, to the element of yVal whose index in yInd
// is xInd[a], if there is one. Both lists of indices rise strictly.
func Partners(dst []float64, xInd, yInd []int, yVal []float64) {
	dst, yVal = dst[:len(xInd)], yVal[:len(yInd)]
	if min(len(xInd), len(yInd)) < 8 { // the assembly needs a whole vector of each
		partnersGo(dst, xInd, yInd, yVal)
	} else {
		partners(dst, xInd, yInd, yVal)
	}
}

func partnersGo(dst []float64, xInd, yInd []int, yVal []float64) {
	for a, b := 0, 0; a < len(xInd) && b < len(yInd); {
		i, j := xInd[a], yInd[b]
		if i == j {
			dst[a] = yVal[b]
		}
		// Which list is ahead cannot be predicted, so this step has no branch.
		a += OneIf(i <= j)
		b += OneIf(j <= i)
	}
}
