//go:build !unix || aix

package diskfile

import "os"

// These systems have no flock. Windows needs none, as it refuses to remove a file that is open.

func markInUse(*os.File) {}

func inUse(string) bool { return false }
