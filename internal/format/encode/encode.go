// Package encode turns the rows of a Kafka sink into keys and values, as
// Flink's formats write them.
package encode

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"pgweir/internal/format/decode"
	"pgweir/internal/sql/value"
)

// Encoder writes one sink's rows. It is for one goroutine at a time.
type Encoder struct {
	key, value *part
}

// part writes some of a row's columns in one format.
type part struct {
	columns  []int
	declared []value.Field
	fields   []value.Value // the current row's
	writer   writer
}

// writer appends the values of a part's fields. A nil result is a NULL key or value.
type writer interface {
	write(ctx context.Context, dst []byte, fields []value.Value) ([]byte, error)
}

// Unwritable reports a row that the format can't hold. Trying it again won't help.
type Unwritable struct {
	Reason string
}

func (u *Unwritable) Error() string { return u.Reason }

func unwritable(format string, args ...any) error {
	return &Unwritable{Reason: fmt.Sprintf(format, args...)}
}

func refuse(key, format string, args ...any) error {
	return &decode.OptionError{Key: key, Problem: fmt.Sprintf(format, args...)}
}

// Check checks a sink's format options, offline. The key is its PRIMARY KEY,
// and upsert is set for upsert-kafka. Its errors are *decode.OptionError.
func Check(options map[string]string, columns []value.Field, key []int, upsert bool) error {
	_, err := New(options, columns, key, upsert, "", time.UTC, slog.New(slog.DiscardHandler))
	return err
}

// New returns an encoder. It connects to nothing: a schema is registered
// with the first row. Every format writes TIMESTAMP_LTZ in UTC, as Flink does,
// so the zone changes no message.
func New(options map[string]string, columns []value.Field, key []int, upsert bool, topic string, _ *time.Location, log *slog.Logger) (*Encoder, error) {
	if upsert {
		var err error
		options, err = withKeyFields(options, columns, key)
		if err != nil {
			return nil, err
		}
	}
	format, err := decode.NewFormat(options, decode.KeyNotNull(columns, key))
	if err != nil {
		return nil, err
	}
	if format.Retracts() && upsert {
		return nil, refuse(format.Value.Option, "upsert-kafka writes rows, not change events; use 'json', or 'connector' = 'kafka'")
	}
	if err := refuseSchema(options); err != nil {
		return nil, err
	}
	e := &Encoder{}
	if format.Key != nil {
		e.key, err = newPart(format.Key, topic+"-key", log)
		if err != nil {
			return nil, err
		}
	}
	e.value, err = newPart(format.Value, topic+"-value", log)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// withKeyFields makes the PRIMARY KEY the record's key.
func withKeyFields(options map[string]string, columns []value.Field, key []int) (map[string]string, error) {
	names := make([]string, len(key))
	for i, column := range key {
		names[i] = columns[column].Name
	}
	switch _, given := options["key.fields"]; {
	case len(key) == 0:
		return nil, refuse("connector", "an upsert-kafka table needs a PRIMARY KEY (...) NOT ENFORCED, which becomes the records' key")
	case given:
		return nil, refuse("key.fields", "upsert-kafka takes its key from the PRIMARY KEY; remove 'key.fields'")
	case options["key.format"] == "":
		return nil, refuse("key.format", "upsert-kafka needs a 'key.format', such as 'json', beside 'value.format'")
	}
	options = maps.Clone(options)
	options["key.fields"] = strings.Join(names, ";")
	return options, nil
}

func newPart(format *decode.Part, subject string, log *slog.Logger) (p *part, err error) {
	p = &part{columns: format.Columns, declared: format.Fields, fields: make([]value.Value, len(format.Columns))}
	switch format.Name {
	case decode.JSON:
		p.writer = &jsonWriter{format.JSON, value.RowType(format.Fields...)}
	case decode.CSV:
		p.writer = &csvWriter{CSVOptions: format.CSV, fields: format.Fields}
	case decode.Raw:
		p.writer = &rawWriter{format.Raw, format.Fields[0]}
	case decode.Avro, decode.PlainAvro:
		p.writer, err = newAvro(format, subject, log)
	case decode.Protobuf, decode.RegistryProtobuf:
		p.writer, err = newProtobuf(format, subject, log)
	case decode.Debezium:
		p.writer = newDebezium(&jsonWriter{format.JSON, value.RowType(format.Fields...)})
	default:
		err = refuse(format.Option, "the format '%s' can only be read", format.Name)
	}
	return p, err
}

// Key appends a row's key to dst. It returns nil if the record has no key.
// An *Unwritable error is the row's fault.
func (e *Encoder) Key(ctx context.Context, dst []byte, row []value.Value) ([]byte, error) {
	if e.key == nil {
		return nil, nil
	}
	return e.key.write(ctx, dst, row)
}

// Value appends a row's value to dst. It returns nil only for a NULL in the
// raw format. An *Unwritable error is the row's fault.
func (e *Encoder) Value(ctx context.Context, dst []byte, row []value.Value) ([]byte, error) {
	return e.value.write(ctx, dst, row)
}

func (p *part) write(ctx context.Context, dst []byte, row []value.Value) ([]byte, error) {
	for i, column := range p.columns {
		// A SUM is exact, so it can be past its column's type.
		v := row[column]
		field := &p.declared[i]
		if field.Type.IsInteger() && (v.IsWide() || !value.IntFits(field.Type.Kind, v.Int())) {
			return nil, unwritable("%s is %s, which is out of range for %s", field.Name, value.Describe(field.Type, v), field.Type)
		}
		p.fields[i] = v
	}
	if dst == nil {
		dst = []byte{} // an empty message is not a tombstone
	}
	return p.writer.write(ctx, dst, p.fields)
}
