package decode

import (
	"pgweir/internal/sql/value"
)

// lastOfEachKey leaves each key of a map's items once, with its last value.
func lastOfEachKey(items []value.Value) []value.Value { return lastOfEach(items, value.Value.Text) }

func lastOfEach[Key comparable](items []value.Value, keyOf func(value.Value) Key) []value.Value {
	const searched = 64 // up to so many items, a search beats building an index
	var index map[Key]int
	if len(items) > searched {
		index = make(map[Key]int, len(items)/2)
	}
	kept := 0
	for i := 0; i < len(items); i += 2 {
		key := keyOf(items[i])
		place := 0
		if index == nil {
			for place < kept && keyOf(items[place]) != key {
				place += 2
			}
		} else if earlier, found := index[key]; found {
			place = earlier
		} else {
			place = kept
			index[key] = kept
		}
		copy(items[place:], items[i:i+2])
		kept = max(kept, place+2)
	}
	return items[:kept]
}

// collector gathers the items of nested values and counts them against the limit.
type collector struct {
	arena   *value.Arena
	lenient bool
	stack   []value.Value
	count   int // nested values in this message so far
}

func (c *collector) start(arena *value.Arena) {
	c.arena = arena
	c.stack = c.stack[:0]
	c.count = 0
}

// spend reports whether the message may hold n more values.
func (c *collector) spend(n int) bool {
	c.count += n
	return c.count <= maxValues
}

// push adds an item, and keeps the first fault unless faults are ignored.
// It reports whether the message is still within its limit of values.
func (c *collector) push(item value.Value, fault error, first *error) bool {
	if *first == nil && !c.lenient {
		*first = fault
	}
	c.stack = append(c.stack, item)
	return c.spend(1)
}

// pop makes a value of the items pushed since the stack had the given height.
func (c *collector) pop(t *target, height int, fault error) (value.Value, error) {
	pushed := c.stack[height:]
	c.stack = c.stack[:height]
	if fault != nil {
		return value.Null, fault
	}
	if t.Kind == value.KindMap && t.parts[0].IsText() {
		pushed = lastOfEachKey(pushed)
	} else if t.Kind == value.KindMap {
		pushed = lastOfEach(pushed, value.Value.Wide)
	}
	items := c.arena.Items(len(pushed))
	copy(items, pushed)
	return value.List(items), nil
}
