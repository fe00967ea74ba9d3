package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
)

func init() {
	register.DoFn3x1[context.Context, fileio.ReadableFile, func(place, []uint32), error](
		&shingleFn{})
	register.DoFn3x1[place, []uint32, func(uint64, entry), error](&keyFn{})
	register.DoFn4x0[place, func(*[]uint32) bool, func(*partner) bool, func(pair)](&verifyFn{})
	register.DoFn4x1[context.Context, uint64, func(*partner) bool, func(place, place), error](
		&overflowFn{})
	register.Function4x0(pairWithLeaders)
	register.Function4x0(sendToOverflow)
	register.Function4x0(sendShingles)
	register.Function3x2(writeGroups)
	register.Emitter2[place, []uint32]()
	register.Emitter2[uint64, entry]()
	register.Emitter2[place, place]()
	register.Emitter2[place, uint64]()
	register.Emitter2[place, partner]()
	register.Emitter2[uint64, partner]()
	register.Emitter1[pair]()
	register.Iter1[place]()
	register.Iter1[uint64]()
	register.Iter1[entry]()
	register.Iter1[[]uint32]()
	register.Iter1[partner]()
	register.Iter1[pair]()
}

// nearDuplicates is the job that groups the lines whose sets of word n-grams reach a Jaccard
// similarity, as examples/neardup does with -measure jaccard -words on one machine.
type nearDuplicates struct {
	Threshold float64
	Gram      int
}

const (
	// recall is high because a cluster has room for the keys, and so that -check seldom meets
	// a pair that hashing missed.
	recall = 0.9999
	seed   = 1
)

// place names a line. Lines are ordered by file and then by number.
type place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func byPlace(a, b place) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) }

// pair is two lines that reach the threshold.
type pair struct{ A, B place }

// pipeline shuffles band keys to find the candidate pairs, and then brings the shingles of each
// pair together to check it. Only the pairs that pass go to one worker, which groups them.
func (j nearDuplicates) pipeline(input, output string) (*beam.Pipeline, error) {
	if j.Gram < 1 || j.Gram > 32 {
		return nil, fmt.Errorf("-gram is %d, outside 1 to 32", j.Gram)
	}
	if _, err := lsh.NewBands(j.Threshold, recall, seed); err != nil {
		return nil, err
	}
	p, s := beam.NewPipelineWithRoot()
	files := beam.Reshuffle(s, fileio.MatchFiles(s, input, fileio.MatchEmptyDisallow()))
	shingles := beam.ParDo(s, &shingleFn{Gram: j.Gram}, fileio.ReadMatches(s, files))

	buckets := beam.GroupByKey(s, beam.ParDo(s, &keyFn{Threshold: j.Threshold}, shingles))
	withLeaders, overflowing := beam.ParDo2(s, pairWithLeaders, buckets)
	overflows := beam.ParDo(s, sendToOverflow, beam.CoGroupByKey(s, shingles, overflowing))
	inOverflow := beam.ParDo(s, &overflowFn{Threshold: j.Threshold}, beam.GroupByKey(s, overflows))
	candidates := beam.Flatten(s, withLeaders, inOverflow)

	partners := beam.ParDo(s, sendShingles, beam.CoGroupByKey(s, shingles, candidates))
	verify := &verifyFn{Threshold: j.Threshold}
	pairs := beam.ParDo(s, verify, beam.CoGroupByKey(s, shingles, partners))

	report := beam.ParDo(s, writeGroups, beam.Impulse(s), beam.SideInput{Input: pairs})
	textio.Write(s, output, report)
	return p, nil
}

// eachLine calls use with each line of a shard that is not blank.
func eachLine(r io.Reader, file string, use func(at place, text string) error) error {
	const maxLineBytes = 64 << 20
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	at := place{File: file}
	for lines.Scan() {
		for text := range strings.SplitSeq(lines.Text(), "\r") { // some programs end lines so
			at.Line++
			if strings.TrimSpace(text) == "" {
				continue
			}
			if strings.Contains(text, "\x00") { // as in UTF-16 without a byte-order mark
				return fmt.Errorf("%q, line %d is not UTF-8 text", file, at.Line)
			}
			if err := use(at, text); err != nil {
				return fmt.Errorf("%q, line %d: %w", file, at.Line, err)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%q, line %d: %w", file, at.Line+1, err)
	}
	return nil
}

// shingleFn emits the shingles of each line of a shard.
type shingleFn struct{ Gram int }

func (f *shingleFn) ProcessElement(
	ctx context.Context, file fileio.ReadableFile, emit func(place, []uint32),
) error {
	r, err := file.Open(ctx)
	if err != nil {
		return err
	}
	err = eachLine(r, file.Metadata.Path, func(at place, text string) error {
		shingles, err := lsh.Shingler{Size: f.Gram}.Append(nil, text)
		if err == nil {
			emit(at, shingles)
		}
		return err
	})
	return errors.Join(err, r.Close())
}

// entry is a line in a bucket.
type entry struct {
	Place place
	Hash  int64 // of all its shingles
}

// keyFn emits a line under each of its band keys.
type keyFn struct {
	Threshold float64
	bands     *lsh.Bands
}

func (f *keyFn) Setup() (err error) {
	f.bands, err = lsh.NewBands(f.Threshold, recall, seed)
	return err
}

func (f *keyFn) ProcessElement(at place, shingles []uint32, emit func(uint64, entry)) error {
	keys, err := f.bands.AppendKeys(nil, shingles)
	for _, key := range keys {
		emit(key, entry{at, int64(keys[len(keys)-1])})
	}
	return err
}

// collect returns the places that next gives, in order and without repeats.
func collect(next func(*place) bool) []place {
	var places []place
	for at := new(place); next(at); {
		places = append(places, *at)
	}
	slices.SortFunc(places, byPlace)
	return slices.Compact(places)
}

// pairWithLeaders pairs each line of a bucket with the first few before it. Pairing them all
// would be quadratic where a licence fills the bucket, so the further lines go to its overflow. A
// copy of a leader cannot start a group, so it takes no place in either.
func pairWithLeaders(
	key uint64, next func(*entry) bool,
	emit func(later, earlier place), overflow func(at place, key uint64),
) {
	var bucket, leaders []entry
	for e := new(entry); next(e); {
		bucket = append(bucket, *e)
	}
	slices.SortFunc(bucket, func(a, b entry) int { return byPlace(a.Place, b.Place) })
	for _, later := range bucket {
		isCopy := false
		for _, leader := range leaders {
			emit(later.Place, leader.Place)
			isCopy = isCopy || leader.Hash == later.Hash
		}
		switch {
		case isCopy:
		case len(leaders) < lsh.BucketLeaders:
			leaders = append(leaders, later)
		default:
			overflow(later.Place, key)
		}
	}
}

// partner is a line on its way to those that it may match.
type partner struct {
	Place    place
	Shingles []uint32
}

// sendShingles sends a line's shingles to each earlier line that it shares a bucket with.
func sendShingles(
	at place, own func(*[]uint32) bool, earlier func(*place) bool, emit func(place, partner),
) {
	message := partner{Place: at}
	own(&message.Shingles)
	for _, to := range collect(earlier) {
		emit(to, message)
	}
}

// verifyFn emits the pairs of a line and its partners that reach the threshold.
type verifyFn struct{ Threshold float64 }

func (f *verifyFn) ProcessElement(
	at place, own func(*[]uint32) bool, partners func(*partner) bool, emit func(pair),
) {
	var shingles []uint32
	own(&shingles)
	set := lsh.NewSet(shingles)
	for other := new(partner); partners(other); {
		if set.Reaches(lsh.NewSet(other.Shingles), f.Threshold) {
			emit(pair{at, other.Place})
		}
	}
}

// sendToOverflow sends a line's shingles to each bucket that it found full.
func sendToOverflow(
	at place, own func(*[]uint32) bool, keys func(*uint64) bool, emit func(uint64, partner),
) {
	message := partner{Place: at}
	own(&message.Shingles)
	for key := new(uint64); keys(key); {
		emit(*key, message)
	}
}

// overflowFn emits the pairs among the lines that found one bucket full. They join the other
// candidates, as many buckets may find the same pair and sendShingles drops the repeats.
type overflowFn struct{ Threshold float64 }

func (f *overflowFn) ProcessElement(
	ctx context.Context, key uint64, next func(*partner) bool, emit func(later, earlier place),
) error {
	var lines []partner
	for line := (partner{}); next(&line); line = (partner{}) {
		lines = append(lines, line)
	}
	slices.SortFunc(lines, func(a, b partner) int { return byPlace(a.Place, b.Place) })
	sameKey := func(yield func([]uint64, error) bool) {
		for range lines {
			if !yield([]uint64{key}, nil) {
				return
			}
		}
	}
	// Which lines are representatives depends on other buckets too, so all pairs are wanted.
	bucket, err := lsh.FindCandidates(ctx, sameKey, lsh.Matching{Threshold: f.Threshold, Chain: true})
	if err != nil {
		return err
	}
	for row, line := range lines {
		matches, _, err := bucket.Match(nil, row, lsh.NewSet(line.Shingles))
		if err != nil {
			return err
		}
		for _, earlier := range matches {
			emit(line.Place, lines[earlier].Place)
		}
	}
	return nil
}

// writeGroups returns the report: a list of groups, each starting with its representative.
func writeGroups(ctx context.Context, _ []byte, next func(*pair) bool) (string, error) {
	var pairs []pair
	var places []place
	for p := new(pair); next(p); {
		pairs = append(pairs, *p)
		places = append(places, p.A, p.B)
	}
	// A line's ID is its position among the lines that are in a pair.
	slices.SortFunc(places, byPlace)
	places = slices.Compact(places)
	id := func(at place) int {
		position, _ := slices.BinarySearchFunc(places, at, byPlace)
		return position
	}
	groups, err := nn.GroupPairs(ctx, func(yield func(nn.Pair, error) bool) {
		for _, p := range pairs {
			if !yield(nn.Pair{A: id(p.A), B: id(p.B)}, nil) {
				return
			}
		}
	})
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(groupPlaces(groups, places))
	return string(text), err
}

// groupPlaces replaces each ID in groups by its place.
func groupPlaces(groups [][]int, places []place) [][]place {
	named := make([][]place, len(groups))
	for k, group := range groups {
		for _, id := range group {
			named[k] = append(named[k], places[id])
		}
	}
	return named
}
