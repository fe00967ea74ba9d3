package index

import (
	"context"
	"encoding/binary"
	"io"
	"math"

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
		return matrix.Errorf("the writer is nil")
	}
	snap := s.Snapshot()
	var settings []byte
	if snap.Hasher != nil {
		if settings, err = snap.Hasher.MarshalBinary(); err != nil {
			return err
		}
	}
	f := &frameWriter{ctx: ctx, w: w}
	f.buf, err = binary.Append(nil, le, header{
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
	f.buf = append(f.buf, settings...)
	rows := liveRows(snap.Segments, snap.version)
	sections := []func([]byte, ref) []byte{appendID, appendValues}
	if snap.Form == matrix.Sparse {
		sections = []func([]byte, ref) []byte{appendID, appendCount, appendColumns, appendValues}
	}
	_, meter := parallel.Track(ctx, len(sections))
	for _, section := range sections {
		for _, r := range rows {
			f.buf = section(f.buf, r)
			if f.spill(); f.err != nil {
				return f.err
			}
		}
		meter.Add(1)
	}
	return f.close()
}

func appendID(buf []byte, r ref) []byte { return le.AppendUint64(buf, uint64(r.id())) }

func appendCount(buf []byte, r ref) []byte {
	return le.AppendUint64(buf, uint64(len(r.seg.Rows.Row(r.slot, nil).Ind)))
}

func appendColumns(buf []byte, r ref) []byte {
	for _, j := range r.seg.Rows.Row(r.slot, nil).Ind {
		buf = le.AppendUint64(buf, uint64(j))
	}
	return buf
}

func appendValues(buf []byte, r ref) []byte {
	if m := &r.seg.Rows; m.Form == matrix.Dense32 {
		for _, v := range m.Val32[r.slot*m.Stride:][:m.Cols] {
			buf = le.AppendUint32(buf, math.Float32bits(v))
		}
		return buf
	}
	for _, v := range r.seg.Rows.Row(r.slot, nil).Val {
		buf = le.AppendUint64(buf, math.Float64bits(v))
	}
	return buf
}
