//go:build unix && !aix

package diskfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// markInUse locks a draft until it is closed, or its process dies. Where the file system has no
// locks it does nothing, and Replace's further attempts are the only defence.
func markInUse(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) }

// inUse reports whether a draft is known to have the mark, from this process or another.
func inUse(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }() // which also drops this lock
	return errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}
