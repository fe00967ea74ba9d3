package kernel

import (
	"math"
	"math/bits"
)

// RoundShorts sets dst[j] to factor·x[j], rounded to an integer that must fit. It
// pads dst with zeros to a multiple of Lanes.
func RoundShorts(dst []int16, x []float64, factor float64) {
	roundShorts(dst[:RoundUp(len(x), Lanes)], x, factor)
}

func roundShortsGo(dst []int16, x []float64, factor float64) {
	for j, v := range x {
		dst[j] = int16(math.RoundToEven(factor * v))
	}
	clear(dst[len(x):])
}

// SignRows is the number of rows that Signs multiplies at once.
const SignRows = 6

// Signs multiplies rows of an even length, stride, by 64 planes in wrapping 32-bit
// arithmetic, and sets bit p of dst[i·step] if row i's product with plane p is
// negative. planes holds two entries of each plane in turn.
func Signs(dst []uint64, step int, rows []int16, stride int, planes []int16) {
	var out [SignRows]uint64
	planes = planes[:64*stride]
	n := len(rows) / stride
	for i := 0; i < n; {
		height := 1
		if n-i >= SignRows {
			height = SignRows
			signTile(&out, rows[i*stride:], stride, planes)
		} else {
			signRow(&out, rows[i*stride:], stride, planes)
		}
		for _, word := range out[:height] {
			dst[i*step] = word
			i++
		}
	}
}

// signTileGo goes backwards, as each row's result arrives in out[0].
func signTileGo(out *[SignRows]uint64, rows []int16, stride int, planes []int16) {
	for r := SignRows - 1; r >= 0; r-- {
		signRowGo(out, rows[r*stride:], stride, planes)
		out[r] = out[0]
	}
}

// signRowGo sets out[0] to the signs of one row.
func signRowGo(out *[SignRows]uint64, row []int16, stride int, planes []int16) {
	var sums [64]int32
	for j := 0; j < stride; j += 2 {
		a, b := int32(row[j]), int32(row[j+1])
		pairs := (*[128]int16)(planes[64*j:])
		for p := range sums {
			sums[p] += a*int32(pairs[2*p]) + b*int32(pairs[2*p+1])
		}
	}
	out[0] = 0
	for p, s := range &sums {
		out[0] |= uint64(uint32(s)>>31) << p // the sign bit
	}
}

// ListDistances sets dst[i] to the number of bits, or of bytes, in which query
// differs from signature slots[i] of sigs. The caller makes sure that the slots lie
// within sigs.
func ListDistances(dst []uint16, sigs []uint64, slots []int32, query []uint64, bytewise bool) {
	dst = dst[:len(slots)]
	if bytewise {
		byteDistances(dst, sigs, slots, query)
	} else {
		bitDistances(dst, sigs, slots, query)
	}
}

func bitDistancesGo(dst []uint16, sigs []uint64, slots []int32, query []uint64) {
	countSymbols(dst, sigs, slots, query, 0)
}

func byteDistancesGo(dst []uint16, sigs []uint64, slots []int32, query []uint64) {
	countSymbols(dst, sigs, slots, query, 0x7f7f7f7f7f7f7f7f)
}

// countSymbols counts the top bit of each symbol that differs; low has the others.
func countSymbols(dst []uint16, sigs []uint64, slots []int32, query []uint64, low uint64) {
	for i, slot := range slots {
		d := 0
		for w, word := range sigs[int(slot)*len(query):][:len(query)] {
			word ^= query[w]
			// Adding low carries into a symbol's top bit if any of its other bits is set.
			d += bits.OnesCount64((word&low + low | word) &^ low)
		}
		dst[i] = uint16(d)
	}
}
