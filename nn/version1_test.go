package nn_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/nn"
)

const version1Magic = "highdim index\n"

// framed wraps a stream as docs/formats.md describes for version 1.
func framed(stream []byte) []byte {
	file := []byte(version1Magic)
	var summed []byte
	for _, payload := range [][]byte{stream, nil} {
		frame := append(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))), payload...)
		summed = append(summed, frame...)
		file = binary.LittleEndian.AppendUint32(append(file, frame...), checksum(summed))
	}
	return file
}

func checksum(p []byte) uint32 { return crc32.Checksum(p, crc32.MakeTable(crc32.Castagnoli)) }

// streamOf returns the stream of a file of version 1 that has one frame.
func streamOf(file []byte) []byte { return slices.Clone(file[len(version1Magic)+4 : len(file)-12]) }

func TestVersion1FilesLoadAndOpen(t *testing.T) {
	for name, want := range samples(t) {
		file := pinned(t, "v1-"+name)
		require.Equal(t, file, framed(streamOf(file)))

		r := bytes.NewBuffer(append(file, "what follows"...))
		loaded, err := nn.LoadIndex(t.Context(), nil, iotest.OneByteReader(r))
		require.NoError(t, err)
		require.Equal(t, "what follows", r.String())
		opened, err := nn.OpenIndex(t.Context(), nil, filepath.Join("testdata", "v1-"+name+".index"))
		require.NoError(t, err)
		for _, ix := range []*nn.Index{loaded, opened} {
			require.Equal(t, []int{1, 2, 7}, ix.IDs())
			require.Equal(t, search(t, want, vec(1, 1), 9), search(t, ix, vec(1, 1), 9))
		}
	}
}

func TestAHeaderCannotForceAnAllocation(t *testing.T) {
	stream := streamOf(pinned(t, "v1-sparse-jaccard"))
	binary.LittleEndian.PutUint64(stream[24:], 2e9) // rows
	binary.LittleEndian.PutUint64(stream[32:], 2e9) // next ID
	before := allocated()
	_, err := nn.LoadIndex(t.Context(), nil, bytes.NewReader(framed(stream)))
	require.ErrorIs(t, err, highdim.ErrDamaged)
	require.Less(t, allocated()-before, uint64(4<<20), "the IDs alone would take 16 GB")
}

// The stream is framed anew, so that changes get past the checksums.
func FuzzLoadVersion1(f *testing.F) {
	for name := range samples(f) {
		f.Add(streamOf(pinned(f, "v1-"+name)))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		ix, err := nn.LoadIndex(t.Context(), nil, bytes.NewReader(framed(stream)))
		if err != nil {
			requireRefusal(t, err)
			return
		}
		graph, err := ix.Graph(t.Context(), 1)
		require.NoError(t, err)
		require.Len(t, graph, len(ix.IDs()))
		for _, n := range slices.Concat(graph...) {
			require.False(t, math.IsNaN(n.Similarity))
		}
	})
}

// requireRefusal checks that an error is one of those that a bad file may give.
func requireRefusal(t *testing.T, err error) {
	kinds := []error{highdim.ErrDamaged, highdim.ErrInput, highdim.ErrTooLarge}
	is := func(kind error) bool { return errors.Is(err, kind) }
	require.True(t, slices.ContainsFunc(kinds, is), err)
}
