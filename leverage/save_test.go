package leverage_test

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

var update = flag.Bool("update", false, "write the pinned file of the current format version")

func TestVersion1LoadsWithItsSchemaAndRefusesDamage(t *testing.T) {
	const path = "testdata/model-v1.bin"
	ctx := t.Context()
	table := must(dataset.ReadTable(ctx, strings.NewReader(houses),
		dataset.WithTarget("price"), dataset.WithCategorical("town")))
	want := must(leverage.Fit(ctx, table.X, table.Y, sketch.WithIntercept()))
	var file bytes.Buffer
	if *update {
		require.NoError(t, want.Save(ctx, &file, table.Schema))
		require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	}
	pinned := must(os.ReadFile(path))
	r := bytes.NewBuffer(append(slices.Clone(pinned), "next"...))
	m, schema, err := leverage.LoadModel(ctx, r)
	require.NoError(t, err)
	require.Equal(t, "next", r.String())
	require.Equal(t, table.Schema, schema)
	require.Equal(t, must(want.Summary(table.Names)), must(m.Summary(table.Names)))
	file.Reset()
	require.NoError(t, m.Save(ctx, &file, schema))
	require.Equal(t, pinned, file.Bytes())

	for i := range pinned {
		flipped := slices.Clone(pinned)
		flipped[i] ^= 1 << (i % 8)
		for _, bad := range [][]byte{flipped, pinned[:i]} {
			_, _, err := leverage.LoadModel(ctx, bytes.NewReader(bad))
			require.ErrorIs(t, err, highdim.ErrDamaged)
		}
	}
	schema.Columns = schema.Columns[:1]
	require.ErrorContains(t, m.Save(ctx, &file, schema), "the schema makes 1 columns")
}
