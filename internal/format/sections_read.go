package format

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// SectionReader reads what a [SectionWriter] wrote. After an error it returns empty values
// and Err returns that error, so a caller reads several sections and then checks once.
//
// What it returns may lie in a read-only mapping, so nothing may write to it.
type SectionReader struct {
	what string                 // what the file holds, for messages
	next func() ([]byte, error) // returns a payload, or errNoMoreSections at the end
	err  error

	inPlace bool   // see InPlace
	spared  uint64 // bytes by which the values got so far are smaller than their sections
}

// errNoMoreSections marks the section that ends a file. It never leaves the package.
var errNoMoreSections = errors.New("no more sections")

// ReadSections reads sections from a stream into the heap, verifying each. The caller has
// read the magic string, which is offset bytes long. The sections together must fit the
// memory limit.
func ReadSections(ctx context.Context, r io.Reader, what string, offset int) *SectionReader {
	sections := &SectionReader{what: what}
	at := uint64(offset) // where the next section must say that it lies
	sections.next = func() ([]byte, error) {
		in, err := NewReader(ctx, r, what)
		if err != nil {
			return nil, err
		}
		in.table = sectionTable
		head, err := ReadFixed[sectionHead](in)
		if err != nil {
			return nil, err
		}
		if head.Offset != at {
			return nil, misplaced(what)
		}
		at = head.end()
		// The offset is the bytes read so far, and so about the memory that they took.
		return readPayload(in, head, head.Offset-sections.spared)
	}
	return sections
}

// maxSection is far more than any section holds. It tells a damaged length from a section
// that is past the memory limit.
const maxSection = 1 << 36

// readPayload reads the rest of a section after its head, and verifies its checksum. held is
// about the memory that the earlier sections take.
func readPayload(in *Reader, head sectionHead, held uint64) ([]byte, error) {
	if head.Length == endOfSections {
		if err := in.Close(); err != nil {
			return nil, err
		}
		return nil, errNoMoreSections
	}
	if head.Length > maxSection {
		return nil, misplaced(in.what)
	}
	// ReadArray checks this section's own size.
	if err := memory.FitsBytes("the "+in.what, float64(held)); err != nil {
		return nil, err
	}
	if err := in.Bytes(make([]byte, head.padding())); err != nil {
		return nil, err
	}
	// Go aligns a block whose size is a multiple of 8, 4 or 2 bytes to that number.
	payload, err := ReadArray[byte](in, int(min(head.Length, math.MaxInt)))
	if err != nil {
		return nil, err
	}
	return payload, in.Close()
}

// SectionsOf reads the sections of a whole file in place, from the given offset on. If verify
// is set, it first checks every checksum, on the pool.
func SectionsOf(
	ctx context.Context, file []byte, what string, offset int, verify bool,
) *SectionReader {
	heads, err := listSections(file, what, uint64(offset))
	if err == nil && verify {
		err = verifySections(ctx, file, what, heads)
	}
	// The last head, which ends the file, is never taken off the list.
	next := func() ([]byte, error) {
		head := heads[0]
		if head.Length == endOfSections {
			return nil, errNoMoreSections
		}
		heads = heads[1:]
		// The capacity is clipped, so that an append copies and does not write to the file.
		end := head.end() - checksumSize
		return file[end-head.Length : end : end], ctx.Err()
	}
	return &SectionReader{what: what, next: next, err: err, inPlace: true}
}

// verifySections checks the checksum of each section that listSections found.
func verifySections(ctx context.Context, file []byte, what string, heads []sectionHead) error {
	return parallel.For(ctx, len(heads), func(_, i int) error {
		sumAt := heads[i].end() - checksumSize
		sum := crc32.Checksum(file[heads[i].Offset:sumAt], sectionTable)
		if sum != binary.LittleEndian.Uint32(file[sumAt:]) {
			return errs.Damagedf("the saved %s fails its checksum", what)
		}
		return nil
	})
}

// InPlace reports whether the arrays that r returns lie in the file, and are not copies.
func (r *SectionReader) InPlace() bool { return r.inPlace }

// listSections returns the heads of a file's sections from the offset at on, which all lie within
// it. The last is the one that ends the file.
func listSections(file []byte, what string, at uint64) ([]sectionHead, error) {
	var heads []sectionHead
	size := uint64(len(file))
	for at+sectionHeadSize <= size {
		head := sectionHead{
			Length: binary.LittleEndian.Uint64(file[at:]),
			Offset: binary.LittleEndian.Uint64(file[at+8:]),
		}
		last := head.Length == endOfSections
		// Bounding the length also keeps head.end from overflowing.
		if head.Offset != at || !last && head.Length > maxSection {
			return nil, misplaced(what)
		}
		if head.end() > size {
			break
		}
		heads = append(heads, head)
		if last {
			return heads, nil
		}
		at = head.end()
	}
	return nil, errs.Damagedf("the saved %s is cut short", what)
}

// payload returns the next section's bytes, or nil after an error.
func (r *SectionReader) payload() []byte {
	if r.err != nil {
		return nil
	}
	payload, err := r.next()
	if errors.Is(err, errNoMoreSections) {
		err = errs.Damagedf("the saved %s lacks a section", r.what)
	}
	if err != nil {
		r.err = err
		return nil
	}
	return payload
}

// AnyLength tells [Get] that the section decides the number of values.
const AnyLength = -1

// Get reads what [Put] wrote, which must be n values. Where the platform lays them out as the file
// does, the result is the section's own memory.
func Get[T Word](r *SectionReader, n int) []T {
	payload := r.payload()
	size, native := savedSize[T]()
	fits := len(payload)%size == 0 && (n == AnyLength || n == len(payload)/size)
	if !r.Require(fits, "a section's length") {
		return nil
	}
	if native {
		return Cast[T](payload)
	}
	// A big-endian platform, or one whose int has 32 bits, converts them into a copy.
	in := &Reader{ctx: context.Background(), r: bytes.NewReader(payload), table: sectionTable}
	var values []T
	values, r.err = ReadArray[T](in, len(payload)/size)
	r.spared += uint64(len(payload) - len(memory.Bytes(values)))
	return values
}

// GetFixed reads what [PutFixed] wrote.
func GetFixed[T any](r *SectionReader) T {
	var v T
	payload := Get[byte](r, fixedSize[T]())
	if r.err == nil {
		_, r.err = binary.Decode(payload, binary.LittleEndian, &v)
	}
	return v
}

// fixedSize returns the bytes that WriteFixed writes for a T.
func fixedSize[T any]() int {
	var v T
	return binary.Size(v)
}

// Require records that the named part of the file is damaged, unless ok is true. It reports
// whether all is well so far.
func (r *SectionReader) Require(ok bool, part string) bool {
	if !ok && r.err == nil {
		r.err = errs.Damagedf("the saved %s is not valid in %s", r.what, part)
	}
	return r.err == nil
}

// Err returns the first error so far.
func (r *SectionReader) Err() error { return r.err }

// Close checks that no section is left, and returns the first error.
func (r *SectionReader) Close() error {
	if r.err != nil {
		return r.err
	}
	_, err := r.next()
	if errors.Is(err, errNoMoreSections) {
		return nil
	}
	if err == nil {
		return errs.Damagedf("the saved %s goes on past its end", r.what)
	}
	return err
}
