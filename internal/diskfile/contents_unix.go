//go:build unix

package diskfile

import (
	"os"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sys/unix"
)

// contents maps a file that is not empty.
func contents(f *os.File, size int) (data []byte, release func() error, err error) {
	mapped, err := mmap.MapRegion(f, size, mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, nil, &os.PathError{Op: "mmap", Path: f.Name(), Err: err}
	}
	return mapped, mapped.Unmap, nil
}

// advise turns the system's reading ahead off for scattered reads, and otherwise back on.
func advise(mapped []byte, scattered bool) {
	advice := unix.MADV_NORMAL
	if scattered {
		advice = unix.MADV_RANDOM
	}
	_ = unix.Madvise(mapped, advice) // only a hint
}
