package dataset

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/radix"
)

// Vectorizer turns texts into rows of [TFIDF] weights, one column for each
// term. It is safe for concurrent use.
//
// A text is first normalised to Unicode's form NFKC, with its case folded and
// its invisible characters removed. Its terms are then its words: runs of two or
// more letters, marks, digits and underscores, or one Chinese character or
// Korean syllable. Text written without spaces needs [WithCharGrams].
//
// The learned terms take the first columns, in sorted order. A term that was not
// seen in fitting is hashed to one of the rest, up to 2³⁰. It therefore adds to
// its row's length and lowers its cosine with rows that lack it, and matches
// the same term in another new text. Unused columns cost nothing to compare,
// search or project. A regression has a coefficient for each, so it needs
// [WithoutUnseen] or [WithHashing].
//
// A text that gives no terms gives an empty row, which matches nothing:
// x.RowNNZ(i) is 0.
type Vectorizer struct {
	rules   textRules
	terms   termTable // empty if hashed
	weights *TFIDF
}

// FitVectorizer learns the terms of texts, which must be UTF-8, and how common
// each is. It returns the vectoriser and what its Transform gives for texts.
//
// It takes [WithCharGrams], [WithWordGrams], [WithPadding], [WithSingleLetters],
// [WithCase], [WithoutAccents], [WithNFC], [WithHashing], [WithCounts] and
// [WithoutUnseen].
func FitVectorizer(ctx context.Context, texts []string, opts ...Option) (*Vectorizer, *sparse.CSR, error) {
	s, err := newSettings("FitVectorizer", forVectorizer, opts)
	if err == nil {
		err = s.text.check()
	}
	if err != nil {
		return nil, nil, err
	}
	v := &Vectorizer{rules: s.text}
	ctx, b := newBatch(ctx, v.rules, texts)
	learners := make([]learner, min(len(b.blocks), parallel.Workers(ctx)))
	err = b.count(ctx, func(worker int, a *analyzer, tallies []tally) ([]tally, error) {
		return learners[worker].count(a, tallies)
	})
	if err == nil {
		err = v.learn(ctx, learners, len(texts))
	}
	if err != nil {
		return nil, nil, err
	}
	x, err := b.assemble(ctx, v.weights, func(worker int, a *analyzer, row []tally) {
		learners[worker].renumber(row)
		radix.SortKeys(row, &a.spare)
	})
	if err != nil {
		return nil, nil, err
	}
	return v, x, nil
}

// Transform returns a row for each text. A row depends on its own text alone.
func (v *Vectorizer) Transform(ctx context.Context, texts []string) (*sparse.CSR, error) {
	if v == nil || v.weights == nil {
		return nil, errNotFitted
	}
	ctx, b := newBatch(ctx, v.rules, texts)
	if err := b.count(ctx, v.count); err != nil {
		return nil, err
	}
	return b.assemble(ctx, v.weights, nil)
}

// Terms returns the learned terms, each at its column's position. A hashed
// vocabulary has none.
func (v *Vectorizer) Terms() []string {
	all, terms := string(v.terms.text), make([]string, v.terms.len())
	for j := range terms {
		n := len(v.terms.term(j))
		terms[j], all = all[:n], all[n:]
	}
	return terms
}

// width returns the number of columns.
func (v *Vectorizer) width() int {
	switch {
	case v.rules.hashed > 0:
		return v.rules.hashed
	case v.rules.has(dropUnseen):
		return v.terms.len()
	}
	return openWidth
}

// count appends the loaded text's columns and their counts, in order, to tallies.
func (v *Vectorizer) count(_ int, a *analyzer, tallies []tally) ([]tally, error) {
	start, known := len(tallies), v.terms.len()
	others := v.width() - known
	v.terms.lookUp(a.ids, a.text, a.spans, false)
	for k, s := range a.spans {
		if j := a.ids[k]; j >= 0 {
			tallies = append(tallies, tally(j)<<32|1)
		} else if others > 0 {
			tallies = append(tallies, tally(known+hashColumn(a.text[s.start:s.end], others))<<32|1)
		}
	}
	row, n := tallies[start:], 0
	radix.SortKeys(row, &a.spare)
	for _, c := range row {
		if n > 0 && c>>32 == row[n-1]>>32 {
			row[n-1]++
		} else {
			row[n], n = c, n+1
		}
	}
	return tallies[:start+n], nil
}

// batch is the texts of one call on their way to a matrix.
type batch struct {
	rules  textRules
	texts  []string
	blocks []textBlock
	out    matrix.Matrix
	meter  *parallel.Meter
}

// textBlock is the tallies of texts [lo, hi), end to end.
type textBlock struct {
	lo, hi, worker int
	tallies        []tally
}

func newBatch(ctx context.Context, rules textRules, texts []string) (context.Context, *batch) {
	const blockSize = 1 << 15 // bytes of text
	b := &batch{rules: rules, texts: texts}
	ctx, b.meter = parallel.Track(ctx, 2*len(texts))
	lo, size := 0, 0
	for i, text := range texts {
		if size += min(len(text), blockSize) + 8; size >= blockSize || i == len(texts)-1 {
			b.blocks, lo, size = append(b.blocks, textBlock{lo: lo, hi: i + 1}), i+1, 0
		}
	}
	b.out = matrix.Matrix{Rows: len(texts), Form: matrix.Sparse, Ptr: make([]int, len(texts)+1)}
	return ctx, b
}

// count fills the blocks with the tallies that countText appends for each text.
func (b *batch) count(ctx context.Context, countText func(worker int, a *analyzer, tallies []tally) ([]tally, error)) error {
	var total atomic.Int64
	return parallel.For(ctx, len(b.blocks), func(worker, k int) (err error) {
		a, block := newAnalyzer(b.rules), &b.blocks[k]
		defer analyzers.Put(a)
		a.tallies = a.tallies[:0]
		for i := block.lo; i < block.hi; i++ {
			before := len(a.tallies)
			if err = a.load(i, b.texts[i]); err == nil {
				a.tallies, err = countText(worker, a, a.tallies)
			}
			if err != nil {
				return err
			}
			b.out.Ptr[i+1] = len(a.tallies) - before
		}
		block.worker, block.tallies = worker, slices.Clone(a.tallies)
		b.meter.Add(block.hi - block.lo)
		return memory.FitsBytes("the result", 16*float64(total.Add(int64(len(a.tallies)))))
	})
}

// assemble makes the matrix. finish, if not nil, first turns each row's tallies,
// which the given worker counted, into ascending columns.
func (b *batch) assemble(ctx context.Context, w *TFIDF, finish func(worker int, a *analyzer, row []tally)) (*sparse.CSR, error) {
	b.out.Cols = w.cols
	if err := allocateRows(&b.out); err != nil {
		return nil, err
	}
	err := parallel.For(ctx, len(b.blocks), func(_, k int) error {
		a, block := analyzers.Get(), b.blocks[k]
		defer analyzers.Put(a)
		for i, tallies := block.lo, block.tallies; i < block.hi; i++ {
			out := b.out.Row(i, nil)
			row := tallies[:len(out.Ind)]
			if tallies = tallies[len(row):]; finish != nil {
				finish(block.worker, a, row)
			}
			for k, c := range row {
				out.Ind[k], out.Val[k] = int(c>>32), float64(uint32(c))
			}
			if !b.rules.has(rawCounts) {
				w.weighRow(out)
			}
		}
		b.meter.Add(block.hi - block.lo)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return b.out.CSR(), nil
}
