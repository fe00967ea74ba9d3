package dataset

import "github.com/highdim-go/highdim/internal/errs"

const (
	// openWidth is the width of a learned vocabulary with its room for unseen
	// terms, and the most that a hashed one may have.
	openWidth = 1 << 30
	maxGram   = 32
)

// textFlags are the rules that are on or off. Saved vectorisers hold these bits.
type textFlags uint32

const (
	byChars textFlags = 1 << iota
	keepCase
	stripAccents
	keepForms
	singleLetters
	padded
	rawCounts
	dropUnseen
	allFlags = dropUnseen<<1 - 1
)

// textRules is how a vectoriser turns a text into terms and weights.
type textRules struct {
	flags             textFlags
	shortest, longest int // words or characters in a term
	hashed            int // columns, or 0 for a learned vocabulary
}

// textSettings is the outcome of the options of a vectoriser.
type textSettings = textRules

func defaultTextSettings() textSettings { return textRules{shortest: 1, longest: 1} }

var (
	errNotFitted = errs.Inputf("the vectoriser has not been fitted")
	errNoWeights = errs.Inputf("the weights have not been fitted")
)

func (r textRules) has(f textFlags) bool { return r.flags&f != 0 }

func (r textRules) check() error {
	switch {
	case r.shortest < 1 || r.longest < r.shortest || r.longest > maxGram:
		return errs.Inputf("n-grams of %d to %d are not a range within 1 to %d", r.shortest, r.longest, maxGram)
	case r.has(padded) && !r.has(byChars):
		return errs.Inputf("WithPadding needs WithCharGrams")
	case r.has(singleLetters) && r.has(byChars):
		return errs.Inputf("WithSingleLetters is for words, not character n-grams")
	case r.has(dropUnseen) && r.hashed > 0:
		return errs.Inputf("WithoutUnseen needs a learned vocabulary, not a hashed one")
	}
	return nil
}

func flagOption(name string, f textFlags) Option {
	return Option{name, forVectorizer, func(s *settings) error {
		s.text.flags |= f
		return nil
	}}
}

func gramOption(name string, unit textFlags, shortest, longest int) Option {
	return Option{name, forVectorizer, func(s *settings) error {
		s.text.flags, s.text.shortest, s.text.longest = s.text.flags&^byChars|unit, shortest, longest
		return nil
	}}
}

// WithCharGrams makes a vectoriser's terms every run of shortest to longest
// characters (at most 32), punctuation and single spaces included. Runs of 3
// suit names, because a typing slip spoils only a few of them.
func WithCharGrams(shortest, longest int) Option {
	return gramOption("WithCharGrams", byChars, shortest, longest)
}

// WithWordGrams makes a vectoriser's terms every run of shortest to longest
// words (at most 32), instead of single words.
func WithWordGrams(shortest, longest int) Option {
	return gramOption("WithWordGrams", 0, shortest, longest)
}

// WithPadding puts a space at each end of a text before it is cut into
// character n-grams. Its first and last words then give the same terms as they
// would in the middle, and even one letter gives a 3-gram.
func WithPadding() Option { return flagOption("WithPadding", padded) }

// WithSingleLetters makes a lone letter or digit, such as an initial, a word.
func WithSingleLetters() Option { return flagOption("WithSingleLetters", singleLetters) }

// WithCase makes a vectoriser tell capital letters from small ones.
func WithCase() Option { return flagOption("WithCase", keepCase) }

// WithoutAccents makes a vectoriser ignore the accents of Latin, Greek and
// Cyrillic letters, so that é is e and ø is o, and the optional vowel points of
// Hebrew and Arabic. The marks that other scripts spell with are kept.
func WithoutAccents() Option { return flagOption("WithoutAccents", stripAccents) }

// WithNFC makes a vectoriser normalise text to Unicode's form NFC instead of
// NFKC, and so tell ² from 2 and full-width letters from ordinary ones.
func WithNFC() Option { return flagOption("WithNFC", keepForms) }

// WithCounts makes a vectoriser give each term's count instead of its TF-IDF weight.
func WithCounts() Option { return flagOption("WithCounts", rawCounts) }

// WithoutUnseen makes a vectoriser drop the terms that it did not see in
// fitting, and have one column for each that it did, as scikit-learn does. That
// suits a regression. It does not suit matching: "Acme Quarry" and "Acme" then
// have cosine 1 if no fitted text has "quarry".
func WithoutUnseen() Option { return flagOption("WithoutUnseen", dropUnseen) }

// WithHashing gives each term one of the given number of columns (at most 2³⁰)
// by its hash, so that no vocabulary is kept. Terms that share a column count as
// one. Fitted on no texts, such a vectoriser weights all terms alike.
func WithHashing(columns int) Option {
	return Option{"WithHashing", forVectorizer, func(s *settings) error {
		if columns < 1 || columns > openWidth {
			return errs.Inputf("%d hashed columns are not between 1 and 2³⁰", columns)
		}
		s.text.hashed = columns
		return nil
	}}
}
