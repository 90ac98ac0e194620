package value

import (
	"math"
	"unsafe"
)

// Value is one SQL value; the zero Value is NULL. It does not know its Type,
// which the plan does, and it is three words so that it travels in registers.
// Text and lists are not copied: a Value lives as long as what it was made from.
type Value struct {
	_      [0]func()      // == would compare addresses
	data   unsafe.Pointer // the text or items; nil only in NULL
	lo, hi int64          // a 128-bit integer, a float's bits, or a length
}

// Null is SQL's NULL.
var Null Value

// notNull gives values without text or items an address that isn't nil.
var notNull Value

// Int makes an integer, a time, or a DECIMAL whose digits fit in 64 bits.
func Int(n int64) Value { return Value{data: unsafe.Pointer(&notNull), lo: n, hi: n >> 63} }

// Wide makes an exact number from 128 bits.
func Wide(n Int128) Value {
	return Value{data: unsafe.Pointer(&notNull), lo: int64(n.Lo), hi: n.Hi}
}

// Float makes a FLOAT or a DOUBLE.
func Float(f float64) Value {
	return Value{data: unsafe.Pointer(&notNull), lo: int64(math.Float64bits(f))}
}

// Bool makes a BOOLEAN.
func Bool(b bool) Value {
	if b {
		return Int(1)
	}
	return Int(0)
}

// String makes a STRING or BYTES.
func String(s string) Value {
	if s == "" {
		return Int(0)
	}
	return Value{data: unsafe.Pointer(unsafe.StringData(s)), lo: int64(len(s))}
}

// Bytes makes a STRING or BYTES that points into b, which must not change while the
// value is in use.
func Bytes(b []byte) Value { return String(unsafe.String(unsafe.SliceData(b), len(b))) }

// Shared returns the very bytes of a STRING or BYTES, which must not be changed.
func (v Value) Shared() []byte {
	text := v.Text()
	return unsafe.Slice(unsafe.StringData(text), len(text))
}

// List makes a ROW, an ARRAY or a MAP that points into items.
func List(items []Value) Value {
	if len(items) == 0 {
		return Int(0)
	}
	return Value{data: unsafe.Pointer(unsafe.SliceData(items)), lo: int64(len(items))}
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.data == nil }

// Int returns what Int was given, or the low half of a wide number.
func (v Value) Int() int64 { return v.lo }

// IsWide reports whether an exact number needs more than 64 bits.
func (v Value) IsWide() bool { return v.hi != v.lo>>63 }

// Wide returns an exact number whole.
func (v Value) Wide() Int128 { return Int128{Hi: v.hi, Lo: uint64(v.lo)} }

// Float returns what Float was given.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.lo)) }

// Bool reports whether a BOOLEAN is TRUE; NULL is not.
func (v Value) Bool() bool { return v.lo != 0 }

// Text returns the contents of a STRING or BYTES; NULL gives "".
func (v Value) Text() string { return unsafe.String((*byte)(v.data), int(v.lo)) }

// List returns the items of a nested value; NULL has none.
func (v Value) List() []Value { return unsafe.Slice((*Value)(v.data), int(v.lo)) }
