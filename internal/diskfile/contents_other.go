//go:build !unix

package diskfile

import (
	"io"
	"os"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/memory"
)

// contents reads a file. WebAssembly has no mappings, and Windows cannot replace a file while it
// is mapped, which saving an open index must do.
func contents(f *os.File, size int) (data []byte, release func() error, err error) {
	if err := memory.Fits("the file", size); err != nil {
		return nil, nil, err
	}
	data = format.Cast[byte](make([]uint64, size/8+1))[:size] // aligned for any array
	_, err = io.ReadFull(f, data)
	return data, func() error { return nil }, err
}

// advise has nothing to do, as the bytes are all in memory.
func advise([]byte, bool) {}
