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

// shards writes each text to a file, and returns a job that reads them.
func shards(t *testing.T, texts ...string) job {
	dir := t.TempDir()
	for i, text := range texts {
		require.NoError(t, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)+".csv"), []byte(text), 0o600))
	}
	return job{input: filepath.Join(dir, "*.csv"), target: "y", output: filepath.Join(dir, "report.json"), top: 2}
}

func TestSamplesAgreeWithTheFitInMemory(t *testing.T) {
	require.NoError(t, run(t.Context(), job{target: "y", top: 20, output: shards(t).output}, false))
}

func TestWorkedExampleAndItsCheck(t *testing.T) {
	j := shards(t, "x,y\n0,0\n1,1\n", "x,y\n", "y;x\r\n2;2\r\n\r\n4;3\r\n")
	require.NoError(t, run(t.Context(), j, true))
	text, err := os.ReadFile(j.output)
	require.NoError(t, err)
	var got report
	require.NoError(t, json.Unmarshal(text, &got))
	require.InDelta(t, -0.2, got.Intercept, 1e-14)
	require.InDelta(t, 1.3, got.Coefficients[0].Value, 1e-14)
	require.ElementsMatch(t, []int{2, 4}, []int{got.Highest[0].Line, got.Highest[1].Line})
	require.InDelta(t, 0.7, got.Highest[1].Leverage, 1e-14)

	got.Coefficients[0].Value += 1e-6
	got.Highest[0].Line = 3
	got.Highest[0].File = filepath.Join(filepath.Dir(j.input), "0.csv")
	text, err = json.Marshal(got)
	require.NoError(t, err)
	err = j.check(t.Context(), text)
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
		require.ErrorContains(t, run(t.Context(), shards(t, texts...), false), want)
	}
}
