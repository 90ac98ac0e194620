package cdc

import (
	"bytes"
	"strconv"

	"pgweir/internal/replication"
	"pgweir/internal/source"
)

// chunkBytes keeps a chunk within the processor's cache.
const chunkBytes = 128 << 10

// row is a row's fields, in the order of some layout.
type row = []replication.Field

// layout gives the column for each field of a row, or nil for a field that is left out.
type layout struct {
	columns []*column
	key     []int // the fields of the table's key, in the order of their names
}

// newLayout returns the layout of some columns. It has no key unless all of the key's are among them.
func newLayout(columns []*column, key []string) layout {
	l := layout{columns: columns}
	for _, name := range key {
		for i, c := range columns {
			if c != nil && c.Name == name {
				l.key = append(l.key, i)
			}
		}
	}
	if len(l.key) < len(key) {
		l.key = nil
	}
	return l
}

func (l *layout) sameKey(a, b row) bool {
	for _, i := range l.key {
		if !bytes.Equal(a[i].Text, b[i].Text) {
			return false
		}
	}
	return true
}

// appendKey appends a row's key as a JSON object.
func (l *layout) appendKey(dst []byte, fields row) []byte {
	separator := byte('{')
	for _, i := range l.key {
		c := l.columns[i]
		dst = appendMember(append(dst, separator), c.label, c.encodeKey, fields[i].Text)
		separator = ','
	}
	return append(dst, '}')
}

// appendRow appends a row as a JSON object: all that is known of it, or only its key's columns.
func (l *layout) appendRow(dst []byte, fields row, whole bool) []byte {
	dst = append(dst, '{')
	start := len(dst)
	for i, c := range l.columns {
		if c == nil || fields[i].Unchanged || !whole && !c.inKey {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = appendMember(dst, c.label, c.encode, fields[i].Text)
	}
	return append(dst, '}')
}

func appendMember(dst, label []byte, encode jsonEncoder, text []byte) []byte {
	dst = append(dst, label...)
	if text == nil {
		return append(dst, "null"...)
	}
	return encode(dst, text)
}

// transaction is what the records of one source transaction, or of one snapshot, have in common.
type transaction struct {
	offset    int64
	timestamp int64  // of its records, in epoch milliseconds
	xid       uint32 // 0 in a snapshot
	committed int64  // in epoch milliseconds; 0 in a snapshot
}

// recordBuffer writes changes as records in Debezium's format.
type recordBuffer struct {
	// tableMetadata holds the members of "source" that name the table. It is nil unless
	// the job reads METADATA.
	tableMetadata []byte

	records []source.Record
	text    []byte // the records' keys and values, end to end

	current transaction
	ending  []byte // what follows the rows in each record of the current transaction
}

func tableMetadata(database, schema, table string) []byte {
	text := appendString([]byte(`,"db":`), []byte(database))
	text = appendString(append(text, `,"schema":`...), []byte(schema))
	return appendString(append(text, `,"table":`...), []byte(table))
}

// begin says which transaction the next records belong to.
func (b *recordBuffer) begin(tx transaction) {
	b.current = tx
	ending := strconv.AppendUint(append(b.ending[:0], `,"source":{"txId":`...), uint64(tx.xid), 10)
	if b.tableMetadata == nil {
		b.ending = append(ending, "}}"...)
		return
	}
	ending = append(ending, b.tableMetadata...)
	ending = strconv.AppendInt(append(ending, `,"ts_ms":`...), tx.committed, 10)
	ending = strconv.AppendInt(append(ending, `},"ts_ms":`...), tx.committed, 10)
	b.ending = append(ending, '}')
}

func (b *recordBuffer) addSnapshotRow(l *layout, fields row) {
	key := b.addKey(l, fields)
	b.add(key, l.appendRow(append(b.text, `{"op":"r","after":`...), fields, true))
}

func (b *recordBuffer) addInsert(l *layout, after row) {
	key := b.addKey(l, after)
	b.add(key, l.appendRow(append(b.text, `{"op":"c","after":`...), after, true))
}

// addDelete takes the earlier row, of which only the key counts unless it is whole.
func (b *recordBuffer) addDelete(l *layout, before row, whole bool) {
	key := b.addKey(l, before)
	b.add(key, l.appendRow(append(b.text, `{"op":"d","before":`...), before, whole))
}

// addUpdate adds a delete and an insert if the key has changed, since a record has one key.
func (b *recordBuffer) addUpdate(l *layout, before row, whole bool, after row) {
	if !l.sameKey(before, after) {
		b.addDelete(l, before, whole)
		b.addInsert(l, after)
		return
	}
	key := b.addKey(l, after)
	text := l.appendRow(append(b.text, `{"op":"u","before":`...), before, whole)
	b.add(key, l.appendRow(append(text, `,"after":`...), after, true))
}

// addTruncate says that the table is empty from here on.
func (b *recordBuffer) addTruncate() { b.add(nil, append(b.text, `{"op":"t"`...)) }

// addKey appends a row's key to the text, and returns it; nil if the table has none.
func (b *recordBuffer) addKey(l *layout, fields row) []byte {
	if len(l.key) == 0 {
		return nil
	}
	start := len(b.text)
	b.text = l.appendKey(b.text, fields)
	return b.text[start:]
}

// add ends a record. Its value is what text has beyond b.text.
func (b *recordBuffer) add(key, text []byte) {
	text = append(text, b.ending...)
	b.records = append(b.records, source.Record{
		Offset: b.current.offset, Timestamp: b.current.timestamp, Key: key, Value: text[len(b.text):],
	})
	b.text = text
}

func (b *recordBuffer) full() bool { return len(b.text) >= chunkBytes }

func (b *recordBuffer) discard() {
	b.records = b.records[:0]
	b.text = b.text[:0]
}
