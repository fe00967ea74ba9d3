package input

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/highdim-go/highdim/internal/errs"
)

// readAhead is the size of a buffer between a file and a decoder that reads little at a time.
const readAhead = 1 << 16

// Open opens a file, and decompresses it if its name ends in .gz or .zip.
func Open(name string) (io.ReadCloser, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	var r io.Reader
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		r, err = gzip.NewReader(bufio.NewReaderSize(f, readAhead))
	case ".zip":
		r, err = onlyMember(f)
	default:
		return f, nil
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, Damaged(err)), f.Close())
	}
	return unpacked{r, f}, nil
}

// OpenZip is zip.NewReader with a faster decompressor.
func OpenZip(r io.ReaderAt, size int64) (*zip.Reader, error) {
	z, err := zip.NewReader(r, size)
	if err != nil {
		return nil, err
	}
	z.RegisterDecompressor(zip.Deflate, flate.NewReader)
	return z, nil
}

// onlyMember opens the one file that the user put in an archive.
func onlyMember(f *os.File) (io.Reader, error) {
	z, err := OpenZip(f, Size(f))
	if err != nil {
		return nil, err
	}
	// With several files, any choice could be the wrong data.
	files := slices.DeleteFunc(z.File, isLitter)
	if len(files) != 1 {
		return nil, errs.Inputf("the archive holds %d files, not one", len(files))
	}
	return files[0].Open()
}

// isLitter reports whether a member is a folder, or a file that macOS or Windows adds to one.
func isLitter(member *zip.File) bool {
	name := path.Base(member.Name)
	return member.FileInfo().IsDir() ||
		strings.HasPrefix(member.Name, "__MACOSX/") ||
		strings.HasPrefix(name, "._") ||
		slices.Contains([]string{".DS_Store", "Thumbs.db", "desktop.ini"}, name)
}

// unpacked reads from a decompressor and closes the file beneath it.
type unpacked struct {
	r io.Reader
	io.Closer
}

// Read implements io.Reader. It marks the errors of corrupt data, so that each format need not.
func (u unpacked) Read(p []byte) (int, error) {
	n, err := u.r.Read(p)
	if err != nil && !IsEnd(err) {
		err = Damaged(err)
	}
	return n, err
}

// Size returns the number of bytes that r has left, or 0 if it cannot say. It does not move r.
func Size(r io.Reader) int64 {
	switch r := r.(type) {
	// Such as bytes.Reader, bytes.Buffer and strings.Reader.
	case interface{ Len() int }:
		return int64(r.Len())
	case *os.File:
		// A pipe or a terminal is an *os.File too, and has no size.
		info, err := r.Stat()
		if err != nil || !info.Mode().IsRegular() {
			return 0
		}
		if at, err := r.Seek(0, io.SeekCurrent); err == nil {
			return max(0, info.Size()-at)
		}
	}
	return 0
}

// Section returns what r has left, if it allows reading that in any order. Reading the
// section does not move r.
func Section(r io.Reader) (section *io.SectionReader, ok bool) {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	size := Size(r)
	if !ok || size == 0 {
		return nil, false
	}
	at, err := file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(file, at, size), err == nil
}
