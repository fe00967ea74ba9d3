package search

import "context"

// turns is a rule under which rows are searched for one after another, and each answer may spare
// later rows their searches.
type turns struct {
	wanted partners

	// passes reports whether a row needs no search. Once true it stays so. passed is told of each
	// such row when its turn comes.
	passes func(row int) bool
	passed func(row int)

	// settled reports whether a pair need not be scored. It runs on the workers.
	settled func(row, other int) bool

	// take uses a row's answer. It returns how many rows it linked, and whether to go on.
	take func(row int, a Answer) (linked int, goOn bool)
}

// A wave may find wastedHits hits for each row that it settles, in searches for rows that turn
// out to pass. More would make a crowd quadratic; nn's BenchmarkGroups sets it.
const wastedHits = 8

// takeTurns gives the rows their turns in order until t.take stops it, and returns the rows left.
//
// It searches for a wave of rows at once. The length of a wave depends on the workers and must not
// show, so the answer of a row that passes by the time of its turn is thrown away.
func (l *linker) takeTurns(ctx context.Context, rows []int, t turns) (left []int, err error) {
	w := l.waves
	for goOn := true; len(rows) > 0; {
		var asked []int
		for i := 0; i < len(rows) && len(asked) < w.size; i++ {
			if !t.passes(rows[i]) {
				asked = append(asked, rows[i])
			}
		}
		if len(asked) == 0 {
			break
		}
		l.ask(asked, t.wanted, t.settled)
		answers, err := w.next(ctx, l.batch, 0)
		if err != nil {
			return nil, err
		}

		settled, wasted := 0, 0
		for i, a := range answers {
			for ; rows[0] != asked[i]; rows = rows[1:] {
				t.passed(rows[0])
			}
			rows = rows[1:]
			if t.passes(asked[i]) {
				t.passed(asked[i])
				wasted += len(a.Hits)
				continue
			}
			var linked int
			linked, goOn = t.take(asked[i], a)
			settled += 1 + linked
			if !goOn {
				answers = answers[:i+1]
				break
			}
		}
		// In a crowd, the first row of a wave settles the others, whose searches were for nothing.
		if wasted > 0 {
			affordable := float64(len(answers)) * wastedHits * float64(settled) / float64(wasted)
			w.resize(int(min(float64(w.size), affordable)))
		}
		if !goOn {
			return rows, nil
		}
	}
	for _, row := range rows {
		t.passed(row)
	}
	return nil, ctx.Err()
}
