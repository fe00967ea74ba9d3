// Package input is bounded reading, shared by the readers of every file format. It opens
// files, cuts text into chunks that are parsed in parallel, and keeps all that a reader
// gathers within the memory limit.
package input

import (
	"archive/zip"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/highdim-go/highdim"
)

// IsEnd reports whether a reader has ended. One that wraps io.EOF has failed, as a dropped
// connection does, and taking that for the end would lose rows.
func IsEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // see above
}

// signsOfDamage are the errors that truncated or corrupt data causes.
var signsOfDamage = []error{
	io.ErrUnexpectedEOF, gzip.ErrHeader, gzip.ErrChecksum,
	zip.ErrFormat, zip.ErrChecksum, zip.ErrAlgorithm,
}

// Damaged wraps the errors of truncated or corrupt data in highdim.ErrDamaged, and passes
// on others, which say that the reader failed.
func Damaged(err error) error {
	if errors.Is(err, highdim.ErrDamaged) {
		return err
	}
	// The caller wanted more, so even a clean end came too early.
	if IsEnd(err) {
		err = io.ErrUnexpectedEOF
	}
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	if corrupt || slices.ContainsFunc(signsOfDamage, func(e error) bool { return errors.Is(err, e) }) {
		return fmt.Errorf("%w: %w", highdim.ErrDamaged, err)
	}
	return err
}

// Quote returns users' text for a message: short, and free of control characters.
func Quote[T string | []byte](text T) string {
	const most = 60
	if len(text) > most {
		// The cut may fall inside a character.
		return strconv.Quote(strings.ToValidUTF8(string(text[:most]), "")) + "..."
	}
	return strconv.Quote(string(text))
}
