// Package blocks lends the blocks of memory that rows pass through on their way to Postgres.
// Near the heap's limit, allocating them anew would keep the garbage collector running.
package blocks

import "sync"

// Size is the capacity of the blocks that are used again.
const Size = 64 << 10

var free = sync.Pool{New: func() any { return new([Size]byte) }}

// New returns an empty block with a capacity.
func New(capacity int) []byte {
	if capacity != Size {
		return make([]byte, 0, capacity)
	}
	return free.Get().(*[Size]byte)[:0]
}

// Free takes back blocks that New has returned. Nothing may point into them any more.
func Free(list [][]byte) {
	for _, block := range list {
		if cap(block) == Size {
			free.Put((*[Size]byte)(block[:Size]))
		}
	}
}
