package value

import "unsafe"

// Arena hands out memory for text and lists that all die together, so that
// decoding and evaluating allocate nothing once it has grown.
type Arena struct {
	text  []byte
	items []Value
	used  int
}

const (
	minArena = 1 << 10
	maxArena = 1 << 20 // what one huge record needed is not held for ever
)

// Buffer returns an empty buffer with room for at least size bytes. Append to
// it, beyond that if need be, and give the result to Keep before the next call.
func (a *Arena) Buffer(size int) []byte {
	if cap(a.text)-len(a.text) < size {
		a.text = make([]byte, 0, max(size, min(2*cap(a.text), maxArena), minArena))
	}
	return a.text[len(a.text):]
}

// Keep makes a STRING or BYTES of what was appended to the last Buffer.
func (a *Arena) Keep(b []byte) Value {
	if cap(b) == cap(a.text)-len(a.text) {
		a.text = a.text[:len(a.text)+len(b)]
	}
	a.used += len(b)
	return Bytes(b)
}

// Items returns n NULLs to fill and give to List.
func (a *Arena) Items(n int) []Value {
	if cap(a.items)-len(a.items) < n {
		a.items = make([]Value, 0, max(n, min(2*cap(a.items), maxArena), minArena))
	}
	a.used += n * int(unsafe.Sizeof(Value{}))
	from := len(a.items)
	a.items = a.items[:from+n]
	return a.items[from : from+n : from+n]
}

// Used is how many bytes the arena has handed out.
func (a *Arena) Used() int { return a.used }

// Mark returns the arena as it is now, for Rewind.
func (a *Arena) Mark() Arena { return *a }

// Rewind ends the life of the values made since a Mark.
func (a *Arena) Rewind(mark Arena) {
	if len(a.items) != len(mark.items) || cap(a.items) != cap(mark.items) {
		clear(mark.items[len(mark.items):cap(mark.items)])
	}
	*a = mark
}

// Reset ends the life of every value made from the arena.
func (a *Arena) Reset() {
	clear(a.items)
	a.text = a.text[:0]
	a.items = a.items[:0]
	a.used = 0
	if cap(a.text) > maxArena || cap(a.items) > maxArena {
		*a = Arena{}
	}
}
