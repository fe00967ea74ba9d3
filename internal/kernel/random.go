package kernel

import "math"

// Gamma is the step between SplitMix64's states: 2⁶⁴ over the golden ratio, made odd.
const Gamma = 0x9e3779b97f4a7c15

// Mix is SplitMix64's output function, a bijection in which every bit of z affects every bit
// of the result. It is the library's one mixing function, and saved files depend on it.
func Mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// SplitMix sets dst[i] to Mix(state + i·Gamma).
func SplitMix(dst []uint64, state uint64) { splitMix(dst, state) }

func splitMixGo(dst []uint64, state uint64) {
	for i := range dst {
		dst[i] = Mix(state)
		state += Gamma
	}
}

// ZigguratLayers is the number of layers that a draw chooses from.
const ZigguratLayers = 1024

// ZigguratDraw takes a layer from the low bits of u and a point within that
// layer's edge from the high ones. It reports whether the point also lies within
// the next edge.
func ZigguratDraw(u uint64, edges *[ZigguratLayers + 1]float64) (x float64, inside bool) {
	layer := u % ZigguratLayers
	x = float64(int64(u)>>11) * 0x1p-52 * edges[layer] // the top 53 bits, as a number in [−1, 1)
	return x, math.Abs(x) < edges[layer+1]
}

// ZigguratDraws fills dst, of at most 64 values, with the ZigguratDraw of each
// word. Bit i of the result is set if draw i is not inside.
func ZigguratDraws(
	dst []float64, words *[64]uint64, edges *[ZigguratLayers + 1]float64,
) (outside uint64) {
	whole := len(dst) &^ 7
	outside = zigguratDraws(dst[:whole], words[:len(dst)], edges[:])
	if whole < len(dst) {
		outside |= zigguratDrawsGo(dst[whole:], words[whole:], edges[:]) << whole
	}
	return outside
}

func zigguratDrawsGo(dst []float64, words []uint64, edges []float64) (outside uint64) {
	table := (*[ZigguratLayers + 1]float64)(edges)
	for i, u := range words[:len(dst)] {
		x, inside := ZigguratDraw(u, table)
		dst[i] = x
		if !inside {
			outside |= 1 << i
		}
	}
	return outside
}
