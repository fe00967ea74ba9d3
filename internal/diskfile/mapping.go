// Package diskfile reads a file in place and replaces one atomically.
package diskfile

import (
	"bytes"
	"errors"
	"math"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/highdim-go/highdim/internal/errs"
)

// Mapping is a file's bytes: mapped read-only where that is possible, and otherwise read.
type Mapping struct {
	path string
	data []byte
	tail []byte // a copy of the last bytes, to notice that the file has changed

	scattered atomic.Bool // what the system was last told by Expect
	advising  sync.Mutex  // keeps scattered and that advice in step

	// Close releases the bytes. Later calls do nothing.
	Close func() error
}

// tailBytes cover the mark that ends a file of sections, which holds the file's length.
const tailBytes = 32

// Map opens the file at path, which must be a regular one. The caller must call Close.
func Map(path string) (*Mapping, error) {
	// Opening a pipe would block, so this comes first. Any error of Stat is left for Open to report.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errs.Inputf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // nothing was written, and a mapping outlives its file
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	size := info.Size()
	if size > math.MaxInt {
		return nil, errs.TooLargef("%s has %d bytes, which is past this platform's limit", path, size)
	}
	m := &Mapping{path: path, tail: make([]byte, min(size, tailBytes))}
	if _, err := f.ReadAt(m.tail, size-int64(len(m.tail))); err != nil {
		return nil, err
	}
	release := func() error { return nil }
	if size > 0 { // an empty file cannot be mapped
		if m.data, release, err = contents(f, int(size)); err != nil {
			return nil, err
		}
	}
	m.Close = sync.OnceValue(release)
	return m, nil
}

// Bytes returns the file's content, which only work under Guard may touch.
func (m *Mapping) Bytes() []byte { return m.data }

// Access is a pattern of reads.
type Access int

// The patterns.
const (
	InOrder   Access = iota // long runs of pages, as in a scan
	Scattered               // single pages from all over the file
)

// Expect tells the system whether reads will be scattered. By default it reads up to megabytes
// around each page that is missing, which suits a scan but multiplies what a search of a few rows
// reads from a cold file. The advice holds for all calls, so under mixed work the last one wins.
func (m *Mapping) Expect(access Access) {
	scattered := access == Scattered
	if m.scattered.Load() == scattered {
		return
	}
	m.advising.Lock()
	defer m.advising.Unlock()
	m.scattered.Store(scattered)
	advise(m.data, scattered)
}

// Guard calls work, and turns the effects of a file that has been cut short or cannot be read into
// an error. Touching a page that is gone is a fault, which would otherwise end the program. Package
// parallel brings the faults of its workers here too.
func (m *Mapping) Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // on now, and as before on return
	if !m.intact() {
		return m.damaged()
	}
	defer func() {
		// The rest of a last, partial page reads as zeros without any fault, so neither a result
		// nor a panic can be trusted unless the file is still whole.
		raised := recover()
		if !m.intact() || m.faultedIn(raised) {
			err = m.damaged()
		} else if raised != nil {
			panic(raised)
		}
	}()
	return work()
}

func (m *Mapping) damaged() error {
	return errs.Damagedf("%s was cut short or overwritten, or could not be read, while open", m.path)
}

// intact reports whether the file still ends as it did.
func (m *Mapping) intact() (same bool) {
	defer func() { _ = recover() }() // a fault leaves the answer false
	return bytes.HasSuffix(m.data, m.tail)
}

// fault is what the runtime panics with under debug.SetPanicOnFault.
type fault interface {
	error
	Addr() uintptr
}

// faultedIn reports whether the value of a panic is a fault within the mapping.
func (m *Mapping) faultedIn(raised any) bool {
	err, _ := raised.(error)
	f, ok := errors.AsType[fault](err)
	start := uintptr(unsafe.Pointer(unsafe.SliceData(m.data)))
	// An address below start wraps around to a large difference.
	return ok && f.Addr()-start < uintptr(len(m.data))
}
