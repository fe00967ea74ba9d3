package dataset

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// normalize applies the rules for case, accents and Unicode forms to text, and
// turns whatever separates words, or any white space between characters, into
// spaces. It is the definition; normalizer gives the same result faster.
func (r textRules) normalize(text string) string {
	apart, together := norm.NFKD, norm.NFKC
	if r.has(keepForms) {
		apart, together = norm.NFD, norm.NFC
	}
	text = apart.String(strings.Map(dropInvisible, text))
	if !r.has(keepCase) {
		// The second step joins Cherokee's cases, which the first only swaps, and
		// the third makes the Turkish İ an i.
		text = strings.ReplaceAll(strings.ToLower(cases.Fold().String(text)), "i\u0307", "i")
	}
	if r.has(stripAccents) {
		text = strokes.Replace(strings.Map(dropAccent, text))
	}
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || unicode.IsControl(c) || !r.has(byChars) && c != '_' && !unicode.In(c, unicode.L, unicode.M, unicode.N) {
			return ' '
		}
		return c
	}, together.String(text))
}

// dropInvisible removes characters that do not show, and so could hide a match,
// and the trade marks that NFKC would spell out onto the end of a name.
func dropInvisible(c rune) rune {
	if c == '™' || c == '℠' || unicode.In(c, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return -1
	}
	return c
}

func dropAccent(c rune) rune {
	if unicode.Is(unicode.Mn, c) && (c < 0x700 || 0x1ab0 <= c && c <= 0x1aff || 0x1dc0 <= c && c <= 0x1dff || 0xfe20 <= c && c <= 0xfe2f) {
		return -1
	}
	return c
}

// strokes spells the Latin letters that Unicode does not take apart.
var strokes = strings.NewReplacer(
	"ø", "o", "Ø", "O", "ł", "l", "Ł", "L", "đ", "d", "Đ", "D", "ħ", "h", "Ħ", "H", "ı", "i",
	"æ", "ae", "Æ", "AE", "œ", "oe", "Œ", "OE")

// normalizer applies one set of rules a cluster at a time (a character with the
// marks that follow it), and remembers each cluster's result.
type normalizer struct {
	rules    textRules
	ascii    [utf8.RuneSelf]byte
	pages    [(unicode.MaxRune + 1) / pageSize]*[pageSize]character
	clusters map[string]string
}

const (
	pageSize       = 256
	maxClusters    = 1 << 14
	maxClusterSize = 32 // longer ones are not remembered
)

// character is what one character becomes when it stands alone.
type character struct {
	text  [4]byte
	size  uint8
	known bool
	long  bool // it does not fit in text, and is treated as a cluster
	joins bool // it may combine with what comes before it
}

func (n *normalizer) setRules(r textRules) {
	r = textRules{flags: r.flags & (byChars | keepCase | stripAccents | keepForms)}
	if n.clusters != nil && r == n.rules {
		return
	}
	*n = normalizer{rules: r, clusters: map[string]string{}}
	for c := range n.ascii {
		n.ascii[c] = byte(c)
	}
	copy(n.ascii[:], r.normalize(string(n.ascii[:])))
}

func (n *normalizer) learn(c rune) *character {
	if n.pages[c/pageSize] == nil {
		n.pages[c/pageSize] = new([pageSize]character)
	}
	out, parts := n.rules.normalize(string(c)), norm.NFKD.String(string(c))
	ch := &n.pages[c/pageSize][c%pageSize]
	*ch = character{known: true, long: len(out) > len(ch.text), joins: out == "" || !norm.NFC.PropertiesString(parts).BoundaryBefore()}
	ch.size = uint8(copy(ch.text[:], out))
	return ch
}

func (n *normalizer) cluster(text string) string {
	out, ok := n.clusters[text]
	if !ok {
		if out = n.rules.normalize(text); len(text) <= maxClusterSize {
			if len(n.clusters) == maxClusters {
				clear(n.clusters)
			}
			n.clusters[strings.Clone(text)] = strings.Clone(out)
		}
	}
	return out
}

// append appends the normal form of text to out, if text is valid UTF-8.
func (n *normalizer) append(out []byte, text string) (_ []byte, ok bool) {
	// The cluster being read starts at text[from] and out[to]. It is whole in out
	// unless it is pending.
	from, to, pending := 0, len(out), false
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			if pending {
				out, pending = append(out[:to], n.cluster(text[from:i])...), false
			}
			var size int
			out, size = n.appendASCII(out, text[i:])
			i += size
			from, to = i-1, len(out)-1
			continue
		}
		c, size := utf8.DecodeRuneInString(text[i:])
		if size == 1 {
			return out, false
		}
		var ch *character
		if page := n.pages[uint32(c)/pageSize]; page != nil {
			ch = &page[uint8(c)]
		}
		if ch == nil || !ch.known {
			ch = n.learn(c)
		}
		if !ch.joins {
			if pending {
				out = append(out[:to], n.cluster(text[from:i])...)
			}
			from, to = i, len(out)
			out = append(out, ch.text[:]...)[:to+int(ch.size)]
		}
		pending, i = ch.joins || ch.long, i+size
	}
	if pending {
		out = append(out[:to], n.cluster(text[from:])...)
	}
	return out, true
}

// appendASCII converts the ASCII that starts text, and returns its length.
func (n *normalizer) appendASCII(out []byte, text string) ([]byte, int) {
	out = slices.Grow(out, len(text))
	room := out[len(out):][:len(text)]
	k := 0
	for ; k < len(text) && text[k] < utf8.RuneSelf; k++ {
		room[k] = n.ascii[text[k]]
	}
	return out[:len(out)+k], k
}
