package sink

import (
	"fmt"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/operator/table"
	"pgweir/internal/pgwire"
	"pgweir/internal/source"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
)

// Changes is the dataflow.Changes of one stage: it sets aside the changes that the commit
// finds late or can't write, and takes a mirror's rows to its sink.
type Changes struct {
	sinks *Set
	stage *plan.Stage

	encode ingest.Encoder
	env    expr.Env
	tuple  pgwire.Tuple
	// truncationIsLate is the last batch in which a truncation has been recorded as late.
	truncationIsLate *ingest.Batch
}

// NewChanges returns the Changes of a stage that stores a table of changes.
func NewChanges(sinks *Set, stage *plan.Stage) *Changes {
	return &Changes{sinks: sinks, stage: stage, env: expr.Env{Zone: stage.Zone}}
}

// Unfinished implements dataflow.Changes.
func (c *Changes) Unfinished() bool { return c.sinks.Current.Batch.Unfinished }

// cause returns the change that made a row. The batch no longer has that of a truncation,
// which is made up again.
func (c *Changes) cause(origin operator.Origin) *ingest.Cause {
	batch := c.sinks.Current.Batch
	if origin.Cause != table.NoCause {
		return &batch.Causes[origin.Cause]
	}
	from := c.stage.Changes.Source
	truncation := ingest.Placed{
		Place:  &ingest.Place{Source: from.Name, Partition: source.Partition{Topic: from.Topics[0]}},
		Record: source.Record{Timestamp: batch.Cut.UnixMilli(), Value: []byte(`{"op":"t"}`)},
		Part:   ingest.PartRow,
	}
	if i := slices.IndexFunc(batch.Cursors, func(cursor ingest.Cursor) bool { return cursor.Place == *truncation.Place }); i >= 0 {
		truncation.Offset = batch.Cursors[i].From
	}
	return &ingest.Cause{Placed: truncation}
}

// Watermark implements dataflow.Changes.
func (c *Changes) Watermark(origin operator.Origin) (int64, bool) {
	if origin.Cause == table.NoCause {
		return 0, false
	}
	return c.cause(origin).Watermark, true
}

// Late implements dataflow.Changes.
func (c *Changes) Late(origin operator.Origin) {
	commit := c.sinks.Current
	if origin.Cause == table.NoCause {
		if c.truncationIsLate == commit.Batch {
			return
		}
		c.truncationIsLate = commit.Batch
	}
	settings := c.sinks.job.Settings
	reason := fmt.Sprintf("it changes a window whose state was deleted: pgweir.state-retention is %s", settings.Retention)
	switch {
	case c.stage.Changes.Consumer.Final:
		reason = "it changes a window that has been sent to a topic that can't take a row back"
	case settings.Strict:
		reason = fmt.Sprintf("it changes a window that is final: pgweir.allowed-lateness is %s", settings.Lateness)
	}
	c.setAside(c.cause(origin), ingest.Letter{Reason: reason, Late: true}, ingest.Counts{Late: 1})
}

// Reject implements dataflow.Changes.
func (c *Changes) Reject(origin operator.Origin, reason string) {
	cause := c.cause(origin)
	if cause.Failure != nil {
		reason = cause.Failure.Error()
	}
	c.setAside(cause, ingest.Letter{Reason: reason}, ingest.Counts{Rejected: 1})
}

// setAside gives a change a new outcome, unless it has been set aside already.
func (c *Changes) setAside(cause *ingest.Cause, letter ingest.Letter, outcome ingest.Counts) {
	if cause.SetAside {
		return
	}
	cause.SetAside = true
	commit := c.sinks.Current
	letter.Placed = cause.Placed
	letter.Insert = c.stage.Insert.Name
	commit.Batch.Letters = append(commit.Batch.Letters, letter)
	commit.Outcome.Add(outcome)
	commit.Outcome.Add(cause.Withdraw())
}

// Mirror implements dataflow.Changes.
func (c *Changes) Mirror(chunk *operator.Chunk) error {
	commit := c.sinks.Current
	mirror := commit.mirrors[c.stage.Insert]
	if c.encode == nil {
		c.encode = c.sinks.NewEncoder(c.stage.Insert.Sink)
	}
	// An encoder may wait for a schema registry for longer than a transaction may idle.
	if err := commit.KeepAlive(func() error { return c.encodeRows(commit, mirror, chunk) }); err != nil {
		return err
	}
	return mirror.writeChanges()
}

// encodeRows gives the mirror each of a chunk's rows.
func (c *Changes) encodeRows(commit *Commit, mirror *PassThrough, chunk *operator.Chunk) error {
	defer c.env.Arena.Reset()
	c.env.Now = commit.Batch.Cut.UnixMicro()
	// Without a key, a table finds the row to delete by all of its columns.
	sink := c.stage.Insert.Sink
	byKey := sink.Topic != nil || len(sink.Key) > 0
	for i, change := range chunk.Changes {
		remove := change.Weight < 0
		tuple, err := c.encode(commit.Context, &c.env, c.tuple[:0], chunk.Row(i), remove && byKey)
		switch {
		case blocked(err):
			return err
		case err != nil && !remove:
			c.Reject(chunk.Origins[i], err.Error())
		case err == nil: // a row that can't be encoded has never been written, and needs no deleting
			c.tuple = tuple
			mirror.addChange(c.cause(chunk.Origins[i]), tuple, remove)
		}
	}
	return nil
}
