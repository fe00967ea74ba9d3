package partition

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/store"
)

// kmeans is mini-batch k-means (Sculley, 2010) after some steps. Nothing changes it.
type kmeans struct {
	space *space
	kmeansProgress
	means   []float64 // centre after centre
	weights []float64 // the rows behind each mean, with earlier steps counting less
	spreads []float64 // their mean squared distance from it
}

// kmeansProgress has exported fields so that it can be saved.
type kmeansProgress struct {
	Step, Steps uint32
	Turn        uint64 // of the drawer
}

// The cases of internal/compare set these constants.
const (
	maxCells = 1 << 15

	// A step draws rowsPerCentre rows for each centre. There are as many steps as it takes to draw
	// most of the rows, within these limits.
	rowsPerCentre, leastSteps, mostSteps = 8, 8, 16

	// In all but the last settlingSteps, earlier rows count keptWeight as much after each step. A
	// centre with under starvedShare of the mean weight then leaves its place to split another's cell.
	settlingSteps, keptWeight, starvedShare = 3, 0.7, 0.25

	// spaceRows are enough to place a mean, which affects only the speed.
	spaceRows = 512
)

// cellsFor returns the number of cells for n rows: 3√n for 60,000, and 4√n from a million on.
// More would shorten the scans, but lengthen the ranking and the build.
func cellsFor(rows int) int {
	n := float64(rows)
	cells := int(min(math.Pow(n, 0.6), 4*math.Sqrt(n), maxCells))
	return kernel.RoundUp(cells, kernel.NibbleRows)
}

// startKMeans takes random rows as the centres. It returns nil if hardly any row has codes.
func startKMeans(view *scan.View, seed, rotation random.Key) *kmeans {
	rows := view.Rows
	n := cellsFor(rows.Live)
	d := newDrawer(view, seed, 0)
	places := d.training(n)
	if len(places) < n {
		return nil
	}
	s := fitSpace(rows, places[:min(n, spaceRows)], rotation)
	k := &kmeans{space: s, kmeansProgress: kmeansProgress{Turn: d.turn}}
	k.Steps = uint32(min(max(rows.Live*3/4/(rowsPerCentre*n), leastSteps), mostSteps))
	k.means = make([]float64, n*s.width)
	k.weights = make([]float64, n)
	k.spreads = make([]float64, n)
	var m mapper
	for i, p := range places {
		seg := rows.Segments[p.Segment()]
		v, square := m.row(s, seg.Rows.From(p.Slot()), seg.Sizes[p.Slot()])
		if square <= maxLength*maxLength {
			copy(k.mean(i), v)
		}
	}
	return k
}

func (k *kmeans) mean(i int) []float64 { return k.means[i*k.space.width:][:k.space.width] }

func (k *kmeans) done() bool { return k.Step >= k.Steps }

// stepRows returns how many rows a step assigns.
func (k *kmeans) stepRows() int { return rowsPerCentre * len(k.weights) }

func (k *kmeans) centres() *centres { return roundCentres(k.space, k.means, k.spreads) }

// batch is the rows of one step, in bytes.
type batch struct {
	rows  []assignedRow
	bytes []byte
}

// step moves each mean toward the rows of a new batch that are nearest to it.
func (k *kmeans) step(ctx context.Context, view *scan.View, seed random.Key) (*kmeans, error) {
	d := newDrawer(view, seed, k.Turn)
	b, err := k.assign(ctx, view.Rows, d.training(k.stepRows()))
	if err != nil {
		return nil, err
	}
	next := &kmeans{space: k.space, kmeansProgress: kmeansProgress{k.Step + 1, k.Steps, d.turn}}
	moving := next.Step+settlingSteps <= k.Steps
	next.means = slices.Clone(k.means)
	next.weights = slices.Clone(k.weights)
	next.spreads = slices.Clone(k.spreads)
	if moving {
		kernel.Scale(next.weights, keptWeight, next.weights)
	}
	members := groupBy(len(k.weights), len(b.rows), func(i int) int { return b.rows[i].centre })
	err = parallel.Blocks(ctx, len(k.weights), kernel.NibbleRows, func(_, lo, hi int) error {
		for centre := lo; centre < hi; centre++ {
			next.absorb(centre, b, members.of(centre))
		}
		return nil
	})
	if moving {
		next.splitForStarved(b)
	}
	return next, err
}

func (k *kmeans) assign(
	ctx context.Context, rows *store.Snapshot, places []store.Place,
) (*batch, error) {
	width := k.space.width
	b := &batch{make([]assignedRow, len(places)), make([]byte, len(places)*width)}
	keep := func(a *assigner, lane, i int) {
		b.rows[i] = a.rows[lane]
		copy(b.bytes[i*width:], a.bytes[lane*width:][:width])
	}
	return b, assignRows(ctx, k.space, k.centres().byteForm(), rows, places, keep)
}

// absorb adds some rows of a batch to a centre's running means.
func (k *kmeans) absorb(centre int, b *batch, members []int32) {
	for _, i := range members {
		row := &b.rows[i]
		if math.IsInf(row.square, 1) {
			continue
		}
		k.weights[centre]++
		share := 1 / k.weights[centre]
		b.pull(k.mean(centre), int(i), share)
		k.spreads[centre] += share * (max(0, row.square-2*float64(row.key)) - k.spreads[centre])
	}
}

// pull moves a mean by a share of the way to row i.
func (b *batch) pull(mean []float64, i int, share float64) {
	kept, step := 1-share, share*b.rows[i].step
	for j, v := range b.bytes[i*len(mean):][:len(mean)] {
		mean[j] = kept*mean[j] + step*float64(int8(v))
	}
}

// splitForStarved puts each starved centre beside the centre of a random row, and so mostly in a
// large cell. In many dimensions a centre at the row itself would win no other.
func (k *kmeans) splitForStarved(b *batch) {
	const nudge = 0.1 // of the way from the centre to the row
	total := 0.0
	for _, w := range k.weights {
		total += w
	}
	average := total / float64(len(k.weights))
	i := 0
	for centre, weight := range k.weights {
		if weight >= starvedShare*average {
			continue
		}
		for i < len(b.rows) && k.weights[b.rows[i].centre] <= average {
			i++
		}
		if i == len(b.rows) {
			return
		}
		large := b.rows[i].centre
		copy(k.mean(centre), k.mean(large))
		b.pull(k.mean(centre), i, nudge)
		k.weights[large] /= 2
		k.weights[centre] = k.weights[large]
		k.spreads[centre] = k.spreads[large]
		i++
	}
}

// groups lists the numbers of some items by group, ascending within each.
type groups struct{ starts, items []int32 }

// groupBy is a counting sort of n items into so many groups.
func groupBy(count, n int, groupOf func(item int) int) groups {
	g := groups{make([]int32, count+1), make([]int32, n)}
	for i := range n {
		g.starts[groupOf(i)]++
	}
	for group := range count {
		g.starts[group+1] += g.starts[group]
	}
	for i := n - 1; i >= 0; i-- {
		start := &g.starts[groupOf(i)]
		*start--
		g.items[*start] = int32(i)
	}
	return g
}

func (g groups) of(group int) []int32 { return g.items[g.starts[group]:g.starts[group+1]] }
