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
	clusters termTable
	results  []cluster
	key      []byte
}

type cluster struct {
	text  string
	joins bool // it may combine with what comes before it
}

const maxClusterBytes = 1 << 22 // of memory for remembered clusters

func (n *normalizer) setRules(r textRules) {
	r = textRules{flags: r.flags & (byChars | keepCase | stripAccents | keepForms)}
	if n.ascii[' '] != 0 && r == n.rules {
		return
	}
	*n = normalizer{rules: r}
	for c := range n.ascii {
		n.ascii[c] = byte(c)
	}
	copy(n.ascii[:], r.normalize(string(n.ascii[:])))
}

func (n *normalizer) cluster(text string) cluster {
	if n.clusters.size() > maxClusterBytes {
		n.clusters, n.results = termTable{}, nil
	}
	n.key = append(slices.Grow(n.key[:0], 8), text...)
	id := n.clusters.add(n.key)
	if id == len(n.results) {
		out := n.rules.normalize(strings.Clone(text))
		// Whether a character joins must be judged before it becomes a space.
		first := norm.NFKD.String(strings.Map(dropInvisible, text))
		n.results = append(n.results, cluster{out, out == "" || first == "" || !norm.NFC.PropertiesString(first).BoundaryBefore()})
	}
	return n.results[id]
}

// append appends the normal form of text, which is valid UTF-8, to out.
func (n *normalizer) append(out []byte, text string) []byte {
	// The cluster being read starts at text[from] and out[to].
	from, to, joined := 0, len(out), false
	for i := 0; ; {
		var next cluster
		size := 0
		if i < len(text) && text[i] >= utf8.RuneSelf {
			_, size = utf8.DecodeRuneInString(text[i:])
			next = n.cluster(text[i : i+size])
		}
		if joined && !next.joins {
			out = append(out[:to], n.cluster(text[from:i]).text...)
		}
		switch joined = next.joins; {
		case i == len(text):
			return out
		case size == 0:
			out, size = n.appendASCII(out, text[i:])
			from, to = i+size-1, len(out)-1
		case !joined:
			from, to, out = i, len(out), append(out, next.text...)
		}
		i += size
	}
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
