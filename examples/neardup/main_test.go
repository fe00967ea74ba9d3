package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// neardup runs the program with the flags on files that hold the texts.
func neardup(t *testing.T, flags string, texts ...string) (stdout string, err error) {
	args := strings.Fields(flags)
	for _, text := range texts {
		path := filepath.Join(t.TempDir(), "lines.txt")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		args = append(args, path)
	}
	var out strings.Builder
	err = run(t.Context(), args, &out, io.Discard)
	return out.String(), err
}

func TestGroupsKeepTheFilesLineNumbers(t *testing.T) {
	const text = "Apple, Inc.\n\nCafé Zoë\nGlobex\napple inc\nCAFE  ZOE"
	const groups = "1: Apple, Inc.\n5: apple inc\n\n3: Café Zoë\n6: CAFE  ZOE\n\n"
	for flags, measure := range map[string]string{
		"":                       "cosine",
		"-measure jaccard":       "character 3-gram Jaccard",
		"-method minhash":        "character 3-gram Jaccard",
		"-method minhash -words": "word 3-gram Jaccard",
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			out, err := neardup(t, flags, "\ufeff"+strings.ReplaceAll(text, "\n", end))
			require.NoError(t, err)
			want := groups + "Groups at " + measure + " 0.8 or more: 2, holding 4 of 5 lines.\n"
			assert.Equal(t, want, out)
		}
	}
}

func TestLinesMayEndAtTheEdgeOfABlock(t *testing.T) {
	for _, length := range []int{blockBytes - 2, blockBytes - 1, blockBytes, 3 * blockBytes} {
		long := strings.Repeat("x", length)
		path := filepath.Join(t.TempDir(), "lines.txt")
		require.NoError(t, os.WriteFile(path, []byte(long+"\r\nb\r\rc\r"), 0o600))
		lines, err := readLines(path)
		require.NoError(t, err)
		assert.True(t, slices.Equal([]line{{1, long}, {2, "b"}, {4, "c"}}, lines))
	}
}

func TestGroupsChainOnlyWhenAsked(t *testing.T) {
	const text = "a b c d e f\na b c d e f g h\nc d e f g h\n"
	for _, flags := range []string{"-threshold 0.7", "-threshold 0.6 -method minhash"} {
		out, err := neardup(t, "-words -gram 1 "+flags, text)
		require.NoError(t, err)
		assert.Contains(t, out, ": 1, holding 2 of 3")
		out, err = neardup(t, "-words -gram 1 -chain "+flags, text)
		require.NoError(t, err)
		assert.Contains(t, out, ": 1, holding 3 of 3")
	}
}

// Every text starts with the same 100 words and has 50 of its own, so any two have a Jaccard
// similarity of 0.5 and many share a band. One text is also copied hundreds of times.
func TestMinHashFindsCopiesBehindASharedHeader(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	words := func(n int) string { return distinctWords(rng, n) }
	header := words(100)
	var texts []string
	want := map[int][]string{} // the line numbers of each group, by its first row
	for row := range 3000 {
		if row < 1000 || row%2 == 0 {
			texts = append(texts, header+words(50))
			continue
		}
		original := rng.IntN(1000) * rng.IntN(2)
		texts = append(texts, texts[original]+words(2))
		if want[original] == nil {
			want[original] = []string{strconv.Itoa(original + 1)}
		}
		want[original] = append(want[original], strconv.Itoa(row+1))
	}

	out, err := neardup(t, "-csv -method minhash", strings.Join(texts, "\n"))
	require.NoError(t, err)
	records, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	require.NoError(t, err)
	got := map[int][]string{}
	first := 0
	for k, record := range records[1:] {
		number, err := strconv.Atoi(record[1])
		require.NoError(t, err)
		require.Equal(t, strings.TrimSpace(texts[number-1]), record[2])
		if record[0] != records[k][0] {
			first = number - 1
		}
		got[first] = append(got[first], record[1])
	}
	assert.Equal(t, want, got)
}

// Each pair shares 130 words with all the others and 6 of its own, for a similarity of 134/166.
// Its own words decide a band so seldom that bands alone find two pairs in three.
func TestMinHashKeepsItsRecallInBoilerplate(t *testing.T) {
	const pairs = 1000
	rng := rand.New(rand.NewPCG(1, 2))
	header := distinctWords(rng, 130)
	var first, second strings.Builder
	for range pairs {
		shared := header + distinctWords(rng, 6)
		first.WriteString(shared + distinctWords(rng, 16) + "\n")
		second.WriteString(shared + distinctWords(rng, 16) + "\n")
	}
	for _, flags := range []string{"-method minhash", "-method minhash -chain"} {
		out, err := neardup(t, flags, first.String()+second.String())
		require.NoError(t, err)
		assert.GreaterOrEqual(t, float64(strings.Count(out, "\n\n")), recall*pairs, flags)
	}
}

// distinctWords returns a text of n words that no other call's text has.
func distinctWords(rng *rand.Rand, n int) string {
	var text strings.Builder
	for range n {
		fmt.Fprintf(&text, "%x ", rng.Uint64())
	}
	return text.String()
}

// A crowd of copies has joined an earlier line, with 80 of 100 words. Two later lines have one
// more word each. They match only each other, and often share all their bands with the crowd.
func TestACrowdOfMembersHidesNoGroup(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for range 50 {
		first := distinctWords(rng, 80)
		copied := first + distinctWords(rng, 20)
		lines = append(lines, first)
		lines = append(lines, slices.Repeat([]string{copied}, 20)...)
		lines = append(lines, copied+distinctWords(rng, 1), copied+distinctWords(rng, 1))
	}
	out, err := neardup(t, "-method minhash -gram 1", strings.Join(lines, "\n"))
	require.NoError(t, err)
	assert.Contains(t, out, ": 100, holding 1150 of 1150")
}

// A line's one word of its own seldom decides a band, and distinct lines fill the buckets.
func TestBoilerplateHidesNoIdenticalLines(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	header := distinctWords(rng, 200)
	var text strings.Builder
	for range 200 {
		text.WriteString(header + distinctWords(rng, 1) + "\n")
	}
	out, err := neardup(t, "-method minhash -threshold 1", text.String()+text.String())
	require.NoError(t, err)
	assert.Contains(t, out, ": 200, holding 400 of 400")
}

func TestSizeDecidesTheMethodButNotTheMeasure(t *testing.T) {
	for _, c := range []struct {
		documents       bool
		bytes           int64
		measure, method string
	}{
		{false, 100, "cosine", auto},
		{false, 100 << 20, "cosine", auto},
		{true, 1000, "word 3-gram Jaccard", auto},
		{true, 100 << 20, "word 3-gram Jaccard", minHash},
	} {
		flags, err := parseFlags([]string{"file"}, io.Discard)
		require.NoError(t, err)
		require.NoError(t, flags.chooseMethod(c.documents, c.bytes))
		assert.Equal(t, c.measure, flags.measureName())
		assert.Equal(t, c.method, flags.method)
	}
	flags, err := parseFlags([]string{"file"}, io.Discard)
	require.NoError(t, err)
	assert.ErrorContains(t, flags.chooseMethod(false, 1<<30), "-measure jaccard")
}

// Of 40 word 3-grams, the second line changes one and the third five: 39/41 and 35/45.
func TestBothMethodsScoreDocumentsAlike(t *testing.T) {
	var words []string
	for k := range 42 {
		words = append(words, fmt.Sprint("word", k))
	}
	text := strings.Join(words, " ") + "\n" +
		strings.Join(words[:41], " ") + " a\n" +
		strings.Join(words[:37], " ") + " a b c d e\n"
	for _, method := range []string{auto, exact, minHash} {
		for threshold, want := range map[string]string{"0.78": "2 of 3", "0.77": "3 of 3"} {
			out, err := neardup(t, "-method "+method+" -threshold "+threshold, text)
			require.NoError(t, err)
			assert.Contains(t, out, "word 3-gram Jaccard "+threshold+" or more: 1, holding "+want)
		}
	}
}

func TestMatchesListEveryLine(t *testing.T) {
	out, err := neardup(t, "-words", "acme ltd\n???\nInitech\n", "Globex\nAcme Ltd.\n???\n")
	require.NoError(t, err)
	assert.Equal(t, "1: acme ltd\n    1.00  2: Acme Ltd.\n2: ???\n    1.00  3: ???\n"+
		"3: Initech\n    no match\n\nLines matched at cosine 0.3 or more: 2 of 3.\n", out)
}

func TestTextStaysText(t *testing.T) {
	const formula = "=SUM(A1,\x1b[2J)\n"
	const cell = `"'=SUM(A1,\x1b[2J)"`
	out, err := neardup(t, "-csv -threshold 1", formula+formula)
	require.NoError(t, err)
	assert.Equal(t, "group,line,text\n1,1,"+cell+"\n1,2,"+cell+"\n", out)
	out, err = neardup(t, "-csv", "+ab\n@x\n", "+ab\n")
	require.NoError(t, err)
	assert.Equal(t, "line,text,match_line,match_text,cosine\n1,'+ab,1,'+ab,1.0000\n2,'@x,,,\n", out)
}

func TestEmptyFilesAndBadInput(t *testing.T) {
	out, err := neardup(t, "", "one\n", "")
	require.NoError(t, err)
	assert.Contains(t, out, "0 of 1")
	for _, flags := range []string{"-method exact", "-method minhash"} {
		out, err = neardup(t, flags, "")
		require.NoError(t, err)
		assert.Contains(t, out, "0 of 0")

		// The bad line lies past the start that readSample reads.
		_, err = neardup(t, flags, strings.Repeat("fine\n", 60_000)+"M\xfcller\n")
		assert.ErrorContains(t, err, "line 60001 is not UTF-8")
	}

	for flags, want := range map[string]string{
		"-threshold 80": "at most 1",
		"-k 0":          "at least 1",
		"-gram 33":      "1 to 32",
		"-measure dice": "auto, cosine or jaccard",
		"-method fast":  "auto, exact or minhash",
	} {
		_, err = neardup(t, flags, "")
		assert.ErrorContains(t, err, want)
	}
	_, err = neardup(t, "-method minhash", "", "")
	assert.ErrorContains(t, err, "takes one file")
	_, err = neardup(t, "")
	assert.ErrorContains(t, err, "one file or two")
	err = run(t.Context(), []string{"names.txt", "-csv"}, io.Discard, io.Discard)
	assert.ErrorContains(t, err, "after any flags")
}
