package value

import (
	"cmp"
	"math"
	"strings"
)

// Compare orders two values of type t totally: NULL first, NaN above every
// number, -0 equal to 0, text by its bytes, and nested values item by item.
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
		x, y := a.List(), b.List()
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
