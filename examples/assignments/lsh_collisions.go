package main

import (
	"context"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/lsh"
)

// collisions compares how often two vectors share a bucket with the law of part 3(a).
type collisions struct {
	Tables   int     // the trials behind each rate
	WorstGap float64 // between a measured rate and the law
	Noise    float64 // the largest standard error that a rate can have

	series []chart.Series // a curve and its measured marks, for each length of key
}

// collisionAngles is where the rates are measured, closer together where the law is steep.
var collisionAngles = []float64{
	0, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 2.5, 3,
}

// measureCollisions hashes vectors at set angles from one vector. Each table is a trial.
func measureCollisions(ctx context.Context, tables int) (*collisions, error) {
	rng := seeded(3)
	base := randomDirections(rng, 1).RawRowView(0)
	points := mat.NewDense(len(collisionAngles), plantedDim, nil) // the first is base
	for i, angle := range collisionAngles {
		placeAtAngle(rng, points.RawRowView(i), base, angle)
	}

	// A share of n trials has the standard error √(p(1 − p)/n), the largest at p = 1/2.
	c := &collisions{Tables: tables, Noise: 0.5 / math.Sqrt(float64(tables))}
	colours := []color.Color{chart.Blue, chart.Orange, chart.Green, chart.Purple}
	marks := []chart.Mark{chart.Circle, chart.Square, chart.Triangle, chart.Circle}
	for k, bits := range []int{1, 4, 16, 64} {
		config := lsh.Config{Bits: bits, Tables: tables, Seed: uint64(bits)}
		rates, err := collisionRates(ctx, points, config)
		if err != nil {
			return nil, err
		}
		measured := chart.Series{Name: fmt.Sprintf("d = %d", bits), Color: colours[k], Mark: marks[k]}
		for i, angle := range collisionAngles {
			p, err := lsh.CollisionProbability(angle, bits)
			if err != nil {
				return nil, err
			}
			c.WorstGap = max(c.WorstGap, math.Abs(rates[i]-p))
			measured.Add(angle, rates[i])
		}
		curve, err := collisionCurve(bits, colours[k])
		if err != nil {
			return nil, err
		}
		c.series = append(c.series, curve, measured)
	}
	return c, nil
}

// collisionCurve returns the line (1 − θ/π)^bits.
func collisionCurve(bits int, colour color.Color) (chart.Series, error) {
	curve := chart.Series{Color: colour, Line: chart.Solid}
	for angle := 0.0; angle <= math.Pi; angle += 0.01 {
		p, err := lsh.CollisionProbability(angle, bits)
		if err != nil {
			return chart.Series{}, err
		}
		curve.Add(angle, p)
	}
	return curve, nil
}

// collisionRates returns the share of the tables in which each point meets the first.
func collisionRates(ctx context.Context, points *mat.Dense, config lsh.Config) ([]float64, error) {
	index, err := lsh.NewHyperplaneIndex(ctx, points, config)
	if err != nil {
		return nil, err
	}
	buckets, err := index.Hashes(ctx, points)
	if err != nil {
		return nil, err
	}
	rates := make([]float64, len(buckets))
	for i := range buckets {
		for table, bucket := range buckets[i] {
			if bucket == buckets[0][table] {
				rates[i]++
			}
		}
		rates[i] /= float64(config.Tables)
	}
	return rates, nil
}

func (c *collisions) figure() figure {
	return figure{"lsh-collision-rate.png", chart.Figure{
		Title: "Collision rate: measured (marks) against (1 − θ/π)^d (lines)",
		Note: fmt.Sprintf(
			"SYNTHETIC data: pairs of vectors at set angles, hashed into %s tables of d bits",
			count(c.Tables)),
		Body: chart.Panels{{
			X:      chart.Axis{Label: "angle θ (radians)"},
			Y:      chart.Axis{Label: "share of tables in which the pair collides"},
			Series: c.series,
		}},
	}}
}
