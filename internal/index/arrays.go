package index

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/memory"
)

// word is a type of which a saved index holds arrays. An int is saved as 64 bits.
type word interface{ int | float32 | float64 }

// savedSize returns the bytes that a T is saved in, and whether its memory is just those.
func savedSize[T word]() (size int, same bool) {
	size = 8
	if _, ok := any(T(0)).(float32); ok {
		size = 4
	}
	return size, size == int(unsafe.Sizeof(T(0))) && binary.NativeEndian.Uint16([]byte{1, 0}) == 1
}

func writeArray[T word](f *frameWriter, values []T) {
	if _, same := savedSize[T](); same {
		f.write(memory.Bytes(values))
		return
	}
	var buf []byte
	for part := range slices.Chunk(values, 1<<12) {
		if ints, ok := any(part).([]int); ok {
			buf = buf[:0]
			for _, v := range ints {
				buf = le.AppendUint64(buf, uint64(v))
			}
		} else {
			buf, _ = binary.Append(buf[:0], le, part) // floats have a fixed size
		}
		f.write(buf)
	}
}

// readArray reads n values. It allocates at most sixteen times what it has really read
// or a megabyte, whatever n claims. An int that is out of range becomes negative.
func readArray[T word](f *frameReader, n int) ([]T, error) {
	size, same := savedSize[T]()
	var out []T
	for len(out) < n {
		room := n
		for room > max(16*len(out), 1<<20/size) {
			room = (room-1)/16 + 1
		}
		if err := memory.Fits("the index", room, size); err != nil {
			return nil, err
		}
		done := len(out)
		out = append(memory.Make[T](room)[:0], out...)[:room]
		if same {
			if err := readFull(f, memory.Bytes(out[done:])); err != nil {
				return nil, err
			}
		} else if err := decodeArray(f, out[done:], size); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func decodeArray[T word](f *frameReader, values []T, size int) error {
	var buf []byte
	for part := range slices.Chunk(values, 1<<12) {
		if err := readFull(f, memory.Sized(&buf, len(part)*size)); err != nil {
			return err
		}
		ints, ok := any(part).([]int)
		for i := range ints {
			v := le.Uint64(buf[8*i:])
			ints[i] = int(v) | -kernel.OneIf(v > math.MaxInt)
		}
		if !ok {
			_, _ = binary.Decode(buf, le, part) // buf is long enough
		}
	}
	return nil
}
