package planner

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/format"
)

// Level is a k at which the recall is measured, on one query in so many. The recall of a query
// varies less for a larger k, and takes longer to measure.
type Level struct{ K, OneIn int }

// Levels are those of every calibration. Plans for a k between two of them are interpolated.
var Levels = [...]Level{{1, 1}, {3, 1}, {10, 1}, {30, 2}, {100, 4}, {300, 64}, {1000, 128}}

// Allowances are the standard deviations that a plan can grant the estimates from signs.
var Allowances = [...]float32{1.5, 2, 2.5, 3}

// EffortBins is the number of bins in which efforts are counted.
const EffortBins = 160

// The first bin ends at leastEffort, which every query is granted, and binsPerOctave double it.
const binsPerOctave, leastEffort = 8, 1.0 / 256

// effortAt returns the effort at the end of a bin, or between two ends.
func effortAt(bin float64) float64 { return leastEffort * math.Exp2(bin/binsPerOctave) }

// EffortBin returns the first bin whose end an effort does not pass, or else EffortBins.
func EffortBin(effort float64) int {
	if !(effort > leastEffort) {
		return 0
	}
	return int(min(math.Ceil(binsPerOctave*math.Log2(effort/leastEffort)), EffortBins))
}

// Tally is what some queries have shown about the cells. Nothing changes it once it is shared.
type Tally struct {
	Counts

	// These have a value for each of the first queries. [Usual] is made from the first three.
	Squares    []float32              // its squared distance from the rows' mean
	CentreKeys []float32              // its key with its first centre
	LastKeys   [len(Levels)][]float32 // its key with its k-th neighbour, by level
	Nearest    []int64                // the ID of its nearest row
}

// Counts are the part of a tally that has a fixed size. They are integers, whose sums do not depend
// on how the queries were shared out.
type Counts struct {
	Turn   uint64 // how far the drawing of rows has come
	Asked  uint32 // the queries so far
	Done   bool
	Levels [len(Levels)]LevelCounts
}

// LevelCounts are the counts of one level.
type LevelCounts struct {
	Queries, Neighbours uint32

	// Found counts the neighbours by the least allowance and the least effort that find them.
	Found [len(Allowances)][EffortBins]uint32

	// Costed queries have scanned so many bytes of the cells of each effort, and rescored so many of
	// their rows, by the least allowance that lets them pass.
	Costed   uint32
	Scanned  [EffortBins]uint64
	Rescored [len(Allowances)][EffortBins]uint32
}

// A tally's lists keep mostListed values. Those place the quantiles well enough, and once a
// list is full, queries are traced with the very quantiles that searches will use.
const mostListed = 1024

// extended returns a list with more values. It copies, as an earlier tally may share the list.
func extended[T float32 | int64](list, more []T) []T {
	room := max(0, mostListed-len(list))
	return slices.Concat(list, more[:min(room, len(more))])
}

// Add adds what the queries of another tally have shown.
func (t *Tally) Add(other *Tally) {
	t.Squares = extended(t.Squares, other.Squares)
	t.CentreKeys = extended(t.CentreKeys, other.CentreKeys)
	t.Nearest = extended(t.Nearest, other.Nearest)
	for l := range Levels {
		t.LastKeys[l] = extended(t.LastKeys[l], other.LastKeys[l])
		t.Levels[l].add(&other.Levels[l])
	}
}

func (sum *LevelCounts) add(part *LevelCounts) {
	sum.Queries += part.Queries
	sum.Neighbours += part.Neighbours
	sum.Costed += part.Costed
	for bin := range EffortBins {
		sum.Scanned[bin] += part.Scanned[bin]
		for a := range Allowances {
			sum.Found[a][bin] += part.Found[a][bin]
			sum.Rescored[a][bin] += part.Rescored[a][bin]
		}
	}
}

// Save writes sections for OpenTally.
func (t *Tally) Save(w *format.SectionWriter) {
	format.PutFixed(w, t.Counts)
	format.Put(w, t.Nearest)
	format.Put(w, t.Squares)
	format.Put(w, t.CentreKeys)
	for _, keys := range t.LastKeys {
		format.Put(w, keys)
	}
}

// OpenTally reads a tally, whose lists stay in place.
func OpenTally(r *format.SectionReader) *Tally {
	t := &Tally{Counts: format.GetFixed[Counts](r)}
	t.Nearest = format.Get[int64](r, format.AnyLength)
	t.Squares = format.Get[float32](r, format.AnyLength)
	t.CentreKeys = format.Get[float32](r, format.AnyLength)
	for l := range Levels {
		t.LastKeys[l] = format.Get[float32](r, format.AnyLength)
	}
	return t
}
