//go:build unix

package diskfile

import (
	"os"

	"github.com/edsrzf/mmap-go"
)

// contents maps a file that is not empty.
func contents(f *os.File, size int) (data []byte, release func() error, err error) {
	mapped, err := mmap.MapRegion(f, size, mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, nil, &os.PathError{Op: "mmap", Path: f.Name(), Err: err}
	}
	return mapped, mapped.Unmap, nil
}
