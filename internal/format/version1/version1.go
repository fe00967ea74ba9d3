// Package version1 reads saved indexes of format version 1, which hold rows and no search
// structures. docs/formats.md describes the format. Nothing writes it any more.
//
// A file is one framed stream: the header, the settings, the IDs, for sparse rows their numbers of
// entries and their columns, and the values. Each array covers all the rows, so the reader first
// plans the segments and then deals each array out among them.
package version1

import (
	"context"
	"io"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/store"
)

// Magic starts a file.
const Magic = "highdim index\n"

// header starts the framed stream.
type header struct {
	Version       uint16
	Kind          metric.Kind
	Form          matrix.Form
	SettingsSize  uint32
	MinCols, Cols uint64
	Rows          uint64
	NextID        uint64
}

// maxSettings bounds the bytes that a header can make Read allocate for the settings.
const maxSettings = 1 << 16

// File is the content of a file.
type File struct {
	Empty    *store.Snapshot // the store without its rows
	Filled   store.Change    // which adds them
	Settings []byte          // of a hashing index; empty for an exact one
}

// Read reads and checks a file, and no byte more. It cuts the rows into segments of about
// segmentBytes.
func Read(ctx context.Context, r io.Reader, segmentBytes int) (*File, error) {
	in, err := format.NewFramedReader(ctx, r, "index", Magic)
	if err != nil {
		return nil, err
	}
	h, err := format.ReadFixed[header](in)
	if err != nil {
		return nil, err
	}
	if h.Version != 1 || h.SettingsSize > maxSettings || h.Rows > h.NextID {
		return nil, errs.Damagedf("the saved index's header contradicts itself")
	}
	file := &File{Settings: make([]byte, h.SettingsSize)}
	stored := store.Header{
		Kind: h.Kind, Form: h.Form, MinCols: h.MinCols, Cols: h.Cols, NextID: h.NextID,
	}
	if file.Empty, err = stored.Empty(); err != nil {
		return nil, err
	}
	if err := in.Bytes(file.Settings); err != nil {
		return nil, err
	}
	segments, err := readRows(in, file.Empty, int(min(h.Rows, math.MaxInt)), segmentBytes)
	if err != nil {
		return nil, err
	}
	if err := in.Close(); err != nil {
		return nil, err
	}

	// The stream has ended well. What remains is to check that its rows make a store.
	filled := *file.Empty
	file.Filled.Rows = &filled
	for _, seg := range segments {
		if err := filled.Adopt(seg); err != nil {
			return nil, err
		}
		if seg.Sizes, err = filled.Measure(ctx, &seg.Rows); err != nil {
			return nil, err
		}
		file.Filled.Built = append(file.Filled.Built, store.Built{Segment: seg})
		file.Filled.Bytes += int64(seg.Bytes(0, seg.Len()))
	}
	return file, nil
}

// readRows reads the IDs and the rows, which the file holds as one array for each field.
func readRows(
	in *format.Reader, empty *store.Snapshot, n, segmentBytes int,
) ([]*store.Segment, error) {
	ids, err := format.ReadArray[int](in, n)
	if err != nil {
		return nil, err
	}
	// Adopt checks the order within a segment, and only this loop checks it between them.
	for i := 1; i < n; i++ {
		if ids[i] <= ids[i-1] {
			return nil, errs.Damagedf("ID %d of the saved index is out of order", ids[i])
		}
	}
	all := &store.Segment{IDs: ids}
	all.Rows = matrix.Matrix{Rows: n, Cols: empty.Cols, Form: empty.Form, Stride: empty.Cols}
	if empty.Form == matrix.Sparse {
		if all.Rows.Ptr, err = readOffsets(in, n); err != nil {
			return nil, err
		}
	}
	// The rows' bytes are counted in an int.
	if float64(n)*float64(empty.Cols) > math.MaxInt/16 && empty.Form != matrix.Sparse {
		return nil, errs.TooLargef("%d rows of %d columns are past this platform's limits", n, empty.Cols)
	}
	if err := empty.Fits(n, float64(all.Rows.Entries())); err != nil {
		return nil, err
	}

	segments := all.Shapes(segmentBytes)
	if empty.Form == matrix.Sparse {
		for _, seg := range segments {
			if seg.Rows.Ind, err = format.ReadArray[int](in, seg.Rows.Entries()); err != nil {
				return nil, err
			}
		}
	}
	for _, seg := range segments {
		if m := &seg.Rows; m.Form == matrix.Dense32 {
			m.Val32, err = format.ReadArray[float32](in, m.Entries())
		} else {
			m.Val, err = format.ReadArray[float64](in, m.Entries())
		}
		if err != nil {
			return nil, err
		}
	}
	return segments, nil
}

// readOffsets reads the number of entries in each of n rows, and returns their running sums.
func readOffsets(in *format.Reader, n int) ([]int, error) {
	counts, err := format.ReadArray[int](in, n)
	if err != nil {
		return nil, err
	}
	ptr := make([]int, n+1)
	for i, count := range counts {
		// The bound keeps the sums, and the bytes of so many entries, within an int.
		if count < 0 || count > math.MaxInt/32-ptr[i] {
			return nil, errs.Damagedf("row %d of the saved index has %d entries", i, count)
		}
		ptr[i+1] = ptr[i] + count
	}
	return ptr, nil
}
