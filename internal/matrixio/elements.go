package matrixio

import (
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// Elements are read a block at a time. Where the stored type is the result's, the bytes go straight
// into the result, and the cost is that of the system's copy and of clearing the memory first, as
// Go does for every allocation. Any other type passes through a buffer of one block.

// blockBytes are read at a time, and are converted and checked while they are in the cache.
// Tune with BenchmarkMatrixFiles in dataset.
const blockBytes = 1 << 17

// element is a type that arrays are read into.
type element interface{ float32 | float64 | int }

// stored is a type that arrays hold.
type stored interface {
	element | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// readValues reads a's elements as T. The caller has checked that they fit in memory.
func readValues[T element](ctx context.Context, a *array) ([]T, error) {
	if a.kind == 'c' {
		return nil, errComplex
	}
	switch string(a.kind) + strconv.Itoa(a.size) {
	case "f8":
		return readAs[T, float64](ctx, a)
	case "f4":
		return readAs[T, float32](ctx, a)
	case "f2":
		// Go has no such type. The bits are read as integers, which T holds exactly, and then
		// decoded.
		values, err := readAs[T, uint16](ctx, a)
		for k, v := range values {
			values[k] = T(fromHalf(uint16(v)))
		}
		a.suspect.Store(true) // the blocks held only bits
		return values, err
	case "i8":
		return readAs[T, int64](ctx, a)
	case "i4":
		return readAs[T, int32](ctx, a)
	case "i2":
		return readAs[T, int16](ctx, a)
	case "i1":
		return readAs[T, int8](ctx, a)
	case "u8":
		return readAs[T, uint64](ctx, a)
	case "u4":
		return readAs[T, uint32](ctx, a)
	case "u2":
		return readAs[T, uint16](ctx, a)
	case "u1", "b1":
		return readAs[T, uint8](ctx, a)
	}
	return nil, errs.Inputf("the array's type, %c%d, is not a float of up to 64 bits, "+
		"an integer or a boolean", a.kind, a.size)
}

// readAs reads elements stored as S: from a file on all workers, from a stream in order.
func readAs[T element, S stored](ctx context.Context, a *array) ([]T, error) {
	file, ok := input.Section(a.r)
	if !ok {
		return readStream[T, S](ctx, a)
	}
	size := int64(a.count) * int64(a.size)
	if file.Size() < size {
		return nil, errs.Damagedf("the array needs %d bytes and the file has %d", size, file.Size())
	}
	// The file bears the header out, so the whole result can be allocated.
	out := memory.Make[T](a.count)
	ctx, workers := parallel.Pin(ctx)
	buffers := make([][]S, workers)
	err := parallel.Blocks(ctx, a.count, blockBytes/a.size, func(worker, lo, hi int) error {
		block := io.NewSectionReader(file, int64(lo)*int64(a.size), size)
		return readBlock(a, block, out[lo:hi], lo, &buffers[worker])
	})
	if err != nil {
		return nil, err
	}
	// Arrays may follow one another in a file, so r is left after this one.
	_, err = a.r.(io.Seeker).Seek(size, io.SeekCurrent)
	return out, err
}

// readStream reads elements in order. Past the size that a.known vouches for, it allocates about
// growth times what has arrived at most, whatever the header claims.
func readStream[T element, S stored](ctx context.Context, a *array) ([]T, error) {
	const growth = 8
	step := blockBytes / a.size
	trusted := max(int64(step), a.known/int64(a.size))
	var out []T
	var buffer []S
	for lo := 0; lo < a.count; lo = len(out) {
		hi := lo + min(step, a.count-lo)
		if hi > cap(out) {
			// Dividing down from the count makes the last step copy only an eighth of the result.
			room := a.count
			for int64(room) > trusted && room/growth >= hi {
				room /= growth
			}
			out = append(memory.Make[T](room)[:0], out...)
		}
		out = out[:hi]
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := readBlock(a, a.r, out[lo:], lo, &buffer); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// readBlock fills dst, which starts at the given element, from r: through *buffer if S is not T.
func readBlock[T element, S stored](a *array, r io.Reader, dst []T, from int, buffer *[]S) error {
	// The assertion holds only if S and T are one type.
	src, same := any(dst).([]S)
	if !same {
		src = memory.Sized(buffer, len(dst))
	}
	raw := memory.Bytes(src)
	if _, err := io.ReadFull(r, raw); err != nil {
		return input.Damaged(err)
	}
	a.meter.Add(len(dst))
	if a.swapped {
		for element := range slices.Chunk(raw, a.size) {
			slices.Reverse(element)
		}
	}
	if same {
		// A bad value is only noted. Its row and column are known once the array is in C's order.
		if !isFinite(dst) {
			a.suspect.Store(true)
		}
		return nil
	}
	for k, v := range src {
		dst[k] = T(v)
	}
	// Only integers of 64 bits can have been rounded.
	if a.size < 8 || a.kind == 'f' {
		return nil
	}
	// Converting 2⁶³ or more back is not defined, so such a value is refused outright.
	for k, v := range src {
		if S(dst[k]) != v || float64(v) >= 1<<63 {
			return errs.Inputf("element %d, %v, is too large to be held exactly", from+k, v)
		}
	}
	return nil
}

// isFinite reports whether a block holds no NaN or Inf. As a matrix of one row, it is checked by
// vector code.
func isFinite[T element](block []T) bool {
	m := matrix.Matrix{Rows: 1, Cols: len(block), Stride: len(block)}
	switch values := any(block).(type) {
	case []float64:
		m.Val = values
	case []float32:
		m.Form = matrix.Dense32
		m.Val32 = values
	default:
		return true
	}
	return m.CheckFinite(context.Background(), "") == nil
}

// fromHalf widens an IEEE 754 half-precision number: a sign, 5 bits of exponent and 10 of fraction.
// The last two move up together to where a float32 has them. A product then corrects the exponent,
// which is right for subnormal numbers too.
func fromHalf(h uint16) float32 {
	sign := uint32(h>>15) << 31
	rest := uint32(h&0x7fff) << 13
	if h&0x7c00 == 0x7c00 { // Inf or NaN
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // the exponents' biases are 127 and 15
}
