// Package text turns texts into terms, and terms into sparse rows.
//
// A text passes through these steps, each in its own files:
//
//   - normalize.go defines its normal form, and normalizer.go computes that quickly.
//   - An [Analyzer] cuts the normal form into words (words.go, unspaced.go) or characters
//     (chars.go), and lists their n-grams, the terms.
//   - A [Table] numbers the terms, and a [Counter] counts them.
//   - A [Vectorizer] learns a vocabulary (learn.go) and makes weighted rows (batch.go).
//
// Users store rows, so every step is part of the saved format. A change to any of them
// needs a new [Rules.Version], and the earlier versions must stay as they are.
package text

import (
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
)

const (
	// Version is that of the rules which new vectorisers follow.
	Version = 2

	// MaxColumns keeps a column within the 31 bits that sorting a row allows.
	MaxColumns = 1 << 30

	// MaxGram is the most words or characters in a term.
	MaxGram = 32
)

// Flags are the rules that are on or off. Saved files hold these bits.
type Flags uint32

// Each flag but the last is set by the option of package dataset that is named beside it.
const (
	ByChars         Flags = 1 << iota // WithCharGrams
	KeepCase                          // WithCase
	StripAccents                      // WithoutAccents
	KeepForms                         // WithNFC
	SingleLetters                     // WithSingleLetters
	Padded                            // WithPadding
	RawCounts                         // WithCounts
	DropUnseen                        // WithoutUnseen, the last flag of version 1
	Binary                            // WithBinary
	Sublinear                         // WithSublinearCounts
	KeepPunctuation                   // WithPunctuation
	needsTokenizer                    // only in a file, which cannot hold the function
)

// Rules say how a text becomes terms and weights.
type Rules struct {
	Version           int // 1 only for rules that were loaded; docs/formats.md lists the differences
	Flags             Flags
	Shortest, Longest int // words or characters in a term
	Hashed            int // the number of hashed columns, or 0 for a learned vocabulary
	StopWords         []string
	Tokenizer         func(text string) []string // or nil

	// MinDocuments is the least document frequency of a learned term. Only fitting uses
	// it, so it is not saved.
	MinDocuments int
}

// DefaultRules returns the rules for single words.
func DefaultRules() Rules { return Rules{Version: Version, Shortest: 1, Longest: 1} }

// has reports whether any of the flags in f is set.
func (r *Rules) has(f Flags) bool { return r.Flags&f != 0 }

// findsWords reports whether a text is cut into words, be it on the way to characters. The padded
// n-grams of names are, as they drop punctuation and treat the ends of words apart.
func (r *Rules) findsWords() bool {
	if !r.has(ByChars) {
		return true
	}
	return r.Version >= 2 && r.has(Padded) && !r.has(KeepPunctuation)
}

// form returns the normal form that the rules ask for.
func (r *Rules) form() form {
	f := form{
		keepCase:     r.has(KeepCase),
		stripAccents: r.has(StripAccents),
		keepForms:    r.has(KeepForms),
		unify:        r.Version >= 2,
	}
	switch {
	// A token keeps its punctuation, as "C++" needs, and so do plain character n-grams.
	case r.Tokenizer != nil || !r.findsWords():
		f.keep = keepVisible
	case r.has(ByChars):
		f.keep = keepLetters
	default:
		f.keep = keepWordChars
	}
	return f
}

// check refuses rules that contradict each other, in the words of the public options.
func (r *Rules) check() error {
	switch {
	case r.Shortest < 1 || r.Longest < r.Shortest || r.Longest > MaxGram:
		return errs.Inputf("n-grams of %d to %d are not a range within 1 to %d",
			r.Shortest, r.Longest, MaxGram)
	case r.has(Padded) && !r.has(ByChars):
		return errs.Inputf("WithPadding needs WithCharGrams")
	case r.has(KeepPunctuation) && !r.has(ByChars):
		return errs.Inputf("WithPunctuation needs WithCharGrams; for words, see WithTokenizer")
	case r.has(SingleLetters) && r.has(ByChars):
		return errs.Inputf("WithSingleLetters is for words, not character n-grams")
	case r.Tokenizer != nil && r.has(ByChars):
		return errs.Inputf("WithTokenizer is for words, not character n-grams")
	case len(r.StopWords) > 0 && !r.findsWords():
		return errs.Inputf("with character n-grams, WithStopWords needs WithPadding " +
			"and excludes WithPunctuation")
	case r.MinDocuments > 0 && r.Hashed > 0:
		return errs.Inputf("WithMinDocuments needs a learned vocabulary, not a hashed one")
	case r.has(DropUnseen) && r.Hashed > 0:
		return errs.Inputf("WithoutUnseen needs a learned vocabulary, not a hashed one")
	case r.has(Binary) && r.has(Sublinear):
		return errs.Inputf("WithBinary and WithSublinearCounts exclude each other")
	}
	return nil
}

// dampen replaces counts, which are at least 1, by 1 or by 1 + ln(count), if the rules ask for
// either.
func (r *Rules) dampen(counts []float64) {
	if !r.has(Binary | Sublinear) {
		return
	}
	for k, count := range counts {
		counts[k] = 1
		if count > 1 && r.has(Sublinear) {
			counts[k] += math.Log(count)
		}
	}
}

// Append appends the rules, but for their version, to a file's body.
func (r *Rules) Append(body []byte) []byte {
	flags := r.Flags
	if r.Tokenizer != nil {
		flags |= needsTokenizer
	}
	body = format.AppendNumbers(body, int(flags), r.Shortest, r.Longest, r.Hashed)
	if r.Version == 1 {
		return body
	}
	body = format.AppendNumbers(body, len(r.StopWords))
	for _, word := range r.StopWords {
		body = format.AppendString(body, word)
	}
	return body
}

// DecodeRules reads what Append wrote for rules of the given version. Faults of the file go
// to d. The error says that tokenizer is nil where the rules had one, or the reverse.
func DecodeRules(d *format.Decoder, version int, tokenizer func(string) []string) (Rules, error) {
	lastFlag := needsTokenizer
	if version == 1 {
		lastFlag = DropUnseen
	}
	// The bound is all the flags of that version together, so an unknown one is a fault.
	flags := Flags(d.Number(int(2*lastFlag - 1)))
	r := Rules{Version: version, Flags: flags &^ needsTokenizer, Tokenizer: tokenizer}
	r.Shortest = d.Number(MaxGram)
	r.Longest = d.Number(MaxGram)
	r.Hashed = d.Number(MaxColumns)
	if version >= 2 {
		// A word takes a byte or more, which bounds the count that a file can claim.
		for range d.Number(d.Left()) {
			r.StopWords = append(r.StopWords, string(d.Bytes()))
		}
	}
	switch needed := flags&needsTokenizer != 0; {
	case needed && tokenizer == nil:
		return r, errs.Inputf("this was saved with a tokenizer: give the same one by WithTokenizer")
	case !needed && tokenizer != nil:
		return r, errs.Inputf("this was saved without a tokenizer, so it does not take one")
	}
	return r, nil
}
