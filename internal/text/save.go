package text

import (
	"bytes"
	"io"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/tfidf"
)

// file returns the format of a saved vectoriser, which docs/formats.md describes. A file's
// version is that of its rules.
func file(version int) format.Record {
	return format.Record{Magic: "HDIMTEXT", What: "vectoriser", Version: uint32(version)}
}

// Save writes the vectoriser. One that was loaded keeps its version, and so its rows.
func (v *Vectorizer) Save(w io.Writer) error {
	rules := &v.scheme.rules
	body := rules.Append(nil)
	body = v.terms.Append(body)
	body = v.weights.Append(body)
	return file(rules.Version).Write(w, body)
}

// Load reads what Save wrote, and nothing after it. tokenizer is that of the saved rules, or
// nil if they had none.
func Load(r io.Reader, tokenizer func(string) []string) (*Vectorizer, error) {
	body, version, err := file(Version).Read(r)
	if err != nil {
		return nil, err
	}
	d := format.NewDecoder(body)
	rules, err := DecodeRules(d, int(version), tokenizer)
	if err != nil {
		return nil, err
	}
	v := new(Vectorizer)
	v.terms, err = DecodeTable(d)
	if err != nil {
		return nil, err
	}
	v.weights = tfidf.Decode(d)
	v.scheme, err = NewScheme(rules)
	if err != nil || !d.Done() || !v.consistent() {
		return nil, errs.Damagedf("the saved vectoriser is inconsistent")
	}
	return v, nil
}

// consistent reports whether the rules, terms and weights could have come from one Fit. The
// checksum only shows that a file is as it was written, and Transform relies on the widths.
func (v *Vectorizer) consistent() bool {
	if v.weights.Cols() != v.width() {
		return false
	}
	if v.scheme.rules.Hashed > 0 {
		return v.terms.Len() == 0
	}
	for id := 1; id < v.terms.Len(); id++ {
		if bytes.Compare(v.terms.Term(id-1), v.terms.Term(id)) >= 0 {
			return false
		}
	}
	return v.weights.Used() == v.terms.Len()
}
