package table

import (
	"strconv"

	"pgweir/internal/format/decode"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Change is a change to a source row, with what the steps made of that row.
type Change struct {
	*decode.Change
	Topic     int32 // its number among the table's topics
	Partition int32
	Offset    int64
	// KeyPerTopic is set if equal keys in different topics are different rows.
	KeyPerTopic bool
	// Cause is any number from 0 by which the caller knows the change. It is the Cause in the
	// origins of the rows that the change makes the operator emit or refuse.
	Cause int32

	// Rows is what the row after gave, end to end. A dead letter gave nothing.
	Rows []value.Value
	// Kept lists the columns of Rows whose values are unknown, but are as they were.
	Kept []int

	// Inherited is set in a job that counted rows before any were stored.
	Inherited bool
	// BeforeRows is what the row before gives now. It stands in for what an inherited row gave.
	BeforeRows []value.Value
	// BeforeUnknown is set if the message has too little of the row before to tell that.
	BeforeUnknown bool

	Replay Replay
	// Fails is set on a ReplayKnown that still gives no rows. It is refused unless it is superseded.
	Fails bool
}

// Replay says whether a change is a dead letter that is taken in again.
type Replay uint8

const (
	// FirstTime is a change that comes from its source.
	FirstTime Replay = iota
	// ReplayKnown is a change that the operator was told of when it came first.
	ReplayKnown
	// ReplayUnknown is one whose key couldn't be read then.
	ReplayUnknown
)

// Buffer is the operator's operator.Buffer. It takes a source's changes through AddChange.
type Buffer struct {
	codec        *rowCodec
	queue        queue
	truncations  []truncation
	removals     []outgoing
	removedBytes int
	key, rows    []byte // of the change at hand

	positioned         bool // some change has a position in its database's log
	truncatesInherited bool
}

// AddChange takes in a change. It copies what it keeps.
func (b *Buffer) AddChange(c *Change) {
	switch {
	case c.Op == decode.NoOp:
	case c.Op == decode.Truncate:
		if c.Replay == FirstTime {
			b.truncations = append(b.truncations, truncation{c.Topic, c.Provenance})
			b.truncatesInherited = b.truncatesInherited || c.Inherited
		}
	case c.OldKey != nil:
		b.add(c, decode.Delete, c.OldKey)
		b.add(c, decode.Insert, c.Key)
	default:
		b.add(c, c.Op, c.Key)
	}
}

// AddRemoval asks for a row to be taken back again, since a sink has refused to delete it.
// Nothing comes of it if the row's key in the sink has another row by now.
func (b *Buffer) AddRemoval(row []value.Value, cause int32) {
	encoded := b.codec.append(nil, row)
	b.removals = append(b.removals, outgoing{rows: encoded, weight: -1, cause: cause})
	b.removedBytes += len(encoded)
}

func (b *Buffer) add(c *Change, op decode.Op, key []byte) {
	if c.Topic > 0 && c.KeyPerTopic {
		b.key = append(strconv.AppendInt(b.key[:0], int64(c.Topic), 10), ':')
		b.key = append(b.key, key...)
		key = b.key
	}
	e := edit{
		cause: c.Cause, op: op, Provenance: c.Provenance, topic: c.Topic, partition: c.Partition, offset: c.Offset,
		truncations: len(b.truncations), before: c.Before.Fingerprint, after: c.After.Fingerprint,
		keyless: c.Keyless, repeatable: c.Repeatable, inherited: c.Inherited, replay: c.Replay, fails: c.Fails,
		kept: c.Kept, beforeUnknown: c.BeforeUnknown,
	}
	b.rows = b.codec.append(b.rows[:0], c.BeforeRows)
	e.beforeRows = b.rows
	if op != decode.Delete {
		b.rows = b.codec.append(b.rows, c.Rows)
		e.rows = b.rows[len(e.beforeRows):]
	}
	b.queue.add(key, &e)
	b.positioned = b.positioned || c.Repeatable && c.Position != 0
}

// Add implements operator.Buffer, but no other operator can feed this one.
func (b *Buffer) Add(*operator.Chunk) { panic("a table of changes was given rows without keys") }

// Bytes implements operator.Buffer.
func (b *Buffer) Bytes() int { return b.queue.bytes() + b.removedBytes }

// Admitted implements operator.Buffer. The operator that is fed judges lateness.
func (b *Buffer) Admitted(*windows.Lateness, int64) bool { return true }

// Split implements operator.Buffer.
func (b *Buffer) Split(int64) (before, after int) { return 0, 0 }
