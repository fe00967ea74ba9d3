package partition

import (
	"math"
	"slices"
)

// level is a k at which the recall is measured, on one query in so many. The recall of a query
// varies less for a larger k, and takes longer to measure.
type level struct{ k, oneIn int }

var levels = [...]level{{1, 1}, {3, 1}, {10, 1}, {30, 2}, {100, 4}, {300, 64}, {1000, 128}}

// allowances are the standard deviations that a plan can grant the estimates from signs.
var allowances = [...]float32{1.5, 2, 2.5, 3}

// Efforts are counted in effortBins bins. The first ends at leastEffort, which every query is
// granted, and binsPerOctave of them double it.
const effortBins, binsPerOctave, leastEffort = 160, 8, 1.0 / 256

// effortAt returns the effort at the end of a bin, or between two ends.
func effortAt(bin float64) float64 { return leastEffort * math.Exp2(bin/binsPerOctave) }

// effortBin returns the first bin whose end an effort does not pass, or else effortBins.
func effortBin(effort float64) int {
	if !(effort > leastEffort) {
		return 0
	}
	return int(min(math.Ceil(binsPerOctave*math.Log2(effort/leastEffort)), effortBins))
}

// tally is what some queries have shown about a cover. Nothing changes it once it is shared.
type tally struct {
	tallyCounts

	// What is usual among the queries is found from these; see novelty.go.
	squares    []float32
	centreKeys []float32
	lastKeys   [len(levels)][]float32

	nearest []int64 // the IDs of their nearest rows
}

// tallyCounts has exported fields so that it can be saved. It holds integers, whose sums do not
// depend on how the queries were shared out.
type tallyCounts struct {
	Turn   uint64 // of the drawer, or among the samples
	Asked  uint32
	Done   bool
	Levels [len(levels)]levelCounts
}

type levelCounts struct {
	Queries, Neighbours uint32

	// Found counts the neighbours by the least allowance and the least effort that find them.
	Found [len(allowances)][effortBins]uint32

	// Costed queries have scanned so many bytes of the cells of each effort, and rescored so many of
	// their rows, by the least allowance that lets them pass.
	Costed   uint32
	Scanned  [effortBins]uint64
	Rescored [len(allowances)][effortBins]uint32
}

// A tally keeps the first mostKeys of each kind. Those place the quantiles well enough, and the
// later queries are then traced with the very quantiles that searches will use.
const mostKeys = 1024

// withKeys returns a list with more keys. It copies, as an earlier tally may share the list.
func withKeys[T float32 | int64](keys, more []T) []T {
	room := max(0, mostKeys-len(keys))
	return slices.Concat(keys, more[:min(room, len(more))])
}

// add adds another tally's counts.
func (t *tally) add(other *tally) {
	t.squares = withKeys(t.squares, other.squares)
	t.centreKeys = withKeys(t.centreKeys, other.centreKeys)
	t.nearest = withKeys(t.nearest, other.nearest)
	for l := range levels {
		t.lastKeys[l] = withKeys(t.lastKeys[l], other.lastKeys[l])
		sum, part := &t.Levels[l], &other.Levels[l]
		sum.Queries += part.Queries
		sum.Neighbours += part.Neighbours
		sum.Costed += part.Costed
		for bin := range effortBins {
			sum.Scanned[bin] += part.Scanned[bin]
			for a := range allowances {
				sum.Found[a][bin] += part.Found[a][bin]
				sum.Rescored[a][bin] += part.Rescored[a][bin]
			}
		}
	}
}
