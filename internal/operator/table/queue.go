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
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], xxhash.Sum64(prefix))
	binary.LittleEndian.PutUint64(both[8:], number/slotsPerBucket)
	return int64(xxhash.Sum64(both[:])>>1) &^ (hashesInBucket - 1), int(number % slotsPerBucket)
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
	blocks     [][]byte // the keys and their edits, in the order that they came
	blockBytes int
	places     []place

	shared  []int64 // each bucket's hash, in the order of their first edits
	numbers map[int64]uint32
	// These are of the last edit's bucket.
	lastShared int64
	lastNumber uint32

	encoded []byte
	taken   keyEdits
	warmth  byte // keeps the reads of warm from being compiled away
}

// place is an edit's bucket number, slot and position in a queue, from the highest bits to the lowest.
type place uint64

const (
	positionBits = 32
	offsetBits   = 16 // of a position; the rest number its block
	// takenPosition stands for the position of an edit that has been handed out.
	takenPosition = math.MaxUint32
)

func (p place) bucket() int      { return int(p>>positionBits) / slotsPerBucket }
func (p place) slot() int        { return int(p>>positionBits) % slotsPerBucket }
func (p place) position() uint32 { return uint32(p) }

// add copies a key's new last edit.
func (q *queue) add(key []byte, e *edit) {
	shared, slot := locate(key)
	q.encoded = e.append(appendSized(q.encoded[:0], key))
	position := q.keep(q.encoded)
	q.places = append(q.places, (place(q.number(shared))*slotsPerBucket+place(slot))<<positionBits|place(position))
}

func (q *queue) keep(encoded []byte) (position uint32) {
	const smallBlock, largeBlock = 1 << 10, 1 << offsetBits
	size := binary.MaxVarintLen32 + len(encoded)
	last := len(q.blocks) - 1
	if last < 0 || len(q.blocks[last])+size > min(cap(q.blocks[last]), largeBlock) {
		capacity := max(size, min(q.blockBytes, largeBlock), smallBlock)
		q.blocks = append(q.blocks, make([]byte, 0, capacity))
		q.blockBytes += capacity
		last++
	}
	position = uint32(last<<offsetBits | len(q.blocks[last]))
	q.blocks[last] = appendSized(q.blocks[last], encoded)
	return position
}

// at returns the key and then the edit that are kept at a place.
func (q *queue) at(p place) reader {
	r := q.from(p)
	return r.sized()
}

// from returns a block from a place on.
func (q *queue) from(p place) reader {
	return q.blocks[p.position()>>offsetBits][p.position()%(1<<offsetBits):]
}

// number returns the number of the bucket with a hash, which it adds if need be.
func (q *queue) number(shared int64) uint32 {
	if len(q.shared) > 0 && q.lastShared == shared {
		return q.lastNumber
	}
	number, found := q.numbers[shared]
	if !found {
		if q.numbers == nil {
			q.numbers = map[int64]uint32{}
		}
		number = uint32(len(q.shared))
		q.numbers[shared] = number
		q.shared = append(q.shared, shared)
	}
	q.lastShared = shared
	q.lastNumber = number
	return number
}

func (q *queue) bytes() int {
	const placeBytes, bucketBytes = 8, 48 // the latter for the map and the list
	return q.blockBytes + placeBytes*cap(q.places) + bucketBytes*len(q.shared)
}

// chunks yields the buckets in the order of their first edits, so many at a time. Each chunk lasts
// until the next, and no edit may be added afterwards.
func (q *queue) chunks(size int) iter.Seq[[]bucket] {
	return func(yield func([]bucket) bool) {
		q.numbers = nil
		groups.RadixSort(q.places)
		var chunk []bucket
		for places := range operator.Runs(q.places, func(a, b place) bool { return a.bucket() == b.bucket() }) {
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
			rest := b.queue.from(p)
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
