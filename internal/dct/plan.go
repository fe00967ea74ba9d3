// Package dct computes a few outputs of the DCT-II of every column of a matrix,
// after giving its rows random signs.
//
// Output k of a transform of length n is Σ x[i]·cos(πk(2i+1)/2n). With n = n1·n2,
// each i is 2j·n2 + q or 2j·n2 − 1 − q for one q < n2 and one j ≤ n1/2, and the
// angle is then 2πkj/n1 ± πk(2q+1)/2n. So the work has two stages:
//
//  1. For each q, a real Fourier transform of length n1 over j: the sums of the two
//     rows meet cosines, and their differences sines. It depends only on k's class,
//     ±k mod n1, and takes n1/2 multiply-adds for each value.
//  2. For each of the m wanted k alone, a sum over q of its class's two results,
//     weighted by the cosine and the sine of πk(2q+1)/2n: 2m/n1 for each value.
//
// In row-major data both are dense products on whole rows.
package dct

import (
	"math"
	"math/bits"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/random"
)

// length returns the length of the transform that takes m outputs from the given
// number of rows. Results depend on it, so the rule must never change.
func length(rows, m int) int {
	n := max(rows, m)
	_, cost := bestFactor(n, m, 0)
	cheap := float64(1 << 18) // multiply-adds for each column
	if n == m {
		cheap = 1 << 25 // only without padding is the sketch exactly orthogonal
	}
	if cost <= 5*math.Sqrt(float64(m)) || cost*float64(n) <= cheap {
		return n
	}
	unit := 1 << ((bits.Len(uint(m)) + 2) / 2) // near 2√m, the best n1
	return linalg.CeilDiv(n, unit) * unit
}

// bestFactor returns the n1 that takes the fewest multiply-adds for each value,
// and their number. overhead is added to each one of the second stage.
func bestFactor(n, m int, overhead float64) (n1 int, cost float64) {
	second := (1 + overhead) * float64(m)
	n1, cost = 1, second
	for f := 2; f <= n && float64(f)/2 < cost; f++ {
		if c := float64(f)/2 + 2*second/float64(f); n%f == 0 && c < cost {
			n1, cost = f, c
		}
	}
	return n1, cost
}

// plan is the part of the work that does not depend on the values.
type plan struct {
	n, n1, n2 int
	signs     random.Key
	outputs   []output      // by class
	classes   []int         // class r is outputs[classes[r]:classes[r+1]]
	step      kernel.Angles // what each output's angle gains from one q to the next
}

// output is one wanted frequency, and its row in the result.
type output struct{ k, row int }

// newPlan chooses m of the n frequencies. They do not depend on n1.
func newPlan(n, n1, m int, key random.Key) *plan {
	p := &plan{n: n, n1: n1, n2: n / n1, signs: key.Sub(0), outputs: make([]output, m), classes: make([]int, n1/2+3)}
	chosen := choose(n, m, key.Sub(1))
	for _, k := range chosen {
		p.classes[p.class(k)+2]++
	}
	for r := 2; r < len(p.classes); r++ {
		p.classes[r] += p.classes[r-1]
	}
	for row, k := range chosen {
		next := &p.classes[p.class(k)+1]
		p.outputs[*next] = output{k, row}
		*next++
	}
	p.classes = p.classes[:n1/2+2]
	p.step = kernel.Angles{Cos: make([]float64, m), Sin: make([]float64, m)}
	p.angles(p.step, p.outputs, 2)
	return p
}

// choose returns m different numbers below n in ascending order, by Floyd's
// algorithm.
func choose(n, m int, key random.Key) []int {
	taken := make([]uint64, n/64+1)
	for top := n - m; top < n; top++ {
		k := key.Below(uint64(top), top+1)
		if taken[k/64]>>(k%64)&1 != 0 {
			k = top
		}
		taken[k/64] |= 1 << (k % 64)
	}
	chosen := make([]int, 0, m)
	for i, word := range taken {
		for ; word != 0; word &= word - 1 {
			chosen = append(chosen, 64*i+bits.TrailingZeros64(word))
		}
	}
	return chosen
}

func (p *plan) class(k int) int { return min(k%p.n1, p.n1-k%p.n1) }

// angles sets dst to πk·times/2n for each output, reduced exactly. The angle is
// negated where that lets the second stage add its two terms.
func (p *plan) angles(dst kernel.Angles, outputs []output, times int) {
	for i, o := range outputs {
		hi, lo := bits.Mul64(uint64(o.k), uint64(times))
		angle := math.Pi / 2 * (float64(bits.Rem64(hi, lo, 4*uint64(p.n))) / float64(p.n))
		if o.k%p.n1 <= p.n1/2 {
			angle = -angle
		}
		dst.Sin[i], dst.Cos[i] = math.Sincos(angle)
	}
}

// anchorEvery is how many rotations an angle takes before it is computed afresh,
// which keeps its error near 1e-14.
const anchorEvery = 256

func (p *plan) sign(i int) float64 {
	_, sign := kernel.Bucket(p.signs.Uint64(uint64(i)), 1, 1)
	return sign
}

// weight is the orthonormal transform's factor times the sample's √(n/m).
func (p *plan) weight(o output) float64 {
	return math.Sqrt(float64(1+min(o.k, 1)) / float64(len(p.outputs)))
}

// part returns angles [lo, hi) of a.
func part(a kernel.Angles, lo, hi int) kernel.Angles {
	return kernel.Angles{Cos: a.Cos[lo:hi], Sin: a.Sin[lo:hi]}
}

// newAngles returns room for n angles in *buf.
func newAngles(buf *[]float64, n int) kernel.Angles {
	all := linalg.Aligned(buf, 2*linalg.Padded(n))
	return kernel.Angles{Cos: all[:n], Sin: all[len(all)/2:][:n]}
}
