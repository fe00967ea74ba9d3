package random

import (
	"math"
	"math/bits"
	"sync"

	"github.com/highdim-go/highdim/internal/kernel"
)

// Normal values come from the ziggurat method (Marsaglia and Tsang, 2000): the
// density is covered by layers of equal area, and nearly every draw falls in
// the part of its layer that lies wholly under the curve.
const (
	layers    = kernel.ZigguratLayers
	tailStart = 4.038849846109504522714 // the edge at which 1024 layers close
)

// ziggurat holds each layer's half-width and the density there, widest first.
type ziggurat struct{ edge, height [layers + 1]float64 }

// table builds the layers from the bottom up. The density is f(x) = exp(−x²/2), unscaled.
var table = sync.OnceValue(func() *ziggurat {
	z := new(ziggurat)
	// The lowest layer is a rectangle and the tail beyond it. Its edge is that of a plain
	// rectangle of the same area.
	f := math.Exp(-tailStart * tailStart / 2)
	area := tailStart*f + math.Sqrt(math.Pi/2)*math.Erfc(tailStart/math.Sqrt2)
	z.edge[0] = area / f
	z.edge[1] = tailStart
	z.height[1] = f
	for i := 2; i < layers; i++ {
		z.height[i] = z.height[i-1] + area/z.edge[i-1]
		z.edge[i] = math.Sqrt(-2 * math.Log(z.height[i])) // the inverse of f
	}
	z.height[layers] = 1
	return z
})

// Normals fills dst with values first, first+1, ... as standard normal numbers.
func (k Key) Normals(dst []float64, first uint64) {
	z := table()
	var words [64]uint64
	for len(dst) > 0 {
		n := min(len(dst), len(words))
		k.Fill(words[:n], first)
		outside := kernel.ZigguratDraws(dst[:n], &words, &z.edge)
		for ; outside != 0; outside &= outside - 1 {
			i := bits.TrailingZeros64(outside)
			dst[i] = z.finishDraw(words[i])
		}
		dst = dst[n:]
		first += uint64(n)
	}
}

// finishDraw finishes a draw that fell in a wedge or the tail. It takes further values from a
// sequence keyed by the draw itself, so that every position still costs one value of its key.
func (z *ziggurat) finishDraw(u uint64) float64 {
	more := Key(u).Sub(0)
	for i := uint64(0); ; i += 2 {
		x, inside := kernel.ZigguratDraw(u, &z.edge)
		if inside {
			return x
		}
		layer := u % layers
		if layer == 0 {
			return math.Copysign(drawTail(more, i), x)
		}
		// In a wedge, a uniform height decides whether the point is under the curve.
		low, high := z.height[layer], z.height[layer+1]
		if low+more.Float64(i)*(high-low) < math.Exp(-x*x/2) {
			return x
		}
		u = more.Uint64(i + 1)
	}
}

// drawTail returns a normal value beyond tailStart, from the values of k from i on. It draws
// an exponential excess t, and accepts it with probability exp(−t²/2) (Marsaglia, 1964).
func drawTail(k Key, i uint64) float64 {
	for ; ; i += 2 {
		t := -math.Log(k.Float64(i)) / tailStart
		if -2*math.Log(k.Float64(i+1)) > t*t {
			return tailStart + t
		}
	}
}
