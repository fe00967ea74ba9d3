package kernel

import (
	"encoding/binary"
	"math"
)

// This file holds the routines of a partitioned search: a step of a random rotation, products
// with centres of four bits a value, and products with rows of one bit a value. Widths are
// multiples of CellLanes. The float32 factors that follow the codes are little-endian.

// CellLanes divides the width of every vector in this file.
const CellLanes = 32

// Butterflies sets dst[2i] and dst[2i+1] to src[i] ± signs[i]·src[i+h], where h is half of src's
// length and the signs are ±1. That is √2 times an orthogonal map, and gives the same bits on
// every processor. dst and src do not overlap.
func Butterflies(dst, src, signs []float64) {
	butterflies(dst[:len(src)], src, signs[:len(src)/CellLanes*CellLanes/2])
}

func butterfliesGo(dst, src, signs []float64) {
	for i, sign := range signs {
		signed := sign * src[len(signs)+i]
		dst[2*i] = src[i] + signed
		dst[2*i+1] = src[i] - signed
	}
}

// NibbleRows rows of values from 0 to 15 make a tile. For each eight columns it has four bytes of
// each row in turn, with the first four columns in the low halves. Then come the rows' scales and
// their biases.
const NibbleRows = 64

// NibbleTileBytes returns the size of a tile.
func NibbleTileBytes(width int) int { return NibbleRows * (width/2 + 8) }

// SetNibbleRow writes a row of a tile. values has a byte, below 16, for each column.
func SetNibbleRow(tile []byte, row int, values []byte, scale, bias float32) {
	for j := 0; j < len(values); j += 8 {
		packed := binary.LittleEndian.Uint32(values[j:]) | binary.LittleEndian.Uint32(values[j+4:])<<4
		binary.LittleEndian.PutUint32(tile[j/2*NibbleRows+4*row:], packed)
	}
	putFactors(tile[len(values)/2*NibbleRows:], NibbleRows, row, scale, bias)
}

// NibbleRow reads what SetNibbleRow wrote.
func NibbleRow(tile []byte, row int, values []byte) (scale, bias float32) {
	for j := 0; j < len(values); j += 8 {
		packed := binary.LittleEndian.Uint32(tile[j/2*NibbleRows+4*row:])
		binary.LittleEndian.PutUint32(values[j:], packed&0x0f0f0f0f)
		binary.LittleEndian.PutUint32(values[j+4:], packed>>4&0x0f0f0f0f)
	}
	return getFactors(tile[len(values)/2*NibbleRows:], NibbleRows, row)
}

// putFactors writes a row's scale and bias into the end of a tile or block of so many rows.
func putFactors(factors []byte, rows, row int, scale, bias float32) {
	binary.LittleEndian.PutUint32(factors[4*row:], math.Float32bits(scale))
	binary.LittleEndian.PutUint32(factors[4*(rows+row):], math.Float32bits(bias))
}

// getFactors reads what putFactors wrote.
func getFactors(factors []byte, rows, row int) (scale, bias float32) {
	return math.Float32frombits(binary.LittleEndian.Uint32(factors[4*row:])),
		math.Float32frombits(binary.LittleEndian.Uint32(factors[4*(rows+row):]))
}

// Affine turns a row's integer sum into the key (sum·Step + Base)·scale + bias.
type Affine struct{ Step, Base float32 }

// NibbleKeys sets the key of each row of whole tiles, from its sum of products with a query of
// signed bytes. It raises maxima[i] to the greatest key of any tile's row i.
func NibbleKeys(keys []float32, maxima *[NibbleRows]float32, tiles, query []byte, f Affine) {
	count := len(keys) / NibbleRows
	tiles = tiles[:count*NibbleTileBytes(len(query))]
	nibbleKeys(keys[:count*NibbleRows], maxima, tiles, query, f.Step, f.Base)
}

func nibbleKeysGo(keys []float32, maxima *[64]float32, tiles, query []byte, step, base float32) {
	for i := range keys {
		tile := tiles[i/NibbleRows*NibbleTileBytes(len(query)):]
		row := i % NibbleRows
		var sum int32
		for j := 0; j < len(query); j += 8 {
			q := query[j:][:8]
			for b, pair := range tile[j/2*NibbleRows+4*row:][:4] {
				sum += int32(pair&15)*int32(int8(q[b])) + int32(pair>>4)*int32(int8(q[4+b]))
			}
		}
		scale, bias := getFactors(tile[len(query)/2*NibbleRows:], NibbleRows, row)
		keys[i] = (float32(sum)*step+base)*scale + bias
		maxima[row] = max(maxima[row], keys[i])
	}
}

// BitRows rows of bits make a block. For each four columns it has 16 bytes, in which every row has
// half a byte. Then come the rows' scales and their biases.
const BitRows = 32

// BitBlockBytes returns the size of a block.
func BitBlockBytes(width int) int { return BitRows * (width/8 + 8) }

// nibbleOf returns where a row lies among 16 bytes. Even and odd bytes are summed apart, so this
// order gives sums in the order of the rows.
//
// Rows 0 to 7 have the even bytes and rows 8 to 15 the odd ones, in the low halves. Rows 16 to 31
// have the high halves likewise.
func nibbleOf(row int) (at int, shift uint) { return row%8*2 + row/8%2, uint(row/16*4) & 4 }

// SetBitRow writes a row of a block. Bit j%8 of bits[j/8] is column j.
func SetBitRow(block []byte, row int, bits []byte, scale, bias float32) {
	at, shift := nibbleOf(row)
	others := byte(0xf0) >> shift // the half of the byte that belongs to another row
	for j, b := range bits {
		// A byte of bits is two groups of four columns, whose places are 16 bytes apart.
		pair := block[32*j+at:][:17]
		pair[0] = pair[0]&others | b&15<<shift
		pair[16] = pair[16]&others | b>>4<<shift
	}
	putFactors(block[32*len(bits):], BitRows, row, scale, bias)
}

// BitRow reads what SetBitRow wrote.
func BitRow(block []byte, row int, bits []byte) (scale, bias float32) {
	at, shift := nibbleOf(row)
	for j := range bits {
		pair := block[32*j+at:][:17]
		bits[j] = pair[0]>>shift&15 | pair[16]>>shift<<4
	}
	return getFactors(block[32*len(bits):], BitRows, row)
}

// BitScale returns the scale of a row of a block.
func BitScale(block []byte, row, width int) float32 {
	scale, _ := getFactors(block[4*width:], BitRows, row)
	return scale
}

// BitKeys sets the key of each row of whole blocks, and in hits a bit for each key that reaches
// the threshold. A row's sum has one entry of each table of 16 bytes, which four of its bits
// select. Entries are below 128, and sums below 2¹⁶.
//
// For each line that it reads it prefetches one from the start of ahead on, past its end if need
// be. That is half as fast again as asking for the lines in bursts, or not at all.
func BitKeys(
	keys []float32, hits []uint32, blocks, ahead, tables []byte, f Affine, threshold float32,
) {
	width := len(tables) / 4 // a table of 16 bytes serves four columns
	blocks = blocks[:len(hits)*BitBlockBytes(width)]
	bitKeys(keys[:len(hits)*BitRows], hits, blocks, ahead, tables, f.Step, f.Base, threshold)
}

func bitKeysGo(
	keys []float32, hits []uint32, blocks, _, tables []byte, step, base, threshold float32,
) {
	for i := range hits {
		block := blocks[i*BitBlockBytes(len(tables)/4):]
		var sums [2][16]uint16 // by half of a byte, and by byte: see nibbleOf
		for j := 0; j < len(tables); j += 16 {
			table := (*[16]byte)(tables[j:])
			for at, pair := range (*[16]byte)(block[j:]) {
				sums[0][at] += uint16(table[pair&15])
				sums[1][at] += uint16(table[pair>>4])
			}
		}
		hits[i] = 0
		for row := range BitRows {
			at, shift := nibbleOf(row)
			scale, bias := getFactors(block[len(tables):], BitRows, row)
			key := (float32(sums[shift/4][at])*step+base)*scale + bias
			keys[i*BitRows+row] = key
			hits[i] |= uint32(OneIf(key >= threshold)) << row
		}
	}
}
