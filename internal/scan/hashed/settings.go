package hashed

import (
	"cmp"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/collision"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/hyperplane"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/sigindex"
	"github.com/highdim-go/highdim/internal/store"
)

// Config is lsh.Config, which describes the fields.
type Config struct {
	Recall        float64
	Memory        float64
	Bits, Tables  int
	MaxCandidates int
	Seed          uint64
}

// family is a kind of signature and of search. Saved indexes hold these numbers.
type family uint8

const (
	textbookFamily family = iota + 1
	hyperplaneFamily
	minHashFamily
)

// settings is all that a Hasher is made from. A saved index of either version holds these fields
// in this order, little-endian, in 50 bytes: do not reorder or resize them.
type settings struct {
	Family  family
	Scanned bool // signatures are also kept in tiles, for scans
	Seed    uint64

	// Symbols is the length of a signature, or of one key of the textbook scheme. With none, every
	// search is exact.
	Symbols       int64
	Tables        int64
	MaxCandidates int64 // of the textbook scheme, as in Config

	Recall  float64 // 0 under the textbook scheme
	Overlap float64 // the share of a sparse row's columns that another row has too
}

const (
	defaultRecall = 0.95
	defaultMemory = 0.25

	// maxSymbols bounds a signature under a stated recall, and so the tables of counts by distance.
	maxSymbols = 512

	// Each hash costs time to sign, so more than defaultHashes have to be asked for.
	defaultHashes = 128

	// assumedEntries is the length of a sparse row in an index that starts empty.
	assumedEntries = 40
)

// settings checks the configuration and chooses the settings for the rows of x.
func (c Config) settings(kind metric.Kind, x *matrix.Matrix) (settings, error) {
	switch {
	case c.Bits == 0 && c.Tables == 0 && c.MaxCandidates == 0:
		return c.recallSettings(kind, x)
	case kind == metric.Jaccard:
		return settings{}, errs.Inputf("a MinHash index takes Recall, not Bits, Tables or MaxCandidates")
	case c.Recall != 0 || c.Memory != 0:
		return settings{}, errs.Inputf("give either Recall and Memory, or Bits, Tables and MaxCandidates")
	case c.Bits < 1 || c.Tables < 1:
		const notPositive = "Bits is %d and Tables is %d: both must be at least 1"
		return settings{}, errs.Inputf(notPositive, c.Bits, c.Tables)
	}
	return settings{
		Family:        textbookFamily,
		Seed:          c.Seed,
		Symbols:       int64(c.Bits),
		Tables:        int64(c.Tables),
		MaxCandidates: int64(c.MaxCandidates),
	}, nil
}

// recallSettings takes the longest signature and the most tables that fit c.Memory.
func (c Config) recallSettings(kind metric.Kind, x *matrix.Matrix) (settings, error) {
	s := settings{Family: hyperplaneFamily, Seed: c.Seed, Recall: cmp.Or(c.Recall, defaultRecall)}
	if kind == metric.Jaccard {
		s.Family = minHashFamily
	}
	if !(s.Recall > 0 && s.Recall <= 1) {
		return s, errs.Inputf("Recall is %v, outside (0, 1]", c.Recall)
	}
	if !(c.Memory >= 0) {
		return s, errs.Inputf("Memory is %v: it must not be negative", c.Memory)
	}
	if x.Form == matrix.Sparse {
		s.Overlap = overlap(x)
	}
	// The tenth that is held back pays for the planes and for rounding up. No shape needs 4 KiB.
	rowBytes := int64(min(0.9*cmp.Or(c.Memory, defaultMemory)*exactRowBytes(x), 1<<12))
	switch {
	case s.Recall == 1: // only the exact search is certain, so Symbols stays 0
	case s.Family == minHashFamily && c.Memory == 0:
		s.fitMinHash(rowBytes, defaultHashes)
	case s.Family == minHashFamily:
		s.fitMinHash(rowBytes, maxSymbols)
	case x.Form == matrix.Sparse || x.Cols <= hyperplane.MaxRoundedCols:
		s.fitHyperplanes(rowBytes, x)
	}
	return s, nil
}

// exactRowBytes returns about the least that the exact index takes for a row of x: a fixed
// part, and for each value its own bytes and those of its rounded copy.
func exactRowBytes(x *matrix.Matrix) float64 {
	switch {
	case x.Form != matrix.Sparse:
		return 36 + float64(x.Cols)*float64(x.Form.ValueSize()+1)
	case x.Rows == 0:
		return 32 + 20*assumedEntries
	}
	return 32 + 20*float64(x.Entries())/float64(x.Rows)
}

// fitHyperplanes takes the longest signature that fits and pays, if any does. The cases
// lsh/curve-* and lsh/scale-* of internal/compare set its constants.
func (s *settings) fitHyperplanes(rowBytes int64, x *matrix.Matrix) {
	const (
		wideCols     = 512  // a long signature leaves fewer rows to check, which pays from here on
		maxScanShare = 0.37 // of the exact search, which a scan replaces
		enoughTables = 7    // with fewer, a shorter signature and more tables do better
		leastWords   = 2
	)
	dense := x.Form != matrix.Sparse
	words := int64(4)
	if dense && x.Cols >= wideCols {
		words = 8
	}
	for ; words >= leastWords; words -= 2 {
		scanned := dense && scanRowCost(int(words)) <= maxScanShare*denseRowCost(x.Cols)
		// The bytes of a row that are left for tables.
		left := rowBytes - 8*words
		if scanned {
			left -= 10*words + 1 // the tiles, and the sample with its own
		}
		// Keys share no bit, which limits the tables.
		most := 64 * words / collision.BitsPerKey
		tables := min(most, left/sigindex.TableBytes)
		if tables == most || tables >= enoughTables || tables >= 1 && words == leastWords {
			s.Symbols = 64 * words
			s.Tables = tables
			s.Scanned = scanned
			return
		}
	}
}

// fitMinHash takes as many hashes as fit, in whole words. A hash takes a byte, and its share of
// a table.
func (s *settings) fitMinHash(rowBytes, mostHashes int64) {
	// Each BytesPerKey hashes take as many bytes, and one table.
	fitting := rowBytes * collision.BytesPerKey / (collision.BytesPerKey + sigindex.TableBytes)
	s.Symbols = min(fitting&^7, mostHashes)
	s.Tables = s.Symbols / collision.BytesPerKey
}

// overlap estimates the share of a row's columns that another row has too, which is what the time
// of the exact search follows.
func overlap(x *matrix.Matrix) float64 {
	const pairs = 128
	half := x.Rows / 2
	shared := 0
	entries := 1 // which avoids 0/0
	for i := range min(pairs, half) {
		// Pairs lie half the matrix apart, as neighbouring rows are often alike.
		at := i * max(1, half/pairs)
		one := x.Row(at, nil).Ind
		other := x.Row(at+half, nil).Ind
		for _, j := range one {
			if _, found := slices.BinarySearch(other, j); found {
				shared++
			}
		}
		entries += len(one)
	}
	return float64(shared) / float64(entries)
}

// valid reports whether settings from a file are ones that a Config could give. The kernels
// trust them, and a checksum shows only that a file is as its writer left it.
func (s *settings) valid(layout store.Layout) bool {
	switch s.Family {
	case textbookFamily:
		return layout.Kind == metric.Cosine &&
			min(s.Symbols, s.Tables) > 0 && max(s.Symbols, s.Tables) <= math.MaxInt32 &&
			s.MaxCandidates == int64(int(s.MaxCandidates))
	case minHashFamily:
		return layout.Kind == metric.Jaccard && s.validForRecall(8, collision.BytesPerKey) &&
			!s.Scanned
	case hyperplaneFamily:
		suitsRows := s.Symbols == 0 || layout.MinCols <= hyperplane.MaxRoundedCols
		if layout.Form == matrix.Sparse {
			suitsRows = !s.Scanned
		}
		return layout.Kind == metric.Cosine && s.validForRecall(128, collision.BitsPerKey) &&
			suitsRows
	}
	return false
}

// validForRecall checks the numbers, where a signature's length is a multiple of unit.
func (s *settings) validForRecall(unit, symbolsPerKey int64) bool {
	if !(s.Recall > 0 && s.Recall <= 1 && s.Overlap >= 0 && s.Overlap <= 1) {
		return false
	}
	if s.Symbols == 0 {
		return true
	}
	return s.Symbols > 0 && s.Symbols <= maxSymbols && s.Symbols%unit == 0 &&
		s.Tables > 0 && s.Tables <= s.Symbols/symbolsPerKey
}
