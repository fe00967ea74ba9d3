package codebook

// Cells are ranked by how many of a query's neighbours they are likely to hold for each row that
// is scanned. That depends on a cell's spread, the mean squared residual of its rows, as well as
// on its centre. The cases nn/partitions-* of internal/compare set the weights below.

import (
	"math"

	"github.com/highdim-go/highdim/internal/kernel"
)

// mostWeight bounds the weights of the spread. More would hide the parts of a mixture.
const mostWeight = 0.3

// looseness returns the share of a row's squared length that its centre leaves unexplained, on
// average. It is about 0.7 for word vectors, which hardly cluster, and 0.25 for images.
func (k *KMeans) looseness() float64 {
	var sum, rows float64
	for i, weight := range k.weights {
		if spread := k.spreads[i]; spread > 0 {
			sum += weight * spread / (spread + kernel.Dot(k.mean(i), k.mean(i)))
		}
		rows += weight
	}
	return sum / max(rows, 1)
}

// distancePenalty returns how far a cell moves down the ranking where keys are distances.
//
// Of two cells at one distance the tighter has the nearer rows, by half the spread on average. But
// only a cell's nearest rows count, and the looser one reaches further. The more the rows cluster,
// the more a query has in common with some residuals, and the more the second effect cancels the
// first.
func distancePenalty(spread, looseness float64) float64 {
	return min(0.5*looseness*looseness, mostWeight) * spread
}

// productBonus returns how far a cell moves up the ranking under Dot, where a loose cell only
// gains by its reach. rowSquare is the mean squared length of its rows.
func productBonus(spread, rowSquare, looseness float64, width int) float64 {
	if spread == 0 {
		return 0
	}
	// The product of a unit query with an unrelated residual has the variance spread/width.
	const deviations = 2
	byChance := deviations * math.Sqrt(spread/float64(width))

	// Where rows cluster, a query that is like them resembles some residuals by more than chance.
	weight := min(0.7*(1-looseness)*(1-looseness), mostWeight)
	return byChance + weight*spread/math.Sqrt(rowSquare)
}
