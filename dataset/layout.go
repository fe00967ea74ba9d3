package dataset

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/highdim-go/highdim/internal/errs"
)

// The layout is judged from the records at the start of the text.
const (
	sampleRecords = 200
	sampleCells   = 4096 // enough, once they span minRecords that hold numbers
	settledCells  = 64   // enough, if they are all numbers
	minRecords    = 8
)

// layout is what the start of a text shows about the whole of it.
type layout struct {
	dialect
	names    []string        // nil without a header
	index    map[nameKey]int // of names, once one is looked for
	title    []string        // the lines above the header or, without one, the data
	filled   int             // the width without the empty columns that trailing delimiters make
	rowNames int             // 1 if the first column labels the rows, as pandas and R write it
	guessed  bool            // no header was found, nor was its absence stated
}

// findLayout works out the layout and leaves src at the first row.
func findLayout(src *source, s *settings) (*layout, error) {
	for range s.skipLines {
		if _, err := src.readLine(); isEnd(err) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	r, err := firstReading(src, s)
	if err != nil {
		return nil, err
	}
	sample := r.sample
	if r.width > maxColumns {
		return nil, errTooWide
	}
	if marketBanner.Match(sample) { // its line of sizes would pass for a row
		return nil, errs.Inputf("line %d: this is a Matrix Market file (ReadMatrixMarket reads it)", src.line)
	}
	header, first := r.findHeader(s)
	if header < 0 && s.delimiter == 0 && !s.manyColumns && r.mightBeOneColumn(first, s) {
		if s.decimal == 0 {
			return nil, errs.Inputf("line %d: %s can be several columns or one number (WithDelimiter says the first, WithDecimal the second)",
				src.line+countLines(sample[:r.offset(first)]), quote(r.text(first)))
		}
		r = cut(sample, '\n')
		header, first = r.findHeader(s)
	}
	if header < 0 && s.header == unknown && r.mightBeNumbered(first) {
		return nil, errs.Inputf("line %d: %s can be a row or the columns' numbers (WithHeader says which)",
			src.line+countLines(sample[:r.offset(first)]), quote(r.text(first)))
	}
	return r.layout(src, s, header, first), nil
}

// firstReading samples src from about its first record on.
func firstReading(src *source, s *settings) (*reading, error) {
	for {
		sample, err := takeSample(src)
		if err != nil || len(sample) == 0 {
			return nil, firstError(err, errNoText)
		}
		if m := delimiterLine.FindSubmatch(sample); m != nil {
			if s.delimiter == 0 {
				s.delimiter = m[1][0]
			}
			src.discard(len(m[0]))
			sample = sample[len(m[0]):]
		}
		if r := bestReading(sample, s); len(r.records) > 0 {
			return r, nil
		}
		src.discard(len(sample)) // only comments and blank lines
	}
}

// layout completes the layout with the given header and first row, and moves
// src past what comes before that row.
func (r *reading) layout(src *source, s *settings, header, first int) *layout {
	sample := r.sample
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
	if l.filled > 1 && l.names != nil && l.names[0] == "" && !slices.ContainsFunc(r.records[first:], startsWithFraction) {
		l.rowNames = 1
	}
	src.discard(start)
	src.whole = l.wholeRecords
	return l
}

// startsWithFraction reports whether a row's first cell is a measurement rather
// than a label: a number that is not whole.
func startsWithFraction(rec record) bool {
	v, err := notation{}.parse(rec.cells[0])
	return err == nil && v != math.Trunc(v)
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

var marketBanner = regexp.MustCompile(`(?i)\A\s*%+MatrixMarket\s`)

// takeSample returns the start of the text: several lines, however long.
func takeSample(src *source) ([]byte, error) {
	for n := chunkSize; ; n *= 2 {
		sample, err := src.peek(n)
		if err != nil {
			return nil, err
		}
		if bytes.IndexByte(sample[:min(len(sample), 512)], 0) >= 0 {
			return nil, errs.Inputf("the input is not text: it is binary, compressed (Open unpacks by name), or UTF-16 without a byte-order mark")
		}
		if src.err != nil || n >= maxLine || countLines(sample) >= minRecords && (n >= maxChunk || bytes.ContainsAny(sample, "0123456789")) {
			return sample, nil
		}
	}
}

// findNotation learns the decimal mark from the rows that src has sampled. The
// columns read as numbers decide. Others may hold dates such as 10.2020, or lists,
// so they count only where those show nothing, and only for a comma.
func (p *rowParser) findNotation(src *source, s *settings) {
	p.notation = notation{decimal: s.decimal, grouped: s.decimal != 0, wary: p.delimiter == ';'}
	if p.grouped {
		return
	}
	rows := src.pending[:wholeLines(src.pending)]
	if commas := bytes.IndexByte(rows, ',') >= 0; p.delimiter == ',' && bytes.IndexByte(rows, '"') < 0 || !commas && !p.wary {
		if bytes.IndexByte(rows, '.') >= 0 {
			p.decimal = '.'
		}
		return
	}
	var cells [][]byte
	others := p.notation
	for length := 1; len(rows) > 0 && length > 0 && !p.grouped; rows = rows[length:] {
		cells, length, _ = p.split(rows, cells[:0])
		for j, c := range cells[:min(len(cells), p.width)] {
			if p.places[j] >= toTarget {
				p.learn(c)
			} else if p.decimal == 0 {
				others.learn(c)
			}
		}
	}
	if p.decimal == 0 && others.decimal == ',' {
		p.notation = others
	}
}

// names returns a header's cells as the names of width columns.
func names(cells [][]byte, width int) []string {
	out := make([]string, width)
	for j, c := range cells[:min(width, len(cells))] {
		out[j] = cellText(c)
	}
	return out
}

// text returns record k as it is written.
func (r *reading) text(k int) []byte { return trim(r.sample[r.records[k].start:r.records[k].end]) }

// mightBeOneColumn reports whether the delimiters in the rows, which have no header,
// may as well be inside numbers: each row is one number, and either one name
// stands right above them or they all look like 1,234.
func (r *reading) mightBeOneColumn(first int, s *settings) bool {
	if r.delimiter != ',' && r.delimiter != ' ' || first == len(r.records) {
		return false
	}
	grouped := r.width == 2
	for k := first; k < len(r.records); k++ {
		if !isNumber(r.text(k)) {
			return false
		}
		_, _, byComma := groupedNumber(r.text(k), '.')
		grouped = grouped && (byComma || len(r.records[k].cells) == 1)
	}
	oneName := first > 0 && len(r.records[first-1].cells) == 1 && r.records[first-1].end == r.records[first].start
	return s.decimal == r.delimiter || grouped || oneName && s.header != no
}

// mightBeNumbered reports whether the first row is 0, 1, 2... above fractions.
func (r *reading) mightBeNumbered(first int) bool {
	rows := r.records[first:]
	return r.width > 2 && len(rows) > 1 && countsFromZero(rows[0].cells) &&
		!slices.ContainsFunc(rows[1].cells, func(c []byte) bool { return !bytes.ContainsAny(c, ".,") })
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
