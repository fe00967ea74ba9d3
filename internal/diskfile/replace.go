package diskfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/highdim-go/highdim/internal/errs"
)

// Replace makes what write writes the content of the file at path. At every moment, a crash
// included, the path has the whole old content or the whole new one, and the new one is on the
// disk when Replace returns. An existing file keeps its permissions, and a symbolic link stays one.
//
// The new content goes to a draft in the same directory. On Linux the draft has no name until it
// is complete, so only a crash between naming and renaming it leaves it behind. A later Replace
// removes drafts that were left.
func Replace(path string, write func(io.Writer) error) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path) // old is nil if there is no file yet
	if err == nil && !old.Mode().IsRegular() {
		return errs.Inputf("%q is not a regular file", path)
	}
	dir := filepath.Dir(path)
	prefix := fmt.Sprintf(".%.*s.draft-", draftStem, filepath.Base(path))
	removeStaleDrafts(dir, prefix)

	name := filepath.Join(dir, prefix+rand.Text()[:draftSuffix])
	if err := writeDraft(name, old, write); err != nil {
		_ = os.Remove(name) // it may never have had the name
		return fmt.Errorf("saving %s: %w", path, err)
	}
	if err := atomic.ReplaceFile(name, path); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return syncDir(dir)
}

// followLinks returns the file that writing to path would write, which need not exist yet.
func followLinks(path string) (string, error) {
	const maxLinks = 40 // as on Linux
	for range maxLinks {
		// The directory comes first, as ".." in a target starts from where the link really is.
		dir, base := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, base)
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			// filepath.Join would cancel a ".." against a name before it, which may be a link.
			path = dir + string(filepath.Separator) + path
		}
	}
	return "", errs.Inputf("%q is in a loop of symbolic links", path)
}

// A draft's name has up to draftStem characters of the file's, and ends in draftSuffix random ones.
// So it keeps within the usual limit of 255 bytes, however long the file's name is.
const draftStem, draftSuffix = 50, 10

// newFileMode is that of os.Create, which the umask narrows.
const newFileMode = 0o666

// writeDraft leaves a complete file on the disk under name, with the permissions of old unless
// that is nil.
func writeDraft(name string, old fs.FileInfo, write func(io.Writer) error) (err error) {
	mode := fs.FileMode(newFileMode)
	if old != nil {
		mode = old.Mode().Perm()
	}
	f, err := createUnnamed(filepath.Dir(name), mode)
	unnamed := err == nil
	if !unnamed { // whatever the cause, a named draft may still work
		if f, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return err
		}
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if old != nil {
		_ = f.Chmod(mode) // undoes the umask, where the file system has permissions
	}
	buffered := bufio.NewWriterSize(f, 1<<16)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	// The content must be on the disk before the rename is, or a crash could leave an empty file.
	if err := f.Sync(); err != nil {
		return err
	}
	if unnamed {
		return giveName(f, name)
	}
	return nil
}

// staleAfter is how long a draft has not been written to before it counts as abandoned.
const staleAfter = 10 * time.Minute

// removeStaleDrafts removes what crashed calls left behind, as far as it can.
func removeStaleDrafts(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		suffix, ok := strings.CutPrefix(entry.Name(), prefix)
		if !ok || len(suffix) != draftSuffix {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAfter {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// syncDir makes a rename in a directory durable. On Windows the rename itself writes through.
func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
