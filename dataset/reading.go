package dataset

import (
	"bytes"
	"errors"
)

// record is one sampled line, or several if a quoted cell spans them.
type record struct {
	cells      [][]byte
	kinds      []cellKind
	start, end int // in the sample
	numbers    int
	words      int
}

type cellKind uint8

const (
	missing cellKind = iota
	number
	word
)

// reading is the sample as one delimiter cuts it.
type reading struct {
	dialect
	sample  []byte
	records []record
	numeric []bool // the columns that hold numbers
	settled bool   // it ended with a long run of rows that hold nothing else
	regular int    // records of the commonest width
	clean   int    // of those, the ones without words
}

// bestReading prefers a delimiter that gives rows of one width holding only
// numbers; failing that, one that gives rows of one width.
func bestReading(sample []byte, s *settings) *reading {
	if s.delimiter != 0 {
		return cut(sample, s.delimiter)
	}
	var best *reading
	for _, c := range []byte(delimiters) {
		if bytes.IndexByte(sample, c) < 0 {
			continue
		}
		r := cut(sample, c)
		if r.width < 2 || best != nil && !r.beats(best) {
			continue
		}
		// 1,5 2,5 is clean by commas too, with 5 2 as a number in groups.
		if best = r; c != ',' && r.clean > 0 && r.clean >= len(r.records)-min(1, r.records[0].words) {
			return r
		}
	}
	if best != nil && best.clean > 0 {
		return best
	}
	if single := cut(sample, '\n'); best == nil || single.settled || single.clean > 0 && single.clean >= best.regular ||
		best.delimiter == ' ' && best.regular < len(best.records)/2 {
		return single
	}
	return best
}

// beats reports whether r is better than the reading by an earlier delimiter.
// Spaces occur in any text, so they count only where they give clean rows.
func (r *reading) beats(other *reading) bool {
	switch {
	case r.settled || other.settled:
		return r.settled && (!other.settled || r.delimiter == ' ' && other.delimiter == ',')
	case r.delimiter == ' ':
		return r.clean > other.clean || r.clean > 0 && r.clean == other.clean && other.delimiter == ','
	}
	return r.regular+r.clean > other.regular+other.clean
}

// cut splits the sample's first records.
func cut(sample []byte, delimiter byte) *reading {
	r := &reading{dialect: dialect{delimiter: delimiter, comment: '#'}, sample: sample}
	numeric, cells, run := 0, 0, 0 // run counts the last records of one width with only numbers
	for at := 0; at < len(sample) && !r.settled && numeric < sampleRecords && len(r.records) < 5*sampleRecords &&
		(cells < sampleCells || numeric < minRecords); {
		row, n, err := r.split(sample[at:], make([][]byte, 0, r.width))
		if n == 0 { // an open quote, which the parser reports if it matters
			n = bytes.IndexByte(sample[at:], '\n') + 1
		}
		if errors.Is(err, errOpenQuote) { // the line is text under this delimiter
			row = [][]byte{trim(sample[at : at+n])}
		}
		if len(row) != r.width {
			r.width, run = len(row), 0
		}
		if r.isRow(sample[at:], row) {
			rec := newRecord(row, at, at+n)
			r.records = append(r.records, rec)
			if run++; rec.numbers < r.width {
				run = 0
			}
			numeric, cells, r.settled = numeric+min(1, rec.numbers), cells+r.width, run >= minRecords && run*r.width >= settledCells
		}
		at += n
	}
	r.findWidth(numeric > 0)
	return r
}

// findWidth takes the commonest width among the records that hold numbers, or
// the last record's if none does.
func (r *reading) findWidth(numeric bool) {
	votes, most := map[int]int{}, 0
	for _, rec := range r.records {
		if w := len(rec.cells); rec.numbers > 0 || !numeric {
			// A row of numbers outweighs the prose above a short table.
			if votes[w]++; rec.words == 0 {
				votes[w] += 8
			}
			if votes[w] > most || !numeric {
				r.width, most = w, votes[w]
			}
		}
	}
	for _, rec := range r.records {
		if len(rec.cells) == r.width && (rec.numbers > 0 || !numeric) {
			if r.regular++; rec.words == 0 {
				r.clean++
			}
		}
	}
}

func newRecord(cells [][]byte, start, end int) record {
	rec := record{cells: cells, kinds: make([]cellKind, len(cells)), start: start, end: end}
	for j, c := range cells {
		if isNumber(c) {
			rec.kinds[j] = number
			rec.numbers++
		} else if !isMissing(c) {
			rec.kinds[j] = word
			rec.words++
		}
	}
	return rec
}

// offset returns where record k starts, or where the last one ends.
func (r *reading) offset(k int) int {
	if k < len(r.records) {
		return r.records[k].start
	}
	return r.records[k-1].end
}
