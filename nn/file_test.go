package nn_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"flag"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim"
	"github.com/highdim-go/highdim/internal/testkit"
	"github.com/highdim-go/highdim/nn"
	"github.com/highdim-go/highdim/similarity"
)

var update = flag.Bool("update", false, "write the pinned files of the current format version")

// structured returns small indexes that have each kind of structure, and removed rows.
func structured(t testing.TB) map[string]*nn.Index {
	rng := testkit.Rand(1)
	out := map[string]*nn.Index{
		"bytes":    newIndex(t, similarity.Cosine{}, testkit.Float32(testkit.Gaussian(rng, 30, 8))),
		"tree":     newIndex(t, similarity.L2{}, testkit.Gaussian(rng, 370, 1)),
		"postings": newIndex(t, similarity.Jaccard{}, testkit.Documents(rng, 60, 1<<20, 6)),
	}
	for _, ix := range out {
		row, err := ix.Row(3)
		require.NoError(t, err)
		require.NoError(t, ix.Upsert(t.Context(), []int{5}, row))
	}
	return out
}

func open(t testing.TB, path string, opts ...nn.OpenOption) *nn.Index {
	ix, err := nn.OpenIndex(t.Context(), nil, path, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ix.Close()) })
	return ix
}

func savedFile(t testing.TB, ix *nn.Index) string {
	path := filepath.Join(t.TempDir(), "index")
	require.NoError(t, ix.SaveFile(t.Context(), path))
	return path
}

func requireSameGraph(t *testing.T, want, got *nn.Index) {
	t.Helper()
	wanted, err := want.Graph(t.Context(), 3)
	require.NoError(t, err)
	graph, err := got.Graph(t.Context(), 3)
	require.NoError(t, err)
	require.Equal(t, want.IDs(), got.IDs())
	require.Equal(t, wanted, graph)
}

func requireAlone(t *testing.T, path string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestVersion2IsTheSameOnEveryPlatform(t *testing.T) {
	for name, ix := range structured(t) {
		path := filepath.Join("testdata", "v2-"+name+".index")
		if *update {
			require.NoError(t, ix.SaveFile(t.Context(), path))
		}
		opened := open(t, path)
		requireSameGraph(t, ix, opened)
		require.True(t, bytes.Equal(pinned(t, "v2-"+name), saved(t, opened)), name)
	}
}

func TestAnOpenIndexChangesInMemoryAndSavesOverItsFile(t *testing.T) {
	smallSegments(t, 32<<10)
	ctx, rng := t.Context(), testkit.Rand(2)
	dense := testkit.Gaussian(rng, 900, 16)
	for _, x := range []mat.RowViewer{
		dense, testkit.Float32(dense), testkit.Documents(rng, 900, 500, 9),
	} {
		ix := newIndex(t, similarity.L2{}, x.(mat.Matrix))
		path := savedFile(t, ix)
		before := saved(t, ix)
		opened := open(t, path)
		for _, either := range []*nn.Index{ix, opened} {
			require.NoError(t, either.Remove(ctx, 700))
			for id := range 100 {
				require.NoError(t, either.Upsert(ctx, []int{3 * id}, x.RowView(id)))
			}
		}
		onDisk, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, bytes.Equal(before, onDisk))

		require.NoError(t, opened.SaveFile(ctx, path))
		requireSameGraph(t, ix, opened)
		requireSameGraph(t, ix, open(t, path, nn.WithoutVerification()))
		requireAlone(t, path)
	}
}

func TestSaveFileKeepsPermissionsLinksAndTheOldFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs permissions and symbolic links")
	}
	indexes := structured(t)
	path := savedFile(t, indexes["tree"])
	require.NoError(t, os.Chmod(path, 0o600))
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(path, link))
	require.NoError(t, indexes["bytes"].SaveFile(t.Context(), link))
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())

	ctx, cancel := context.WithCancel(t.Context())
	halfway := highdim.WithProgress(ctx, func(int, int) { cancel() })
	require.ErrorIs(t, indexes["tree"].SaveFile(halfway, path), context.Canceled)
	requireSameGraph(t, indexes["bytes"], open(t, path))
	requireAlone(t, path)

	require.ErrorIs(t, indexes["tree"].SaveFile(t.Context(), t.TempDir()), highdim.ErrInput)
	_, err = nn.OpenIndex(t.Context(), nil, path+"-missing")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

// The child process stops in the middle of a save, and is killed there.
func TestACrashInSaveFileLeavesOnlyTheOldFile(t *testing.T) {
	const variable = "HIGHDIM_TEST_SAVE_TO"
	if path := os.Getenv(variable); path != "" {
		stall := highdim.WithProgress(t.Context(), func(int, int) {
			_, _ = os.Stdout.WriteString("saving\n")
			time.Sleep(time.Minute)
		})
		t.Fatal(newIndex(t, similarity.Dot{}, uniform(t, 1, 9000, 50)).SaveFile(stall, path))
	}
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has drafts without a name")
	}
	old := structured(t)["bytes"]
	path := savedFile(t, old)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), variable+"="+path)
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "saving\n", line)
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	requireSameGraph(t, old, open(t, path))
	requireAlone(t, path)
}

func TestCloseWaitsForASearchAndResultsOutliveIt(t *testing.T) {
	ix := open(t, savedFile(t, structured(t)["postings"]))
	row, err := ix.Row(1)
	require.NoError(t, err)
	want := search(t, ix, row, 1)

	closed := make(chan error, 1)
	var started atomic.Bool
	hits := search(t, ix, row, 1, nn.WithFilter(func(int) bool {
		if !started.Swap(true) {
			go func() { closed <- ix.Close() }()
			for ix.IDs() != nil { // until Close has begun
				runtime.Gosched()
			}
		}
		return assert.Empty(t, closed)
	}))
	require.NoError(t, <-closed)
	require.Equal(t, want, hits)
	score, err := similarity.Jaccard{}.Similarity(row, row)
	require.NoError(t, err)
	require.Equal(t, 1.0, score)

	_, searchErr := ix.Search(t.Context(), row, 1)
	_, addErr := ix.Add(t.Context(), row)
	path := filepath.Join(t.TempDir(), "index")
	for _, err := range []error{
		searchErr, addErr, ix.Remove(t.Context(), 1), ix.SaveFile(t.Context(), path),
	} {
		require.ErrorIs(t, err, fs.ErrClosed)
	}
}

func TestAFileCutShortWhileOpenGivesAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the file is read, not mapped")
	}
	x := uniform(t, 1, 60_000, 64)
	whole := newIndex(t, similarity.Cosine{}, x)
	ctx := highdim.WithWorkers(t.Context(), 3)
	for _, keep := range []int64{0, 5000, int64(len(saved(t, whole)) - 9)} {
		path := savedFile(t, whole)
		ix := open(t, path)
		var asked atomic.Bool
		cutting := nn.WithFilter(func(int) bool {
			return asked.Swap(true) || assert.NoError(t, os.Truncate(path, keep))
		})
		_, err := ix.Search(ctx, x.RowView(0), 10, cutting)
		require.ErrorIs(t, err, highdim.ErrDamaged)
		_, err = ix.Row(0)
		require.ErrorIs(t, err, highdim.ErrDamaged)
		require.ErrorIs(t, ix.SaveFile(ctx, path), highdim.ErrDamaged)
	}
}

func TestAFilterThatPanicsOnAnOpenIndexReachesTheCaller(t *testing.T) {
	ix := open(t, savedFile(t, structured(t)["tree"]))
	require.PanicsWithValue(t, "mine", func() {
		search(t, ix, vec(0), 1, nn.WithFilter(func(int) bool { panic("mine") }))
	})
}

func TestWhatFittedTheMemoryLimitLoadsUnderIt(t *testing.T) {
	smallSegments(t, 1<<20)
	block := testkit.Documents(testkit.Rand(1), 4000, 200_000, 30)
	before := testkit.LiveHeap()
	ix := newIndex(t, similarity.Cosine{}, block)
	for range 4 {
		_, err := ix.Add(t.Context(), block)
		require.NoError(t, err)
	}
	held := int64(testkit.LiveHeap() - before)
	file := saved(t, ix)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(held + held/20))
	_, err := nn.LoadIndex(t.Context(), nil, bytes.NewReader(file))
	require.NoError(t, err)
	debug.SetMemoryLimit(held / 2)
	_, err = nn.LoadIndex(t.Context(), nil, bytes.NewReader(file))
	require.ErrorIs(t, err, highdim.ErrTooLarge)
	runtime.KeepAlive(block)
}

// resummed returns a file of sections with its checksums made right; see docs/formats.md.
func resummed(file []byte) []byte {
	file = slices.Clone(file)
	for at := len("highdim index 2\n"); at+20 <= len(file); {
		length, end := binary.LittleEndian.Uint64(file[at:]), at+16
		if length != math.MaxUint64 {
			end = (end+63)/64*64 + int(min(length, uint64(len(file))))
		}
		if end+4 > len(file) {
			break
		}
		binary.LittleEndian.PutUint32(file[end:], crc32.ChecksumIEEE(file[at:end]))
		at = end + 4
	}
	return file
}

// tryDamaged opens a file that may be damaged, and uses whatever opens.
func tryDamaged(t *testing.T, path string, file []byte, opts ...nn.OpenOption) {
	require.NoError(t, os.WriteFile(path, resummed(file), 0o600))
	ctx := t.Context()
	ix, err := nn.OpenIndex(ctx, nil, path, opts...)
	if err != nil {
		requireRefusal(t, err)
		return
	}
	defer func() { require.NoError(t, ix.Close()) }()
	ids := ix.IDs()
	_, err = ix.Graph(ctx, 2, nn.WithIDs(ids[:len(ids)/2]))
	require.NoError(t, err)
	for _, id := range ids[:min(2, len(ids))] {
		row, err := ix.Row(id)
		require.NoError(t, err)
		if _, err := ix.Search(ctx, row, 3); err != nil {
			requireRefusal(t, err) // an unverified row may hold NaN
		}
	}
	_, err = ix.Duplicates(ctx, 0.9)
	require.NoError(t, err)
	require.NoError(t, ix.Remove(ctx, ids[:len(ids)/3]...))
}

func TestDamageUnderRightChecksumsNeverCrashes(t *testing.T) {
	rng, path := testkit.Rand(*extraSeed), filepath.Join(t.TempDir(), "index")
	for _, ix := range structured(t) {
		whole := saved(t, ix)
		require.True(t, bytes.Equal(whole, resummed(whole)))
		for i := range 300 {
			file := slices.Clone(whole)
			at := rng.IntN(len(file) - 1)
			copy(file[at:], [][]byte{{0xff, 0xff}, {0xff, 0x7f}, {0}, {byte(rng.Uint32())}}[i%4])
			tryDamaged(t, path, file, []nn.OpenOption{nn.WithoutVerification()}[:i/4%2]...)
		}
	}
}

func FuzzOpenIndex(f *testing.F) {
	files := [][]byte{pinned(f, "v2-bytes"), pinned(f, "v2-tree"), pinned(f, "v2-postings")}
	for which := range files {
		f.Add(uint8(which), uint16(200), []byte{0xff}, uint16(900), []byte{1}, which%2 == 0)
	}
	path := filepath.Join(f.TempDir(), "index")
	f.Fuzz(
		func(t *testing.T, which uint8, at uint16, patch []byte, at2 uint16, patch2 []byte, verify bool) {
			file := slices.Clone(files[int(which)%len(files)])
			copy(file[int(at)%len(file):], patch)
			copy(file[int(at2)%len(file):], patch2)
			if verify {
				tryDamaged(t, path, file)
			} else {
				tryDamaged(t, path, file, nn.WithoutVerification())
			}
		},
	)
}
