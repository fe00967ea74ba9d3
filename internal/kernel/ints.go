package kernel

// RoundUp returns the least multiple of step that is at least n.
func RoundUp(n, step int) int { return (n + step - 1) / step * step }

// OneIf returns 1 if b and otherwise 0. It compiles to a flag read, where a
// branch would be mispredicted.
func OneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
