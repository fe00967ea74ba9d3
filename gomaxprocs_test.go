package highdim_test

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// shifting is a context that changes GOMAXPROCS whenever it is asked for a value, as the
// runtime may at any time when it follows a container's quota. The pool asks for a number of
// workers just before it falls back on GOMAXPROCS.
type shifting struct {
	context.Context
	lookups atomic.Int64
}

// One reading in shiftPeriod is 1, and the others are 4.
const shiftPeriod = 3

func (s *shifting) Value(key any) any {
	if s.lookups.Add(1)%shiftPeriod == 0 {
		runtime.GOMAXPROCS(1)
	} else {
		runtime.GOMAXPROCS(4)
	}
	return s.Context.Value(key)
}

// Err is called before each task. Yielding lets every worker get some.
func (s *shifting) Err() error {
	runtime.Gosched()
	return s.Context.Err()
}

// checkWhileShifting makes each reading of GOMAXPROCS in turn the low one.
func checkWhileShifting(t *testing.T, call func(ctx context.Context) ([]float64, error)) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	want, err := call(highdim.WithWorkers(t.Context(), 1))
	require.NoError(t, err)
	for phase := range int64(shiftPeriod) {
		ctx := &shifting{Context: context.Background()}
		ctx.lookups.Store(phase)
		got, err := call(ctx)
		require.NoError(t, err)
		require.True(t, slices.Equal(want, got))
	}
}

func TestGOMAXPROCSMayChangeDuringAnOperation(t *testing.T) {
	known := sample(2500, 33)
	forms := []mat.Matrix{known, testkit.CSR(known)}
	eachOperation(t, func(t *testing.T, op operation) {
		for _, x := range forms {
			checkWhileShifting(t, func(ctx context.Context) ([]float64, error) {
				return op(ctx, x, known)
			})
		}
	})
}

// These calls take no matrix, and are large enough to use the pool.
func TestGOMAXPROCSMayChangeDuringOtherCalls(t *testing.T) {
	x := sample(40_000, 32)
	ix := must(nn.NewIndex(setUp, similarity.Cosine{}, x))
	checkWhileShifting(t, func(ctx context.Context) ([]float64, error) {
		found, err := ix.Search(ctx, x.RowView(7), 5)
		return hits([][]nn.Neighbor{found}), err
	})

	firstColumn := func(m mat.Matrix) []float64 { return mat.Col(nil, 0, m) }
	var npy bytes.Buffer
	require.NoError(t, dataset.WriteNPY(setUp, &npy, x))
	checkWhileShifting(t, func(ctx context.Context) ([]float64, error) {
		return then(dataset.ReadNPY(ctx, bytes.NewReader(npy.Bytes())))(firstColumn)
	})

	lines := make([]string, 40_000)
	for i := range lines {
		lines[i] = fmt.Sprintf("%d,%d,%d,%d", i%1000, i*i%977, 1000+i%13, 123456789)
	}
	checkWhileShifting(t, func(ctx context.Context) ([]float64, error) {
		table, err := dataset.ReadTable(ctx, strings.NewReader(strings.Join(lines, "\n")))
		return then(table, err)(func(t *dataset.Table) []float64 { return firstColumn(t.X) })
	})
	checkWhileShifting(t, func(ctx context.Context) ([]float64, error) {
		_, weights, err := dataset.FitVectorizer(ctx, lines)
		if err != nil {
			return nil, err
		}
		return weights.RawMatrix().Data, nil
	})
}
