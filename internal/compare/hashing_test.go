package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheBestOfBothRoundsIsKept(t *testing.T) {
	times := []float64{1, 4, 3, 2} // in the order in which they are asked for
	next := func() float64 {
		first := times[0]
		times = times[1:]
		return first
	}
	a, b := bestInTurn(next, next)
	require.Equal(t, []float64{1, 2}, []float64{a, b})
}
