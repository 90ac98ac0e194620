package session

import (
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// numbered is the operator for sessions whose groups and values are kept under a number.
// A session can then grow without any of them being rewritten.
type numbered struct {
	common
	aggregates *groupstore.Aggregates
	counter    *operator.Table
	events     *eventTable // nil unless rows can be taken back
	old        *oldTables  // nil if format 1 had no such query
}

var numberColumn = operator.Column{Name: "pgweir_session", Type: value.BigIntType, Comment: "The session's number."}

// The positions of the columns that follow a numbered session's keys.
const (
	numberAt = iota
	groupsAt
	valuesAt
	oneOriginAt
)

var numberedColumns = []operator.Column{
	numberAt: numberColumn,
	groupsAt: {Name: "pgweir_groups", Type: value.BigIntType, Comment: "How many groups the session has."},
	valuesAt: {Name: "pgweir_values", Type: value.BigIntType, Comment: "How many values are kept for those groups."},
	oneOriginAt: {
		Name: "pgweir_one_origin", Type: value.BooleanType,
		Comment: "The session's rows are published under its key_hash, and not each under a hash of its own.",
	},
}

func newNumbered(shared common) *numbered {
	env := shared.env
	shared.sessions = newSessionTable(env, "One row for each session", env.Keys[:shared.spec.Partition], numberedColumns)
	o := &numbered{common: shared, counter: newCounterTable()}
	o.aggregates = groupstore.NewAggregates(env, groupstore.AggregatesSpec{
		Calls: o.spec.Calls, Name: "groups", Comment: "One row for each session and key", Scope: numberColumn,
	})
	o.out = groupstore.NewPublisher(env, o.aggregates)
	if env.Retracts {
		o.events = newEventTable(env, o.spec.Calls)
	} else {
		o.old = newOldTables(o)
	}
	return o
}

// numberedSession is a session with the columns that follow its keys.
type numberedSession struct {
	session
	number         int64
	groups, values int64 // how many rows are stored under the number
	// oneOrigin is set in a session that is unchanged since stored format 1, in which all of
	// a session's groups had its origin. Sinks remember their rows by that.
	oneOrigin bool
}

// readNumbered returns a copy of a stored session.
func readNumbered(s *session) *numberedSession {
	read := &numberedSession{
		session: *s, number: s.rest[numberAt].Int(), groups: s.rest[groupsAt].Int(), values: s.rest[valuesAt].Int(),
		oneOrigin: s.rest[oneOriginAt].Bool(),
	}
	read.partition = slices.Clone(s.partition)
	read.rest = nil
	return read
}

func (s *numberedSession) write(w *sessionWriter) {
	row := s.session
	row.rest = []value.Value{
		numberAt: value.Int(s.number), groupsAt: value.Int(s.groups), valuesAt: value.Int(s.values),
		oneOriginAt: value.Bool(s.oneOrigin),
	}
	w.add(&row)
}

func (s *numberedSession) size() int64 { return s.groups + s.values }

// groupOrigin is the origin of a group's row. Its hash has bits of the session's number
// above those of the key's hash, so one group can be corrected without the others.
func (s *numberedSession) groupOrigin(key []byte, keyHash int64) operator.Origin {
	origin := operator.Origin{Span: s.Span, Hash: s.hash, Key: key}
	if !s.oneOrigin {
		origin.Hash = s.originPrefix()*groups.Hashes + keyHash
	}
	return origin
}

// originPrefix is never 0, which tells a group's origin from that of a whole session.
func (s *numberedSession) originPrefix() int64 { return s.number%groups.Hashes + 1 }

func (o *numbered) Tables() []*operator.Table {
	tables := []*operator.Table{o.sessions.Table, o.counter}
	for _, table := range o.aggregates.Tables() {
		tables = append(tables, table.Table)
	}
	if o.events != nil {
		tables = append(tables, o.events.Table.Table)
	}
	return tables
}

func (o *numbered) NewBuffer() operator.Buffer { return newEventBuffer(o) }

func (o *numbered) Apply(changes operator.Buffer, now *operator.Time) error {
	timeline := o.env.Timeline
	buffer := changes.(*eventBuffer)
	if err := o.applyEvents(buffer); err != nil {
		return err
	}
	before := timeline.Progress
	timeline.Advance(now)
	if len(buffer.events) == 0 && timeline.Progress == before {
		return nil
	}
	isUnpublished := func(s *session) bool { return !s.flushed }
	err := o.sessions.scanInBatches(o.closingScan(before), isUnpublished, func(batch []*session) error {
		var closing []selection
		for _, s := range batch {
			closing = append(closing, selection{session: readNumbered(s), hashes: allHashes})
		}
		return o.newCorrection().publish(closing)
	})
	if err != nil {
		return err
	}
	return o.findNextEnd()
}

func (o *numbered) Expire(horizon operator.Horizon) (operator.Expiry, error) {
	return o.env.ExpireSlices(horizon, func(held windows.Spans) (bool, error) {
		for left := horizon.Limit; left > 0; {
			sessions, isAll, err := o.firstEndingIn(held, min(left, budget.ChunkRows))
			if err != nil {
				return false, err
			}
			deleted, err := o.purge(sessions, left)
			if err != nil {
				return false, err
			}
			if isAll && deleted < left {
				return false, nil
			}
			left -= deleted
		}
		return true, nil
	})
}

// firstEndingIn returns about limit of the sessions that end in some spans.
func (o *numbered) firstEndingIn(spans windows.Spans, limit int) (sessions []*numberedSession, isAll bool, err error) {
	scan := o.sessions.scanByEnd()
	scan.Limit = max(limit/len(spans), 1)
	for _, span := range spans {
		scan.Add(operator.Timestamp(span.Start), operator.Timestamp(span.End-1))
	}
	err = o.sessions.scan(scan, func(s *session) { sessions = append(sessions, readNumbered(s)) }, nil)
	return sessions, len(sessions) < scan.Limit, err
}

// purge deletes up to limit of some sessions' rows from each table, and returns the most
// that any lost. The sessions' own rows go last, once nothing else is left of them.
func (o *numbered) purge(sessions []*numberedSession, limit int) (most int, err error) {
	if len(sessions) == 0 {
		return 0, nil
	}
	scans := o.contentScans(sessions)
	if o.events != nil {
		scans = append(scans, o.events.scanOf(sessions))
	}
	for _, scan := range scans {
		deleted, err := o.env.Store.Delete(scan, limit)
		if err != nil {
			return 0, err
		}
		most = max(most, deleted)
	}
	if most == limit {
		return most, nil
	}
	writer := o.env.Store.NewWriter(o.sessions.Table)
	for _, s := range sessions {
		writer.Delete(s.id)
	}
	return max(most, len(sessions)), writer.Flush()
}

// contentScans returns, for each table of the aggregates, a scan with a range for each session.
func (o *numbered) contentScans(sessions []*numberedSession) (scans []*operator.Scan) {
	for _, table := range o.aggregates.Tables() {
		scan := table.NewScan()
		for _, s := range sessions {
			table.AddGroups(scan, s.number, 0, groups.Hashes-1)
		}
		scans = append(scans, scan)
	}
	return scans
}
