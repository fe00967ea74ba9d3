package dataset

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
)

// termTable numbers byte strings in the order they are added. It is several
// times faster than a map because a term of up to 7 bytes, which most are, is
// its own key. The zero value is empty.
//
// The terms passed to its methods must have 8 bytes of capacity.
type termTable struct {
	slots []termSlot // open addressing, at most half full
	text  []byte     // the terms, end to end
	ends  []int
	seed  maphash.Seed // places terms where no input can foresee; ids do not depend on it
	salt  uint64
}

type termSlot struct {
	key uint64
	id  int32 // plus 1; 0 marks an empty slot
}

const longTerm = 1 << 63 // marks a key that is a hash

func (t *termTable) len() int { return len(t.ends) }

func (t *termTable) term(id int) []byte {
	start := 0
	if id > 0 {
		start = t.ends[id-1]
	}
	return t.text[start:t.ends[id]]
}

func (t *termTable) key(term []byte) uint64 {
	if n := uint(len(term)); n < 8 {
		return binary.LittleEndian.Uint64(term[:8])&(1<<(8*n&63)-1) | uint64(n)<<56
	}
	return maphash.Bytes(t.seed, term) | longTerm
}

func (t *termTable) home(key uint64) uint {
	hi, lo := bits.Mul64(key^t.salt, 0x9e3779b97f4a7c15)
	return uint(hi ^ lo>>32)
}

// slot returns the slot that holds term, or the empty one where it belongs.
func (t *termTable) slot(term []byte) (*termSlot, uint64) {
	key, mask := t.key(term), uint(len(t.slots)-1)
	for at := t.home(key); ; at++ {
		s := &t.slots[at&mask]
		if s.id == 0 || s.key == key && (key < longTerm || bytes.Equal(t.term(int(s.id-1)), term)) {
			return s, key
		}
	}
}

// find returns the id of term, or -1.
func (t *termTable) find(term []byte) int {
	if t.slots == nil {
		return -1
	}
	s, _ := t.slot(term)
	return int(s.id - 1)
}

// add returns the id of term, which is the previous length if it is new.
func (t *termTable) add(term []byte) int {
	if 2*len(t.ends) >= len(t.slots) {
		t.resize(max(64, 4*len(t.slots)))
	}
	s, key := t.slot(term)
	if s.id == 0 {
		t.text = append(append(t.text, term...), make([]byte, 8)...)[:len(t.text)+len(term)]
		t.ends = append(t.ends, len(t.text))
		*s = termSlot{key, int32(len(t.ends))}
	}
	return int(s.id - 1)
}

// reserve makes room for n terms in an empty table.
func (t *termTable) reserve(n int) {
	t.resize(2 << bits.Len(uint(n)))
	t.ends = make([]int, 0, n)
}

func (t *termTable) resize(n int) {
	if t.slots == nil {
		t.seed = maphash.MakeSeed()
		t.salt = maphash.Bytes(t.seed, []byte{0})
	}
	old := t.slots
	t.slots = make([]termSlot, n)
	for _, s := range old {
		if s.id != 0 {
			at := t.home(s.key)
			for t.slots[at&uint(n-1)].id != 0 {
				at++
			}
			t.slots[at&uint(n-1)] = s
		}
	}
}

// size returns about how many bytes the table takes.
func (t *termTable) size() int { return 16*len(t.slots) + cap(t.text) + 8*cap(t.ends) }

// hashColumn returns the column in [0, n) that a term hashes to: its 64-bit
// FNV-1a hash, mixed by SplitMix64's output function and scaled to n. Saved
// vectorisers depend on it.
func hashColumn(term []byte, n int) int {
	h := uint64(0xcbf29ce484222325)
	for _, c := range term {
		h = (h ^ uint64(c)) * 0x100000001b3
	}
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	column, _ := bits.Mul64(h^h>>31, uint64(n))
	return int(column)
}
