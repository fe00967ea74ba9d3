package kernel

import "math/bits"

// The Hamming scan works on signatures turned on their side: a tile holds SliceRows
// rows, and each of its slices has one bit of every row. For signatures x and q of
// b bits,
//
//	distance = b + ones(q) − (zeros(x) + 2·ones(x AND q)).
//
// So a scan reads only the slices where the query has a one, and adds them, with
// two to five logical operations for a whole vector of rows, to counters that
// start at zeros(x). Popcounts of the rows themselves take three times the work.
const (
	SliceRows    = 512
	SliceWords   = SliceRows / 64
	MaxSliceBits = 960

	// A tile starts with the binary digits of zeros(x), then one empty slice.
	counterSlices = 11
	firstBitSlice = counterSlices + 1
	pickGroup     = 16
)

// TileWords returns the size of a tile of signatures with that many words.
func TileWords(words int) int { return (firstBitSlice + 64*words) * SliceWords }

// FillTile writes up to SliceRows signatures into a tile that is zero.
func FillTile(tile, sigs []uint64, words int) {
	for group := 0; len(sigs) > 0; group++ {
		rows := min(64, len(sigs)/words)
		var zeros [64]uint64
		for w := range words {
			var square [64]uint64
			for r := range rows {
				square[r] = sigs[r*words+w]
				zeros[r] += uint64(bits.OnesCount64(^square[r]))
			}
			turn(tile[(firstBitSlice+64*w)*SliceWords+group:], &square, 64)
		}
		turn(tile[group:], &zeros, counterSlices)
		sigs = sigs[rows*words:]
	}
}

// turn transposes a square of bits, and writes its first n words to slices.
func turn(dst []uint64, square *[64]uint64, n int) {
	for half, mask := 32, uint64(1<<32-1); half > 0; half, mask = half/2, mask^mask<<(half/2) {
		for i := 0; i < 64; i = (i + half + 1) &^ half {
			t := (square[i]>>half ^ square[(i+half)%64]) & mask
			square[i] ^= t << half
			square[(i+half)%64] ^= t
		}
	}
	for b, word := range square[:n] {
		dst[b*SliceWords] = word
	}
}

// HammingBall is the signatures within some distance of a query.
type HammingBall struct {
	picks  []int32               // the byte offsets of the slices to add
	bar    [counterSlices]uint64 // the digits of 2^counterSlices less the count that a row needs
	stride int
}

// Set makes b the ball around a signature of at most MaxSliceBits bits. The
// radius is less than the number of bits.
func (b *HammingBall) Set(query []uint64, radius int) {
	b.picks, b.stride = b.picks[:0], TileWords(len(query))
	for w, word := range query {
		for ; word != 0; word &= word - 1 {
			b.picks = append(b.picks, int32(firstBitSlice+64*w+bits.TrailingZeros64(word))*SliceRows/8)
		}
	}
	complement := 1<<counterSlices - (64*len(query) + len(b.picks) - radius)
	for i := range b.bar {
		b.bar[i] = -uint64(complement >> i & 1)
	}
	for len(b.picks)%pickGroup != 0 {
		b.picks = append(b.picks, counterSlices*SliceRows/8)
	}
}

// Scan fills hits, SliceWords words for each tile, with a bit for each row that
// is set if the row lies in the ball.
func (b *HammingBall) Scan(hits, tiles []uint64) {
	scanSlices(hits, tiles[:len(hits)/SliceWords*b.stride], 8*b.stride, b.picks, &b.bar)
}

func scanSlicesGo(hits, tiles []uint64, stride int, picks []int32, bar *[counterSlices]uint64) {
	for i := range hits[:len(hits)&^(SliceWords-1)] {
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
			for d := 4; d < counterSlices; d++ {
				digits[d], x = digits[d]^x, digits[d]&x
			}
		}
		digits[1], digits[2], digits[3], hits[i] = ones, twos, fours, 0
		for d, digit := range &digits {
			_, hits[i] = fullAdd(hits[i], digit, bar[d])
		}
	}
}

func fullAdd(a, b, c uint64) (sum, carry uint64) { return a ^ b ^ c, a&b | (a^b)&c }
