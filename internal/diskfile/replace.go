package diskfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/highdim-go/highdim/internal/errs"
)

// Replace makes what write writes the content of the file at path. At every moment, a crash
// included, the path has the whole old content or the whole new one, and the new one is on the
// disk when Replace returns. An existing file keeps its permissions, and a symbolic link stays one.
//
// The new content goes to a draft in the same directory; see draft.go. Drafts that earlier crashes
// left there are removed first. Calls may overlap, and then write may be called more than once.
func Replace(path string, write func(io.Writer) error) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path) // old is nil if there is no file yet
	if err == nil && !old.Mode().IsRegular() {
		return errs.Inputf("%q is not a regular file", path)
	}
	removeAbandonedDrafts(path)
	err = retryLost(func() error {
		d, err := newDraft(path, old)
		if err != nil {
			return err
		}
		defer d.discard()
		if err := d.fill(write); err != nil {
			return err
		}
		return d.moveTo(path)
	})
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return syncDir(filepath.Dir(path))
}

// maxAttempts is ample, as each loss needs another call to start at just the wrong moment.
const maxAttempts = 5

// retryLost repeats an attempt whose draft another call took for abandoned. That can happen while
// the draft has a name and no lock: just after a named one is created, just before the rename on
// Windows, or at any time on a file system without locks.
func retryLost(attempt func() error) (err error) {
	for range maxAttempts {
		if err = attempt(); !errors.Is(err, errDraftLost) {
			break
		}
	}
	return err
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
