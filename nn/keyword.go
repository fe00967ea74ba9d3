package nn

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/highdim-go/highdim/internal/bm25"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// KeywordIndex holds texts under IDs, and ranks them for a query by Okapi BM25. Make one with
// [NewKeywordIndex] or [LoadKeywordIndex].
//
// The score of a document is the sum, over the words of the query with their repeats, of
//
//	idf · tf·(k1 + 1) / (tf + k1·(1 − b + b·length/mean length))
//	idf = ln(1 + (n − df + 0.5) / (df + 0.5))
//
// where the document has the word tf times among length words, and df of the n documents have
// it. n, df and the mean length are those of the documents held at the time of the search, so
// an index that has changed scores to the bit as one built afresh would. There is nothing to
// fit, and a new word can be searched for at once.
//
// The search is exact. Only documents that share a word with the query are found, and their
// scores are positive. Words are those of a dataset.Vectorizer with single letters kept: case
// and punctuation do not count, and Chinese, Japanese and Thai are matched by character pairs.
// So a query of one such character finds it only where it stands alone; see [WithTokenizer].
//
// All methods are safe for concurrent use. Each search or save sees one state of the index,
// and each change is all or nothing. The texts themselves are not kept. The index takes 16
// bytes for each distinct word of each text, besides its vocabulary.
type KeywordIndex struct {
	engine *bm25.Index
}

// NewKeywordIndex returns an index of texts, which must be UTF-8, with the IDs 0, 1, ... There
// may be none.
func NewKeywordIndex(
	ctx context.Context, texts []string, opts ...KeywordOption,
) (*KeywordIndex, error) {
	settings, err := readKeywordOptions(opts)
	if err != nil {
		return nil, err
	}
	engine, err := bm25.New(settings)
	if err != nil {
		return nil, err
	}
	if _, err := engine.Add(ctx, texts); err != nil {
		return nil, err
	}
	return &KeywordIndex{engine}, nil
}

// checkMade refuses a nil or zero KeywordIndex.
func (ix *KeywordIndex) checkMade() error {
	if ix == nil || ix.engine == nil {
		return errs.Inputf("the keyword index was not made by NewKeywordIndex or LoadKeywordIndex")
	}
	return nil
}

// Len returns the number of documents held.
func (ix *KeywordIndex) Len() int {
	if ix.checkMade() != nil {
		return 0
	}
	return ix.engine.Len()
}

// IDs returns the IDs held, ascending.
func (ix *KeywordIndex) IDs() []int {
	if ix.checkMade() != nil {
		return nil
	}
	return ix.engine.IDs()
}

// Add indexes texts and returns their IDs, which are higher than any the index has ever held.
// An [Index] numbers its rows alike, so the two agree if they get the same changes.
func (ix *KeywordIndex) Add(ctx context.Context, texts []string) ([]int, error) {
	if err := ix.checkMade(); err != nil {
		return nil, err
	}
	return ix.engine.Add(ctx, texts)
}

// Upsert is [KeywordIndex.Add] under IDs of the caller's choosing, one for each text, distinct
// and not negative. A document that has such an ID already is replaced.
func (ix *KeywordIndex) Upsert(ctx context.Context, ids []int, texts []string) error {
	if err := ix.checkMade(); err != nil {
		return err
	}
	return ix.engine.Upsert(ctx, ids, texts)
}

// Remove deletes the documents with the given IDs. If one is unknown it deletes none and
// returns an error wrapping highdim.ErrUnknownID.
func (ix *KeywordIndex) Remove(ctx context.Context, ids ...int) error {
	if err := ix.checkMade(); err != nil {
		return err
	}
	return ix.engine.Remove(ctx, ids)
}

// Search returns the k documents that score highest for query, best first, ties to the lower
// ID. It takes the options of [Index.Search]. Those that leave documents out do not change the
// scores of the others.
func (ix *KeywordIndex) Search(
	ctx context.Context, query string, k int, opts ...Option,
) ([]Neighbor, error) {
	s, err := ix.startSearch(1, k, opts)
	if err != nil {
		return nil, err
	}
	return s.answer(ctx, 0, query)
}

// SearchBatch is [KeywordIndex.Search] for each query, on several workers.
func (ix *KeywordIndex) SearchBatch(
	ctx context.Context, queries []string, k int, opts ...Option,
) ([][]Neighbor, error) {
	s, err := ix.startSearch(len(queries), k, opts)
	if err != nil {
		return nil, err
	}
	ctx, meter := parallel.Track(ctx, len(queries))
	lists := make([][]Neighbor, len(queries))
	const neighborBytes = 16
	var found atomic.Int64 // the hits so far, whose number is not known beforehand
	err = parallel.For(ctx, len(queries), func(_, i int) (err error) {
		lists[i], err = s.answer(ctx, i, queries[i])
		if err != nil {
			return fmt.Errorf("query %d: %w", i, err)
		}
		meter.Add(1)
		hits := found.Add(int64(len(lists[i])))
		return memory.FitsBytes("the result", neighborBytes*float64(hits))
	})
	if err != nil {
		return nil, err
	}
	return lists, nil
}

// keywordSearch is what the queries of one call share.
type keywordSearch struct {
	snapshot bm25.Snapshot
	request  bm25.Request
	idLists  [][]int // or nil
	stats    []Stats // or nil
}

// startSearch checks a call of so many queries, and takes the one snapshot that serves them all.
func (ix *KeywordIndex) startSearch(queries, k int, opts []Option) (keywordSearch, error) {
	if err := ix.checkMade(); err != nil {
		return keywordSearch{}, err
	}
	o := ReadOptions(opts...)
	if _, err := o.request(k); err != nil {
		return keywordSearch{}, err
	}
	if o.IDLists != nil && len(o.IDLists) != queries {
		return keywordSearch{}, errs.Inputf("there are %d lists of IDs for %d queries",
			len(o.IDLists), queries)
	}
	return keywordSearch{
		snapshot: ix.engine.Snapshot(),
		request:  bm25.Request{K: k, Floor: o.Floor, Filter: o.Filter, IDs: o.IDs},
		idLists:  o.IDLists,
		stats:    o.stats(queries),
	}, nil
}

// answer searches for query number i.
func (s *keywordSearch) answer(ctx context.Context, i int, query string) ([]Neighbor, error) {
	request := s.request
	if s.idLists != nil {
		request.IDs = append([]int{}, s.idLists[i]...) // a nil list allows no document
	}
	var hits []Neighbor
	err := s.snapshot.Search(ctx, query, request, func(a bm25.Answer) {
		hits = neighbors(a.Hits)
		if s.stats != nil {
			s.stats[i] = Stats{Candidates: a.Examined, Strategy: Exact}
		}
	})
	return hits, err
}

// Save writes one consistent state of the index, with its options, holding up neither
// searches nor changes. The format is versioned, checksummed and the same on every platform.
func (ix *KeywordIndex) Save(ctx context.Context, w io.Writer) error {
	if err := ix.checkMade(); err != nil {
		return err
	}
	return ix.engine.Save(ctx, w)
}

// LoadKeywordIndex reads what [KeywordIndex.Save] wrote, and no byte more. A file cannot hold
// a function, so an index that was made [WithTokenizer] needs that option again; no other is
// taken. A truncated or altered file gives an error wrapping highdim.ErrDamaged.
func LoadKeywordIndex(
	ctx context.Context, r io.Reader, opts ...KeywordOption,
) (*KeywordIndex, error) {
	for _, o := range opts {
		if o.saved {
			return nil, errs.Inputf("LoadKeywordIndex takes no option but WithTokenizer")
		}
	}
	settings, err := readKeywordOptions(opts)
	if err != nil {
		return nil, err
	}
	engine, err := bm25.Load(ctx, r, settings.Rules.Tokenizer)
	if err != nil {
		return nil, err
	}
	return &KeywordIndex{engine}, nil
}
