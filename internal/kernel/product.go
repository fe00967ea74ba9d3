package kernel

// ProductPad is the multiple of columns that the right side of a Product must be
// readable to. The values in the padding do not reach the result.
const ProductPad = 8

// ProductShape returns the rows and columns of the largest tile that the
// processor holds in registers. The columns are a multiple of ProductPad.
func ProductShape() (rows, cols int) {
	if active >= avx512 {
		return 8, 24
	}
	return 6, 8
}

// Product describes c = Sign·a·b, or with Add c += Sign·a·b, for a strip of c
// that is at most ProductShape's columns wide. Each entry is one chain of Depth
// multiply-adds in order, whatever its position.
type Product struct {
	Rows, Cols, Depth int     // a is Rows × Depth, and b is Depth × Cols
	CStride, BStride  int     // from one row to the next
	ARow, AStep       int     // a's entry (i, k) is at i·ARow + k·AStep
	Sign              float64 // 1 or -1
	Add               bool

	// Fetch is memory to bring into the cache meanwhile: one address for every
	// two steps of Depth in each tile, FetchStep values apart. It is never read.
	Fetch     []float64
	FetchStep int
}

// Run computes the product, whose Rows, Cols and Depth are positive.
func (p *Product) Run(c, a, b []float64) {
	height, width := ProductShape()
	if p.Cols > width {
		panic("kernel: the product is wider than a tile")
	}
	_ = c[(p.Rows-1)*p.CStride+p.Cols-1]
	_ = a[(p.Rows-1)*p.ARow+(p.Depth-1)*p.AStep]
	_ = b[(p.Depth-1)*p.BStride+((p.Cols-1)|(ProductPad-1))] // the last column of the padding
	fetch, fetchStep := p.Fetch, p.FetchStep
	if len(fetch) == 0 { // the assembly always fetches something
		fetch = a
		fetchStep = 0
	}
	for i := 0; i < p.Rows; i += height {
		// The assembly has tiles of the full height, of 4 rows and of 1.
		if left := p.Rows - i; left < 4 {
			height = 1
		} else if left < height {
			height = 4
		}
		productTile(c[i*p.CStride:], a[i*p.ARow:], b, fetch,
			height, p.Cols, p.Depth, p.CStride, p.ARow, p.AStep, p.BStride, fetchStep, p.Sign, p.Add)
		fetch = fetch[min(len(fetch), p.Depth/2*fetchStep):] // the next tile goes on from there
	}
}

// productTileGo works on 2 × 4 sums, which fit the scalar registers. An odd last
// row is computed twice and stored once.
func productTileGo(
	c, a, b, _ []float64, rows, cols, depth, cStride, aRow, aStep, bStride, _ int, sign float64,
	add bool,
) {
	for i := 0; i < rows; i += 2 {
		last := min(i+1, rows-1)
		for j := 0; j < cols; j += 4 {
			sums := productSums(a[i*aRow:], a[last*aRow:], b[j:], depth, aStep, bStride)
			for r := i; r <= last; r++ {
				out := c[r*cStride+j : r*cStride+min(j+4, cols)]
				for l, v := range sums[r-i][:len(out)] {
					if add {
						out[l] += sign * v
					} else {
						out[l] = sign * v
					}
				}
			}
		}
	}
}

// productSums multiplies two rows of a by four columns of b. The sums are variables of their
// own, as the compiler keeps no array in registers.
func productSums(upper, lower, b []float64, depth, aStep, bStride int) [2][4]float64 {
	var u0, u1, u2, u3, l0, l1, l2, l3 float64
	for k := range depth {
		u, l := upper[k*aStep], lower[k*aStep]
		r := (*[4]float64)(b[k*bStride:])
		u0, u1, u2, u3 = u0+u*r[0], u1+u*r[1], u2+u*r[2], u3+u*r[3]
		l0, l1, l2, l3 = l0+l*r[0], l1+l*r[1], l2+l*r[2], l3+l*r[3]
	}
	return [2][4]float64{{u0, u1, u2, u3}, {l0, l1, l2, l3}}
}
