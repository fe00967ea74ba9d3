package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// maxTextBytes keeps positions in a text, and its counts, within 32 bits. NFKC can make a
// text 11 times as long.
const maxTextBytes = 1 << 26

// Scheme is a set of rules that has been checked and made ready for use. It does not change,
// and gives each goroutine an [Analyzer].
type Scheme struct {
	rules     Rules
	form      form
	stopWords Table // in the normal form
}

// NewScheme checks and prepares the rules.
func NewScheme(rules Rules) (*Scheme, error) {
	if err := rules.check(); err != nil {
		return nil, err
	}
	s := &Scheme{rules: rules, form: rules.form()}

	// Stop words are cut as any text is, so that "Don't" stops the words that it gives there.
	a := s.Analyzer()
	defer a.Release()
	for i, entry := range rules.StopWords {
		if err := a.findWords(entry); err != nil {
			return nil, fmt.Errorf("stop word %d: %w", i, err)
		}
		a.listGrams(1, 1)
		s.stopWords.intern(a.idRoom(), a.text, a.spans)
	}
	return s, nil
}

// Rules returns the scheme's rules.
func (s *Scheme) Rules() *Rules { return &s.rules }

// Analyzer cuts one text at a time into terms. It is one goroutine's workspace.
//
// A term is not a string but a span of one buffer, so a text allocates nothing once the buffers
// have grown. For word pairs, "One, a two three" gives the text "one two three ", the starts 0, 4,
// 8 and 14, and the spans [0, 7) and [4, 13).
type Analyzer struct {
	scheme     *Scheme
	normalizer normalizer

	// text is the normal form of the loaded text, and then its terms. It keeps keyBytes of
	// spare capacity, as a Table needs.
	text []byte

	// Unit k, a word or a character, is text[starts[k] : starts[k+1]-gap].
	starts []int32
	gap    int // 1 for the space after a word, 0 for characters

	spans []span // of the terms in text

	spareText   []byte   // takes turns with text where a step cannot work in place
	spareStarts []int32  // and so with starts
	boundaries  []int32  // see joinWords
	ids         []int32  // of the terms, in the table last asked
	wordHashes  []uint64 // for shingles
	tallies     []Tally  // of the block of texts being counted
	spareKeys   []uint64 // for sorting a row's tallies
}

// analyzers keeps their buffers, and what their normalizers have learned, between calls.
var analyzers memory.Pool[Analyzer]

// Analyzer returns an analyzer that follows the scheme until its Release.
func (s *Scheme) Analyzer() *Analyzer {
	a := analyzers.Get()
	a.scheme = s
	a.normalizer.setForm(s.form)
	return a
}

// Release gives the analyzer's memory to later calls.
func (a *Analyzer) Release() {
	a.scheme = nil
	analyzers.Put(a)
}

// Load finds the terms of text.
func (a *Analyzer) Load(text string) error {
	return a.load(text, a.scheme.rules.Shortest, a.scheme.rules.Longest)
}

// load is Load for terms of shortest to longest units.
func (a *Analyzer) load(text string, shortest, longest int) error {
	rules := &a.scheme.rules
	if err := a.findUnits(text); err != nil {
		return err
	}
	const bytesPerTerm = 40 // its span, ID and tallies
	sizes := longest - shortest + 1
	if err := memory.Fits("the terms of one text", len(a.starts), sizes, bytesPerTerm); err != nil {
		return err
	}
	a.listGrams(shortest, longest)
	if rules.has(ByChars) && rules.findsWords() {
		a.listBoundaryGrams(shortest, longest)
	}
	// Version 1 leaves such a text an empty row.
	if len(a.spans) == 0 && rules.Version >= 2 {
		a.listWhole(text)
	}
	a.text = slices.Grow(a.text, keyBytes)
	return nil
}

// LoadNumbered is Load for text number i of a batch, which an error then names.
func (a *Analyzer) LoadNumbered(i int, text string) error {
	err := a.Load(text)
	switch {
	case err == nil:
		return nil
	// The number replaces the words "the text" of the plain message.
	case errors.Is(err, highdim.ErrInput) && !utf8.ValidString(text):
		return errs.Inputf("text %d is not UTF-8: %.60q", i, text)
	}
	return fmt.Errorf("text %d: %w", i, err)
}

// findUnits cuts text into the words or characters that terms are made of.
func (a *Analyzer) findUnits(text string) error {
	rules := &a.scheme.rules
	if !rules.findsWords() {
		return a.findChars(text)
	}
	if err := a.findWords(text); err != nil {
		return err
	}
	if a.scheme.stopWords.Len() > 0 {
		a.dropStopWords()
	}
	if rules.has(ByChars) {
		a.joinWords()
	}
	return nil
}

// checkLength refuses a text past maxTextBytes.
func checkLength(text string) error {
	if len(text) > maxTextBytes {
		return errs.TooLargef("the text is longer than %d MiB", maxTextBytes>>20)
	}
	return nil
}

func notUTF8(text string) error { return errs.Inputf("the text is not UTF-8: %.60q", text) }

// normalize sets a.text to the normal form of text, with a space at each end. So every word has
// a space on both sides, and no later loop needs a case for the ends.
func (a *Analyzer) normalize(text string) error {
	if err := checkLength(text); err != nil {
		return err
	}
	a.normalizer.metUnspaced = false
	normal, ok := a.normalizer.append(append(a.text[:0], ' '), text)
	if !ok {
		return notUTF8(text)
	}
	a.text = slices.Grow(append(normal, ' '), keyBytes)
	return nil
}

// units returns the number of words or characters.
func (a *Analyzer) units() int { return len(a.starts) - 1 }

// listGrams sets the terms to every run of shortest to longest units.
func (a *Analyzer) listGrams(shortest, longest int) {
	spans := a.spans[:0]
	starts, gap := a.starts, a.gap
	for n := shortest; n <= min(longest, a.units()); n++ {
		// The run of n units from k on ends where unit k+n starts.
		for k, end := range starts[n:] {
			spans = append(spans, span{int(starts[k]), int(end) - gap})
		}
	}
	a.spans = spans
}

// listWhole gives one term to a text that has none, so that it still matches itself. That is
// all its units if they are too few for an n-gram, and otherwise the text as it is written,
// which keeps "C++" apart from "C#". A blank text stays without a term.
func (a *Analyzer) listWhole(text string) {
	if n := a.units(); n > 0 {
		a.listGrams(n, n)
		return
	}
	f := a.scheme.form
	f.keep = keepVisible
	whole := strings.Fields(f.normalize(text))
	if len(whole) == 0 { // as for "™", which the normal form ignores
		whole = strings.FieldsFunc(text, isBlank)
	}
	if len(whole) > 0 {
		a.text = append(a.text[:0], strings.Join(whole, " ")...)
		a.spans = append(a.spans, span{0, len(a.text)})
	}
}

// isBlank reports whether c leaves no mark on the page.
func isBlank(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) || isInvisible(c) }

// Len returns the number of terms in the loaded text, repeats included.
func (a *Analyzer) Len() int { return len(a.spans) }

// Term returns term k of the loaded text. It is valid until the next Load.
func (a *Analyzer) Term(k int) []byte { return a.text[a.spans[k].start:a.spans[k].end] }

// idRoom returns room for one ID for each term.
func (a *Analyzer) idRoom() []int32 {
	a.ids = slices.Grow(a.ids[:0], len(a.spans))[:len(a.spans)]
	return a.ids
}

// Find returns the ID in t of each term of the loaded text, or -1 where t lacks it. The
// result is valid until the next use of a.
func (a *Analyzer) Find(t *Table) []int32 {
	ids := a.idRoom()
	t.find(ids, a.text, a.spans)
	return ids
}
