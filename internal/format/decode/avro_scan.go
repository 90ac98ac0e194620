package decode

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
)

// branch returns the type of the value that comes next. Of a union it reads the branch's number.
func (r *avroReader) branch(t *avroType) *avroType {
	if t.kind != avroUnion {
		return t
	}
	if i, ok := r.readChoice(len(t.parts)); ok {
		return t.parts[i]
	}
	return t
}

// eachField has visit step over each of a record's values.
func (r *avroReader) eachField(record *avroType, visit func(name string, t *avroType)) {
	for i := 0; i < len(record.parts) && r.countValue(); i++ {
		visit(record.Fields[i].Name, r.branch(record.parts[i]))
	}
}

// span steps over a value and returns its bytes.
func (r *avroReader) span(t *avroType) []byte {
	start := r.rest
	r.skip(t)
	return start[:len(start)-len(r.rest)]
}

// stop ends the reading of a message. The first error is the one that is reported.
func (r *avroReader) stop(err error) {
	r.rest = nil
	r.err = cmp.Or(r.err, err)
}

// long reads an int or a long, which Avro writes as a zigzag varint.
func (r *avroReader) long() int64 {
	// Lengths vary from record to record, so a loop over the bytes would often be mispredicted.
	if len(r.rest) >= 8 {
		w := word(r.rest, 0)
		if ends := ^w & highBits; ends != 0 {
			r.rest = r.rest[bits.TrailingZeros64(ends)/8+1:]
			return fromZigzag(joinSevens(w & (ends ^ (ends - 1))))
		}
	}
	var n uint64
	for i, b := range r.rest {
		n |= uint64(b&0x7f) << (7 * i & 63)
		if b < 0x80 && (i < 9 || i == 9 && b < 2) {
			r.rest = r.rest[i+1:]
			return fromZigzag(n)
		} else if i == 9 {
			break
		}
	}
	r.stop(errAvroShort)
	return 0
}

// joinSevens packs the low seven bits of each of a word's bytes. Each step joins neighbouring groups.
func joinSevens(w uint64) uint64 {
	w = w&0x007f007f007f007f | w&0x7f007f007f007f00>>1
	w = w&0x00003fff00003fff | w&0x3fff00003fff0000>>2
	return w&0x000000000fffffff | w&0x0fffffff00000000>>4
}

func fromZigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// take reads the next n bytes.
func (r *avroReader) take(n int64) []byte {
	if uint64(n) > uint64(len(r.rest)) {
		r.stop(errAvroShort)
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *avroReader) double() float64 {
	if b := r.take(8); b != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// readChoice reads the number of one of n branches or symbols.
func (r *avroReader) readChoice(n int) (int, bool) {
	i := r.long()
	if uint64(i) >= uint64(n) {
		r.stop(malformed(`malformed Avro: it names choice "%d" of a union or enum that has %d`, i, n))
	}
	return int(i), r.err == nil
}

// eachItem calls visit for each item in the blocks of an array or a map.
func (r *avroReader) eachItem(visit func()) {
	for count := r.long(); count != 0; count = r.long() {
		if count < 0 {
			count = -max(count, -math.MaxInt64)
			r.long() // the block's size in bytes
		}
		for ; count > 0 && r.countValue(); count-- {
			visit()
		}
	}
}

// countValue counts one value against the limit, and reports whether reading goes on.
func (r *avroReader) countValue() bool {
	r.valuesLeft--
	if r.valuesLeft < 0 {
		r.stop(errTooManyValues)
	}
	return r.err == nil
}

func (r *avroReader) skip(t *avroType) {
	r.depth++
	if r.depth > maxDepth {
		r.stop(errTooDeep)
	}
	switch t.kind {
	case avroNull:
	case avroBoolean:
		r.take(1)
	case avroLong, avroEnum:
		r.long()
	case avroFloat:
		r.take(4)
	case avroDouble:
		r.take(8)
	case avroString, avroBytes:
		r.take(r.long())
	case avroFixed:
		r.take(int64(t.Size))
	case avroUnion:
		if branch, ok := r.readChoice(len(t.parts)); ok {
			r.skip(t.parts[branch])
		}
	case avroRecord:
		for i := 0; i < len(t.parts) && r.countValue(); i++ {
			r.skip(t.parts[i])
		}
	case avroArray, avroMap:
		r.eachItem(func() {
			if t.kind == avroMap {
				r.take(r.long())
			}
			r.skip(t.parts[0])
		})
	}
	r.depth--
}
