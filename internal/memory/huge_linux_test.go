package memory

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// mappingsAfterMake fills a large buffer, and returns the system's list of our mappings.
func mappingsAfterMake(t *testing.T) string {
	t.Helper()
	buf := Make[byte](16 << 20)
	for i := range buf {
		buf[i] = 1
	}
	defer runtime.KeepAlive(buf)
	mappings, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	return string(mappings)
}

func TestMakeLeavesNoMarkOnTheHeap(t *testing.T) {
	// The runtime marks some metadata of its own, but only once the heap passes a gigabyte.
	require.Empty(t, regexp.MustCompile(`VmFlags:.* hg`).FindString(mappingsAfterMake(t)))
}

func TestMakeRespectsDisableTHP(t *testing.T) {
	const setting = "disablethp=1"
	if !hugeOnRequest() {
		t.Skip("the system decides on huge pages by itself")
	}
	if os.Getenv("GODEBUG") == setting {
		require.Empty(t, regexp.MustCompile(`AnonHugePages: +[1-9].*`).FindString(mappingsAfterMake(t)))
		return
	}
	// The runtime reads the setting when it starts.
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	again.Env = append(os.Environ(), "GODEBUG="+setting)
	out, err := again.CombinedOutput()
	require.NoError(t, err, "%s", out)
}
