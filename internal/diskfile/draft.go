package diskfile

// A draft is the hidden file that takes the new content before it is renamed. On Linux it has no
// name until it is complete, so only a crash between naming and renaming it leaves it behind.
//
// Its writer holds a lock on it, which the system drops when the writer dies. So a draft without
// a lock is litter, however new it is.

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

	"github.com/natefinch/atomic"
)

// A draft's name has up to draftStem characters of the file's, and ends in draftSuffix random ones.
// So it keeps within the usual limit of 255 bytes, however long the file's name is.
const draftStem, draftSuffix = 50, 10

// suffixAlphabet is that of rand.Text. A name that ends in anything else, such as a date, is a
// user's.
const suffixAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"

// draftPrefix returns how the names of a file's drafts start.
func draftPrefix(path string) string {
	return fmt.Sprintf(".%.*s.draft-", draftStem, filepath.Base(path))
}

// draft is a draft that is open and locked.
type draft struct {
	file    *os.File
	name    string // with its directory
	unnamed bool   // it does not have that name yet
}

// newFileMode is that of os.Create, which the umask narrows.
const newFileMode = 0o666

// newDraft returns an empty draft beside path, with the permissions of old unless that is nil.
func newDraft(path string, old fs.FileInfo) (*draft, error) {
	mode := fs.FileMode(newFileMode)
	if old != nil {
		mode = old.Mode().Perm()
	}
	dir := filepath.Dir(path)
	name := filepath.Join(dir, draftPrefix(path)+rand.Text()[:draftSuffix])
	f, err := createUnnamed(dir, mode)
	unnamed := err == nil
	if !unnamed { // whatever the cause, a named draft may still work
		if f, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return nil, err
		}
	}
	markInUse(f)
	if old != nil {
		_ = f.Chmod(mode) // undoes the umask, where the file system has permissions
	}
	return &draft{file: f, name: name, unnamed: unnamed}, nil
}

// fill leaves what write writes on the disk, under the draft's name.
func (d *draft) fill(write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(d.file, 1<<16)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	// The content must be on the disk before the rename is, or a crash could leave an empty file.
	if err := d.file.Sync(); err != nil {
		return err
	}
	if d.unnamed {
		return giveName(d.file, d.name)
	}
	return nil
}

var errDraftLost = errors.New("its draft was removed while it was being written")

// moveTo puts a full draft in place of the file at path, in one step.
func (d *draft) moveTo(path string) error {
	// Windows renames no open file. Elsewhere the lock must last until the draft's name is gone.
	if runtime.GOOS == "windows" {
		if err := d.file.Close(); err != nil {
			return err
		}
	}
	err := atomic.ReplaceFile(d.name, path)
	if errors.Is(err, fs.ErrNotExist) {
		return errDraftLost
	}
	return err
}

// discard closes the draft, and removes it unless it has been renamed. Neither can lose anything:
// content that counts has been synced, and a draft that stays is litter for the next call.
func (d *draft) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.name)
}

// removeAbandonedDrafts removes what crashed calls left beside path, as far as it can.
func removeAbandonedDrafts(path string) {
	dir := filepath.Dir(path)
	prefix := draftPrefix(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		suffix, ok := strings.CutPrefix(entry.Name(), prefix)
		random := len(suffix) == draftSuffix && strings.Trim(suffix, suffixAlphabet) == ""
		if !ok || !random || !entry.Type().IsRegular() {
			continue
		}
		if name := filepath.Join(dir, entry.Name()); !inUse(name) {
			_ = os.Remove(name)
		}
	}
}
