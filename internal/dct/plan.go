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
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/random"
)

// length returns the length of the transform that takes m outputs from the given
// number of rows. It pads with zeros only where the length has no factor that makes the
// transform fast. Results depend on it, so the rule must never change.
//
// A length below m is padded to m, as there must be that many frequencies to choose from.
func length(rows, m int) int {
	n := max(rows, m)
	_, cost := bestFactor(n, m, 0)
	cheap := float64(1 << 18) // multiply-adds for each column
	if n == m {
		cheap = 1 << 25 // only without padding is the sketch exactly orthogonal
	}
	// The ideal factor would cost 2√m.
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
	n1, cost = 1, second // with n1 = 1 there is no first stage, and no sines
	// The search ends where the first stage alone would cost more than the best so far.
	for f := 2; f <= n && float64(f)/2 < cost; f++ {
		both := float64(f)/2 + 2*second/float64(f)
		if n%f == 0 && both < cost {
			n1, cost = f, both
		}
	}
	return n1, cost
}

// plan is the part of the work that does not depend on the values.
type plan struct {
	n, n1, n2 int           // the transform's length, and its factors as in the package comment
	signs     random.Key    // value i gives the sign of row i
	outputs   []output      // by class
	classes   []int         // class r is outputs[classes[r]:classes[r+1]]
	step      kernel.Angles // what each output's angle gains from one q to the next
}

// output is one wanted frequency, and its row in the result.
type output struct{ k, row int }

// newPlan chooses m of the n frequencies. They do not depend on n1.
func newPlan(n, n1, m int, key random.Key) *plan {
	p := &plan{n: n, n1: n1, n2: n / n1, signs: key.Sub(0)}
	p.groupByClass(choose(n, m, key.Sub(1)))
	p.step = kernel.Angles{Cos: make([]float64, m), Sin: make([]float64, m)}
	p.angles(p.step, p.outputs, 2)
	return p
}

// groupByClass sets the outputs and the classes, by a counting sort of the frequencies.
func (p *plan) groupByClass(chosen []int) {
	// The classes are 0 to n1/2, and one more entry ends the last.
	p.classes = make([]int, p.n1/2+2)
	for _, k := range chosen {
		p.classes[p.class(k)+1]++
	}
	for r := 1; r < len(p.classes); r++ {
		p.classes[r] += p.classes[r-1]
	}
	next := slices.Clone(p.classes)
	p.outputs = make([]output, len(chosen))
	for row, k := range chosen {
		p.outputs[next[p.class(k)]] = output{k: k, row: row}
		next[p.class(k)]++
	}
}

// choose returns m different numbers below n in ascending order, by Floyd's
// algorithm: draw from 0 to top, and take top itself if the draw is already taken.
func choose(n, m int, key random.Key) []int {
	taken := make([]uint64, n/64+1) // a bit for each number
	for top := n - m; top < n; top++ {
		k := key.Below(uint64(top), top+1)
		if taken[k/64]&(1<<(k%64)) != 0 {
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

// class returns ±k mod n1, with the sign that makes it at most n1/2.
func (p *plan) class(k int) int { return min(k%p.n1, p.n1-k%p.n1) }

// angles sets dst to πk·times/2n for each output. The angle is negated where that lets the
// second stage add its two terms.
func (p *plan) angles(dst kernel.Angles, outputs []output, times int) {
	for i, o := range outputs {
		// Whole turns go in integers, as a large angle in float64 would have lost its digits.
		hi, lo := bits.Mul64(uint64(o.k), uint64(times))
		quarterTurns := float64(bits.Rem64(hi, lo, 4*uint64(p.n))) / float64(p.n)
		angle := math.Pi / 2 * quarterTurns
		// cos(α + β) subtracts the sines' product. For k ≡ −class the first stage's sines have the
		// other sign already.
		if o.k%p.n1 <= p.n1/2 {
			angle = -angle
		}
		dst.Sin[i], dst.Cos[i] = math.Sincos(angle)
	}
}

// anchorEvery is how many rotations an angle takes before it is computed afresh,
// which keeps its error near 1e-14.
const anchorEvery = 256

// sign returns the random sign of row i.
func (p *plan) sign(i int) float64 {
	_, sign := kernel.Bucket(p.signs.Uint64(uint64(i)), 1, 1)
	return sign
}

// weight is the orthonormal transform's factor, √(2/n) or for k = 0 √(1/n), times the
// sample's √(n/m).
func (p *plan) weight(o output) float64 {
	m := float64(len(p.outputs))
	if o.k == 0 {
		return math.Sqrt(1 / m)
	}
	return math.Sqrt(2 / m)
}

// sliceAngles returns angles [lo, hi) of a.
func sliceAngles(a kernel.Angles, lo, hi int) kernel.Angles {
	return kernel.Angles{Cos: a.Cos[lo:hi], Sin: a.Sin[lo:hi]}
}

// newAngles returns room for n angles in *buf.
func newAngles(buf *[]float64, n int) kernel.Angles {
	both := linalg.PaddedScratch(buf, 2, n)
	return kernel.Angles{Cos: both.Row(0), Sin: both.Row(1)}
}
