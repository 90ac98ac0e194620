// Package table makes a stream of changes into a table, so that a change takes back only
// what was counted.
//
// The operator comes after a flow's steps. It stores, by the key of each source row, the rows
// that the steps made of it: none, one or several. A later change of that key takes back
// exactly those, whatever its message says of the earlier row, and gives the new ones.
package table

import (
	"bytes"
	"math"
	"math/rand/v2"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Spec describes the operator. Its Shape has only Values: the columns of the rows that it
// is given and emits. They may be nested.
type Spec struct {
	// Mirror is set if the rows go to a sink, which may refuse one.
	Mirror bool
	// SinkKey lists the columns that are the key of that sink, if it has one. The operator
	// then gives each key at most one row.
	SinkKey []int
	// EachChange is set if every change is to be emitted, and not only the net effect of a
	// buffer's: a topic's readers see them all, and each may be late or not.
	EachChange bool
}

// Kind implements operator.Spec.
func (Spec) Kind(*operator.Shape) string { return "table of changes" }

// Columns implements operator.Spec.
func (Spec) Columns(shape *operator.Shape) []value.Field { return shape.Values }

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	codec := newRowCodec(env.Values)
	t := &table{Spec: s, env: env, codec: codec}
	t.rows = newPages(env, codec, "rows", "What each row of a table of changes has given to the query, by the row's key.")
	t.output.toSink = s.Mirror
	if s.SinkKey != nil {
		t.claims = newClaims(env, codec, s)
	}
	return t
}

// NoCause is the cause of the rows that a truncation takes back.
const NoCause = -1

func originOf(cause int32) operator.Origin { return operator.Origin{Cause: cause} }

type table struct {
	Spec
	env    *operator.Env
	codec  *rowCodec
	rows   *pages
	claims *claims // nil unless the sink has a key

	truncations truncations
	output      output
	was         []version // the rows that the entry at hand showed before its changes
	stuck       bool      // an inherited row couldn't be taken back
	inCommit    bool      // an earlier Apply has begun the commit in hand
	applyID     uint64    // in the high half; it tells one Apply's ranks from another's
}

func (t *table) Tables() []*operator.Table {
	if t.claims == nil {
		return []*operator.Table{t.rows.Table}
	}
	return []*operator.Table{t.rows.Table, t.claims.pages.Table}
}

func (t *table) NewBuffer() operator.Buffer { return &Buffer{codec: t.codec} }

func (t *table) Apply(changes operator.Buffer, now *operator.Time) error {
	buffer := changes.(*Buffer)
	if buffer.truncatesInherited {
		return operator.ErrInheritedRows
	}
	t.applyID = uint64(rand.Uint32()) << 32
	endsCommit := now != nil && !now.Unfinished
	// A first snapshot needn't look for the keys that it brings.
	if !t.inCommit && (!endsCommit || len(buffer.truncations) > 0) {
		if err := t.rows.noteIfEmpty(); err != nil {
			return err
		}
	}
	t.inCommit = !endsCommit
	if err := t.truncations.begin(t.rows, buffer); err != nil {
		return err
	}
	for _, removal := range buffer.removals {
		t.output.add(removal)
	}
	if err := t.rows.update(&buffer.queue, t.applyChanges, t.drain); err != nil {
		return err
	}
	if t.stuck {
		return operator.ErrInheritedRows
	}
	if endsCommit {
		t.rows.forgetFilled()
		if err := t.sweep(); err != nil {
			return err
		}
	}
	t.count()
	if t.claims != nil {
		return t.claims.apply()
	}
	return nil
}

// count files all pages under one slice, for status to count.
func (t *table) count() {
	if t.rows.added != 0 {
		t.env.Store.TouchSlices([]operator.Slice{{Start: windows.MinTime, Reach: windows.Span{Start: windows.MinTime, End: windows.MaxTime}, Rows: t.rows.added}})
		t.rows.added = 0
	}
}

// applyChanges brings an entry up to date, and queues the difference that makes.
func (t *table) applyChanges(e *entry, edits *keyEdits) {
	t.was = append(t.was[:0], e.visible()...)
	// These are of the last change that has had a bearing, or else of the first.
	var cause int32
	var rank uint64
	for i := range edits.len() {
		change := edits.at(i)
		t.truncations.catchUp(e, t.truncations.earlier+change.truncations)
		hadBearing := t.applyChange(e, change)
		if hadBearing || i == 0 {
			cause = change.cause
			rank = t.rank(change)
		}
		if t.EachChange || i == edits.len()-1 {
			t.queueDifference(e, cause, rank)
			t.was = append(t.was[:0], e.visible()...)
		}
	}
}

func (t *table) rank(change *edit) uint64 { return t.applyID | uint64(change.number) }

// queueDifference takes back the rows that an entry no longer shows, and gives its new ones.
func (t *table) queueDifference(e *entry, cause int32, rank uint64) {
	now := e.visible()
	count := func(versions []version, rows []byte) (n int64) {
		for i := range versions {
			if bytes.Equal(versions[i].rows, rows) {
				n += versions[i].count
			}
		}
		return n
	}
	// Versions differ in their rows, so each is the whole count of its own.
	for _, old := range t.was {
		if lost := old.count - count(now, old.rows); lost > 0 {
			t.output.add(outgoing{key: e.key, rows: old.rows, weight: -lost, cause: cause, rank: rank})
		}
	}
	for _, current := range now {
		if gained := current.count - count(t.was, current.rows); gained > 0 {
			t.output.add(outgoing{key: e.key, rows: current.rows, weight: gained, cause: cause, rank: rank})
		}
	}
}

// drain passes on the queued rows. It may use the Store.
func (t *table) drain() error {
	if t.claims == nil {
		return t.output.emit(t.env.Out, t.codec)
	}
	t.output.sort()
	for i := range t.output.queued {
		t.claims.add(t.output.at(i))
	}
	t.output.reset()
	if t.claims.queue.bytes() >= budget.Buffer {
		return t.claims.apply()
	}
	return nil
}

// sweep takes back the rows that the commit's truncations have removed, and that have not
// come again since.
func (t *table) sweep() error {
	count := len(t.truncations.open)
	if count == 0 {
		return nil
	}
	err := t.rows.updateAll(func(e *entry) (changed bool) {
		t.was = append(t.was[:0], e.visible()...)
		t.truncations.catchUp(e, count)
		if len(e.versions) > 0 {
			return false
		}
		t.queueDifference(e, NoCause, t.applyID|math.MaxUint32)
		return true
	}, t.drain)
	if err != nil {
		return err
	}
	return t.truncations.finish(t.rows)
}

// A row stays for as long as it is in the source table, and nothing waits for a time.

func (*table) Expire(operator.Horizon) (operator.Expiry, error) { return operator.Expiry{}, nil }
func (*table) Feeding([]windows.Span) ([]windows.Span, error)   { return nil, nil }
func (*table) Republish() error                                 { return nil }
func (*table) Retry([]operator.Origin) error                    { return nil }
