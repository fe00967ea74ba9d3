package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/internal/testkit"
)

func writeTable(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// regress runs the program, and returns what it prints with each run of spaces as one.
func regress(t *testing.T, args ...string) (string, error) {
	t.Helper()
	plot := filepath.Join(t.TempDir(), "new", "plot.png")
	c, err := parseFlags(append([]string{"-plot", plot}, args...), io.Discard)
	if err != nil {
		return "", err
	}
	var stdout strings.Builder
	if err := run(t.Context(), c, &stdout); err != nil {
		return "", err
	}
	assert.FileExists(t, plot)
	assert.NotRegexp(t, "NaN|\x1b", stdout.String())
	return strings.Join(strings.Fields(stdout.String()), " "), nil
}

// line has the fit −0.2 + 1.3x, with the residuals 0.2, −0.1, −0.4 and 0.3.
const line = "x,y\n0,0\n1,1\n2,2\n3,4\n"

func TestFitOfALine(t *testing.T) {
	out, err := regress(t, "-top", "2", writeTable(t, line))
	require.NoError(t, err)
	assert.Contains(t, out, "R²: 0.9657")
	assert.Contains(t, out, "F 56.33, p 0.017; with HC3 errors, F 12.66, p 0.071") // t²
	assert.Contains(t, out, "(intercept) -0.2 0.324 -0.617 0.5141 -0.389 0.73")
	assert.Contains(t, out, "x 1.3 0.1732 7.51 0.3653 3.56 0.071")
	assert.Regexp(t, `Cook's distance 5 4 0.3 0.7 \S+ 2.333 2 0 0.2 0.7 0.8944 1.037 Wrote`, out)
}

func TestPlotHasEveryRowAndLabelsTheTop(t *testing.T) {
	c, err := parseFlags([]string{writeTable(t, "x,y\n0,0\n1,2\n2,1\n3,3\n9,4\n")}, io.Discard)
	require.NoError(t, err)
	r, err := fit(t.Context(), c)
	require.NoError(t, err)
	series := r.figure(r.mostInfluential(1)).Body.(chart.Panels)[2].Series
	assert.Len(t, series[0].Points, 5)
	top := series[len(series)-1].Points
	require.Len(t, top, 1)
	assert.Equal(t, "6", top[0].Label)
	assert.InDelta(t, 1.0/5+36.0/50, top[0].Y, 1e-12)
	assert.Negative(t, top[0].X)
}

func TestOddTablesAreFitted(t *testing.T) {
	for _, c := range []struct{ flags, table, want string }{
		{"-no-intercept", "1,1,2\n2,2,4\n3,3,6\n", "1 1 undetermined - - - - 2 1 undetermined"},
		{"-no-intercept", "x,y\n0,1\n1,2\n2,3\n3,7\n", "R² about zero"},
		{"", "x,y\n1,3\n2,5\n3,7\n4,9\n", "R²: 1.0000"},
		{"", "x,y\n1,0.1\n2,0.1\n3,0.1\n", "the target does not vary"},
		{"", "x,y\n1,2\n", "on 0 degrees of freedom"},
		{"", "a,b,c,y\n1,2,3,4\n2,1,5,3\n", "Rank: 2 of 4 terms"},
		{"-no-intercept", "x,y\n0,1\n0,2\n0,4\n", "Rank: 0 of 1"},
		{"-categorical g", "g,y\na,1\na,2\na,4\nb\x1b[2J,9\n", "distance 5 9 0 1 - -"},
		{"-categorical g", "g,y\na,1\na,2\na,4\nb,9\n", "no HC3 error if it rests on a row"},
		{"-categorical g -no-intercept", "g,y\na,1\na,2\nb,4\nb,9\n", "g = a is held at 0"},
		{"-target x -columns y", "x;note;y\r\n0,0;a;0\r\n1,5;b;1\r\n3,0;c;2\r\n", "y 1.5"},
		{"-decimal , -delimiter ;", "x;y\n1,000;2\n2,000;4\n3,000;6\n", "x 2 "},
		{`-skip 1 -header -delimiter \t`, "7\n10\t20\n1\t2\n2\t4\n3\t7\n",
			"column 20 of table.csv Rows: 3"},
	} {
		out, err := regress(t, append(strings.Fields(c.flags), writeTable(t, c.table))...)
		require.NoError(t, err, c.table)
		assert.Contains(t, out, c.want)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	for _, c := range []struct{ flags, table, want string }{
		{"", "x,y\n1,2\n,3\n2,5\n", "-drop-blanks"},
		{"", "x,g,y\n1,a,2\n2,b,3\n", "-categorical"},
		{"", "x;y\n1,234;2\n2,345;4\n", "-decimal"},
		{"-target z", line, `"z"`},
		{"-drop-blanks", "x,y\n1,\n,2\n", "nothing to fit"},
		{"", "y\n1\n2\n", "nothing to fit"},
		{"-top -1", line, "negative"},
		{"-plot table.csv", line, ".png"},
		{"-save table.csv", line, ".model"},
		{"-delimiter ab", line, "not one character"},
		{"other.csv", line, "one file"},
	} {
		_, err := regress(t, append(strings.Fields(c.flags), writeTable(t, c.table))...)
		require.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), "With", "it names flags, not the library's options")
	}
}

func TestASavedModelPredictsAnotherFile(t *testing.T) {
	model := filepath.Join(t.TempDir(), "line.model")
	old := writeTable(t, "x,unused,y\n0,0,0\n1,0,1\n2,0,2\n3,0,4\n")
	_, err := regress(t, "-save", model, old)
	require.NoError(t, err)
	c, err := parseFlags([]string{"-apply", model, writeTable(t, "unused,x\n0,4\n1,4\n")}, io.Discard)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, run(t.Context(), c, &out))
	// The interval is 5 ± 4.3027·√(0.15·(1 + 1/4 + 2.5²/5)).
	assert.Regexp(t, `^line,prediction,low,high,note\n2,5,2\.365\d+,7\.634\d+,\n3,,,,undetermined\n$`,
		out.String())
}

func TestAWeightedModelSaysWhyARowHasNoInterval(t *testing.T) {
	model := filepath.Join(t.TempDir(), "line.model")
	old := writeTable(t, "x,w,y\n0,9,0\n1,9,1\n2,9,2\n3,9,4\n")
	_, err := regress(t, "-weights", "w", "-save", model, old)
	require.NoError(t, err)
	for table, want := range map[string]string{
		"x,w\n4,9\n": "2,5,2.365", "x\n4\n": "2,5,,,an interval needs the row's weight",
	} {
		var out strings.Builder
		require.NoError(t, run(t.Context(), config{apply: model, file: writeTable(t, table)}, &out))
		assert.Contains(t, out.String(), want)
	}
}

// The coefficients and distances are NumPy's, and the robust errors statsmodels'.
func TestRealTables(t *testing.T) {
	for _, c := range []struct {
		flags, file string
		want        []string
	}{
		{"-target median_house_value -categorical ocean_proximity -drop-blanks", "housing.csv",
			[]string{"Rows: 20433, after dropping 207", "median_income 39259.6 338 116",
				"-35.3 5.196 -7.31", "distance 12596 134400 779052 0.128 12.2 1.667"}},
		{"-target y", "CASP.csv", []string{"Rank: 10 of 10", "F3 18.0339 1.065 16.9",
			"distance 23638 8.674 14.5598 0.05858 2.895 0.05215"}},
		{"", "keggdirected.csv.gz",
			[]string{"Rank: 20 of 21", "undetermined", "distance 23110 3.1502 0 1 - -"}},
		{"", "keggundirected.csv.gz", []string{"Rank: 26 of 28", "10 0 undetermined"}},
	} {
		path := testkit.DataPath(t, "regression", c.file)
		out, err := regress(t, append(strings.Fields(c.flags), path)...)
		require.NoError(t, err)
		for _, want := range c.want {
			assert.Contains(t, out, want)
		}
	}
}
