package kernel

import (
	"encoding/binary"
	"unsafe"
)

// This file multiplies rows and queries that are rounded to bytes. Rows are
// unsigned and row-major, with a stride that is a multiple of 4, as the processors'
// byte products add four neighbouring terms into one 32-bit sum.

// A tile of ScanCodes is CodeRows rows by CodeQueries queries.
const (
	CodeRows    = 12
	CodeQueries = 32
)

// Op is how two values combine before they are summed.
type Op bool

// The two operations.
const (
	Times Op = false // query bytes are signed, within ±QueryLimit
	Least Op = true  // query bytes are unsigned
)

// QueryLimit returns the largest magnitude of a query byte under Times. AVX2
// adds pairs of products in 16 bits, which costs it one bit.
func QueryLimit() float64 {
	if active == avx2 || active == avx512 {
		return 63
	}
	return 127
}

// CodeBound holds a row's four factors in the test that CodePanel describes.
type CodeBound struct{ Scale, Error, Size, Bias float32 }

// CodePanel is up to CodeQueries queries laid out for ScanCodes. With
// sum = Σ (row byte − 128)·(query byte) under Times, and Σ min(row byte, query
// byte) under Least, a row is a hit for a query if
//
//	sum·row.Scale·Scale + row.Bias + row.Error·PerError + row.Size·PerSize ≥ Threshold
//
// in float32 arithmetic. The assembly relies on the order of these fields, and of CodeBound's.
type CodePanel struct {
	Scale, PerError, PerSize, Threshold [CodeQueries]float32

	start [CodeQueries]int32 // what x86 adds to its unsigned products
	Codes []byte             // four bytes of each query in turn
}

// Set copies bytes of a query, a multiple of 4 from the given place on, into a lane.
// offset is the CodeOffset of them all.
func (p *CodePanel) Set(lane, from int, codes []byte, offset int32) {
	// x86 multiplies the rows' bytes as they are, and starts from the offset. The other paths
	// take 128 from each byte themselves.
	p.start[lane] = 0
	if active >= avx2 {
		p.start[lane] = offset
	}
	to := from*CodeQueries + 4*lane
	for ; len(codes) >= 4; codes = codes[4:] {
		*(*[4]byte)(p.Codes[to:]) = [4]byte(codes)
		to += 4 * CodeQueries
	}
}

// CodeOffset returns what to add to a query's sums from ListCodes to get those
// that CodePanel describes: −128·Σ query byte under Times.
func CodeOffset(op Op, query []byte) (offset int32) {
	if op == Least {
		return 0
	}
	// Eight signed bytes at a time, as unsigned ones that are 128 greater.
	const evens = 0x00ff00ff00ff00ff
	for ; len(query) >= 8; query = query[8:] {
		word := binary.LittleEndian.Uint64(query) ^ 0x8080808080808080
		pairs := word&evens + word>>8&evens            // four 16-bit sums of two
		sum := int32(pairs * 0x0001000100010001 >> 48) // the product's top field adds all four
		offset -= 128 * (sum - 8*128)
	}
	for _, b := range query {
		offset -= 128 * int32(int8(b))
	}
	return offset
}

// CodeTile receives the sums of one tile, and for each row a bit for each hit.
type CodeTile struct {
	Sums [CodeRows][CodeQueries]int32
	Hits [CodeRows]uint32
}

// ScanCodes computes tiles of rows until one has a hit, leaves that one in out
// and returns its first row. If none has, it returns len(bounds), which must be
// a multiple of CodeRows.
func ScanCodes(
	op Op, rows []byte, stride int, bounds []CodeBound, p *CodePanel, out *CodeTile,
) int {
	if len(bounds) == 0 {
		return 0
	}
	rows = rows[:RoundUp(len(bounds), CodeRows)*stride]
	queries := p.Codes[:stride*CodeQueries]
	// The generator takes built-in types only, so the structs go as the arrays that they are.
	flat := unsafe.Slice(&bounds[0].Scale, 4*len(bounds))
	lanes := (*[4][CodeQueries]float32)(unsafe.Pointer(p)) // its first four fields
	if op == Least {
		return scanCodeMins(rows, stride, flat, queries, lanes, &p.start, &out.Sums, &out.Hits)
	}
	return scanCodeDots(rows, stride, flat, queries, lanes, &p.start, &out.Sums, &out.Hits)
}

func scanCodeDotsGo(
	rows []byte, stride int, bounds []float32, queries []byte, lanes *[4][32]float32,
	start *[32]int32, sums *[12][32]int32, hits *[12]uint32,
) int {
	return scanCodesGo(Times, rows, stride, bounds, queries, lanes, start, sums, hits)
}

func scanCodeMinsGo(
	rows []byte, stride int, bounds []float32, queries []byte, lanes *[4][32]float32,
	start *[32]int32, sums *[12][32]int32, hits *[12]uint32,
) int {
	return scanCodesGo(Least, rows, stride, bounds, queries, lanes, start, sums, hits)
}

// scanCodesGo works in quarters of a tile, the most that Arm's registers hold.
func scanCodesGo(
	op Op, rows []byte, stride int, bounds []float32, queries []byte, lanes *[4][32]float32,
	start *[32]int32, sums *[12][32]int32, hits *[12]uint32,
) int {
	for top := 0; top < len(bounds)/4; top += CodeRows {
		for r := range sums {
			sums[r] = *start
		}
		for quarter := range 4 {
			first := quarter / 2 * CodeRows / 2   // the quarter's first row in the tile
			lane := quarter % 2 * CodeQueries / 2 // and its first query
			half := sums[first : first+CodeRows/2]
			if op == Least {
				addTileMins(half, lane, rows[(top+first)*stride:], stride, queries)
			} else {
				addTileDots(half, lane, rows[(top+first)*stride:], stride, queries)
			}
		}
		for r := range sums {
			hits[r] = rowHits(&sums[r], [4]float32(bounds[4*(top+r):]), lanes)
		}
		if *hits != [CodeRows]uint32{} {
			return top
		}
	}
	return len(bounds) / 4
}

// rowHits applies the test of CodePanel to one row, whose factors are those of a CodeBound.
func rowHits(sums *[32]int32, row [4]float32, lanes *[4][32]float32) (hits uint32) {
	scale, perError, perSize, threshold := &lanes[0], &lanes[1], &lanes[2], &lanes[3]
	rowScale, rowError, rowSize, rowBias := row[0], row[1], row[2], row[3]
	for l, sum := range sums {
		upper := float32(sum)*rowScale*scale[l] + rowBias + rowError*perError[l] + rowSize*perSize[l]
		if !(upper < threshold[l]) { // so NaN is a hit
			hits |= 1 << l
		}
	}
	return hits
}

// addTileDotsGo adds to half the lanes, from lane on, of half a tile's rows.
func addTileDotsGo(sums [][32]int32, lane int, rows []byte, stride int, queries []byte) {
	for r := range sums {
		sum := (*[16]int32)(sums[r][lane:])
		for j := 0; j < stride; j += 4 {
			x := rows[r*stride+j:][:4]
			q := (*[64]byte)(queries[j*CodeQueries+4*lane:])
			a, b, c, d := int32(x[0])-128, int32(x[1])-128, int32(x[2])-128, int32(x[3])-128
			for l := range sum {
				sum[l] += a*int32(int8(q[4*l])) + b*int32(int8(q[4*l+1])) +
					c*int32(int8(q[4*l+2])) + d*int32(int8(q[4*l+3]))
			}
		}
	}
}

// addTileMinsGo is addTileDotsGo under Least.
func addTileMinsGo(sums [][32]int32, lane int, rows []byte, stride int, queries []byte) {
	for r := range sums {
		sum := (*[16]int32)(sums[r][lane:])
		for j := 0; j < stride; j += 4 {
			x := rows[r*stride+j:][:4]
			q := (*[64]byte)(queries[j*CodeQueries+4*lane:])
			a, b, c, d := int32(x[0]), int32(x[1]), int32(x[2]), int32(x[3])
			for l := range sum {
				sum[l] += min(a, int32(q[4*l])) + min(b, int32(q[4*l+1])) +
					min(c, int32(q[4*l+2])) + min(d, int32(q[4*l+3]))
			}
		}
	}
}

// ListAhead is how many entries past the last sum ListCodes reads from its list,
// to prefetch those rows. They need not be valid.
const ListAhead = 8

// ListCodes sets sums[i] to Σ op(byte of row list[i], query byte). len(sums) is
// a multiple of 4. The query is padded with zeros to a multiple of 64 bytes, and
// rows must be readable that far past each listed row's start.
func ListCodes(op Op, rows []byte, stride int, list []int32, query []byte, sums []int32) {
	list, query = list[:len(sums)+ListAhead], query[:RoundUp(stride, 64)]
	// One check, of the greatest row, covers them all. Unsigned, a negative one is the greatest.
	var last uint32
	for _, r := range list[:len(sums)] {
		last = max(last, uint32(r))
	}
	rows = rows[:int(last)*stride+len(query)]
	if op == Least {
		listCodeMins(rows, stride, list, query, sums)
	} else {
		listCodeDots(rows, stride, list, query, sums)
	}
}

func listCodeDotsGo(rows []byte, stride int, list []int32, query []byte, sums []int32) {
	listCodesGo(Times, rows, stride, list, query, sums)
}

func listCodeMinsGo(rows []byte, stride int, list []int32, query []byte, sums []int32) {
	listCodesGo(Least, rows, stride, list, query, sums)
}

// listCodesGo takes four rows at a time, which share each load of the query on Arm.
func listCodesGo(op Op, rows []byte, stride int, list []int32, query []byte, sums []int32) {
	for i := 0; i < len(sums); i += 4 {
		var starts [4]int
		for k := range starts {
			starts[k] = int(list[i+k]) * stride
		}
		if op == Least {
			fourMins((*[4]int32)(sums[i:]), rows, &starts, query[:RoundUp(stride, 16)])
		} else {
			fourDots((*[4]int32)(sums[i:]), rows, &starts, query[:RoundUp(stride, 16)])
		}
	}
}

// fourDotsGo sets sums to the products of the query with the rows that begin at starts.
func fourDotsGo(sums *[4]int32, rows []byte, starts *[4]int, query []byte) {
	for i, start := range starts {
		var s int32
		for j, x := range rows[start:][:len(query)] {
			s += int32(x) * int32(int8(query[j]))
		}
		sums[i] = s
	}
}

// fourMinsGo is fourDotsGo under Least.
func fourMinsGo(sums *[4]int32, rows []byte, starts *[4]int, query []byte) {
	for i, start := range starts {
		var s int32
		for j, x := range rows[start:][:len(query)] {
			s += min(int32(x), int32(query[j]))
		}
		sums[i] = s
	}
}
