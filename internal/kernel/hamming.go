package kernel

import (
	"math/bits"
	"slices"
)

// The Hamming scan works on signatures turned on their side: a tile holds SliceRows
// rows, and each of its slices has one bit of every row. For signatures x and q of
// b bits,
//
//	distance = b + ones(q) − (zeros(x) + 2·ones(x AND q)).
//
// So a scan reads only the slices where the query has a one, and adds them, with
// two to five logical operations for a whole vector of rows, to counters that
// start at zeros(x). Popcounts of the rows themselves take three times the work.
//
// Rows and queries are first XORed with a common origin, which changes no distance.
// An origin typical of the rows leaves a typical query few ones.
const (
	SliceRows    = 512
	SliceWords   = SliceRows / 64
	MaxSliceBits = 960

	// MaxScanTiles stay in the cache while many queries pass over them.
	MaxScanTiles = 8

	// A tile starts with the binary digits of zeros(x), then one empty slice.
	counterSlices = 11
	firstBitSlice = counterSlices + 1

	// The assembly adds this many slices in one step. The empty slice fills the last.
	pickGroup = 16
)

// TileWords returns the size of a tile of signatures with that many words.
func TileWords(words int) int { return (firstBitSlice + 64*words) * SliceWords }

// FillTile writes up to SliceRows signatures, each as long as origin, into a tile that is zero. It
// takes 64 rows at a time, which fill one word of every slice.
func FillTile(tile, sigs, origin []uint64) {
	words := len(origin)
	for group := 0; len(sigs) > 0; group++ {
		rows := min(64, len(sigs)/words)
		var zeros [64]uint64
		for w := range words {
			var square [64]uint64
			for r := range rows {
				square[r] = sigs[r*words+w] ^ origin[w]
				zeros[r] += uint64(bits.OnesCount64(^square[r]))
			}
			transposeBits(tile[(firstBitSlice+64*w)*SliceWords+group:], &square, 64)
		}
		transposeBits(tile[group:], &zeros, counterSlices)
		sigs = sigs[rows*words:]
	}
}

// transposeBits transposes a square of bits, and writes its first n words to slices. It swaps
// the two off-diagonal blocks of the square, then those of its quarters, and so on.
func transposeBits(dst []uint64, square *[64]uint64, n int) {
	mask := uint64(1<<32 - 1) // the low half of each block's columns
	for half := 32; half > 0; half /= 2 {
		for i := 0; i < 64; i = (i + half + 1) &^ half { // the upper half of each block's rows
			differ := (square[i]>>half ^ square[(i+half)%64]) & mask
			square[i] ^= differ << half
			square[(i+half)%64] ^= differ
		}
		mask ^= mask << (half / 2)
	}
	for b, word := range square[:n] {
		dst[b*SliceWords] = word
	}
}

// HammingBall is the signatures within some distance of a query.
type HammingBall struct {
	picks  []int32 // the byte offsets of the slices to add
	stride int     // words in a tile
	most   uint16  // a distance plus its count

	// The binary digits of 2^counterSlices less the count that a row needs, each in all 64
	// bits. Adding it to a count carries out just if the row is in the ball.
	complement [counterSlices]uint64
}

// Set makes b the ball around a signature of at most MaxSliceBits bits. The
// radius is less than the number of bits.
func (b *HammingBall) Set(query, origin []uint64, radius int) {
	b.picks = b.picks[:0]
	b.stride = TileWords(len(query))
	for w, word := range query {
		for word ^= origin[w]; word != 0; word &= word - 1 {
			slice := firstBitSlice + 64*w + bits.TrailingZeros64(word)
			b.picks = append(b.picks, int32(slice)*SliceRows/8)
		}
	}
	// The picks so far are the query's ones. By the formula above, a row is in the ball if its count
	// is at least most − radius.
	b.most = uint16(64*len(query) + len(b.picks))
	complement := 1<<counterSlices - (int(b.most) - radius)
	for i := range b.complement {
		b.complement[i] = -uint64(complement >> i & 1) // 0, or all ones
	}
	// The empty slice, which adds nothing, fills the last group.
	for len(b.picks)%pickGroup != 0 {
		b.picks = append(b.picks, counterSlices*SliceRows/8)
	}
}

// HammingHits receives the rows that a scan finds. The zero value is ready to use.
type HammingHits struct {
	Rows      []int32 // counted from the first tile, in no order
	Distances []uint16

	masks  [MaxScanTiles * SliceWords]uint64 // a bit for each row in the ball
	firsts [MaxScanTiles * SliceWords]int32  // for list: the row of each mask's bit 0

	// Each tile's counters after the scan, a slice for each binary digit.
	counts [MaxScanTiles * SliceWords * counterSlices]uint64
}

// Scan sets out to the rows in the ball among up to MaxScanTiles tiles.
func (b *HammingBall) Scan(out *HammingHits, tiles []uint64) {
	masks := out.masks[:len(tiles)/b.stride*SliceWords]
	scanSlices(masks, tiles, 8*b.stride, b.picks, &b.complement, out.counts[:])
	out.list(masks)
	out.Distances = slices.Grow(out.Distances[:0], len(out.Rows))[:len(out.Rows)]
	for i, row := range out.Rows {
		out.Distances[i] = b.most - out.count(uint(row))
	}
}

// count gathers a row's count from its bit in each digit's slice.
func (h *HammingHits) count(row uint) uint16 {
	first := row/SliceRows*counterSlices*SliceWords + row/64%SliceWords
	d := (*[(counterSlices-1)*SliceWords + 1]uint64)(h.counts[first:])
	bit := uint64(1) << (row % 64)
	// Each digit is put one place above the last, in a word rotated by the row's place.
	// Written out, every rotation is by a constant.
	count := d[0]&bit |
		bits.RotateLeft64(d[8]&bit, 1) | bits.RotateLeft64(d[16]&bit, 2) |
		bits.RotateLeft64(d[24]&bit, 3) | bits.RotateLeft64(d[32]&bit, 4) |
		bits.RotateLeft64(d[40]&bit, 5) | bits.RotateLeft64(d[48]&bit, 6) |
		bits.RotateLeft64(d[56]&bit, 7) | bits.RotateLeft64(d[64]&bit, 8) |
		bits.RotateLeft64(d[72]&bit, 9) | bits.RotateLeft64(d[80]&bit, 10)
	return uint16(bits.RotateLeft64(count, -int(row%64)))
}

// list sets h.Rows to the bits of masks, which it overwrites. Each round takes one
// bit from every word that has any left, as a loop over each word's bits would
// mispredict at nearly every hit.
func (h *HammingHits) list(masks []uint64) {
	n := 0
	firsts := h.firsts[:len(masks)]
	// The first n masks are those with bits left. An empty one is written too, and then overwritten.
	for i, mask := range masks {
		masks[n] = mask
		firsts[n] = int32(64 * i)
		n += OneIf(mask != 0)
	}
	h.Rows = slices.Grow(h.Rows[:0], 64*n)
	for n > 0 {
		h.Rows = h.Rows[:len(h.Rows)+n]
		rows := h.Rows[len(h.Rows)-n:]
		left := 0
		for i, mask := range masks[:n] {
			first := firsts[i]
			rows[i] = first + int32(bits.TrailingZeros64(mask))
			mask &= mask - 1
			masks[left], firsts[left] = mask, first
			left += OneIf(mask != 0)
		}
		n = left
	}
}

// scanSlicesGo counts for 64 rows at a time. A picked slice counts twice, so it is added at
// digit 1. Carry-save adders reduce eight slices to one carry into digit 4 (Harley and Seal).
func scanSlicesGo(
	hits, tiles []uint64, stride int, picks []int32, complement *[counterSlices]uint64,
	counts []uint64,
) {
	for i := range hits[:len(hits)&^(SliceWords-1)] {
		// stride and the picks are in bytes. words starts at these rows' word of the first slice.
		words := tiles[i/SliceWords*(stride/8)+i%SliceWords:]
		var digits [counterSlices]uint64
		for d := range digits {
			digits[d] = words[d*SliceWords]
		}
		ones, twos, fours := digits[1], digits[2], digits[3]
		for rest := picks; len(rest) >= 8; rest = rest[8:] {
			var a, b, x, y uint64
			ones, a = fullAdd(ones, words[rest[0]>>3], words[rest[1]>>3])
			ones, b = fullAdd(ones, words[rest[2]>>3], words[rest[3]>>3])
			twos, x = fullAdd(twos, a, b)
			ones, a = fullAdd(ones, words[rest[4]>>3], words[rest[5]>>3])
			ones, b = fullAdd(ones, words[rest[6]>>3], words[rest[7]>>3])
			twos, y = fullAdd(twos, a, b)
			fours, x = fullAdd(fours, x, y)
			// Half adders ripple that carry through the higher digits.
			for d := 4; d < counterSlices; d++ {
				digits[d], x = digits[d]^x, digits[d]&x
			}
		}
		digits[1], digits[2], digits[3] = ones, twos, fours
		hits[i] = 0 // the carry of count + complement
		for d, digit := range &digits {
			counts[(i/SliceWords*counterSlices+d)*SliceWords+i%SliceWords] = digit
			_, hits[i] = fullAdd(hits[i], digit, complement[d])
		}
	}
}

// fullAdd adds three bits in each of 64 places.
func fullAdd(a, b, c uint64) (sum, carry uint64) { return a ^ b ^ c, a&b | (a^b)&c }
