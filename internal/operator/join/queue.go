package join

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"

	"pgweir/internal/blocks"
	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// queue holds one side's changes, encoded. It has next to no pointers, so the garbage collector
// doesn't have to read it.
type queue struct {
	entries    []entry
	blocks     [][]byte
	blockBytes int
	warmth     byte // keeps the reads of warm from being compiled away
}

// entry is a queued change.
type entry struct {
	address, time int64
	weight        int64
	// The row's bytes are in a block, from start up to end.
	block, start, end int32
}

// add queues a change whose row is encoded in two parts.
func (q *queue) add(e entry, head, tail []byte) {
	const firstBlock = 1 << 10
	size := len(head) + len(tail)
	last := len(q.blocks) - 1
	if last < 0 || len(q.blocks[last])+size > cap(q.blocks[last]) {
		capacity := max(size, min(firstBlock+q.blockBytes, blocks.Size))
		q.blocks = append(q.blocks, blocks.New(capacity))
		q.blockBytes += capacity
		last++
	}
	e.block = int32(last)
	e.start = int32(len(q.blocks[last]))
	e.end = e.start + int32(size)
	q.blocks[last] = append(append(q.blocks[last], head...), tail...)
	if len(q.entries) == cap(q.entries) {
		q.entries = slices.Grow(q.entries, len(q.entries)) // append grows a long list in many small steps
	}
	q.entries = append(q.entries, e)
}

// bytes is the most memory that the queue takes, and as much again for the pages and rows that are
// made of it. Without that room the garbage collector would run all through a commit.
func (q *queue) bytes() int {
	const listGrowth = 2
	return 2 * (q.blockBytes + listGrowth*len(q.entries)*int(unsafe.Sizeof(entry{})))
}

func (q *queue) encoded(e entry) []byte { return q.blocks[e.block][e.start:e.end] }

func compareEntries(a, b entry) int {
	if a.address != b.address {
		return cmp.Compare(a.address, b.address)
	}
	return cmp.Compare(a.time, b.time)
}

// takesBack reports whether any change takes a row back.
func (q *queue) takesBack() bool {
	return slices.ContainsFunc(q.entries, func(e entry) bool { return e.weight < 0 })
}

// sort puts the changes in order of address and time.
func (q *queue) sort() { slices.SortFunc(q.entries, compareEntries) }

// consolidate is sort, but it also adds up the changes of each row, and puts those that take a
// row back before the others of their key and time.
func (q *queue) consolidate() {
	slices.SortFunc(q.entries, func(a, b entry) int {
		if order := compareEntries(a, b); order != 0 {
			return order
		}
		return bytes.Compare(q.encoded(a), q.encoded(b))
	})
	sums := q.entries[:0]
	for run := range operator.Runs(q.entries, func(a, b entry) bool { return bytes.Equal(q.encoded(a), q.encoded(b)) }) {
		sum := run[0]
		for _, e := range run[1:] {
			sum.weight += e.weight
		}
		if sum.weight != 0 {
			sums = append(sums, sum)
		}
	}
	slices.SortFunc(sums, func(a, b entry) int { return cmp.Or(compareEntries(a, b), cmp.Compare(a.weight, b.weight)) })
	q.entries = sums
}

// warmAhead is how many rows are fetched from memory together.
const warmAhead = 32

// warm brings some entries' rows into the processor's cache. Sorting has scattered them, and
// these reads wait for memory side by side, where decoding would wait for each in turn.
func (q *queue) warm(entries []entry) {
	const cacheLine, mostBytes = 64, 512
	var sum byte
	for _, e := range entries {
		row := q.encoded(e)
		for at := 0; at < min(len(row), mostBytes); at += cacheLine {
			sum += row[at]
		}
	}
	q.warmth = sum
}

// drain decodes a side's changes, as many at a time as there is memory for, and empties the
// queue. The changes last for the call of apply.
func (q *queue) drain(s *side, apply func([]change) error) error {
	const changeBytes = 200 // a change, and the places that it reads
	width := len(s.fields)
	atOnce := max(min(len(q.entries), budget.Working/2/(changeBytes+budget.ValueBytes*width)), 1)
	values := make([]value.Value, width*atOnce)
	changes := make([]change, atOnce)
	for some := range slices.Chunk(q.entries, atOnce) {
		for i, e := range some {
			if i%warmAhead == 0 {
				q.warm(some[i:min(i+warmAhead, len(some))])
			}
			decoded := row{values: values[i*width:][:width], weight: e.weight, address: e.address, time: e.time}
			s.codec.Decode(q.encoded(e), decoded.values)
			changes[i] = change{row: decoded, copies: e.weight}
		}
		if err := apply(changes[:len(some)]); err != nil {
			return err
		}
	}
	blocks.Free(q.blocks)
	*q = queue{}
	return nil
}
