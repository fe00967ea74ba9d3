package dataset

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/highdim-go/highdim/internal/matrix"
)

// The layout is judged from the records at the start of the text.
const (
	sampleRecords = 200
	sampleCells   = 4096 // enough, once they span minRecords that hold numbers
	minRecords    = 8
)

// layout is what the start of a text shows about the whole of it.
type layout struct {
	dialect
	names    []string // nil without a header
	title    []string // the lines above the header or, without one, the data
	filled   int      // the width without the empty columns that trailing delimiters make
	rowNames int      // 1 if the first column labels the rows, as pandas and R write it
	guessed  bool     // no header was found, nor was its absence stated
}

// record is one sampled line, or several if a quoted cell spans them.
type record struct {
	cells      [][]byte
	kinds      []cellKind
	start, end int // in the sample
	numbers    int
	words      int
	quoted     bool // its first cell is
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
	records []record
	regular int // records of the commonest width
	clean   int // of those, the ones without words
}

// findLayout works out the layout and leaves src at the first row.
func findLayout(src *source, s *settings) (*layout, error) {
	for range s.skipLines {
		if _, err := src.readLine(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	sample, err := takeSample(src)
	if err != nil {
		return nil, err
	}
	if m := delimiterLine.FindSubmatch(sample); m != nil {
		if s.delimiter == 0 {
			s.delimiter = m[1][0]
		}
		src.discard(len(m[0]))
		sample = sample[len(m[0]):]
	}
	r := bestReading(sample, s)
	if len(r.records) == 0 {
		return nil, matrix.Errorf("the text has neither a header nor a row")
	}
	header, first := r.findHeader(sample, s)
	if err := r.checkAmbiguity(sample, header, first, s); err != nil {
		return nil, err
	}
	l := &layout{dialect: r.dialect, guessed: header < 0 && s.header == unknown}
	top, start := r.offset(first), r.offset(first)
	if header >= 0 {
		top, start = r.records[header].start, r.records[first-1].end
		l.names = names(r.records[header].cells, l.width)
	} else if s.header != no {
		l.names, top = r.commentHeader(sample[:top])
	}
	for line := range bytes.Lines(sample[:top]) {
		if line = trim(line); len(line) > 0 {
			l.title = append(l.title, string(line))
		}
	}
	l.filled = l.width - l.emptyColumns(r.records[first:])
	if l.filled > 1 && l.names != nil && l.names[0] == "" {
		l.rowNames = 1
	}
	l.notation = r.findNotation(sample[start:], s)
	src.discard(start)
	src.whole = l.wholeRecords
	return l, nil
}

// emptyColumns counts the last columns that have neither a name nor a value.
func (l *layout) emptyColumns(rows []record) (n int) {
	for j := l.width - 1; j > 0 && (l.names == nil || l.names[j] == ""); j-- {
		if slices.ContainsFunc(rows, func(rec record) bool { return j < len(rec.cells) && len(rec.cells[j]) > 0 }) {
			break
		}
		n++
	}
	return n
}

// delimiterLine is how spreadsheets are told the delimiter.
var delimiterLine = regexp.MustCompile(`\A"?sep=([\t;,|])"?\n`)

// takeSample returns the start of the text: several lines, however long.
func takeSample(src *source) ([]byte, error) {
	for n := chunkSize; ; n *= 2 {
		sample, err := src.peek(n)
		if err != nil {
			return nil, err
		}
		if bytes.IndexByte(sample[:min(len(sample), 512)], 0) >= 0 {
			return nil, matrix.Errorf("the input is not text: it is binary, compressed (Open unpacks by name), or UTF-16 without a byte-order mark")
		}
		if src.err != nil || n >= maxLine || countLines(sample) >= minRecords && bytes.ContainsAny(sample, "0123456789") {
			return sample, nil
		}
	}
}

// bestReading prefers a delimiter that gives rows of one width holding only
// numbers; failing that, one that gives rows of one width.
func bestReading(sample []byte, s *settings) *reading {
	if s.delimiter != 0 {
		return cut(sample, s.delimiter)
	}
	var best *reading
	bestScore := -1
	for _, c := range []byte(delimiters) {
		if bytes.IndexByte(sample, c) < 0 || c == s.decimal && bytes.IndexByte(sample, '"') < 0 {
			continue
		}
		r := cut(sample, c)
		if score := r.regular + r.clean; r.width > 1 && score > bestScore && (c != ' ' || best == nil || r.clean > best.clean) {
			best, bestScore = r, score
		}
		if best == r && r.clean >= len(r.records)-1 && r.clean > 0 {
			return r
		}
	}
	if best != nil && best.clean > 0 {
		return best
	}
	if single := cut(sample, '\n'); best == nil || single.clean > 0 && single.clean >= best.regular ||
		best.delimiter == ' ' && best.regular < len(best.records)/2 {
		return single
	}
	return best
}

// cut splits the sample's first records and finds their commonest width, among
// those that hold numbers if any does.
func cut(sample []byte, delimiter byte) *reading {
	r := &reading{dialect: dialect{delimiter: delimiter, comment: '#'}}
	numeric, cells := 0, 0
	for at := 0; at < len(sample) && numeric < sampleRecords && (cells < sampleCells || numeric < minRecords) && len(r.records) < 5*sampleRecords; {
		row, n, err := r.split(sample[at:], nil)
		if n == 0 { // an open quote, which the parser reports if it matters
			n = bytes.IndexByte(sample[at:], '\n') + 1
		}
		if err != nil { // the line is text under this delimiter
			row = [][]byte{trim(sample[at : at+n])}
		}
		if r.width = len(row); r.isRow(sample[at:], row) {
			rec := newRecord(row, at, at+n)
			rec.quoted = sample[at] == '"'
			r.records = append(r.records, rec)
			numeric, cells = numeric+min(1, rec.numbers), cells+len(row)
		}
		at += n
	}
	votes, most := map[int]int{}, 0
	for _, rec := range r.records {
		if w := len(rec.cells); rec.numbers > 0 || numeric == 0 {
			// A row of numbers outweighs the prose above a short table.
			if votes[w]++; rec.words == 0 {
				votes[w] += 8
			}
			if votes[w] > most || numeric == 0 {
				r.width, most = w, votes[w]
			}
		}
	}
	for _, rec := range r.records {
		if len(rec.cells) == r.width && (rec.numbers > 0 || numeric == 0) {
			if r.regular++; rec.words == 0 {
				r.clean++
			}
		}
	}
	return r
}

func newRecord(cells [][]byte, start, end int) record {
	rec := record{cells: cells, kinds: make([]cellKind, len(cells)), start: start, end: end}
	for j, c := range cells {
		if len(c) > 0 && isNumber(c) {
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

// findNotation learns the decimal mark from the rows in the sample.
func (r *reading) findNotation(rows []byte, s *settings) notation {
	n := notation{decimal: s.decimal, grouped: s.decimal != 0, wary: r.delimiter == ';'}
	if n.grouped {
		return n
	}
	if commas := bytes.IndexByte(rows, ',') >= 0; r.delimiter == ',' && bytes.IndexByte(rows, '"') < 0 || !commas && !n.wary {
		if bytes.IndexByte(rows, '.') >= 0 {
			n.decimal = '.'
		}
		return n
	}
	var cells [][]byte
	for length := 1; len(rows) > 0 && length > 0 && !n.grouped; rows = rows[length:] {
		cells, length, _ = r.split(rows, cells[:0])
		for _, c := range cells {
			n.learn(c)
		}
	}
	return n
}

// names returns a header's cells as the names of width columns.
func names(cells [][]byte, width int) []string {
	out := make([]string, width)
	for j, c := range cells[:min(width, len(cells))] {
		out[j] = cellText(c)
	}
	return out
}

var thousands = regexp.MustCompile(`\A-?[1-9][0-9]{0,2},[0-9]{3}\s*\z`)

// checkAmbiguity refuses the layouts that have a second likely meaning.
func (r *reading) checkAmbiguity(sample []byte, header, first int, s *settings) error {
	rows := r.records[first:]
	if header >= 0 || len(rows) == 0 {
		return nil
	}
	text := func(rec record) []byte { return sample[rec.start:rec.end] }
	if r.delimiter == ',' && r.width == 2 && s.delimiter == 0 && s.header == unknown {
		oneName := first > 0 && len(r.records[first-1].cells) == 1 && r.records[first-1].end == rows[0].start
		digits := !slices.ContainsFunc(rows, func(rec record) bool { return len(bytes.Trim(text(rec), "-0123456789,\n")) > 0 })
		grouped := !slices.ContainsFunc(rows, func(rec record) bool { return len(rec.cells) > 1 && !thousands.Match(text(rec)) })
		if digits && oneName || grouped {
			return matrix.Errorf("%s can be two columns or one number (WithDelimiter or WithDecimal says which)", quote(trim(text(rows[0]))))
		}
	}
	if s.header == unknown && r.width > 2 && len(rows) > 1 && countsFromZero(rows[0].cells) &&
		!slices.ContainsFunc(rows[1].cells, func(c []byte) bool { return !bytes.ContainsAny(c, ".,") }) {
		return matrix.Errorf("%s can be a row or the columns' numbers (WithHeader says which)", quote(trim(text(rows[0]))))
	}
	return nil
}

// countsFromZero reports whether cells is the header that pandas gives columns
// without names.
func countsFromZero(cells [][]byte) bool {
	for j, c := range cells {
		if string(c) != strconv.Itoa(j) {
			return false
		}
	}
	return true
}
