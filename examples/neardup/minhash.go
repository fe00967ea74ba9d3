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
		count, _ := bands.Dims()
		all := make([]uint64, 0, lines*(count+1)) // the keys of a block share one slice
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

// secondPass checks the candidates. It holds a line's shingles only from that line to the last
// one that it is to be compared with.
type secondPass struct {
	*config
	shingler   lsh.Shingler
	candidates *lsh.Candidates
	texts      *spool // the lines that the report may need

	held     []*lsh.Set    // by row; nil if not held
	expiring map[int][]int // the held rows, by their last use
	leaders  []int         // reused by check
	holding  int           // the number of held rows
	frugal   bool          // garbage is being collected more often
}

// candidate is a line with what checking it takes. A line that shares no key has only its row.
type candidate struct {
	row  int
	line line
	set  *lsh.Set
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
func (p *secondPass) newPreparer(int) func(row int, l line) (candidate, error) {
	var shingles []uint32
	return func(row int, l line) (_ candidate, err error) {
		if !p.candidates.SharesKey(row) {
			return candidate{row: row}, nil
		}
		shingles, err = p.shingler.Append(shingles[:0], l.text)
		set := lsh.NewSet(shingles)
		return candidate{row, l, &set}, err
	}
}

// check returns the earlier rows that a line matches, and keeps of it what is needed later.
//
// Unless groups chain, a line joins the first representative that it matches, and no later
// line can join through it. So only representatives lead, and one match is enough. That makes
// a crowd of copies cost one comparison each.
func (p *secondPass) check(c candidate) (matches []int, err error) {
	p.leaders = p.candidates.AppendLeaders(p.leaders[:0], c.row)
	for _, leader := range p.leaders {
		if !p.held[leader].Reaches(*c.set, p.threshold) {
			continue
		}
		matches = append(matches, leader)
		if !p.chain {
			break
		}
	}
	p.forgetAfter(c.row)

	if p.chain || len(matches) == 0 {
		lastUse, err := p.candidates.Lead(c.row)
		if err != nil {
			return nil, err
		}
		if lastUse > c.row {
			p.hold(c, lastUse)
		}
	}
	if p.held[c.row] != nil || len(matches) > 0 {
		err = p.texts.put(c.row, c.line)
	}
	return matches, err
}

// hold keeps a line's shingles until the row lastUse has been checked.
func (p *secondPass) hold(c candidate, lastUse int) {
	p.held[c.row] = c.set
	p.expiring[lastUse] = append(p.expiring[lastUse], c.row)
	p.holding++

	// So many sets take a few hundred megabytes. Every block of the file becomes garbage, which
	// by default would double that.
	const manySets = 300_000
	if p.holding == manySets && !p.frugal {
		p.frugal = true
		debug.SetGCPercent(25)
	}
}

// forgetAfter drops the shingles that no line after row needs.
func (p *secondPass) forgetAfter(row int) {
	for _, leader := range p.expiring[row] {
		p.held[leader] = nil
		p.holding--
	}
	delete(p.expiring, row)
}
