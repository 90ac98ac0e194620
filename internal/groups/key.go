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

// Codec encodes rows of scalars as keys: bytes that are equal just when Postgres
// takes the values as equal. Stored hashes are made from them, so the encoding
// is part of the stored format.
type Codec []value.Kind

// NewCodec returns the codec for some columns.
func NewCodec(fields []value.Field) Codec {
	codec := make(Codec, len(fields))
	for i, field := range fields {
		codec[i] = field.Type.Kind
	}
	return codec
}

// Append encodes the first len(c) values.
func (c Codec) Append(dst []byte, values []value.Value) []byte {
	for i, kind := range c {
		switch v := values[i]; {
		case v.IsNull():
			dst = append(dst, 0)
		case kind == value.KindString || kind == value.KindBytes:
			dst = append(binary.AppendUvarint(dst, uint64(len(v.Text()))+1), v.Text()...)
		case kind == value.KindFloat || kind == value.KindDouble:
			dst = binary.BigEndian.AppendUint64(append(dst, 1), canonicalBits(v.Float()))
		case v.IsWide():
			dst = binary.AppendVarint(binary.AppendVarint(append(dst, wide), v.Int()), v.Wide().Hi)
		default:
			dst = binary.AppendVarint(append(dst, 1), v.Int())
		}
	}
	return dst
}

const wide = 2

// canonicalBits makes the two zeros one, and all NaNs.
func canonicalBits(f float64) uint64 {
	const nan = 0x7ff8 << 48
	switch {
	case f == 0:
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
	for i, kind := range c {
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
