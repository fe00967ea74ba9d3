package nn

import (
	"context"
	"io"

	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/scan"
	"github.com/highdim-go/highdim/internal/scan/partition"
	"github.com/highdim-go/highdim/similarity"
)

// Save writes one consistent state of the index with its search structures, holding up neither
// searches nor changes. The format is versioned, checksummed and the same on every platform;
// docs/formats.md describes it. Removed rows whose memory has not returned yet are in the file too,
// marked as removed.
func (ix *Index) Save(ctx context.Context, w io.Writer) error { return ix.inner().Save(ctx, w) }

// SaveFile is [Index.Save] to the file at path, which may be the one that the index is open on.
// The file is replaced atomically and is on the disk when the call returns. An error, a full disk
// or a crash leaves the old file whole.
//
// A crash can leave a hidden draft beside the file, which the next SaveFile to that path removes.
// On Linux's local file systems that takes a crash in the instant before the replacement.
func (ix *Index) SaveFile(ctx context.Context, path string) error {
	return ix.inner().SaveFile(ctx, path)
}

// LoadIndex reads what [Index.Save] wrote into memory, and no byte more. m is the metric that the
// index was made with; it may be nil for a built-in one. A truncated or altered file gives an error
// wrapping highdim.ErrDamaged.
func LoadIndex(ctx context.Context, m similarity.Metric, r io.Reader) (*Index, error) {
	return wrap(openerFor(m).Load(ctx, r))
}

// OpenIndex is [LoadIndex] for a file that is mapped into memory, verified, and searched where it
// lies. The index takes almost no heap, and may be larger than the memory. Changes go to the heap
// and leave the file alone. Call [Index.Close] to release the file.
//
// A segment with many removed rows is copied to the heap without them, but only while the rows
// there stay within half of GOMEMLIMIT. Saving and opening again empties the heap.
//
// Replacing the file, as [Index.SaveFile] does, is safe. If it is cut short while open, calls give
// an error wrapping highdim.ErrDamaged. Do not write into it.
//
// The file is read into memory instead on Windows and WebAssembly, and if it has format version 1.
func OpenIndex(
	ctx context.Context, m similarity.Metric, path string, opts ...OpenOption,
) (*Index, error) {
	opener := openerFor(m)
	for _, opt := range opts {
		opener.SkipVerification = opener.SkipVerification || opt.skipVerification
	}
	return wrap(opener.Open(ctx, path))
}

// OpenOption adjusts [OpenIndex].
type OpenOption struct{ skipVerification bool }

// WithoutVerification makes [OpenIndex] check only what keeps searches within the file, and neither
// the checksums nor the rows' values. Dense rows are then not read until a search needs them. A
// damaged file can give wrong answers.
func WithoutVerification() OpenOption { return OpenOption{skipVerification: true} }

// openerFor returns an opener of plain and partitioned files or, where package lsh has wrapped the
// metric with its scheme, of hashing ones.
func openerFor(m similarity.Metric) index.Opener {
	if hashing, ok := m.(scan.MetricWithScheme); ok {
		return index.Opener{Metric: hashing.Metric, Scheme: hashing.Scheme}
	}
	return index.Opener{Metric: m, Scheme: partition.Opening}
}
