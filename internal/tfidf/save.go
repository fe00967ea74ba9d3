package tfidf

import (
	"io"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
)

// file is the format of saved weights, which docs/formats.md describes.
var file = format.Record{Magic: "HDIMTIDF", What: "set of TF-IDF weights", Version: 1}

// Save writes the weights as a file of their own.
func (w *Weights) Save(to io.Writer) error { return file.Write(to, w.Append(nil)) }

// Load reads what Save wrote, and nothing after it.
func Load(r io.Reader) (*Weights, error) {
	body, _, err := file.Read(r)
	if err != nil {
		return nil, err
	}
	d := format.NewDecoder(body)
	w := Decode(d)
	if !d.Done() {
		return nil, errs.Damagedf("the saved weights are inconsistent")
	}
	return w, nil
}

// Append appends the frequencies, from which the weights follow, to a file's body. Each
// column is written as its gap from the one before, which keeps the numbers short.
func (w *Weights) Append(body []byte) []byte {
	body = format.AppendNumbers(body, w.rows, w.cols, len(w.used))
	next := 0
	for k, j := range w.used {
		body = format.AppendNumbers(body, j-next, w.df[k])
		next = j + 1
	}
	return body
}

// Decode reads what Append wrote. The result counts only if d has no fault.
func Decode(d *format.Decoder) *Weights {
	rows := d.Number(math.MaxInt)
	cols := d.Number(math.MaxInt)
	count := d.Number(d.Left() / 2) // a column takes two bytes or more
	used := make([]int, count)
	df := make([]int, count)
	next := 0
	for k := range used {
		// The bounds keep the columns rising within cols, and df within rows, whatever the file
		// holds.
		used[k] = next + d.Number(cols-next-1)
		df[k] = d.Number(rows)
		next = used[k] + 1
	}
	return New(rows, cols, used, df)
}
