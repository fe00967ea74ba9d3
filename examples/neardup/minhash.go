package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime/debug"

	"github.com/highdim-go/highdim/lsh"
	"github.com/highdim-go/highdim/nn"
)

const (
	recall = 0.99 // of the pairs at the threshold
	seed   = 1

	leastHashedThreshold = 0.1 // lsh.NewBands refuses lower ones
)

// groupByMinHash reports the groups of a file that need not fit in memory. The first pass keeps
// only the band keys of each line. The second checks the pairs of lines that share one.
func groupByMinHash(ctx context.Context, c *config, stdout io.Writer) (err error) {
	texts, err := newSpool()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, texts.close()) }()

	shingler := lsh.Shingler{Size: c.gram, Chars: !c.words}
	s := minHashSearch{config: c, shingler: shingler, texts: texts}
	if err := s.findCandidates(ctx); err != nil {
		return err
	}
	group := nn.GroupPairs
	if c.chain {
		group = nn.ConnectPairs
	}
	groups, err := group(ctx, s.pairs(ctx))
	if err != nil {
		return err
	}
	return writeGroups(stdout, c, grouping{
		groups: groups,
		rows:   s.candidates.Len(),
		line:   texts.get,
	})
}

// minHashSearch is the state of the two passes.
type minHashSearch struct {
	*config
	shingler   lsh.Shingler
	candidates *lsh.Candidates // from the first pass
	texts      *spool          // the lines that the report or a later comparison may need
}

// findCandidates is the first pass.
func (s *minHashSearch) findCandidates(ctx context.Context) error {
	bands, err := lsh.NewBands(s.threshold, recall, seed)
	if err != nil {
		return err
	}
	keys := mapLines(ctx, s.files[0], func(lines int) func(int, line) ([]uint64, error) {
		var shingles []uint32
		count, _ := bands.Dims()
		all := make([]uint64, 0, lines*(count+1)) // the keys of a block share one slice
		return func(_ int, l line) (_ []uint64, err error) {
			shingles, err = s.shingler.Append(shingles[:0], l.text)
			if err != nil {
				return nil, err
			}
			first := len(all)
			all, err = bands.AppendKeys(all, shingles)
			return all[first:], err
		}
	})
	matching := lsh.Matching{Threshold: s.threshold, Chain: s.chain, Reload: s.reload}
	s.candidates, err = lsh.FindCandidates(ctx, keys, matching)
	return err
}

// reload makes the set of a spooled line again.
func (s *minHashSearch) reload(row int) (lsh.Set, error) {
	l, err := s.texts.get(row)
	if err != nil {
		return lsh.Set{}, err
	}
	shingles, err := s.shingler.Append(nil, l.text)
	return lsh.NewSet(shingles), err
}

// candidate is a line with what checking it takes. A line that shares no key has only its row.
type candidate struct {
	row  int
	line line
	set  *lsh.Set
}

// pairs is the second pass. It yields the pairs that reach the threshold, but for those that
// cannot change the groups.
func (s *minHashSearch) pairs(ctx context.Context) iter.Seq2[nn.Pair, error] {
	return func(yield func(nn.Pair, error) bool) {
		rows := 0
		for next, err := range mapLines(ctx, s.files[0], s.newPreparer) {
			var matches []int
			if err == nil && next.set != nil {
				matches, err = s.check(next)
			}
			if err != nil {
				yield(nn.Pair{}, err)
				return
			}
			for _, earlier := range matches {
				if !yield(nn.Pair{A: earlier, B: next.row}, nil) {
					return
				}
			}
			rows++
		}
		if rows != s.candidates.Len() {
			yield(nn.Pair{}, fmt.Errorf("%s changed while it was being read", s.files[0]))
		}
	}
}

// newPreparer returns a function for the part of checking a line that needs no other line.
func (s *minHashSearch) newPreparer(int) func(row int, l line) (candidate, error) {
	var shingles []uint32
	return func(row int, l line) (_ candidate, err error) {
		if !s.candidates.SharesKey(row) {
			return candidate{row: row}, nil
		}
		shingles, err = s.shingler.Append(shingles[:0], l.text)
		set := lsh.NewSet(shingles)
		return candidate{row, l, &set}, err
	}
}

// check returns the earlier rows that a line is a pair with, and spools it if it is needed later.
func (s *minHashSearch) check(c candidate) ([]int, error) {
	matches, needed, err := s.candidates.Match(nil, c.row, *c.set)
	if err != nil || !needed && len(matches) == 0 {
		return nil, err
	}
	// So many lines take a few hundred megabytes. Every block of the file becomes garbage, which
	// by default would double that.
	const manyLines = 300_000
	if len(s.texts.entries) == manyLines {
		debug.SetGCPercent(25)
	}
	return matches, s.texts.put(c.row, c.line)
}
