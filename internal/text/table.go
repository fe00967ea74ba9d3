package text

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/kernel"
)

// Table gives terms the IDs 0, 1, ... in the order they are added. The zero value is empty.
//
// It is several times faster than a map for two reasons. A term of up to 15 bytes, which most
// are, is its own key, so a lookup touches one slot and no string. And terms are looked up in
// batches, whose cache misses overlap.
type Table struct {
	slots []slot // open addressing with linear probing, at most half full
	text  []byte // the terms, end to end, with keyBytes of spare capacity
	ends  []int  // of each term in text

	// Slots are chosen at random, so that no input can make terms collide. IDs do not depend
	// on the choice.
	seed maphash.Seed
	salt key
}

// key is a short term, padded with zeros, with its length in the last byte. For a longer term
// it is a hash and longTerm.
type key struct{ lo, hi uint64 }

const (
	keyBytes = 16
	longTerm = 1 << 63 // as a last byte it is 128, which is no short term's length

	// lookupBatch terms have their slots fetched together. BenchmarkFit sets it.
	lookupBatch = 32
)

// slot is a place in the hash table.
type slot struct {
	key    key
	idPlus int32 // the term's ID plus 1; 0 marks an empty slot
}

// span is a term's place in a text that has keyBytes of spare capacity.
type span struct{ start, end int }

// Len returns the number of terms.
func (t *Table) Len() int { return len(t.ends) }

// Bytes returns about how much memory the table takes, at 24 bytes a slot.
func (t *Table) Bytes() int { return 24*len(t.slots) + cap(t.text) + 8*cap(t.ends) }

// span returns where a term lies in t.text.
func (t *Table) span(id int) span {
	if id == 0 {
		return span{0, t.ends[0]}
	}
	return span{t.ends[id-1], t.ends[id]}
}

// Term returns the term with the given ID. The caller must not change it.
func (t *Table) Term(id int) []byte {
	s := t.span(id)
	return t.text[s.start:s.end]
}

// prefix returns the first n bytes of term, at most keyBytes, followed by zeros. It reads
// keyBytes whatever n is, which takes no branch.
func prefix(term []byte, n int) key {
	mask := &prefixMasks[min(n, keyBytes)]
	term = term[:keyBytes]
	return key{
		lo: binary.LittleEndian.Uint64(term) & mask.lo,
		hi: binary.LittleEndian.Uint64(term[8:]) & mask.hi,
	}
}

// prefixMasks[n] has ones in its first n bytes.
var prefixMasks = func() (masks [keyBytes + 1]key) {
	for n := range masks {
		masks[n] = key{lo: 1<<(8*n) - 1, hi: 1<<(8*max(0, n-8)) - 1}
	}
	return masks
}()

// home returns the first slot to try for a key, before it is reduced to the table's size. It folds
// the 128-bit product of the key's salted halves.
func (t *Table) home(k key) uint {
	hi, lo := bits.Mul64(k.lo^t.salt.lo, k.hi^t.salt.hi)
	return uint((hi ^ lo) * kernel.Gamma >> 32)
}

// intern sets ids to those of the terms at spans in text, adding the terms that are new.
func (t *Table) intern(ids []int32, text []byte, spans []span) {
	var room [lookupBatch]probe
	for first := 0; first < len(spans); first += lookupBatch {
		// Room for the whole batch comes first, so that the slots do not move between its two loops.
		t.reserve(lookupBatch)
		batch := spans[first:min(first+lookupBatch, len(spans))]
		t.lookUp(ids[first:], text, batch, room[:], true)
	}
}

// find is intern that adds nothing, and gives -1 for a term that the table lacks.
func (t *Table) find(ids []int32, text []byte, spans []span) {
	if t.slots == nil {
		for k := range spans {
			ids[k] = -1
		}
		return
	}
	var room [lookupBatch]probe
	for first := 0; first < len(spans); first += lookupBatch {
		batch := spans[first:min(first+lookupBatch, len(spans))]
		t.lookUp(ids[first:], text, batch, room[:], false)
	}
}

// probe is a term on its way to a slot.
type probe struct {
	key  key
	home uint
}

// lookUp does one batch of intern, if add is set, or of find. probes is workspace.
func (t *Table) lookUp(ids []int32, text []byte, spans []span, probes []probe, add bool) {
	ids, probes = ids[:len(spans)], probes[:len(spans)]
	slots := t.slots
	mask := uint(len(slots) - 1)

	// The first loop has no branch that depends on a slot, so all its loads are under way at
	// once. They only warm the cache; storing the sum keeps the compiler from dropping them.
	loaded := int32(0)
	for k, s := range spans {
		size := s.end - s.start
		termKey := prefix(text[s.start:s.start+keyBytes], size)
		termKey.hi |= uint64(size) << 56
		if size >= keyBytes {
			termKey = key{maphash.Bytes(t.seed, text[s.start:s.end]), longTerm}
		}
		home := t.home(termKey) & mask
		probes[k] = probe{termKey, home}
		loaded += slots[home].idPlus
	}
	ids[0] = loaded

	for k, p := range probes {
		// Most terms are short, known, and in their home slot. No key is zero, so an empty
		// slot does not match.
		if found := &slots[p.home]; found.key == p.key && p.key.hi != longTerm {
			ids[k] = found.idPlus - 1
		} else {
			ids[k] = t.search(p, text[spans[k].start:spans[k].end], add)
		}
	}
}

// search walks from a term's home to its slot, or to an empty one, which it takes if add is
// set. It returns the term's ID, or -1.
func (t *Table) search(p probe, term []byte, add bool) int32 {
	mask := uint(len(t.slots) - 1)
	for at := p.home; ; at = (at + 1) & mask {
		found := &t.slots[at]
		id := found.idPlus - 1
		if id < 0 && add {
			t.store(term)
			*found = slot{p.key, int32(t.Len())}
			return found.idPlus - 1
		}
		if id < 0 {
			return -1
		}
		// A long term's key is only a hash, so its bytes decide.
		if found.key == p.key && (p.key.hi != longTerm || bytes.Equal(t.Term(int(id)), term)) {
			return id
		}
	}
}

// store gives term the next ID, but no slot.
func (t *Table) store(term []byte) {
	t.text = append(slices.Grow(t.text, len(term)+keyBytes), term...)
	t.ends = append(t.ends, len(t.text))
}

// reserve makes sure that the slots are at most half full after more terms are added.
func (t *Table) reserve(more int) {
	needed := 2 * (t.Len() + more)
	if needed <= len(t.slots) {
		return
	}
	if t.slots == nil {
		t.seed = maphash.MakeSeed()
		t.salt = key{maphash.Comparable(t.seed, 0), maphash.Comparable(t.seed, 1)}
	}
	// The size is a power of two, so that a mask reduces a hash. The keys move without their terms.
	old := t.slots
	t.slots = make([]slot, 1<<bits.Len(uint(needed-1)))
	mask := uint(len(t.slots) - 1)
	for _, s := range old {
		if s.idPlus == 0 {
			continue
		}
		at := t.home(s.key)
		for t.slots[at&mask].idPlus != 0 {
			at++
		}
		t.slots[at&mask] = s
	}
}

// Import adds the terms of another table that wanted accepts, in their order. It returns the
// ID in t of each term of from, and -1 for those left out.
func (t *Table) Import(from *Table, wanted func(id int) bool) []int32 {
	newIDs := slices.Repeat([]int32{-1}, from.Len())
	var oldIDs [lookupBatch]int
	var spans [lookupBatch]span
	var ids [lookupBatch]int32
	for next := 0; next < from.Len(); {
		n := 0
		for ; n < lookupBatch && next < from.Len(); next++ {
			if wanted(next) {
				oldIDs[n] = next
				spans[n] = from.span(next)
				n++
			}
		}
		t.intern(ids[:n], from.text, spans[:n])
		for k, id := range ids[:n] {
			newIDs[oldIDs[k]] = id
		}
	}
	return newIDs
}

// everyTerm makes Import take a whole table.
func everyTerm(int) bool { return true }

// Append appends the terms to a file's body.
func (t *Table) Append(body []byte) []byte {
	body = format.AppendNumbers(body, t.Len())
	for id := range t.Len() {
		body = format.AppendString(body, t.Term(id))
	}
	return body
}

// DecodeTable reads what Append wrote. An empty or repeated term is a fault of d.
func DecodeTable(d *format.Decoder) (Table, error) {
	// listed only holds the terms, without slots, so that Import can add them in batches.
	var listed, t Table
	count := d.Number(min(maxTerms, d.Left()/2)) // a term takes two bytes or more
	const bytesPerTerm = 64                      // two slots, its end and some text
	if err := checkVocabulary(count, float64(count)*bytesPerTerm); err != nil {
		return t, err
	}
	for range count {
		term := d.Bytes()
		d.Require(len(term) > 0)
		listed.store(term)
	}
	t.reserve(count + lookupBatch)
	t.Import(&listed, everyTerm)
	// A repeated term got no ID of its own.
	d.Require(t.Len() == count)
	return t, nil
}
