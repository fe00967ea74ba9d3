package dual

import (
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/matrix"
)

// savedHat is the numbers of a Hat in a file.
type savedHat struct {
	Error, Ridge float64
	Sparse       bool
}

// Save writes the hat, and so the fit's rows.
func (h *Hat) Save(w *format.SectionWriter) {
	a := &h.transposed
	format.PutFixed(w, savedHat{h.Error, h.ridge, a.Form == matrix.Sparse})
	format.Put(w, h.scales)
	h.whitener.Save(w)
	format.Put(w, h.explicit)
	h.explicitWhitener.Save(w)
	if a.Form != matrix.Sparse {
		linalg.Of(*a).Save(w)
		return
	}
	raw := a.CSR().RawMatrix()
	format.Put(w, raw.Indptr)
	format.Put(w, raw.Ind)
	format.Put(w, raw.Data)
}

// OpenHat reads what Save wrote for so many predictors. The caller checks r.Err.
func OpenHat(r *format.SectionReader, width int) *Hat {
	saved := format.GetFixed[savedHat](r)
	h := &Hat{Error: saved.Error, ridge: saved.Ridge}
	h.scales = format.Get[float64](r, width)
	h.whitener = linalg.Open(r)
	h.explicit = format.Get[int](r, format.AnyLength)
	h.explicitWhitener = linalg.Open(r)
	// A checksum does not show that the shapes agree, and Leverages indexes by them.
	valid := h.whitener.Cols > 0 && h.explicitWhitener.Rows == len(h.explicit) &&
		h.explicitWhitener.Cols <= width
	for _, j := range h.explicit {
		valid = valid && j >= 0 && j < width
	}

	a := &h.transposed
	if saved.Sparse {
		*a = matrix.Matrix{Rows: width, Cols: h.whitener.Rows, Form: matrix.Sparse}
		a.Ptr = format.Get[int](r, width+1)
		a.Ind = format.Get[int](r, format.AnyLength)
		a.Val = format.Get[float64](r, len(a.Ind))
		valid = valid && r.Err() == nil && a.Ptr[0] == 0 && a.Sorted()
	} else {
		*a = linalg.Open(r).Matrix()
	}
	r.Require(valid && a.Rows == width && a.Cols == h.whitener.Rows, "the rows of a wide fit")
	return h
}
