package linalg

import "github.com/highdim-go/highdim/internal/format"

// Save writes the shape, as two uint32, and then the rows.
func (d Dense) Save(w *format.SectionWriter) {
	format.PutFixed(w, [2]uint32{uint32(d.Rows), uint32(d.Cols)})
	if d.Stride != d.Cols {
		d = d.Clone()
	}
	format.Put(w, d.Data[:d.Rows*d.Cols])
}

// Open reads what Save wrote. After an error the matrix is empty.
func Open(r *format.SectionReader) Dense {
	const maxSide = 1<<31 - 1
	shape := format.GetFixed[[2]uint32](r)
	data := format.Get[float64](r, format.AnyLength)
	rows, cols := uint64(shape[0]), uint64(shape[1])
	if !r.Require(max(rows, cols) <= maxSide && rows*cols == uint64(len(data)), "a matrix's shape") {
		return Dense{}
	}
	return Wrap(int(rows), int(cols), data)
}
