package lsh

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/internal/topk"
)

// scheme is a way to hash. Saved indexes hold these numbers.
type scheme uint8

const (
	textbookScheme scheme = iota + 1
	hyperplaneScheme
	minHashScheme
)

const (
	defaultRecall = 0.95
	defaultMemory = 0.25

	maxSymbols = 512

	// assumedEntries is the length of a sparse row in an index that starts empty.
	assumedEntries = 40
)

// settings is all that a hasher is made from, and what a saved index holds of it.
// docs/hashing.md describes the format.
type settings struct {
	Scheme  scheme
	Scanned bool // whether signatures are also kept for scans
	Seed    uint64

	// Symbols is the length of a signature, or of one key of the textbook scheme. A
	// hasher with none leaves every query to the exact search.
	Symbols, TableCount, MaxCandidates int64

	Recall  float64
	Overlap float64 // the share of a sparse row's columns that another has too
}

// MarshalBinary implements hasher.
func (s settings) MarshalBinary() ([]byte, error) { return binary.Append(nil, binary.LittleEndian, s) }

// fit chooses the settings of a scheme with a stated recall for the rows of x.
func fit(by scheme, c Config, x *matrix.Matrix) (settings, error) {
	s := settings{Scheme: by, Seed: c.Seed, Recall: cmp.Or(c.Recall, defaultRecall)}
	if !(s.Recall > 0 && s.Recall <= 1) {
		return s, errs.Inputf("Recall is %v, outside (0, 1]", c.Recall)
	}
	if !(c.Memory >= 0) {
		return s, errs.Inputf("Memory is %v: it must not be negative", c.Memory)
	}
	// The tenth held back pays for the planes and for rounding up.
	bytes := min(0.9*cmp.Or(c.Memory, defaultMemory)*exactRowBytes(x), 1<<12)
	if x.Form == matrix.Sparse {
		s.Overlap = overlap(x)
	}
	switch {
	case s.Recall == 1:
	case by == minHashScheme:
		s.fitBytes(int64(bytes), c.Memory != 0)
	case x.Form == matrix.Sparse || x.Cols <= maxPlaneCols:
		s.fitBits(int64(bytes), x)
	}
	return s, nil
}

// exactRowBytes returns about the least that the exact index takes for a row of x.
func exactRowBytes(x *matrix.Matrix) float64 {
	switch {
	case x.Form != matrix.Sparse:
		return 36 + float64(x.Cols)*float64(x.Form.ValueSize()+1)
	case x.Rows == 0:
		return 32 + 20*assumedEntries
	}
	return 32 + 20*float64(x.Entries())/float64(x.Rows)
}

// fitBits takes the longest hyperplane signature that fits and pays.
func (s *settings) fitBits(bytes int64, x *matrix.Matrix) {
	// Long signatures leave fewer rows to check, which matters where rows are wide.
	words := int64(4)
	if x.Form != matrix.Sparse && x.Cols >= 512 {
		words = 8
	}
	for ; words >= 2; words -= 2 {
		// A scan must cost well under the exact search that it replaces.
		scanned := x.Form != matrix.Sparse && scanRowCost(int(words)) <= 0.37*denseRowCost(x.Cols)
		full, left := 64*words/bitsPerKey, bytes-8*words
		if scanned {
			left -= 10*words + 1
		}
		if tables := min(full, left/tableBytes); tables == full || tables >= 1 && (words == 2 || tables >= 7) {
			s.Symbols, s.TableCount, s.Scanned = 64*words, tables, scanned
			return
		}
	}
}

// fitBytes takes as many MinHash tables as fit. Each costs time to sign, so more
// than 128 hashes have to be asked for.
func (s *settings) fitBytes(bytes int64, asked bool) {
	s.Symbols = min(bytes*bytesPerKey/(bytesPerKey+tableBytes)&^7, 128+int64(kernel.OneIf(asked))*(maxSymbols-128))
	s.TableCount = s.Symbols / bytesPerKey
}

// overlap estimates the share of a row's columns that another row has too, which
// is what the exact search's time follows.
func overlap(x *matrix.Matrix) float64 {
	const pairs = 128
	shared, entries := 0, 1
	for i := range min(pairs, x.Rows/2) {
		at := i * max(1, x.Rows/2/pairs)
		a, b := x.Row(at, nil).Ind, x.Row(at+x.Rows/2, nil).Ind
		for _, j := range a {
			_, found := slices.BinarySearch(b, j)
			shared += kernel.OneIf(found)
		}
		entries += len(a)
	}
	return float64(shared) / float64(entries)
}

// hasher returns the Hasher that the settings describe for rows like x.
func (s settings) hasher(x *matrix.Matrix) (hasher, error) {
	words, tables := int(s.Symbols/64), int(s.TableCount)
	switch {
	case s.Scheme == textbookScheme:
		return newTextbook(s, x)
	case s.Symbols == 0:
		return handOver{s}, nil
	case s.Scheme == minHashScheme:
		c := code{words: int(s.Symbols / 8), tables: tables, bytewise: true, slack: 1e-5}
		return newRecallHasher(s, c, newDarts(int(s.Symbols), s.Seed)), nil
	case x.Form == matrix.Sparse:
		return newRecallHasher(s, code{words: words, tables: tables, slack: 1e-6}, newGaussianSigns(int(s.Symbols), s.Seed, x)), nil
	}
	planes := newShortPlanes(words, x.Cols, s.Seed)
	return newRecallHasher(s, code{words: words, tables: tables, slack: planes.slack()}, planes), memory.Fits("the hyperplanes", 64*words, x.Cols, 2)
}

// valid reports whether loaded settings are ones that a constructor could give.
func (s *settings) valid(layout *store.Layout) bool {
	kind, unit, perKey := metric.Cosine, int64(128), int64(bitsPerKey)
	switch s.Scheme {
	case textbookScheme:
		return layout.Kind == kind && min(s.Symbols, s.TableCount) > 0 && max(s.Symbols, s.TableCount) <= math.MaxInt32 &&
			s.MaxCandidates == int64(int(s.MaxCandidates))
	case minHashScheme:
		kind, unit, perKey = metric.Jaccard, 8, bytesPerKey
	case hyperplaneScheme:
	default:
		return false
	}
	planes := s.Scheme == hyperplaneScheme && layout.Form != matrix.Sparse
	return layout.Kind == kind && s.Recall > 0 && s.Recall <= 1 && s.Overlap >= 0 && s.Overlap <= 1 &&
		(s.Symbols == 0 || s.Symbols > 0 && s.Symbols <= maxSymbols && s.Symbols%unit == 0 &&
			s.TableCount > 0 && s.TableCount <= s.Symbols/perKey &&
			(planes && layout.MinCols <= maxPlaneCols || !planes && !s.Scanned))
}

// handOver is the Hasher of an index that has no signatures.
type handOver struct{ settings }

// Words implements hasher.
func (handOver) Words() int { return 0 }

// Sign implements hasher.
func (handOver) Sign(context.Context, *matrix.Matrix, []uint64) error { return nil }

// Tables implements hasher.
func (handOver) Tables(context.Context, *signedSegment) (segmentTables, error) { return nil, nil }

// Search implements hasher.
func (handOver) Search(context.Context, *worker, []*topk.Collector) error { return nil }
