//go:build !linux

package diskfile

import (
	"errors"
	"io/fs"
	"os"
)

// Only Linux has files without a name.

func createUnnamed(string, fs.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }

func giveName(*os.File, string) error { return errors.ErrUnsupported }
