package text

import (
	"unicode/utf8"

	"github.com/highdim-go/highdim/internal/memory"
)

// findChars makes the characters of text the units, with each run of spaces as one.
func (a *Analyzer) findChars(text string) error {
	if err := a.normalize(text); err != nil {
		return err
	}
	normal := a.text
	starts := memory.Sized(&a.starts, len(normal)+1)
	size := 0  // bytes kept, which move down in place
	chars := 0 // characters among them
	previous := byte(0)
	for _, c := range normal {
		if c != ' ' || previous != ' ' {
			normal[size] = c
			// Every byte writes its place, and only the first of a character keeps it.
			starts[chars] = int32(size)
			size++
			if utf8.RuneStart(c) {
				chars++
			}
		}
		previous = c
	}
	starts[chars] = int32(size)

	a.gap = 0
	switch {
	case size == 1: // only the space at the start
		a.starts = starts[:1]
	case a.scheme.rules.has(Padded):
		a.starts = starts[:chars+1]
	default: // without the space at each end
		a.starts = starts[:copy(starts, starts[1:chars])]
	}
	return nil
}

// Names are spaced and punctuated at will: "Fairy Devices, Inc." is "FairyDevices Inc". So
// their n-grams are those of the words run together. That alone would make "Smith, John" far
// from "John Smith", and so each boundary between words adds the two n-grams that end and
// start a word there. Spacing then changes only those two, and the order of the words only
// the n-grams that cross a boundary.

// joinWords turns units that are words into their characters, with no space but one at each
// end. It lists in a.boundaries the characters that start a later word. A boundary beside a
// lone letter is left out, which makes "I.B.M." the same as "IBM".
func (a *Analyzer) joinWords() {
	a.gap = 0
	a.boundaries = a.boundaries[:0]
	if a.units() == 0 {
		return
	}
	joined := append(a.spareText[:0], ' ')
	starts := append(a.spareStarts[:0], 0)
	previousChars := 0 // of the word before
	for k, next := range a.starts[1:] {
		word := a.text[a.starts[k] : next-1]
		first := len(starts)
		for i, c := range word {
			if utf8.RuneStart(c) {
				starts = append(starts, int32(len(joined)+i))
			}
		}
		joined = append(joined, word...)
		chars := len(starts) - first
		if previousChars > 1 && chars > 1 {
			a.boundaries = append(a.boundaries, int32(first))
		}
		previousChars = chars
	}
	// The closing space is a unit too, and the last start marks its end.
	starts = append(starts, int32(len(joined)), int32(len(joined)+1))
	joined = append(joined, ' ')
	a.text, a.spareText = joined, a.text
	a.starts, a.spareStarts = starts, a.starts
}

// listBoundaryGrams adds the n-grams that have a space at one of a.boundaries. They are not
// pieces of the joined words, so they are spelled out after them.
func (a *Analyzer) listBoundaryGrams(shortest, longest int) {
	for n := max(2, shortest); n <= longest; n++ {
		letters := int32(n - 1) // beside the space
		for _, at := range a.boundaries {
			// The n-gram that ends the word before, and then the one that starts the next.
			if at >= letters {
				start := len(a.text)
				a.text = append(a.text, a.text[a.starts[at-letters]:a.starts[at]]...)
				a.text = append(a.text, ' ')
				a.spans = append(a.spans, span{start, len(a.text)})
			}
			if int(at+letters) <= a.units() {
				start := len(a.text)
				a.text = append(a.text, ' ')
				a.text = append(a.text, a.text[a.starts[at]:a.starts[at+letters]]...)
				a.spans = append(a.spans, span{start, len(a.text)})
			}
		}
	}
}
