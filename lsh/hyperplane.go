package lsh

import (
	"context"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/search"
	"github.com/highdim-go/highdim/internal/store"
	"github.com/highdim-go/highdim/similarity"
)

// Config sets up an index in one of two forms: Recall and Memory, as in the zero
// Config, or Bits, Tables and MaxCandidates. Mixing them is an error.
type Config struct {
	// Recall is the least probability, over the seed, with which each true
	// neighbour is returned. It is at most 1, which makes every search exact; 0
	// means 0.95. The index chooses the rest.
	Recall float64

	// Memory is the most that hashing may add to the memory of the exact index, as
	// a share of it; 0 means 0.25. More helps narrow or short rows, whose quarter
	// holds few tables. The length of sparse rows is judged when the index is made,
	// and taken as 40 entries if it starts empty.
	Memory float64

	// Bits and Tables, both at least 1, ask a HyperplaneIndex for the textbook
	// scheme: that many tables, each keyed by the signs of Bits Gaussian
	// projections. A query's candidates are the rows that share a bucket with it,
	// and nothing is promised about the others.
	Bits, Tables int

	// MaxCandidates is how many candidates the textbook scheme scores: the first
	// ones by table and then by ID, among those that a filter allows. 0 means
	// 10√n for n rows, and a negative number means all.
	MaxCandidates int

	// Seed fixes the hashes.
	Seed uint64
}

func (c *Config) explicit() bool { return c.Bits != 0 || c.Tables != 0 || c.MaxCandidates != 0 }

// HyperplaneIndex searches by cosine similarity, hashing with random hyperplanes.
// Make one with [NewHyperplaneIndex] or [LoadHyperplaneIndex].
//
// It has every method of [nn.Index], with the same options and the same rules for
// IDs, widths and concurrency. The scores that it returns are exact, but searches,
// graphs, joins and groups of duplicates may lack a row, as its [Config] says.
type HyperplaneIndex struct {
	*exactIndex
	hasher hasher
}

// NewHyperplaneIndex returns an index of a copy of the rows of x, with the IDs 0,
// 1, ... As for [nn.NewIndex], x may have no rows.
func NewHyperplaneIndex(ctx context.Context, x mat.Matrix, c Config) (*HyperplaneIndex, error) {
	ix, h, err := build(ctx, similarity.Cosine{}, x, func(rows *matrix.Matrix) (settings, error) {
		switch {
		case !c.explicit():
			return fit(hyperplaneScheme, c, rows)
		case c.Recall != 0 || c.Memory != 0:
			return settings{}, errs.Inputf("give either Recall and Memory, or Bits, Tables and MaxCandidates")
		}
		return settings{
			Scheme: textbookScheme, Seed: c.Seed, Symbols: int64(c.Bits), TableCount: int64(c.Tables), MaxCandidates: int64(c.MaxCandidates),
		}, nil
	})
	if err != nil {
		return nil, err
	}
	return &HyperplaneIndex{ix, h}, nil
}

// LoadHyperplaneIndex reads what the Save method of a [HyperplaneIndex] wrote, as
// [nn.LoadIndex] does. The index gives the answers that the saved one gave.
func LoadHyperplaneIndex(ctx context.Context, r io.Reader) (*HyperplaneIndex, error) {
	ix, h, err := load(ctx, metric.Cosine, r)
	if err != nil {
		return nil, err
	}
	return &HyperplaneIndex{ix, h}, nil
}

// Hashes returns the bucket of each row of x in each table of the textbook scheme,
// as Bits characters: '1' for a positive projection and '0' otherwise. Two vectors
// collide in a table if their strings there are equal. The rows need not be stored.
func (h *HyperplaneIndex) Hashes(ctx context.Context, x mat.Matrix) ([][]string, error) {
	t, ok := h.hasher.(*textbook)
	if !ok {
		return nil, errs.Inputf("only an index made with Bits and Tables has hashes to show")
	}
	_, cols := h.Dims()
	empty := search.Snapshot{View: scan.View{Rows: &store.Snapshot{Layout: t.layout, Cols: cols}}}
	rows, _, err := empty.Check(ctx, "x", x)
	if err != nil {
		return nil, err
	}
	return t.hashes(ctx, &rows)
}
