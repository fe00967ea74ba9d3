package nn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/nn"
)

func TestFuseAddsReciprocalRanks(t *testing.T) {
	keywords := []nn.Neighbor{{ID: 7}, {ID: 3}, {ID: 7}}
	embeddings := []nn.Neighbor{{ID: 5}, {ID: 3}}
	want := []nn.Neighbor{
		{ID: 3, Similarity: 2.0 / 62},
		{ID: 5, Similarity: 1.0 / 61},
		{ID: 7, Similarity: 1.0 / 61},
	}
	assert.Equal(t, want, nn.Fuse(nn.All, keywords, nil, embeddings))
	assert.Equal(t, want[:2], nn.Fuse(2, keywords, embeddings))
	assert.Empty(t, nn.Fuse(3))
}

// Each list is the one before, turned by one place, so every ID has every rank once.
func TestFusedTiesGoToTheLowerID(t *testing.T) {
	for size := 3; size <= 12; size++ {
		lists := make([][]nn.Neighbor, size)
		for turn := range lists {
			for position := range size {
				lists[turn] = append(lists[turn], nn.Neighbor{ID: (position + turn) % size})
			}
		}
		for position, n := range nn.Fuse(nn.All, lists...) {
			require.Equal(t, position, n.ID)
		}
	}
}
