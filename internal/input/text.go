package input

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/errs"
)

const (
	// MinChunk is the size of the first chunks, so that a short text is shared out too. They
	// grow to maxChunk, at which one still stays in a core's cache with its values. The
	// ReadTable benchmark sets both.
	MinChunk = 1 << 17
	maxChunk = 1 << 19

	// MaxLine is the limit on the bytes of a line or record.
	MaxLine = 1 << 26
)

// Chunk is a run of whole records that can be parsed alone.
type Chunk struct {
	Text  []byte  // ends with a newline, and has decimal.Padding bytes of spare capacity
	Line  int     // the number of its first line
	Lines int     // how many it had before Text.Trim
	Done  float64 // the share of the input that it completes, or 0 if unknown

	// Unterminated says that the input ends here, and did so without the last newline.
	Unterminated bool
}

// Text is a stream of UTF-8 lines that each end in a newline, whatever ended them in the input. So
// a parser can scan to the next newline with no test for the end of its buffer.
//
// A reader takes the head of a file with Peek, Discard and ReadLine, and then hands the rest to a
// [Parser]. What those return is valid only until the next call that reads.
type Text struct {
	// Whole returns the length of the whole records at the start of a text. By default a
	// record is a line.
	Whole func(text []byte) int
	// Trim, if set, cuts each chunk down, and says whether it is the last one wanted.
	Trim func(c *Chunk) (last bool)

	r       io.Reader
	pending []byte // read but not handed out
	line    int    // the number of pending's first line
	err     error  // why reading stopped
	afterCR bool   // the last byte read was a carriage return

	unterminated bool  // the last newline was added here
	size, used   int64 // bytes in all (0 if unknown) and handed out
}

// NewText reads r as UTF-8, or as its byte-order mark says.
func NewText(r io.Reader) (*Text, error) {
	if err := errs.NotNil("the reader", r); err != nil {
		return nil, err
	}
	// The size is that of the bytes before decoding, so for UTF-16 a chunk's Done falls short.
	size := Size(r)
	buffered := bufio.NewReaderSize(r, int(min(cmp.Or(size, readAhead), readAhead)))
	decoded := transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	return &Text{Whole: WholeLines, r: decoded, line: 1, size: size}, nil
}

// WholeLines returns the length of text up to its last newline.
func WholeLines(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

// CountLines returns the number of newlines in text.
func CountLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

// Line returns the number of the next line, counted from 1.
func (t *Text) Line() int { return t.line }

// Stopped reports whether the reader will give no more than what Peek has seen.
func (t *Text) Stopped() bool { return t.err != nil }

// CutShort reports whether the line just read was the last, and had no line end.
func (t *Text) CutShort() bool { return t.unterminated && len(t.pending) == 0 }

// Peek returns the whole lines among at least the next n bytes, or one longer line, without
// using them up. It returns nothing at the end of the input, and refuses binary data.
func (t *Text) Peek(n int) (lines []byte, err error) {
	var end int
	t.pending, end, err = t.load(t.pending, n, WholeLines)
	// No text has a zero byte, and nearly every binary format has one near its start.
	if t.line == 1 && bytes.IndexByte(t.pending[:min(end, 512)], 0) >= 0 {
		return nil, errs.Inputf("the input is not text: it is binary, compressed " +
			"(Open unpacks by name), or UTF-16 without a byte-order mark")
	}
	return t.pending[:end], err
}

// Discard uses up the first n bytes of what Peek returned.
func (t *Text) Discard(n int) {
	t.line += CountLines(t.pending[:n])
	t.used += int64(n)
	t.pending = t.pending[n:]
}

// ReadLine returns the next line with its newline, or io.EOF.
func (t *Text) ReadLine() ([]byte, error) {
	if bytes.IndexByte(t.pending, '\n') < 0 {
		lines, err := t.Peek(MinChunk)
		if len(lines) == 0 {
			return nil, cmp.Or(err, io.EOF)
		}
	}
	line := t.pending[:bytes.IndexByte(t.pending, '\n')+1]
	t.Discard(len(line))
	return line, nil
}

// SkipLines uses up n lines, or all if there are fewer.
func (t *Text) SkipLines(n int) error {
	for range n {
		if _, err := t.ReadLine(); IsEnd(err) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// next returns the next chunk, held in *buf. Its text is nil at the end. It is longer than
// fullSize only to reach MinChunk or the end of a record.
func (t *Text) next(buf *[]byte, fullSize int64) (Chunk, error) {
	// Chunks grow with what has been read, so a short text still makes several.
	size := int(max(MinChunk, min(t.used/8, fullSize)))
	all, end, err := t.load(append((*buf)[:0], t.pending...), size, t.Whole)
	*buf = all
	if end == 0 {
		return Chunk{}, err
	}
	// The start of a record that is not whole yet waits for the next chunk.
	t.pending = append(t.pending[:0], all[end:]...)
	c := Chunk{Text: all[:end], Line: t.line, Unterminated: t.CutShort()}
	c.Lines = CountLines(c.Text)
	t.line += c.Lines
	t.used += int64(end)
	if t.size > 0 {
		c.Done = min(1, float64(t.used)/float64(t.size))
	}
	// After the last chunk wanted, the reader is not touched again.
	if t.Trim != nil && t.Trim(&c) {
		t.pending = nil
		t.err = io.EOF
	}
	return c, nil
}

// load fills buf to n bytes, or further if no record ends by then, and returns it with the
// length of its whole records.
func (t *Text) load(buf []byte, n int, whole func([]byte) int) ([]byte, int, error) {
	// Doubling keeps the time linear, although each round searches buf from its start.
	for ; ; n *= 2 {
		buf = t.fill(buf, n)
		end := whole(buf)
		switch {
		case end > 0:
			return buf, end, nil
		case IsEnd(t.err):
			return buf, len(buf), nil // empty, or an open quote that the parser reports
		case t.err != nil:
			return buf, 0, t.err
		case len(buf) >= MaxLine:
			return buf, 0, errs.TooLargef(
				"line %d is longer than %d MiB, or opens a quote that it does not close",
				t.line, MaxLine>>20)
		}
	}
}

// fill reads until buf holds n bytes or the input ends. It turns every line end into a
// newline and, at the end of the input, adds a missing last one.
func (t *Text) fill(buf []byte, n int) []byte {
	const spare = decimal.Padding + 1 // the one is for that newline
	for len(buf) < n && t.err == nil {
		// The buffer doubles from a page, so that a short text takes little memory.
		buf = slices.Grow(buf, min(n-len(buf), max(len(buf), 1<<12))+spare)
		from, to := len(buf), min(n, cap(buf)-spare)
		for len(buf) < to && t.err == nil {
			var got int
			got, t.err = t.r.Read(buf[len(buf):to])
			buf = buf[:len(buf)+got]
		}
		buf = buf[:from+t.dropCRs(buf[from:])]
	}
	if IsEnd(t.err) && len(buf) > 0 && buf[len(buf)-1] != '\n' {
		buf = append(buf, '\n')
		t.unterminated = true
	}
	return slices.Grow(buf, decimal.Padding)
}

// dropCRs rewrites CR and CRLF as LF in place, and returns the new length.
func (t *Text) dropCRs(text []byte) (n int) {
	for rest := text; len(rest) > 0; {
		// The two bytes of a CRLF may arrive in different reads.
		if t.afterCR && rest[0] == '\n' {
			rest = rest[1:]
			t.used++ // the dropped byte is in no chunk, but is part of the size
		}
		k := bytes.IndexByte(rest, '\r')
		t.afterCR = k >= 0
		if k < 0 && len(rest) == len(text) {
			return len(text) // nothing has to move
		}
		if k < 0 {
			return n + copy(text[n:], rest)
		}
		rest[k] = '\n'
		n += copy(text[n:], rest[:k+1])
		rest = rest[k+1:]
	}
	return n
}
