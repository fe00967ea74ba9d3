package format

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/highdim-go/highdim/internal/memory"
)

// WriteFixed writes a number, or a struct of numbers, of fixed size.
func WriteFixed[T any](w *Writer, v T) {
	data, err := binary.Append(nil, binary.LittleEndian, v)
	if w.err == nil {
		w.err = err
	}
	w.Bytes(data)
}

// ReadFixed reads what [WriteFixed] wrote.
func ReadFixed[T any](r *Reader) (T, error) {
	var v T
	data := make([]byte, binary.Size(v))
	if err := r.Bytes(data); err != nil {
		return v, err
	}
	_, err := binary.Decode(data, binary.LittleEndian, &v)
	return v, err
}

// Word is a type of which a stream holds arrays. An int is saved as 64 bits.
type Word interface {
	byte | int8 | int16 | uint16 | int32 | uint32 | int | int64 | uint64 | float32 | float64
}

// convertedRun is how many values are converted at a time where memory and file differ.
const convertedRun = 1 << 12

// savedSize returns the bytes that a T is saved in, and whether its memory is just those.
func savedSize[T Word]() (size int, native bool) {
	inMemory := int(unsafe.Sizeof(T(0)))
	size = inMemory
	if _, isInt := any(T(0)).(int); isInt {
		size = 8
	}
	littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	return size, size == inMemory && littleEndian
}

// WriteArray writes values, without their number.
func WriteArray[T Word](w *Writer, values []T) {
	if _, native := savedSize[T](); native {
		w.Bytes(memory.Bytes(values))
		return
	}
	for run := range slices.Chunk(values, convertedRun) {
		ints, isInt := any(run).([]int)
		if !isInt {
			WriteFixed(w, run)
			continue
		}
		// Package binary refuses an int, which has no fixed size.
		wide := make([]int64, len(ints))
		for i, v := range ints {
			wide[i] = int64(v)
		}
		WriteFixed(w, wide)
	}
}

// ReadArray reads n values. Whatever n claims, it allocates at most a megabyte or sixteen
// times what it has really read, and never more than the memory limit.
func ReadArray[T Word](r *Reader, n int) ([]T, error) {
	const growth = 16
	const trustedBytes = 1 << 20 // may be allocated before any has arrived
	size, _ := savedSize[T]()
	var out []T
	for len(out) < n {
		// Going down n, n/16, n/256, ..., the next room is the first that can be trusted, or else the
		// last that is more than has been read. So the last step copies only a sixteenth of the result.
		room := n
		for room > trustedBytes/size && (room-1)/growth >= len(out) {
			room = (room-1)/growth + 1
		}
		if err := memory.Fits("the "+r.what, room, size); err != nil {
			return nil, err
		}
		grown := memory.Make[T](room)
		done := copy(grown, out)
		out = grown
		if err := ReadInto(r, out[done:]); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// ReadInto fills values. An int that this platform cannot hold becomes -1.
func ReadInto[T Word](r *Reader, values []T) error {
	size, native := savedSize[T]()
	if native {
		return r.Bytes(memory.Bytes(values))
	}
	// Otherwise the bytes are read a run at a time, and converted.
	var buf []byte
	for run := range slices.Chunk(values, convertedRun) {
		if err := r.Bytes(memory.Sized(&buf, len(run)*size)); err != nil {
			return err
		}
		if ints, isInt := any(run).([]int); isInt {
			narrowInts(ints, buf)
		} else if _, err := binary.Decode(buf, binary.LittleEndian, run); err != nil {
			return err
		}
	}
	return nil
}

// narrowInts sets ints to the 64-bit values in data.
func narrowInts(ints []int, data []byte) {
	for i := range ints {
		v := int64(binary.LittleEndian.Uint64(data[8*i:]))
		if v < math.MinInt || v > math.MaxInt {
			v = -1
		}
		ints[i] = int(v)
	}
}
