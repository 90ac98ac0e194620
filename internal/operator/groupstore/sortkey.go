package groupstore

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/sql/value"
)

// OrderBy is one item of an ORDER BY.
type OrderBy struct {
	Value      int // the position among the values
	Descending bool
	NullsFirst bool
}

// sortOrder orders a group's members totally: by some items, and then by all their values,
// so that ties don't go by arrival.
type sortOrder struct {
	items  []OrderBy
	types  []value.Type
	buffer []byte

	// These are set if two members may be equal and yet look different.
	canonical, exact groups.Codec
	canonicalBytes   []byte
}

func newSortOrder(items []OrderBy, members []value.Field) *sortOrder {
	o := &sortOrder{items: append([]OrderBy(nil), items...)}
	ordered := map[int]bool{}
	for _, item := range items {
		ordered[item.Value] = true
	}
	for i, member := range members {
		o.types = append(o.types, member.Type)
		if !ordered[i] {
			o.items = append(o.items, OrderBy{Value: i, NullsFirst: true})
		}
	}
	if slices.ContainsFunc(members, hasSpellings) {
		o.canonical = groups.NewCodec(members)
		o.exact = groups.NewExactCodec(members)
	}
	return o
}

// hasSpellings reports whether a field's equal values may differ in a zero's sign or a MAP's order.
func hasSpellings(field value.Field) bool {
	return field.Type.IsFloat() || field.Type.Kind == value.KindMap || slices.ContainsFunc(field.Type.Fields, hasSpellings)
}

// appendSpelling appends nothing for a member in its canonical form, and for any other the bytes
// that tell it from the members that it equals.
func (o *sortOrder) appendSpelling(key []byte, member []value.Value) []byte {
	spelt := o.exact.Append(key, member)
	o.canonicalBytes = o.canonical.Append(o.canonicalBytes[:0], member)
	if bytes.Equal(spelt[len(key):], o.canonicalBytes) {
		return spelt[:len(key)]
	}
	return spelt
}

func (o *sortOrder) compare(a, b []value.Value) int {
	for _, item := range o.items {
		x, y := a[item.Value], b[item.Value]
		order, reversed := value.Compare(o.types[item.Value], x, y), item.Descending
		if x.IsNull() || y.IsNull() {
			reversed = !item.NullsFirst
		}
		if reversed {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	for i, t := range o.types {
		if order := value.CompareExact(t, a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

// maxOrderBytes is how much of a member goes into its sort key. With a group's key of the
// greatest length it still fits an index.
const maxOrderBytes = 256

// The first byte of a value in a sort key. afterGroup is above them all.
const (
	nullFirst = iota
	notNull
	nullLast
	afterGroup
)

// sortKey returns a group's key and then bytes that sort as its member does. Members whose
// bytes were cut at maxOrderBytes may share a sort key. It lasts until the next call, and
// is part of the stored format.
func (o *sortOrder) sortKey(group []byte, member []value.Value) []byte {
	key, limit := append(o.buffer[:0], group...), len(group)+maxOrderBytes
	for _, item := range o.items {
		switch v := member[item.Value]; {
		case len(key) >= limit:
		case v.IsNull() && item.NullsFirst:
			key = append(key, nullFirst)
		case v.IsNull():
			key = append(key, nullLast)
		default:
			key = append(key, notNull)
			start := len(key)
			key = appendOrdered(key, o.types[item.Value], v)
			for i := start; item.Descending && i < len(key); i++ {
				key[i] = ^key[i]
			}
		}
	}
	if o.exact != nil && len(key) < limit {
		key = o.appendSpelling(key, member)
	}
	o.buffer = key
	return key[:min(len(key), limit)]
}

// keyAfterFirstValue returns a key above those of all members with the same first value, which
// they must be sorted by, and below all later ones. It is nil if that value is too long to tell.
func (o *sortOrder) keyAfterFirstValue(group []byte, member []value.Value) []byte {
	key := slices.Concat(group, []byte{nullFirst})
	if !member[0].IsNull() {
		key[len(group)] = notNull
		key = appendOrdered(key, o.types[0], member[0])
	}
	if len(key) >= len(group)+maxOrderBytes {
		return nil
	}
	return append(key, afterGroup)
}

// appendOrdered appends bytes that sort as value.Compare does, and that no other value's begin with.
func appendOrdered(dst []byte, t value.Type, v value.Value) []byte {
	const signBit = 1 << 63
	const wideNegative, narrow, widePositive = 0, 1, 2
	switch {
	case t.IsText():
		text := v.Text()
		for i := range min(len(text), maxOrderBytes) {
			dst = append(dst, text[i])
			if text[i] == 0 {
				dst = append(dst, math.MaxUint8)
			}
		}
		return append(dst, 0, 0)
	case t.IsNested():
		return appendOrderedItems(dst, t, value.OrderedItems(t, v))
	case t.IsFloat():
		switch f := v.Float(); {
		case math.IsNaN(f):
			return binary.BigEndian.AppendUint64(dst, math.MaxUint64)
		case f < 0:
			return binary.BigEndian.AppendUint64(dst, ^math.Float64bits(f))
		default:
			return binary.BigEndian.AppendUint64(dst, math.Float64bits(f)|signBit)
		}
	case v.IsWide():
		wide, size := v.Wide(), byte(widePositive)
		if wide.Sign() < 0 {
			size = wideNegative
		}
		dst = binary.BigEndian.AppendUint64(append(dst, size), uint64(wide.Hi))
		return binary.BigEndian.AppendUint64(dst, wide.Lo)
	default:
		return binary.BigEndian.AppendUint64(append(dst, narrow), uint64(v.Int())^signBit)
	}
}

// appendOrderedItems is appendOrdered for a nested value. It stops where a sort key would be cut.
func appendOrderedItems(dst []byte, t value.Type, items []value.Value) []byte {
	const end, nullItem, otherItem = 0, 1, 2
	limit := len(dst) + maxOrderBytes
	for i := 0; i < len(items) && len(dst) < limit; i++ {
		if items[i].IsNull() {
			dst = append(dst, nullItem)
		} else {
			dst = appendOrdered(append(dst, otherItem), t.Item(i), items[i])
		}
	}
	return append(dst, end)
}
