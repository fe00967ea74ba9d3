package dataset

import (
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/text"
)

// textOption returns an option of a vectoriser that changes its rules.
func textOption(name string, change func(*text.Rules) error) Option {
	return Option{name, forVectorizer, func(s *settings) error { return change(&s.text) }}
}

// flagOption returns an option that turns on one rule.
func flagOption(name string, flag text.Flags) Option {
	return textOption(name, func(r *text.Rules) error {
		r.Flags |= flag
		return nil
	})
}

// gramOption sets the length of terms, and their unit: text.ByChars, or 0 for words.
func gramOption(name string, unit text.Flags, shortest, longest int) Option {
	return textOption(name, func(r *text.Rules) error {
		r.Flags = r.Flags&^text.ByChars | unit
		r.Shortest, r.Longest = shortest, longest
		return nil
	})
}

// WithWordGrams makes a vectoriser's terms every run of shortest to longest words (at most
// 32), instead of single words.
func WithWordGrams(shortest, longest int) Option {
	return gramOption("WithWordGrams", 0, shortest, longest)
}

// WithCharGrams makes a vectoriser's terms every run of shortest to longest characters (at
// most 32), punctuation and single spaces included. For names, take runs of 3, of which a
// typing slip spoils only a few, and add [WithPadding].
func WithCharGrams(shortest, longest int) Option {
	return gramOption("WithCharGrams", text.ByChars, shortest, longest)
}

// WithPadding suits character n-grams to names. The start and the end of each word give terms
// of their own, as if padded with a space, and the other terms run across the gaps between
// words. Punctuation then does not count, and spacing and the order of words count little:
// "Apple, Inc." is "Apple Inc", and "Energy ICT" is close to "EnergyICT".
func WithPadding() Option { return flagOption("WithPadding", text.Padded) }

// WithPunctuation keeps punctuation and spacing under [WithPadding], which then only puts a
// space at each end of a text.
func WithPunctuation() Option { return flagOption("WithPunctuation", text.KeepPunctuation) }

// WithSingleLetters makes a lone letter or digit, such as an initial, a word.
func WithSingleLetters() Option { return flagOption("WithSingleLetters", text.SingleLetters) }

// WithStopWords makes a vectoriser leave out these words, before it forms n-grams. They are
// normalised and cut as any text is. With character n-grams it needs [WithPadding], and can
// then drop the "Inc" and "Ltd" of names.
func WithStopWords(words ...string) Option {
	words = slices.Clone(words)
	return textOption("WithStopWords", func(r *text.Rules) error {
		r.StopWords = append(r.StopWords, words...)
		return nil
	})
}

// tokenizerOption names the one option that LoadVectorizer takes.
const tokenizerOption = "WithTokenizer"

// WithTokenizer makes a vectoriser take the words of a text from tokenize, which may stem
// them or keep "C++" whole. It gets the text as it was given, and may be called concurrently.
// Each word that it returns is normalised, but keeps its punctuation and may be of any length.
func WithTokenizer(tokenize func(text string) []string) Option {
	return textOption(tokenizerOption, func(r *text.Rules) error {
		if tokenize == nil {
			return errs.Inputf("the tokenizer is nil")
		}
		r.Tokenizer = tokenize
		return nil
	})
}

// WithCase makes a vectoriser tell capital letters from small ones.
func WithCase() Option { return flagOption("WithCase", text.KeepCase) }

// WithoutAccents makes a vectoriser ignore the accents of Latin, Greek and Cyrillic letters,
// so that é is e and ø is o, and the optional vowel points of Hebrew and Arabic. The marks
// that other scripts spell with are kept.
func WithoutAccents() Option { return flagOption("WithoutAccents", text.StripAccents) }

// WithNFC makes a vectoriser normalise text to Unicode's form NFC instead of NFKC, and so
// tell ² from 2 and full-width letters from ordinary ones.
func WithNFC() Option { return flagOption("WithNFC", text.KeepForms) }

// WithCounts makes a vectoriser give each term's count instead of its TF-IDF weight.
func WithCounts() Option { return flagOption("WithCounts", text.RawCounts) }

// WithBinary makes a vectoriser count a term once, however often a text has it. Use it to
// find near-duplicates: by counts, two unrelated texts that repeat one phrase look alike.
// Together with [WithCounts] it gives sets, for the Jaccard similarity.
func WithBinary() Option { return flagOption("WithBinary", text.Binary) }

// WithSublinearCounts makes a vectoriser replace each count c by 1 + ln c, so that a term
// which a long text repeats does not drown the others.
func WithSublinearCounts() Option { return flagOption("WithSublinearCounts", text.Sublinear) }

// WithoutUnseen makes a vectoriser drop the terms that it did not see in fitting, and have
// one column for each that it did, as scikit-learn does. That suits a regression. It does not
// suit matching: "Acme Quarry" and "Acme" then have cosine 1 if no fitted text has "quarry".
func WithoutUnseen() Option { return flagOption("WithoutUnseen", text.DropUnseen) }

// WithMinDocuments makes a vectoriser drop the terms that fewer than n of the fitted texts
// have. Unseen terms are among those, so it includes [WithoutUnseen].
func WithMinDocuments(n int) Option {
	return textOption("WithMinDocuments", func(r *text.Rules) error {
		if n < 1 {
			return errs.Inputf("the least number of documents is %d, below 1", n)
		}
		r.MinDocuments = n
		r.Flags |= text.DropUnseen
		return nil
	})
}

// WithHashing gives each term one of the given number of columns (at most 2³⁰) by its hash,
// so that no vocabulary is kept. Terms that share a column count as one. Fitted on no texts,
// such a vectoriser weights all terms alike.
func WithHashing(columns int) Option {
	return textOption("WithHashing", func(r *text.Rules) error {
		if columns < 1 || columns > text.MaxColumns {
			return errs.Inputf("%d hashed columns are not between 1 and 2³⁰", columns)
		}
		r.Hashed = columns
		return nil
	})
}
