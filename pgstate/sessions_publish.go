package pgstate

import (
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// publishSessions publishes entries of a table. With again, it first removes what
// they published before.
func (st *stage) publishSessions(c *commit, table *groups.Table, ready []readySession, again bool) error {
	var (
		key   []byte
		state aggregate.State
	)
	for set := range st.values {
		if err := st.addSessionValues(c, set, table, ready); err != nil {
			return err
		}
	}
	for _, session := range ready {
		key = table.Key(key[:0], session.entry)
		table.State(session.entry, &state)
		if session.corrected = session.corrected || again; again {
			st.out.replace(session.origin, key, &state)
		} else {
			st.out.group(session.origin, key, &state)
		}
	}
	return st.out.pause()
}

func (st *stage) addSessionValues(c *commit, set int, table *groups.Table, ready []readySession) error {
	var (
		key, wanted []byte
		state       aggregate.State
		row         []value.Value
	)
	// The rows of one session share a probe.
	sessions := slices.Collect(runs(ready, func(a, b readySession) bool { return a.hash == b.hash && a.Span == b.Span }))
	probes := newRowSet(intType, bigintType, timeType, timeType)
	for tag, rows := range sessions {
		probes.add(value.Int(int64(tag)), value.Int(rows[0].hash), stamp(rows[0].Start), stamp(rows[0].End))
	}
	values, entries, current := st.values[set], map[string]int{}, -1
	return probes.run(c.session, values.sql("session values"), func(fields [][]byte) {
		if tag := int(intType.Decode(fields[0]).Int()); tag != current {
			clear(entries)
			for _, session := range sessions[tag] {
				wanted = table.Key(wanted[:0], session.entry)
				entries[string(wanted)] = session.entry
			}
			current = tag
		}
		row = decode(row, values.Columns[values.keysAt:], fields[1:])
		key = st.Key.Append(key[:0], row)
		if entry, ok := entries[string(key)]; ok {
			table.State(entry, &state)
			st.Layout.AddDistinct(&state, st.Distinct[set].Call, row[len(st.Key)], 1)
		}
	})
}

// publishStoredSessions publishes the sessions that a statement's cursor finds.
func (st *stage) publishStoredSessions(c *commit, again bool, statement string, args ...any) error {
	if _, err := c.exec(st.state.sql(statement), args...); err != nil {
		return err
	}
	var row storedRow
	var ready []readySession
	table := groups.NewTable(st.Layout, true, new(int))
	err := c.fetch("sessions", func(fields [][]byte) {
		session, _ := st.loadSession(table, &row, fields)
		ready = append(ready, session)
	}, func() error {
		// To replace rows, all those of one origin must go together, and more of the
		// last may follow.
		whole := len(ready)
		for again && whole > 0 && ready[whole-1].hash == ready[len(ready)-1].hash && ready[whole-1].End == ready[len(ready)-1].End {
			whole--
		}
		err := st.publishSessions(c, table, ready[:whole], again)
		table, ready = st.carry(table, ready[whole:])
		return err
	})
	if err != nil {
		return err
	}
	return st.publishSessions(c, table, ready, again)
}

// carry copies sessions to a new table.
func (st *stage) carry(from *groups.Table, sessions []readySession) (*groups.Table, []readySession) {
	var source, target aggregate.State
	table := groups.NewTable(st.Layout, true, new(int))
	for i, session := range sessions {
		sessions[i].entry = table.Append(from.Key(nil, session.entry))
		from.State(session.entry, &source)
		table.State(sessions[i].entry, &target)
		st.Layout.Merge(&target, &source)
	}
	return table, sessions
}

func (st *stage) retrySessions(c *commit, refused []origin) error {
	var row storedRow
	var ready []readySession
	probes, table := newRowSet(bigintType, timeType, timeType), groups.NewTable(st.Layout, true, new(int))
	for _, o := range refused {
		probes.add(value.Int(o.hash), stamp(o.Start), stamp(o.End))
	}
	err := probes.run(c.session, st.state.sql("find sessions"), func(fields [][]byte) {
		session, _ := st.loadSession(table, &row, fields)
		ready = append(ready, session)
	})
	if err != nil {
		return err
	}
	return st.publishSessions(c, table, ready, true)
}
