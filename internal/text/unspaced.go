package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Chinese, Japanese, Thai and some other scripts put no spaces between words, and only a
// dictionary could find them. Overlapping pairs of characters stand in for words there: two
// texts that share a word share its pairs.

// isUnspaced reports whether c belongs to a script that is written without spaces.
func isUnspaced(c rune) bool {
	if c == 'ー' || c == '〆' { // Japanese, though Unicode gives them no script
		return true
	}
	if unicode.IsDigit(c) { // a number is a word in any script
		return false
	}
	return unicode.In(c,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Bopomofo, unicode.Yi,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
		unicode.Tai_Le, unicode.New_Tai_Lue, unicode.Tai_Tham, unicode.Tai_Viet,
		unicode.Javanese, unicode.Balinese)
}

const zeroWidthSpace = "\u200b"

// pairUnspaced rewrites a.text, the normal form of text, with each run of unspaced script
// as its pairs between spaces: "東京都2" becomes "東京 京都 2". The pairs are then found
// as any words are.
func (a *Analyzer) pairUnspaced(text string) error {
	// The normal form has dropped those, so it is made again from the text.
	if strings.Contains(text, zeroWidthSpace) {
		if err := a.normalize(a.showWordBreaks(text)); err != nil {
			return err
		}
	}
	out := a.spareText[:0]
	for rest := a.text; len(rest) > 0; {
		size := a.unspacedSize(rest)
		if size == 0 { // a character of another script is copied
			_, size = utf8.DecodeRune(rest)
			out = append(out, rest[:size]...)
			rest = rest[size:]
			continue
		}
		out = append(out, ' ')
		next := a.unspacedSize(rest[size:])
		if next == 0 { // a run of one character is a word as it is
			out = append(append(out, rest[:size]...), ' ')
		}
		// size and next are the bytes of the pair's two characters. The second starts the next pair.
		for next > 0 {
			out = append(append(out, rest[:size+next]...), ' ')
			rest = rest[size:]
			size = next
			next = a.unspacedSize(rest[size:])
		}
		rest = rest[size:]
	}
	a.text, a.spareText = slices.Grow(out, keyBytes), a.text
	return nil
}

// unspacedSize returns the bytes of the unspaced character that starts normal, with the marks
// that follow it, or 0 if another kind of character does. normal ends with a space.
func (a *Analyzer) unspacedSize(normal []byte) int {
	c, size := utf8.DecodeRune(normal)
	if !a.normalizer.character(c).unspaced {
		return 0
	}
	for {
		c, markSize := utf8.DecodeRune(normal[size:])
		if !a.normalizer.character(c).mark {
			return size
		}
		size += markSize
	}
}

// showWordBreaks turns each zero-width space that follows unspaced script into a space.
// Thai and Khmer writers part words with it. Elsewhere it only allows a line break inside a
// word, and is dropped.
func (a *Analyzer) showWordBreaks(text string) string {
	var out strings.Builder
	for piece := range strings.SplitSeq(text, zeroWidthSpace) {
		out.WriteString(piece)
		last, _ := utf8.DecodeLastRuneInString(piece)
		if a.normalizer.character(last).unspaced {
			out.WriteByte(' ')
		}
	}
	return out.String()
}
