package decode

import (
	"context"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/sql/value"
)

// eventReader reads Debezium's change events in one encoding. Its decode adds an event's
// row before, if that is wanted, with a weight of -1, and then its row after.
type eventReader interface {
	payload
	// lastEvent returns the place where decode describes each event.
	lastEvent() *event
	// addFields adds the fields of one of the last event's rows.
	addFields(row []byte, fields *fieldSet)
	// readKey adds the fields of a record's key. If out isn't nil, it also adds a row of
	// the columns that the key holds.
	readKey(ctx context.Context, key []byte, fields *fieldSet, arena *value.Arena, out *Rows) error
}

// event is the parts of a change event.
type event struct {
	wantsBefore bool // set by the caller

	op              Op
	before, after   []byte // as the message has them; nil for a row that is absent or has no bearing
	beforeIsPartial bool   // the row before has no field for some column that is read
	Provenance
}

func (e *event) reset() { *e = event{wantsBefore: e.wantsBefore} }

// setOp reads the event's 'op', and forgets the rows that it makes no use of.
func (e *event) setOp(op string) error {
	switch op {
	case "c":
		e.op = Insert
	case "r":
		e.op = Replace
	case "u":
		e.op = Update
	case "d":
		e.op = Delete
	case "t":
		e.op = Truncate
	case "":
		return malformed("the message is no Debezium change event: it has no 'op'")
	default:
		return malformed("the change event's 'op' is %s, not c, r, u, d or t", excerpt(op))
	}
	if e.op != Update && e.op != Delete {
		e.before = nil
	}
	if e.op == Delete || e.op == Truncate {
		e.after = nil
	} else if e.after == nil {
		return malformed("the change event has no 'after' row")
	}
	return nil
}

// transactionID tells a transaction from its neighbours, by the bytes that name it. It is never 0.
func transactionID(name []byte) uint32 { return uint32(xxhash.Sum64(name)) | 1 }
