package encode

import (
	"bytes"
	"context"
	"strconv"
	"strings"

	"pgweir/internal/sql/value"
)

// envelope is the text that a change event has before and after its row.
type envelope struct{ opening, closing string }

// debeziumWriter writes change events as Flink does: with no schema, no source and no
// op u, since a correction is a deletion and then an insertion.
type debeziumWriter struct {
	row                 *jsonWriter
	insertion, deletion envelope
}

func newDebezium(row *jsonWriter) *debeziumWriter {
	if row.OmitNulls {
		return &debeziumWriter{
			row:       row,
			insertion: envelope{`{"after":`, `,"op":"c"}`},
			deletion:  envelope{`{"before":`, `,"op":"d"}`},
		}
	}
	return &debeziumWriter{
		row:       row,
		insertion: envelope{`{"before":null,"after":`, `,"op":"c"}`},
		deletion:  envelope{`{"before":`, `,"after":null,"op":"d"}`},
	}
}

// refuseSchema refuses the option that asks for a schema in each event.
func refuseSchema(options map[string]string) error {
	for _, key := range []string{"debezium-json.schema-include", "value.debezium-json.schema-include"} {
		if wanted, _ := strconv.ParseBool(strings.ToLower(strings.TrimSpace(options[key]))); wanted {
			return refuse(key, "a sink writes change events without their schema, as Flink does; remove '%s'", key)
		}
	}
	return nil
}

func (w *debeziumWriter) write(ctx context.Context, dst []byte, fields []value.Value) ([]byte, error) {
	dst, err := w.row.write(ctx, append(dst, w.insertion.opening...), fields)
	if err != nil {
		return nil, err
	}
	return append(dst, w.insertion.closing...), nil
}

// Retraction appends to dst the value that takes back one which Value has made. In
// debezium-json that is a deletion event, and in a printer a line with -D. In the other formats it is nil: a tombstone.
func (e *Encoder) Retraction(dst, written []byte) []byte {
	w, carriesChanges := e.value.writer.(changeWriter)
	if !carriesChanges {
		return nil
	}
	return w.retraction(dst, written)
}

// changeWriter is a writer whose messages can take a row back.
type changeWriter interface {
	retraction(dst, written []byte) []byte
}

func (w *debeziumWriter) retraction(dst, written []byte) []byte {
	// The event may be from before an edit of encode.ignore-null-fields, and so have
	// the other envelope. In both, the row is the one object inside.
	rowStart := 1 + bytes.IndexByte(written[1:], '{')
	row := bytes.TrimSuffix(written[rowStart:], []byte(w.insertion.closing))
	dst = append(dst, w.deletion.opening...)
	dst = append(dst, row...)
	return append(dst, w.deletion.closing...)
}
