package format

// A file of sections can be read as a stream, or mapped and used in place. It is a magic
// string and then sections, each a plain stream of
//
//   - the payload's length and the section's offset in the file, as 64 bits each,
//   - zeros up to the next multiple of sectionAlignment, and
//   - the payload: one array, or one value of fixed size.
//
// A section whose length is endOfSections has no padding or payload, and ends the file.
// Sections have no names: they are read in the order in which they were written.

import (
	"context"
	"hash/crc32"
	"io"
	"math"
	"unsafe"

	"github.com/highdim-go/highdim/internal/errs"
)

const (
	sectionAlignment = 64 // a cache line, and the widest vector
	endOfSections    = math.MaxUint64
	sectionHeadSize  = 16 // the bytes of a sectionHead
	checksumSize     = 4
)

// sectionTable is that of zlib's CRC-32, which Go computes at twice the speed of CRC-32C on
// processors with wide carry-less multiplication. Opening a file is little else.
var sectionTable = crc32.IEEETable

// sectionHead starts a section.
type sectionHead struct {
	Length uint64 // of the payload, in bytes, or endOfSections
	Offset uint64 // so that a section that has moved fails its checks
}

// padding returns the number of zeros between a section's head and its payload.
func (h sectionHead) padding() int {
	if h.Length == endOfSections {
		return 0
	}
	// In unsigned arithmetic, −n modulo a power of two is the distance up to its next multiple.
	return int(-(h.Offset + sectionHeadSize) % sectionAlignment)
}

// end returns the offset of the next section.
func (h sectionHead) end() uint64 {
	end := h.Offset + sectionHeadSize + uint64(h.padding()) + checksumSize
	if h.Length != endOfSections {
		end += h.Length
	}
	return end
}

// SectionWriter writes a file of sections. After an error it does nothing, and Close returns
// that error.
type SectionWriter struct {
	ctx    context.Context
	w      io.Writer
	offset uint64 // in the file, of the next section
	err    error
}

// NewSectionWriter writes the magic string.
func NewSectionWriter(ctx context.Context, w io.Writer, magic string) *SectionWriter {
	start := NewWriter(ctx, w)
	start.send([]byte(magic)) // past the buffer, and with no checksum
	return &SectionWriter{ctx: ctx, w: w, offset: uint64(len(magic)), err: start.err}
}

// section writes one section, as a stream with a checksum of its own. fill must write exactly
// length bytes of payload.
func (w *SectionWriter) section(length uint64, fill func(*Writer)) {
	if w.err != nil {
		return
	}
	head := sectionHead{Length: length, Offset: w.offset}
	out := NewWriter(w.ctx, w.w)
	out.table = sectionTable
	WriteFixed(out, head)
	out.Bytes(make([]byte, head.padding()))
	out.flush() // so that a long payload goes out in whole pieces, without a copy
	fill(out)
	w.err = out.Close()
	w.offset = head.end()
}

// Put writes an array as one section.
func Put[T Word](w *SectionWriter, values []T) { PutJoined(w, [][]T{values}) }

// PutJoined is Put for an array that lies in pieces.
func PutJoined[T Word](w *SectionWriter, pieces [][]T) {
	size, _ := savedSize[T]()
	length := uint64(0)
	for _, piece := range pieces {
		length += uint64(len(piece)) * uint64(size)
	}
	w.section(length, func(out *Writer) {
		for _, piece := range pieces {
			WriteArray(out, piece)
		}
	})
}

// PutFixed writes a number, or a struct of numbers with exported fields, as one section.
func PutFixed[T any](w *SectionWriter, v T) {
	w.section(uint64(fixedSize[T]()), func(out *Writer) { WriteFixed(out, v) })
}

// Close ends the file and returns the first error. It leaves the io.Writer open.
func (w *SectionWriter) Close() error {
	w.section(endOfSections, func(*Writer) {})
	return w.err
}

// Cast returns the memory of a slice as another type. It is for saving an array of structs
// whose fields all have one type as an array of that type, and for the way back. Bytes that do
// not fill a last value are left out.
func Cast[To, From any](s []From) []To {
	var from From
	var to To
	n := len(s) * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&s[0])), n)
}

// misplaced returns the error for a section whose head cannot be right.
func misplaced(what string) error {
	return errs.Damagedf("a section of the saved %s has a wrong length or offset", what)
}
