package dataset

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
	"github.com/highdim-go/highdim/internal/errs"
)

var (
	errNoReader = errs.Inputf("the reader is nil")
	errNoWriter = errs.Inputf("the writer is nil")
	errNoText   = errs.Inputf("the text has neither a header nor a row")
	errComplex  = errs.Inputf("the values are complex; save their real part or their modulus")
)

// isEnd reports whether a reader has ended. One that wraps io.EOF has failed, as
// a dropped connection does, and taking that for the end would lose rows.
func isEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // see above
}

// damaged marks the errors of truncated or corrupt data, and passes on others.
func damaged(err error) error {
	if errors.Is(err, highdim.ErrDamaged) {
		return err
	}
	if isEnd(err) {
		err = io.ErrUnexpectedEOF
	}
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	known := []error{io.ErrUnexpectedEOF, gzip.ErrHeader, gzip.ErrChecksum, zip.ErrFormat, zip.ErrChecksum, zip.ErrAlgorithm}
	if corrupt || slices.ContainsFunc(known, func(e error) bool { return errors.Is(err, e) }) {
		return fmt.Errorf("%w: %w", highdim.ErrDamaged, err)
	}
	return err
}

func tooLargef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", highdim.ErrTooLarge, fmt.Sprintf(format, args...))
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// quote returns users' text for a message: short, and free of control characters.
func quote[T string | []byte](text T) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(string(text[:most]), "")) + "..."
	}
	return strconv.Quote(string(text))
}
