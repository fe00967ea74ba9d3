package dataset

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
)

// termTable numbers byte strings in the order they are added. It is several
// times faster than a map because a term of up to 15 bytes, which most are, is
// its own key, and because it looks terms up in batches whose cache misses
// overlap. The zero value is empty.
type termTable struct {
	slots []termSlot // open addressing, at most half full
	text  []byte     // the terms, end to end
	ends  []int
	seed  maphash.Seed // places terms where no input can foresee; ids do not depend on it
	salt  termKey
}

// termKey is a short term and its length, or a long one's hash and longTerm.
type termKey struct{ lo, hi uint64 }

const (
	keySize  = 16
	longTerm = 1 << 63
)

type termSlot struct {
	key termKey
	id  int32 // plus 1; 0 marks an empty slot
}

// span is a term's place in a text that has keySize bytes of spare capacity.
type span struct{ start, end int }

func (t *termTable) len() int { return len(t.ends) }

func (t *termTable) span(id int) span {
	if id == 0 {
		return span{0, t.ends[0]}
	}
	return span{t.ends[id-1], t.ends[id]}
}

func (t *termTable) term(id int) []byte {
	s := t.span(id)
	return t.text[s.start:s.end]
}

// shortKey returns the first n bytes of term, at most keySize, followed by zeros.
func shortKey(term []byte, n int) termKey {
	mask := &keyMasks[min(n, keySize)]
	term = term[:keySize]
	return termKey{binary.LittleEndian.Uint64(term) & mask.lo, binary.LittleEndian.Uint64(term[8:]) & mask.hi}
}

var keyMasks = func() (masks [keySize + 1]termKey) {
	for n := range masks {
		masks[n] = termKey{1<<(8*n) - 1, 1<<(8*max(0, n-8)) - 1}
	}
	return masks
}()

func (t *termTable) home(key termKey) uint {
	hi, lo := bits.Mul64(key.lo^t.salt.lo, key.hi^t.salt.hi)
	return uint((hi ^ lo) * 0x9e3779b97f4a7c15 >> 32)
}

// lookUp sets ids to those of the terms at spans in text. A new term is added
// if add is set, and otherwise gets -1.
func (t *termTable) lookUp(ids []int32, text []byte, spans []span, add bool) {
	const batch = 32
	var probes [batch]struct {
		key  termKey
		home uint
	}
	for ; len(spans) > 0; ids, spans = ids[min(batch, len(spans)):], spans[min(batch, len(spans)):] {
		if add && 2*(len(t.ends)+batch) > len(t.slots) {
			t.resize(max(4*batch, 2*len(t.slots)))
		}
		some, slots, mask, touched := spans[:min(batch, len(spans))], t.slots, uint(len(t.slots)-1), int32(0)
		for k, s := range some {
			n := s.end - s.start
			key := shortKey(text[s.start:], n)
			if key.hi |= uint64(n) << 56; n >= keySize {
				key = termKey{maphash.Bytes(t.seed, text[s.start:s.end]), longTerm}
			}
			probes[k].key, probes[k].home = key, t.home(key)
			touched |= slots[probes[k].home&mask].id
		}
		ids[0] = touched // keeps the loads, which only warm the cache
		for k, s := range some {
			key, at := probes[k].key, probes[k].home
			slot := &slots[at&mask]
			for slot.id != 0 && (slot.key != key || key.hi == longTerm && !bytes.Equal(t.term(int(slot.id-1)), text[s.start:s.end])) {
				at++
				slot = &slots[at&mask]
			}
			if slot.id == 0 && add {
				t.store(text[s.start:s.end])
				*slot = termSlot{key, int32(len(t.ends))}
			}
			ids[k] = slot.id - 1
		}
	}
}

// store gives term the next id, without making it one that lookUp finds.
func (t *termTable) store(term []byte) {
	t.text = append(append(t.text, term...), make([]byte, keySize)...)[:len(t.text)+len(term)]
	t.ends = append(t.ends, len(t.text))
}

// indexed returns a table in which t's stored terms, all different, can be looked up.
func (t *termTable) indexed() termTable {
	out := termTable{text: make([]byte, 0, len(t.text)+keySize), ends: make([]int, 0, t.len())}
	out.resize(2 << bits.Len(uint(t.len()+64)))
	var spans [256]span
	var ids [len(spans)]int32
	for first := 0; first < t.len(); first += len(spans) {
		n := min(len(spans), t.len()-first)
		for k := range n {
			spans[k] = t.span(first + k)
		}
		out.lookUp(ids[:n], t.text, spans[:n], true)
	}
	return out
}

func (t *termTable) resize(n int) {
	if t.slots == nil {
		t.seed = maphash.MakeSeed()
		t.salt = termKey{maphash.Comparable(t.seed, 0), maphash.Comparable(t.seed, 1)}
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
func (t *termTable) size() int { return 24*len(t.slots) + cap(t.text) + 8*cap(t.ends) }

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
