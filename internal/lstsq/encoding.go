package lstsq

// The format is documented at sketch.Accumulator.MarshalBinary.

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
)

const (
	formatVersion = 1

	flagStarted  = 1
	flagWeighted = 2
)

var (
	formatMagic = [4]byte{'H', 'D', 'L', 'S'}
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	byteOrder   = binary.LittleEndian
)

type header struct {
	Magic          [4]byte
	Version, Flags uint16
	Cols, Rows     uint64
}

// stored returns the parts of a triangle that are saved, in their order.
func (t *triangle) stored() [][]float64 {
	parts := [][]float64{t.shift[1:]}
	for i := range t.r.Rows {
		parts = append(parts, t.r.Row(i)[i:])
	}
	return append(parts, t.tail)
}

// Marshal returns the saved form.
func (a *Accumulator) Marshal() ([]byte, error) {
	t, err := a.total(context.Background())
	if err != nil {
		return nil, err
	}
	h := header{formatMagic, formatVersion, 0, uint64(a.cols), uint64(t.rows)}
	if a.started {
		h.Flags |= flagStarted
	}
	if a.weighted {
		h.Flags |= flagWeighted
	}
	data, err := binary.Append(nil, byteOrder, h)
	if t.rows > 0 {
		for _, part := range t.stored() {
			for _, v := range part {
				data = byteOrder.AppendUint64(data, math.Float64bits(v))
			}
		}
	}
	return byteOrder.AppendUint32(data, crc32.Checksum(data, castagnoli)), err
}

func damaged(format string, args ...any) error {
	return errs.Damagedf("accumulator: "+format, args...)
}

// Unmarshal replaces a by a saved accumulator.
func (a *Accumulator) Unmarshal(data []byte) error {
	h, body, err := readHeader(data)
	if err != nil {
		return err
	}
	loaded := Accumulator{started: h.Flags&flagStarted != 0, cols: int(h.Cols), weighted: h.Flags&flagWeighted != 0}
	if h.Rows > 0 {
		if err := loaded.checkWidth("", loaded.cols); err != nil {
			return err
		}
		t := newTriangle(loaded.cols+1, 1)
		t.shift, t.rows = make([]float64, t.r.Cols), int64(h.Rows)
		for _, part := range t.stored() {
			for j := range part {
				part[j], body = math.Float64frombits(byteOrder.Uint64(body)), body[8:]
			}
		}
		if !t.plausible() {
			return damaged("its values are not those of a triangular factor")
		}
		loaded.done.levels[0], loaded.done.merges[0] = t, 1
	}
	*a = loaded
	return nil
}

// readHeader checks all but the values, and returns their bytes.
func readHeader(data []byte) (h header, body []byte, err error) {
	size, err := binary.Decode(data, byteOrder, &h)
	end := len(data) - crc32.Size
	switch {
	case err != nil || end < size:
		return h, nil, damaged("%d bytes are too few", len(data))
	case h.Magic != formatMagic:
		return h, nil, damaged("the data is of another kind")
	case h.Version != formatVersion:
		return h, nil, damaged("version %d is unknown; this library reads version %d", h.Version, formatVersion)
	case crc32.Checksum(data[:end], castagnoli) != byteOrder.Uint32(data[end:]):
		return h, nil, damaged("the checksum does not match")
	case h.Flags > flagStarted|flagWeighted || h.Cols > 1<<28 || h.Rows > 1<<62 || h.Flags&flagStarted == 0 && h.Cols|h.Rows != 0:
		return h, nil, damaged("the header is impossible")
	}
	values := uint64(0)
	if h.Rows > 0 {
		values = h.Cols + 1 + (h.Cols+2)*(h.Cols+3)/2
	}
	if uint64(end-size) != 8*values {
		return h, nil, damaged("%d bytes of values do not fit %d columns", end-size, h.Cols)
	}
	return h, data[size:end], nil
}

func (t *triangle) plausible() bool {
	for i := range t.r.Rows {
		if t.r.Row(i)[i] < 0 {
			return false
		}
	}
	return t.finite() && finite(t.shift) && t.r.Data[0] > 0 && t.tail[0] >= 0
}
