package sigindex

import (
	"context"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/radix"
)

// Tiles is what scans need of some signatures.
type Tiles struct {
	// One row in SampleShare is in the sample, by a hash of its signature and in the order of that
	// hash. So a search can take a sample of any smaller size that does not depend on how
	// the rows are divided among Tiles.
	Sample       []int32
	sampleHashes []uint32

	// For kernel.HammingBall. Fewer than minTiledRows rows have none of them.
	Origin  []uint64 // the commoner value of each bit; see majority
	All     []uint64 // the tiles of all the rows, in order
	Sampled []uint64 // the tiles of the sample, in its order
}

// SampleShare is the number of rows for each one in the sample.
const SampleShare = 8

// minTiledRows is the fewest rows that get tiles. A tile costs the same however few rows fill it,
// which would be most of the time of a one-row change; see lsh's BenchmarkAddOne.
const minTiledRows = 128

// NewTiles lays out signatures of two words or more, which lie one after another.
func NewTiles(ctx context.Context, signatures []uint64, words int) (*Tiles, error) {
	t := new(Tiles)
	t.drawSample(signatures, words)
	if len(signatures) < minTiledRows*words {
		return t, nil
	}
	sampled := make([]uint64, 0, len(t.Sample)*words)
	for _, row := range t.Sample {
		sampled = append(sampled, signatures[int(row)*words:][:words]...)
	}
	t.Origin = majority(sampled, words)
	var err error
	t.All, err = tiled(ctx, signatures, t.Origin)
	if err != nil {
		return nil, err
	}
	t.Sampled, err = tiled(ctx, sampled, t.Origin)
	return t, err
}

// drawSample goes by the signature and not by the row's number, which a compaction changes.
func (t *Tiles) drawSample(signatures []uint64, words int) {
	var drawn []uint64 // a hash above a row
	for row := range len(signatures) / words {
		signature := signatures[row*words:]
		hash := kernel.Mix(signature[0]+kernel.Mix(signature[1]+1)) >> 32
		if hash < 1<<32/SampleShare {
			drawn = append(drawn, hash<<32|uint64(row))
		}
	}
	radix.SortKeys(drawn, new([]uint64))
	t.Sample = make([]int32, len(drawn))
	t.sampleHashes = make([]uint32, len(drawn))
	for i, d := range drawn {
		t.Sample[i] = int32(d)
		t.sampleHashes[i] = uint32(d >> 32)
	}
}

// SampleOf returns about that share of all the rows, which is at most 1/SampleShare.
func (t *Tiles) SampleOf(share float64) []int32 {
	// Hashes are spread evenly over 32 bits, so that share of the rows has one below share·2³².
	n, _ := slices.BinarySearch(t.sampleHashes, uint32(math.Ldexp(share, 32)))
	return t.Sample[:n]
}

// majority returns the commoner value of each bit among the first signatures. It affects only the
// speed, so a few of them are enough.
func majority(signatures []uint64, words int) []uint64 {
	voters := min(len(signatures)/words, 255)
	common := make([]uint64, words)
	for word := range common {
		for bit := range 64 {
			ones := 0
			for i := range voters {
				ones += int(signatures[i*words+word] >> bit & 1)
			}
			if 2*ones > voters {
				common[word] |= 1 << bit
			}
		}
	}
	return common
}

// tileCount returns the tiles that so many rows take. The last may be padded.
func tileCount(rows int) int { return (rows + kernel.SliceRows - 1) / kernel.SliceRows }

// tiled returns signatures in the form that kernel.HammingBall scans.
func tiled(ctx context.Context, signatures, origin []uint64) ([]uint64, error) {
	words := len(origin)
	rows := len(signatures) / words
	size := kernel.TileWords(words)
	tiles := memory.Make[uint64](tileCount(rows) * size)
	return tiles, parallel.Blocks(ctx, rows, SharedRows, func(_, lo, hi int) error {
		for ; lo < hi; lo += kernel.SliceRows {
			end := min(hi, lo+kernel.SliceRows)
			kernel.FillTile(tiles[lo/kernel.SliceRows*size:], signatures[lo*words:end*words], origin)
		}
		return nil
	})
}

// Save writes the five arrays, each as a section.
func (t *Tiles) Save(w *format.SectionWriter) {
	format.Put(w, t.Sample)
	format.Put(w, t.sampleHashes)
	format.Put(w, t.Origin)
	format.Put(w, t.All)
	format.Put(w, t.Sampled)
}

// OpenTiles reads what Save wrote. Any bits make a tile, so it is the scan that checks its hits.
func OpenTiles(r *format.SectionReader, rows, words int) *Tiles {
	t := new(Tiles)
	t.Sample = format.Get[int32](r, format.AnyLength)
	outside := func(row int32) bool { return row < 0 || int(row) >= rows }
	r.Require(!slices.ContainsFunc(t.Sample, outside), "a sample of signatures")
	t.sampleHashes = format.Get[uint32](r, len(t.Sample))
	t.Origin = format.Get[uint64](r, format.AnyLength)
	tileWords := 0
	if len(t.Origin) > 0 {
		r.Require(len(t.Origin) == words, "a section's length")
		tileWords = kernel.TileWords(words)
	}
	t.All = GetRows[uint64](r, tileCount(rows), tileWords, 0)
	t.Sampled = GetRows[uint64](r, tileCount(len(t.Sample)), tileWords, 0)
	return t
}
