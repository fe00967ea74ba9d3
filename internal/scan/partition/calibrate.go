package partition

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition/codebook"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// level is a k at which the recall is measured, on one query in so many. The recall of a query
// varies less for a larger k, and takes longer to measure.
type level struct{ k, oneIn int }

var levels = [...]level{{1, 1}, {3, 1}, {10, 2}, {30, 4}, {100, 8}, {300, 64}, {1000, 128}}

// allowances are the standard deviations that a plan can grant the estimates from signs.
var allowances = [...]float32{1.5, 2, 2.5, 3}

const (
	// A calibration asks calibrationQueries, chunkQueries at a time or more. That puts the standard
	// error of a recall of 0.95 at about 0.003 for each k up to 100.
	calibrationQueries, chunkQueries = 4096, kernel.CodeQueries

	// It ends after trialQueries if those show that the cells are of no use. As they may then be slow
	// to trace, a step of the trial can be as short as trialChunk.
	trialQueries, trialChunk = 256, 8

	// One query in costedOneIn goes through all the cells, to show what each effort costs.
	costedOneIn = 64

	// A level is measured if the index has rowsPerHit rows for each of its k.
	rowsPerHit = 32

	// Efforts are counted in effortBins bins. The first ends at leastEffort, which every query is
	// granted, and binsPerOctave of them double it.
	effortBins, binsPerOctave, leastEffort = 128, 8, 1.0 / 64
)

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

	// The queries' keys with their first centres, and with their k-th neighbours at each level.
	centreKeys []float32
	lastKeys   [len(levels)][]float32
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

// add adds another tally's counts. It copies the keys, as an earlier tally may share them.
func (t *tally) add(other *tally) {
	t.centreKeys = slices.Concat(t.centreKeys, other.centreKeys)
	for l := range levels {
		t.lastKeys[l] = slices.Concat(t.lastKeys[l], other.lastKeys[l])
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

// calibrator measures a complete cover, with sample queries or else with held-out rows.
type calibrator struct {
	cover   *cover
	view    *scan.View
	seed    random.Key
	samples *samples

	cellOf    cellTable
	stored    []store.Place // the rows that this step asks
	limits    []float64     // of their copies; see copyLimits
	first     int           // the number of this step's first query
	available int           // about how many queries there are in all
}

// step returns the tally after up to n more queries.
func (c *calibrator) step(ctx context.Context, before *tally, n int) (*tally, error) {
	after := *before
	c.first = int(before.Asked)
	n = min(n, calibrationQueries-c.first)
	if c.samples == nil {
		d := codebook.NewDrawer(c.view, c.seed, before.Turn)
		c.stored = d.Draw(n, true, d.Lap)
		c.available = c.view.Rows.Live / codebook.HeldOutShare
		var err error
		if c.limits, err = c.cover.copyLimits(ctx, c.view.Rows, c.stored); err != nil {
			return nil, err
		}
		n = len(c.stored)
		after.Turn = d.Turn
		after.Done = d.Turn >= d.Lap
	} else {
		c.available = c.samples.rows.Rows
		n = max(0, min(n, c.available-c.first))
		after.Done = c.first+n >= c.available
	}
	after.Asked += uint32(n)
	after.Done = after.Done || after.Asked >= calibrationQueries
	c.cellOf = c.cover.locateRows(c.view)

	// The queries of a task share a pass of the exact search over the rows.
	const taskQueries = 8 * chunkQueries
	size := max(1, min(taskQueries, n/parallel.Workers(ctx)))
	parts := make([]tally, (n+size-1)/size)
	err := parallel.Blocks(ctx, n, size, func(_, lo, hi int) error {
		return c.measure(ctx, &parts[lo/size], lo, hi)
	})
	for i := range parts {
		after.add(&parts[i])
	}
	if before.Asked < trialQueries && after.Asked >= trialQueries {
		after.Done = after.Done || !newCalibration(&after, c.cover, c.view.Rows.Live).promising()
	}
	return &after, err
}

// takes reports whether a query of this step is the one in so many. Where queries are few, more
// of them are.
func (c *calibrator) takes(i, oneIn int) bool {
	for available := c.available; oneIn > 1 && 3*available <= 2*calibrationQueries; available *= 2 {
		oneIn /= 2
	}
	return (c.first+i)%oneIn == 0
}

// depth returns at how many levels a query of this step is measured.
func (c *calibrator) depth(i int) int {
	for l, level := range levels {
		if !c.takes(i, level.oneIn) || l > 0 && level.k*rowsPerHit > c.view.Rows.Live {
			return l
		}
	}
	return len(levels)
}

// measure adds the queries [lo, hi) of this step to a tally.
func (c *calibrator) measure(ctx context.Context, t *tally, lo, hi int) error {
	block := c.ask(lo, hi)
	defer block.Release()
	if err := c.searchExactly(ctx, block.Queries); err != nil {
		return err
	}
	queries := block.Queries
	if c.samples == nil {
		var err error
		if queries, err = c.withoutCopies(ctx, block, c.limits[lo:hi]); err != nil {
			return err
		}
	}
	p := newProber(c.cover, c.view)
	defer p.release()
	p.newGroup(hi - lo)
	for _, collector := range queries {
		if q := p.admit(collector); q != nil {
			i := lo + q.Number
			q.trace = &trace{truth: q.Ranked(), depth: c.depth(i), costed: c.takes(i, costedOneIn)}
			// The trace must not start from what the exact search has learnt.
			q.Threshold = q.Floor
			t.centreKeys = append(t.centreKeys, float32(q.standing(q.centreKey())))
		}
	}
	for l, level := range levels {
		for i := range p.queries {
			q := &p.queries[i]
			hits := max(level.k, leastHits)
			if l >= q.trace.depth || hits > len(q.trace.truth) {
				continue
			}
			last := q.inSpace(q.Kind.KeyOf(q.trace.truth[hits-1].Score))
			t.lastKeys[l] = append(t.lastKeys[l], float32(q.standing(last)))
			q.K = level.k
			q.trace.start(c, level.k, &t.Levels[l])
			q.start(tracePlan)
			p.active = append(p.active, q)
		}
		if err := p.probe(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ask returns the queries [lo, hi) of this step, each with the k of its last level.
func (c *calibrator) ask(lo, hi int) *topk.Block {
	rows := c.view.Rows
	block := topk.NewBlock(rows, hi-lo, topk.Request{Floor: math.Inf(-1)})
	for i, q := range block.Queries {
		q.K = max(levels[c.depth(lo+i)-1].k, leastHits)
		if c.samples == nil {
			q.SetStored(rows, c.stored[lo+i])
		} else {
			number := c.first + lo + i
			q.SetVector(metric.Point{Row: c.samples.rows.Row(number, nil), Size: c.samples.sizes[number]})
		}
	}
	return block
}

// searchExactly takes some queries through every structure of the view.
func (c *calibrator) searchExactly(ctx context.Context, queries []*topk.Collector) error {
	for segment, structure := range c.view.Structures {
		if len(queries) == 0 {
			break
		}
		if err := structure.Scan(ctx, queries, segment, 0, structure.Parts()); err != nil {
			return err
		}
	}
	return nil
}
