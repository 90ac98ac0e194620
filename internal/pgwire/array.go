package pgwire

import (
	"iter"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/sql/value"
)

// Array returns the type of a column of arrays of t. Its values are BYTES, which hold an array
// as AppendArrayHeader and Append spell it.
func (t *Type) Array() Type {
	return Type{Name: t.Name + "[]", OID: pgtype.ByteaOID, Value: value.BytesType}
}

// TypeName returns the Name that a Type or its Array has, given the OID that Postgres has for it.
func TypeName(oid uint32) string {
	if known, found := pgtype.NewMap().TypeForOID(oid); found {
		if array, isArray := known.Codec.(*pgtype.ArrayCodec); isArray {
			return typeNames[array.ElementType.OID] + "[]"
		}
	}
	return typeNames[oid]
}

// arrayHeaderBytes is the length of the header of an array with one dimension.
const arrayHeaderBytes = 20

// AppendArrayHeader begins an array of so many values of t. Add each of them with Append.
func (t *Type) AppendArrayHeader(dst []byte, length int) []byte {
	// One dimension, which may hold NULLs and counts from 1.
	for _, word := range [...]uint32{1, 1, t.OID, uint32(length), 1} {
		dst = bigEndian.AppendUint32(dst, word)
	}
	return dst
}

// ArrayLength returns how many values an array has. NULL has none.
func ArrayLength(array []byte) int {
	const lengthAt = 12
	if len(array) < arrayHeaderBytes {
		return 0 // Postgres sends an empty array without dimensions
	}
	return int(bigEndian.Uint32(array[lengthAt:]))
}

// Elements yields the values of an array of t, with their positions. Text points into the array.
func (t *Type) Elements(array []byte) iter.Seq2[int, value.Value] {
	return func(yield func(int, value.Value) bool) {
		for i, body := range Tuple(array[min(len(array), arrayHeaderBytes):]).Fields() {
			if !yield(i, t.Decode(body)) {
				return
			}
		}
	}
}
