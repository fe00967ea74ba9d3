package text

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
	"github.com/highdim-go/highdim/internal/radix"
	"github.com/highdim-go/highdim/internal/tfidf"
)

// Fit learns the terms of texts and their document frequencies. It returns the vectoriser and
// what its Transform gives for texts.
//
// Each worker counts its texts under IDs of its own, so the workers share nothing. Their
// terms are then merged and sorted, which makes the columns independent of who met which text.
func Fit(ctx context.Context, texts []string, rules Rules) (*Vectorizer, matrix.Matrix, error) {
	scheme, err := NewScheme(rules)
	if err != nil {
		return nil, matrix.Matrix{}, err
	}
	v := &Vectorizer{scheme: scheme}
	ctx, workers := parallel.Pin(ctx)
	ctx, b := newBatch(ctx, scheme, texts)
	counters := make([]Counter, max(1, min(workers, len(b.blocks))))
	err = b.count(ctx, func(worker int, a *Analyzer, tallies []Tally) ([]Tally, error) {
		if rules.Hashed > 0 {
			a.replaceByColumns(rules.Hashed)
		}
		return counters[worker].Count(a, tallies)
	})
	if err != nil {
		return nil, matrix.Matrix{}, err
	}
	columns, err := v.learn(ctx, counters, len(texts))
	if err != nil {
		return nil, matrix.Matrix{}, err
	}
	if rules.MinDocuments > 1 {
		b.drop(func(worker int, t Tally) bool { return columns[worker][TermOf(t)] < 0 })
	}
	// The tallies still have their workers' IDs, in order of appearance.
	x, err := b.assemble(ctx, v.weights, func(worker int, a *Analyzer, row []Tally) {
		columnOf := columns[worker]
		for k, t := range row {
			row[k] = NewTally(columnOf[TermOf(t)], CountOf(t))
		}
		radix.SortKeys(row, &a.spareKeys)
	})
	return v, x, err
}

// replaceByColumns replaces each term by its hashed column, as four big-endian bytes. A
// hashed vocabulary is then learned like any other, and sorts by column.
func (a *Analyzer) replaceByColumns(width int) {
	columns := slices.Grow(a.spareText[:0], 4*a.Len()+keyBytes)
	for k := range a.spans {
		columns = binary.BigEndian.AppendUint32(columns, uint32(hashColumn(a.Term(k), width)))
		a.spans[k] = span{4 * k, 4*k + 4}
	}
	a.text, a.spareText = columns, a.text
}

// learn sets the vocabulary and the weights from the workers' counters, which it uses up. It
// returns the column of each term of each counter, or -1 for one that is too rare.
//
// The terms are renumbered up to three times: by merging, by dropping the rare ones and by sorting.
// After each step, columns[worker][id] is the present number of that worker's term.
func (v *Vectorizer) learn(ctx context.Context, counters []Counter, texts int) ([][]int32, error) {
	rules := &v.scheme.rules
	columns, df, err := v.merge(ctx, counters)
	if err != nil {
		return nil, err
	}
	if rules.MinDocuments > 1 {
		isRare := func(documents int) bool { return documents < rules.MinDocuments }
		var frequent Table
		newIDs := frequent.Import(&v.terms, func(id int) bool { return !isRare(df[id]) })
		v.terms = frequent
		df = slices.DeleteFunc(df, isRare)
		remap(columns, newIDs)
	}

	newIDs, err := v.terms.sort(ctx)
	if err != nil {
		return nil, err
	}
	sortedDF := make([]int, len(df))
	used := make([]int, len(df)) // the columns in ascending order, as the weights take them
	for old, id := range newIDs {
		if rules.Hashed > 0 {
			// A hashed term spells its own column.
			newIDs[old] = int32(binary.BigEndian.Uint32(v.terms.Term(int(id))))
		}
		sortedDF[id] = df[old]
		used[id] = int(newIDs[old])
	}
	remap(columns, newIDs)
	if rules.Hashed > 0 {
		v.terms = Table{}
	}
	v.weights = tfidf.New(texts, v.width(), used, sortedDF)
	return columns, nil
}

// merge gathers the counters' terms in v.terms. It returns the ID there of each term of each
// counter, and the document frequency of each ID.
func (v *Vectorizer) merge(ctx context.Context, counters []Counter) ([][]int32, []int, error) {
	ids := make([][]int32, len(counters))
	var df []int
	for worker := range counters {
		c := &counters[worker]
		// The first table is taken over, and keeps its IDs.
		if worker == 0 {
			v.terms = c.Terms
			ids[0] = make([]int32, c.Terms.Len())
			for id := range ids[0] {
				ids[0][id] = int32(id)
			}
		} else {
			ids[worker] = v.terms.Import(&c.Terms, everyTerm)
		}
		df = append(df, make([]int, v.terms.Len()-len(df))...)
		for own, id := range ids[worker] {
			df[id] += int(c.seen[own].texts)
		}
		// Its memory can go before the next is merged.
		*c = Counter{}
		if err := checkVocabulary(v.terms.Len(), float64(v.terms.Bytes())); err != nil {
			return nil, nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
	}
	return ids, df, nil
}

// remap replaces every ID in lists, but for -1, by its new one.
func remap(lists [][]int32, newIDs []int32) {
	for _, ids := range lists {
		for k, id := range ids {
			if id >= 0 {
				ids[k] = newIDs[id]
			}
		}
	}
}
