package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
)

// plantedDim is the length of the made-up vectors. The collision law does not depend on it.
const plantedDim = 16

// planted checks the two claims of part 3(d), each in its worst case. With 15 ln n bits and 5√n
// tables, a point at nearAngle is found with probability over 0.99, and n points at farAngle give
// at most 5√n candidates on average.
type planted struct{ Runs []plantedRun }

// plantedRun is the trials with one number of points.
type plantedRun struct {
	prediction
	Found      outcomes // the share of near points found, for each seed
	Candidates outcomes // the far points met, for each seed
}

// plantNeighbours runs both checks on sets that double in size, as the claims depend on n.
func (s *study) plantNeighbours(ctx context.Context) (*planted, error) {
	p := &planted{}
	var schedule []int // the run of each trial
	for n := s.plantedPoints / 8; n <= s.plantedPoints; n *= 2 {
		expected, err := predict(n)
		if err != nil {
			return nil, err
		}
		// A small set is quicker and noisier, so it gets more trials.
		trials := s.trials * s.plantedPoints / n
		schedule = append(schedule, slices.Repeat([]int{len(p.Runs)}, trials)...)
		p.Runs = append(p.Runs, plantedRun{prediction: expected})
	}
	rng := seeded(4)
	for step := range s.progress.steps("planted neighbours", len(schedule)) {
		run := &p.Runs[schedule[step]]
		config := run.Config
		config.Seed = uint64(step + 1)
		found, err := shareOfNearFound(ctx, rng, run.N, config)
		if err != nil {
			return nil, err
		}
		candidates, err := countFarCandidates(ctx, rng, run.N, config)
		if err != nil {
			return nil, err
		}
		run.Found = append(run.Found, found)
		run.Candidates = append(run.Candidates, candidates)
	}
	return p, nil
}

// shareOfNearFound plants a query at nearAngle from each of n random points, and returns the share
// of the queries that find theirs. Random directions in plantedDim dimensions lie far apart, so a
// query's own point is its nearest.
func shareOfNearFound(
	ctx context.Context, rng *rand.Rand, n int, config lsh.Config,
) (float64, error) {
	points := randomDirections(rng, n)
	queries := mat.NewDense(n, plantedDim, nil)
	for i := range n {
		placeAtAngle(rng, queries.RawRowView(i), points.RawRowView(i), nearAngle)
	}
	index, err := lsh.NewHyperplaneIndex(ctx, points, config)
	if err != nil {
		return 0, err
	}
	nearest, err := index.SearchBatch(ctx, queries, 1)
	if err != nil {
		return 0, err
	}
	found := 0
	for i, hits := range nearest {
		if len(hits) > 0 && hits[0].ID == i {
			found++
		}
	}
	return float64(found) / float64(n), nil
}

// countFarCandidates puts all n points at farAngle from one query, and returns how many share a
// bucket with it. A search for all neighbours returns every candidate.
func countFarCandidates(
	ctx context.Context, rng *rand.Rand, n int, config lsh.Config,
) (float64, error) {
	query := randomDirections(rng, 1)
	points := mat.NewDense(n, plantedDim, nil)
	for i := range n {
		placeAtAngle(rng, points.RawRowView(i), query.RawRowView(0), farAngle)
	}
	config.MaxCandidates = -1 // the claim is about the buckets, before any cap
	index, err := lsh.NewHyperplaneIndex(ctx, points, config)
	if err != nil {
		return 0, err
	}
	hits, err := index.Search(ctx, query.RowView(0), nn.All)
	return float64(len(hits)), err
}

// randomDirections returns n unit vectors, uniform on the sphere as Gaussian vectors are.
func randomDirections(rng *rand.Rand, n int) *mat.Dense {
	x := mat.NewDense(n, plantedDim, nil)
	for i := range n {
		fillNormal(rng, x.RawRowView(i))
		floats.Scale(1/floats.Norm(x.RawRowView(i), 2), x.RawRowView(i))
	}
	return x
}

// placeAtAngle sets dst to a random unit vector at the given angle from the unit vector u:
// cos(angle)·u + sin(angle)·w, for a random unit vector w perpendicular to u.
func placeAtAngle(rng *rand.Rand, dst, u []float64, angle float64) {
	fillNormal(rng, dst)
	floats.AddScaled(dst, -floats.Dot(dst, u), u) // leaves the part perpendicular to u
	floats.Scale(math.Sin(angle)/floats.Norm(dst, 2), dst)
	floats.AddScaled(dst, math.Cos(angle), u)
}

func fillNormal(rng *rand.Rand, dst []float64) {
	for j := range dst {
		dst[j] = rng.NormFloat64()
	}
}

// figure has a panel for each claim, with the measurements, the law and the claim itself.
func (p *planted) figure() figure {
	found := chart.Series{
		Name: "measured: mean over seeds ± 2 standard errors", Color: chart.Blue, Mark: chart.Circle,
	}
	met := found // the same style, and no points yet
	foundInTheory := chart.Series{Name: "the collision law", Color: chart.Orange, Line: chart.Solid}
	metInTheory := foundInTheory
	metClaim := chart.Series{
		Name: "the handout's claim: at most 5√n", Color: chart.Grey, Line: chart.Dashed,
	}
	size := chart.Axis{Label: "points n (log scale)", Log: true}
	for _, run := range p.Runs {
		n := float64(run.N)
		size.Ticks = append(size.Ticks, n)
		found.Points = append(found.Points, run.Found.meanPoint(n, 2*run.Found.StdErr()))
		met.Points = append(met.Points, run.Candidates.meanPoint(n, 2*run.Candidates.StdErr()))
		foundInTheory.Add(n, run.Find)
		metInTheory.Add(n, run.Far)
		metClaim.Add(n, run.Claim)
	}
	first, last := size.Ticks[0], size.Ticks[len(size.Ticks)-1]
	foundClaim := chart.Level("the handout's claim: over 0.99", 0.99, first, last)
	return figure{"lsh-planted.png", chart.Figure{
		Title: "Part 3(d) on planted neighbours, with 15 ln n bits and 5√n tables",
		Note: fmt.Sprintf(
			"SYNTHETIC data: unit vectors in %d dimensions, planted at set angles from the queries",
			plantedDim),
		Body: chart.Panels{{
			X: size,
			Y: chart.Axis{
				Label: "share of neighbours at 0.1 rad that are found", Include: []float64{1},
			},
			Series: []chart.Series{foundClaim, foundInTheory, found},
		}, {
			X:      size,
			Y:      chart.Axis{Label: "candidates among n points at 0.2 rad", Include: []float64{0}},
			Series: []chart.Series{metClaim, metInTheory, met},
		}},
	}}
}
