package table

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/pgwire"
)

// Keys that differ only by a little in their last number, as serial ids do, share a bucket,
// and each has a slot in it. A bucket's entries can be stored in one page, so reading a table
// in the order of its ids writes a row for every slotsPerBucket. All of this is part of the
// stored format.
const (
	slotsPerBucket = 32
	hashesInBucket = 2 * slotsPerBucket // the shared one, and one for each slot, rounded up
)

// locate returns the hash of the pages that the key's bucket shares, and the key's slot.
// The hash is never negative. A key that ends in no number has a bucket to itself.
func locate(key []byte) (shared int64, slot int) {
	const maxDigits = 18
	end := len(bytes.TrimSuffix(key, []byte(`"`)))
	start := end
	for start > 0 && end-start < maxDigits && key[start-1]-'0' < 10 {
		start--
	}
	var number uint64
	for _, digit := range key[start:end] {
		number = number*10 + uint64(digit-'0')
	}
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], xxhash.Sum64(key[:start]))
	binary.LittleEndian.PutUint64(both[8:], number/slotsPerBucket)
	return int64(xxhash.Sum64(both[:])>>1) &^ (hashesInBucket - 1), int(number % slotsPerBucket)
}

// ownHash is the hash of a page that holds just the key in a slot.
func ownHash(shared int64, slot int) int64 { return shared + 1 + int64(slot) }

// queue holds edits by bucket and by key, each key's in the order that they came.
type queue struct {
	buckets []*bucket
	byHash  map[int64]*bucket
	latest  *bucket
	text    pgwire.Store

	edits     slab[edit]
	keyEdits  slab[keyEdits]
	allocated slab[bucket]
}

type bucket struct {
	shared      int64
	slots       uint32 // a bit for each that has a key
	first, last *keyEdits
}

type keyEdits struct {
	key         []byte
	next        *keyEdits // in the bucket
	first, last *edit
	slot        int
	applied     bool
}

// add returns a new last edit of a key, for the caller to fill in.
func (q *queue) add(key []byte) *edit {
	shared, slot := locate(key)
	b := q.bucket(shared)
	e := q.edits.new()
	e.number = uint32(q.edits.count)
	if known := b.find(key, slot); known != nil {
		known.last.next = e
		known.last = e
		return e
	}
	k := q.keyEdits.new()
	*k = keyEdits{key: q.text.Keep(key), first: e, last: e, slot: slot}
	if b.first == nil {
		b.first = k
	} else {
		b.last.next = k
	}
	b.last = k
	b.slots |= 1 << slot
	return e
}

func (q *queue) bucket(shared int64) *bucket {
	if q.latest != nil && q.latest.shared == shared {
		return q.latest
	}
	b := q.byHash[shared]
	if b == nil {
		if q.byHash == nil {
			q.byHash = map[int64]*bucket{}
		}
		b = q.allocated.new()
		b.shared = shared
		q.byHash[shared] = b
		q.buckets = append(q.buckets, b)
	}
	q.latest = b
	return b
}

func (b *bucket) find(key []byte, slot int) *keyEdits {
	if b.slots&(1<<slot) == 0 {
		return nil
	}
	for k := b.first; k != nil; k = k.next {
		if k.slot == slot && bytes.Equal(k.key, key) {
			return k
		}
	}
	return nil
}

func (q *queue) bytes() int {
	const indexBytes = 48 // for a bucket's place in the map and the list
	return q.text.Bytes + q.edits.bytes() + q.keyEdits.bytes() + q.allocated.bytes() + indexBytes*len(q.buckets)
}

// slab hands out items that never move, from a few large allocations.
type slab[T any] struct {
	free  []T
	count int
}

func (s *slab[T]) new() *T {
	const fewest, most = 8, 1024
	if len(s.free) == 0 {
		s.free = make([]T, max(fewest, min(s.count, most)))
	}
	item := &s.free[0]
	s.free = s.free[1:]
	s.count++
	return item
}

func (s *slab[T]) bytes() int {
	var item T
	return s.count * int(unsafe.Sizeof(item))
}
