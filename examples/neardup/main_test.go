package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// neardup runs the program with the flags on files that hold the texts.
func neardup(t *testing.T, flags string, texts ...string) (stdout, stderr string, err error) {
	args := strings.Fields(flags)
	for _, text := range texts {
		path := filepath.Join(t.TempDir(), "lines.txt")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		args = append(args, path)
	}
	var out, errs strings.Builder
	err = run(t.Context(), args, &out, &errs)
	return out.String(), errs.String(), err
}

func TestGroupsKeepTheFilesLineNumbers(t *testing.T) {
	const text = "Northwind Traders Limited\n\nCafé Zoë\nGlobex\nnorthwind traders limited.\nCAFE  ZOE"
	const want = "1: Northwind Traders Limited\n5: northwind traders limited.\n\n3: Café Zoë\n6: CAFE  ZOE\n\n" +
		"Groups at cosine 0.8 or more: 2, holding 4 of 5 lines.\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		out, _, err := neardup(t, "", "\ufeff"+strings.ReplaceAll(text, "\n", end))
		require.NoError(t, err)
		assert.Equal(t, want, out)
	}
}

func TestMatchesListEveryLine(t *testing.T) {
	out, warnings, err := neardup(t, "-words", "acme ltd\n???\nInitech\n", "Globex\nAcme Ltd.\n")
	require.NoError(t, err)
	assert.Equal(t, "1: acme ltd\n    1.00  2: Acme Ltd.\n2: ???\n    no match\n3: Initech\n    no match\n\n"+
		"Lines matched at cosine 0.3 or more: 1 of 3.\n", out)
	assert.Empty(t, warnings)
}

func TestTextStaysText(t *testing.T) {
	const line = "=SUM(A1,\x1b[2J)\n"
	out, _, err := neardup(t, "-csv -threshold 1", line+line)
	require.NoError(t, err)
	assert.Equal(t, "group,line,text\n1,1,\"'=SUM(A1,\\x1b[2J)\"\n1,2,\"'=SUM(A1,\\x1b[2J)\"\n", out)
	out, _, err = neardup(t, "-csv", "+ab\n@x\n", "+ab\n")
	require.NoError(t, err)
	assert.Equal(t, "line,text,match_line,match_text,cosine\n1,'+ab,1,'+ab,1.0000\n2,'@x,,,\n", out)
}

func TestEmptyFilesAndBadInput(t *testing.T) {
	out, _, err := neardup(t, "", "one\n", "")
	require.NoError(t, err)
	assert.Contains(t, out, "0 of 1")
	out, _, err = neardup(t, "", "")
	require.NoError(t, err)
	assert.Contains(t, out, "0 of 0")

	_, _, err = neardup(t, "", "ok\nM\xfcller\n")
	assert.ErrorContains(t, err, "line 2 is not UTF-8")
	_, _, err = neardup(t, "-threshold 80", "")
	assert.ErrorContains(t, err, "at most 1")
	_, _, err = neardup(t, "")
	assert.ErrorContains(t, err, "one file or two")
	assert.ErrorContains(t, run(t.Context(), []string{"names.txt", "-csv"}, io.Discard, io.Discard), "after any flags")
}
