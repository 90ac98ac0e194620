package session

import (
	"maps"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// eventTable keeps the input rows by partition and time, where they can be taken back. It
// tells whether a session still holds together, and what each part has if it doesn't.
type eventTable struct {
	*groupstore.Table
	env       *operator.Env
	membersAt int // the position of the first column after the keys
}

// The positions of an eventTable's columns after the keys.
const (
	eventPartitionAt = iota
	eventTimeAt
	eventOrderAt
	eventValuesAt
)

// byTime is the number of an eventTable's index on the partition and the time.
const byTime = 1

func newEventTable(env *operator.Env, calls []aggregate.Call) *eventTable {
	members := []operator.Column{
		eventPartitionAt: {Name: "pgweir_partition", Type: value.BytesType, Comment: "The PARTITION BY keys, encoded."},
		eventTimeAt:      {Name: "event_time", Type: operator.TimeType, Comment: "The row's time, on the wall clock."},
		eventOrderAt:     {Name: "pgweir_order", Type: value.BigIntType, Comment: "Its place for FIRST_VALUE and LAST_VALUE."},
	}
	for i, column := range operator.ValueColumns(env.Values, "The row's %s.") {
		if column.Type.IsNested() && isOnlyCounted(i, calls) {
			column.Type = value.BigIntType // its length will do
		}
		members = append(members, column)
	}
	count := groupstore.PartialColumns(groupstore.CountOnly)
	count[0].Comment = "How often the row occurs."
	table := groupstore.NewTable(env.Store, groupstore.TableSpec{
		Name: "events", Comment: "The rows that the sessions hold", Scope: groupstore.SliceColumn,
		Keys: env.Keys, KeyCodec: env.KeyCodec(), Members: members, ExactMembers: !env.FoldsZeros,
		Layout: groupstore.CountOnly, Partials: count,
	})
	membersAt := len(table.Columns) - len(count) - len(members)
	table.Indexes = append(table.Indexes, []int{membersAt + eventPartitionAt, membersAt + eventTimeAt})
	return &eventTable{Table: table, env: env, membersAt: membersAt}
}

// isOnlyCounted reports whether the calls ask no more of an input value than whether it is NULL.
func isOnlyCounted(position int, calls []aggregate.Call) bool {
	return !slices.ContainsFunc(calls, func(call aggregate.Call) bool {
		return slices.Contains(call.Args, position) && (call.Function != "COUNT" || call.Distinct)
	})
}

// merge adds the clusters' events to the table, or takes them out.
func (t *eventTable) merge(clusters []*cluster, valueCodec groups.Codec) error {
	var (
		size int
		key  []byte
	)
	deltas := map[int64]*groupstore.Delta{}
	flush := func() error {
		err := t.Merge(slices.Collect(maps.Values(deltas)), nil)
		clear(deltas)
		size = 0
		return err
	}
	member := make([]value.Value, eventValuesAt+len(valueCodec))
	for _, c := range clusters {
		for _, e := range c.events {
			slice := t.env.Window.SliceOf(e.time)
			if deltas[slice] == nil {
				deltas[slice] = t.NewDelta(groupstore.WholeScope(slice), &size)
				deltas[slice].Stored = groupstore.Unknown
			}
			member[eventPartitionAt] = value.Bytes(e.partition())
			member[eventTimeAt] = operator.Timestamp(e.time)
			member[eventOrderAt] = value.Int(e.order.Time)
			valueCodec.Decode(e.row[e.keyLength:], member[eventValuesAt:])
			key = t.AppendMember(append(key[:0], e.key()...), member)
			deltas[slice].Count(key, int64(e.weight))
			if size < budget.Chunk {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func (t *eventTable) newScan() *operator.Scan {
	return &operator.Scan{Table: t.Table.Table, Index: byTime, Equal: 1, Between: true}
}

func askEvents(scan *operator.Scan, partition []byte, from, to int64) {
	scan.Add(value.Bytes(partition), operator.Timestamp(from), operator.Timestamp(to))
}

// scanOf returns a scan with a range for the events of each session.
func (t *eventTable) scanOf(sessions []*numberedSession) *operator.Scan {
	scan := t.newScan()
	for _, s := range sessions {
		askEvents(scan, s.partition, s.Start, s.End)
	}
	return scan
}

// silence is a stretch in which a cluster has no events. last is the time of the event
// before it, or windows.MinTime, and next is that of the event after it, or windows.MaxTime.
type silence struct{ last, next int64 }

// retraction is a time at which a cluster has lost an event.
type retraction struct {
	cluster *cluster
	time    int64
}

// findSilences returns, in order, the silences longer than the gap that retractions have
// left in each cluster. It reads only the nearest event on each side of a retraction.
func (t *eventTable) findSilences(clusters []*cluster) (map[*cluster][]silence, error) {
	var retractions []retraction
	for _, c := range clusters {
		for _, e := range c.events {
			if e.weight < 0 {
				retractions = append(retractions, retraction{c, e.time})
			}
		}
	}
	silences := map[*cluster][]silence{}
	for some := range slices.Chunk(slices.Compact(retractions), budget.ChunkRows) {
		around, err := t.nearestEvents(some)
		if err != nil {
			return nil, err
		}
		for i, r := range some {
			found := silences[r.cluster]
			isKnown := len(found) > 0 && found[len(found)-1] == around[i]
			if around[i].next-around[i].last > t.env.Window.Size && !isKnown {
				silences[r.cluster] = append(found, around[i])
			}
		}
	}
	return silences, nil
}

func (t *eventTable) nearestEvents(retractions []retraction) ([]silence, error) {
	earlier, later := t.newScan(), t.newScan()
	earlier.Limit = 1
	earlier.Descending = true
	later.Limit = 1
	around := make([]silence, len(retractions))
	for i, r := range retractions {
		around[i] = silence{last: windows.MinTime, next: windows.MaxTime}
		partition := r.cluster.events[0].partition()
		askEvents(earlier, partition, r.cluster.Start, r.time)
		askEvents(later, partition, r.time, r.cluster.End)
	}
	timeOf := func(row *operator.Row) int64 { return operator.Millis(row.Values[t.membersAt+eventTimeAt]) }
	err := t.env.Store.Scan(earlier, func(row *operator.Row) { around[row.Range].last = timeOf(row) }, nil)
	if err != nil {
		return nil, err
	}
	return around, t.env.Store.Scan(later, func(row *operator.Row) { around[row.Range].next = timeOf(row) }, nil)
}
