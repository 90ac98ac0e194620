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
	switch e.Kind, data = Kind(data[0]), data[1:]; e.Kind {
	case Insert, Update, Delete:
		err = e.parseRows(data)
	case Begin:
		var m pglogrepl.BeginMessage
		err = m.Decode(data)
		e.Position, e.Time, e.Xid = m.FinalLSN, m.CommitTime, m.Xid
	case Commit:
		var m pglogrepl.CommitMessage
		err = m.Decode(data)
		e.Position = m.TransactionEndLSN
	case Relation:
		var m pglogrepl.RelationMessage
		err = m.Decode(data)
		e.Table, e.Columns = m.RelationID, m.Columns
	case Truncate:
		var m pglogrepl.TruncateMessage
		err = m.Decode(data)
		e.Tables = m.RelationIDs
	case Message:
		var m pglogrepl.LogicalDecodingMessage
		err = m.Decode(data)
		if e.Position, e.Prefix, e.Content = m.LSN, m.Prefix, m.Content; !m.Transactional {
			e.Prefix = "" // no commit of a job writes such a one
		}
	default:
	}
	if err != nil {
		return fmt.Errorf("read replication message %q: %w", e.Kind, err)
	}
	return nil
}

// parseRows points into data, where pglogrepl would allocate twice for each column.
func (e *Event) parseRows(data []byte) (err error) {
	if len(data) < 4 {
		return io.ErrUnexpectedEOF
	}
	e.Table, e.Old, e.New, e.Whole = binary.BigEndian.Uint32(data), e.Old[:0], e.New[:0], false
	for data = data[4:]; len(data) > 0 && err == nil; {
		if data[0] == 'N' {
			e.New, data, err = parseTuple(e.New, data[1:])
		} else {
			e.Whole = data[0] == 'O'
			e.Old, data, err = parseTuple(e.Old, data[1:])
		}
	}
	if e.Kind == Delete && len(e.Old) == 0 || e.Kind != Delete && len(e.New) == 0 {
		return io.ErrUnexpectedEOF
	}
	return err
}

func parseTuple(fields []Field, data []byte) (_ []Field, rest []byte, err error) {
	if len(data) < 2 {
		return nil, nil, io.ErrUnexpectedEOF
	}
	count, data := binary.BigEndian.Uint16(data), data[2:]
	for range count {
		switch {
		case len(data) > 0 && data[0] != pglogrepl.TupleDataTypeText:
			fields, data = append(fields, Field{Unchanged: data[0] == pglogrepl.TupleDataTypeToast}), data[1:]
		case len(data) < 5 || uint64(binary.BigEndian.Uint32(data[1:])) > uint64(len(data)-5):
			return nil, nil, io.ErrUnexpectedEOF
		default:
			end := 5 + binary.BigEndian.Uint32(data[1:])
			fields, data = append(fields, Field{Text: data[5:end]}), data[end:]
		}
	}
	return fields, data, nil
}
