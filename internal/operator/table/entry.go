package table

import (
	"encoding/binary"

	"pgweir/internal/format/decode"
)

// entry is what is stored for one key. Its encoding is part of the stored format.
type entry struct {
	key   []byte
	flags flags
	// versions are the source rows that hold the key, oldest first. Inside a transaction that
	// shifts or swaps keys there may be several, and only the newest is visible. In a table
	// without a key all are visible, and no two have the same rows.
	versions []version
	// early holds, in a table without a key, the deletes that found no row. Such a row is
	// lost with its topic's head, or is yet to come through another partition.
	early []earlyDelete

	// The last change that was applied.
	decode.Provenance
	topic  int32
	offset int64
	digest uint32 // tells it from another change at its position

	// mark says how many of a commit's truncations have been applied; see truncations.
	mark uint64
}

type flags uint8

const (
	keyless flags = 1 << iota
	// tombstoneDue is set after a delete that left a row, which its tombstone must leave too.
	tombstoneDue
	// inherited is set in a job that began without stored rows. The entry then stays when its
	// last row goes, to show that no message's row before is to be trusted any more.
	inherited
	// mayHaveOlderRow is set in such a job while the key has seen only inserts, all of one
	// transaction, which may yet move an inherited row away from it.
	mayHaveOlderRow
)

type earlyDelete struct {
	partition int32
	position  int64
}

// version is one source row, or in a table without a key several equal ones.
type version struct {
	fingerprint uint64
	count       int64
	// recent is set if the entry's last transaction made the version.
	recent bool
	// rank orders the claims to a sink's key that one Apply has made.
	rank uint64
	rows []byte // what the source row gave
}

func (e *entry) has(flag flags) bool { return e.flags&flag != 0 }

func (e *entry) visible() []version {
	if e.has(keyless) || len(e.versions) == 0 {
		return e.versions
	}
	return e.versions[len(e.versions)-1:]
}

func (e *entry) worthKeeping() bool {
	return len(e.versions) > 0 || len(e.early) > 0 || e.has(inherited)
}

// reset makes e the entry of a key that has none.
func (e *entry) reset(key []byte) { *e = entry{key: key, versions: e.versions[:0]} }

// appendBody encodes all but the key.
func (e *entry) appendBody(dst []byte) []byte {
	dst = append(dst, byte(e.flags))
	for _, n := range [...]uint64{
		uint64(e.Transaction), uint64(e.Position), uint64(e.Millis), uint64(e.topic), uint64(e.offset), uint64(e.digest), e.mark,
	} {
		dst = binary.AppendUvarint(dst, n)
	}
	dst = binary.AppendUvarint(dst, uint64(len(e.early)))
	for _, early := range e.early {
		dst = binary.AppendVarint(binary.AppendVarint(dst, int64(early.partition)), early.position)
	}
	for i := range e.versions {
		v := &e.versions[i]
		countAndRecent := uint64(v.count) << 1
		if v.recent {
			countAndRecent++
		}
		dst = binary.LittleEndian.AppendUint64(dst, v.fingerprint)
		dst = binary.AppendUvarint(dst, countAndRecent)
		dst = binary.AppendUvarint(dst, v.rank)
		dst = appendSized(dst, v.rows)
	}
	return dst
}

// decode is the reverse of appendBody. The entry shares the bytes.
func (e *entry) decode(key, body []byte) {
	e.reset(key)
	r := reader(body)
	e.flags = flags(r.take(1)[0])
	e.Transaction = uint32(r.uvarint())
	e.Position = int64(r.uvarint())
	e.Millis = int64(r.uvarint())
	e.topic = int32(r.uvarint())
	e.offset = int64(r.uvarint())
	e.digest = uint32(r.uvarint())
	e.mark = r.uvarint()
	for range r.uvarint() {
		partition := int32(r.varint())
		e.early = append(e.early, earlyDelete{partition, r.varint()})
	}
	for len(r) > 0 {
		v := version{fingerprint: binary.LittleEndian.Uint64(r.take(8))}
		countAndRecent := r.uvarint()
		v.count = int64(countAndRecent >> 1)
		v.recent = countAndRecent&1 != 0
		v.rank = r.uvarint()
		v.rows = r.sized()
		e.versions = append(e.versions, v)
	}
}

func appendSized(dst, bytes []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(bytes))), bytes...)
}

// reader is the rest of something that this package has encoded.
type reader []byte

func (r *reader) take(n int) []byte {
	taken := (*r)[:n:n]
	*r = (*r)[n:]
	return taken
}

func (r *reader) uvarint() uint64 {
	if first := (*r)[0]; first < 0x80 {
		*r = (*r)[1:]
		return uint64(first)
	}
	n, size := binary.Uvarint(*r)
	*r = (*r)[size:]
	return n
}

func (r *reader) varint() int64 {
	n, size := binary.Varint(*r)
	*r = (*r)[size:]
	return n
}

func (r *reader) sized() []byte { return r.take(int(r.uvarint())) }
