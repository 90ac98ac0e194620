package table

import (
	"encoding/binary"

	"pgweir/internal/format/decode"
)

// edit is a change to one key. It waits in a queue, encoded, and is never stored.
type edit struct {
	number uint32 // grows with each of a queue's edits; the queue sets it
	cause  int32

	op decode.Op
	decode.Provenance
	topic     int32
	partition int32
	offset    int64
	// truncations is how many of its buffer's came before it.
	truncations   int
	before, after uint64 // the rows' fingerprints
	rows          []byte
	rank          uint64 // of a claim
	copies        int64  // of a claim

	keyless, repeatable, inherited, fails bool
	replay                                Replay

	kept          []int
	beforeRows    []byte
	beforeUnknown bool
}

// The bits of an encoded edit's first two bytes. Most of its fields are zero as a rule, and the
// bits from hasProvenance on say which groups of them follow.
const (
	isKeyless = 1 << iota
	isRepeatable
	isInherited
	isFailing
	isBeforeUnknown
	hasProvenance
	hasBefore
	hasAfter
	hasClaim
	hasRareFields
)

func bitIf(condition bool, bit uint16) uint16 {
	if condition {
		return bit
	}
	return 0
}

func (e *edit) header() uint16 {
	return bitIf(e.keyless, isKeyless) | bitIf(e.repeatable, isRepeatable) | bitIf(e.inherited, isInherited) |
		bitIf(e.fails, isFailing) | bitIf(e.beforeUnknown, isBeforeUnknown) |
		bitIf(e.Provenance != decode.Provenance{}, hasProvenance) | bitIf(e.before != 0, hasBefore) | bitIf(e.after != 0, hasAfter) |
		bitIf(e.rank != 0 || e.copies != 0, hasClaim) |
		bitIf(e.replay != FirstTime || e.topic != 0 || len(e.kept) > 0 || len(e.beforeRows) > 0, hasRareFields)
}

func appendVarints(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

// append encodes all but the edit's number.
func (e *edit) append(dst []byte) []byte {
	header := e.header()
	dst = append(binary.LittleEndian.AppendUint16(dst, header), byte(e.op))
	dst = appendVarints(dst, int64(e.cause), int64(e.partition), e.offset, int64(e.truncations))
	if header&hasProvenance != 0 {
		dst = appendVarints(dst, int64(e.Transaction), e.Position, e.Millis)
	}
	if header&hasBefore != 0 {
		dst = binary.LittleEndian.AppendUint64(dst, e.before)
	}
	if header&hasAfter != 0 {
		dst = binary.LittleEndian.AppendUint64(dst, e.after)
	}
	if header&hasClaim != 0 {
		dst = appendVarints(dst, int64(e.rank), e.copies)
	}
	if header&hasRareFields != 0 {
		dst = appendVarints(appendSized(dst, e.beforeRows), int64(e.replay), int64(e.topic), int64(len(e.kept)))
		for _, column := range e.kept {
			dst = appendVarints(dst, int64(column))
		}
	}
	return append(dst, e.rows...)
}

// decode is the reverse of append. The edit shares the bytes.
func (e *edit) decode(r reader) {
	header := binary.LittleEndian.Uint16(r.take(2))
	*e = edit{
		keyless: header&isKeyless != 0, repeatable: header&isRepeatable != 0, inherited: header&isInherited != 0,
		fails: header&isFailing != 0, beforeUnknown: header&isBeforeUnknown != 0,
	}
	e.op = decode.Op(r.take(1)[0])
	e.cause = int32(r.varint())
	e.partition = int32(r.varint())
	e.offset = r.varint()
	e.truncations = int(r.varint())
	if header&hasProvenance != 0 {
		e.Transaction = uint32(r.varint())
		e.Position = r.varint()
		e.Millis = r.varint()
	}
	if header&hasBefore != 0 {
		e.before = binary.LittleEndian.Uint64(r.take(8))
	}
	if header&hasAfter != 0 {
		e.after = binary.LittleEndian.Uint64(r.take(8))
	}
	if header&hasClaim != 0 {
		e.rank = uint64(r.varint())
		e.copies = r.varint()
	}
	if header&hasRareFields != 0 {
		e.beforeRows = r.sized()
		e.replay = Replay(r.varint())
		e.topic = int32(r.varint())
		for range r.varint() {
			e.kept = append(e.kept, int(r.varint()))
		}
	}
	e.rows = r
}
