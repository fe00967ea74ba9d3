package codebook

import (
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
	"github.com/highdim-go/highdim/internal/random"
	"github.com/highdim-go/highdim/internal/store"
)

type spaceHeader struct {
	Unit float64
	Key  uint64
}

// Save writes sections for OpenSpace.
func (s *Space) Save(w *format.SectionWriter) {
	format.PutFixed(w, spaceHeader{s.Unit, uint64(s.key)})
	format.Put(w, s.Mean)
}

// OpenSpace reads a space for rows of this kind and width.
func OpenSpace(r *format.SectionReader, rows *store.Snapshot) *Space {
	h := format.GetFixed[spaceHeader](r)
	return newSpace(rows.Kind, format.Get[float64](r, rows.Cols), h.Unit, random.Key(h.Key))
}

// validCells reports whether an index can have so many cells.
func validCells(n int) bool { return n > 0 && n <= maxCells && n%kernel.NibbleRows == 0 }

// Save writes sections for OpenKMeans.
func (k *KMeans) Save(w *format.SectionWriter) {
	k.Space.Save(w)
	format.PutFixed(w, k.kmeansProgress)
	format.Put(w, k.weights)
	format.Put(w, k.spreads)
	format.Put(w, k.means)
}

// OpenKMeans reads a training that is under way.
func OpenKMeans(r *format.SectionReader, rows *store.Snapshot) *KMeans {
	k := &KMeans{Space: OpenSpace(r, rows), kmeansProgress: format.GetFixed[kmeansProgress](r)}
	k.weights = format.Get[float64](r, format.AnyLength)
	r.Require(validCells(len(k.weights)) && k.Steps <= mostSteps, "its training")
	k.spreads = format.Get[float64](r, len(k.weights))
	k.means = format.Get[float64](r, len(k.weights)*k.Space.Width)
	return k
}

// Save writes sections for OpenCentres.
func (c *Centres) Save(w *format.SectionWriter) {
	format.Put(w, c.Penalties)
	format.Put(w, c.Spreads)
	format.Put(w, c.RowSquares)
	format.Put(w, c.Tiles)
}

// OpenCentres reads centres of a space's width, in place.
func OpenCentres(r *format.SectionReader, width int) *Centres {
	c := newCentres(width)
	c.Penalties = format.Get[float32](r, format.AnyLength)
	r.Require(validCells(c.Len()), "its number of cells")
	c.Spreads = format.Get[float32](r, c.Len())
	c.RowSquares = format.Get[float32](r, c.Len())
	c.Tiles = format.Get[byte](r, c.Len()/kernel.NibbleRows*kernel.NibbleTileBytes(width))
	return c
}
