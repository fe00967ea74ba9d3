// Command bleve times nn.KeywordIndex beside bleve, building and searching for the best ten, and
// prints the ratios. It is a module of its own to keep bleve out of the library's go.mod. Its
// inputs are two that compare.py makes and keeps in its cache.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/analyzer/custom"
	"github.com/blevesearch/bleve/v2/analysis/token/lowercase"
	"github.com/blevesearch/bleve/v2/analysis/tokenizer/whitespace"
	"github.com/blevesearch/bleve/v2/index/scorch"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/nn"
)

var (
	ctx = context.Background()
	rng = rand.New(rand.NewPCG(1, 1))
)

func main() {
	cache := filepath.Join(must(os.UserCacheDir()), "highdim-compare")
	fmt.Printf("%-36s %10s %10s %8s\n", "case", "highdim", "bleve", "ratio")
	compareOn("articles", textsFromCounts(filepath.Join(cache, "news-full.npz")))
	compareOn("short texts", plainLines(filepath.Join(cache, "short-texts.txt")))
}

// compare prints one row.
func compare(name string, ours, theirs func()) {
	a, b := best(ours), best(theirs)
	const unit = 10 * time.Microsecond
	fmt.Printf("%-36s %10v %10v %7.1f×\n", name, a.Round(unit), b.Round(unit), float64(b)/float64(a))
}

// best returns the least time of work, over runs that take about half a second in all.
func best(work func()) time.Duration {
	least := time.Hour
	for begin := time.Now(); time.Since(begin) < 500*time.Millisecond; {
		start := time.Now()
		work()
		least = min(least, time.Since(start))
	}
	return least
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// textsFromCounts writes out each row of word counts, with a made-up word for each column.
func textsFromCounts(path string) []string {
	file := must(os.Open(path))
	defer func() { check(file.Close()) }()
	counts := must(dataset.ReadNPZ(ctx, file))
	rows, _ := counts.Dims()
	texts := make([]string, rows)
	for i := range texts {
		var words []string
		counts.DoRowNonZero(i, func(_, j int, count float64) {
			for range int(count) {
				words = append(words, "wo"+strconv.FormatInt(int64(j), 36))
			}
		})
		rng.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		texts[i] = strings.Join(words, " ")
	}
	return texts
}

// plainLines returns a file's lines as ASCII words between spaces, which both sides cut alike.
func plainLines(path string) (texts []string) {
	other := regexp.MustCompile(`[^A-Za-z0-9]+`)
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		texts = append(texts, other.ReplaceAllString(line, " "))
	}
	return texts
}

// compareOn prints the rows for one corpus: the build, and queries of three lengths.
func compareOn(corpus string, texts []string) {
	var ours *nn.KeywordIndex
	var theirs bleve.Index
	compare(corpus+", build",
		func() { ours = must(nn.NewKeywordIndex(ctx, texts)) },
		func() { theirs = bleveIndex(texts) })
	defer func() { check(theirs.Close()) }()

	for _, words := range []int{1, 3, 12} {
		queries := sampleQueries(texts, 100, words)

		// bleve's scores are a variant of the formula, so the check is that both sides match
		// the same number of documents.
		for _, query := range queries {
			matches := len(must(ours.Search(ctx, query, nn.All)))
			if bleveSearch(theirs, query).Total != uint64(matches) {
				log.Fatalf("%s: the two sides match different documents for %q", corpus, query)
			}
		}
		compare(fmt.Sprintf("%s, 100 %d-word queries", corpus, words), func() {
			for _, query := range queries {
				must(ours.Search(ctx, query, 10))
			}
		}, func() {
			for _, query := range queries {
				bleveSearch(theirs, query)
			}
		})
	}
}

// sampleQueries returns runs of words from random texts. A single word is the longest of a few,
// since nobody searches for "the".
func sampleQueries(texts []string, count, length int) (queries []string) {
	for len(queries) < count {
		words := strings.Fields(texts[rng.IntN(len(texts))])
		if len(words) < max(length, 4) {
			continue
		}
		words = words[rng.IntN(len(words)-max(length, 4)+1):]
		if length == 1 {
			words[0] = slices.MaxFunc(words[:4], func(a, b string) int { return len(a) - len(b) })
		}
		queries = append(queries, strings.Join(words[:length], " "))
	}
	return queries
}

// bleveIndex builds bleve's leanest index: in memory, in one batch, and with nothing stored but
// what BM25 needs.
func bleveIndex(texts []string) bleve.Index {
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel = "bm25"
	check(mapping.AddCustomAnalyzer("words", map[string]any{
		"type":          custom.Name,
		"tokenizer":     whitespace.Name,
		"token_filters": []string{lowercase.Name},
	}))
	field := bleve.NewTextFieldMapping()
	field.Analyzer = "words"
	field.Store = false
	field.IncludeTermVectors = false
	field.IncludeInAll = false
	field.DocValues = false
	mapping.DefaultMapping.AddFieldMappingsAt("text", field)

	index := must(bleve.NewUsing("", mapping, scorch.Name, scorch.Name, nil))
	batch := index.NewBatch()
	for i, text := range texts {
		check(batch.Index(strconv.Itoa(i), map[string]string{"text": text}))
	}
	check(index.Batch(batch))
	return index
}

func bleveSearch(index bleve.Index, words string) *bleve.SearchResult {
	query := bleve.NewMatchQuery(words)
	query.SetField("text")
	return must(index.Search(bleve.NewSearchRequestOptions(query, 10, 0, false)))
}
