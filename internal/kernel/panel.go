package kernel

import "math"

// This file adds up scaled columns. A panel holds the commonest columns of a
// sparse matrix densely, tile after tile; within a tile, each column's values
// for all the tile's rows lie together. The other columns are lists of postings.
//
// A query is a list of terms, each a column and a weight. In the 16-bit routines, values, weights
// and sums are fixed-point numbers, and add16 defines their arithmetic.

// A tile of a 16-bit panel is PanelDepth lines of PanelLanes rows.
const (
	PanelDepth = 16
	PanelLanes = 32
	PanelTile  = PanelDepth * PanelLanes
)

// PanelTerm packs a column of a 16-bit panel and its weight for ScanPanel. The low half is the
// column's byte offset in a tile. The high half is the weight twice, ready to be broadcast.
func PanelTerm(column int, weight int16) uint64 {
	return uint64(column*2*PanelTile) | uint64(uint16(weight))*0x10001<<32
}

// PanelSum returns sum after the terms are added to it for one row of a tile.
func PanelSum(op Op, tile []int16, row int, terms []uint64, sum int16) int16 {
	for _, t := range terms {
		sum = op.add16(sum, tile[int(uint32(t)/2)+row], int16(t>>32))
	}
	return sum
}

// add16 returns sum + x·weight/2¹⁵, rounded and wrapping, or for Least
// sum + min(x, weight), which are not negative, stopping at 32767.
func (op Op) add16(sum, x, weight int16) int16 {
	if op == Least {
		return int16(min(int32(sum)+min(int32(x), int32(weight)), math.MaxInt16))
	}
	return sum + int16((int32(x)*int32(weight)+1<<14)>>15)
}

// PanelThresholds gives each lane of each tile its threshold, the sum that it must reach:
// b[0] + b[1]·u + b[2]·v, for the lane's factors u and v.
type PanelThresholds [3]float32

// At returns the threshold of a lane whose factors are u and v. The assembly fuses
// the multiplications, and may differ by their rounding.
func (b *PanelThresholds) At(u, v float32) int16 {
	threshold := b[0] + b[1]*u + b[2]*v
	if threshold < math.MinInt16 {
		return math.MinInt16
	}
	if threshold > math.MaxInt16 {
		return math.MaxInt16
	}
	return int16(threshold)
}

// PanelHits has a bit for each lane of each line of a tile.
type PanelHits [PanelDepth]uint32

// ScanPanel adds the terms to sums, tile by tile, until some sum of a tile
// reaches its lane's threshold. It returns that tile, with its sums stored and those
// that reach marked in hits, or else the number of tiles. The sums of tiles
// passed over are left unspecified. The panel has the given number of columns,
// which the terms stay below; u and v have a value for each lane of each tile.
func ScanPanel(
	op Op, panel []int16, columns int, terms []uint64, sums []int16, u, v []float32,
	limits *PanelThresholds, hits *PanelHits,
) int {
	tiles := len(u) / PanelLanes
	if tiles == 0 {
		return 0
	}
	panel, sums = panel[:tiles*columns*PanelTile], sums[:tiles*PanelTile]
	u, v = u[:tiles*PanelLanes], v[:tiles*PanelLanes]
	stride := 2 * columns * PanelTile // bytes from one tile to the next
	factors, lines := (*[3]float32)(limits), (*[16]uint32)(hits)
	if op == Least {
		return scanPanelMins(panel, stride, terms, sums, u, v, factors, lines)
	}
	return scanPanelProducts(panel, stride, terms, sums, u, v, factors, lines)
}

func scanPanelProductsGo(
	panel []int16, stride int, terms []uint64, sums []int16, u, v []float32, limits *[3]float32,
	hits *[16]uint32,
) int {
	return scanPanelGo(Times, panel, stride, terms, sums, u, v, (*PanelThresholds)(limits), hits)
}

func scanPanelMinsGo(
	panel []int16, stride int, terms []uint64, sums []int16, u, v []float32, limits *[3]float32,
	hits *[16]uint32,
) int {
	return scanPanelGo(Least, panel, stride, terms, sums, u, v, (*PanelThresholds)(limits), hits)
}

func scanPanelGo(
	op Op, panel []int16, stride int, terms []uint64, sums []int16, u, v []float32,
	limits *PanelThresholds, hits *[16]uint32,
) (tile int) {
	for ; tile < len(u)/PanelLanes; tile++ {
		sum := (*[PanelTile]int16)(sums[tile*PanelTile:])
		var best [PanelLanes]int16
		if op == Least {
			addTermMins(sum, panel[tile*stride/2:], terms, &best)
		} else {
			addTermProducts(sum, panel[tile*stride/2:], terms, &best)
		}
		// Most lanes are ruled out by their greatest sum alone.
		*hits = PanelHits{}
		for l, highest := range best {
			threshold := limits.At(u[tile*PanelLanes+l], v[tile*PanelLanes+l])
			if highest < threshold {
				continue
			}
			for line := range PanelDepth {
				if sum[line*PanelLanes+l] >= threshold {
					hits[line] |= 1 << l
				}
			}
		}
		if *hits != (PanelHits{}) {
			break
		}
	}
	return tile
}

func addTermProductsGo(
	sums *[PanelTile]int16, tile []int16, terms []uint64, best *[PanelLanes]int16,
) {
	addTermsGo(Times, sums, tile, terms, best)
}

func addTermMinsGo(sums *[PanelTile]int16, tile []int16, terms []uint64, best *[PanelLanes]int16) {
	addTermsGo(Least, sums, tile, terms, best)
}

// addTermsGo adds the terms to one tile, and finds each lane's greatest sum.
func addTermsGo(
	op Op, sums *[PanelTile]int16, tile []int16, terms []uint64, best *[PanelLanes]int16,
) {
	for _, t := range terms {
		weight := int16(t >> 32)
		for i, x := range (*[PanelTile]int16)(tile[uint32(t)/2:]) {
			sums[i] = op.add16(sums[i], x, weight)
		}
	}
	*best = [PanelLanes]int16(sums[:])
	for i, s := range sums {
		best[i%PanelLanes] = max(best[i%PanelLanes], s)
	}
}

// PostingRows is the number of sums that postings address. The assembly multiplies each position by
// 32767/2¹⁵ along with the values, and one past 2¹⁴ would no longer round to itself.
const PostingRows = 1 << 14

// PostingPad is how many elements past its length a list of postings is read.
const PostingPad = 16

// AddPostings adds weight, combined with each posting's value (its high half),
// to the sum at its position (its low half, which must be below PostingRows).
func AddPostings(op Op, sums *[PostingRows]int16, postings []uint32, weight int16) {
	_ = postings[:len(postings)+PostingPad] // the padding must lie within the capacity
	if op == Least {
		addPostingMins(sums, postings, int(weight))
	} else {
		addPostingProducts(sums, postings, int(weight))
	}
}

// In both portable versions, the remainder takes the position and spares a bounds check.

func addPostingProductsGo(sums *[PostingRows]int16, postings []uint32, weight int) {
	for _, e := range postings {
		sums[e%PostingRows] = Times.add16(sums[e%PostingRows], int16(e>>16), int16(weight))
	}
}

func addPostingMinsGo(sums *[PostingRows]int16, postings []uint32, weight int) {
	for _, e := range postings {
		sums[e%PostingRows] = Least.add16(sums[e%PostingRows], int16(e>>16), int16(weight))
	}
}

// ColumnTile is the number of rows in a tile of a float64 panel.
const ColumnTile = 128

// CombineColumns sets dst to Σ op(weights[k], the tile's column columns[k]),
// adding in the order of k. The columns lie within the tile.
func CombineColumns(
	op Op, dst *[ColumnTile]float64, tile []float64, columns []int32, weights []float64,
) {
	if op == Least {
		combineMins(dst, tile, columns, weights[:len(columns)])
	} else {
		combineProducts(dst, tile, columns, weights[:len(columns)])
	}
}

func combineProductsGo(
	dst *[ColumnTile]float64, panel []float64, columns []int32, weights []float64,
) {
	clear(dst[:])
	for k, c := range columns {
		Axpy(weights[k], panel[int(c)*ColumnTile:][:ColumnTile], dst[:])
	}
}

func combineMinsGo(dst *[ColumnTile]float64, panel []float64, columns []int32, weights []float64) {
	clear(dst[:])
	for k, c := range columns {
		for i, x := range (*[ColumnTile]float64)(panel[int(c)*ColumnTile:]) {
			dst[i] += min(weights[k], x)
		}
	}
}
