package projection_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/projection"
)

// reloaded saves and loads p, and checks that loading reads nothing more.
func reloaded(t *testing.T, p *projection.SVD) *projection.SVD {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, p.Save(t.Context(), &file))
	file.WriteString("next")
	loaded, err := projection.LoadSVD(t.Context(), &file)
	require.NoError(t, err)
	require.Equal(t, "next", file.String())
	return loaded
}

func TestASavedSVDGivesTheSameBits(t *testing.T) {
	text := testkit.Documents(testkit.Rand(1), 40, 500, 20)
	for _, x := range []mat.Matrix{text, mat.DenseCopyOf(text)} {
		for _, centre := range []bool{false, true} {
			p := fit(t, x, 11, centre)
			loaded := reloaded(t, p)
			require.True(t, mat.Equal(project(t, p, x), project(t, loaded, x)))
			require.Equal(t, p.VarianceShares(), loaded.VarianceShares())
		}
	}
}

func withChecksum(body []byte) []byte {
	sum := crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli))
	return binary.LittleEndian.AppendUint32(slices.Clone(body), sum)
}

// version1 is a file without its checksum, written out as docs/formats.md describes it. It
// knows columns 2 and 7 of 9.
func version1(t *testing.T) []byte {
	t.Helper()
	file, err := binary.Append([]byte("HDIMTSVD"), binary.LittleEndian, struct {
		Version, Flags              uint32
		Rows, Cols, Positions, Rank uint64
		Norm                        float64
		Values                      [1]float64
		Columns                     [2]uint64
		Mean, Components            [2]float64
	}{1, 3, 10, 9, 2, 1, 4, [1]float64{2}, [2]uint64{2, 7}, [2]float64{1, 2}, [2]float64{0.6, 0.8}})
	require.NoError(t, err)
	return file
}

func TestVersion1IsAsDocumented(t *testing.T) {
	file := withChecksum(version1(t))
	p, err := projection.LoadSVD(t.Context(), bytes.NewReader(file))
	require.NoError(t, err)
	image, err := p.ProjectVector(t.Context(), sparse.NewVector(9, []int{0, 2}, []float64{5, 11}))
	require.NoError(t, err)
	require.InDelta(t, 0.6*(11-1)+0.8*(0-2), image.AtVec(0), 1e-14)
	require.Equal(t, []float64{0.25}, p.VarianceShares())

	var again bytes.Buffer
	require.NoError(t, p.Save(t.Context(), &again))
	require.Equal(t, file, again.Bytes())
}

func TestADamagedSVDIsRefused(t *testing.T) {
	body := version1(t)
	file := withChecksum(body)
	for i := range file {
		_, err := projection.LoadSVD(t.Context(), bytes.NewReader(file[:i]))
		require.ErrorIs(t, err, highdim.ErrDamaged, "cut at %d", i)
		flipped := slices.Clone(file)
		flipped[i] ^= 1
		_, err = projection.LoadSVD(t.Context(), bytes.NewReader(flipped))
		require.ErrorIs(t, err, highdim.ErrDamaged, "byte %d", i)
	}

	// With a right checksum, a changed field is refused or gives a model that is safe to use.
	point := sparse.NewVector(9, []int{0, 2, 7}, []float64{1, 1, 1})
	for at := 8; at < len(body); at += 8 {
		for _, word := range []uint64{0, 1, 8, 1 << 31, 1 << 62, math.MaxUint64} {
			changed := slices.Clone(body)
			binary.LittleEndian.PutUint64(changed[at:], word)
			p, err := projection.LoadSVD(t.Context(), bytes.NewReader(withChecksum(changed)))
			if err != nil {
				require.ErrorIs(t, err, highdim.ErrDamaged)
			} else if _, err := p.ProjectVector(t.Context(), point); err != nil {
				require.ErrorIs(t, err, highdim.ErrInput)
			}
		}
	}
}
