package session

import (
	"fmt"
	"strings"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// folder changes the groups and values of numbered sessions. It folds changes in memory
// until flush merges them into the Store and updates the sessions' sizes.
type folder struct {
	*numbered
	partials *groupstore.Partials
	changed  map[*numberedSession]*groupstore.Part
	rows     int

	// distinctColumns has, by position, the partials of DISTINCT calls as an empty group has them.
	distinctColumns map[int]value.Value
	columns         []value.Value
	into            aggregate.State
}

func (o *numbered) newFolder() *folder {
	f := &folder{
		numbered: o, partials: o.aggregates.NewPartials(), changed: map[*numberedSession]*groupstore.Part{},
		distinctColumns: map[int]value.Value{}, columns: make([]value.Value, len(o.layout.Columns)),
	}
	empty := o.layout.NewState()
	o.layout.Store(&empty, f.columns)
	for _, call := range o.layout.Distinct {
		for i, column := range o.layout.Columns {
			if strings.HasPrefix(column.Name, callPrefix(call)) {
				f.distinctColumns[i] = f.columns[i]
			}
		}
	}
	return f
}

// callPrefix is what the names of a call's partial columns begin with.
func callPrefix(call int) string { return fmt.Sprintf("a%d_", call+1) }

func (f *folder) part(s *numberedSession) *groupstore.Part {
	part := f.changed[s]
	if part == nil {
		part = f.partials.Part(groupstore.WholeScope(s.number))
		f.changed[s] = part
	}
	return part
}

// addRow adds a row so many times, or takes it back if that is negative.
func (f *folder) addRow(s *numberedSession, key []byte, values []value.Value, order operator.Order, times int64) {
	const rowsToSettle = 256
	change := operator.Change{Weight: 1, Order: order}
	if times < 0 {
		change.Weight = -1
	}
	part := f.part(s)
	for range times * change.Weight {
		f.partials.Add(part, key, values, &change)
		f.rows++
		// Settling counts the memory that text takes, and one row's text may be large.
		if f.rows%rowsToSettle == 0 || hasLongText(values, f.env.Values) {
			f.partials.Settle()
		}
	}
}

func hasLongText(values []value.Value, fields []value.Field) bool {
	const longText = 1 << 10
	for i, field := range fields {
		if value.Size(field.Type, values[i]) > longText {
			return true
		}
	}
	return false
}

// addGroup adds a stored group, less its DISTINCT partials. Those count each value when
// addValue finds it new to the session.
func (f *folder) addGroup(s *numberedSession, key []byte, partials []value.Value) {
	copy(f.columns, partials)
	for i, empty := range f.distinctColumns {
		f.columns[i] = empty
	}
	delta := f.part(s).Groups
	delta.State(delta.Find(key), &f.into)
	f.layout.Merge(&f.into, f.load(f.columns))
}

// addValue adds an entry to the numbered one of the tables that follow that of the groups.
func (f *folder) addValue(s *numberedSession, set int, group, entry []byte, count int64) {
	part := f.part(s)
	part.Groups.Find(group) // which has the group's MIN, MAX and the like picked again
	part.Values[set].Count(entry, count)
}

func (f *folder) flushIfFull() error {
	if f.partials.Bytes >= budget.Working/2 {
		return f.flush()
	}
	return nil
}

func (f *folder) flush() error {
	if len(f.changed) == 0 {
		return nil
	}
	f.partials.Settle()
	for s, part := range f.changed {
		part.SetStored(s.groups, s.values)
	}
	if err := f.aggregates.Merge(f.partials.Sorted(), f.aggregates.CountInGroups()); err != nil {
		return err
	}
	for s, part := range f.changed {
		s.groups += part.Groups.Added
		s.values += part.AddedValues()
	}
	clear(f.changed)
	f.partials = f.aggregates.NewPartials()
	return nil
}

// move names the two sessions that something moves between.
type move struct{ from, to *numberedSession }

// mergeSessions moves all the groups and values of some sessions into others.
func (f *folder) mergeSessions(moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	var sources []*numberedSession
	for _, m := range moves {
		sources = append(sources, m.from)
	}
	scans := f.contentScans(sources)
	for i, table := range f.aggregates.Tables() {
		writer := f.env.Store.NewWriter(table.Table)
		take := func(entry *groupstore.Entry) {
			writer.Delete(entry.ID)
			if to := moves[entry.Range].to; table == f.aggregates.Groups {
				f.addGroup(to, entry.Key, entry.Partials)
			} else {
				group, _ := table.SplitKey(entry.Key)
				f.addValue(to, i-1, group, entry.Key, entry.Count())
			}
		}
		write := func() error {
			if err := writer.Flush(); err != nil {
				return err
			}
			return f.flush()
		}
		scans[i].Unbounded = true
		if err := table.Scan(scans[i], take, write); err != nil {
			return err
		}
		if err := write(); err != nil {
			return err
		}
	}
	return nil
}

// splitSessions moves the events within some sessions' bounds to them, from their hosts.
func (f *folder) splitSessions(moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	var targets []*numberedSession
	for _, m := range moves {
		targets = append(targets, m.to)
	}
	scan := f.events.scanOf(targets)
	scan.Unbounded = true
	err := f.events.Scan(scan, func(entry *groupstore.Entry) {
		key, _ := f.events.SplitKey(entry.Key)
		member := entry.Values[f.events.membersAt:]
		values := member[eventValuesAt:][:len(f.env.Values)]
		order := operator.Order{Time: member[eventOrderAt].Int()}
		f.addRow(moves[entry.Range].from, key, values, order, -entry.Count())
		f.addRow(moves[entry.Range].to, key, values, order, entry.Count())
	}, f.flush)
	if err != nil {
		return err
	}
	return f.flush()
}
