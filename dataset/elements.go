package dataset

import (
	"context"
	"io"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// element is a type that arrays are read into.
type element interface{ float32 | float64 | int }

// readValues reads a's elements as T.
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
		values, err := readAs[T, uint16](ctx, a)
		for k, v := range values {
			values[k] = T(fromHalf(uint16(v)))
		}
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
	return nil, errs.Inputf("the array's type, %c%d, is not a float of up to 64 bits, an integer or a boolean", a.kind, a.size)
}

// stored is a type that arrays hold.
type stored interface {
	element | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// readAs reads elements stored as S. Memory grows with the bytes that arrive,
// not with what the header claims.
func readAs[T element, S stored](ctx context.Context, a *array) ([]T, error) {
	step, size := blockBytes/a.size, int64(a.count)*int64(a.size)
	file := sectionOf(a.r)
	if file != nil && file.Size() < size {
		return nil, errs.Damagedf("the array needs %d bytes and the file has %d", size, file.Size())
	}
	if err := memory.Fits("the array", a.count, int(unsafe.Sizeof(T(0)))); err != nil {
		return nil, err
	}
	if file != nil {
		out, blocks := memory.Make[T](a.count), make([][]S, parallel.Workers(ctx))
		err := parallel.Blocks(ctx, a.count, step, func(worker, lo, hi int) error {
			return readBlock(a, io.NewSectionReader(file, int64(lo)*int64(a.size), size), out[:hi], lo, &blocks[worker])
		})
		if err == nil {
			_, err = a.r.(io.Seeker).Seek(size, io.SeekCurrent)
		}
		return out, err
	}
	out := memory.Make[T](int(min(int64(a.count), max(int64(step), a.known/int64(a.size)))))[:0]
	var block []S
	for lo := 0; lo < a.count; lo = len(out) {
		hi := lo + min(step, a.count-lo)
		if hi > cap(out) {
			out = append(memory.Make[T](int(min(int64(a.count), 8*int64(cap(out)))))[:0], out...)
		}
		out = out[:hi]
		if err := firstError(ctx.Err(), readBlock(a, a.r, out, lo, &block)); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// readBlock fills out[from:] from r, through *block if S is not T.
func readBlock[T element, S stored](a *array, r io.Reader, out []T, from int, block *[]S) error {
	dst := out[from:]
	src, same := any(dst).([]S)
	if !same {
		src = memory.Sized(block, len(dst))
	}
	raw := memory.Bytes(src)
	if _, err := io.ReadFull(r, raw); err != nil {
		return damaged(err)
	}
	a.meter.Add(len(dst))
	if a.swapped {
		reverseEach(raw, a.size)
	}
	if same {
		if !isFinite(dst) { // tested now, while the block is in the cache
			a.suspect.Store(true)
		}
		return nil
	}
	if k := convert(dst, src, a.size == 8 && a.kind != 'f'); k >= 0 {
		return errs.Inputf("element %d, %v, is too large to be held exactly", from+k, src[k])
	}
	return nil
}

// isFinite reports whether a block of floats holds no NaN or Inf.
func isFinite[T element](block []T) bool {
	m := matrix.Matrix{Rows: 1, Cols: len(block), Stride: len(block)}
	switch values := any(block).(type) {
	case []float64:
		m.Val = values
	case []float32:
		m.Form, m.Val32 = matrix.Dense32, values
	default:
		return true
	}
	return m.CheckFinite(context.Background(), "") == nil
}

// convert copies src to dst. If checked, it returns the position of the first
// value that this changes; otherwise, or if there is none, -1.
func convert[T element, S stored](dst []T, src []S, checked bool) int {
	for k, v := range src {
		dst[k] = T(v)
	}
	for k := 0; checked && k < len(src); k++ {
		if v := src[k]; S(dst[k]) != v || float64(v) >= 1<<63 {
			return k
		}
	}
	return -1
}

func reverseEach(raw []byte, size int) {
	for element := range slices.Chunk(raw, size) {
		slices.Reverse(element)
	}
}

// fromHalf widens an IEEE 754 half-precision number.
func fromHalf(h uint16) float32 {
	sign, rest := uint32(h>>15)<<31, uint32(h&0x7fff)<<13
	if h&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // the difference of the exponents' biases
}
