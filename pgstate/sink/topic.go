package sink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"pgweir/internal/format/encode"
	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// topic is a Kafka sink. Its tuples are a record's key and value, and writing them
// leaves a message in Postgres' log that the relay sends on once it has committed.
type topic struct {
	declared *plan.Sink
	job      outbox.Job
	open     func() (*encode.Encoder, error)
	encoder  *encode.Encoder // for retractions
}

func newTopic(declared *plan.Sink, job outbox.Job, zone *time.Location, log *slog.Logger) (*topic, error) {
	t := &topic{declared: declared, job: job, open: func() (*encode.Encoder, error) {
		to := declared.Topic
		if to.Console != nil && to.Options == nil {
			return encode.NewPrinter(declared.Columns, zone), nil
		}
		return encode.New(to.Options, declared.Columns, declared.Key, to.Upsert, to.Topic, zone, log)
	}}
	encoder, err := t.open()
	if err != nil {
		return nil, &db.Stop{Err: err}
	}
	t.encoder = encoder
	return t, nil
}

func (t *topic) Shape() (columns []statement.Column, key []int) {
	if t.declared.Topic.Upsert {
		key = []int{0}
	}
	return []statement.Column{statement.NewColumn("key", value.BytesType, ""), statement.NewColumn("value", value.BytesType, "")}, key
}

func (t *topic) NewEncoder() ingest.Encoder {
	encoder, failure := t.open()
	changes := t.declared.Topic.Changes
	var keyBuffer, valueBuffer, deletion []byte
	return func(ctx context.Context, _ *expr.Env, dst pgwire.Tuple, row []value.Value, remove bool) (pgwire.Tuple, error) {
		var key, body []byte
		err := failure
		if err == nil {
			key, err = encoder.Key(ctx, keyBuffer[:0], row)
		}
		if err == nil && (!remove || changes) {
			body, err = encoder.Value(ctx, valueBuffer[:0], row)
		}
		_, isRowFault := errors.AsType[*encode.Unwritable](err)
		switch {
		case isRowFault:
			return dst, err
		case err != nil:
			return dst, &ingest.Blocked{Err: err}
		case len(key)+len(body) > outbox.MaxRecord:
			return dst, fmt.Errorf("the record is too long for Kafka: %d bytes, where the limit is %d", len(key)+len(body), outbox.MaxRecord)
		}
		keyBuffer = key
		valueBuffer = body
		if remove && changes {
			deletion = encoder.Retraction(deletion[:0], body)
			body = deletion
		}
		return pgwire.AppendField(pgwire.AppendField(dst, key), body), nil
	}
}

// write leaves records in Postgres' log for the relay.
func (t *topic) write(commit *Commit, records []pgwire.Tuple) error {
	if console := t.declared.Topic.Console; console != nil {
		if console.Table != "" {
			return commit.CopyRows(HeldRecords(console.Table), records)
		}
		return printRecords(console, records)
	}
	name := t.declared.Topic.Topic
	return emit(commit, message{prefix: t.job.TopicPrefix(name), job: t.job, topic: name}, records)
}

// retract writes a change event that deletes each of some rows, which were written before.
func (t *topic) retract(commit *Commit, rows []pgwire.Tuple) error {
	retractions := make([]pgwire.Tuple, len(rows))
	for i, row := range rows {
		key, rest := row.Cut(1)
		for _, written := range rest.Fields() {
			retractions[i] = pgwire.AppendField(slices.Clip(key), t.encoder.Retraction(nil, written))
		}
	}
	return t.write(commit, retractions)
}
