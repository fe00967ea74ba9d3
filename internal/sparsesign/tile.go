package sparsesign

import (
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// BenchmarkSketch sets these sizes.
const (
	blockRows = 64 // of the input, added at once
	fetchRows = 16 // how far ahead the input is brought into the cache
)

var tiles memory.Pool[tile]

// tile holds the sums of some consecutive sections over a few columns, and room
// for a block of input on its way to them. Both have padded rows.
type tile struct {
	kernel.Scatter
	sections    []section
	sums, block linalg.Dense
	buf         []float64 // behind those two
	words       []uint64  // the random words of a block
	widened     []float64 // float32 input
}

// start readies the tile for some sections and a number of columns, with sums of zero.
func (t *tile) start(sections []section, cols int) error {
	t.sections = sections
	t.Cols = linalg.Padded(cols)
	// Section k has the rows of sums from Bounds[k] to Bounds[k+1].
	t.Bounds = append(t.Bounds[:0], 0)
	for k, sec := range sections {
		t.Bounds = append(t.Bounds, t.Bounds[k]+sec.height)
	}
	height := t.Bounds[len(sections)]
	if err := memory.Fits("the workspace of the sums", height, t.Cols, 8); err != nil {
		return err
	}
	all := linalg.Scratch(&t.buf, blockRows+height, t.Cols)
	clear(all.Data)
	t.block = all.Slice(0, blockRows, 0, t.Cols)
	t.sums = all.Slice(blockRows, all.Rows, 0, t.Cols)
	return nil
}

// addRows adds rows [lo, hi) and columns [j, j+cols) of a dense input.
func (t *tile) addRows(in *Input, lo, hi, j, cols int) {
	x := &in.X
	// from returns the storage from row i on, which is empty past the end and for float32.
	from := func(i int) []float64 { return x.Val[min(len(x.Val), i*x.Stride+j):] }
	t.FetchStride = x.Stride
	for i := lo; i < hi; i += blockRows {
		n := min(blockRows, hi-i)
		first := in.Offset + uint64(i)
		if t.readsInPlace(in, i+n, j) {
			t.Fetch = from(i + fetchRows)
			t.add(from(i), n, x.Stride, first)
			continue
		}
		// Rows that must be widened, multiplied or padded go by way of the block.
		for k := range n {
			in.load(t.block.Row(k)[:cols], i+k, j)
		}
		t.Fetch = from(i + n)
		t.add(t.block.Data, n, t.Cols, first)
	}
	t.Fetch = nil // a pooled tile must not keep x alive
}

// readsInPlace reports whether the rows before end can be added, from column j on, without a
// copy. The kernel also reads up to 7 values of padding. Those must be x's own, as other memory
// may be in use elsewhere.
func (t *tile) readsInPlace(in *Input, end, j int) bool {
	x := &in.X
	if x.Form != matrix.Dense || in.Factors != nil {
		return false
	}
	withinRow := j+t.Cols <= x.Cols
	withinLaterRows := x.Stride == x.Cols && (x.Rows-end)*x.Cols >= 8
	return withinRow || withinLaterRows
}

// add adds n rows, which are inputs first, first+1, ...
func (t *tile) add(rows []float64, n, stride int, first uint64) {
	// A word for each section and row, section by section.
	words := memory.Sized(&t.words, n*len(t.sections)+1) // the kernel reads one more
	for k, sec := range t.sections {
		sec.key.Fill(words[k*n:][:n], first)
	}
	t.Run(t.sums.Data, rows, n, stride, words)
}
