package value

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Compare orders two values of any type: NULL first, NaN above every number, -0 equal to 0,
// text by its bytes, and nested values item by item, with a MAP's entries in their keys' order.
func Compare(t Type, a, b Value) int {
	switch {
	case a.IsNull() || b.IsNull():
		return compareFlags(!a.IsNull(), !b.IsNull())
	case t.IsFloat():
		x, y := a.Float(), b.Float()
		if math.IsNaN(x) || math.IsNaN(y) {
			return compareFlags(math.IsNaN(x), math.IsNaN(y))
		}
		return cmp.Compare(x, y)
	case t.IsText():
		return strings.Compare(a.Text(), b.Text())
	case t.IsNested():
		x, y := OrderedItems(t, a), OrderedItems(t, b)
		for i := range min(len(x), len(y)) {
			if order := Compare(t.Item(i), x[i], y[i]); order != 0 {
				return order
			}
		}
		return cmp.Compare(len(x), len(y))
	default:
		return a.Wide().Cmp(b.Wide())
	}
}

func compareFlags(a, b bool) int { return int(Bool(a).Int() - Bool(b).Int()) }

// CompareExact is Compare, except that only values which can't be told apart are equal. Use it
// to break ties: -0 follows 0, and the order of a MAP's entries counts.
func CompareExact(t Type, a, b Value) int {
	if order := Compare(t, a, b); order != 0 {
		return order
	}
	return compareSpellings(t, a, b)
}

// compareSpellings orders two values that Compare finds equal.
func compareSpellings(t Type, a, b Value) int {
	switch {
	case t.IsFloat() && a.Float() == 0:
		return compareFlags(math.Signbit(a.Float()), math.Signbit(b.Float()))
	case t.IsNested():
		for i, item := range a.List() {
			if order := CompareExact(t.Item(i), item, b.List()[i]); order != 0 {
				return order
			}
		}
	}
	return 0
}

// OrderedItems returns the items of a nested value as they are compared: a MAP's entries are
// sorted, and other items stay as they are.
func OrderedItems(t Type, v Value) []Value {
	items := v.List()
	if t.Kind != KindMap || len(items) <= 2 {
		return items
	}
	entries := slices.SortedFunc(slices.Chunk(items, 2), func(a, b []Value) int {
		return cmp.Or(Compare(t.Item(0), a[0], b[0]), Compare(t.Item(1), a[1], b[1]))
	})
	return slices.Concat(entries...)
}
