package pgstate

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
		return nil, &Stop{err}
	}
	t.encoder = encoder
	return t, nil
}

func (t *topic) shape() (columns []column, key []int) {
	if t.declared.Topic.Upsert {
		key = []int{0}
	}
	return []column{newColumn("key", value.BytesType, ""), newColumn("value", value.BytesType, "")}, key
}

func (t *topic) newEncoder() ingest.Encoder {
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
		keyBuffer, valueBuffer = key, body
		if remove && changes {
			deletion = encoder.Retraction(deletion[:0], body)
			body = deletion
		}
		return pgwire.AppendField(pgwire.AppendField(dst, key), body), nil
	}
}

func (t *topic) write(c *commit, removes, puts []pgwire.Tuple) ([]pgwire.Tuple, error) {
	out := message{prefix: t.job.TopicPrefix(t.declared.Topic.Topic)}
	for _, row := range removes {
		key, _ := row.Cut(1)
		out.add(pgwire.AppendField(key[:len(key):len(key)], nil))
	}
	for _, row := range puts {
		out.add(row)
	}
	return removes, out.send(c)
}

func (t *topic) retract(c *commit, rows []pgwire.Tuple) error {
	retractions := make([]pgwire.Tuple, len(rows))
	for i, row := range rows {
		key, rest := row.Cut(1)
		for _, written := range rest.Fields() {
			retractions[i] = pgwire.AppendField(slices.Clip(key), t.encoder.Retraction(nil, written))
		}
	}
	_, err := t.write(c, nil, retractions)
	return err
}

// message collects content for the log, in pieces that a reader can hold.
type message struct {
	prefix string
	pieces [][]byte
}

func (m *message) add(content []byte) {
	const maxPiece = 512 << 10
	if len(m.pieces) == 0 || len(m.pieces[len(m.pieces)-1]) >= maxPiece {
		m.pieces = append(m.pieces, nil)
	}
	m.pieces[len(m.pieces)-1] = append(m.pieces[len(m.pieces)-1], content...)
}

func (m *message) send(c *commit) error {
	for _, piece := range m.pieces {
		if _, err := c.exec(fixed("emit"), m.prefix, piece, outbox.Digest(m.prefix, piece)); err != nil {
			return err
		}
	}
	return nil
}

// telling is a message for pgweir tail.
type telling struct {
	message
	sink *sink
	line []byte
}

func (s *sink) newTelling() *telling {
	return &telling{message: message{prefix: s.uuid.TailPrefix()}, sink: s}
}

func (t *telling) add(change outbox.Change, rows ...pgwire.Tuple) {
	text := func(s string) { t.line = value.AppendJSON(t.line, value.StringType, value.String(pgwire.Printable(s))) }
	for _, row := range rows {
		t.line = append(append(append(t.line[:0], `{"change":"`...), change...), `","table":`...)
		text(t.sink.declared.Name)
		separator := `,"row":{`
		for i, field := range row.Fields() {
			c := &t.sink.columns[i]
			t.line, separator = append(t.line, separator...), ","
			text(c.Name)
			t.line = append(t.line, ':')
			switch v := c.Type.Decode(field); {
			case !v.IsNull() && c.Type.Value.IsNested():
				t.line = append(t.line, v.Text()...)
			case !v.IsNull() && t.sink.declared.Topic != nil:
				text(v.Text())
			default:
				t.line = value.AppendJSON(t.line, c.Type.Value, v)
			}
		}
		t.message.add(append(t.line, "}}\n"...))
	}
}
