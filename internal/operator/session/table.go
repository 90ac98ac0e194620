package session

import (
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// session is a row of a sessionTable.
type session struct {
	windows.Span
	id        operator.RowID
	partition []byte // the encoded PARTITION BY keys
	hash      int64  // of the partition
	flushed   bool
	rest      []value.Value // the columns after the keys
}

// isPublished reports whether the session is in the result, given Timeline.Published.
func (s *session) isPublished(published int64) bool { return s.flushed || s.End <= published }

// origin is the origin of the session as a whole.
func (s *session) origin() operator.Origin {
	return operator.Origin{Span: s.Span, Hash: s.hash, Key: s.partition}
}

// place is where a session is in the index by hash. Only the sessions of partitions whose
// hashes collide can be in one place, and those may have one origin.
type place struct{ hash, end int64 }

func (s *session) place() place { return place{s.hash, s.End} }

// The positions of a sessionTable's columns.
const (
	startAt = iota
	endAt
	hashAt
	flushedAt
	keysAt
)

// The numbers of its indexes.
const (
	byHash = iota
	byEnd
)

// sessionTable is a table of sessions: their bounds, their keys, and some more columns.
type sessionTable struct {
	*operator.Table
	env   *operator.Env
	codec groups.Codec
}

func newSessionTable(env *operator.Env, comment string, keys []value.Field, rest []operator.Column) *sessionTable {
	head := []operator.Column{
		startAt:   {Name: "window_start", Type: operator.TimeType, Comment: "The session's first event."},
		endAt:     {Name: "window_end", Type: operator.TimeType, Comment: "The session's last event, plus the gap."},
		hashAt:    operator.HashColumn,
		flushedAt: {Name: "flushed", Type: value.BooleanType, Comment: "The session is published although it has not closed."},
	}
	table := &operator.Table{
		Name: "state", Comment: comment, Columns: slices.Concat(head, operator.KeyColumns(keys), rest),
		Indexes: [][]int{byHash: {hashAt, endAt}, byEnd: {endAt}},
	}
	return &sessionTable{Table: table, env: env, codec: groups.NewCodec(keys)}
}

// scanByEnd returns a scan whose ranges are a lowest and a highest end.
func (t *sessionTable) scanByEnd() *operator.Scan {
	return &operator.Scan{Table: t.Table, Index: byEnd, Between: true}
}

// scanByHash returns a scan whose ranges are a hash, then a lowest and a highest end.
func (t *sessionTable) scanByHash() *operator.Scan {
	return &operator.Scan{Table: t.Table, Index: byHash, Equal: 1, Between: true}
}

// scanAll returns a scan of the whole table, place by place.
func (t *sessionTable) scanAll() *operator.Scan {
	scan := &operator.Scan{Table: t.Table, Index: byHash, Between: true, Unbounded: true}
	scan.Add(value.Int(0), value.Int(groups.Hashes-1))
	return scan
}

// askNear adds to a scanByHash the sessions with a hash that may touch some spans. It
// overwrites the spans.
func askNear(scan *operator.Scan, hash int64, spans []windows.Span, stored operator.Progress) {
	for i := range spans {
		spans[i].End += stored.Longest
	}
	for _, ends := range windows.Union(spans) {
		if ends.Start <= stored.LastEnd {
			scan.Add(value.Int(hash), operator.Timestamp(ends.Start), operator.Timestamp(ends.End))
		}
	}
}

// scan is Store.Scan, with each row taken apart. The session lasts for the call.
func (t *sessionTable) scan(scan *operator.Scan, each func(*session), pause func() error) error {
	var s session
	return t.env.Store.Scan(scan, func(row *operator.Row) {
		s.id = row.ID
		s.Start = operator.Millis(row.Values[startAt])
		s.End = operator.Millis(row.Values[endAt])
		s.hash = row.Values[hashAt].Int()
		s.flushed = row.Values[flushedAt].Bool()
		s.partition = t.codec.Append(s.partition[:0], row.Values[keysAt:])
		s.rest = row.Values[keysAt+len(t.codec):]
		each(&s)
	}, pause)
}

// scanInBatches gives use the wanted sessions of a scan, about a chunk at a time. use may
// use the Store. A scan of the index by hash has all the sessions of a place in one batch.
func (t *sessionTable) scanInBatches(scan *operator.Scan, wanted func(*session) bool, use func([]*session) error) error {
	var batch []*session
	keep := func(s *session) {
		if wanted(s) {
			batch = append(batch, t.clone(s))
		}
	}
	pause := func() error {
		whole := len(batch)
		for whole > 0 && batch[whole-1].place() == batch[len(batch)-1].place() {
			whole--
		}
		err := use(batch[:whole])
		batch = slices.Delete(batch, 0, whole)
		return err
	}
	if err := t.scan(scan, keep, pause); err != nil {
		return err
	}
	return use(batch)
}

func (t *sessionTable) clone(s *session) *session {
	kept := *s
	kept.partition = slices.Clone(s.partition)
	kept.rest = make([]value.Value, len(s.rest))
	for i, column := range t.Columns[keysAt+len(t.codec):] {
		kept.rest[i] = value.Clone(column.Type, s.rest[i])
	}
	return &kept
}

// manyRanges is how many ranges make a scan so large that a further round trip doesn't matter.
const manyRanges = budget.ChunkRows / 10

// sessionWriter writes sessions, and keeps the index of slices and the timeline in step.
type sessionWriter struct {
	operator.Writer
	table  *sessionTable
	closed int64 // the last window end that the watermark had closed before the writes
	counts operator.SliceChanges
	row    []value.Value
}

func (t *sessionTable) newWriter() *sessionWriter {
	return &sessionWriter{
		Writer: t.env.Store.NewWriter(t.Table), table: t, closed: windows.Closed(t.env.Timeline.Watermark),
		counts: operator.SliceChanges{}, row: make([]value.Value, len(t.Columns)),
	}
}

func (w *sessionWriter) add(s *session) {
	w.row[startAt] = operator.Timestamp(s.Start)
	w.row[endAt] = operator.Timestamp(s.End)
	w.row[hashAt] = value.Int(s.hash)
	w.row[flushedAt] = value.Bool(s.flushed)
	w.table.codec.Decode(s.partition, w.row[keysAt:])
	copy(w.row[keysAt+len(w.table.codec):], s.rest)
	w.Insert(w.row)
	w.count(s.Span, 1)

	timeline := w.table.env.Timeline
	timeline.LastEnd = max(timeline.LastEnd, s.End)
	timeline.Longest = max(timeline.Longest, s.End-s.Start)
}

func (w *sessionWriter) remove(s *session) {
	w.Delete(s.id)
	w.count(s.Span, -1)
}

// count files a session under the slice that it ends in. The slice's reach covers every
// event that could change one of its sessions, or add one.
func (w *sessionWriter) count(span windows.Span, rows int64) {
	window := &w.table.env.Window
	start := window.SliceOf(span.End)
	reach := window.SessionReach(span).Join(windows.Span{Start: start - window.Size, End: start + window.SliceSize()})
	w.counts.Add(operator.Slice{Start: start, Reach: reach, Rows: rows, Corrected: reach.End <= w.closed})
}

func (w *sessionWriter) flushIfFull() error {
	if w.Full() {
		return w.Flush()
	}
	return nil
}

// finish writes what is queued, and then the index of slices.
func (w *sessionWriter) finish() error {
	if err := w.Flush(); err != nil {
		return err
	}
	store := w.table.env.Store
	w.counts.Write(store)
	var shrunk []int64
	for start, change := range w.counts {
		if change.Rows <= 0 {
			shrunk = append(shrunk, start)
		}
	}
	if len(shrunk) > 0 {
		store.DropEmptySlices(shrunk)
	}
	clear(w.counts)
	return nil
}
