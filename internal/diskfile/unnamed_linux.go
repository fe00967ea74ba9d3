package diskfile

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// descriptors is where Linux lets a process name its open files.
const descriptors = "/proc/self/fd/"

// createUnnamed returns a file in dir that vanishes unless giveName is called. It fails on a file
// system that has no such files.
func createUnnamed(dir string, mode fs.FileMode) (*os.File, error) {
	if _, err := os.Stat(descriptors); err != nil { // giveName would fail, after all the writing
		return nil, err
	}
	return os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, mode)
}

// giveName links a file from createUnnamed into its directory. No file may have the name yet.
func giveName(f *os.File, name string) error {
	self := descriptors + strconv.Itoa(int(f.Fd()))
	err := unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
	if err != nil {
		return &os.PathError{Op: "link", Path: name, Err: err}
	}
	return nil
}
