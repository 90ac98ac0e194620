package groups

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/sql/value"
)

// MaxKeyBytes is the longest encoded group key: 2,000 bytes of text and their
// length. A result table's index must hold it.
const MaxKeyBytes = 2002

// ErrLongKey reports a key past MaxKeyBytes.
var ErrLongKey = errors.New("the group key is too long: the limit is 2,000 bytes")

// Codec encodes rows as keys: bytes that are equal just when value.Compare finds the values
// equal. Stored hashes are made from them, so the encoding is part of the stored format.
// It has an entry for each column, so codecs can be sliced and joined.
type Codec []columnCodec

type columnCodec struct {
	kind   value.Kind
	exact  bool
	nested *nestedCodec // nil for a scalar
}

type nestedCodec struct {
	t     value.Type
	items Codec // for the type's Fields
}

// NewCodec returns the codec for some columns. It decodes -0 as 0, and a MAP in its keys' order.
func NewCodec(fields []value.Field) Codec { return newCodec(fields, false) }

// NewExactCodec returns a codec that gives back just what it was given. Its bytes are equal
// when value.CompareExact finds the values equal.
func NewExactCodec(fields []value.Field) Codec { return newCodec(fields, true) }

func newCodec(fields []value.Field, exact bool) Codec {
	codec := make(Codec, len(fields))
	for i, field := range fields {
		codec[i] = columnCodec{kind: field.Type.Kind, exact: exact}
		if field.Type.IsNested() {
			codec[i].nested = &nestedCodec{t: field.Type, items: newCodec(field.Type.Fields, exact)}
		}
	}
	return codec
}

// Append encodes the first len(c) values.
func (c Codec) Append(dst []byte, values []value.Value) []byte {
	for i, column := range c {
		switch v, kind := values[i], column.kind; {
		case v.IsNull():
			dst = append(dst, 0)
		case kind == value.KindString || kind == value.KindBytes:
			dst = append(binary.AppendUvarint(dst, uint64(len(v.Text()))+1), v.Text()...)
		case kind == value.KindFloat || kind == value.KindDouble:
			dst = binary.BigEndian.AppendUint64(append(dst, 1), floatBits(v.Float(), column.exact))
		case column.nested != nil:
			dst = column.nested.append(dst, v, column.exact)
		case v.IsWide():
			dst = binary.AppendVarint(binary.AppendVarint(append(dst, wide), v.Int()), v.Wide().Hi)
		default:
			dst = binary.AppendVarint(append(dst, 1), v.Int())
		}
	}
	return dst
}

// append encodes a nested value as text is: one more than the number of its items, and then those.
func (n *nestedCodec) append(dst []byte, v value.Value, exact bool) []byte {
	items := v.List()
	if !exact {
		items = value.OrderedItems(n.t, v)
	}
	dst = binary.AppendUvarint(dst, uint64(len(items))+1)
	for at := 0; at < len(items); at += len(n.items) {
		dst = n.items.Append(dst, items[at:])
	}
	return dst
}

// decode reads so many items into out, unless that is nil, and returns how many bytes they took.
func (n *nestedCodec) decode(key []byte, count int, out []value.Value) (length int) {
	for at := 0; at < count; at += len(n.items) {
		length += n.items.Decode(key[length:], out[min(at, len(out)):])
	}
	return length
}

const wide = 2

// floatBits makes all NaNs one, and unless exact is set the two zeros too.
func floatBits(f float64, exact bool) uint64 {
	const nan = 0x7ff8 << 48
	switch {
	case f == 0 && !exact:
		return 0
	case math.IsNaN(f):
		return nan
	default:
		return math.Float64bits(f)
	}
}

// Decode reads len(c) values into out, unless that is nil, and returns how many
// bytes they took. Text shares the key's bytes.
func (c Codec) Decode(key []byte, out []value.Value) (length int) {
	varint := func() int64 {
		n, size := binary.Varint(key[length:])
		length += size
		return n
	}
	for i, column := range c {
		kind := column.kind
		tag, size := binary.Uvarint(key[length:])
		length += size
		var v value.Value
		switch {
		case tag == 0:
		case kind == value.KindString || kind == value.KindBytes:
			v = value.Bytes(key[length : length+int(tag)-1])
			length += int(tag) - 1
		case kind == value.KindFloat || kind == value.KindDouble:
			v = value.Float(math.Float64frombits(binary.BigEndian.Uint64(key[length:])))
			length += 8
		case column.nested != nil:
			var items []value.Value
			if out != nil {
				items = make([]value.Value, tag-1)
			}
			length += column.nested.decode(key[length:], int(tag)-1, items)
			v = value.List(items)
		case tag == wide:
			v = value.Wide(value.Int128{Lo: uint64(varint()), Hi: varint()})
		default:
			v = value.Int(varint())
		}
		if out != nil {
			out[i] = v
		}
	}
	return length
}

// Hashes is how many different values Hash gives.
const Hashes = 1 << 31

// Hash is the stored hash of a key. Rows are found by it, and all keys that share
// one are read and published together, so a collision costs only time.
func Hash(key []byte) int64 { return int64(xxhash.Sum64(key) % Hashes) }
