package lsh

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/mathext"
)

// A signature is a row of independent symbols: bits for hyperplanes, bytes for
// MinHash. Each table's key is cut from symbols of its own, and has keyBits bits.
const (
	keyBits     = 29
	bitsPerKey  = 24
	bytesPerKey = 5

	maxRadius = 2
)

// bytePrefix is how long a prefix of a key is that covers so many bytes. Later
// bytes give fewer bits, as by then chance collisions are rare anyway.
var bytePrefix = [bytesPerKey + 1]int{0, 8, 16, 21, 25, keyBits}

// code says how signatures are made up.
type code struct {
	words, tables int
	bytewise      bool

	// slack bounds what rounding adds to the chance that a symbol differs.
	slack float64
}

func (c *code) symbols() int {
	if c.bytewise {
		return 8 * c.words
	}
	return 64 * c.words
}

// bitsAt returns n ≤ 64 bits of a signature, from the first on.
func bitsAt(sig []uint64, first, n int) uint64 {
	word, shift := uint(first)/64, uint(first)%64
	v := sig[word] >> shift
	if int(shift)+n > 64 {
		v |= sig[word+1] << (64 - shift)
	}
	return v & (1<<n - 1)
}

func (c *code) key(sig []uint64, table int) uint32 {
	if !c.bytewise {
		return uint32(bitsAt(sig, table*bitsPerKey, bitsPerKey)) << (keyBits - bitsPerKey)
	}
	v := bitsAt(sig, table*8*bytesPerKey, 8*bytesPerKey)
	return uint32(v&255<<21 | v>>8&255<<13 | v>>16&31<<8 | v>>24&15<<4 | v>>32&15)
}

// leastScore returns the lowest score at which miss, a rising function of the
// chance that a symbol differs, is still within risk. It errs upward.
func (c *code) leastScore(risk float64, miss func(differ float64) float64) float64 {
	const steps = 1 << 20
	within := sort.Search(steps, func(i int) bool { return !(miss(float64(i)/steps) <= risk) }) - 1
	switch differ := float64(within)/steps - c.slack; {
	case differ < 0:
		return math.Inf(1)
	case c.bytewise:
		return 1 - differ
	default:
		return math.Cos(math.Pi * differ)
	}
}

// binomialTail returns the chance of more than h successes in n trials.
func binomialTail(h, n int, p float64) float64 {
	if h >= n {
		return 0
	}
	return mathext.RegIncBeta(float64(h+1), float64(n-h), p)
}

// step is one round of looking into every table, for the rows whose key differs
// from the query's in at most radius of its first prefix bits.
type step struct {
	prefix, radius int
	probes         int     // ranges looked up in each table
	reach          float64 // rows with at least this score are found within the risk
}

// law holds the thresholds that keep the two ways to lose a row within their risks.
type law struct {
	cutoffs    []float64 // by distance: rows with this score are that close within the risk
	ladders    [][]step  // by the bit length of the number of rows; cheapest first
	deviations float64   // by which a cutoff exceeds the mean distance, roughly
}

func newLaw(c *code, recall float64) *law {
	risk := (1 - recall) / 2
	l := &law{cutoffs: make([]float64, c.symbols()), ladders: make([][]step, 33), deviations: math.Sqrt2 * math.Erfcinv(2*risk)}
	for h := range l.cutoffs {
		l.cutoffs[h] = c.leastScore(risk, func(p float64) float64 { return binomialTail(h, c.symbols(), p) })
	}
	for size := range l.ladders {
		reach := math.Inf(1)
		for _, shape := range c.ladder(size) {
			if s := c.step(shape[0], shape[1], risk); s.reach < reach {
				l.ladders[size], reach = append(l.ladders[size], s), s.reach
			}
		}
	}
	return l
}

// ladder lists the symbols and the radius of each step for about 2^size rows. Each
// step finds all that the one before it does. With m bits, an even spread would put 2
// to 4 rows in a bucket; long keys are spread less evenly, and get up to two more bits.
func (c *code) ladder(size int) [][2]int {
	if c.bytewise {
		return [][2]int{{5, 0}, {4, 0}, {3, 0}, {2, 0}, {1, 0}}
	}
	m := min(max(size-2, 8)+min(max(size-18, 0), 2), bitsPerKey)
	return [][2]int{{bitsPerKey, 0}, {min(m+2, bitsPerKey), 0}, {m - 1, 0}, {m, 1}, {m - 1, 1}, {m - 2, 1}, {m - 1, 2}, {m - 2, 2}, {m - 4, 2}}
}

func (c *code) step(symbols, radius int, risk float64) step {
	s := step{prefix: symbols, radius: radius}
	if c.bytewise {
		s.prefix = bytePrefix[symbols]
	}
	s.probes = [maxRadius + 1]int{1, 1 + symbols, 1 + symbols*(symbols+1)/2}[radius]
	s.reach = c.leastScore(risk, func(p float64) float64 {
		return math.Pow(binomialTail(radius, symbols, p), float64(c.tables))
	})
	return s
}

// cutoff returns the distance within which every row that scores at least bar
// must be checked.
func (l *law) cutoff(bar float64) int {
	return sort.Search(len(l.cutoffs), func(h int) bool { return l.cutoffs[h] <= bar })
}

// likelyRadius predicts, without scoring them, the cutoff that rows at a distance will
// give.
func (l *law) likelyRadius(distance int) int {
	return min(len(l.cutoffs), distance+int(l.deviations*l.deviation(distance)))
}

// deviation returns the standard deviation of a distance with that mean.
func (l *law) deviation(distance int) float64 {
	return math.Sqrt(float64(distance*(len(l.cutoffs)-distance)) / float64(len(l.cutoffs)))
}

// flips appends the masks that turn a query's key into those that the step looks up.
func (s *step) flips(dst []uint32) []uint32 {
	dst = append(dst, 0)
	for i := keyBits - s.prefix; i < keyBits && s.radius > 0; i++ {
		dst = append(dst, 1<<i)
		for j := i + 1; j < keyBits && s.radius > 1; j++ {
			dst = append(dst, 1<<i|1<<j)
		}
	}
	return dst
}
