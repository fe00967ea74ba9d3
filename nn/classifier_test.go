package nn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

var (
	line       = mat.NewDense(6, 1, []float64{0, 1, 3, 4.5, 10, 30})
	lineLabels = []string{"a", "a", "b", "b", "a", "c"}
)

func classifier(t *testing.T, s nn.Searcher, k int) *nn.Classifier[string] {
	c, err := nn.NewClassifier(s, lineLabels, k)
	require.NoError(t, err)
	return c
}

func TestTheMajorityWinsAndTiesGoToTheNearer(t *testing.T) {
	ix := newIndex(t, similarity.L2{}, line)
	for k, want := range map[int]string{1: "a", 2: "a", 3: "b", 4: "a"} {
		got, err := classifier(t, ix, k).Predict(t.Context(), vec(9))
		require.NoError(t, err)
		require.Equal(t, nn.Prediction[string]{Label: want, OK: true}, got, "k = %d", k)
	}
}

// foreign is a Searcher with no other methods.
type foreign struct{ nn.Searcher }

func TestLeaveOneOut(t *testing.T) {
	ix := newIndex(t, similarity.L2{}, line)
	e, err := classifier(t, foreign{ix}, 1).LeaveOneOut(t.Context(), nn.WithFloor(-6))
	require.NoError(t, err)
	require.Equal(t, &nn.Evaluation[string]{
		Labels:     []string{"a", "b", "c"},
		Confusion:  [][]int{{2, 1, 0}, {0, 2, 0}, {0, 0, 0}},
		Unanswered: 1,
		Accuracy:   4.0 / 6,
	}, e)

	require.NoError(t, ix.Remove(t.Context(), 0))
	e, err = classifier(t, ix, 1).LeaveOneOut(t.Context())
	require.NoError(t, err)
	require.Equal(t, [][]int{{0, 2, 0}, {0, 2, 0}, {1, 0, 0}}, e.Confusion)
	_, err = classifier(t, foreign{ix}, 1).LeaveOneOut(t.Context())
	require.ErrorContains(t, err, "6 labels for 5 rows")
}

func TestEvaluateCountsLabelsThatTrainingLacked(t *testing.T) {
	c := classifier(t, newIndex(t, similarity.L2{}, line), 1)
	e, err := c.Evaluate(t.Context(), mat.NewDense(2, 1, []float64{0, 99}), []string{"a", "z"})
	require.NoError(t, err)
	require.Equal(t, []string{"a", "b", "c", "z"}, e.Labels)
	require.Equal(t, []int{0, 0, 1, 0}, e.Confusion[3])
	require.Equal(t, 0.5, e.Accuracy)
}

type uncomparable []int

func (uncomparable) Error() string { return "" }

func TestBadLabelsAreRefused(t *testing.T) {
	ix := newIndex(t, similarity.L2{}, line)
	_, err := nn.NewClassifier(ix, []float64{1, math.NaN()}, 1)
	require.ErrorIs(t, err, highdim.ErrInput)
	_, err = nn.NewClassifier(ix, []error{errBroken, uncomparable{}}, 1)
	require.ErrorIs(t, err, highdim.ErrInput)
	c, err := nn.NewClassifier(ix, []int{1, 2}, 1)
	require.NoError(t, err)
	_, err = c.Predict(t.Context(), vec(30))
	require.ErrorIs(t, err, highdim.ErrUnknownID)
}
