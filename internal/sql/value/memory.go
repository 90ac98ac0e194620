package value

import (
	"strings"
	"unsafe"
)

// Borrows reports whether t's values point into other memory, so that keeping one takes a copy.
func (t Type) Borrows() bool { return t.IsText() || t.IsNested() }

// Clone returns a copy of v that shares no memory with it.
func Clone(t Type, v Value) Value {
	switch {
	case v.IsNull():
		return v
	case t.IsText():
		return String(strings.Clone(v.Text()))
	case t.IsNested():
		items := make([]Value, len(v.List()))
		for i, item := range v.List() {
			items[i] = Clone(t.Item(i), item)
		}
		return List(items)
	default:
		return v
	}
}

// Clone returns a copy of v whose text and items are the arena's.
func (a *Arena) Clone(t Type, v Value) Value {
	switch {
	case v.IsNull():
		return v
	case t.IsText():
		return a.Keep(append(a.Buffer(len(v.Text())), v.Text()...))
	case t.IsNested():
		items := a.Items(len(v.List()))
		for i, item := range v.List() {
			items[i] = a.Clone(t.Item(i), item)
		}
		return List(items)
	default:
		return v
	}
}

// Size is how many bytes of text and items v points to. The Value itself isn't counted.
func Size(t Type, v Value) int {
	switch {
	case t.IsText():
		return len(v.Text())
	case t.IsNested():
		size := len(v.List()) * int(unsafe.Sizeof(v))
		for i, item := range v.List() {
			size += Size(t.Item(i), item)
		}
		return size
	default:
		return 0
	}
}
