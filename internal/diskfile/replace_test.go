package diskfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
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

func TestOnlyAbandonedDraftsAreRemoved(t *testing.T) {
	dir := t.TempDir()
	const abandoned, fresh, unrelated = ".f.draft-AAAAAAAAAA", ".f.draft-BBBBBBBBBB", ".f.draft-mine"
	for _, name := range []string{abandoned, fresh, unrelated} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		if name != fresh {
			require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*staleAfter)))
		}
	}
	require.NoError(t, Replace(filepath.Join(dir, "f"), func(io.Writer) error { return nil }))
	require.Equal(t, []string{fresh, unrelated, "f"}, names(t, dir))
}
