package topn

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/value"
)

// A row's sort key has three parts: its partition, what ORDER BY names, and its other values,
// which break ties. Each is made of bytes that sort as the values do. The first and the last
// part are cut short and end in a digest if they are long, so that the key fits an index and
// still tells any two rows apart. All of this is part of the stored format.
const (
	maxPartitionBytes = 48
	maxOrderBytes     = 2100
	maxTieBytes       = 256
	digestBytes       = 16
)

var errLongOrder = errors.New("the values of ORDER BY are too long: the limit is 2,000 bytes")

// The first byte of a value. An integer adds its length to notNull, or subtracts it if negative.
const (
	nullFirst      = 0x01
	notNull        = 0x80
	nullLast       = 0xfe
	afterPartition = 0xff // above the first byte of any value
)

// entry is one distinct row of a partition, with how often it occurs or is added.
type entry struct {
	data     []byte // the ORDER BY part of its sort key, then its encoded values
	orderEnd int
	count    int64
}

func (e *entry) order() []byte  { return e.data[:e.orderEnd] }
func (e *entry) values() []byte { return e.data[e.orderEnd:] }

// encoder makes entries and sort keys. It belongs to one goroutine.
type encoder struct {
	shape        *operator.Shape
	keys, values groups.Codec
	order        []groupstore.OrderBy
	others       []int // the values that ORDER BY doesn't name
	// hasLookalikes is set if different values can sort as equal, as 0 and -0 do.
	hasLookalikes bool

	decoded     []value.Value
	data        []byte // of the entry that is being made
	left, right []byte // the ties that are being compared
}

func newEncoder(order []groupstore.OrderBy, shape *operator.Shape) *encoder {
	c := &encoder{
		shape: shape, order: order, keys: groups.NewCodec(shape.Keys), values: groups.NewExactCodec(shape.Values),
		decoded: make([]value.Value, max(len(shape.Keys), len(shape.Values))),
	}
	for i, field := range shape.Values {
		c.hasLookalikes = c.hasLookalikes || field.Type.IsFloat() || field.Type.IsNested()
		if !slices.ContainsFunc(order, func(item groupstore.OrderBy) bool { return item.Value == i }) {
			c.others = append(c.others, i)
		}
	}
	return c
}

// newEntry returns the entry of a row's values.
func (c *encoder) newEntry(values []value.Value, count int64) entry {
	c.data = c.appendOrder(c.data[:0], values)
	orderEnd := len(c.data)
	c.data = c.values.Append(c.data, values)
	return entry{data: slices.Clone(c.data), orderEnd: orderEnd, count: count}
}

// compare orders two entries of a partition as their sort keys do.
func (c *encoder) compare(a, b entry) int {
	if order := bytes.Compare(a.order(), b.order()); order != 0 || bytes.Equal(a.values(), b.values()) {
		return order
	}
	c.left = c.appendTie(c.left[:0], &a)
	c.right = c.appendTie(c.right[:0], &b)
	return bytes.Compare(c.left, c.right)
}

// appendPartition appends the first part of a sort key, given the partition's encoded key.
func (c *encoder) appendPartition(dst, key []byte) []byte {
	start := len(dst)
	c.keys.Decode(key, c.decoded)
	for i, field := range c.shape.Keys {
		dst = appendSorting(dst, field.Type, c.decoded[i])
	}
	return shorten(dst, start, maxPartitionBytes)
}

// appendOrder appends the second part of a sort key.
func (c *encoder) appendOrder(dst []byte, values []value.Value) []byte {
	for _, item := range c.order {
		v := values[item.Value]
		if v.IsNull() && !item.NullsFirst {
			dst = append(dst, nullLast)
			continue
		}
		start := len(dst)
		dst = appendSorting(dst, c.shape.Values[item.Value].Type, v)
		if item.Descending && !v.IsNull() {
			for i := start; i < len(dst); i++ {
				dst[i] = ^dst[i]
			}
		}
	}
	return dst
}

// appendTie appends the third part of a sort key.
func (c *encoder) appendTie(dst []byte, e *entry) []byte {
	start := len(dst)
	c.values.Decode(e.values(), c.decoded)
	for _, i := range c.others {
		dst = appendSorting(dst, c.shape.Values[i].Type, c.decoded[i])
	}
	if c.hasLookalikes {
		dst = append(dst, e.values()...)
	}
	return shorten(dst, start, maxTieBytes)
}

// shorten cuts the part of a key that begins at start to a limit, if it is longer, and appends
// a digest of the whole part.
func shorten(key []byte, start, limit int) []byte {
	if len(key)-start <= limit {
		return key
	}
	digest := sha256.Sum256(key[start:])
	return append(key[:start+limit], digest[:digestBytes]...)
}

// appendSorting appends bytes that sort as value.Compare does, and that no other value's begin with.
func appendSorting(dst []byte, t value.Type, v value.Value) []byte {
	const end, escapedZero = 0x00, 0xff
	switch {
	case v.IsNull():
		return append(dst, nullFirst)
	case t.IsNested():
		dst = append(dst, notNull)
		for i, item := range v.List() {
			dst = appendSorting(dst, t.Item(i), item)
		}
		return append(dst, end)
	case t.IsText():
		dst = append(dst, notNull)
		for _, b := range []byte(v.Text()) {
			dst = append(dst, b)
			if b == 0 {
				dst = append(dst, escapedZero)
			}
		}
		return append(dst, end, end)
	case t.IsFloat():
		return binary.BigEndian.AppendUint64(append(dst, notNull), sortingBits(v.Float()))
	default:
		return appendInteger(dst, v.Wide())
	}
}

// sortingBits returns a number that sorts as a float does, with NaN last and the two zeros as one.
func sortingBits(f float64) uint64 {
	const signBit = 1 << 63
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^math.Float64bits(f)
	default:
		return math.Float64bits(f) | signBit
	}
}

// appendInteger appends an integer's length and then its bytes, without those that only repeat its sign.
func appendInteger(dst []byte, n value.Int128) []byte {
	sign := uint64(n.Hi >> 63) // all ones if negative
	length := (bits.Len64(n.Lo^sign) + 7) / 8
	if high := uint64(n.Hi) ^ sign; high != 0 {
		length = 8 + (bits.Len64(high)+7)/8
	}
	tag := byte(notNull + length)
	if n.Hi < 0 {
		tag = byte(notNull - 1 - length)
	}
	var whole [16]byte
	binary.BigEndian.PutUint64(whole[:8], uint64(n.Hi))
	binary.BigEndian.PutUint64(whole[8:], n.Lo)
	return append(append(dst, tag), whole[len(whole)-length:]...)
}
