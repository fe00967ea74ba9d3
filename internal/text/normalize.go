package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// form is a normal form of text: which differences between characters count.
type form struct {
	keepCase     bool
	stripAccents bool
	keepForms    bool // NFC instead of NFKC
	unify        bool // see unifyVariant
	keep         charSet
}

// charSet names the characters that a form keeps. Every other one becomes a space.
type charSet uint8

const (
	keepVisible   charSet = iota // all but white space and control characters
	keepWordChars                // letters, marks, digits and the underscore
	keepLetters                  // letters, marks and digits
)

// contains reports whether c is kept.
func (s charSet) contains(c rune) bool {
	if s == keepVisible {
		return !unicode.IsSpace(c) && !unicode.IsControl(c)
	}
	if c == '_' {
		return s == keepWordChars
	}
	return unicode.In(c, unicode.L, unicode.M, unicode.N)
}

// normalize returns the normal form of text. It is the definition; a normalizer gives the
// same result faster.
//
// The text is taken apart first, which makes an accent a character of its own and a ligature its
// letters. Case and accents are then handled one character at a time, and the rest is put together
// again.
func (f form) normalize(text string) string {
	decompose, compose := norm.NFKD, norm.NFKC
	if f.keepForms {
		decompose, compose = norm.NFD, norm.NFC
	}
	text = strings.Map(dropIgnored, text)
	if f.unify {
		// This comes first, as NFKD would make the accent a space and a combining mark.
		text = strings.ReplaceAll(text, "´", "'")
	}
	text = decompose.String(text)
	if f.unify {
		text = strings.Map(unifyVariant, text)
	}
	if !f.keepCase {
		text = foldCase(text)
	}
	if f.stripAccents {
		text = strings.Map(dropAccent, text)
		text = strokes.Replace(text)
	}
	return strings.Map(func(c rune) rune {
		if f.keep.contains(c) {
			return c
		}
		return ' '
	}, compose.String(text))
}

// foldCase makes texts equal that differ only in case. Unlike lowering, it also makes ß ss and ς
// σ.
func foldCase(text string) string {
	text = cases.Fold().String(text)
	text = strings.ToLower(text)                    // folding only swaps Cherokee's cases
	return strings.ReplaceAll(text, "i\u0307", "i") // the Turkish İ
}

// isInvisible reports whether c does not show, and so could hide a match.
func isInvisible(c rune) bool {
	return unicode.In(c,
		unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// dropIgnored removes invisible characters, and the trade marks that NFKC would spell out
// onto the end of a name.
func dropIgnored(c rune) rune {
	if c == '™' || c == '℠' || isInvisible(c) {
		return -1
	}
	return c
}

// unifyVariant merges characters that Unicode keeps apart although the choice between them
// is the keyboard's or the word processor's, not the writer's.
func unifyVariant(c rune) rune {
	const hebrewGeresh, hebrewGershayim = '\u05f3', '\u05f4' // mostly typed as ' and "
	switch c {
	case '‘', '’', '‚', '‛', '′', '`', 'ʼ', 'ʻ', '‹', '›', hebrewGeresh:
		return '\''
	case '“', '”', '„', '‟', '«', '»', hebrewGershayim:
		return '"'
	case '‐', '‑', '‒', '–', '—', '―', '−':
		return '-'
	case '\u06a9': // Persian kaf
		return '\u0643'
	case '\u06cc', '\u0649': // Persian yeh, and the alef maksura that is typed for it
		return '\u064a'
	case '\u0640': // the tatweel, which only stretches an Arabic word
		return -1
	}
	const persianZero, arabicZero = '\u06f0', '\u0660'
	if persianZero <= c && c <= persianZero+9 {
		return c - persianZero + arabicZero
	}
	return c
}

// accentBlocks hold the marks of Latin, Greek, Cyrillic, Hebrew and Arabic. The marks of
// later scripts are part of their spelling.
var accentBlocks = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x06ff, Stride: 1},
	{Lo: 0x1ab0, Hi: 0x1aff, Stride: 1},
	{Lo: 0x1dc0, Hi: 0x1dff, Stride: 1},
	{Lo: 0xfe20, Hi: 0xfe2f, Stride: 1},
}}

// dropAccent removes the combining marks of accentBlocks from decomposed text.
func dropAccent(c rune) rune {
	if unicode.Is(unicode.Mn, c) && unicode.Is(accentBlocks, c) {
		return -1
	}
	return c
}

// strokes spells the Latin letters that Unicode does not take apart.
var strokes = strings.NewReplacer(
	"ø", "o", "Ø", "O", "ł", "l", "Ł", "L", "đ", "d", "Đ", "D", "ħ", "h", "Ħ", "H",
	"ı", "i", "æ", "ae", "Æ", "AE", "œ", "oe", "Œ", "OE")
