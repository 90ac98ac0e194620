package table

import (
	"bytes"
	"errors"
	"math/bits"
	"slices"

	"pgweir/internal/format/decode"
)

// The rules for what one change does to its key's entry.

// ErrUnavailable reports a change whose row can't be computed, since it lacks a value.
var ErrUnavailable = errors.New("the change lacks a large value that Debezium didn't send, and the job can't tell it; " +
	"run ALTER TABLE ... REPLICA IDENTITY FULL on the source table")

// applyChange reports whether the change has had any bearing on the entry.
func (t *table) applyChange(e *entry, change *edit) bool {
	if change.replay != FirstTime {
		return t.replay(e, change)
	}
	wasDue := e.has(tombstoneDue)
	e.flags &^= tombstoneDue
	if change.op == decode.Tombstone && wasDue {
		return false
	}
	isNew := !e.hasSeen(change) && !t.truncations.outdates(change)
	if isNew {
		t.applyNew(e, change)
	}
	if change.op == decode.Delete && change.repeatable && len(e.versions) > 0 {
		e.flags |= tombstoneDue
	}
	return isNew
}

// hasSeen reports whether a change is one that is delivered again, or has been overtaken.
func (e *entry) hasSeen(change *edit) bool {
	if !change.repeatable || change.keyless || change.op == decode.Replace || change.op == decode.Tombstone || change.topic != e.topic {
		return false
	}
	isLast := change.Position != 0 && change.Provenance == e.Provenance && change.digest() == e.digest
	return isLast || precedes(change.Provenance, e.Provenance)
}

func (e *edit) digest() uint32 {
	return uint32((e.after^bits.RotateLeft64(e.before, 17))>>32) + uint32(e.op)
}

func (t *table) applyNew(e *entry, change *edit) {
	if change.keyless {
		t.applyKeyless(e, change)
	} else {
		t.applyKeyed(e, change)
	}
	e.topic = change.topic
	e.offset = change.offset
	e.Provenance = change.Provenance
	e.digest = 0
	switch {
	case change.op == decode.Replace:
		// A snapshot's position says nothing of the transactions that were open while it was taken.
		e.Provenance = decode.Provenance{}
	case change.Position != 0:
		e.digest = change.digest()
	}
}

func (t *table) applyKeyed(e *entry, change *edit) {
	isFirst := change.inherited && !e.has(inherited)
	inTransaction := change.Transaction != 0 && change.Transaction == e.Transaction
	if change.Transaction != e.Transaction {
		e.endTransaction()
	}
	rows := t.completeRows(e, change)
	switch change.op {
	case decode.Insert:
		if change.Transaction == 0 {
			e.endTransaction()
		}
		if isFirst && !t.Mirror {
			e.flags |= mayHaveOlderRow
		}
	case decode.Update, decode.Delete:
		match := slices.IndexFunc(e.versions, func(v version) bool { return v.fingerprint == change.before })
		if isFirst || match < 0 && inTransaction && e.has(mayHaveOlderRow) && !change.beforeUnknown {
			t.takeBackBefore(e, change)
			e.flags &^= mayHaveOlderRow
		} else {
			e.remove(match, change)
		}
	default:
		if isFirst && change.op == decode.Tombstone && t.SinkKey != nil {
			t.takeBackBefore(e, change)
		}
		e.versions = e.versions[:0]
	}
	if change.op != decode.Delete && change.op != decode.Tombstone {
		e.push(version{fingerprint: change.after, count: 1, recent: true, rows: rows}, change)
	}
	if change.inherited {
		e.flags |= inherited
	}
}

// endTransaction leaves the key to its newest row.
func (e *entry) endTransaction() {
	e.versions = append(e.versions[:0], e.visible()...)
	e.flags &^= mayHaveOlderRow
	for i := range e.versions {
		e.versions[i].recent = false
	}
}

// remove takes out the version that an update or a delete is about. Match is the first whose
// fingerprint is that of the row before, or -1: the message may have only the key.
func (e *entry) remove(match int, change *edit) {
	switch {
	case len(e.versions) == 0:
	case change.Transaction != 0:
		// A row that arrives at a key finds the one that is to leave it already there.
		oldest := max(match, 0)
		e.versions = slices.Delete(e.versions, oldest, oldest+1)
	case change.op == decode.Delete && match >= 0 && match < len(e.versions)-1:
		e.versions = slices.Delete(e.versions, match, match+1)
	default:
		// Without transactions a row that was displaced is never visible again.
		e.versions = e.versions[:0]
	}
}

// push adds the newest version. Where no position tells whether a change is delivered
// again, a row that its own transaction has already made is taken to be.
func (e *entry) push(newest version, change *edit) {
	if change.repeatable && change.Position == 0 {
		e.versions = slices.DeleteFunc(e.versions, func(v version) bool {
			return v.fingerprint == newest.fingerprint && (v.recent || change.Transaction == 0)
		})
	}
	e.versions = append(e.versions, newest)
}

func (t *table) applyKeyless(e *entry, change *edit) {
	e.flags |= keyless
	if change.op == decode.Update || change.op == decode.Delete {
		if len(e.versions) > 0 {
			e.uncount(len(e.versions) - 1)
		} else if change.inherited {
			t.takeBackBefore(e, change)
		} else if change.repeatable {
			e.early = append(e.early, earlyDelete{change.partition, change.Position})
		}
	}
	if change.op == decode.Delete {
		return
	}
	overtaken := slices.IndexFunc(e.early, func(early earlyDelete) bool {
		return early.partition != change.partition && early.position >= change.Position
	})
	if overtaken >= 0 {
		e.early = slices.Delete(e.early, overtaken, overtaken+1)
	} else {
		e.count(change.rows)
	}
}

// count adds a row to an entry of a table without a key.
func (e *entry) count(rows []byte) {
	if same := e.withRows(rows); same >= 0 {
		e.versions[same].count++
	} else {
		e.versions = append(e.versions, version{count: 1, rows: rows})
	}
}

func (e *entry) uncount(i int) {
	e.versions[i].count--
	if e.versions[i].count == 0 {
		e.versions = slices.Delete(e.versions, i, i+1)
	}
}

func (e *entry) withRows(rows []byte) int {
	return slices.IndexFunc(e.versions, func(v version) bool { return bytes.Equal(v.rows, rows) })
}

// joinEqualVersions mends an entry without a key whose rows have lost a column.
func (e *entry) joinEqualVersions() {
	for i := len(e.versions) - 1; i > 0; i-- {
		if first := e.withRows(e.versions[i].rows); first < i {
			e.versions[first].count += e.versions[i].count
			e.versions = slices.Delete(e.versions, i, i+1)
		}
	}
}

// completeRows returns a change's rows with the values that it has left as they were.
func (t *table) completeRows(e *entry, change *edit) []byte {
	if len(change.kept) == 0 || len(change.rows) == 0 {
		return change.rows
	}
	visible := e.visible()
	if change.op != decode.Update || len(visible) == 0 || len(visible[0].rows) == 0 {
		t.env.Out.Refuse(originOf(change.cause), ErrUnavailable)
		return nil
	}
	return t.codec.keep(change.rows, visible[0].rows, change.kept)
}

// takeBackBefore trusts a message's row before, for want of a stored one.
func (t *table) takeBackBefore(e *entry, change *edit) {
	if change.beforeUnknown {
		t.stuck = true
		return
	}
	t.output.add(outgoing{key: e.key, rows: change.beforeRows, weight: -1, cause: change.cause, rank: t.rank(change)})
}
