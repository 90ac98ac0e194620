package decode

import (
	"slices"

	"pgweir/internal/sql/value"
)

// placeholder is what Debezium sends for a large value that an UPDATE left alone, and
// Postgres therefore didn't log.
const placeholder = "__debezium_unavailable_value"

// uuidPlaceholder stands for it in an array of UUIDs: it is the version 3 UUID of its bytes.
const uuidPlaceholder = "b68a35a7-17ad-35b3-af2a-ae46edb4545a"

// isPlaceholder reports whether a value is the placeholder, in the form of its type.
func isPlaceholder(t value.Type, v value.Value) bool {
	switch {
	case v.IsNull():
		return false
	case t.IsText():
		return v.Text() == placeholder
	case t.Kind != value.KindArray && t.Kind != value.KindMap || len(v.List()) == 0:
		return false
	case t.Item(0).IsText():
		first := v.List()[0].Text()
		return first == placeholder || first == uuidPlaceholder
	default: // an array of numbers holds its bytes
		return t.Item(0).IsInteger() && slices.EqualFunc(v.List(), []byte(placeholder), func(item value.Value, b byte) bool { return item.Int() == int64(b) })
	}
}
