package sink

import (
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// tailMessage is a message for pgweir tail.
type tailMessage struct {
	sink  *Sink
	lines [][]byte
	line  []byte // the one at hand
}

// add adds a line of JSON for each row.
func (t *tailMessage) add(change outbox.Change, rows ...pgwire.Tuple) {
	for _, row := range rows {
		t.line = append(t.line[:0], `{"change":"`...)
		t.line = append(t.line, change...)
		t.line = append(t.line, `","table":`...)
		t.appendText(t.sink.declared.Name)
		t.line = append(t.line, `,"row":{`...)
		for i, field := range row.Fields() {
			if i > 0 {
				t.line = append(t.line, ',')
			}
			t.appendField(&t.sink.columns[i], field)
		}
		t.line = append(t.line, "}}\n"...)
		t.lines = append(t.lines, slices.Clone(t.line))
	}
}

func (t *tailMessage) appendField(column *statement.Column, field []byte) {
	t.appendText(column.Name)
	t.line = append(t.line, ':')
	switch v := column.Type.Decode(field); {
	case !v.IsNull() && column.Type.Value.IsNested():
		t.line = append(t.line, v.Text()...)
	case !v.IsNull() && t.sink.declared.Topic != nil:
		t.appendText(v.Text())
	default:
		t.line = value.AppendJSON(t.line, column.Type.Value, v)
	}
}

func (t *tailMessage) appendText(text string) {
	t.line = value.AppendJSON(t.line, value.StringType, value.String(pgwire.Printable(text)))
}

func (s *Sink) announceAccepted(commit *Commit, puts []ingest.Write, refused result.Faults, corrects func(int32) bool) error {
	if !commit.Tailed {
		return nil
	}
	return s.announce(commit, nil, result.Accepted(puts, refused), corrects)
}

// announce tells pgweir tail, if it is listening, of rows that were deleted and put.
func (s *Sink) announce(commit *Commit, deleted []pgwire.Tuple, puts []ingest.Write, corrects func(int32) bool) error {
	if !commit.Tailed {
		return nil
	}
	news := &tailMessage{sink: s}
	news.add(outbox.Deleted, deleted...)
	for _, put := range puts {
		if corrects != nil && corrects(put.Unit) {
			news.add(outbox.Corrected, put.Tuple)
		} else {
			news.add(outbox.Published, put.Tuple)
		}
	}
	return emit(commit, message{prefix: s.uuid.TailPrefix()}, news.lines)
}
