package format

import (
	"context"
	"io"
	"math"

	"github.com/highdim-go/highdim/internal/errs"
)

// Record is a kind of file whose body is built and read in memory. It is a plain stream of
// the magic string, a 32-bit version, the body's 64-bit length, and the body.
type Record struct {
	Magic   string // eight bytes that tell the kinds apart
	What    string // names the content in errors, such as "vectoriser"
	Version uint32 // the version that Write writes, and the highest that Read accepts
}

// recordHeader follows the magic string.
type recordHeader struct {
	Version uint32
	Length  uint64
}

// Write writes a file with the given body.
func (k Record) Write(w io.Writer, body []byte) error {
	out := NewWriter(context.Background(), w)
	out.Bytes([]byte(k.Magic))
	WriteFixed(out, recordHeader{k.Version, uint64(len(body))})
	out.Bytes(body)
	return out.Close()
}

// Read reads and verifies one file, and nothing after it. The version is at least 1.
func (k Record) Read(r io.Reader) (body []byte, version uint32, err error) {
	in, err := NewReader(context.Background(), r, k.What)
	if err != nil {
		return nil, 0, err
	}
	if err := in.Expect(k.Magic); err != nil {
		return nil, 0, err
	}
	h, err := ReadFixed[recordHeader](in)
	if err != nil {
		return nil, 0, err
	}
	if h.Version < 1 || h.Version > k.Version {
		return nil, 0, errs.Damagedf("the saved %s has version %d, and this library reads up to %d",
			k.What, h.Version, k.Version)
	}
	// The length is not verified yet, but ReadArray allocates only as bytes arrive.
	body, err = ReadArray[byte](in, int(min(h.Length, math.MaxInt)))
	if err != nil {
		return nil, 0, err
	}
	if err := in.Close(); err != nil {
		return nil, 0, err
	}
	return body, h.Version, nil
}
