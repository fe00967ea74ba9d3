package kernel

// Rises returns how many elements of ind exceed the one before them.
func Rises(ind []int) int {
	if len(ind) <= 8 {
		return countRisesGo(ind)
	}
	whole := (len(ind) - 1) &^ 7
	return countRises(ind[:whole+1]) + countRisesGo(ind[whole:])
}

func countRisesGo(ind []int) (rises int) {
	for k := 1; k < len(ind); k++ {
		rises += OneIf(ind[k] > ind[k-1])
	}
	return rises
}
