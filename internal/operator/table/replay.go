package table

import (
	"bytes"
	"cmp"
	"errors"

	"pgweir/internal/format/decode"
)

var errStillFails = errors.New("the change still can't be counted")

// replay applies a dead letter, unless a later change of its key has superseded it.
func (t *table) replay(e *entry, change *edit) bool {
	removes := change.op == decode.Delete || change.op == decode.Tombstone
	isStored := e.worthKeeping()
	switch {
	case change.replay == ReplayUnknown && (!isStored || change.keyless || e.offset < change.offset):
		t.applyNew(e, change)
	case change.fails:
		isWaiting := !isStored && change.inherited || e.isFrom(change)
		if change.keyless && isStored {
			isWaiting = e.withRows(nil) >= 0 || t.Mirror
		}
		if isWaiting {
			t.env.Out.Refuse(originOf(change.cause), errStillFails)
		}
		return false
	case !isStored && change.inherited:
		// The letter is as old as the rows that aren't stored, and joins them.
		if removes {
			t.takeBackBefore(e, change)
		} else {
			t.output.add(outgoing{key: e.key, rows: change.rows, weight: 1, cause: change.cause, rank: t.rank(change)})
		}
	case removes:
		return false
	case change.keyless:
		t.replayKeyless(e, change)
	case e.isFrom(change):
		newest := &e.versions[len(e.versions)-1]
		rows := t.completeRows(e, change)
		if bytes.Equal(newest.rows, rows) {
			t.sendAgain(e, change, rows)
		}
		newest.rows = rows
		newest.fingerprint = cmp.Or(newest.fingerprint, change.after)
	default:
		return false
	}
	return true
}

// isFrom reports whether an entry's visible row is the one that a change made. All changes
// of a transaction from the Postgres source have one offset.
func (e *entry) isFrom(change *edit) bool {
	if len(e.versions) == 0 || e.offset != change.offset || e.topic != change.topic {
		return false
	}
	fingerprint := e.versions[len(e.versions)-1].fingerprint
	return change.repeatable || fingerprint == change.after
}

// replayKeyless gives one of the equal rows that have given nothing the letter's rows.
func (t *table) replayKeyless(e *entry, change *edit) {
	if empty := e.withRows(nil); empty >= 0 {
		e.uncount(empty)
		e.count(change.rows)
	} else if e.withRows(change.rows) >= 0 {
		t.sendAgain(e, change, change.rows)
	}
}

// sendAgain repeats rows that are stored as given. Only a sink can have refused those.
func (t *table) sendAgain(e *entry, change *edit, rows []byte) {
	if t.Mirror {
		t.output.add(outgoing{key: e.key, rows: rows, weight: 1, cause: change.cause, rank: t.rank(change), again: true})
	}
}
