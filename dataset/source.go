package dataset

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// Chunks start small, so that a short text is shared out too, and grow while
	// one with its parsed values still stays in a core's cache.
	chunkSize, maxChunk = 1 << 17, 1 << 19

	maxLine = 1 << 26
	padding = 16 // bytes after a chunk that scanNumber may load
)

// chunk is a run of whole records that can be parsed alone.
type chunk struct {
	text []byte  // ends with a newline, and has padding bytes of spare capacity
	line int     // the number of its first line
	done float64 // the share of the input that it completes, or 0 if unknown
}

// source cuts a text into chunks.
type source struct {
	r       io.Reader
	pending []byte // read but not handed out
	line    int    // the number of pending's first line
	err     error  // why reading stopped
	ended   bool   // it stopped because there was no more
	afterCR bool   // the last byte read was a carriage return

	size, used int64 // bytes in all (0 if unknown) and handed out

	// whole returns the length of the whole records at the start of a text.
	whole func(text []byte) int
	// trim, if set, cuts each chunk down, and says whether it is the last wanted.
	trim func(c *chunk) (last bool)
}

func newSource(r io.Reader) (*source, error) {
	if r == nil {
		return nil, errNoReader
	}
	size := sizeOf(r)
	buffered := bufio.NewReaderSize(r, 1<<16)
	if 0 < size && size < 1<<16 {
		buffered = bufio.NewReaderSize(r, int(size))
	}
	decoded := transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	return &source{r: decoded, line: 1, size: size, whole: wholeLines}, nil
}

func wholeLines(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

// fill reads until buf holds n bytes or the input ends. It turns every line end
// into a newline and, at the end of the input, adds a missing last one.
func (s *source) fill(buf []byte, n int) []byte {
	for len(buf) < n && s.err == nil {
		buf = slices.Grow(buf, min(n-len(buf), max(len(buf), 1<<12))+padding+1)
		from, to := len(buf), min(n, cap(buf)-padding-1)
		for len(buf) < to && s.err == nil {
			var got int
			got, s.err = s.r.Read(buf[len(buf):to])
			buf, s.ended = buf[:len(buf)+got], isEnd(s.err)
		}
		buf = buf[:from+s.dropCRs(buf[from:])]
	}
	if s.ended && len(buf) > 0 && buf[len(buf)-1] != '\n' {
		buf = append(buf, '\n')
	}
	return slices.Grow(buf, padding)
}

// dropCRs rewrites CR and CRLF as LF in place, and returns the new length.
func (s *source) dropCRs(text []byte) (n int) {
	for rest := text; len(rest) > 0; {
		if s.afterCR && rest[0] == '\n' {
			rest = rest[1:]
			s.used++
		}
		k := bytes.IndexByte(rest, '\r')
		if s.afterCR = k >= 0; !s.afterCR {
			if n == 0 && len(rest) == len(text) {
				return len(text)
			}
			return n + copy(text[n:], rest)
		}
		rest[k] = '\n'
		n += copy(text[n:], rest[:k+1])
		rest = rest[k+1:]
	}
	return n
}

// peek returns the whole lines among the next n bytes, or one longer line,
// without using them up. It returns nothing at the end of the input.
func (s *source) peek(n int) ([]byte, error) {
	var end int
	var err error
	s.pending, end, err = s.load(s.pending, n, wholeLines)
	return s.pending[:end], err
}

// load fills buf to n bytes, or further if no record ends by then, and returns
// it with the length of its whole records.
func (s *source) load(buf []byte, n int, whole func([]byte) int) ([]byte, int, error) {
	for ; ; n *= 2 {
		buf = s.fill(buf, n)
		if end := whole(buf); end > 0 {
			return buf, end, nil
		}
		switch {
		case s.ended:
			return buf, len(buf), nil // empty, or an open quote that the parser reports
		case s.err != nil:
			return buf, 0, s.err
		case len(buf) >= maxLine:
			return buf, 0, tooLargef("line %d is longer than %d MiB, or opens a quote that it does not close", s.line, maxLine>>20)
		}
	}
}

// discard uses up the first n bytes of what peek returned.
func (s *source) discard(n int) {
	s.line += countLines(s.pending[:n])
	s.pending, s.used = s.pending[n:], s.used+int64(n)
}

// readLine returns the next line without its newline, or io.EOF.
func (s *source) readLine() ([]byte, error) {
	end := bytes.IndexByte(s.pending, '\n')
	if end < 0 {
		text, err := s.peek(chunkSize)
		if len(text) == 0 {
			return nil, firstError(err, io.EOF)
		}
		end = bytes.IndexByte(text, '\n')
	}
	line := s.pending[:end]
	s.discard(end + 1)
	return line, nil
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

// next returns the next chunk, held in *buf. Its text is nil at the end.
func (s *source) next(buf *[]byte) (chunk, error) {
	all, end, err := s.load(append((*buf)[:0], s.pending...), int(min(max(chunkSize, s.used/8), maxChunk)), s.whole)
	if *buf = all; end == 0 {
		return chunk{}, err
	}
	c := chunk{text: all[:end], line: s.line}
	s.pending = append(s.pending[:0], all[end:]...)
	s.line, s.used = s.line+countLines(c.text), s.used+int64(end)
	if s.size > 0 {
		c.done = min(1, float64(s.used)/float64(s.size))
	}
	if s.trim != nil && s.trim(&c) {
		s.pending, s.err, s.ended = nil, io.EOF, true
	}
	return c, nil
}

// exhausted reports whether every chunk has been handed out.
func (s *source) exhausted() bool { return len(s.pending) == 0 && s.ended }
