package session

import (
	"bytes"
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// oldTables is the state of stored format 1. Its table of sessions had a row for each of a
// session's groups, and DISTINCT values were found by their partition's hash and a time.
type oldTables struct {
	state    *sessionTable
	distinct []*operator.Table
}

// The positions of the columns of an old table of DISTINCT values.
const (
	oldSeenAt = iota
	oldHashAt
	oldKeysAt
)

func newOldTables(o *numbered) *oldTables {
	old := &oldTables{state: newInlineTable(&o.common)}
	head := []operator.Column{oldSeenAt: {Name: "seen_at", Type: operator.TimeType}, oldHashAt: operator.HashColumn}
	for _, set := range o.aggregates.Distinct {
		var arguments []value.Field
		for _, position := range o.spec.Calls[set.Call].Args {
			arguments = append(arguments, o.env.Values[position])
		}
		old.distinct = append(old.distinct, &operator.Table{
			Name: set.Name, Indexes: [][]int{{oldHashAt, oldSeenAt}},
			Columns: slices.Concat(head, operator.KeyColumns(o.env.Keys), operator.ValueColumns(arguments, "A value of %s.")),
		})
	}
	return old
}

// OldTables implements operator.Upgrader.
func (o *numbered) OldTables() []*operator.Table {
	if o.old == nil {
		return nil
	}
	return append([]*operator.Table{o.old.state.Table}, o.old.distinct...)
}

// Upgrade implements operator.Upgrader.
func (o *numbered) Upgrade() error {
	if o.old == nil {
		return nil
	}
	u := &upgrade{numbered: o, folder: o.newFolder(), writer: o.sessions.newWriter()}
	state := o.old.state
	keep := func(row *session) { u.rows = append(u.rows, state.clone(row)) }
	if err := state.scan(state.scanAll(), keep, u.copyRows); err != nil {
		return err
	}
	if err := u.copyRows(); err != nil {
		return err
	}
	if err := u.finishSessions(len(u.unfinished)); err != nil {
		return err
	}
	return u.writer.finish()
}

// upgrade copies the old tables' rows, which it is given place by place.
type upgrade struct {
	*numbered
	folder *folder
	writer *sessionWriter
	rows   []*session // read, and not yet copied
	// unfinished has the sessions whose values and own rows are yet to be written.
	unfinished []*numberedSession
}

// copyRows copies the rows that have been read from the old table of sessions.
func (u *upgrade) copyRows() error {
	rows := u.rows
	u.rows = nil
	known := len(u.unfinished)
	owners := make([]*numberedSession, len(rows))
	for i, row := range rows {
		owners[i] = u.sessionOf(row)
		u.writer.count(row.Span, -1)
	}
	if err := u.giveNumbers(u.unfinished[known:]); err != nil {
		return err
	}
	for i, row := range rows {
		u.folder.addGroup(owners[i], row.partition, row.rest)
		if err := u.folder.flushIfFull(); err != nil {
			return err
		}
	}
	// The sessions in the last place may have more rows to come.
	whole := len(u.unfinished)
	for whole > 0 && u.unfinished[whole-1].place() == u.unfinished[len(u.unfinished)-1].place() {
		whole--
	}
	return u.finishSessions(whole)
}

// sessionOf returns the session of an old row, whose partition holds all of its group's keys.
func (u *upgrade) sessionOf(row *session) *numberedSession {
	partition := row.partition[:u.sessions.codec.Decode(row.partition, nil)]
	for _, s := range slices.Backward(u.unfinished) {
		if s.place() != row.place() {
			break
		}
		if bytes.Equal(s.partition, partition) {
			return s
		}
	}
	s := &numberedSession{session: session{Span: row.Span, partition: partition, hash: row.hash, flushed: row.flushed}, oneOrigin: true}
	u.unfinished = append(u.unfinished, s)
	return s
}

// finishSessions copies the values of so many of the first unfinished sessions, and stores those.
func (u *upgrade) finishSessions(count int) error {
	if err := u.folder.flush(); err != nil {
		return err
	}
	for sessions := range slices.Chunk(u.unfinished[:count], maxSessions) {
		for set := range u.old.distinct {
			if err := u.copyValues(set, sessions); err != nil {
				return err
			}
		}
		for _, s := range sessions {
			s.write(u.writer)
		}
		if err := u.writer.Flush(); err != nil {
			return err
		}
	}
	u.unfinished = slices.Delete(u.unfinished, 0, count)
	return nil
}

func (u *upgrade) copyValues(set int, sessions []*numberedSession) error {
	scan := &operator.Scan{Table: u.old.distinct[set], Equal: 1, Between: true, Unbounded: true}
	for _, s := range sessions {
		scan.Add(value.Int(s.hash), operator.Timestamp(s.Start), operator.Timestamp(s.End-1))
	}
	var group, entry []byte
	keyCodec := groups.NewCodec(u.env.Keys)
	err := u.env.Store.Scan(scan, func(row *operator.Row) {
		s := sessions[row.Range]
		group = keyCodec.Append(group[:0], row.Values[oldKeysAt:])
		if bytes.HasPrefix(group, s.partition) {
			entry = u.aggregates.Distinct[set].AppendMember(append(entry[:0], group...), row.Values[oldKeysAt+len(keyCodec):])
			u.folder.addValue(s, set, group, entry, 1)
		}
	}, u.folder.flush)
	if err != nil {
		return err
	}
	return u.folder.flush()
}
