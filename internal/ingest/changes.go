package ingest

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"

	"pgweir/internal/format/decode"
	"pgweir/internal/operator/table"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// A table of changes is read like any other, but only the rows that changes bring go through
// the steps. What those give goes to the table operator, by key, which knows what to take back.

// The Part of a letter from a table of changes.
const (
	// partUnknown is a change whose key couldn't be read, so that no table was told of it.
	partUnknown = 0
	// PartRemoval is the taking back of a row. It has a RowHeader, unless it is a letter of
	// stored format 1, which gave this number to a change's first row, whichever that was.
	PartRemoval = 1
	// PartRow is the row that a change brings.
	PartRow = 2
)

// Cause is a change that may yet be set aside in the commit, when its effect is known.
type Cause struct {
	Placed
	Watermark int64  // its partition's, before it
	Outcome   Counts // so far
	SetAside  bool
	// Failure is why a replayed letter can't be counted yet. It stays a letter unless it is superseded.
	Failure error
}

// Withdraw returns what undoes the change's outcome so far, once it has another.
func (c *Cause) Withdraw() Counts {
	undone := Counts{Counted: -c.Outcome.Counted, Overdue: -c.Outcome.Overdue, Filtered: -c.Outcome.Filtered}
	c.Outcome = Counts{}
	return undone
}

// changeReading is the part of a reading that only a table of changes needs.
type changeReading struct {
	decoder  *decode.ChangeDecoder
	changes  []decode.Change // for each record of the portion
	inherits bool            // the job has counted rows that it hasn't stored
	replay   table.Replay
	identity []byte // the identityHeader of the letter that is being replayed, or nil
}

func (r *reading) newChangeReading() *changeReading {
	c := &changeReading{decoder: r.source.Format.NewChangeDecoder(r.source.Schema, r.Log), inherits: r.Job.Definition.InheritsRows}
	c.decoder.WantsBefore = c.inherits
	return c
}

// decodeChanges gives each record a unit. A row before, which only a job with inherited rows
// asks for, gets a further unit after those: it can fail alone, and has no outcome.
func (r *reading) decodeChanges(ctx context.Context) error {
	c := r.changes
	c.changes = slices.Grow(c.changes[:0], len(r.records))[:len(r.records)]
	for i := range r.records {
		record, change := int32(i), &c.changes[i]
		err := c.decoder.Decode(ctx, &r.records[i], r.place.Partition, &r.rows, change)
		if err := r.checkDecoded(record, err); err != nil {
			return err
		}
		if change.Op != decode.NoOp {
			r.units[i].part = PartRow
			c.restoreIdentity(change)
		}
		beforeUnit := int32(len(r.units))
		switch {
		case r.part == PartRemoval && (change.Op == decode.Update || change.Op == decode.Delete):
			r.units[i].part = PartRemoval
			beforeUnit = record
			change.Op = decode.Delete
			if change.OldKey != nil {
				change.Key = change.OldKey
			}
			change.OldKey = nil
		case c.replay == table.ReplayKnown:
			change.OldKey = nil // that key's row was taken back at the time
		}
		if change.Before.Row != decode.NoRow {
			r.addInput(beforeUnit)
			r.units = append(r.units, unit{record: record, time: math.MinInt64})
		}
		if change.After.Row != decode.NoRow {
			r.addInput(record)
		}
	}
	return nil
}

// identityHeader is added to a letter whose key and offset don't tell which stored row it
// made, so that its payload may be mended. It holds the row's fingerprint and then its key, in hex.
const identityHeader = "pgweir.change"

// withIdentity returns a record's headers, with the identityHeader if its change needs one.
func (c *changeReading) withIdentity(headers []source.Header, change *decode.Change) []source.Header {
	if change.After.Fingerprint == 0 || change.Repeatable && !change.Keyless {
		return headers
	}
	identity := append(binary.BigEndian.AppendUint64(nil, change.After.Fingerprint), change.Key...)
	return append(slices.Clip(headers), source.Header{Key: []byte(identityHeader), Value: hex.AppendEncode(nil, identity)})
}

// takeIdentity is the reverse, for a letter that is about to be replayed.
func (c *changeReading) takeIdentity(headers []source.Header) []source.Header {
	c.identity = nil
	last := len(headers) - 1
	if last < 0 || string(headers[last].Key) != identityHeader {
		return headers
	}
	c.identity, _ = hex.AppendDecode(nil, headers[last].Value) // what isn't hex matches no row
	return headers[:last]
}

func (c *changeReading) restoreIdentity(change *decode.Change) {
	const fingerprintBytes = 8
	if len(c.identity) > fingerprintBytes {
		change.After.Fingerprint = binary.BigEndian.Uint64(c.identity)
		change.Key = c.identity[fingerprintBytes:]
	}
}

// tableFeed is the way from a route's branches into one stage of the table operator.
type tableFeed struct {
	route    *route
	stage    *plan.Stage
	index    int // of the stage, in the job
	branches []*branch
	next     []int // for each branch, the first row that has not been gathered

	kept          map[int32][]int // by unit: the columns whose values Debezium has left out
	before, after []value.Value
}

// feedTable makes a branch one of those that end in a stage of the table operator.
func (t *route) feedTable(b *branch, stage *plan.Stage) {
	i := slices.IndexFunc(t.tables, func(f *tableFeed) bool { return f.stage == stage })
	if i < 0 {
		i = len(t.tables)
		t.tables = append(t.tables, &tableFeed{route: t, stage: stage, index: slices.Index(t.reading.Job.Stages, stage), kept: map[int32][]int{}})
	}
	t.tables[i].branches = append(t.tables[i].branches, b)
	t.tables[i].next = append(t.tables[i].next, 0)
}

// checkUnavailable rejects the changes whose rows can't be told without a value that they lack.
func (f *tableFeed) checkUnavailable() {
	clear(f.kept)
	changes := f.route.reading.changes.changes
	for i := range changes {
		unknown := changes[i].After.Unavailable
		if len(unknown) == 0 {
			continue
		}
		kept, ok := f.stage.Changes.Unaffected(unknown)
		if !ok {
			f.route.reject(int32(i), table.ErrUnavailable)
		}
		f.kept[int32(i)] = kept
	}
}

// fold gives the portion's changes to the table's buffer, under the lock. A change that is set
// aside goes there too, with no rows, since the row that it replaces is outdated all the same.
func (f *tableFeed) fold(b *Batch) {
	r, outcomes := f.route.reading, f.route.outcomes
	buffer := b.Buffers[f.index].(*table.Buffer)
	change := table.Change{
		Topic: r.source.TopicNumber(r.place.Topic), KeyPerTopic: r.source.Schema.PrimaryKey == nil,
		Partition: r.place.Number, Inherited: r.changes.inherits, Replay: r.changes.replay,
	}
	keepsAll := f.maySetAside()
	clear(f.next)
	b.ByStage[f.stage.Number] += int64(len(r.records))
	for i := range r.records {
		unit := int32(i)
		f.gather(unit)
		change.Change = &r.changes.changes[i]
		if change.Op == decode.NoOp {
			continue
		}
		var failure error
		if outcomes[i] == rejected && change.Replay == table.ReplayKnown {
			failure = f.route.rejected[unit]
		}
		change.Fails = failure != nil
		if outcomes[i] == filtered && (len(f.after) > 0 || change.After.Row == decode.NoRow && !followsDelete(r, change.Op)) {
			outcomes[i] = counted
		}
		change.Offset = r.records[i].Offset
		change.Rows = f.after
		change.Kept = nil
		if len(f.kept) > 0 {
			change.Kept = f.kept[unit]
		}
		change.BeforeRows = f.before
		change.BeforeUnknown = change.Inherited && f.lacksBefore(change.Change)
		change.Cause = table.NoCause
		if keepsAll || change.Kept != nil || change.Fails {
			change.Cause = f.route.causeOf(b, unit, failure)
		}
		buffer.AddChange(&change)
	}
}

// causeOf keeps a record for the commit, once for all of the route's tables.
func (t *route) causeOf(b *Batch, unit int32, failure error) int32 {
	r, outcome := t.reading, t.outcomes[unit]
	if len(t.causes) == 0 {
		t.causes = slices.Repeat([]int32{table.NoCause}, len(r.records))
	}
	if t.causes[unit] == table.NoCause {
		t.causes[unit] = b.addCause(Cause{
			Placed: r.placed(unit), Watermark: r.units[unit].watermark, Failure: failure,
			SetAside: outcome >= late && failure == nil,
		})
		counts := &b.Causes[t.causes[unit]].Outcome
		switch {
		case outcome == filtered:
			counts.Filtered = 1
		case outcome == overdue:
			*counts = Counts{Counted: 1, Overdue: 1}
		case outcome == counted || failure != nil:
			counts.Counted = 1
		}
	}
	return t.causes[unit]
}

// foldTables gives the portion to each of the route's tables. A letter that has failed again
// counts for now: the table will refuse it, unless a later change has made it needless.
func (t *route) foldTables(b *Batch) {
	t.causes = nil
	for _, feed := range t.tables {
		feed.fold(b)
	}
	for unit, cause := range t.causes {
		if cause != table.NoCause && b.Causes[cause].Failure != nil {
			t.outcomes[unit] = counted
		}
	}
}

// followsDelete reports whether a record is a tombstone of Debezium's, which as a rule only
// repeats the delete before it.
func followsDelete(r *reading, op decode.Op) bool {
	return op == decode.Tombstone && !r.source.Format.Upsert
}

// maySetAside reports whether the commit may refuse what a change gives, or find it late.
func (f *tableFeed) maySetAside() bool {
	consumer := f.stage.Changes.Consumer
	return consumer == nil || consumer.Lateness.Strict || len(f.route.reading.progress[f.branches[0].index].Expired) > 0
}

// gather makes f.before and f.after the rows that the branches have made of a record.
func (f *tableFeed) gather(record int32) {
	r, outcomes := f.route.reading, f.route.outcomes
	f.before = f.before[:0]
	f.after = f.after[:0]
	for i, b := range f.branches {
		for ; f.next[i] < len(b.rows.From); f.next[i]++ {
			row := f.next[i]
			unit := b.unitOf(row)
			if r.units[unit].record != record {
				break
			}
			if outcomes[unit] >= late || !b.gives(row) {
				continue
			}
			rows := &f.after
			if r.rows.Weights[b.rows.From[row]] < 0 {
				rows = &f.before
			}
			*rows = append(*rows, b.rows.Row(row)...)
			if f.stage.Changes.Ordered {
				*rows = append(*rows, value.Int(b.chunk.Changes[row].Order.Time))
			}
		}
	}
}

// lacksBefore reports whether a change says too little of the row that it takes away. A
// mirror needs only its sink's key.
func (f *tableFeed) lacksBefore(change *decode.Change) bool {
	if change.Op != decode.Update && change.Op != decode.Delete || change.Before.Row != decode.NoRow && !change.Before.Partial {
		return false
	}
	key := f.stage.Operator.(table.Spec).SinkKey
	return key == nil || len(f.before) == 0 || slices.ContainsFunc(key, func(column int) bool { return f.before[column].IsNull() })
}

func (b *Batch) addCause(cause Cause) int32 {
	cause.Placed = b.keep(cause.Placed)
	b.Causes = append(b.Causes, cause)
	return int32(len(b.Causes) - 1)
}

// RowHeader is the header of a letter about a deletion that a sink has refused. It holds the
// sink's row as JSON, which the change itself may say nothing of.
const RowHeader = "pgweir.row"

// replayRemoval takes in such a letter, under the lock, and reports whether it was one.
func (r *reading) replayRemoval(ctx context.Context, letter Letter) bool {
	last := len(letter.Headers) - 1
	if letter.Part != PartRemoval || last < 0 || string(letter.Headers[last].Key) != RowHeader || len(r.routes[0].tables) == 0 {
		return false
	}
	feed := r.routes[0].tables[0]
	row, err := decode.Row(ctx, letter.Headers[last].Value, feed.stage.Values, r.env.Zone)
	b := r.filling
	outcome := Counts{Counted: 1}
	if err == nil {
		letter.Headers = letter.Headers[:last]
		cause := b.addCause(Cause{Placed: letter.Placed, Watermark: windows.MinTime, Outcome: outcome})
		b.Buffers[feed.index].(*table.Buffer).AddRemoval(row, cause)
	} else {
		outcome = Counts{Rejected: 1}
		letter.Reason = "its header " + RowHeader + " can't be read: " + err.Error()
		b.Letters = append(b.Letters, letter)
	}
	b.Counts.Add(outcome)
	b.ByInsert[r.routes[0].insert].Add(outcome)
	return true
}
