package nn

import (
	"slices"

	"github.com/highdim-go/highdim/internal/bm25"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/text"
)

// KeywordOption adjusts how a [KeywordIndex] cuts and scores texts.
type KeywordOption struct {
	apply func(*bm25.Settings) error
	saved bool // a saved index holds its effect
}

// readKeywordOptions applies the options to the defaults. A zero option does nothing.
func readKeywordOptions(opts []KeywordOption) (bm25.Settings, error) {
	settings := bm25.DefaultSettings()
	for _, o := range opts {
		if o.apply == nil {
			continue
		}
		if err := o.apply(&settings); err != nil {
			return settings, err
		}
	}
	return settings, nil
}

// WithBM25 sets the parameters of a [KeywordIndex]'s score. k1, by default 1.2, says how long
// repeats of a word go on adding to it: at 0 they add nothing. b, by default 0.75, says how
// much a long document is marked down, from 0 to 1.
func WithBM25(k1, b float64) KeywordOption {
	return KeywordOption{saved: true, apply: func(s *bm25.Settings) error {
		s.K1, s.B = k1, b
		return nil
	}}
}

// WithStopWords makes a [KeywordIndex] leave out these words, from documents, their lengths
// and queries. They are normalised and cut as any text is. A text of nothing else counts as one
// word, so "The Who" finds itself.
func WithStopWords(words ...string) KeywordOption {
	words = slices.Clone(words)
	return KeywordOption{saved: true, apply: func(s *bm25.Settings) error {
		s.Rules.StopWords = append(s.Rules.StopWords, words...)
		return nil
	}}
}

// WithoutAccents makes a [KeywordIndex] ignore accents, as dataset.WithoutAccents describes.
func WithoutAccents() KeywordOption {
	return KeywordOption{saved: true, apply: func(s *bm25.Settings) error {
		s.Rules.Flags |= text.StripAccents
		return nil
	}}
}

// WithTokenizer makes a [KeywordIndex] take the words of documents and queries from tokenize,
// which may stem them or keep "C++" whole. It gets the text as it was given, and may be called
// concurrently. Each word that it returns is normalised, but keeps its punctuation.
func WithTokenizer(tokenize func(text string) []string) KeywordOption {
	return KeywordOption{apply: func(s *bm25.Settings) error {
		if tokenize == nil {
			return errs.Inputf("the tokenizer is nil")
		}
		s.Rules.Tokenizer = tokenize
		return nil
	}}
}
