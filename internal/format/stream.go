// Package format holds what the saved formats share: checksums, little-endian arrays, and
// readers whose memory follows the bytes that arrive and not the sizes that a file claims.
// docs/formats.md describes each format.
package format

// A checksummed stream comes in two framings, both with CRC-32C:
//
//   - Plain: the bytes, then the checksum of them all. Nothing is verified until Close.
//   - Framed: an unchecked magic string, then frames. A frame is a 32-bit length, that many
//     bytes, and the checksum of every length and byte so far. An empty frame ends the
//     stream. The reader hands out only verified bytes. Only indexes of format version 1 have
//     this framing, so it is read and never written.
//
// A reader of either never reads past its stream's last byte.

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// streamFrame is the most bytes in a frame. A plain stream is also written and read in
// pieces of this size, between which the context is checked.
const streamFrame = 1 << 18

var streamTable = crc32.MakeTable(crc32.Castagnoli)

// Writer writes a plain stream. After an error it does nothing, and Close returns
// that error, so callers need not check each call.
type Writer struct {
	ctx     context.Context
	w       io.Writer
	pending []byte       // less than streamFrame bytes, not sent yet
	table   *crc32.Table // of the checksum: streamTable, or sectionTable in a section
	crc     uint32       // of all that sendSummed has sent
	err     error
}

// NewWriter starts a plain stream.
func NewWriter(ctx context.Context, w io.Writer) *Writer {
	return &Writer{ctx: ctx, w: w, table: streamTable, err: errs.NotNil("the writer", w)}
}

// Bytes writes p.
func (w *Writer) Bytes(p []byte) {
	for len(p) > 0 && w.err == nil {
		n := min(len(p), streamFrame-len(w.pending))
		if n == streamFrame { // a whole piece needs no copy
			w.sendSummed(p[:n])
		} else {
			w.pending = append(w.pending, p[:n]...)
		}
		if len(w.pending) == streamFrame {
			w.flush()
		}
		p = p[n:]
	}
}

// Close ends the stream and returns the first error. It leaves the io.Writer open.
func (w *Writer) Close() error {
	w.flush()
	w.send(binary.LittleEndian.AppendUint32(nil, w.crc))
	return w.err
}

// flush sends the pending bytes.
func (w *Writer) flush() {
	if len(w.pending) > 0 {
		w.sendSummed(w.pending)
		w.pending = w.pending[:0]
	}
}

// sendSummed sends bytes that the checksum covers.
func (w *Writer) sendSummed(p []byte) {
	w.crc = crc32.Update(w.crc, w.table, p)
	w.send(p)
}

// send is the one call of the io.Writer. It does nothing after an error, and keeps the first.
func (w *Writer) send(p []byte) {
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	if w.err != nil || len(p) == 0 {
		return
	}
	var n int
	n, w.err = w.w.Write(p)
	if w.err == nil && n < len(p) {
		w.err = io.ErrShortWrite
	}
}

// Reader reads a stream of either framing. One that is short or altered gives an error that
// wraps highdim.ErrDamaged, and the io.Reader's own errors are passed on.
type Reader struct {
	ctx    context.Context
	r      io.Reader
	what   string // what the stream holds, for messages
	framed bool
	frame  []byte // room for a frame that is larger than the caller's buffer
	unread []byte // the rest of that frame
	table  *crc32.Table
	crc    uint32 // of all that receiveSummed has read
}

// NewReader starts to read a plain stream. what names its content in errors, as "index"
// does in "the saved index is cut short".
func NewReader(ctx context.Context, r io.Reader, what string) (*Reader, error) {
	if err := errs.NotNil("the reader", r); err != nil {
		return nil, err
	}
	return &Reader{ctx: ctx, r: r, what: what, table: streamTable}, nil
}

// NewFramedReader checks the magic string and starts to read a framed stream.
func NewFramedReader(ctx context.Context, r io.Reader, what, magic string) (*Reader, error) {
	framed, err := NewReader(ctx, r, what)
	if err != nil {
		return nil, err
	}
	if err := framed.Expect(magic); err != nil {
		return nil, err
	}
	framed.framed = true
	framed.crc = 0 // the checksums leave the magic string out
	return framed, nil
}

// Expect reads a magic string, and fails if it is another.
func (r *Reader) Expect(magic string) error {
	got := make([]byte, len(magic))
	if err := r.Bytes(got); err != nil {
		return err
	}
	if string(got) != magic {
		return errs.Damagedf("this is not a saved %s", r.what)
	}
	return nil
}

// Bytes fills p.
func (r *Reader) Bytes(p []byte) error {
	for len(p) > 0 {
		n, err := r.readSome(p)
		if err != nil {
			return err
		}
		if n == 0 {
			return r.cutShort()
		}
		p = p[n:]
	}
	return nil
}

// Close checks that the stream ends here, with the right checksum.
func (r *Reader) Close() error {
	if !r.framed {
		return r.verify()
	}
	// Only the empty frame, with its checksum, gives no byte and no error.
	n, err := r.readSome(make([]byte, 1))
	if n > 0 {
		return errs.Damagedf("the saved %s goes on past its end", r.what)
	}
	return err
}

// readSome fills the start of p. It returns 0 at the end of a framed stream.
func (r *Reader) readSome(p []byte) (int, error) {
	if !r.framed {
		n := min(len(p), streamFrame)
		return n, r.receiveSummed(p[:n])
	}
	if len(r.unread) == 0 {
		frame, err := r.nextFrame(p)
		if err != nil || len(frame) <= len(p) { // a frame that fits went straight into p
			return len(frame), err
		}
		r.unread = frame
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// nextFrame reads and verifies a frame, into room if it fits there, and returns its bytes.
func (r *Reader) nextFrame(room []byte) ([]byte, error) {
	var word [4]byte
	if err := r.receiveSummed(word[:]); err != nil {
		return nil, err
	}
	n := binary.LittleEndian.Uint32(word[:])
	// The length is not verified yet, so it must not size an allocation freely.
	if n > streamFrame {
		return nil, errs.Damagedf("a frame of the saved %s claims %d bytes", r.what, n)
	}
	if int(n) > len(room) {
		room = memory.Sized(&r.frame, int(n))
	}
	if err := r.receiveSummed(room[:n]); err != nil {
		return nil, err
	}
	if err := r.verify(); err != nil {
		return nil, err
	}
	return room[:n], nil
}

// verify reads a checksum and compares it with that of the bytes so far.
func (r *Reader) verify() error {
	var word [4]byte
	if err := r.receive(word[:]); err != nil {
		return err
	}
	if binary.LittleEndian.Uint32(word[:]) != r.crc {
		return errs.Damagedf("the saved %s fails its checksum", r.what)
	}
	return nil
}

// receiveSummed fills p with bytes that the checksums cover.
func (r *Reader) receiveSummed(p []byte) error {
	err := r.receive(p)
	r.crc = crc32.Update(r.crc, r.table, p)
	return err
}

// receive is the one call of the io.Reader. It fills p, and takes an early end for damage.
func (r *Reader) receive(p []byte) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	_, err := io.ReadFull(r.r, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return r.cutShort()
	}
	return err
}

func (r *Reader) cutShort() error { return errs.Damagedf("the saved %s is cut short", r.what) }
