package main

import (
	"encoding/json"
	"fmt"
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

// The last two lines match only each other, and nearly all their keys are the crowd's.
func TestACrowdOfCopiesHidesNoGroup(t *testing.T) {
	var text strings.Builder
	for family := range 10 {
		words := make([]string, 500)
		for k := range words {
			words[k] = fmt.Sprint("f", family, "w", k)
		}
		copied := strings.Join(words, " ")
		text.WriteString(strings.Join(words[:400], " ") + "\n")
		text.WriteString(strings.Repeat(copied+"\n", 17))
		text.WriteString(copied + " one\n" + copied + " two\n")
	}
	s := shards(t, text.String())
	require.NoError(t, run(t.Context(), nearDuplicates{Threshold: 0.8, Gram: 1}, s))
	require.Len(t, readReport[[][]place](t, s), 20)
}

// Lines have 78 words in common with all, 2 with one other, and 10 alone: a pair is at 80/100.
func TestBoilerplateHidesNoPair(t *testing.T) {
	const pairs = 100
	var text strings.Builder
	words := func(owner string, n int) {
		for k := range n {
			fmt.Fprint(&text, owner, "w", k, " ")
		}
	}
	for line := range 2 * pairs {
		words("all", 78)
		words(fmt.Sprint("pair", line%pairs), 2)
		words(fmt.Sprint("line", line), 10)
		text.WriteString("\n")
	}
	s := shards(t, text.String())
	require.NoError(t, run(t.Context(), nearDuplicates{Threshold: 0.8, Gram: 1}, s))
	require.Len(t, readReport[[][]place](t, s), pairs)
}

func TestShardsWithoutDuplicatesOrWithoutText(t *testing.T) {
	j := nearDuplicates{Threshold: 0.8, Gram: 3}
	s := shards(t, "one\ntwo\n")
	require.NoError(t, run(t.Context(), j, s))
	require.Empty(t, readReport[[][]place](t, s))
	require.ErrorContains(t, run(t.Context(), j, shards(t, "ok\nM\xfcller\n")), "line 2")
	require.ErrorContains(t, run(t.Context(), nearDuplicates{Threshold: 80, Gram: 3}, s), "80")
}
