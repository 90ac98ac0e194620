package topn

import "pgweir/internal/pgwire"

// dataPool holds the data of a buffer's entries in a few large blocks, which cost the garbage
// collector far less than an object for each. The room of a dropped entry goes to the next of its size.
type dataPool struct {
	blocks     pgwire.Store
	spare      [][][]byte // by size, in steps of sizeStep
	largeBytes int        // of the data that is too large for the blocks
}

const (
	sizeStep    = 16
	largestSize = 4096
)

var padding [sizeStep]byte

// keep returns a copy of some data.
func (p *dataPool) keep(data []byte) []byte {
	if len(data) > largestSize {
		p.largeBytes += len(data)
		return append(make([]byte, 0, len(data)), data...)
	}
	size := (len(data) + sizeStep - 1) / sizeStep
	if size >= len(p.spare) || len(p.spare[size]) == 0 {
		return p.blocks.Keep(data, padding[:size*sizeStep-len(data)])[:len(data)]
	}
	last := len(p.spare[size]) - 1
	room := p.spare[size][last]
	p.spare[size] = p.spare[size][:last]
	return append(room[:0], data...)
}

// drop takes back what keep has returned.
func (p *dataPool) drop(data []byte) {
	if len(data) > largestSize {
		p.largeBytes -= len(data)
		return
	}
	size := cap(data) / sizeStep
	for size >= len(p.spare) {
		p.spare = append(p.spare, nil)
	}
	p.spare[size] = append(p.spare[size], data)
}

func (p *dataPool) bytes() int { return p.blocks.Bytes + p.largeBytes }
