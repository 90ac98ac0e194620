package table

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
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
	prefix, number := cutNumber(key)
	return sharedHash(prefix, number/slotsPerBucket), int(number % slotsPerBucket)
}

// sharedHash is the hash of the n-th bucket of the keys that have some prefix.
func sharedHash(prefix []byte, n uint64) int64 {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], xxhash.Sum64(prefix))
	binary.LittleEndian.PutUint64(both[8:], n)
	return int64(xxhash.Sum64(both[:])>>1) &^ (hashesInBucket - 1)
}

// cutNumber returns the number that a key ends in, or 0, and what comes before it.
func cutNumber(key []byte) (prefix []byte, number uint64) {
	const maxDigits = 18
	end := len(key)
	if end > 0 && key[end-1] == '"' {
		end--
	}
	start := end
	for scale := uint64(1); start > 0 && end-start < maxDigits && key[start-1]-'0' < 10; scale *= 10 {
		start--
		number += scale * uint64(key[start]-'0')
	}
	return key[:start], number
}

// ownHash is the hash of a page that holds just the key in a slot.
func ownHash(shared int64, slot int) int64 { return shared + 1 + int64(slot) }

// queue holds edits, to be read by bucket and by key. Each key's stay in the order that they came.
//
// The edits are encoded, so that a batch holds many and the garbage collector needn't scan them.
type queue struct {
	edits shelf // each after its bucket's number, its slot and its key
	count int

	shared  []int64 // each bucket's hash, in the order of their first edits
	numbers map[int64]uint32
	// last is the last edit's bucket. A table that is read in order comes a bucket at a time.
	last struct {
		prefix []byte
		n      uint64
		number uint32
	}

	encoded []byte
	taken   keyEdits
	warmth  byte // keeps the reads of warm from being compiled away
}

// place is an edit's bucket number, slot and position in a queue, from the highest bits to the lowest.
type place uint64

const (
	positionBits = 32
	// takenPosition stands for the position of an edit that has been handed out.
	takenPosition = math.MaxUint32
)

func (p place) bucket() int      { return int(p>>positionBits) / slotsPerBucket }
func (p place) slot() int        { return int(p>>positionBits) % slotsPerBucket }
func (p place) position() uint32 { return uint32(p) }

// add copies a key's new last edit.
func (q *queue) add(key []byte, e *edit) {
	prefix, number := cutNumber(key)
	slot := q.bucketNumber(prefix, number/slotsPerBucket)*slotsPerBucket + uint32(number%slotsPerBucket)
	q.encoded = binary.LittleEndian.AppendUint32(q.encoded[:0], slot)
	q.encoded = e.append(appendSized(q.encoded, key))
	q.edits.keep(q.encoded)
	q.count++
}

// slotBytes is the size of the bucket's number and the slot in a kept edit.
const slotBytes = 4

// at returns the key and then the edit that are kept at a place.
func (q *queue) at(p place) reader { return q.edits.at(p.position())[slotBytes:] }

// sortedPlaces lists the edits. A list that grew with them would leave much garbage.
func (q *queue) sortedPlaces() []place {
	places := make([]place, 0, q.count)
	for position, kept := range q.edits.all() {
		places = append(places, place(binary.LittleEndian.Uint32(kept))<<positionBits|place(position))
	}
	if !slices.IsSorted(places) {
		groups.RadixSort(places)
	}
	return places
}

// bucketNumber returns the queue's number for the n-th bucket of a prefix, which it adds if need be.
func (q *queue) bucketNumber(prefix []byte, n uint64) uint32 {
	if len(q.shared) > 0 && q.last.n == n && bytes.Equal(q.last.prefix, prefix) {
		return q.last.number
	}
	shared := sharedHash(prefix, n)
	number, found := q.numbers[shared]
	if !found {
		if q.numbers == nil {
			q.numbers = map[int64]uint32{}
		}
		number = uint32(len(q.shared))
		q.numbers[shared] = number
		q.shared = append(q.shared, shared)
	}
	q.last.prefix = append(q.last.prefix[:0], prefix...)
	q.last.n = n
	q.last.number = number
	return number
}

// release empties the queue, and leaves its memory to others.
func (q *queue) release() {
	q.edits.release()
	*q = queue{}
}

func (q *queue) bytes() int {
	const placeBytes, bucketBytes = 8, 48 // the latter for the map and the list
	return q.edits.bytes + placeBytes*q.count + bucketBytes*len(q.shared)
}

// chunks yields the buckets in the order of their first edits, so many at a time. Each chunk lasts
// until the next, and no edit may be added afterwards.
func (q *queue) chunks(size int) iter.Seq[[]bucket] {
	return func(yield func([]bucket) bool) {
		q.numbers = nil
		var chunk []bucket
		for places := range operator.Runs(q.sortedPlaces(), func(a, b place) bool { return a.bucket() == b.bucket() }) {
			b := bucket{queue: q, shared: q.shared[places[0].bucket()], places: places}
			for _, p := range places {
				b.slots |= 1 << p.slot()
			}
			chunk = append(chunk, b)
			if len(chunk) < size && places[0].bucket() < len(q.shared)-1 {
				continue
			}
			if !yield(chunk) {
				return
			}
			chunk = chunk[:0]
		}
	}
}

// bucket is the edits of the keys that share a hash.
type bucket struct {
	queue  *queue
	shared int64
	slots  uint32  // a bit for each that has a key
	places []place // in order
}

// warm reads the memory of the edits that are left. They lie far apart, and here the
// processor can wait for many at once.
func (b *bucket) warm() {
	const usualBytes = 40
	for _, p := range b.places {
		if p.position() != takenPosition {
			rest := b.queue.edits.from(p.position())
			b.queue.warmth += rest[0] + rest[min(usualBytes, len(rest)-1)]
		}
	}
}

// editBytes is the size of the edits, none of which may have been taken.
func (b *bucket) editBytes() (total int) {
	for _, p := range b.places {
		total += len(b.queue.at(p))
	}
	return total
}

// take hands out a key's edits, or returns nil if it has none left. They last until the next call.
func (b *bucket) take(key []byte) *keyEdits {
	_, number := cutNumber(key)
	slot := int(number % slotsPerBucket)
	if b.slots&(1<<slot) == 0 {
		return nil
	}
	first, _ := slices.BinarySearchFunc(b.places, slot, func(p place, slot int) int { return p.slot() - slot })
	return b.takeFrom(first, key)
}

// takeFrom is take for a key that has no edit before some place, and has that place's slot.
func (b *bucket) takeFrom(first int, key []byte) *keyEdits {
	edits := &b.queue.taken
	edits.queue = b.queue
	edits.key = key
	edits.places = edits.places[:0]
	for i := first; i < len(b.places) && b.places[i].slot() == b.places[first].slot(); i++ {
		if b.places[i].position() != takenPosition && bytes.Equal(b.keyAt(i), key) {
			edits.places = append(edits.places, b.places[i])
			b.places[i] |= takenPosition
		}
	}
	if len(edits.places) == 0 {
		return nil
	}
	return edits
}

func (b *bucket) keyAt(i int) []byte {
	r := b.queue.at(b.places[i])
	return r.sized()
}

// takeRest hands out the edits of each key that take has not.
func (b *bucket) takeRest(each func(*keyEdits)) {
	for i := range b.places {
		if b.places[i].position() != takenPosition {
			each(b.takeFrom(i, b.keyAt(i)))
		}
	}
}

// keyEdits is the edits of one key, of which there is at least one.
type keyEdits struct {
	queue  *queue
	key    []byte
	places []place
	edit   edit
}

func (k *keyEdits) len() int { return len(k.places) }

// at returns the i-th edit. It lasts until the next, and its rows as long as the queue.
func (k *keyEdits) at(i int) *edit {
	r := k.queue.at(k.places[i])
	r.sized() // the key
	k.edit.decode(r)
	k.edit.number = k.places[i].position()
	return &k.edit
}
