package index

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
)

// A saved index is a stream of bytes cut into frames: a length, that many bytes,
// and a CRC-32C of every length and byte so far. An empty frame ends it. So the
// reader trusts nothing unchecked, and stops at the index's last byte.
const maxFrame = 1 << 18

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	le         = binary.LittleEndian
)

// frameWriter frames what it is given. It keeps the first error.
type frameWriter struct {
	ctx     context.Context
	w       io.Writer
	waiting []byte // less than a frame
	edge    []byte // the last frame's checksum, which goes out with the next one's length
	crc     uint32
	err     error
}

func (f *frameWriter) write(p []byte) {
	for len(p) > 0 && f.err == nil {
		n := min(len(p), maxFrame-len(f.waiting))
		if n == maxFrame {
			f.frame(p[:n])
		} else if f.waiting = append(f.waiting, p[:n]...); len(f.waiting) == maxFrame {
			f.frame(f.waiting)
			f.waiting = f.waiting[:0]
		}
		p = p[n:]
	}
}

func (f *frameWriter) frame(payload []byte) {
	f.edge = le.AppendUint32(f.edge, uint32(len(payload)))
	f.crc = crc32.Update(crc32.Update(f.crc, castagnoli, f.edge[len(f.edge)-4:]), castagnoli, payload)
	f.send(f.edge)
	f.send(payload)
	f.edge = le.AppendUint32(f.edge[:0], f.crc)
}

func (f *frameWriter) send(p []byte) {
	if f.err = cmp.Or(f.err, f.ctx.Err()); f.err == nil && len(p) > 0 {
		_, f.err = f.w.Write(p)
	}
}

func (f *frameWriter) close() error {
	if len(f.waiting) > 0 {
		f.frame(f.waiting)
	}
	f.frame(nil)
	f.send(f.edge)
	return f.err
}

// frameReader reads the checked bytes of the frames.
type frameReader struct {
	ctx    context.Context
	r      io.Reader
	word   [4]byte
	frame  []byte
	unread []byte
	crc    uint32
	ended  bool
}

// readFull reports a short file as damage, and passes other errors on.
func readFull(r io.Reader, p []byte) error {
	_, err := io.ReadFull(r, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errs.Damagedf("it is cut short")
	}
	return err
}

// next reads and checks a frame, into room if it fits there, and returns its bytes.
func (f *frameReader) next(room []byte) ([]byte, error) {
	word := f.word[:]
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	if err := readFull(f.r, word); err != nil {
		return nil, err
	}
	n := le.Uint32(word)
	if n > maxFrame {
		return nil, errs.Damagedf("a frame claims %d bytes", n)
	}
	if int(n) > len(room) {
		room = memory.Sized(&f.frame, int(n))
	}
	if err := readFull(f.r, room[:n]); err != nil {
		return nil, err
	}
	f.crc, f.ended = crc32.Update(crc32.Update(f.crc, castagnoli, word), castagnoli, room[:n]), n == 0
	if err := readFull(f.r, word); err != nil {
		return nil, err
	}
	if f.crc != le.Uint32(word) {
		return nil, errs.Damagedf("a checksum does not match")
	}
	return room[:n], nil
}

// Read implements io.Reader.
func (f *frameReader) Read(p []byte) (int, error) {
	for len(f.unread) == 0 {
		if f.ended {
			return 0, io.EOF
		}
		frame, err := f.next(p)
		if err != nil || len(frame) > 0 && len(frame) <= len(p) {
			return len(frame), err
		}
		f.unread = frame
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

// close reads the empty frame.
func (f *frameReader) close() error {
	_, err := f.Read(make([]byte, 1))
	if err == nil {
		return errs.Damagedf("it goes on past its last row")
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
