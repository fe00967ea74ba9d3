package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// tinyNewsgroups has labels out of order and a last article without words. The
// first three articles are nearest to one another, and the third is in group 1.
func tinyNewsgroups(namesFile, names string) map[string]string {
	return map[string]string{
		"data50.csv": "1,1,9\n1,2,1\n2,1,9\n3,1,5\n3,2,4\n4,3,1\n5,3,2\n",
		"label.csv":  "2\n2\n1\n1\n1\n2\n",
		namesFile:    names,
	}
}

func TestEitherNameOfTheGroupsFileIsRead(t *testing.T) {
	for _, file := range []string{"group.csv", "groups.csv"} {
		dir := writeFiles(t, tinyNewsgroups(file, "one\ntwo\n"))
		s := newTestStudy(t, config{sizes: quickSizes, newsgroups: dir})
		assert.Equal(t, []string{"one", "two"}, s.News.Names)
		assert.NotContains(t, s.News.note(), "SYNTHETIC")

		r, err := s.reduceDimension(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []float64{2, 1, 0, 3}, r.Baseline.confusion.RawMatrix().Data)
		assert.Equal(t, asymmetry{From: "one", To: "two", There: 1, Back: 0}, r.Asymmetry)
	}
}

func TestNamesStayText(t *testing.T) {
	dir := writeFiles(t, tinyNewsgroups("group.csv", "![a](b)`<i>\nred\x1b[31m|$x$\n"))
	stdout, report := runProgram(t, config{
		out: t.TempDir(), sizes: quickSizes, newsgroups: dir, parts: []string{"similarity", "lsh"},
	})
	assert.Contains(t, report, "| `![a](b)'<i>` | `red\uFFFD[31m¦$x$` |")
	assert.NotContains(t, stdout+report, "\x1b")
}

func TestBadNewsgroupsNameTheCause(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"label.csv", "2\n2\n1\n", "data50.csv"},
		{"label.csv", "2\n2\n1\n1\n1\n7\n", "label.csv"},
		{"label.csv", "1\n1\n1\n1\n1\n1\n", "group"},
		{"data50.csv", "1,1,9\n2,x,1\n", "line 2"},
		{"data50.csv", "1,1,9\n2,1,-1\n", "negative"},
		{"groups.csv", "", "groups.csv"},
	} {
		files := tinyNewsgroups("groups.csv", "one\ntwo\n")
		files[c.file] = c.text
		settings := config{out: t.TempDir(), sizes: quickSizes, newsgroups: writeFiles(t, files)}
		err := run(t.Context(), settings, io.Discard)
		assert.ErrorContains(t, err, c.want, "%s: %q", c.file, c.text)
	}
	_, err := readNewsgroups(t.Context(), t.TempDir())
	assert.ErrorContains(t, err, "groups.csv or group.csv")
}

// numberedSongs has rows whose year is their position, from 0.
func numberedSongs(rows int) string {
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "%d,%d.5,%d\n", i, i%7, i*i%11)
	}
	return text.String()
}

func zipped(t *testing.T, text string) string {
	t.Helper()
	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	member, err := z.Create("YearPredictionMSD.txt")
	require.NoError(t, err)
	_, err = io.WriteString(member, text)
	require.NoError(t, err)
	require.NoError(t, z.Close())
	return archive.String()
}

func TestSongsAreSplit(t *testing.T) {
	layout := fileLayout{rows: 100, trainRows: 90}
	want := sizes{trainRows: 40, testRows: 5}
	for _, c := range []struct{ rows, short, train, testFirst, test int }{
		{100, 0, 40, 90, 5},
		{95, 0, 40, 90, 5},
		{94, 94, 40, 84, 5},
		{30, 30, 27, 27, 3},
		{4, 4, 3, 3, 1},
	} {
		text := numberedSongs(c.rows)
		dir := writeFiles(t, map[string]string{"songs.txt": text, "songs.zip": zipped(t, text)})
		for _, file := range []string{"songs.txt", "songs.zip"} {
			s, err := readSongs(t.Context(), filepath.Join(dir, file), layout, want, progress{})
			require.NoError(t, err)
			assert.Equal(t, []int{c.short, c.train, c.testFirst, c.test},
				[]int{s.ShortRows, s.Train.Rows(), int(s.Test.y[0]), s.Test.Rows()})
			assert.Equal(t, c.testFirst+1, s.TestFrom)
			assert.Equal(t, []float64{2.5, 4, 2}, s.Train.xy.RawRowView(2), "the year moves to the end")
		}
	}
}

// leverageOf returns the settings that run the leverage part on a file with the given text.
func leverageOf(t *testing.T, text string) config {
	t.Helper()
	path := filepath.Join(writeFiles(t, map[string]string{"songs.txt": text}), "songs.txt")
	return config{out: t.TempDir(), sizes: quickSizes, songs: path, parts: []string{"leverage"}}
}

func TestReportSaysThatAShortFileWasSplitInProportion(t *testing.T) {
	_, report := runProgram(t, leverageOf(t, numberedSongs(200)))
	assert.Contains(t, report, "179 training rows and 21 test rows")
	assert.Contains(t, report, "proportional split")
	assert.NotContains(t, report, "Synthetic")
}

func TestBadSongsNameTheFile(t *testing.T) {
	for _, text := range []string{
		"", numberedSongs(2), "2001\n2002\n2003\n",
		numberedSongs(20) + "2001,3\n", numberedSongs(20) + "2001,x,1\n",
	} {
		path := filepath.Join(writeFiles(t, map[string]string{"songs.txt": text}), "songs.txt")
		_, err := readSongs(t.Context(), path, uciLayout, handoutSizes, progress{})
		assert.ErrorContains(t, err, "songs.txt", "%q", text)
	}
}

func TestAnExactFitHasNoRelativeError(t *testing.T) {
	c := leverageOf(t, "0.3,0.1,0.2\n0.8,0.7,0.1\n1.2,0.3,0.9\n0.5,0.4,0.1\n1.3,0.6,0.7\n")
	assert.ErrorContains(t, run(t.Context(), c, io.Discard), "predicts the test rows exactly")
}
