package leverage_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/leverage"
)

var update = flag.Bool("update", false, "write the pinned file of the current format version")

func TestVersion1LoadsWithItsSchemaAndRefusesDamage(t *testing.T) {
	const path = "testdata/model-v1.bin"
	ctx := t.Context()
	table, want := fitHouses(ctx)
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

// Each eight bytes of each section become NaN in turn, under a checksum that is made to fit.
func TestDamageUnderRightChecksumsIsRefusedOrChangesNoPrediction(t *testing.T) {
	ctx := t.Context()
	s := newStudy(3, 0)
	m, _ := s.inferences(t, s.x)
	var saved bytes.Buffer
	require.NoError(t, m.Save(ctx, &saved, dataset.Schema{Columns: []string{"a", "b", "c"}}))
	file := saved.Bytes()
	order := binary.LittleEndian
	for head := len("highdim model 1\n"); order.Uint64(file[head:]) != math.MaxUint64; {
		start := (head + 16 + 63) / 64 * 64 // past the length, the offset and the padding
		end := start + int(order.Uint64(file[head:]))
		for at := end - 8; at >= start; at -= 8 {
			bad := slices.Clone(file)
			order.PutUint64(bad[at:], math.Float64bits(math.NaN()))
			order.PutUint32(bad[end:], crc32.ChecksumIEEE(bad[head:end]))
			loaded, _, err := leverage.LoadModel(ctx, bytes.NewReader(bad))
			if err != nil {
				require.ErrorIs(t, err, highdim.ErrDamaged)
				continue
			}
			require.Equal(t, must(m.Predict(ctx, s.x)), must(loaded.Predict(ctx, s.x)))
			require.Positive(t, loaded.Sigma)
			require.Len(t, must(loaded.Intervals(ctx, s.x, 0.9)), len(s.y))
		}
		head = end + 4
	}
}
