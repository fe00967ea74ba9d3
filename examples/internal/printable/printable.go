// Package printable makes text from users' files safe to show.
package printable

import (
	"strings"
	"unicode"
)

// Line returns s as one line that cannot steer a terminal: each control or
// invisible character becomes a space or U+FFFD.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Short returns the [Line] of s, cut to at most limit characters.
func Short(s string, limit int) string {
	runes := []rune(Line(s))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit-1]) + "…"
}

// Markdown returns the [Line] of s as a code span, in which nothing is markup or a
// link. It may stand in a table's cell.
func Markdown(s string) string {
	// A bar would end the cell, and no escape for it works both in and out of tables.
	return "`" + strings.NewReplacer("`", "'", "|", "¦").Replace(Line(s)) + "`"
}
