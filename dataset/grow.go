package dataset

import (
	"math"
	"unsafe"

	"github.com/highdim-go/highdim/internal/memory"
)

// plain is the types of the slices that grow as input is read.
type plain interface {
	element | byte | int32 | int64
}

// reserve makes room in *s for n more elements, within the memory limit. done
// is the share of the input that they complete, or 0 if that is unknown; it
// sizes the slice once instead of by repeated doubling.
func reserve[T plain](s *[]T, n int, done float64) error {
	need := float64(len(*s)) + float64(n)
	if need <= float64(cap(*s)) {
		return nil
	}
	size := float64(unsafe.Sizeof(T(0)))
	if err := memory.FitsBytes("the data read so far", need*size); err != nil {
		return err
	}
	want := max(need, 2*float64(cap(*s)))
	if done > 0 {
		want = max(need, math.Ceil(need/done*1.03), 1.25*float64(cap(*s)))
	}
	for memory.FitsBytes("", want*size) != nil {
		want = math.Floor((want + need) / 2)
	}
	*s = append(memory.Make[T](int(want))[:0], *s...)
	return nil
}

// extend appends more to *s, growing it as reserve does.
func extend[T plain](s *[]T, more []T, done float64) error {
	err := reserve(s, len(more), done)
	if err == nil {
		*s = append(*s, more...)
	}
	return err
}
