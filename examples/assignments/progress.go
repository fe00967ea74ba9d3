package main

import (
	"cmp"
	"io"
	"iter"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress draws bars on a terminal. The zero value draws nothing.
type progress struct{ terminal io.Writer }

// steps counts from 0 up to n − 1 under a bar, which is wiped when the loop ends.
func (p progress) steps(title string, n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		bar := progressbar.NewOptions(n,
			progressbar.OptionSetWriter(cmp.Or(p.terminal, io.Discard)),
			progressbar.OptionSetDescription(title),
			progressbar.OptionSetWidth(24),
			progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionThrottle(50*time.Millisecond),
			progressbar.OptionClearOnFinish())
		// A bar that cannot be drawn is no reason to stop.
		defer func() { _ = bar.Finish() }()
		for i := range n {
			if !yield(i) {
				return
			}
			_ = bar.Add(1)
		}
	}
}
