package lsh

import (
	"context"
	"errors"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

// Config sets up an index in one of two forms: Recall and Memory, as in the zero Config, or Bits,
// Tables and MaxCandidates. Mixing them is an error.
type Config struct {
	// Recall is the least probability, over the seed, with which each true neighbour is returned.
	// It is at most 1, which makes every search exact; 0 means 0.95. The index chooses the rest.
	Recall float64

	// Memory is the most that hashing may add to the memory of the exact index, as a share of it;
	// 0 means 0.25. More helps narrow or short rows, whose quarter holds few tables. The length of
	// sparse rows is judged when the index is made, and taken as 40 entries if it starts empty.
	// However few dense rows there are, their hyperplanes take up to 1 KiB for each column.
	Memory float64

	// Bits and Tables, both at least 1, ask a HyperplaneIndex for the textbook scheme: that many
	// tables, each keyed by the signs of Bits Gaussian projections. A query's candidates are the
	// rows that share a bucket with it, and nothing is promised about the others.
	Bits, Tables int

	// MaxCandidates is how many candidates the textbook scheme scores: the first ones by table and
	// then by ID, among those that a filter or a list of IDs allows. 0 means 10√n for n rows, and a
	// negative number means all.
	MaxCandidates int

	// Seed fixes the hashes.
	Seed uint64
}

// HyperplaneIndex searches by cosine similarity, hashing with random hyperplanes. Make one with
// [NewHyperplaneIndex], [OpenHyperplaneIndex] or [LoadHyperplaneIndex].
//
// It has every method of [nn.Index], with the same options and the same rules for IDs, widths and
// concurrency. The scores that it returns are exact, but searches, graphs, joins and groups may
// lack a row, as its [Config] says.
type HyperplaneIndex struct{ index }

// NewHyperplaneIndex returns an index of a copy of the rows of x, with the IDs 0, 1, ... As for
// [nn.NewIndex], x may have no rows.
func NewHyperplaneIndex(ctx context.Context, x mat.Matrix, c Config) (*HyperplaneIndex, error) {
	return asHyperplaneIndex(newIndex(ctx, similarity.Cosine{}, x, c))
}

// LoadHyperplaneIndex reads what [HyperplaneIndex.Save] wrote into memory, as [nn.LoadIndex] does.
// The index gives the answers that the saved one gave.
func LoadHyperplaneIndex(ctx context.Context, r io.Reader) (*HyperplaneIndex, error) {
	return asHyperplaneIndex(loadIndex(ctx, similarity.Cosine{}, r))
}

// OpenHyperplaneIndex is [LoadHyperplaneIndex] for a file that is mapped into memory and searched
// where it lies, signatures and tables too; see [nn.OpenIndex]. Call [HyperplaneIndex.Close] to
// release the file.
func OpenHyperplaneIndex(
	ctx context.Context, path string, opts ...nn.OpenOption,
) (*HyperplaneIndex, error) {
	return asHyperplaneIndex(openIndex(ctx, similarity.Cosine{}, path, opts))
}

func asHyperplaneIndex(ix index, err error) (*HyperplaneIndex, error) {
	if err != nil {
		return nil, err
	}
	return &HyperplaneIndex{ix}, nil
}

// Hashes returns the bucket of each row of x in each table of the textbook scheme, as Bits
// characters: '1' for a positive projection and '0' otherwise. Two vectors collide in a table if
// their strings there are equal. The rows need not be stored.
func (ix *HyperplaneIndex) Hashes(ctx context.Context, x mat.Matrix) ([][]string, error) {
	// No row has this ID, so any other error says that the index is closed or was never made.
	if _, err := ix.Row(-1); !errors.Is(err, highdim.ErrUnknownID) {
		return nil, err
	}
	_, cols := ix.Dims()
	return ix.hasher.Keys(ctx, x, cols)
}
