package main

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
)

func TestAPlacedVectorHasLengthOneAndTheAngle(t *testing.T) {
	rng := seeded(1)
	u := randomDirections(rng, 1).RawRowView(0)
	v := make([]float64, plantedDim)
	for _, angle := range []float64{0, 0.1, 2} {
		placeAtAngle(rng, v, u, angle)
		assert.InDelta(t, 1, floats.Norm(v, 2), 1e-14)
		assert.InDelta(t, math.Cos(angle), floats.Dot(u, v), 1e-14)
	}
}

func TestCollisionsFollowTheLaw(t *testing.T) {
	c, err := measureCollisions(t.Context(), 2000)
	require.NoError(t, err)
	assert.Positive(t, c.WorstGap)
	assert.Less(t, c.WorstGap, 4*c.Noise)
}

func TestPlantedNeighboursFollowTheLaw(t *testing.T) {
	s := study{config: config{sizes: sizes{trials: 10, plantedPoints: 160}}}
	p, err := s.plantNeighbours(t.Context())
	require.NoError(t, err)
	require.Len(t, p.Runs, 4)
	for _, run := range p.Runs {
		assert.Greater(t, run.Find, 0.99)
		stdErr := math.Sqrt((1 - run.Find) / float64(len(run.Found)*run.N))
		assert.InDelta(t, run.Find, run.Found.Mean(), 4*stdErr)
		assert.InDelta(t, run.Far, run.Candidates.Mean(), 4*run.Candidates.StdErr())
	}
}
