package kernel

// This file weighs the bits that signatures lack. Signatures are stored bit-sliced, so that a test
// reads only the bits that it asks about: a tile has one plane of PlaneBytes bytes for each bit of
// its SignatureTile signatures. Signature i has bit i/PlaneBytes of a plane's byte i%PlaneBytes.

import (
	"encoding/binary"
	"math"
)

// The sizes of a tile of signatures.
const (
	PlaneBytes    = 64
	SignatureTile = 8 * PlaneBytes
)

// PlaneTerm packs a plane and its weight for WeighAbsent. The low half is the plane's offset in a
// tile. The high half is the weight four times, ready to be broadcast.
func PlaneTerm(plane int, weight uint8) uint64 {
	return uint64(plane*PlaneBytes) | uint64(weight)*0x01010101<<32
}

// SignatureHits has a bit for each signature of a tile.
type SignatureHits [SignatureTile / 64]uint64

// WeighAbsent marks the signatures whose start, plus the weights of the terms whose bits they
// lack, is at most limit, which is below 255. There are at most 257 terms, and their planes lie
// within the tile. The same planes of the tile ahead are brought into the cache meanwhile.
func WeighAbsent(
	hits *SignatureHits, tile, ahead []byte, terms []uint64, starts *[SignatureTile]uint8, limit uint8,
) {
	weighAbsent((*[8]uint64)(hits), tile, ahead, terms, starts, int(limit))
}

// weighAbsentGo keeps four sums in a word, at 16 bits each, so that one multiplication spreads a
// weight over them. For each eight bytes of a plane, sums 0 to 7 take the bits of the even bytes
// and sums 8 to 15 those of the odd ones.
func weighAbsentGo(
	hits *[8]uint64, tile, _ []byte, terms []uint64, starts *[512]uint8, limit int,
) {
	const ones = 0x0001000100010001
	const mostTerms = math.MaxUint16 / math.MaxUint8 // whose sum cannot overflow
	if len(terms) > mostTerms {
		panic("kernel: too many terms to weigh")
	}
	*hits = [8]uint64{}
	for group := 0; group < PlaneBytes; group += 8 {
		var sums [16]uint64
		for _, term := range terms {
			absent := ^binary.LittleEndian.Uint64(tile[int(uint32(term))+group:])
			weight := term >> 56
			for bit := range sums {
				sums[bit] += absent >> bit & ones * weight
			}
		}
		// A word's four sums belong to every other byte, from the group's first or second on.
		for bit, four := range sums {
			line := bit % 8 // the bit within a byte, and so the word of hits
			for at := group + bit/8; at < group+8; at += 2 {
				if int(uint16(four))+int(starts[line*PlaneBytes+at]) <= limit {
					hits[line] |= 1 << at
				}
				four >>= 16
			}
		}
	}
}
