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
	shingler := lsh.Shingler{Size: c.gram, Chars: !c.words}
	candidates, err := findCandidates(ctx, c, shingler)
	if err != nil {
		return err
	}
	if mayHoldMany(candidates) {
		// Every block of the file becomes garbage, which by default doubles the memory.
		defer debug.SetGCPercent(debug.SetGCPercent(25))
	}
	texts, err := newSpool()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, texts.close()) }()

	second := secondPass{config: c, shingler: shingler, candidates: candidates, texts: texts}
	group := nn.GroupPairs
	if c.chain {
		group = nn.ConnectPairs
	}
	groups, err := group(ctx, second.pairs(ctx))
	if err != nil {
		return err
	}
	return writeGroups(stdout, c, grouping{
		groups: groups,
		rows:   candidates.Len(),
		line:   texts.get,
	})
}

// findCandidates is the first pass.
func findCandidates(
	ctx context.Context, c *config, shingler lsh.Shingler,
) (*lsh.Candidates, error) {
	bands, err := lsh.NewBands(c.threshold, recall, seed)
	if err != nil {
		return nil, err
	}
	keys := mapLines(ctx, c.files[0], func(lines int) func(int, line) ([]uint64, error) {
		var shingles []uint32
		keysPerLine, _ := bands.Dims()
		all := make([]uint64, 0, lines*keysPerLine) // the keys of a block share one slice
		return func(_ int, l line) (_ []uint64, err error) {
			shingles, err = shingler.Append(shingles[:0], l.text)
			if err != nil {
				return nil, err
			}
			first := len(all)
			all, err = bands.AppendKeys(all, shingles)
			return all[first:], err
		}
	})
	return lsh.FindCandidates(ctx, keys)
}

// mayHoldMany reports whether so many lines wait for a later one that their shingles could take
// a few hundred megabytes.
func mayHoldMany(candidates *lsh.Candidates) bool {
	waiting := 0
	for row := range candidates.Len() {
		if candidates.LastUse(row) > row {
			waiting++
		}
	}
	return waiting > 300_000
}

// secondPass checks the candidates. It holds a line's shingles only from that line to the last
// one that it is to be compared with.
type secondPass struct {
	*config
	shingler   lsh.Shingler
	candidates *lsh.Candidates
	texts      *spool // the lines that the report may need

	held     []*lsh.Set    // by row; nil if not held
	expiring map[int][]int // the held rows, by their last use
}

// candidate is a line with what checking it takes. A line in no pair has only its row.
type candidate struct {
	row     int
	line    line
	set     *lsh.Set
	earlier []int
}

// pairs yields the candidate pairs that reach the threshold, but for those that cannot change
// the groups.
func (p *secondPass) pairs(ctx context.Context) iter.Seq2[nn.Pair, error] {
	return func(yield func(nn.Pair, error) bool) {
		p.held = make([]*lsh.Set, p.candidates.Len())
		p.expiring = map[int][]int{}
		rows := 0
		for next, err := range mapLines(ctx, p.files[0], p.newPreparer) {
			var matches []int
			if err == nil && next.set != nil {
				matches, err = p.check(next)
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
		if rows != p.candidates.Len() {
			yield(nn.Pair{}, fmt.Errorf("%s changed while it was being read", p.files[0]))
		}
	}
}

// newPreparer returns a function for the part of checking a line that needs no other line.
func (p *secondPass) newPreparer(lines int) func(row int, l line) (candidate, error) {
	var shingles []uint32
	earlier := make([]int, 0, lines)
	return func(row int, l line) (_ candidate, err error) {
		if p.candidates.LastUse(row) < 0 {
			return candidate{row: row}, nil
		}
		shingles, err = p.shingler.Append(shingles[:0], l.text)
		set := lsh.NewSet(shingles)
		first := len(earlier) // the lists of a block share one slice
		earlier = p.candidates.AppendEarlier(earlier, row)
		return candidate{row, l, &set, earlier[first:]}, err
	}
}

// check returns the earlier rows that a line matches, and keeps of it what is needed later.
//
// Unless groups chain, a line joins the first representative that it matches, and no later
// line can join through it. So only representatives are held, and one match is enough. That
// makes a crowd of copies cost one comparison each.
func (p *secondPass) check(c candidate) (matches []int, err error) {
	for _, earlier := range c.earlier {
		other := p.held[earlier]
		if other == nil || !other.Reaches(*c.set, p.threshold) {
			continue
		}
		matches = append(matches, earlier)
		if !p.chain {
			break
		}
	}
	for _, row := range p.expiring[c.row] {
		p.held[row] = nil
	}
	delete(p.expiring, c.row)

	lastUse := p.candidates.LastUse(c.row)
	hold := lastUse > c.row && (p.chain || len(matches) == 0)
	if hold {
		p.held[c.row] = c.set
		p.expiring[lastUse] = append(p.expiring[lastUse], c.row)
	}
	if hold || len(matches) > 0 {
		err = p.texts.put(c.row, c.line)
	}
	return matches, err
}
