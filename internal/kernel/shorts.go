package kernel

// This file multiplies columns of small whole numbers exactly, as 16-bit integers, which the
// processors do two to four times as fast as float64.
//
// The columns are stored in strips of Lanes. A strip has a line of Lanes words for each two
// rows, with the upper row in a word's low half.

const (
	// ShortLimit bounds the values, which lie in [−ShortLimit, ShortLimit).
	ShortLimit = 1 << 11

	// MostShortLines is the most lines whose products cannot overflow 32 bits. A line adds two
	// products, each at most ShortLimit².
	MostShortLines = 1<<31/(2*ShortLimit*ShortLimit) - 1
)

// A tile of AddShortProducts is ShortRows × ShortCols.
const (
	ShortRows = Lanes / 2
	ShortCols = 3 * Lanes
)

// PackShorts writes the first two rows of x, less origin, as one line of each strip. The strips
// are stride words apart, and the last is padded with zeros. It reports whether all those
// differences are whole numbers within ShortLimit; if not, the lines are of no use.
func PackShorts(dst []uint32, stride int, x *Rows, origin []float64) bool {
	cols := len(origin)
	dst = dst[:(cols-1)/Lanes*stride+Lanes]
	if x.Val32 != nil {
		return packShorts32(dst, x.Val32[:cols], x.Val32[x.Stride:][:cols], origin, stride) == 0
	}
	return packShorts64(dst, x.Val[:cols], x.Val[x.Stride:][:cols], origin, stride) == 0
}

func packShorts32Go(dst []uint32, upper, lower []float32, origin []float64, stride int) uint64 {
	return packShortsGo(dst, upper, lower, origin, stride)
}

func packShorts64Go(dst []uint32, upper, lower, origin []float64, stride int) uint64 {
	return packShortsGo(dst, upper, lower, origin, stride)
}

// packShortsGo returns 0 if every value fits.
func packShortsGo[T float](dst []uint32, upper, lower []T, origin []float64, stride int) uint64 {
	clear(dst[len(dst)-Lanes:]) // the last strip's line, for its padding
	for j, o := range origin {
		u, l := float64(upper[j])-o, float64(lower[j])-o
		if !isShort(u) || !isShort(l) {
			return 1
		}
		dst[j/Lanes*stride+j%Lanes] = uint32(uint16(int32(u))) | uint32(int32(l))<<16
	}
	return 0
}

// isShort reports whether v is a whole number within ShortLimit. A NaN is not.
func isShort(v float64) bool {
	return v >= -ShortLimit && v < ShortLimit && v == float64(int32(v))
}

// AddShortProducts adds to a tile of c the inner products of ShortRows columns of one strip,
// the first of which is at a[0], with the columns of three strips that start at b[0] and are
// bStride words apart. The strips have between 1 and MostShortLines lines.
func AddShortProducts(c []float64, cStride int, a, b []uint32, bStride, lines int) {
	c = c[:(ShortRows-1)*cStride+ShortCols]
	a = a[:(lines-1)*Lanes+ShortRows]
	b = b[:2*bStride+lines*Lanes]
	addShortProducts(c, a, b, cStride, bStride, lines)
}

// addShortProductsGo works a strip at a time, which is what Arm's registers hold.
func addShortProductsGo(c []float64, a, b []uint32, cStride, bStride, lines int) {
	var sums [4][Lanes]int32
	for j := 0; j < ShortCols; j += Lanes {
		for i := 0; i < ShortRows; i += len(sums) {
			shortSums(&sums, a[i:], b[j/Lanes*bStride:], lines)
			for r := range sums {
				out := c[(i+r)*cStride+j:][:Lanes]
				for l, sum := range &sums[r] {
					out[l] += float64(sum)
				}
			}
		}
	}
}

// shortSumsGo sets sums to the products of four columns with a strip.
func shortSumsGo(sums *[4][16]int32, a, b []uint32, lines int) {
	for l := range Lanes {
		var s0, s1, s2, s3 int32
		for k := range lines {
			left, right := (*[4]uint32)(a[k*Lanes:]), b[k*Lanes+l]
			s0 += pairProduct(left[0], right)
			s1 += pairProduct(left[1], right)
			s2 += pairProduct(left[2], right)
			s3 += pairProduct(left[3], right)
		}
		sums[0][l], sums[1][l], sums[2][l], sums[3][l] = s0, s1, s2, s3
	}
}

// pairProduct returns the inner product of two words' halves.
func pairProduct(x, y uint32) int32 {
	return int32(int16(x))*int32(int16(y)) + (int32(x)>>16)*(int32(y)>>16)
}
