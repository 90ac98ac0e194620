package kafkain

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

// batch is one entry of a Kafka log as it is stored: a record batch, or a
// message of the formats before Kafka 0.11. Only offset, next, legacy and verify
// may be called before verify has passed.
type batch []byte

// Where the fields of a record batch lie. A legacy message shares the first two.
const (
	sizeAt       = 8
	magicAt      = 16
	checksumAt   = 17
	attributesAt = 21
	lastDeltaAt  = 23
	firstTimeAt  = 27
	maxTimeAt    = 35
	producerAt   = 43
	recordsAt    = 61

	entryPrefix = sizeAt + 4 // the bytes that an entry's size leaves out
)

// The bits of a batch's attributes.
const (
	codecBits        = 0x07
	appendTimeBit    = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errChecksum  = errors.New("the record batch is corrupt: its checksum is wrong")
	errMalformed = errors.New("the record batch is malformed")
)

// cutBatch splits the first entry off a record set. It returns nil if the
// broker cut that entry short.
func cutBatch(set []byte) (first batch, rest []byte) {
	if len(set) < entryPrefix {
		return nil, nil
	}
	size := entryPrefix + int64(binary.BigEndian.Uint32(set[sizeAt:]))
	if size > int64(len(set)) {
		return nil, nil
	}
	return set[:size], set[size:]
}

// wholeBatches returns the whole entries of a record set, the offset that follows them
// and the size of the largest.
func wholeBatches(set []byte) (whole []byte, next int64, largest int) {
	length := 0
	for b, rest := cutBatch(set); b != nil; b, rest = cutBatch(rest) {
		length += len(b)
		next = max(next, b.next())
		largest = max(largest, len(b))
	}
	return set[:length], next, largest
}

func (b batch) int64At(at int) int64 { return int64(binary.BigEndian.Uint64(b[at:])) }
func (b batch) offset() int64        { return b.int64At(0) }
func (b batch) producer() int64      { return b.int64At(producerAt) }
func (b batch) records() []byte      { return b[recordsAt:] }
func (b batch) legacy() bool         { return len(b) > magicAt && b[magicAt] < 2 }
func (b batch) flags() byte          { return b[attributesAt+1] }
func (b batch) control() bool        { return b.flags()&controlBit != 0 }
func (b batch) transactional() bool  { return b.flags()&transactionalBit != 0 }

func (b batch) codec() sarama.CompressionCodec {
	return sarama.CompressionCodec(b.flags() & codecBits)
}

// next is the offset after the entry, even if compaction removed its last records, or all.
func (b batch) next() int64 {
	if b.legacy() || len(b) < recordsAt {
		return b.offset() + 1
	}
	return b.offset() + int64(binary.BigEndian.Uint32(b[lastDeltaAt:])) + 1
}

func (b batch) verify() error {
	var intact bool
	switch {
	case b.legacy():
		intact = crc32.ChecksumIEEE(b[magicAt:]) == binary.BigEndian.Uint32(b[entryPrefix:])
	case len(b) < recordsAt || b[magicAt] != 2:
		return errMalformed
	default:
		intact = crc32.Checksum(b[attributesAt:], castagnoli) == binary.BigEndian.Uint32(b[checksumAt:])
	}
	if !intact {
		return errChecksum
	}
	return nil
}

// abortMarker reports whether a control batch ends an aborted transaction. Its
// one record is never compressed, and has a version and a type for a key.
func (b batch) abortMarker() bool {
	data := b.records()
	_, at := varint(data, 0)
	_, at = varint(data, at+1)
	_, at = varint(data, at)
	key, _ := field(data, at)
	return len(key) >= 4 && binary.BigEndian.Uint16(key[2:]) == uint16(sarama.ControlRecordAbort)
}

// parseRecords adds to the chunk the records in data whose offsets lie in
// [from, until). It stops when the chunk is full or no whole record is left.
// This loop is the reader's whole cost for a record.
func (u *unpacker) parseRecords(b batch, data []byte, from, until int64) (rest []byte, err error) {
	firstOffset := b.offset()
	firstTime := b.int64At(firstTimeAt)
	timeMask := int64(-1)
	if b.flags()&appendTimeBit != 0 {
		firstTime = b.int64At(maxTimeAt)
		timeMask = 0 // the broker's time stands for all records
	}
	records := u.chunk.Records[:chunkRecords]
	count := len(u.chunk.Records)
	for len(data) > 0 && count < len(records) {
		size, at := varint(data, 0)
		if size < 0 {
			return nil, errMalformed
		}
		if size > int64(len(data)-at) {
			break
		}
		body := data[:at+int(size)]
		data = data[len(body):]

		timeDelta, at := varint(body, at+1) // after a byte of attributes
		offsetDelta, at := varint(body, at)
		record := &records[count]
		record.Offset = firstOffset + offsetDelta
		record.Timestamp = firstTime + timeDelta&timeMask
		record.Key, at = field(body, at)
		record.Value, at = field(body, at)
		record.Headers = nil
		if at != len(body)-1 || body[at] != 0 {
			record.Headers, at = u.parseHeaders(body, at)
			if at != len(body) {
				return nil, errMalformed
			}
		}
		if from <= record.Offset && record.Offset < until {
			count++
		}
	}
	u.chunk.Records = records[:count]
	return data, nil
}

func (u *unpacker) parseHeaders(body []byte, at int) ([]source.Header, int) {
	first := len(u.headers)
	count, at := varint(body, at)
	for ; count > 0 && at <= len(body); count-- {
		var header source.Header
		header.Key, at = field(body, at)
		header.Value, at = field(body, at)
		u.headers = append(u.headers, header)
	}
	return u.headers[first:len(u.headers):len(u.headers)], at
}

// varint reads a zigzag integer. Like field, it returns a position past the end
// if data is too short, and again if given one, so one check serves many reads.
func varint(data []byte, at int) (value int64, next int) {
	var bits uint64
	for shift := 0; uint(at) < uint(len(data)); shift += 7 {
		c := data[at]
		at++
		bits |= uint64(c&0x7f) << (shift & 63)
		if c < 0x80 {
			return int64(bits>>1) ^ -int64(bits&1), at
		}
	}
	return 0, len(data) + 1
}

// field reads bytes that follow their length. A negative length stands for nil.
func field(data []byte, at int) (value []byte, next int) {
	size, at := varint(data, at)
	if size < 0 {
		return nil, at
	}
	if size > int64(len(data)-at) {
		return nil, len(data) + 1
	}
	next = at + int(size)
	return data[at:next:next], next
}
