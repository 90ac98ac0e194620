package table

import (
	"encoding/binary"
	"iter"

	"pgweir/internal/blocks"
)

// shelf keeps byte strings, and finds them by position. Unlike a slice a position is no
// pointer, so the garbage collector needn't scan a list of them.
type shelf struct {
	blocks [][]byte
	bytes  int // the blocks' capacity
}

// offsetBits is how many bits of a position are an offset. The rest number its block.
const offsetBits = 16

// keep copies a string. Its position is higher than those before.
func (s *shelf) keep(text []byte) (position uint32) {
	const smallBlock, largeBlock = 1 << 10, 1 << offsetBits
	size := binary.MaxVarintLen32 + len(text)
	last := len(s.blocks) - 1
	if last < 0 || len(s.blocks[last])+size > min(cap(s.blocks[last]), largeBlock) {
		capacity := max(size, min(s.bytes, largeBlock), smallBlock)
		s.blocks = append(s.blocks, blocks.New(capacity))
		s.bytes += capacity
		last++
	}
	position = uint32(last<<offsetBits | len(s.blocks[last]))
	s.blocks[last] = appendSized(s.blocks[last], text)
	return position
}

// at returns the string at a position.
func (s *shelf) at(position uint32) reader {
	r := s.from(position)
	return r.sized()
}

// from returns a block from a position on.
func (s *shelf) from(position uint32) reader {
	return s.blocks[position>>offsetBits][position%(1<<offsetBits):]
}

// all yields the strings with their positions, in order.
func (s *shelf) all() iter.Seq2[uint32, reader] {
	return func(yield func(uint32, reader) bool) {
		for number, block := range s.blocks {
			for rest := reader(block); len(rest) > 0; {
				position := uint32(number<<offsetBits | (len(block) - len(rest)))
				if !yield(position, rest.sized()) {
					return
				}
			}
		}
	}
}

// release empties the shelf, and leaves its memory to others.
func (s *shelf) release() {
	blocks.Free(s.blocks)
	*s = shelf{}
}
