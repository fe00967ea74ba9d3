package bm25

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/text"
)

// file is the format of a saved index, which docs/formats.md describes. It holds the rows of
// each segment, from which loading makes the postings again.
var file = format.Record{Magic: "HDIMBM25", What: "keyword index", Version: 1}

// rulesVersion is the version of the text rules in a file of version 1.
const rulesVersion = 2

// Save writes the present state of the index.
func (ix *Index) Save(ctx context.Context, w io.Writer) error {
	s := ix.state.Load()
	body := ix.scheme.Rules().Append(nil)
	for _, parameter := range []float64{ix.k1, ix.b} {
		body = appendFloat(body, parameter)
	}
	// A number cannot be −1, so a flag says whether there has been an ID.
	if s.lastID < 0 {
		body = format.AppendNumbers(body, 0)
	} else {
		body = format.AppendNumbers(body, 1, s.lastID)
	}
	body = format.AppendNumbers(body, len(s.parts))
	for _, p := range s.parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		d := p.documents
		if p.live < len(p.ids) { // nothing of a removed text may stay in the file
			d = gather(p)
		}
		body = d.append(body)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return file.Write(w, body)
}

// appendFloat appends the bits of v as a string of eight bytes.
func appendFloat(body []byte, v float64) []byte {
	return format.AppendString(body, binary.LittleEndian.AppendUint64(nil, math.Float64bits(v)))
}

// decodeFloat reads what appendFloat wrote.
func decodeFloat(d *format.Decoder) float64 {
	bytes := d.Bytes()
	if len(bytes) != 8 {
		d.Require(false)
		return 0
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(bytes))
}

// append appends the terms, and then each document as its ID and its tallies.
func (d *documents) append(body []byte) []byte {
	body = d.terms.Append(body)
	body = format.AppendNumbers(body, len(d.ids))
	for slot, id := range d.ids {
		row := d.row(slot)
		body = format.AppendNumbers(body, id, len(row))
		for _, t := range row {
			body = format.AppendNumbers(body, int(text.TermOf(t)), int(text.CountOf(t)))
		}
	}
	return body
}

// Load reads what Save wrote, and nothing after it. tokenizer is that of the saved index, or
// nil if it had none.
func Load(ctx context.Context, r io.Reader, tokenizer func(string) []string) (*Index, error) {
	body, _, err := file.Read(r)
	if err != nil {
		return nil, err
	}
	d := format.NewDecoder(body)
	var settings Settings
	settings.Rules, err = text.DecodeRules(d, rulesVersion, tokenizer)
	if err != nil {
		return nil, err
	}
	settings.K1 = decodeFloat(d)
	settings.B = decodeFloat(d)
	s := &state{lastID: -1}
	if everHeldOne := d.Number(1); everHeldOne == 1 {
		s.lastID = d.Number(math.MaxInt)
	}
	segments, err := decodeSegments(ctx, d, s.lastID)
	if err != nil {
		return nil, err
	}
	inconsistent := errs.Damagedf("the saved keyword index is inconsistent")
	ix, err := New(settings)
	if err != nil || !d.Done() {
		return nil, inconsistent
	}

	s.parts = make([]part, len(segments))
	err = parallel.For(ctx, len(segments), func(_, k int) error {
		s.parts[k] = invert(segments[k])
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(slices.Compact(s.ids())) != s.len() { // an ID is there twice
		return nil, inconsistent
	}
	ix.state.Store(s)
	return ix, nil
}

// decodeSegments reads the documents of each segment. It stops at the first fault of d.
func decodeSegments(ctx context.Context, d *format.Decoder, lastID int) ([]documents, error) {
	var segments []documents
	size := int64(0)
	for range d.Number(d.Left()) {
		terms, err := text.DecodeTable(d)
		if err != nil {
			return nil, err
		}
		segment := documents{terms: terms}
		segment.decodeRows(d, lastID)
		if d.Failed() {
			break
		}
		segments = append(segments, segment)
		size += segment.indexedBytes()
		if err := memory.FitsBytes("the keyword index", float64(size)); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return segments, nil
}

// decodeRows reads the documents that follow their terms. It refuses what invert or a search could
// not take: an unknown term, a term twice in a document, a count of 0, or a length past an int32.
func (d *documents) decodeRows(from *format.Decoder, lastID int) {
	// For each term, one more than the last slot that has it.
	lastHolder := make([]int, d.terms.Len())
	count := from.Number(min(from.Left()/2, math.MaxInt32)) // a document takes two bytes or more
	from.Require(count > 0)
	for slot := range count {
		id := from.Number(lastID)
		length := 0
		for range from.Number(d.terms.Len()) {
			term := from.Number(d.terms.Len() - 1)
			repeats := from.Number(math.MaxInt32 - length)
			from.Require(repeats > 0 && lastHolder[term] <= slot)
			if from.Failed() {
				return
			}
			lastHolder[term] = slot + 1
			length += repeats
			d.rows = append(d.rows, text.NewTally(int32(term), uint32(repeats)))
		}
		d.endRow(id)
	}
}
