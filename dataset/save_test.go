package dataset_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/internal/matrix"
)

func saveVectorizer(tb testing.TB, v *dataset.Vectorizer) []byte {
	var file bytes.Buffer
	require.NoError(tb, v.Save(&file))
	return file.Bytes()
}

// Version 1 of the library wrote the files and the rows in vectorizers-v1.json. The texts are
// those that later rules treat differently.
func TestVersion1VectorizersGiveTheRowsTheyGave(t *testing.T) {
	var pinned struct {
		Texts       []string
		Vectorizers []struct {
			File             []byte
			Width            int
			Offsets, Columns []int
			Values           []float64
		}
	}
	require.NoError(t, json.Unmarshal(fileBytes(t, "vectorizers-v1.json"), &pinned))
	require.Len(t, pinned.Vectorizers, 4)
	for _, want := range pinned.Vectorizers {
		v, err := dataset.LoadVectorizer(bytes.NewReader(want.File))
		require.NoError(t, err)
		got := transform(t, v, pinned.Texts...).RawMatrix()
		assert.Equal(t, want.Width, got.J)
		assert.Equal(t, want.Offsets, got.Indptr)
		assert.Equal(t, want.Columns, got.Ind)
		assert.InDeltaSlice(t, want.Values, got.Data, 1e-15)
		assert.Equal(t, want.File, saveVectorizer(t, v), "saving again keeps the version")
	}
}

func TestVersion1WeightsFollowAVectorizerInOneFile(t *testing.T) {
	counts := mat.NewDense(2, 3, []float64{1, 0, 2, 0, 0, 1})
	fitted, want, err := dataset.FitTFIDF(t.Context(), counts)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, fitted.Save(&file))
	pinned := fileBytes(t, "saved-v1.bin")
	assert.True(t, bytes.HasSuffix(pinned, file.Bytes()))

	r := bytes.NewReader(pinned)
	v, err := dataset.LoadVectorizer(r)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 4, 5}, transform(t, v, "ZOË").RawMatrix().Ind)
	loaded, err := dataset.LoadTFIDF(r)
	require.NoError(t, err)
	got, err := loaded.Transform(t.Context(), counts)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestVersion2FilesStayTheSame(t *testing.T) {
	v, _ := fit(t, []string{"Zoë Ltd"},
		dataset.WithCharGrams(3, 3), dataset.WithPadding(), dataset.WithoutAccents(),
		dataset.WithBinary(), dataset.WithStopWords("Ltd"))
	const body = "\xa5\x02\x03\x03\x00" + // the flags, 3 to 3 characters, not hashed
		"\x01\x03Ltd" +
		"\x03\x03 zo\x03oe \x03zoe" +
		"\x01\x83\x80\x40\x03\x00\x01\x00\x01\x00\x01" // 1 row of 2²⁰ + 3 columns, 3 used
	assert.Equal(t, framed(2, []byte(body)), saveVectorizer(t, v))

	// Version 1 hashed " x " to 6 + 886,719,530 of 6 + (2³⁰ − 6), and the hash is the same.
	unseen := transform(t, v, "x").RawMatrix().Ind
	assert.Equal(t, []int{3 + 886_719_530>>10}, unseen)
}

func TestATokenizerMustBeGivenAgain(t *testing.T) {
	tokenizer := dataset.WithTokenizer(strings.Fields)
	v, want := fit(t, []string{"C++ and C#"}, tokenizer, dataset.WithStopWords("AND"))
	file := saveVectorizer(t, v)
	loaded, err := dataset.LoadVectorizer(bytes.NewReader(file), tokenizer)
	require.NoError(t, err)
	assert.Equal(t, want, transform(t, loaded, "C++ and C#"))

	_, err = dataset.LoadVectorizer(bytes.NewReader(file))
	assert.ErrorContains(t, err, "WithTokenizer")
	_, err = dataset.LoadVectorizer(bytes.NewReader(file), tokenizer, dataset.WithCase())
	assert.ErrorContains(t, err, "does not take WithCase")
	_, err = dataset.LoadVectorizer(bytes.NewReader(savedVectorizer(t)), tokenizer)
	assert.ErrorContains(t, err, "without a tokenizer")
}

func TestSavingReportsTheWritersFailure(t *testing.T) {
	v, _ := fit(t, []string{"one two"})
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	assert.ErrorIs(t, v.Save(w), io.ErrClosedPipe)
	assert.ErrorIs(t, v.Save((*bytes.Buffer)(nil)), highdim.ErrInput)
	_, err := dataset.LoadVectorizer((*bytes.Buffer)(nil))
	assert.ErrorIs(t, err, highdim.ErrInput)
}

func savedVectorizer(tb testing.TB, o ...dataset.Option) []byte {
	v, _, err := dataset.FitVectorizer(tb.Context(), []string{"one two", "two three"}, o...)
	require.NoError(tb, err)
	return saveVectorizer(tb, v)
}

// framed returns the file of a vectoriser with the given body, as docs/formats.md lays it out.
func framed(version uint32, body []byte) []byte {
	file := binary.LittleEndian.AppendUint32([]byte("HDIMTEXT"), version)
	file = binary.LittleEndian.AppendUint64(file, uint64(len(body)))
	file = append(file, body...)
	sum := crc32.Checksum(file, crc32.MakeTable(crc32.Castagnoli))
	return binary.LittleEndian.AppendUint32(file, sum)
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
	for _, o := range []dataset.Option{
		{}, dataset.WithHashing(100), dataset.WithoutUnseen(), dataset.WithStopWords("one"),
	} {
		file := savedVectorizer(f, o)
		f.Add(file[20 : len(file)-4])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, version := range []uint32{1, 2} {
			v, err := dataset.LoadVectorizer(bytes.NewReader(framed(version, body)))
			if err != nil {
				// A body may claim a tokenizer, which is then missing from the input.
				if !errors.Is(err, highdim.ErrInput) {
					require.ErrorIs(t, err, highdim.ErrDamaged)
				}
				continue
			}
			_, err = matrix.Of(t.Context(), "the row", transform(t, v, "one two four"))
			require.NoError(t, err)
		}
	})
}
