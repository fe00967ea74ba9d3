package codebook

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

// KMeans is mini-batch k-means (Sculley, 2010) after some steps. Nothing changes it.
type KMeans struct {
	Space *Space
	kmeansProgress
	means   []float64 // centre after centre
	weights []float64 // the rows behind each mean, with earlier steps counting less
	spreads []float64 // their mean squared distance from it
}

// kmeansProgress has exported fields so that it can be saved.
type kmeansProgress struct {
	Taken, Steps uint32
	Turn         uint64 // of the drawer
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

// StartKMeans takes random rows as the centres. It returns nil if hardly any row has codes.
func StartKMeans(view *scan.View, seed, rotation random.Key) *KMeans {
	rows := view.Rows
	n := cellsFor(rows.Live)
	d := NewDrawer(view, seed, 0)
	places := d.training(n)
	if len(places) < n {
		return nil
	}
	s := fitSpace(rows, places[:min(n, spaceRows)], rotation)
	k := &KMeans{Space: s, kmeansProgress: kmeansProgress{Turn: d.Turn}}
	k.Steps = uint32(min(max(rows.Live*3/4/(rowsPerCentre*n), leastSteps), mostSteps))
	k.means = make([]float64, n*s.Width)
	k.weights = make([]float64, n)
	k.spreads = make([]float64, n)
	var m Mapper
	for i, p := range places {
		seg := rows.Segments[p.Segment()]
		v, square := m.row(s, seg.Rows.From(p.Slot()), seg.Sizes[p.Slot()])
		if square <= MaxLength*MaxLength {
			copy(k.mean(i), v)
		}
	}
	return k
}

func (k *KMeans) mean(i int) []float64 { return k.means[i*k.Space.Width:][:k.Space.Width] }

// Done reports whether all the steps are taken.
func (k *KMeans) Done() bool { return k.Taken >= k.Steps }

// StepRows returns how many rows a step assigns.
func (k *KMeans) StepRows() int { return rowsPerCentre * len(k.weights) }

// batch is the rows of one step, in bytes.
type batch struct {
	rows  []assignedRow
	bytes []byte
}

// Step moves each mean toward the rows of a new batch that are nearest to it.
func (k *KMeans) Step(ctx context.Context, view *scan.View, seed random.Key) (*KMeans, error) {
	d := NewDrawer(view, seed, k.Turn)
	b, err := k.assign(ctx, view.Rows, d.training(k.StepRows()))
	if err != nil {
		return nil, err
	}
	next := &KMeans{Space: k.Space, kmeansProgress: kmeansProgress{k.Taken + 1, k.Steps, d.Turn}}
	moving := next.Taken+settlingSteps <= k.Steps
	next.means = slices.Clone(k.means)
	next.weights = slices.Clone(k.weights)
	next.spreads = slices.Clone(k.spreads)
	if moving {
		kernel.Scale(next.weights, keptWeight, next.weights)
	}
	members := GroupBy(len(k.weights), len(b.rows), func(i int) int { return b.rows[i].centre })
	err = parallel.Blocks(ctx, len(k.weights), kernel.NibbleRows, func(_, lo, hi int) error {
		for centre := lo; centre < hi; centre++ {
			next.absorb(centre, b, members.Of(centre))
		}
		return nil
	})
	if moving {
		next.splitForStarved(b)
	}
	return next, err
}

func (k *KMeans) assign(
	ctx context.Context, rows *store.Snapshot, places []store.Place,
) (*batch, error) {
	width := k.Space.Width
	b := &batch{make([]assignedRow, len(places)), make([]byte, len(places)*width)}
	keep := func(a *Assigner, lane, i int) {
		b.rows[i] = a.Rows[lane]
		copy(b.bytes[i*width:], a.bytes[lane*width:][:width])
	}
	return b, AssignRows(ctx, k.Space, k.Centres().ByteForm(), rows, places, keep)
}

// absorb adds some rows of a batch to a centre's running means.
func (k *KMeans) absorb(centre int, b *batch, members []int32) {
	for _, i := range members {
		row := &b.rows[i]
		if math.IsInf(row.Square, 1) {
			continue
		}
		k.weights[centre]++
		share := 1 / k.weights[centre]
		b.pull(k.mean(centre), int(i), share)
		k.spreads[centre] += share * (max(0, row.Square-2*float64(row.Key)) - k.spreads[centre])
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
func (k *KMeans) splitForStarved(b *batch) {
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

// Groups lists the numbers of some items by group, ascending within each.
type Groups struct{ starts, Items []int32 }

// GroupBy is a counting sort of n items into so many groups.
func GroupBy(count, n int, groupOf func(item int) int) Groups {
	g := Groups{make([]int32, count+1), make([]int32, n)}
	for i := range n {
		g.starts[groupOf(i)]++
	}
	for group := range count {
		g.starts[group+1] += g.starts[group]
	}
	for i := n - 1; i >= 0; i-- {
		start := &g.starts[groupOf(i)]
		*start--
		g.Items[*start] = int32(i)
	}
	return g
}

// Of returns the items of a group.
func (g Groups) Of(group int) []int32 { return g.Items[g.starts[group]:g.starts[group+1]] }
