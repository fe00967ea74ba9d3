package index

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/metric"
	"github.com/highdim-go/highdim/internal/parallel"
)

// docs/formats.md describes the format.
const (
	magic         = "highdim index\n"
	formatVersion = 1
)

// header starts the framed stream.
type header struct {
	Version      uint16
	Kind         metric.Kind
	Form         matrix.Form
	SettingsSize uint32
	MinCols      uint64
	Cols         uint64
	Rows         uint64
	NextID       uint64
}

// Save writes the store's rows and settings. Search structures are left out, so
// the format does not depend on them.
func (s *Store) Save(ctx context.Context, w io.Writer) (err error) {
	if w == nil {
		return errs.Inputf("the writer is nil")
	}
	snap := s.Snapshot()
	var settings []byte
	if snap.Hasher != nil {
		if settings, err = snap.Hasher.MarshalBinary(); err != nil {
			return err
		}
	}
	f := &frameWriter{ctx: ctx, w: w}
	f.waiting, err = binary.Append(nil, le, header{
		formatVersion, snap.Kind, snap.Form, uint32(len(settings)),
		uint64(snap.MinCols), uint64(snap.cols), uint64(snap.live), snap.nextID,
	})
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		_, err = io.WriteString(w, magic)
	}
	if err != nil {
		return err
	}
	f.write(settings)
	sections := []func(*frameWriter, *run){writeIDs, writeValues}
	if snap.Form == matrix.Sparse {
		sections = []func(*frameWriter, *run){writeIDs, writeCounts, writeColumns, writeValues}
	}
	runs := liveRuns(snap.Segments, snap.version)
	_, meter := parallel.Track(ctx, len(sections))
	for _, section := range sections {
		for i := range runs {
			if section(f, &runs[i]); f.err != nil {
				return f.err
			}
		}
		meter.Add(1)
	}
	return f.close()
}

func writeIDs(f *frameWriter, r *run) { writeArray(f, r.seg.IDs[r.lo:r.hi]) }

func writeCounts(f *frameWriter, r *run) {
	counts, ptr := make([]int, r.hi-r.lo), r.seg.Rows.Ptr[r.lo:]
	for i := range counts {
		counts[i] = ptr[i+1] - ptr[i]
	}
	writeArray(f, counts)
}

func writeColumns(f *frameWriter, r *run) {
	m := &r.seg.Rows
	writeArray(f, m.Ind[m.Ptr[r.lo]:m.Ptr[r.hi]])
}

func writeValues(f *frameWriter, r *run) {
	switch m := &r.seg.Rows; m.Form {
	case matrix.Sparse:
		writeArray(f, m.Val[m.Ptr[r.lo]:m.Ptr[r.hi]])
	case matrix.Dense32:
		writeArray(f, m.Val32[r.lo*m.Cols:r.hi*m.Cols])
	default:
		writeArray(f, m.Val[r.lo*m.Cols:r.hi*m.Cols])
	}
}
