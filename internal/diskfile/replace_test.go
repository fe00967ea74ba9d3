package diskfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim"
)

func names(t *testing.T, dir string) []string {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	var list []string
	for _, entry := range entries {
		list = append(list, entry.Name())
	}
	return list
}

func TestAFailedWriteLeavesTheOldFileAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	errFull := errors.New("the disk is full")
	err := Replace(path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		return errors.Join(err, errFull)
	})
	require.ErrorIs(t, err, errFull)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "old", string(content))
	require.Equal(t, []string{"file"}, names(t, dir))
}

func TestOnlyTheFilesOwnDraftsAreRemoved(t *testing.T) {
	dir := t.TempDir()
	const abandoned, unrelated, others = ".f.draft-AAAAAAAAAA", ".f.draft-mine", ".g.draft-AAAAAAAAAA"
	for _, name := range []string{abandoned, unrelated, others} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	require.NoError(t, Replace(filepath.Join(dir, "f"), writeNew))
	require.Equal(t, []string{unrelated, others, "f"}, names(t, dir))
}

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func TestAFileMayHaveTheLongestName(t *testing.T) {
	for _, name := range []string{strings.Repeat("n", 255), strings.Repeat("𝑥", 63)} {
		dir := t.TempDir()
		require.NoError(t, Replace(filepath.Join(dir, name), writeNew))
		require.Equal(t, []string{name}, names(t, dir))
	}
}

func TestALinkIsFollowedToAFileThatDoesNotExistYet(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links")
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("disk/deep", 0o700))
	require.NoError(t, os.Symlink("disk/deep", "short"))
	require.NoError(t, os.Symlink("../file", "disk/deep/link"))
	require.NoError(t, os.Symlink("short/link", "link"))
	require.NoError(t, Replace("link", writeNew))
	content, err := os.ReadFile("disk/file")
	require.NoError(t, err)
	require.Equal(t, "new", string(content))

	require.NoError(t, os.Symlink("loop", "loop"))
	for _, path := range []string{"loop", "", "disk/"} {
		require.ErrorIs(t, Replace(path, writeNew), highdim.ErrInput, path)
	}
	require.ErrorIs(t, Replace("missing/file", writeNew), fs.ErrNotExist)
}
