package pgstate

import (
	"bytes"
	"cmp"
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// A session's rows are found by the hash of their PARTITION BY keys. Where GROUP BY
// adds keys, a session has a row for each, all with the session's bounds.

// fragment is part of a session: some events of the batch, or a stored row.
type fragment struct {
	entry     int32
	hash      int32
	published bool
}

// sessionMerger joins a batch's fragments with the stored sessions that they touch.
type sessionMerger struct {
	*stage
	c          *commit
	table      *groups.Table
	fragments  []fragment
	counts     tally
	rows       *rowSet
	ready      []readySession
	into, from aggregate.State
	key, other []byte
	row        []value.Value
}

// readySession is an entry that is about to be published.
type readySession struct {
	entry int
	origin
}

// partition returns the part of a key that its sessions go by.
func (st *stage) partition(key []byte) []byte {
	if st.Stage.Partition == len(st.Key) {
		return key
	}
	return key[:st.Key[:st.Stage.Partition].Decode(key, nil)]
}

func (st *stage) commitSessions(c *commit, partials *groups.Partials) error {
	m := &sessionMerger{stage: st, c: c, counts: tally{}, rows: newRowSet(st.state.types...), row: make([]value.Value, len(st.state.Columns))}
	for _, part := range partials.Parts {
		m.table = part.Groups
		if err := m.storeValues(part); err != nil {
			return err
		}
		if err := m.takeStored(); err != nil {
			return err
		}
	}
	st.advance(c)
	// The sessions that the batch has changed are out of the table for now.
	if st.published > st.stored.published && st.stored.lastEnd > st.stored.published {
		if err := st.publishStoredSessions(c, false, "closing sessions", wall(st.stored.published), wall(st.published)); err != nil {
			return err
		}
	}
	if err := m.join(); err != nil {
		return err
	}
	if st.touch(c, m.counts); st.times == st.stored && m.table == nil {
		return nil
	}
	return c.query(st.state.sql("next session"), []any{wall(st.published)}, []any{(*wall)(&st.nextSession)}, nil)
}

// storeValues appends the batch's DISTINCT values. One may be stored again with
// each batch; it is counted once when its session is published.
func (m *sessionMerger) storeValues(part *groups.Part) error {
	for set, table := range m.values {
		values, rows := part.Values[set], newRowSet(table.types...)
		row := make([]value.Value, len(table.Columns)+1)
		for entry := range values.Len() {
			m.key = values.Key(m.key[:0], entry)
			length, rest := m.Key.Decode(m.key, row[table.keysAt:]), row[table.keysAt+len(m.Key):]
			m.Distinct[set].Codec.Decode(m.key[length:], rest)
			// The time comes after the key in memory, and first in the table.
			row[0], row[1] = rest[0], value.Int(groups.Hash(m.partition(m.key[:length])))
			copy(rest, rest[1:])
			if rows.add(row...); rows.full() || entry == values.Len()-1 {
				if err := rows.copyTo(m.c, table.relation); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// takeStored moves the stored sessions that the batch touches into memory.
func (m *sessionMerger) takeStored() error {
	m.table.DropIndex()
	for entry := range m.table.Len() {
		m.key = m.table.Key(m.key[:0], entry)
		m.fragments = append(m.fragments, fragment{entry: int32(entry), hash: int32(groups.Hash(m.partition(m.key)))})
		m.lastEnd = max(m.lastEnd, m.table.Span(entry).End)
	}
	slices.SortFunc(m.fragments, func(a, b fragment) int { return cmp.Compare(a.hash, b.hash) })
	var row storedRow
	probes, last := newRowSet(bigintType, timeType, timeType, timeType), len(m.fragments)-1
	for i, f := range m.fragments {
		if span := m.table.Span(int(f.entry)); span.Start <= m.stored.lastEnd {
			probes.add(value.Int(int64(f.hash)), stamp(span.Start), stamp(span.End), stamp(span.End+m.stored.longest))
		}
		if !probes.full() && i < last {
			continue
		}
		err := probes.run(m.c.session, m.state.sql("take sessions"), func(fields [][]byte) {
			ready, flushed := m.loadSession(m.table, &row, fields)
			m.count(ready.Span, -1)
			m.fragments = append(m.fragments, fragment{int32(ready.entry), int32(ready.hash), flushed || ready.End <= m.stored.published})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// loadSession adds a stored row to a table.
func (st *stage) loadSession(table *groups.Table, row *storedRow, fields [][]byte) (session readySession, flushed bool) {
	var state aggregate.State
	st.state.parse(row, fields)
	session.entry, session.hash = table.Append(row.key), bigintType.Decode(row.head[2]).Int()
	session.Span = windows.Span{Start: unstamp(row.head[0]), End: unstamp(row.head[1])}
	table.SetSpan(session.entry, session.Span)
	table.State(session.entry, &state)
	st.Layout.Load(&state, row.values)
	return session, row.head[3][0] != 0
}

// count files a session under the slice that it ends in. The slice's reach covers
// every event that could change its sessions or add one.
func (m *sessionMerger) count(session windows.Span, rows int64) {
	slice := m.window.SliceOf(session.End)
	reach := m.window.SessionReach(session).Join(windows.Span{Start: slice - m.window.Size, End: slice + m.window.SliceSize()})
	m.counts.add(slice, reach, rows, 0)
}

// join merges the fragments that touch, and stores and publishes the result.
func (m *sessionMerger) join() error {
	slices.SortFunc(m.fragments, func(a, b fragment) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Or(m.comparePartitions(a, b), cmp.Compare(m.span(a).Start, m.span(b).Start))
	})
	for sameHash := range runs(m.fragments, func(a, b fragment) bool { return a.hash == b.hash }) {
		for rest := sameHash; len(rest) > 0; {
			n, span := 1, m.span(rest[0])
			for ; n < len(rest) && m.span(rest[n]).Touches(span) && m.comparePartitions(rest[0], rest[n]) == 0; n++ {
				span = span.Join(m.span(rest[n]))
			}
			m.settle(rest[:n], span)
			rest = rest[n:]
		}
		if m.rows.full() {
			if err := m.write(); err != nil {
				return err
			}
		}
	}
	return m.write()
}

func (m *sessionMerger) span(f fragment) windows.Span { return m.table.Span(int(f.entry)) }

func (m *sessionMerger) comparePartitions(a, b fragment) int {
	if m.Stage.Partition == len(m.Key) {
		return m.table.CompareKeys(int(a.entry), int(b.entry))
	}
	m.key, m.other = m.table.Key(m.key[:0], int(a.entry)), m.table.Key(m.other[:0], int(b.entry))
	return bytes.Compare(m.partition(m.key), m.partition(m.other))
}

// settle makes one session of fragments. If any was published, the session is, even
// if it is open again: a count that has appeared doesn't vanish.
func (m *sessionMerger) settle(fragments []fragment, span windows.Span) {
	o := origin{Span: span, hash: int64(fragments[0].hash), corrected: span.End <= m.stored.published}
	for _, f := range fragments {
		if f.published {
			o.corrected = true
			o.replaces = true
			m.key = m.table.Key(m.key[:0], int(f.entry))
			m.out.clear(origin{Span: m.span(f), hash: o.hash}, m.key)
		}
	}
	m.longest = max(m.longest, span.End-span.Start)
	compare := func(a, b fragment) int { return m.table.CompareKeys(int(a.entry), int(b.entry)) }
	slices.SortFunc(fragments, compare)
	for sameKey := range runs(fragments, func(a, b fragment) bool { return compare(a, b) == 0 }) {
		entry := int(sameKey[0].entry)
		m.table.State(entry, &m.into)
		for _, f := range sameKey[1:] {
			m.table.State(int(f.entry), &m.from)
			m.Layout.Merge(&m.into, &m.from)
		}
		m.key = m.table.Key(m.key[:0], entry)
		m.row[0], m.row[1], m.row[2] = stamp(span.Start), stamp(span.End), value.Int(o.hash)
		m.row[3] = value.Bool(o.corrected && span.End > m.published)
		m.Key.Decode(m.key, m.row[m.state.keysAt:])
		m.Layout.Store(&m.into, m.row[m.state.keysAt+len(m.Key):])
		m.rows.add(m.row...)
		m.count(span, 1)
		if o.corrected || span.End <= m.published {
			m.ready = append(m.ready, readySession{entry, o})
		}
	}
}

func (m *sessionMerger) write() error {
	if err := m.rows.copyTo(m.c, m.state.relation); err != nil {
		return err
	}
	ready := m.ready
	m.ready = m.ready[:0]
	return m.publishSessions(m.c, m.table, ready, false)
}
