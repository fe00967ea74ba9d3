package dataset

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/highdim-go/highdim/internal/errs"
)

// Open opens a file for any of the readers. If its name ends in .gz it is
// decompressed as it is read, and so is the only file inside a .zip.
func Open(name string) (io.ReadCloser, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	var r io.Reader
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		r, err = gzip.NewReader(bufio.NewReaderSize(f, 1<<16))
	case ".zip":
		r, err = onlyMember(f)
	default:
		return f, nil
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, damaged(err)), f.Close())
	}
	return unpacked{r, f}, nil
}

// openZip is zip.NewReader with a faster decompressor.
func openZip(r io.ReaderAt, size int64) (*zip.Reader, error) {
	z, err := zip.NewReader(r, size)
	if err == nil {
		z.RegisterDecompressor(zip.Deflate, flate.NewReader)
	}
	return z, err
}

func onlyMember(f *os.File) (io.Reader, error) {
	z, err := openZip(f, sizeOf(f))
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(z.File, func(m *zip.File) bool {
		return m.FileInfo().IsDir() || strings.HasPrefix(m.Name, "__MACOSX/")
	})
	if len(files) != 1 {
		return nil, errs.Inputf("the archive holds %d files, not one", len(files))
	}
	return files[0].Open()
}

// unpacked reads from a decompressor and closes the file beneath it.
type unpacked struct {
	r io.Reader
	io.Closer
}

func (u unpacked) Read(p []byte) (int, error) {
	n, err := u.r.Read(p)
	if err != nil && !isEnd(err) {
		err = damaged(err)
	}
	return n, err
}

// sizeOf returns the number of bytes that r has left, or 0 if it cannot say.
func sizeOf(r io.Reader) int64 {
	switch r := r.(type) {
	case interface{ Len() int }:
		return int64(r.Len())
	case *os.File:
		info, err := r.Stat()
		if at, seekErr := r.Seek(0, io.SeekCurrent); err == nil && seekErr == nil && info.Mode().IsRegular() {
			return max(0, info.Size()-at)
		}
	}
	return 0
}

// sectionOf returns what r has left, if it allows reading that in any order.
func sectionOf(r io.Reader) *io.SectionReader {
	if f, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	}); ok && sizeOf(r) > 0 {
		if at, err := f.Seek(0, io.SeekCurrent); err == nil {
			return io.NewSectionReader(f, at, sizeOf(r))
		}
	}
	return nil
}
