package index

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// A saved index is a stream of bytes cut into frames: a length, that many bytes,
// and a CRC-32C of every length and byte so far. An empty frame ends it. So the
// reader trusts nothing unchecked, and stops at the index's last byte.
const maxFrame = 1 << 18

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	le         = binary.LittleEndian
)

// frameWriter frames what is appended to its buf. It keeps the first error.
type frameWriter struct {
	ctx   context.Context
	w     io.Writer
	buf   []byte
	frame []byte
	crc   uint32
	err   error
}

func (f *frameWriter) write(payload []byte) {
	if f.err == nil {
		f.err = f.ctx.Err()
	}
	if f.err == nil {
		f.frame = append(le.AppendUint32(f.frame[:0], uint32(len(payload))), payload...)
		f.crc = crc32.Update(f.crc, castagnoli, f.frame)
		_, f.err = f.w.Write(le.AppendUint32(f.frame, f.crc))
	}
}

// spill writes the whole frames in buf.
func (f *frameWriter) spill() {
	if rest := f.buf; len(rest) >= maxFrame {
		for ; len(rest) >= maxFrame; rest = rest[maxFrame:] {
			f.write(rest[:maxFrame])
		}
		f.buf = append(f.buf[:0], rest...)
	}
}

func (f *frameWriter) close() error {
	if f.spill(); len(f.buf) > 0 {
		f.write(f.buf)
	}
	f.write(nil)
	return f.err
}

// frameReader reads the checked bytes of the frames.
type frameReader struct {
	ctx    context.Context
	r      io.Reader
	frame  []byte
	unread []byte
	crc    uint32
	ended  bool
}

// readFull reports a short file as damage, and passes other errors on.
func readFull(r io.Reader, p []byte) error {
	_, err := io.ReadFull(r, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return matrix.Damagedf("it is cut short")
	}
	return err
}

func (f *frameReader) next() error {
	if err := f.ctx.Err(); err != nil {
		return err
	}
	var head [4]byte
	if err := readFull(f.r, head[:]); err != nil {
		return err
	}
	n := le.Uint32(head[:])
	if n > maxFrame {
		return matrix.Damagedf("a frame claims %d bytes", n)
	}
	if err := readFull(f.r, parallel.Sized(&f.frame, int(n)+4)); err != nil {
		return err
	}
	f.unread, f.ended = f.frame[:n], n == 0
	if f.crc = crc32.Update(crc32.Update(f.crc, castagnoli, head[:]), castagnoli, f.unread); f.crc != le.Uint32(f.frame[n:]) {
		return matrix.Damagedf("a checksum does not match")
	}
	return nil
}

// Read implements io.Reader.
func (f *frameReader) Read(p []byte) (int, error) {
	for len(f.unread) == 0 {
		if f.ended {
			return 0, io.EOF
		}
		if err := f.next(); err != nil {
			return 0, err
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

// close reads the empty frame.
func (f *frameReader) close() error {
	_, err := f.Read(make([]byte, 1))
	if err == nil {
		return matrix.Damagedf("it goes on past its last row")
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
