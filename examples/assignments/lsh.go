package main

// Part 3 of the similarity handout hashes a vector to the signs of its products with d random
// hyperplanes, in each of ℓ tables. A query's candidates are the points that share its key in
// some table. Two vectors at the angle θ do so in one table with probability (1 − θ/π)^d,
// which the report calls the collision law.
//
// lsh_theory.go works out what follows from that law, lsh_collisions.go and lsh_planted.go check it
// on made-up vectors, and this file tries the scheme on the articles.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// The handout's angles, in radians. A point within nearAngle of a query should be found, and few
// of those beyond farAngle should be candidates.
const nearAngle, farAngle = 0.1, 0.2

// lshResult is part 3 of the similarity handout.
type lshResult struct {
	Theory     *theory
	Collisions *collisions
	Planted    *planted
	Sweep      *bitSweep
}

// tryHashing works through part 3.
func (s *study) tryHashing(ctx context.Context) (*lshResult, error) {
	numbers, err := computeTheory()
	if err != nil {
		return nil, err
	}
	const tablesPerTrial = 400 // ten trials then bring a rate's standard error under 0.01
	rates, err := measureCollisions(ctx, tablesPerTrial*s.trials)
	if err != nil {
		return nil, err
	}
	neighbours, err := s.plantNeighbours(ctx)
	if err != nil {
		return nil, err
	}
	sweep, err := s.sweepBits(ctx)
	if err != nil {
		return nil, err
	}
	return &lshResult{Theory: numbers, Collisions: rates, Planted: neighbours, Sweep: sweep}, nil
}

func (r *lshResult) figures() []figure {
	return []figure{r.Collisions.figure(), r.Planted.figure(), r.Sweep.figure()}
}

// bitSweep is the handout's classifier on the articles, with its number of tables
// and its cap, for keys up to its length.
type bitSweep struct {
	News       *newsgroups
	Config     lsh.Config  // the handout's, for this number of articles
	Cap        int         // the most candidates that a query scores
	Runs       []hashedRun // by rising length of key
	Best, Last hashedRun   // the most accurate, and the handout's
	Exact      float64     // the accuracy of the exact search

	MedianAngle  float64 // from an article to its nearest neighbour
	FindAtMedian float64 // the chance that Config finds a neighbour at that angle
	Near         int     // articles with a neighbour within nearAngle
}

// hashedRun is the classifier with keys of one length.
type hashedRun struct {
	classification
	Bits       int
	Candidates float64 // a query, on average
}

// sweepBits shows what shorter keys do, as the handout's suit only far nearer neighbours than the
// articles have.
func (s *study) sweepBits(ctx context.Context) (*bitSweep, error) {
	config, err := lsh.HandoutConfig(s.News.Articles())
	if err != nil {
		return nil, err
	}
	config.Seed = 1
	r := &bitSweep{
		News:   s.News,
		Config: config,
		Cap:    int(10 * math.Sqrt(float64(s.News.Articles()))),
	}
	if err := r.searchExactly(ctx); err != nil {
		return nil, err
	}

	// These lengths, as far as they are shorter than the handout's, and then that one.
	lengths := []int{4, 8, 12, 16, 24, 32, 48}
	shorter, _ := slices.BinarySearch(lengths, config.Bits)
	lengths = append(lengths[:shorter], config.Bits)
	for i := range s.progress.steps("hashing articles", len(lengths)) {
		config.Bits = lengths[i]
		run, err := s.News.classifyHashed(ctx, config)
		if err != nil {
			return nil, err
		}
		r.Runs = append(r.Runs, run)
	}
	r.Last = r.Runs[len(r.Runs)-1]
	r.Best = slices.MaxFunc(r.Runs, func(a, b hashedRun) int {
		return cmp.Compare(a.Accuracy, b.Accuracy)
	})
	return r, nil
}

// searchExactly fills in what the hashed runs are compared with.
func (r *bitSweep) searchExactly(ctx context.Context) error {
	index, err := nn.NewIndex(ctx, similarity.Cosine{}, r.News.counts)
	if err != nil {
		return err
	}
	exact, err := r.News.classify(ctx, index)
	if err != nil {
		return err
	}
	nearest, err := index.Graph(ctx, 1)
	if err != nil {
		return err
	}
	angles := make(outcomes, len(nearest))
	for i, hits := range nearest {
		angles[i] = math.Acos(hits[0].Similarity)
		if angles[i] <= nearAngle {
			r.Near++
		}
	}
	r.Exact = exact.Accuracy
	r.MedianAngle = angles.Median()
	r.FindAtMedian, err = lsh.FindProbability(r.MedianAngle, r.Config.Bits, r.Config.Tables)
	return err
}

// classifyHashed leaves the cap at the index's default, which is the handout's 10√n.
func (n *newsgroups) classifyHashed(ctx context.Context, config lsh.Config) (hashedRun, error) {
	index, err := lsh.NewHyperplaneIndex(ctx, n.counts, config)
	if err != nil {
		return hashedRun{}, err
	}
	var stats []nn.Stats
	c, err := n.classify(ctx, index, nn.WithStats(&stats))
	if err != nil {
		return hashedRun{}, err
	}
	candidates := 0
	for _, query := range stats {
		candidates += query.Candidates
	}
	mean := float64(candidates) / float64(n.Articles())
	return hashedRun{classification: c, Bits: config.Bits, Candidates: mean}, nil
}

// figure draws the accuracy beside the candidates, which are what it costs.
func (r *bitSweep) figure() figure {
	accuracy := chart.Series{
		Name: "hashed search", Color: chart.Blue, Line: chart.Solid, Mark: chart.Circle,
	}
	candidates := accuracy // the same style, and no points yet
	var ticks []float64
	for _, run := range r.Runs {
		accuracy.Add(float64(run.Bits), run.Accuracy)
		candidates.Add(float64(run.Bits), run.Candidates)
		ticks = append(ticks, float64(run.Bits))
	}
	first, last := ticks[0], ticks[len(ticks)-1]
	exact := chart.Level(fmt.Sprintf("exact search: %.3f", r.Exact), r.Exact, first, last)
	limit := chart.Level(fmt.Sprintf("the cap, 10√n = %d", r.Cap), float64(r.Cap), first, last)
	bits := chart.Axis{
		Label: fmt.Sprintf("bits d (log scale; the handout's is %d)", r.Config.Bits),
		Log:   true,
		Ticks: ticks,
	}
	return figure{"lsh-by-bits.png", chart.Figure{
		Title: fmt.Sprintf("Hyperplane hashing with %d tables: accuracy and candidates against bits",
			r.Config.Tables),
		Note: r.News.note(),
		Body: chart.Panels{{
			X:      bits,
			Y:      chart.Axis{Label: "leave-one-out accuracy", Include: []float64{0}},
			Series: []chart.Series{exact, accuracy},
		}, {
			X:      bits,
			Y:      chart.Axis{Label: "mean candidates scored for a query", Include: []float64{0}},
			Series: []chart.Series{limit, candidates},
		}},
	}}
}
