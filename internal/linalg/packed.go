package linalg

import (
	"slices"

	"github.com/highdim-go/highdim/internal/kernel"
)

// Packed is the right side of a product, copied into the order that the kernel
// reads. Its products run on the calling goroutine, do not allocate, may run
// concurrently, and give the bits that Mul gives. The zero value is ready to
// pack, and packing again reuses the storage.
type Packed struct {
	inner, cols int       // the matrix's rows and columns
	width       int       // of a panel; the last is only as wide as its padded columns
	panels      []float64 // by cut of the inner dimension, then panel, then row
	buf         []float64 // the storage behind panels
	heights     []int     // if not empty, how many rows of each panel products read
}

// Pack makes p the matrix b.
func (p *Packed) Pack(b Dense) { p.pack(operand{b, false}) }

// PackT makes p the transpose of b.
func (p *Packed) PackT(b Dense) { p.pack(operand{b, true}) }

// PackUpper is Pack for a b that may be triangular or stepped: products skip the
// zeros at the foot of each panel. The last panel is read in full, so that NaN
// and Inf on the left side still show.
func (p *Packed) PackUpper(b Dense) {
	p.Pack(b)
	for j := 0; j < p.cols; j += p.width {
		rows := p.inner
		last := j+p.width >= p.cols
		for !last && rows > 1 && isZero(b.Row(rows - 1)[j:j+p.width]) {
			rows--
		}
		p.heights = append(p.heights, rows)
	}
}

func isZero(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != 0 })
}

// Mul sets c = a·p, or its first columns if c is narrower. c must not overlap a.
func (p *Packed) Mul(c, a Dense) { p.Apply(Set, c, a) }

// Apply updates c with a·p. c must not overlap a.
func (p *Packed) Apply(u Update, c, a Dense) {
	checkShapes(c, a, p.inner, min(c.Cols, p.cols))
	if p.inner == 0 && u == Set {
		c.Clear()
	}
	depth := depthFor(p.inner)
	for j := 0; j < c.Cols; j += blockCols {
		for k := 0; k < p.inner; k += depth {
			p.block(u.product(k), c, a.Slice(0, c.Rows, k, min(p.inner, k+depth)), k, j)
		}
	}
}

// block multiplies by the block of p whose corner is (k, j0). a holds the columns of the left
// side that meet that cut.
func (p *Packed) block(t kernel.Product, c, a Dense, k, j0 int) {
	const shallow = 16 // the depth below which one tile is too little work for a call
	height, _ := kernel.ProductShape()
	depth := a.Cols
	if depth < shallow {
		height *= 8
	}
	t.Depth = depth
	t.CStride = c.Stride
	t.ARow, t.AStep = a.Stride, 1
	j1 := min(c.Cols, j0+blockCols)
	for i := 0; i < c.Rows; i += height {
		t.Rows = min(height, c.Rows-i)
		for tile, j := 0, j0; j < j1; tile, j = tile+1, j+p.width {
			t.Cols = min(p.width, j1-j)
			t.BStride = Padded(min(p.width, p.cols-j))
			// The rest of the panel is zeros, and this cut may lie wholly among them.
			if len(p.heights) > 0 {
				t.Depth = min(depth, p.heights[j/p.width]-k)
			}
			if t.Depth <= 0 {
				continue
			}
			// Each tile prefetches a share of the next rows of a: a run of them if they are
			// contiguous, and otherwise one.
			if a.Stride < depth+lineValues {
				t.Fetch = a.from(i+height+min(4*tile, height), 0)
				t.FetchStep = lineValues
			} else {
				t.Fetch = a.from(i+height+tile%height, 0)
				t.FetchStep = 2
			}
			t.Run(c.from(i, j), a.Data[i*t.ARow:], p.panel(k, depth, j))
		}
	}
}

// panel returns the storage from the panel at column j of the cut that starts
// at k and has the given depth.
//
// The earlier cuts hold k padded rows, and the earlier panels of this one j columns of its depth.
func (p *Packed) panel(k, depth, j int) []float64 { return p.panels[k*Padded(p.cols)+j*depth:] }

// pack copies b into panels, each of which the kernel reads from start to end.
func (p *Packed) pack(b operand) {
	p.inner, p.cols = b.dims()
	p.heights = p.heights[:0]
	_, p.width = kernel.ProductShape()
	p.panels = Aligned(&p.buf, p.inner*Padded(p.cols))
	depth := depthFor(p.inner)
	for k := 0; k < p.inner; k += depth {
		end := min(p.inner, k+depth)
		for j := 0; j < p.cols; j += p.width {
			cols := min(p.width, p.cols-j)
			panel := Dense{end - k, cols, p.panel(k, end-k, j), Padded(cols)}
			if cols < panel.Stride { // stale padding could be subnormal, which is slow
				clear(panel.Data[:panel.Rows*panel.Stride])
			}
			b.slice(k, end, j, j+cols).copyTo(panel)
		}
	}
}

// operand is a matrix or its transpose.
type operand struct {
	Dense
	transposed bool
}

func (o operand) dims() (rows, cols int) {
	if o.transposed {
		return o.Cols, o.Rows
	}
	return o.Rows, o.Cols
}

// steps returns the distances in storage to the next row and the next column.
func (o operand) steps() (row, col int) {
	if o.transposed {
		return 1, o.Stride
	}
	return o.Stride, 1
}

// slice views rows [i0, i1) and columns [j0, j1) of the operand as it is used.
func (o operand) slice(i0, i1, j0, j1 int) operand {
	if o.transposed {
		return operand{o.Slice(j0, j1, i0, i1), true}
	}
	return operand{o.Slice(i0, i1, j0, j1), false}
}

func (o operand) copyTo(dst Dense) {
	if o.transposed {
		Transpose(dst, o.Dense)
	} else {
		Copy(dst, o.Dense)
	}
}
