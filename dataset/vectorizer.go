package dataset

import (
	"context"
	"io"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/text"
)

// Vectorizer turns texts into rows of [TFIDF] weights, one column for each term. Make one
// with [FitVectorizer] or [LoadVectorizer]. It is safe for concurrent use.
//
// A text is first normalised to Unicode's form NFKC, with its case folded and its invisible
// characters removed. Curly quotes and dashes become plain ones, and the Persian and Arabic
// forms of a letter become one.
//
// Its terms are then its words: runs of two or more letters, marks, digits and underscores,
// or one Chinese character or Korean syllable. In scripts without spaces, such as Chinese,
// Japanese, Thai and Khmer, each pair of neighbouring characters counts as a word, and a
// zero-width space parts words. A text that yields no term, such as "H&M", is a term as a
// whole, so that it matches itself. Only a blank text gives an empty row, unless
// [WithoutUnseen] or [WithMinDocuments] drops its terms.
//
// The learned terms take the first columns, in sorted order. A term that was not seen in
// fitting is hashed to one of 2²⁰ more. It therefore adds to its row's length and lowers its
// cosine with rows that lack it, and matches the same term in another new text. Two unseen
// terms share a column about once in a million pairs, so fit again, or use [WithHashing] with
// more columns, if most terms are yet to come.
//
// Unused columns cost nothing to compare, search or project. A regression has a coefficient
// for each, so it is better served by [WithoutUnseen].
type Vectorizer struct {
	engine *text.Vectorizer
}

// FitVectorizer learns the terms of texts, which must be UTF-8, and how common each is. It
// returns the vectoriser and what its Transform gives for texts. Its options choose
//
//   - the terms: [WithWordGrams], [WithCharGrams], [WithPadding], [WithPunctuation],
//     [WithSingleLetters], [WithStopWords], [WithTokenizer];
//   - which differences count: [WithCase], [WithoutAccents], [WithNFC];
//   - the columns: [WithoutUnseen], [WithMinDocuments], [WithHashing];
//   - the weights: [WithCounts], [WithBinary], [WithSublinearCounts].
func FitVectorizer(
	ctx context.Context, texts []string, opts ...Option,
) (*Vectorizer, *sparse.CSR, error) {
	s, err := newSettings("FitVectorizer", forVectorizer, opts)
	if err != nil {
		return nil, nil, err
	}
	engine, rows, err := text.Fit(ctx, texts, s.text)
	if err != nil {
		return nil, nil, err
	}
	return &Vectorizer{engine}, rows.CSR(), nil
}

func (v *Vectorizer) checkFitted() error {
	if v == nil || v.engine == nil {
		return errs.Inputf("the vectoriser has not been fitted")
	}
	return nil
}

// Transform returns a row for each text. A row depends on its own text alone.
func (v *Vectorizer) Transform(ctx context.Context, texts []string) (*sparse.CSR, error) {
	if err := v.checkFitted(); err != nil {
		return nil, err
	}
	rows, err := v.engine.Transform(ctx, texts)
	if err != nil {
		return nil, err
	}
	return rows.CSR(), nil
}

// Terms returns the learned terms, each at its column's position. A hashed vocabulary has
// none.
func (v *Vectorizer) Terms() []string {
	if v.checkFitted() != nil {
		return nil
	}
	return v.engine.Terms()
}

// SharedTerm is a term that two texts have in common.
type SharedTerm struct {
	Term         string  // in its normal form
	Contribution float64 // to the cosine of the texts' rows
}

// SharedTerms tells why two texts match. It returns the terms that both have, largest
// contribution first. The contributions add up to the cosine of the texts' rows. Terms that
// were not seen in fitting are listed too; where several share a hashed column, the first
// in a stands for them.
func (v *Vectorizer) SharedTerms(ctx context.Context, a, b string) ([]SharedTerm, error) {
	if err := v.checkFitted(); err != nil {
		return nil, err
	}
	found, err := v.engine.SharedTerms(ctx, a, b)
	if err != nil {
		return nil, err
	}
	shared := make([]SharedTerm, len(found))
	for k, term := range found {
		shared[k] = SharedTerm(term)
	}
	return shared, nil
}

// Save writes the vectoriser, with all its rules, for [LoadVectorizer]. The format is
// versioned, checksummed and the same on every platform.
func (v *Vectorizer) Save(w io.Writer) error {
	if err := v.checkFitted(); err != nil {
		return err
	}
	return v.engine.Save(w)
}

// LoadVectorizer reads what [Vectorizer.Save] wrote, and nothing after it. The vectoriser
// gives the rows that the saved one gave, also if an earlier release with other rules saved
// it. A file cannot hold a function, so one that was fitted [WithTokenizer] needs that option
// again; no other is taken.
func LoadVectorizer(r io.Reader, opts ...Option) (*Vectorizer, error) {
	for _, o := range opts {
		if o.apply != nil && o.name != tokenizerOption {
			return nil, errs.Inputf("LoadVectorizer does not take %s", o.name)
		}
	}
	s, err := newSettings("LoadVectorizer", forVectorizer, opts)
	if err != nil {
		return nil, err
	}
	engine, err := text.Load(r, s.text.Tokenizer)
	if err != nil {
		return nil, err
	}
	return &Vectorizer{engine}, nil
}
