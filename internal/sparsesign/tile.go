package sparsesign

import (
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

const (
	blockRows = 64 // of the input, added at once
	fetchRows = 16 // how far ahead the input is brought into the cache
)

var tiles memory.Pool[tile]

// tile holds the sums of some consecutive sections over a few columns, and room
// for a block of input on its way to them. Both have padded rows.
type tile struct {
	kernel.Scatter
	sections     []section
	sums, block  linalg.Dense
	words        []uint64
	buf, widened []float64
}

// start readies the tile for the given number of inputs.
func (t *tile) start(sections []section, cols, inputs int) error {
	t.sections, t.Cols, t.Bounds = sections, linalg.Padded(cols), append(t.Bounds[:0], 0)
	for k, sec := range sections {
		t.Bounds = append(t.Bounds, t.Bounds[k]+sec.height)
	}
	height := t.Bounds[len(sections)]
	if err := memory.Fits("the workspace of the sums", height, t.Cols, 8); err != nil {
		return err
	}
	inputs = min(inputs, blockRows)
	all := linalg.Scratch(&t.buf, inputs+height, t.Cols)
	clear(all.Data)
	t.block, t.sums = all.Slice(0, inputs, 0, t.Cols), all.Slice(inputs, all.Rows, 0, t.Cols)
	return nil
}

// addRows adds rows [lo, hi) and columns [j, j+cols) of a dense input. Where it
// can, it reads them in place, along with whatever follows as padding.
func (t *tile) addRows(in *Input, lo, hi, j, cols int) {
	x := &in.X
	plain := x.Form == matrix.Dense && in.Factors == nil
	for ; lo < hi; lo += blockRows {
		n, at, first := min(blockRows, hi-lo), lo*x.Stride+j, in.Offset+uint64(lo)
		t.FetchStride = x.Stride
		// Padding must come from x itself: other memory may be in use elsewhere.
		if plain && (j+t.Cols <= x.Cols || x.Stride == x.Cols && (x.Rows-lo-n)*x.Cols >= 8) {
			t.Fetch = x.Val[min(len(x.Val), at+fetchRows*x.Stride):]
			t.add(x.Val[at:], n, x.Stride, first)
			continue
		}
		for i := range n {
			in.load(t.block.Row(i)[:cols], lo+i, j)
		}
		t.Fetch = x.Val[min(len(x.Val), at+n*x.Stride):]
		t.add(t.block.Data, n, t.Cols, first)
	}
	t.Fetch = nil
}

// add adds n rows, which are inputs first, first+1, ...
func (t *tile) add(rows []float64, n, stride int, first uint64) {
	words := memory.Sized(&t.words, n*len(t.sections)+1)
	for k, sec := range t.sections {
		sec.key.Fill(words[k*n:][:n], first)
	}
	t.Run(t.sums.Data, rows, n, stride, words)
}
