package nn_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/nn"
)

// keywordBody is the body of the file of the one text "b a b", as docs/formats.md lays it out.
const keywordBody = "\x10\x01\x01\x00\x00" + // the rules
	"\x08\x33\x33\x33\x33\x33\x33\xf3\x3f" + "\x08\x00\x00\x00\x00\x00\x00\xe8\x3f" + // k1, b
	"\x01\x00" + // the highest ID
	"\x01" + "\x02\x01b\x01a" + // one segment, and its terms
	"\x01" + "\x00\x02" + "\x00\x02\x01\x01" // one document, with ID 0 and two tallies

func framedKeywords(body []byte) []byte {
	file := binary.LittleEndian.AppendUint64([]byte("HDIMBM25\x01\x00\x00\x00"), uint64(len(body)))
	file = append(file, body...)
	return binary.LittleEndian.AppendUint32(file, checksum(file))
}

func TestKeywordFilesStayTheSame(t *testing.T) {
	file := saveKeywords(t, newKeywords(t, []string{"b a b"}))
	assert.Equal(t, framedKeywords([]byte(keywordBody)), file)
	for size := range file {
		_, err := nn.LoadKeywordIndex(t.Context(), bytes.NewReader(file[:size]))
		require.ErrorIs(t, err, highdim.ErrDamaged)
	}
}

// FuzzLoadKeywordIndex gives each body a correct frame and checksum. What loads must work.
func FuzzLoadKeywordIndex(f *testing.F) {
	for at := range keywordBody {
		for _, c := range []byte{0, 1, 2, 0x7f} {
			body := []byte(keywordBody)
			body[at] = c
			f.Add(body)
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		ix, err := nn.LoadKeywordIndex(t.Context(), bytes.NewReader(framedKeywords(body)))
		if err != nil {
			return
		}
		for _, hit := range findKeywords(t, ix, "a b c", 2) {
			require.Positive(t, hit.Similarity)
		}
		require.NoError(t, ix.Remove(t.Context(), ix.IDs()...))
		require.Zero(t, ix.Len())
	})
}
