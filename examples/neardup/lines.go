package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/highdim-go/highdim/dataset"
)

const (
	blockBytes   = 256 << 10 // of the file, for one goroutine at a time
	maxLineBytes = 64 << 20  // a longer one is refused, as the file is probably not text
)

// line is a line of a file, without the white space at its ends.
type line struct {
	number int // from 1
	text   string
}

// readBlocks yields the lines of a file that are not blank, a block of about blockBytes at a
// time. A failure is its last element.
func readBlocks(name string) iter.Seq2[[]line, error] {
	return func(yield func([]line, error) bool) {
		file, err := dataset.Open(name)
		if err != nil {
			yield(nil, err)
			return
		}
		defer func() { _ = file.Close() }() // reading has reported any damage
		buffered := bufio.NewReaderSize(file, blockBytes)
		// A byte-order mark selects UTF-16. Any other bytes pass as they are, and are checked by line.
		r := lineReader{text: transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))}
		for !r.ended {
			lines, err := r.next()
			if err != nil {
				yield(nil, fmt.Errorf("%s: %w", name, err))
				return
			}
			if !yield(lines, nil) {
				return
			}
		}
	}
}

// lineReader cuts text into lines, which end with \n, \r\n or \r.
type lineReader struct {
	text    io.Reader
	pending bytes.Buffer // read, but not yet a whole line
	count   int          // of the lines so far
	ended   bool
}

// next reads one more block, and returns the lines that it completes.
func (r *lineReader) next() ([]line, error) {
	if r.pending.Len() > maxLineBytes {
		return nil, fmt.Errorf("line %d is longer than %d MiB", r.count+1, maxLineBytes>>20)
	}
	// Doubling keeps a very long line from being searched for its end too often.
	_, err := io.CopyN(&r.pending, r.text, int64(max(blockBytes, r.pending.Len())))
	r.ended = errors.Is(err, io.EOF)
	if err != nil && !r.ended {
		return nil, err
	}
	whole := r.pending.Len()
	if !r.ended { // a last \r may be half of \r\n
		whole = bytes.LastIndexAny(bytes.TrimSuffix(r.pending.Bytes(), []byte("\r")), "\r\n") + 1
	}
	text := string(r.pending.Next(whole))
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")

	var lines []line
	for content := range strings.Lines(text) {
		r.count++
		// Zero bytes are valid UTF-8, but mean UTF-16 without a byte-order mark.
		if !utf8.ValidString(content) || strings.Contains(content, "\x00") {
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", r.count)
		}
		content = strings.TrimSpace(content)
		if content != "" {
			lines = append(lines, line{r.count, content})
		}
	}
	return lines, nil
}

// readLines returns all the lines of a file that are not blank.
func readLines(name string) ([]line, error) {
	var all []line
	for lines, err := range readBlocks(name) {
		if err != nil {
			return nil, err
		}
		all = append(all, lines...)
	}
	return all, nil
}

func textsOf(lines []line) []string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	return texts
}

// mapLines yields what work makes of each line of a file that is not blank, in order. Those
// lines are the rows 0, 1, ... It works on several blocks at once, each with a function of its
// own from newWork. A failure is the last element.
func mapLines[T any](
	ctx context.Context, name string, newWork func(lines int) func(row int, l line) (T, error),
) iter.Seq2[T, error] {
	type result struct {
		values []T
		err    error
	}
	mapBlock := func(firstRow int, lines []line) result {
		work := newWork(len(lines))
		values := make([]T, len(lines))
		for i, l := range lines {
			var err error
			values[i], err = work(firstRow+i, l)
			if err != nil {
				return result{err: fmt.Errorf("%s: line %d: %w", name, l.number, err)}
			}
		}
		return result{values: values}
	}
	return func(yield func(T, error) bool) {
		// If the caller stops early, the deferred calls cancel the reader and then wait for it.
		var running sync.WaitGroup
		defer running.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()

		// Each block has a channel for its result. The queue of those keeps the blocks in
		// order, and its length bounds how many are in memory.
		queue := make(chan chan result, 4*runtime.GOMAXPROCS(0))
		running.Go(func() {
			defer close(queue)
			rows := 0
			for lines, err := range readBlocks(name) {
				done := make(chan result, 1)
				select {
				case queue <- done:
				case <-ctx.Done():
					return
				}
				if err != nil {
					done <- result{err: err}
					return
				}
				firstRow := rows
				running.Go(func() { done <- mapBlock(firstRow, lines) })
				rows += len(lines)
			}
		})

		var none T
		for done := range queue {
			r := <-done
			if r.err != nil {
				yield(none, r.err)
				return
			}
			for _, value := range r.values {
				if !yield(value, nil) {
					return
				}
			}
		}
		if err := ctx.Err(); err != nil {
			yield(none, err)
		}
	}
}
