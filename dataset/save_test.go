package dataset_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
)

func TestVersion1FilesStayTheSame(t *testing.T) {
	v, _ := fit(t, []string{"Zoë", "Zoe Li"}, dataset.WithCharGrams(3, 3), dataset.WithPadding(), dataset.WithoutAccents())
	w, want, err := dataset.FitTFIDF(t.Context(), mat.NewDense(2, 3, []float64{1, 0, 2, 0, 0, 1}))
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, v.Save(&file))
	require.NoError(t, w.Save(&file))
	pinned := fileBytes(t, "saved-v1.bin")
	assert.Equal(t, pinned, file.Bytes())

	r := bytes.NewReader(pinned)
	v, err = dataset.LoadVectorizer(r)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 4, 5}, transform(t, v, "ZOË").RawMatrix().Ind)
	assert.Equal(t, []int{886719536}, transform(t, v, "x").RawMatrix().Ind, "the hash of an unseen term")
	w, err = dataset.LoadTFIDF(r)
	require.NoError(t, err)
	x, err := w.Transform(t.Context(), mat.NewDense(2, 3, []float64{1, 0, 2, 0, 0, 1}))
	require.NoError(t, err)
	assert.Equal(t, want, x)
	assert.ErrorIs(t, v.Save(&shortWriter{}), os.ErrClosed)
}

func savedVectorizer(tb testing.TB, o ...dataset.Option) []byte {
	v, _, err := dataset.FitVectorizer(tb.Context(), []string{"one two", "two three"}, o...)
	require.NoError(tb, err)
	var file bytes.Buffer
	require.NoError(tb, v.Save(&file))
	return file.Bytes()
}

func TestEveryCutAndEveryChangedByteIsNoticed(t *testing.T) {
	file := savedVectorizer(t)
	for k := range file {
		_, err := dataset.LoadVectorizer(bytes.NewReader(file[:k]))
		require.ErrorIs(t, err, highdim.ErrDamaged, "cut to %d", k)
		changed := slices.Clone(file)
		changed[k] ^= 0x40
		_, err = dataset.LoadVectorizer(bytes.NewReader(changed))
		require.ErrorIs(t, err, highdim.ErrDamaged, "byte %d", k)
	}
	_, err := dataset.LoadTFIDF(bytes.NewReader(file))
	assert.ErrorIs(t, err, highdim.ErrDamaged)
}

// FuzzLoadVectorizer gives each body a correct frame and checksum.
func FuzzLoadVectorizer(f *testing.F) {
	for _, o := range []dataset.Option{{}, dataset.WithHashing(100), dataset.WithoutUnseen()} {
		file := savedVectorizer(f, o)
		f.Add(file[20 : len(file)-4])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		file := append(binary.LittleEndian.AppendUint64([]byte("HDIMTEXT\x01\x00\x00\x00"), uint64(len(body))), body...)
		file = binary.LittleEndian.AppendUint32(file, crc32.Checksum(file, crc32.MakeTable(crc32.Castagnoli)))
		v, err := dataset.LoadVectorizer(bytes.NewReader(file))
		if err != nil {
			require.ErrorIs(t, err, highdim.ErrDamaged)
			return
		}
		checkOutcome(t, transform(t, v, "one two four"), nil)
	})
}
