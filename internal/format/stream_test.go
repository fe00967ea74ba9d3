package format

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
)

// framedStream returns a payload in frames, as docs/formats.md describes them.
func framedStream(payload []byte) *bytes.Buffer {
	file := []byte("magic")
	var summed []byte
	for _, frame := range append(slices.Collect(slices.Chunk(payload, 1<<18)), nil) {
		piece := append(binary.LittleEndian.AppendUint32(nil, uint32(len(frame))), frame...)
		summed = append(summed, piece...)
		sum := crc32.Checksum(summed, crc32.MakeTable(crc32.Castagnoli))
		file = binary.LittleEndian.AppendUint32(append(file, piece...), sum)
	}
	return bytes.NewBuffer(file)
}

func TestAFramedStreamIsReadToItsLastByte(t *testing.T) {
	values := make([]int, 70_000) // two whole frames and a part
	var payload []byte
	for i := range values {
		values[i] = i * i % 1000
		payload = binary.LittleEndian.AppendUint64(payload, uint64(values[i]))
	}
	file := framedStream(payload)
	file.WriteString("next")
	r, err := NewFramedReader(t.Context(), file, "test", "magic")
	require.NoError(t, err)
	first, err := ReadFixed[int64](r)
	require.NoError(t, err)
	rest, err := ReadArray[int](r, len(values)-1)
	require.NoError(t, err)
	require.NoError(t, r.Close())
	require.Equal(t, values, append([]int{int(first)}, rest...))
	require.Equal(t, "next", file.String())
}

func TestEveryCutAndFlippedByteIsDamage(t *testing.T) {
	record := Record{Magic: "HDIMTEST", What: "test", Version: 1}
	var plain bytes.Buffer
	require.NoError(t, record.Write(&plain, []byte("body")))
	framed := framedStream([]byte("body"))

	for file, read := range map[*bytes.Buffer]func(io.Reader) error{
		&plain: func(in io.Reader) error {
			_, _, err := record.Read(in)
			return err
		},
		framed: func(in io.Reader) error {
			r, err := NewFramedReader(t.Context(), in, "test", "magic")
			if err != nil {
				return err
			}
			if err := r.Bytes(make([]byte, 4)); err != nil {
				return err
			}
			return r.Close()
		},
	} {
		whole := file.Bytes()
		require.NoError(t, read(bytes.NewReader(whole)))
		require.ErrorIs(t, read((*os.File)(nil)), highdim.ErrInput)
		for at := range whole {
			require.ErrorIs(t, read(bytes.NewReader(whole[:at])), highdim.ErrDamaged)
			flipped := slices.Clone(whole)
			flipped[at] ^= 0x41
			require.ErrorIs(t, read(bytes.NewReader(flipped)), highdim.ErrDamaged)
		}
	}
}

func TestALongRecordReadsBack(t *testing.T) {
	record := Record{Magic: "HDIMTEST", What: "test", Version: 2}
	want := bytes.Repeat([]byte("1234567"), 3<<20)
	var file bytes.Buffer
	require.NoError(t, record.Write(&file, want))
	body, version, err := record.Read(&file)
	require.NoError(t, err)
	require.EqualValues(t, 2, version)
	require.True(t, bytes.Equal(want, body))
}
