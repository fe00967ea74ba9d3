package main

import (
	"image/png"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/examples/internal/chart"
)

var quickSizes = sizes{
	articles: 60, words: 1000,
	trainRows: 2500, testRows: 200, features: 6,
	trials: 2, plantedPoints: 64,
}

func newTestStudy(t *testing.T, c config) *study {
	t.Helper()
	chosen, err := choose(c.parts)
	require.NoError(t, err)
	s, err := newStudy(t.Context(), c, chosen)
	require.NoError(t, err)
	return s
}

// runProgram returns what a run prints and its report.
func runProgram(t *testing.T, c config) (stdout, report string) {
	t.Helper()
	var printed strings.Builder
	require.NoError(t, run(t.Context(), c, &printed))
	text, err := os.ReadFile(filepath.Join(c.out, "report.md"))
	require.NoError(t, err)
	return printed.String(), string(text)
}

func TestRunWritesEveryFigureAndAnswer(t *testing.T) {
	out := filepath.Join(t.TempDir(), "new", "folder")
	stdout, report := runProgram(t, config{out: out, sizes: quickSizes})

	var linked []string
	images := regexp.MustCompile(`!\[.+\]\((.+\.png)\)`)
	for _, link := range images.FindAllStringSubmatch(report, -1) {
		path := filepath.Join(out, link[1])
		linked = append(linked, path)
		assert.NoError(t, readFile(path, func(r io.Reader) error {
			_, err := png.DecodeConfig(r)
			return err
		}))
	}
	written, err := filepath.Glob(filepath.Join(out, "*.png"))
	require.NoError(t, err)
	assert.Len(t, written, 17)
	assert.ElementsMatch(t, written, linked)

	assert.Equal(t, len(parts), strings.Count(report, "\nCode: "))
	sources := regexp.MustCompile("`([a-z/_]+(\\.go|/))`")
	for _, source := range sources.FindAllStringSubmatch(report, -1) {
		_, err := os.Stat(filepath.Join("..", "..", source[1]))
		assert.NoError(t, err)
	}

	const questions = "1(a) 1(b) 1(c) 2(a) 2(b) 2(c) 2(d) 2(e) 3(a) 3(b) 3(c) 3(d) 3(e) 3(f) 3(g)"
	for question := range strings.FieldsSeq(questions) {
		assert.Contains(t, report, "### "+question)
	}
	assert.Equal(t, 2, strings.Count(report, "**Synthetic**"))
	assert.Contains(t, report, "give 5,698 far candidates on average, against 5√n = 5,000")
	assert.Contains(t, report, "| 2 | 0.492 | 210.03 | 4,463 | 211 | 4,606 |")
	assert.Contains(t, report, "gives\n7.2 there")
	assert.NotRegexp(t, `NaN|Inf\b|%!|<no value>`, report+stdout)
	assert.NotRegexp(t, "[\r\x1b]", stdout)
}

func TestSyntheticFiguresSaySo(t *testing.T) {
	s := newTestStudy(t, config{sizes: quickSizes})
	for _, p := range parts {
		res, err := p.run(s, t.Context())
		require.NoError(t, err)
		require.NotEmpty(t, res.figures())
		for _, f := range res.figures() {
			assert.Contains(t, f.Note, "SYNTHETIC", f.file)
			if heat, ok := f.Body.(chart.HeatMap); ok {
				assert.NotEmpty(t, heat.Scale.Label, f.file)
			}
		}
	}
}

func TestSyntheticDataIsSeededAndOfTheHandoutsSize(t *testing.T) {
	news, err := syntheticNewsgroups(handoutSizes)
	require.NoError(t, err)
	assert.Equal(t, []int{1000, 20, 61_067}, []int{news.Articles(), len(news.Names), news.Words()})
	assert.InEpsilon(t, 130_000, news.Entries(), 0.25)

	a, b := syntheticSongs(quickSizes), syntheticSongs(quickSizes)
	assert.Equal(t, []int{2500, 200, 6}, []int{a.Train.Rows(), a.Test.Rows(), a.Train.Features()})
	assert.True(t, mat.Equal(a.Train.xy, b.Train.xy))
}

func TestPartsAreChosenByName(t *testing.T) {
	// Only the leverage part reads the songs.
	c := config{out: t.TempDir(), sizes: quickSizes, songs: "missing.txt"}
	c.parts = []string{"similarity", "similarity"}
	stdout, report := runProgram(t, c)
	assert.Contains(t, stdout, "and 3 figures")
	assert.Equal(t, 1, strings.Count(report, "## Part"))

	c.parts = []string{"leverage", "similarity"}
	assert.ErrorIs(t, run(t.Context(), c, io.Discard), os.ErrNotExist)
	c.parts = []string{"lsh", "-out"}
	assert.ErrorContains(t, run(t.Context(), c, io.Discard), `"-out" is not a part`)
}

func TestProgressNeedsATerminal(t *testing.T) {
	var screen strings.Builder
	for _, p := range []progress{{}, {&screen}} {
		var seen []int
		for i := range p.steps("counting", 3) {
			seen = append(seen, i)
		}
		assert.Equal(t, []int{0, 1, 2}, seen)
	}
	assert.Contains(t, screen.String(), "counting")
	assert.NotContains(t, screen.String(), "\n", "the bar leaves no line behind")
}
