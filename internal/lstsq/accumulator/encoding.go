package accumulator

// The format is documented at sketch.Accumulator.MarshalBinary.

import (
	"bytes"
	"context"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/lstsq/triangle"
)

const (
	magic = "HDLS"

	// Version 2 adds the weights' logarithm, so it is written only if there were weights.
	plainVersion, weightedVersion = 1, 2

	flagStarted  = 1 // the width is fixed, even if no row has a positive weight
	flagWeighted = 2 // some rows came with weights
)

// header follows the magic string.
type header struct {
	Version, Flags uint16
	Cols, Rows     uint64
}

// savedParts returns the parts of a triangle that are saved, in their order.
// It leaves out the shift of the ones, which is 0, and the zeros below the diagonal.
func savedParts(t *triangle.Triangle) [][]float64 {
	parts := [][]float64{t.Shift[1:]}
	for i := range t.R.Rows {
		parts = append(parts, t.R.Row(i)[i:])
	}
	return append(parts, t.Tail)
}

// Marshal returns the saved form.
//
// It holds one triangle and no waiting rows, so its size does not depend on how many rows there
// were.
func (a *Accumulator) Marshal() ([]byte, error) {
	ctx := context.Background()
	t, err := a.total(ctx)
	if err != nil {
		return nil, err
	}
	h := header{Version: plainVersion, Cols: uint64(a.cols), Rows: uint64(t.Rows)}
	if a.started {
		h.Flags |= flagStarted
	}
	if a.weighted {
		h.Flags |= flagWeighted
		h.Version = weightedVersion
	}
	var data bytes.Buffer
	w := format.NewWriter(ctx, &data)
	w.Bytes([]byte(magic))
	format.WriteFixed(w, h)
	if a.weighted {
		format.WriteFixed(w, a.logWeight)
	}
	if t.Rows > 0 {
		for _, part := range savedParts(&t) {
			format.WriteArray(w, part)
		}
	}
	err = w.Close()
	return data.Bytes(), err
}

// Unmarshal replaces a by a saved accumulator.
//
// a changes only once the checksum has been verified. A right checksum proves nothing about the
// values, so they are checked too.
func (a *Accumulator) Unmarshal(data []byte) error {
	ctx := context.Background()
	unread := bytes.NewReader(data)
	r, err := format.NewReader(ctx, unread, "accumulator")
	if err != nil {
		return err
	}
	if err := r.Expect(magic); err != nil {
		return err
	}
	h, err := format.ReadFixed[header](r)
	if err != nil {
		return err
	}
	// Once the sizes fit the data, nothing is allocated that the data do not back.
	if err := h.check(unread.Len()); err != nil {
		return err
	}
	loaded := Accumulator{
		started: h.Flags&flagStarted != 0, cols: int(h.Cols), weighted: h.Flags&flagWeighted != 0,
	}
	if h.Version == weightedVersion {
		loaded.logWeight, err = format.ReadFixed[float64](r)
		if err != nil {
			return err
		}
	} else if loaded.weighted {
		// Version 1 did not keep it, so the likelihood is unknown.
		loaded.logWeight = math.NaN()
	}
	// The saved triangle goes in as one leaf, and no rows wait.
	if h.Rows > 0 {
		t, err := loaded.readTriangle(r, int64(h.Rows))
		if err != nil {
			return err
		}
		if err := loaded.done.Push(ctx, &t); err != nil {
			return err
		}
	}
	if err := r.Close(); err != nil {
		return err
	}
	*a = loaded
	return nil
}

// check refuses a header that is impossible, or does not fit the number of bytes after it.
//
// The limits on Cols and Rows keep the arithmetic here, and later sums of rows, from
// overflowing.
func (h header) check(bytesLeft int) error {
	const checksumBytes = 4
	if h.Version < plainVersion || h.Version > weightedVersion {
		return errs.Damagedf("the saved accumulator has version %d, and this library reads up to %d",
			h.Version, weightedVersion)
	}
	// An accumulator whose width is not fixed has had no rows.
	inRange := h.Flags <= flagStarted|flagWeighted && h.Cols <= 1<<28 && h.Rows <= 1<<62
	empty := h.Cols == 0 && h.Rows == 0
	if !inRange || h.Flags&flagStarted == 0 && !empty {
		return errs.Damagedf("the saved accumulator has an impossible header")
	}
	values := uint64(0)
	if h.Rows > 0 {
		values = h.Cols + 1 + (h.Cols+2)*(h.Cols+3)/2 // the shifts and the triangle
	}
	if h.Version == weightedVersion {
		values++
	}
	if want := 8*values + checksumBytes; uint64(bytesLeft) != want {
		return errs.Damagedf("the saved accumulator has %d bytes after its header, not %d",
			bytesLeft, want)
	}
	return nil
}

// readTriangle reads the triangle of so many rows of a's width.
func (a *Accumulator) readTriangle(r *format.Reader, rows int64) (triangle.Triangle, error) {
	if err := a.checkWidth("", a.cols); err != nil {
		return triangle.Triangle{}, err
	}
	// The predictors are the ones and x's columns, and there is one target.
	t := triangle.New(a.cols+1, 1)
	t.Shift = make([]float64, t.R.Cols)
	t.Rows = rows
	for _, part := range savedParts(&t) {
		if err := format.ReadInto(r, part); err != nil {
			return t, err
		}
	}
	if !plausible(&t) {
		return t, errs.Damagedf("the saved accumulator does not hold a triangular factor")
	}
	return t, nil
}

// plausible reports whether t has the signs that reflections leave, and a positive weight.
func plausible(t *triangle.Triangle) bool {
	for i := range t.R.Rows {
		if t.R.Row(i)[i] < 0 {
			return false
		}
	}
	return t.Finite() && problem.Finite(t.Shift) && t.R.Data[0] > 0 && t.Tail[0] >= 0
}
