// Package groups keeps partial aggregates in memory, by key, until they commit.
// Entries are a few words each in large arrays without pointers, so a million
// groups take tens of megabytes and the garbage collector never scans them.
package groups

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"pgweir/internal/sql/aggregate"
	"pgweir/windows"
)

const (
	maxPageBits  = 12 // entries in a page, if they are narrow
	maxPageWords = 1 << 15
	keyPageBytes = 1 << 16
	minSlots     = 8
)

// An entry's first word is its key. A short key is there whole, with its length
// in the top byte. A longer one is in a key page, and the word has its sign bit,
// some bits of its hash, the page and the place.
const (
	maxInline = 7
	tagMask   = ^uint64(1<<40 - 1)
)

// A slot holds an entry's number plus one, under the top bits of its key's hash.
// Those spare a look at most other entries, each of which is a cache miss.
const (
	entryBits = 24 // enough to number all the entries that a batch has memory for
	entryMask = 1<<entryBits - 1
)

func slotTag(hash uint64) uint32 { return uint32(hash>>32) &^ entryMask }

// The seeds keep a topic from choosing keys that crowd one run of slots.
var (
	seed       = maphash.MakeSeed()
	inlineSeed = rand.Uint64()
)

// Table is a list of entries, each a key and a State, with a hash index. With
// spans, each entry has a time span too.
type Table struct {
	layout   *aggregate.Layout
	header   int // words before the state
	stride   int
	pageBits uint
	count    int
	words    [][]int64
	texts    [][][]byte
	keys     [][]byte
	slots    []uint32 // open addressing
	used     int      // slots that are taken
	detours  int      // slots that probes have passed over since the index last grew
	size     *int
	warmth   int64 // keeps Warm's reads from being compiled away
}

// NewTable returns an empty table that adds the memory it takes to *size.
func NewTable(layout *aggregate.Layout, spans bool, size *int) *Table {
	const ownBytes = 300
	t := &Table{layout: layout, header: 1, size: size}
	if spans {
		t.header = 3
	}
	t.stride = t.header + layout.Words
	t.pageBits = uint(min(maxPageBits, bits.Len(uint(maxPageWords/t.stride))))
	*size += ownBytes
	return t
}

// Len is the number of entries.
func (t *Table) Len() int { return t.count }

// Find returns the key's entry, and adds an empty one if it has none.
func (t *Table) Find(key []byte) int {
	if t.used*4 >= len(t.slots)*3 || t.wantsRoom() {
		t.grow()
	}
	word, hash := keyWord(key)
	slot := t.probe(key, word, hash)
	if *slot == 0 {
		t.used++
		*slot = slotTag(hash) | uint32(t.add(key, word)+1)
	}
	return int(*slot&entryMask) - 1
}

// wantsRoom reports whether a small index is used so much that it should be sparse. Each detour
// is a branch that the processor can't predict, and costs more than the rest of finding a key.
func (t *Table) wantsRoom() bool {
	const smallSlots, detoursForASlot = 1 << 13, 16
	return t.detours > detoursForASlot*len(t.slots) && len(t.slots) < smallSlots
}

// Count adds to the number of rows in a key's entry.
func (t *Table) Count(key []byte, rows int64) { t.entry(t.Find(key))[t.header] += rows }

// Mark sets some bits in the word of a key's entry that otherwise counts rows.
func (t *Table) Mark(key []byte, bits int64) { t.entry(t.Find(key))[t.header] |= bits }

// Lookup returns the key's entry, or -1.
func (t *Table) Lookup(key []byte) int {
	if t.used == 0 {
		return -1
	}
	word, hash := keyWord(key)
	return int(*t.probe(key, word, hash)&entryMask) - 1
}

// Renew gives a key that Find has seen a further entry, which it finds from now on.
func (t *Table) Renew(key []byte) int {
	word, hash := keyWord(key)
	*t.probe(key, word, hash) = slotTag(hash) | uint32(t.count+1)
	return t.add(key, word)
}

// Hint is where to look for a key, for Warm.
func Hint(key []byte) uint64 {
	_, hash := keyWord(key)
	return hash
}

// Cold reports whether the table has outgrown the processor's cache.
func (t *Table) Cold() bool { return len(t.slots) >= 1<<15 }

// Warm reads the memory that finding some keys will. The reads don't depend on each
// other, so the processor waits for many at once, where Find waits for each in turn.
func (t *Table) Warm(hints []uint64) {
	for _, hash := range hints {
		t.warmSlot(hash)
	}
	for _, hash := range hints {
		t.warmEntry(hash)
	}
}

// WarmEach is Warm for keys that each have a table of their own.
func WarmEach(tables []*Table, hints []uint64) {
	for i, t := range tables {
		t.warmSlot(hints[i])
	}
	for i, t := range tables {
		t.warmEntry(hints[i])
	}
}

func (t *Table) warmSlot(hash uint64) {
	if len(t.slots) > 0 {
		t.warmth += int64(t.slots[hash&uint64(len(t.slots)-1)])
	}
}

func (t *Table) warmEntry(hash uint64) {
	mask := uint64(len(t.slots) - 1)
	for at := hash; len(t.slots) > 0 && t.slots[at&mask] != 0; at++ {
		if slot := t.slots[at&mask]; slot&^entryMask == slotTag(hash) {
			t.warm(int(slot&entryMask) - 1)
			return
		}
	}
}

func (t *Table) warm(i int) {
	entry := t.entry(i)
	t.warmth += entry[len(entry)-1]
	if entry[0] < 0 {
		t.warmth += int64(len(t.longKey(entry[0])))
	}
}

// Append adds an entry that Find doesn't find.
func (t *Table) Append(key []byte) int {
	word, _ := keyWord(key)
	return t.add(key, word)
}

// DropIndex frees the index. Entries are then reached by number only.
func (t *Table) DropIndex() {
	t.slots = nil
	t.used = 0
}

// State points s at an entry's state, until the next entry is added.
func (t *Table) State(i int, s *aggregate.State) {
	s.Words = t.entry(i)[t.header:]
	if n := t.layout.Texts; n > 0 {
		s.Texts = t.texts[i>>t.pageBits][i&(1<<t.pageBits-1)*n:][:n]
	}
}

// Span returns an entry's span.
func (t *Table) Span(i int) windows.Span {
	entry := t.entry(i)
	return windows.Span{Start: entry[1], End: entry[2]}
}

// SetSpan sets an entry's span.
func (t *Table) SetSpan(i int, span windows.Span) {
	entry := t.entry(i)
	entry[1] = span.Start
	entry[2] = span.End
}

// Key appends an entry's key to dst.
func (t *Table) Key(dst []byte, i int) []byte {
	word := t.entry(i)[0]
	if word < 0 {
		return append(dst, t.longKey(word)...)
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(word))[:len(dst)+int(word>>56)]
}

// CompareKeys orders two entries by key, in no order that means anything.
func (t *Table) CompareKeys(i, j int) int {
	a, b := t.entry(i)[0], t.entry(j)[0]
	switch {
	case a < 0 && b < 0:
		return bytes.Compare(t.longKey(a), t.longKey(b))
	case a < b:
		return -1
	case a > b:
		return 1
	default:
		return 0
	}
}

func (t *Table) entry(i int) []int64 {
	pageBits := t.pageBits & 63 // which spares the shifts a check
	return t.words[i>>pageBits][i&(1<<pageBits-1)*t.stride:][:t.stride]
}

func (t *Table) longKey(word int64) []byte {
	kept := t.keys[word>>16&(1<<24-1)][word&(keyPageBytes-1):]
	length, size := binary.Uvarint(kept)
	return kept[size:][:length]
}

// keyWord returns what is known of a key's word before it is stored, and the
// hash that picks its slot.
func keyWord(key []byte) (word, hash uint64) {
	if len(key) > maxInline {
		hash = maphash.Bytes(seed, key)
		return hash&tagMask | 1<<63, hash
	}
	word = uint64(len(key)) << 56
	if cap(key) >= 8 { // reading past the key spares a loop of uncertain length
		word |= binary.LittleEndian.Uint64(key[:8]) & (1<<(8*len(key)&63) - 1)
		return word, mix(word)
	}
	for i, b := range key {
		word |= uint64(b) << (8 * i & 63)
	}
	return word, mix(word)
}

func mix(word uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	hi, lo := bits.Mul64(word^inlineSeed, odd)
	hi, lo = bits.Mul64(hi^lo, odd)
	return hi ^ lo
}

// probe returns the key's slot, or the empty one where it belongs.
func (t *Table) probe(key []byte, word, hash uint64) *uint32 {
	for mask, tag := uint64(len(t.slots)-1), slotTag(hash); ; hash++ {
		slot := &t.slots[hash&mask]
		if *slot == 0 {
			return slot
		}
		if *slot&^entryMask != tag {
			t.detours++
			continue
		}
		found := t.entry(int(*slot&entryMask) - 1)[0]
		if found >= 0 && uint64(found) == word ||
			found < 0 && uint64(found)&tagMask == word && bytes.Equal(t.longKey(found), key) {
			return slot
		}
	}
}

func (t *Table) grow() {
	old := t.slots
	t.detours = 0
	t.slots = make([]uint32, max(2*len(old), minSlots))
	*t.size += 4 * (len(t.slots) - len(old))
	mask := uint64(len(t.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		word := t.entry(int(slot&entryMask) - 1)[0]
		hash := mix(uint64(word))
		if word < 0 {
			hash = maphash.Bytes(seed, t.longKey(word))
		}
		for t.slots[hash&mask] != 0 {
			hash++
		}
		t.slots[hash&mask] = slot
	}
}

func (t *Table) add(key []byte, word uint64) int {
	const wordBytes, sliceBytes = 8, 24
	if len(key) > maxInline {
		word |= t.keepKey(key)
	}
	i := t.count
	t.count++
	*t.size += wordBytes * extend(&t.words, i, t.stride, t.pageBits)
	if n := t.layout.Texts; n > 0 {
		*t.size += sliceBytes * extend(&t.texts, i, n, t.pageBits)
	}
	t.entry(i)[0] = int64(word)
	return i
}

// extend makes room for entry i, and returns how many items that allocated. The
// first page grows by doubling, so that small tables stay small.
func extend[T int64 | []byte](pages *[][]T, i, stride int, pageBits uint) int {
	page, needed := i>>pageBits, (i%(1<<pageBits)+1)*stride
	if page == len(*pages) {
		*pages = append(*pages, nil)
	}
	old := (*pages)[page]
	if needed <= len(old) {
		return 0
	}
	length := stride << pageBits
	if page == 0 {
		length = max(2*len(old), stride)
	}
	(*pages)[page] = make([]T, length)
	return length - copy((*pages)[page], old)
}

// keepKey stores a long key and returns its page and place.
func (t *Table) keepKey(key []byte) uint64 {
	last, needed := len(t.keys)-1, len(key)+binary.MaxVarintLen32
	if last < 0 || len(t.keys[last])+needed > cap(t.keys[last]) || len(t.keys[last]) >= keyPageBytes {
		length := needed
		if last >= 0 {
			length = max(needed, min(2*cap(t.keys[last]), keyPageBytes))
		}
		t.keys = append(t.keys, make([]byte, 0, length))
		*t.size += length
		last++
	}
	place := len(t.keys[last])
	t.keys[last] = append(binary.AppendUvarint(t.keys[last], uint64(len(key))), key...)
	return uint64(last)<<16 | uint64(place)
}
