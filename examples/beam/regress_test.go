package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	log.LogLevel = "warn"
	beam.Init()
	os.Exit(m.Run())
}

// shards writes each text to a file, and returns settings that read them.
func shards(t *testing.T, texts ...string) settings {
	dir := t.TempDir()
	for i, text := range texts {
		name := filepath.Join(dir, "shard-"+strconv.Itoa(i))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	return settings{input: filepath.Join(dir, "shard-*"), output: filepath.Join(dir, "report.json")}
}

func TestSamplesAgreeWithTheFitInMemory(t *testing.T) {
	s := settings{output: shards(t).output}
	require.NoError(t, run(t.Context(), regression{target: "y", top: 20}, s))
}

func TestWorkedExampleAndItsCheck(t *testing.T) {
	j := regression{target: "y", top: 2}
	s := shards(t, "x,y\n0,0\n1,1\n", "x,y\n", "y;x\r\n2;2\r\n\r\n4;3\r\n")
	s.check = true
	require.NoError(t, run(t.Context(), j, s))
	got := readReport[report](t, s)
	require.InDelta(t, -0.2, got.Intercept, 1e-14)
	require.InDelta(t, 1.3, got.Coefficients[0].Value, 1e-14)
	require.ElementsMatch(t, []int{2, 4}, []int{got.Highest[0].Line, got.Highest[1].Line})
	require.InDelta(t, 0.7, got.Highest[1].Leverage, 1e-14)

	got.Coefficients[0].Value += 1e-6
	got.Highest[0].Line = 3
	got.Highest[0].File = filepath.Join(filepath.Dir(s.input), "shard-0")
	text, err := json.Marshal(got)
	require.NoError(t, err)
	err = j.check(t.Context(), s.input, text)
	require.ErrorContains(t, err, "the coefficient of")
	require.ErrorContains(t, err, "the leverage of")
}

func TestBadShardsFailWithTheirCause(t *testing.T) {
	for want, texts := range map[string][]string{
		"different columns": {"a,b,y\n1,2,3\n", "b,a,y\n1,2,3\n"},
		"line 3":            {"a,y\n1,2\n3,\n"},
		"only column":       {"y\n1\n2\n"},
		"no files matching": {},
		"no rows":           {"a,y\n"},
	} {
		err := run(t.Context(), regression{target: "y", top: 2}, shards(t, texts...))
		require.ErrorContains(t, err, want)
	}
}
