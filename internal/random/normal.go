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

var table = sync.OnceValue(func() *ziggurat {
	z := new(ziggurat)
	f := math.Exp(-tailStart * tailStart / 2)
	area := tailStart*f + math.Sqrt(math.Pi/2)*math.Erfc(tailStart/math.Sqrt2)
	z.edge[0], z.edge[1], z.height[1] = area/f, tailStart, f
	for i := 2; i < layers; i++ {
		z.height[i] = z.height[i-1] + area/z.edge[i-1]
		z.edge[i] = math.Sqrt(-2 * math.Log(z.height[i]))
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
		for outside := kernel.ZigguratDraws(dst[:n], &words, &z.edge); outside != 0; outside &= outside - 1 {
			i := bits.TrailingZeros64(outside)
			dst[i] = z.settle(words[i])
		}
		dst, first = dst[n:], first+uint64(n)
	}
}

// settle finishes a draw that fell in a wedge or the tail, taking further
// values from a sequence keyed by the draw itself.
func (z *ziggurat) settle(u uint64) float64 {
	more := Key(u).Sub(0)
	for i := uint64(0); ; i += 2 {
		x, inside := kernel.ZigguratDraw(u, &z.edge)
		layer := u % layers
		if inside {
			return x
		}
		if layer == 0 {
			for ; ; i += 2 {
				t := -math.Log(more.Float64(i)) / tailStart
				if -2*math.Log(more.Float64(i+1)) > t*t {
					return math.Copysign(tailStart+t, x)
				}
			}
		}
		low, high := z.height[layer], z.height[layer+1]
		if low+more.Float64(i)*(high-low) < math.Exp(-x*x/2) {
			return x
		}
		u = more.Uint64(i + 1)
	}
}
