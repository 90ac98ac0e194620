// Package infer writes a first job for a topic or a file, from a sample of its messages: it tells
// their format, the columns and their types, and the likely event time.
package infer

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"pgweir/internal/format/decode"
	"pgweir/internal/format/registry"
	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

// Option is an option of a table.
type Option struct{ Key, Value string }

// Table is a source table, as far as a sample tells it.
type Table struct {
	Name    string
	Options []Option // those of its connector
	Format  string
	Sampled int // messages

	formatOptions []Option // without the format's prefix
	columns       []value.Field
	rows          *shape
	sent          []int64 // the messages' timestamps in Kafka, in microseconds
	notes         []string
}

// Registry is a schema registry, and the options by which a job reaches it.
type Registry struct {
	Client  *registry.Client
	Options []Option
}

// describe tells the format and the columns from some messages. The registry may be nil.
func (t *Table) describe(ctx context.Context, messages [][]byte, schemas *Registry, log *slog.Logger) error {
	t.Sampled = len(messages)
	var objects, framed [][]byte
	var jsonMessages int
	for _, message := range messages {
		found := objectsOf(message)
		objects = append(objects, found...)
		if found != nil {
			jsonMessages++
		}
		if _, isFramed := decode.SchemaID(message); isFramed {
			framed = append(framed, message)
		}
	}
	switch {
	case 2*len(framed) > len(messages) && schemas == nil:
		return errors.New("the messages begin with a schema's id; say which schema registry has it with --registry URL")
	case 2*len(framed) > len(messages):
		t.formatOptions = schemas.Options
		return t.describeRegistered(ctx, framed, schemas.Client, log)
	case 2*jsonMessages < len(messages):
		t.describeText(messages)
		return nil
	case jsonMessages < len(messages):
		t.note("%d of the messages are no JSON objects. The job sets such messages aside: see pgweir dead-letters.", len(messages)-jsonMessages)
	}
	t.Format = decode.JSON
	if rows := changedRows(objects); rows != nil {
		t.Format = decode.Debezium
		objects = rows
	}
	t.describeObjects(objects)
	if len(t.columns) == 0 {
		t.describeText(messages)
	}
	return nil
}

func (t *Table) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *Table) describeObjects(objects [][]byte) {
	t.rows = shapeOf(objects)
	t.columns = t.rows.columns()
	if t.rows.overflow {
		t.note("Some fields are left out: there are too many, or a column can't have their names.")
	}
}

// changedRows returns the rows in some of Debezium's events, or nil if the objects are something else.
func changedRows(objects [][]byte) (rows [][]byte) {
	for _, event := range objects {
		members := membersOf(event)
		if members["payload"] != nil && members["op"] == nil {
			members = membersOf(members["payload"])
		}
		isOp := slices.Contains([]string{`"c"`, `"r"`, `"u"`, `"d"`, `"t"`}, string(members["op"]))
		if !isOp || members["after"] == nil && members["before"] == nil && members["source"] == nil {
			return nil
		}
		if after := members["after"]; bytes.HasPrefix(after, []byte("{")) {
			rows = append(rows, after)
		}
	}
	return rows
}

func membersOf(object []byte) map[string][]byte {
	members := map[string][]byte{}
	_ = decode.EachMember(object, func(name string, json []byte) { members[name] = json }) // anything else has none
	return members
}

// describeRegistered takes the columns from the newest schema, and looks for times in the rows that it reads.
func (t *Table) describeRegistered(ctx context.Context, messages [][]byte, client *registry.Client, log *slog.Logger) (err error) {
	newest := slices.MaxFunc(messages, func(a, b []byte) int { return bytes.Compare(a[:5], b[:5]) })
	t.Format, t.columns, err = decode.Registered(ctx, client, newest, log)
	if err != nil {
		return err
	}
	if len(t.columns) == 0 {
		return errors.New("the messages' schema has no field that a column can hold")
	}
	format, err := decode.NewFormat(map[string]string{"format": t.Format, t.Format + ".url": "http://unused.invalid"}, t.columns)
	if err != nil {
		return err
	}
	format.Value.Avro.Registry = client
	format.Value.Protobuf.Registry = client
	objects, err := t.decodeAll(ctx, format, messages, log)
	t.rows = shapeOf(objects)
	return err
}

// decodeAll returns as JSON the rows that the messages add. It leaves out malformed messages.
func (t *Table) decodeAll(ctx context.Context, format *decode.Format, messages [][]byte, log *slog.Logger) (objects [][]byte, err error) {
	schema := decode.Schema{Physical: t.columns, Zone: time.UTC}
	for _, column := range t.columns {
		schema.Columns = append(schema.Columns, decode.Column{Field: column})
	}
	decoder := format.NewDecoder(schema, log)
	rows := decode.Rows{Width: len(t.columns), Arena: &value.Arena{}}
	for _, message := range messages {
		rows.Reset()
		rows.Arena.Reset()
		err := decoder.Decode(ctx, &source.Record{Value: message}, source.Partition{}, &rows)
		if _, malformed := errors.AsType[*decode.Malformed](err); err != nil && !malformed && !errors.Is(err, decode.ErrNotAppendOnly) {
			return nil, err
		}
		for i := range rows.Len() {
			objects = append(objects, value.AppendJSON(nil, value.RowType(t.columns...), value.List(rows.Row(i))))
		}
	}
	return objects, nil
}

// describeText takes messages for CSV if all have the same number of fields, and else each as one value.
func (t *Table) describeText(messages [][]byte) {
	if slices.ContainsFunc(messages, func(message []byte) bool { return !utf8.Valid(message) || bytes.IndexByte(message, 0) >= 0 }) {
		t.describeRaw(value.BytesType)
		t.note("The messages are binary. If they are Protobuf or Avro, declare their fields, and use the format 'protobuf' or 'avro'.")
		return
	}
	for _, delimiter := range ",;\t|" {
		if objects := csvObjects(messages, delimiter); objects != nil {
			t.Format = decode.CSV
			t.formatOptions = []Option{{"field-delimiter", strings.ReplaceAll(string(delimiter), "\t", `\t`)}}
			t.describeObjects(objects)
			return
		}
	}
	t.describeRaw(value.StringType)
}

func (t *Table) describeRaw(column value.Type) {
	t.Format = decode.Raw
	t.columns = []value.Field{{Name: "message", Type: column}}
	t.rows = &shape{}
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// csvObjects returns each record as an object with the members field1, field2, ..., or nil
// unless all records have the same number of fields, and several.
func csvObjects(messages [][]byte, delimiter rune) (objects [][]byte) {
	reader := csv.NewReader(bytes.NewReader(bytes.Join(messages, []byte("\n"))))
	reader.Comma = delimiter
	records, err := reader.ReadAll()
	if err != nil || len(records) < len(messages) || len(records) == 0 || len(records[0]) < 2 || len(records[0]) > maxFields {
		return nil
	}
	for _, record := range records {
		json := []byte("{")
		for i, cell := range record {
			json = fmt.Appendf(json, `"field%d":`, i+1)
			if plainNumber.MatchString(cell) {
				json = append(json, cell...)
			} else {
				json = value.AppendJSON(json, value.StringType, value.String(cell))
			}
			json = append(json, ',')
		}
		json[len(json)-1] = '}'
		objects = append(objects, json)
	}
	return objects
}
