package replication

import (
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pglogrepl"

	"pgweir/internal/replication/outbox"
)

// Kind is what an Event reports. It is pgoutput's letter for it.
type Kind byte

// The kinds that matter here. A Stream passes others on without their content.
const (
	Keepalive Kind = 'k'
	Begin     Kind = 'B'
	Commit    Kind = 'C'
	Relation  Kind = 'R'
	Insert    Kind = 'I'
	Update    Kind = 'U'
	Delete    Kind = 'D'
	Truncate  Kind = 'T'
	Message   Kind = 'M'
)

// Event is one message from the server. Only its kind's fields are set.
type Event struct {
	Kind Kind
	// Position is where a Begin's transaction commits, where a Commit or a Message
	// ends, or how far the server has read at a Keepalive. Only those of Commits, and
	// of Keepalives between transactions, are places to resume from.
	Position LSN

	Time time.Time // Begin: of the commit
	Xid  uint32    // Begin, and what follows it in the transaction

	Columns []*Column // Relation
	Table   uint32    // Relation and rows: its oid
	Tables  []uint32  // Truncate

	// Old is empty if the server sent no earlier row. Unless Whole is set, it holds
	// only the replica identity, and the rest looks NULL.
	Old, New []Field
	Whole    bool

	Prefix  string // Message
	Content []byte
}

// Logged returns a Message as its signature is checked.
func (e *Event) Logged() outbox.Logged {
	return outbox.Logged{Prefix: e.Prefix, Content: e.Content, Xid: e.Xid, Position: e.Position}
}

// Column describes a column as the rows that follow have it.
type Column = pglogrepl.RelationMessageColumn

// InIdentity is the flag of a Column that is part of the replica identity.
const InIdentity = 1

// Field is a column's value in a row.
type Field struct {
	Text []byte // nil for NULL, and if Unchanged
	// Unchanged marks a TOASTed value that an UPDATE left alone, and the log doesn't repeat.
	Unchanged bool
}

func (e *Event) parse(data []byte) (err error) {
	if len(data) == 0 {
		return io.ErrUnexpectedEOF
	}
	e.Kind = Kind(data[0])
	data = data[1:]
	switch e.Kind {
	case Insert, Update, Delete:
		err = e.parseRows(data)
	case Begin:
		var m pglogrepl.BeginMessage
		err = m.Decode(data)
		e.Position = m.FinalLSN
		e.Time = m.CommitTime
		e.Xid = m.Xid
	case Commit:
		var m pglogrepl.CommitMessage
		err = m.Decode(data)
		e.Position = m.TransactionEndLSN
	case Relation:
		var m pglogrepl.RelationMessage
		err = m.Decode(data)
		e.Table = m.RelationID
		e.Columns = m.Columns
	case Truncate:
		var m pglogrepl.TruncateMessage
		err = m.Decode(data)
		e.Tables = m.RelationIDs
	case Message:
		var m pglogrepl.LogicalDecodingMessage
		err = m.Decode(data)
		e.Position = m.LSN
		e.Prefix = m.Prefix
		e.Content = m.Content
		if !m.Transactional {
			e.Prefix = "" // no commit of a job writes such a one
		}
	default:
	}
	if err != nil {
		return fmt.Errorf("read replication message %q: %w", e.Kind, err)
	}
	return nil
}

// The letters that come before the rows of a change.
const (
	newRow      = 'N'
	wholeOldRow = 'O' // as opposed to 'K', which has only the replica identity
)

// parseRows reads a change. Its fields point into data, where pglogrepl would allocate
// twice for each column.
func (e *Event) parseRows(data []byte) (err error) {
	if len(data) < 4 {
		return io.ErrUnexpectedEOF
	}
	e.Table = binary.BigEndian.Uint32(data)
	e.Old = e.Old[:0]
	e.New = e.New[:0]
	e.Whole = false
	data = data[4:]
	for len(data) > 0 && err == nil {
		if data[0] == newRow {
			e.New, data, err = parseTuple(e.New, data[1:])
		} else {
			e.Whole = data[0] == wholeOldRow
			e.Old, data, err = parseTuple(e.Old, data[1:])
		}
	}
	if e.Kind == Delete && len(e.Old) == 0 || e.Kind != Delete && len(e.New) == 0 {
		return io.ErrUnexpectedEOF
	}
	return err
}

// parseTuple appends a row's fields. Each begins with a letter for its kind, and one that
// has text goes on with four bytes for its length.
func parseTuple(fields []Field, data []byte) (_ []Field, rest []byte, err error) {
	const textHeader = 5
	if len(data) < 2 {
		return nil, nil, io.ErrUnexpectedEOF
	}
	count := binary.BigEndian.Uint16(data)
	data = data[2:]
	for range count {
		if len(data) > 0 && data[0] != pglogrepl.TupleDataTypeText {
			fields = append(fields, Field{Unchanged: data[0] == pglogrepl.TupleDataTypeToast})
			data = data[1:]
			continue
		}
		if len(data) < textHeader {
			return nil, nil, io.ErrUnexpectedEOF
		}
		end := textHeader + uint64(binary.BigEndian.Uint32(data[1:]))
		if end > uint64(len(data)) {
			return nil, nil, io.ErrUnexpectedEOF
		}
		fields = append(fields, Field{Text: data[textHeader:end]})
		data = data[end:]
	}
	return fields, data, nil
}
