package memory

import (
	"os"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// hugeOnRequest reports whether the system gives huge pages only to programs that ask. Under
// its other settings it gives them unasked, or its owner does not want them.
var hugeOnRequest = sync.OnceValue(func() bool {
	setting, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return err == nil && strings.Contains(string(setting), "[madvise]")
})

// Memory that is present already takes no faults to fill, and replacing it waits for every
// processor. That pays only from this size, for the sake of scattered reads. Tune it on
// BenchmarkSimilarity and BenchmarkDenseIndex in the root package.
const minRecycled = 16 << 20

// useHugePages replaces the pages of b, which is all zeros, by huge ones.
//
// It uses MADV_COLLAPSE (Linux 6.1), which acts once. MADV_HUGEPAGE would leave a mark on the
// address range, which would outlive b and inflate whatever the caller's program put there
// next. It would also replace the mark by which GODEBUG=disablethp=1 forbids huge pages, and
// MADV_COLLAPSE respects that one.
func useHugePages(b []byte) {
	if !hugeOnRequest() {
		return
	}
	// Only whole, aligned huge pages qualify.
	toBoundary := -uintptr(unsafe.Pointer(&b[0])) % hugePage
	b = b[toBoundary:]
	b = b[:len(b)/hugePage*hugePage]
	if len(b) == 0 || len(b) < minRecycled && isPresent(b) {
		return
	}
	// The system passes over a range in which no page is present.
	for at := 0; at < len(b); at += hugePage {
		b[at] = 0
	}
	_ = unix.Madvise(b, unix.MADV_COLLAPSE) // if it fails, the small pages serve
}

// isPresent reports whether the page at the start of b is in memory. It is if the runtime has
// used that memory before, and so has just cleared all of b.
func isPresent(b []byte) bool {
	var state byte
	start, result := unsafe.Pointer(&b[0]), unsafe.Pointer(&state)
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(start), 1, uintptr(result))
	return errno == 0 && state&1 != 0 // mincore's other bits are reserved
}
