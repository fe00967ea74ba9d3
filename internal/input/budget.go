package input

import (
	"context"
	"io"
	"runtime/debug"
	"unsafe"

	"github.com/highdim-go/highdim/internal/memory"
)

// Budget adds up everything that one call gathers, so that the whole result meets the
// memory limit and not just each of its slices. The zero value has nothing spent.
type Budget struct {
	// Done is the share of the result that is there once the current chunk is added, or 0
	// if that is unknown. It lets a List take its final size at once.
	Done float64

	// These are floats, so that no count from a header can overflow them.
	spent    float64 // bytes of data
	reserved float64 // bytes of the lists' segments, filled or not
}

// Spend adds count items of the given size in bytes, and returns an error that wraps
// highdim.ErrTooLarge if the total is then past the limit. Call it before allocating.
func (b *Budget) Spend(count, size int) error {
	b.spent += float64(count) * float64(size)
	return memory.FitsBytes("the data read so far", b.spent)
}

// List is a slice that grows as input arrives. It grows by adding segments, since doubling
// would hold up to three times the data. The zero value is empty.
type List[T any] struct {
	full   [][]T   // the earlier segments, each with the length that was filled
	last   []T     // the segment being filled
	length int     // of all segments together
	budget *Budget // that paid for the segments
}

const (
	// spareRoom multiplies an estimate of a list's final length. An estimate that falls
	// short costs a copy of the whole list.
	spareRoom = 1.03
	// maxSegment bounds the bytes by which a list without an estimate runs ahead of its data.
	maxSegment = 4 << 20
	// releaseSteps is the number of parts in which a list near the limit is moved. Each costs a
	// collection, and one is held twice.
	releaseSteps = 16
)

// Len returns the number of elements.
func (l *List[T]) Len() int { return l.length }

// Extend adds n zero elements and returns them to be filled. They lie in one segment, so the end of
// the one before may stay unused.
func (l *List[T]) Extend(b *Budget, n int) ([]T, error) {
	size := int(unsafe.Sizeof(*new(T)))
	if err := b.Spend(n, size); err != nil {
		return nil, err
	}
	if len(l.last)+n > cap(l.last) {
		l.addSegment(b, n, size)
	}
	start := len(l.last)
	l.last = l.last[:start+n]
	l.length += n
	return l.last[start:], nil
}

// addSegment makes room for at least n more elements of the given size: for all that are
// expected, if they fit beside the budget's other lists.
func (l *List[T]) addSegment(b *Budget, n, size int) {
	// Without an estimate the list grows by half, up to maxSegment at a time.
	room := max(n, min(l.length/2, maxSegment/size))
	if b.Done > 0 {
		// The elements so far are the share Done of the final length.
		expected := float64(l.length+n)/b.Done*spareRoom - float64(l.length)
		if memory.FitsBytes("", b.reserved+expected*float64(size)) == nil {
			room = max(n, int(expected))
		}
	}
	b.reserved += float64(room) * float64(size)
	l.budget = b
	if len(l.last) > 0 {
		l.full = append(l.full, l.last)
	}
	l.last = memory.Make[T](room)[:0]
}

// Append adds a copy of more.
func (l *List[T]) Append(b *Budget, more ...T) error {
	room, err := l.Extend(b, len(more))
	copy(room, more)
	return err
}

// Take returns the elements, or nil if there are none, and leaves the list empty. A list of
// several segments is copied.
func (l *List[T]) Take() []T {
	segments := append(l.full, l.last)
	length, b := l.length, l.budget
	*l = List[T]{}
	if len(segments) == 1 {
		return segments[0]
	}
	size := int(unsafe.Sizeof(*new(T)))
	if memory.FitsBytes("", max(b.spent, b.reserved)+float64(length)*float64(size)) == nil {
		return join(memory.Make[T](length), segments, length)
	}
	// There is no room for both. Memory that the system has back is taken again only as it is
	// written, unless memory.Make asks for it, so the copy can grow as the segments are given back.
	debug.FreeOSMemory()
	return join(make([]T, length), segments, length/releaseSteps)
}

// join copies the segments to all. After each step of elements, it returns the memory of the
// segments so far to the system.
func join[T any](all []T, segments [][]T, step int) []T {
	var copied, released int
	for k := range segments {
		copied += copy(all[copied:], segments[k])
		segments[k] = nil
		if copied-released > step {
			debug.FreeOSMemory()
			released = copied
		}
	}
	return all
}

// ReadAll is io.ReadAll within a budget.
func ReadAll(ctx context.Context, r io.Reader, b *Budget) ([]byte, error) {
	var all List[byte]
	buf := make([]byte, readAhead)
	for ctx.Err() == nil {
		n, readErr := r.Read(buf)
		if err := all.Append(b, buf[:n]...); err != nil {
			return nil, err
		}
		if IsEnd(readErr) {
			return all.Take(), nil
		}
		if readErr != nil {
			return nil, readErr
		}
	}
	return nil, ctx.Err()
}
