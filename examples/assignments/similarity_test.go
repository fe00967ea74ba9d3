package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/similarity"
)

func TestTheStrictDiagonalIsTheMeanOverDifferentArticles(t *testing.T) {
	news, err := syntheticNewsgroups(quickSizes)
	require.NoError(t, err)
	for _, m := range []similarity.Metric{similarity.Jaccard{}, similarity.L2{}} {
		means, err := similarity.GroupMeans(t.Context(), m, news.counts, news.groups)
		require.NoError(t, err)
		strict, err := withoutSelfPairs(means, m, news)
		require.NoError(t, err)

		// The first group is articles 0, 1 and 2.
		all, err := similarity.Pairwise(t.Context(), m, news.counts, news.counts)
		require.NoError(t, err)
		assert.InDelta(t, (all.At(0, 1)+all.At(0, 2)+all.At(1, 2))/3, strict.At(0, 0), 1e-10)
		assert.Equal(t, means.At(0, 1), strict.At(0, 1))
	}
}

func TestTopicsAreReadFromNames(t *testing.T) {
	assert.Equal(t, "religion", sharedTopic("alt.atheism", "talk.religion.misc"))
	assert.Equal(t, "computers", sharedTopic("comp.graphics", "comp.sys.mac.hardware"))
	assert.Equal(t, "recreation", sharedTopic("rec.autos", "rec.sport.hockey"))
	assert.Equal(t, "`de`", sharedTopic("de.talk", "de.sci"))
	assert.Empty(t, sharedTopic("sci.med", "misc.forsale"))
	assert.Empty(t, sharedTopic("talk.politics.guns", "talk.religion.misc"))
}

func TestQuantilesInterpolate(t *testing.T) {
	s := outcomes{10, 1, 4, 2}
	assert.InDelta(t, 3, s.Median(), 1e-15)
	assert.InDelta(t, 1.75, s.Quantile(0.25), 1e-15)
	assert.InDelta(t, 10, s.Quantile(1), 1e-15)
}
