package dataset

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// docs/formats.md describes these files.
const (
	vectorizerMagic = "HDIMTEXT"
	tfidfMagic      = "HDIMTIDF"
	savedVersion    = 1
	savedHeader     = 8 + 4 + 8 // magic, version, length of the body
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Save writes the vectoriser, with all its rules, for [LoadVectorizer]. The
// format is versioned, checksummed and the same on every platform.
func (v *Vectorizer) Save(w io.Writer) error {
	if v == nil || v.weights == nil {
		return errNotFitted
	}
	body := appendNumbers(nil, int(v.rules.flags), v.rules.shortest, v.rules.longest, v.rules.hashed, v.terms.len())
	for j := range v.terms.len() {
		term := v.terms.term(j)
		body = append(appendNumbers(body, len(term)), term...)
	}
	return writeSaved(w, vectorizerMagic, v.weights.append(body))
}

// LoadVectorizer reads what [Vectorizer.Save] wrote, and nothing after it.
func LoadVectorizer(r io.Reader) (*Vectorizer, error) {
	d, err := readSaved(r, vectorizerMagic, "vectoriser")
	if err != nil {
		return nil, err
	}
	v := &Vectorizer{rules: textRules{textFlags(d.number(int(allFlags))), d.number(maxGram), d.number(maxGram), d.number(openWidth)}}
	count := d.number(min(maxTerms, len(d.body)/4))
	if err := memory.Fits("the vocabulary", count, 96); err != nil {
		return nil, err
	}
	var last []byte
	for range count {
		term := d.bytes()
		d.bad = d.bad || bytes.Compare(last, term) >= 0
		v.terms.store(term)
		last = term
	}
	v.terms, v.weights = v.terms.indexed(), d.weights()
	if d.bad || v.rules.check() != nil || v.weights.cols != v.width() ||
		v.rules.hashed > 0 && count > 0 || v.rules.hashed == 0 && len(v.weights.used) != count {
		return nil, errs.Damagedf("the saved vectoriser is inconsistent")
	}
	return v, nil
}

// Save writes the weights for [LoadTFIDF]. The format is versioned, checksummed
// and the same on every platform.
func (w *TFIDF) Save(to io.Writer) error {
	if w == nil || w.unseen == 0 {
		return errNoWeights
	}
	return writeSaved(to, tfidfMagic, w.append(nil))
}

// LoadTFIDF reads what [TFIDF.Save] wrote, and nothing after it.
func LoadTFIDF(r io.Reader) (*TFIDF, error) {
	d, err := readSaved(r, tfidfMagic, "set of TF-IDF weights")
	if err != nil {
		return nil, err
	}
	w := d.weights()
	if d.bad {
		return nil, errs.Damagedf("the saved weights are inconsistent")
	}
	return w, nil
}

func (w *TFIDF) append(body []byte) []byte {
	body = appendNumbers(body, w.rows, w.cols, len(w.used))
	next := 0
	for k, j := range w.used {
		body, next = appendNumbers(body, j-next, w.df[k]), j+1
	}
	return body
}

func appendNumbers(body []byte, numbers ...int) []byte {
	for _, n := range numbers {
		body = binary.AppendUvarint(body, uint64(n))
	}
	return body
}

func writeSaved(w io.Writer, magic string, body []byte) error {
	if w == nil {
		return errNoWriter
	}
	file := binary.LittleEndian.AppendUint32([]byte(magic), savedVersion)
	file = append(binary.LittleEndian.AppendUint64(file, uint64(len(body))), body...)
	return writeAll(w, binary.LittleEndian.AppendUint32(file, crc32.Checksum(file, castagnoli)))
}

// readSaved reads and checks one file. Memory grows with the bytes that arrive,
// not with the length that the header claims.
func readSaved(r io.Reader, magic, what string) (*decoder, error) {
	if r == nil {
		return nil, errNoReader
	}
	file := make([]byte, savedHeader)
	if _, err := io.ReadFull(r, file); err != nil {
		return nil, damaged(err)
	}
	version, length := binary.LittleEndian.Uint32(file[8:]), binary.LittleEndian.Uint64(file[12:])
	switch {
	case string(file[:8]) != magic:
		return nil, errs.Damagedf("this is not a saved %s", what)
	case version != savedVersion:
		return nil, errs.Damagedf("the saved %s has version %d, and this library reads version %d", what, version, savedVersion)
	}
	for left := min(length, 1<<62) + 4; left > 0; {
		n := int(min(left, uint64(max(len(file), 1<<16))))
		if err := reserve(&file, n, 0); err != nil {
			return nil, err
		}
		file, left = file[:len(file)+n], left-uint64(n)
		if _, err := io.ReadFull(r, file[len(file)-n:]); err != nil {
			return nil, damaged(err)
		}
	}
	end := len(file) - 4
	if crc32.Checksum(file[:end], castagnoli) != binary.LittleEndian.Uint32(file[end:]) {
		return nil, errs.Damagedf("the saved %s fails its checksum", what)
	}
	return &decoder{body: file[savedHeader:end]}, nil
}

// decoder reads a body. After a fault it is bad and returns zeros.
type decoder struct {
	body []byte
	bad  bool
}

func (d *decoder) number(most int) int {
	v, n := binary.Uvarint(d.body)
	if d.bad = d.bad || n <= 0 || most < 0 || v > uint64(most); d.bad {
		return 0
	}
	d.body = d.body[n:]
	return int(v)
}

func (d *decoder) bytes() []byte {
	n := d.number(len(d.body))
	if d.bad = d.bad || n > len(d.body); d.bad {
		return nil
	}
	out := d.body[:n]
	d.body = d.body[n:]
	return out
}

// weights reads the weights that end a body.
func (d *decoder) weights() *TFIDF {
	rows, cols, count := d.number(math.MaxInt), d.number(math.MaxInt), d.number(len(d.body)/2)
	used, df := make([]int, count), make([]int, count)
	next := 0
	for k := range used {
		used[k], df[k] = next+d.number(cols-next-1), d.number(rows)
		next = used[k] + 1
	}
	d.bad = d.bad || len(d.body) > 0
	return newTFIDF(rows, cols, used, df)
}
