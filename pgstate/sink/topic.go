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
		switch _, rowsFault := errors.AsType[*encode.Unwritable](err); {
		case rowsFault:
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

func (t *topic) write(commit *Commit, removes, puts []pgwire.Tuple) ([]pgwire.Tuple, error) {
	out := message{prefix: t.job.TopicPrefix(t.declared.Topic.Topic)}
	for _, row := range removes {
		key, _ := row.Cut(1)
		out.add(pgwire.AppendField(key[:len(key):len(key)], nil))
	}
	for _, row := range puts {
		out.add(row)
	}
	return removes, out.send(commit)
}

func (t *topic) retract(commit *Commit, rows []pgwire.Tuple) error {
	retractions := make([]pgwire.Tuple, len(rows))
	for i, row := range rows {
		key, rest := row.Cut(1)
		for _, written := range rest.Fields() {
			retractions[i] = pgwire.AppendField(slices.Clip(key), t.encoder.Retraction(nil, written))
		}
	}
	_, err := t.write(commit, nil, retractions)
	return err
}

// message collects content for the log, in pieces that a reader can hold.
type message struct {
	prefix string
	parts  [][]byte
}

func (m *message) add(content []byte) {
	const maxPiece = 512 << 10
	if len(m.parts) == 0 || len(m.parts[len(m.parts)-1]) >= maxPiece {
		m.parts = append(m.parts, nil)
	}
	m.parts[len(m.parts)-1] = append(m.parts[len(m.parts)-1], content...)
}

func (m *message) send(commit *Commit) error {
	for _, piece := range m.parts {
		if _, err := commit.Exec(emitMessageSQL, m.prefix, piece, outbox.Digest(m.prefix, piece)); err != nil {
			return err
		}
	}
	return nil
}
