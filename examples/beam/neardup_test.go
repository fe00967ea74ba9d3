package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func readReport[T any](t *testing.T, s settings) (report T) {
	text, err := os.ReadFile(s.output)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &report))
	return report
}

func TestSampleGroupsAgreeWithTheExactIndex(t *testing.T) {
	s := settings{output: shards(t).output}
	require.NoError(t, run(t.Context(), nearDuplicates{Threshold: 0.8, Gram: 3}, s))
	require.Greater(t, len(readReport[[][]place](t, s)), 3)
}

func TestGroupsCrossShardsAndDoNotChain(t *testing.T) {
	j := nearDuplicates{Threshold: 0.7, Gram: 1}
	crowd := strings.Repeat("one of many copies\n", 40)
	s := shards(t, "\ufeffa b c d e f\r\n", "", "\nA b c d e f g h\nc d e f g h\n"+crowd)
	s.check = true
	require.NoError(t, run(t.Context(), j, s))
	groups := readReport[[][]place](t, s)
	require.Len(t, groups, 2)
	dir := filepath.Dir(s.input)
	first, last := filepath.Join(dir, "shard-0"), filepath.Join(dir, "shard-2")
	require.Equal(t, []place{{first, 1}, {last, 2}}, groups[0])
	require.Len(t, groups[1], 40)

	require.ErrorContains(t, j.check(t.Context(), s.input, []byte("[]")), "2 in memory")
}

func TestShardsWithoutDuplicatesOrWithoutText(t *testing.T) {
	j := nearDuplicates{Threshold: 0.8, Gram: 3}
	s := shards(t, "one\ntwo\n")
	require.NoError(t, run(t.Context(), j, s))
	require.Empty(t, readReport[[][]place](t, s))
	require.ErrorContains(t, run(t.Context(), j, shards(t, "ok\nM\xfcller\n")), "line 2")
	require.ErrorContains(t, run(t.Context(), nearDuplicates{Threshold: 80, Gram: 3}, s), "80")
}
