package hashed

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

// scanned is what scans need of one group.
type scanned struct {
	// One row in sampleShare is in the sample, by a hash of its signature and in the order of that
	// hash. So a search can take a sample of any smaller size that does not depend on the groups.
	sample       []int32
	sampleHashes []uint32

	// For kernel.HammingBall. A group of fewer than minTiledRows has none of them.
	origin      []uint64
	tiles       []uint64
	sampleTiles []uint64
}

const sampleShare = 8

// minTiledRows is the fewest rows that get tiles. A tile costs the same however few rows fill it,
// which would be most of the time of a one-row change; see lsh's BenchmarkAddOne.
const minTiledRows = 128

func newScanned(ctx context.Context, signatures []uint64, words int) (*scanned, error) {
	s := new(scanned)
	s.drawSample(signatures, words)
	if len(signatures) < minTiledRows*words {
		return s, nil
	}
	sampled := make([]uint64, 0, len(s.sample)*words)
	for _, row := range s.sample {
		sampled = append(sampled, signatures[int(row)*words:][:words]...)
	}
	s.origin = majority(sampled, words)
	var err error
	if s.tiles, err = tiled(ctx, signatures, s.origin); err != nil {
		return nil, err
	}
	s.sampleTiles, err = tiled(ctx, sampled, s.origin)
	return s, err
}

func (s *scanned) drawSample(signatures []uint64, words int) {
	var drawn []uint64 // a hash above a row
	for row := range len(signatures) / words {
		signature := signatures[row*words:]
		hash := kernel.Mix(signature[0]+kernel.Mix(signature[1]+1)) >> 32
		if hash < 1<<32/sampleShare {
			drawn = append(drawn, hash<<32|uint64(row))
		}
	}
	radix.SortKeys(drawn, new([]uint64))
	s.sample = make([]int32, len(drawn))
	s.sampleHashes = make([]uint32, len(drawn))
	for i, d := range drawn {
		s.sample[i] = int32(d)
		s.sampleHashes[i] = uint32(d >> 32)
	}
}

// sampleOf returns about that share of all the rows, which is at most 1/sampleShare.
func (s *scanned) sampleOf(share float64) []int32 {
	n, _ := slices.BinarySearch(s.sampleHashes, uint32(math.Ldexp(share, 32)))
	return s.sample[:n]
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

func tileCount(rows int) int { return (rows + kernel.SliceRows - 1) / kernel.SliceRows }

// tiled returns signatures in the form that kernel.HammingBall scans.
func tiled(ctx context.Context, signatures, origin []uint64) ([]uint64, error) {
	words := len(origin)
	rows := len(signatures) / words
	size := kernel.TileWords(words)
	tiles := memory.Make[uint64](tileCount(rows) * size)
	return tiles, parallel.Blocks(ctx, rows, sharedRows, func(_, lo, hi int) error {
		for ; lo < hi; lo += kernel.SliceRows {
			end := min(hi, lo+kernel.SliceRows)
			kernel.FillTile(tiles[lo/kernel.SliceRows*size:], signatures[lo*words:end*words], origin)
		}
		return nil
	})
}

func (s *scanned) save(w *format.SectionWriter) {
	format.Put(w, s.sample)
	format.Put(w, s.sampleHashes)
	format.Put(w, s.origin)
	format.Put(w, s.tiles)
	format.Put(w, s.sampleTiles)
}

// openScanned reads what save wrote. Any bits make a tile, so it is the scan that checks its hits.
func openScanned(r *format.SectionReader, rows, words int) *scanned {
	s := new(scanned)
	s.sample = format.Get[int32](r, format.AnyLength)
	outside := func(row int32) bool { return row < 0 || int(row) >= rows }
	r.Require(!slices.ContainsFunc(s.sample, outside), "a sample of signatures")
	s.sampleHashes = format.Get[uint32](r, len(s.sample))
	s.origin = format.Get[uint64](r, format.AnyLength)
	tileWords := 0
	if len(s.origin) > 0 {
		r.Require(len(s.origin) == words, "a section's length")
		tileWords = kernel.TileWords(words)
	}
	s.tiles = getRows[uint64](r, tileCount(rows), tileWords, 0)
	s.sampleTiles = getRows[uint64](r, tileCount(len(s.sample)), tileWords, 0)
	return s
}
