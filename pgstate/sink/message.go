package sink

import (
	"encoding/binary"
	"slices"

	"pgweir/internal/replication/outbox"
	"pgweir/pgstate/db"
)

// message is the address of some content in Postgres' log.
type message struct {
	prefix string
	// The job and topic are set if the content is records for Kafka, which status counts until they are sent.
	job   outbox.Job
	topic string
}

// emit writes records to the log, end to end, in parts that a reader can hold.
func emit[Record ~[]byte](commit *Commit, to message, records []Record) error {
	var content []byte
	for len(records) > 0 {
		count, size := firstPart(records)
		content = slices.Grow(content[:0], size)
		for _, record := range records[:count] {
			content = append(content, record...)
		}
		if err := to.emitPart(commit, content, count); err != nil {
			return err
		}
		records = records[count:]
	}
	return nil
}

// firstPart returns how many of the records make a part, and their size.
func firstPart[Record ~[]byte](records []Record) (count, size int) {
	const fullPart = 512 << 10
	for ; count < len(records) && size < fullPart; count++ {
		size += len(records[count])
	}
	return count, size
}

func (m message) emitPart(commit *Commit, content []byte, records int) error {
	return commit.Pipeline(nil, db.Request{SQL: emitMessageSQL, Parameters: [][]byte{
		[]byte(m.prefix), content, outbox.Digest(m.prefix, content),
		binary.BigEndian.AppendUint32(nil, uint32(records)), []byte(m.topic), []byte(m.job),
	}})
}
