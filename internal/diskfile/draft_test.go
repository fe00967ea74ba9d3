//go:build unix && !aix

package diskfile

import (
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// To the system, a file that is closed is like one whose process has died.
func TestADraftIsRemovedAsSoonAsItsWriterHasGone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	d, err := newDraft(path, nil)
	require.NoError(t, err)
	require.NoError(t, d.fill(writeNew))

	require.NoError(t, Replace(path, writeNew))
	require.Equal(t, []string{filepath.Base(d.name), "f"}, names(t, dir))

	require.NoError(t, d.file.Close())
	require.NoError(t, Replace(path, writeNew))
	require.Equal(t, []string{"f"}, names(t, dir))
}

func TestAUsersFileThatIsNamedLikeADraftStays(t *testing.T) {
	dir := t.TempDir()
	const dated = ".f.draft-2027-01-02"
	require.NoError(t, os.WriteFile(filepath.Join(dir, dated), nil, 0o600))
	require.NoError(t, Replace(filepath.Join(dir, "f"), writeNew))
	require.Equal(t, []string{dated, "f"}, names(t, dir))
}

func TestALostDraftIsWrittenAgain(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	for losses, want := range map[int]error{1: nil, maxAttempts: errDraftLost} {
		attempts := 0
		err := retryLost(func() error {
			d, err := newDraft(path, nil)
			require.NoError(t, err)
			defer d.discard()
			require.NoError(t, d.fill(writeNew))
			attempts++
			if attempts <= losses {
				require.NoError(t, os.Remove(d.name))
			}
			return d.moveTo(path)
		})
		require.ErrorIs(t, err, want)
		require.Equal(t, min(losses+1, maxAttempts), attempts)
	}
	require.Equal(t, []string{"f"}, names(t, dir))
}

func TestCallsThatOverlapAllSucceed(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 10 {
				assert.NoError(t, Replace(filepath.Join(dir, "f"), writeNew))
			}
		})
	}
	writers.Wait()
	require.Equal(t, []string{"f"}, names(t, dir))
}

func TestAPanicInWriteLeavesNoDraft(t *testing.T) {
	dir := t.TempDir()
	require.Panics(t, func() {
		_ = Replace(filepath.Join(dir, "f"), func(io.Writer) error { panic("mine") })
	})
	require.Empty(t, names(t, dir))
}
