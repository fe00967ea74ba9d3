package minhash

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/testkit"
)

// Package lsh tests the distribution of the hashes, and their stored values.
func TestSignaturesHoldOneByteOfEachHash(t *testing.T) {
	ctx := t.Context()
	x, err := matrix.View(ctx, "x", testkit.Documents(testkit.Rand(1), 200, 500, 30))
	require.NoError(t, err)
	h := New(24, 1)
	all := make([]uint64, x.Rows*h.Words())
	require.NoError(t, h.Sign(ctx, &x, all))
	for i := range x.Rows {
		row := x.Row(i, nil)
		alone := make([]uint64, h.Words())
		require.NoError(t, h.SignRows(ctx, []matrix.Row{row}, alone))
		require.Equal(t, all[i*h.Words():][:h.Words()], alone)
		for k, hash := range h.Row(row) {
			require.Equal(t, byte(hash>>8), byte(alone[k/8]>>(k%8*8)))
		}
	}
}
