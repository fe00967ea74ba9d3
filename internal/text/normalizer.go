package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/highdim-go/highdim/internal/kernel"
)

// normalizer computes a normal form one cluster at a time, a cluster being a character with
// the marks that follow it. It asks form.normalize once for each and remembers the answer.
//
// That is right because no step of the normal form looks beyond a cluster. The answers are kept at
// three levels: a table of bytes for runs of ASCII, which vector code applies; an entry for each
// other character; and a map for clusters of several.
type normalizer struct {
	form     form
	ascii    [utf8.RuneSelf]byte
	pages    [(unicode.MaxRune + 1) / pageSize]*[pageSize]character // made when first met
	clusters map[string]string                                      // of several characters

	// metUnspaced is set by any character of a script without spaces. The caller clears it.
	metUnspaced bool
}

const (
	pageSize = 256

	// These bound the memory of the remembered clusters.
	maxClusters     = 1 << 14
	maxClusterBytes = 32
)

// character is what one character becomes when it stands alone.
type character struct {
	text     [utf8.UTFMax]byte
	size     uint8 // of the normal form in text
	known    bool  // the entry has been filled in
	long     bool  // the normal form does not fit in text, so it is treated as a cluster
	joins    bool  // it may combine with what comes before it
	mark     bool  // it is a combining mark
	unspaced bool  // the normal form has a character of a script without spaces
}

// setForm prepares n for a form, keeping what it has learned if that is the same as before.
func (n *normalizer) setForm(f form) {
	if n.clusters != nil && f == n.form {
		return
	}
	*n = normalizer{form: f, clusters: map[string]string{}}
	for c := range n.ascii {
		n.ascii[c] = byte(c)
	}
	copy(n.ascii[:], f.normalize(string(n.ascii[:]))) // ASCII maps to ASCII, byte for byte
}

// character returns the entry of c.
func (n *normalizer) character(c rune) *character {
	page := n.pages[c/pageSize]
	if page == nil || !page[uint8(c)].known {
		page = n.learn(c)
	}
	return &page[uint8(c)]
}

// learn fills in the entry of c, and returns its page.
func (n *normalizer) learn(c rune) *[pageSize]character {
	if n.pages[c/pageSize] == nil {
		n.pages[c/pageSize] = new([pageSize]character)
	}
	page := n.pages[c/pageSize]
	normal := n.form.normalize(string(c))
	// The test is on the decomposed character, as that is what gets composed again.
	startsCluster := norm.NFC.PropertiesString(norm.NFKD.String(string(c))).BoundaryBefore()
	entry := &page[uint8(c)]
	*entry = character{
		known:    true,
		long:     len(normal) > len(entry.text),
		mark:     unicode.IsMark(c),
		unspaced: strings.ContainsFunc(normal, isUnspaced),
	}
	// A character that vanishes lets the marks after it reach the one before. So does a
	// tatweel that carries a mark, which loses its base to unifyVariant.
	entry.joins = !startsCluster || normal == "" || n.form.unify && startsWithMark(normal)
	entry.size = uint8(copy(entry.text[:], normal))
	return page
}

// startsWithMark reports whether the first character of text is a combining mark.
func startsWithMark(text string) bool {
	c, _ := utf8.DecodeRuneInString(text)
	return unicode.IsMark(c)
}

// cluster returns the normal form of a cluster.
func (n *normalizer) cluster(text string) string {
	if normal, ok := n.clusters[text]; ok {
		return normal
	}
	normal := n.form.normalize(text)
	if len(text) <= maxClusterBytes {
		// Real text has few clusters, so starting afresh is as good as choosing which to forget.
		if len(n.clusters) == maxClusters {
			clear(n.clusters)
		}
		// Either string may be a part of the caller's text, which must not be kept alive.
		n.clusters[strings.Clone(text)] = strings.Clone(normal)
	}
	return normal
}

// append appends the normal form of text to out. It reports whether text is valid UTF-8.
func (n *normalizer) append(out []byte, text string) ([]byte, bool) {
	// The current cluster starts at text[from] and at out[to]. Most clusters are one
	// character, which is written at once. One that turns out longer is pending, and is
	// written again when its end is known.
	from := 0
	to := len(out)
	pending := false
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			if pending {
				out = append(out[:to], n.cluster(text[from:i])...)
				pending = false
			}
			before := len(out)
			out = n.appendASCII(out, text[i:])
			i += len(out) - before
			// The run's last character starts a cluster, as a mark may follow it.
			from = i - 1
			to = len(out) - 1
			continue
		}
		c, size := utf8.DecodeRuneInString(text[i:])
		if size == 1 { // not ASCII, so one byte is a decoding error
			return out, false
		}
		entry := n.character(c)
		if entry.unspaced {
			n.metUnspaced = true
		}
		if !entry.joins {
			if pending {
				out = append(out[:to], n.cluster(text[from:i])...)
			}
			from = i
			to = len(out)
			out = append(out, entry.text[:]...)[:to+int(entry.size)] // a copy of fixed size
		}
		pending = entry.joins || entry.long
		i += size
	}
	if pending {
		out = append(out[:to], n.cluster(text[from:])...)
	}
	return out, true
}

// appendASCII appends the normal form of the run of ASCII that starts text.
func (n *normalizer) appendASCII(out []byte, text string) []byte {
	out = slices.Grow(out, len(text))
	size := kernel.TranslateASCII(out[len(out):cap(out)], text, &n.ascii)
	return out[:len(out)+size]
}
