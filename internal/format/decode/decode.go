// Package decode turns the bytes of a message into rows, reading only the
// columns that the job uses.
//
// A [Format] is a table's checked options (format.go). It makes a [Decoder] for a table whose
// rows are only added, or a [ChangeDecoder] for a table of changes. Both hand a record's key
// and value to the reader of their format: json.go, csv.go, raw.go, avro.go, avro_plain.go,
// protobuf.go, debezium.go or debezium_avro.go. Every reader converts what it finds through a target, which is a column
// with the conversions into its type (target.go).
package decode

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

// Column is a column that a job reads.
type Column struct {
	value.Field
	Metadata string // the METADATA key, or "" for a field of the message
	// EpochUnit is set on an integer that the job uses as a time: it counts such units
	// since 1970. The text of a timestamp is then read into it too.
	EpochUnit time.Duration
}

// Schema says what to read from a table's messages.
type Schema struct {
	Physical []value.Field  // every physical column as declared, for formats that go by position
	Columns  []Column       // what to read; column i goes to position i of a row
	Zone     *time.Location // the job's time zone
	// PrimaryKey lists the Physical columns that a table of changes declares as its key.
	PrimaryKey []int
	// Identifying names the columns by which a row is known if it has no key at all.
	Identifying []string
}

// Fault is a column whose value could not be read, or goes against a NOT NULL.
// It is NULL in its row.
type Fault struct {
	Row, Column int
	Err         error
}

// Rows collects decoded rows. Their values point into the records' bytes and into Arena.
type Rows struct {
	Width   int           // values in a row; at least the schema's columns
	Values  []value.Value // the rows, end to end
	Weights []int8        // for each row: 1, or -1 if it takes an earlier row back
	Faults  []Fault       // in the order of their rows
	Arena   *value.Arena
}

// Decoder reads one table's messages. Each goroutine has its own.
type Decoder interface {
	// Decode adds the record's rows to out: usually one, none for a tombstone.
	// If it fails it adds nothing. A *Malformed error is the record's fault;
	// any other stops the job.
	Decode(ctx context.Context, record *source.Record, from source.Partition, out *Rows) error
}

// Malformed reports a message that is not in the table's format.
type Malformed struct {
	Reason string
}

func (m *Malformed) Error() string { return m.Reason }

// payload reads a record's key or value in one format. If it fails it may
// leave rows behind.
type payload interface {
	decode(ctx context.Context, message []byte, out *Rows) error
}

// recordDecoder joins what a record's value, key and metadata give.
type recordDecoder struct {
	value, key payload // key is nil if no column is read from it
	keyColumns []int
	keyRows    Rows
	metadata   []target

	required []target // the columns with a NOT NULL
}

// NewDecoder returns a decoder for one goroutine. Of change events it takes only inserts, and
// fails with ErrNotAppendOnly at any other.
func (f *Format) NewDecoder(schema Schema, log *slog.Logger) Decoder {
	if f.fromCSVFiles {
		return f.newCSVFileDecoder(schema, log)
	}
	d := f.newRecordDecoder(schema, log)
	if events, ok := d.value.(eventReader); ok {
		d.value = insertsOnly{events}
	}
	return d
}

// ErrNotAppendOnly reports a change that takes a row away, where only inserts were expected.
var ErrNotAppendOnly = errors.New("the table is declared with 'pgweir.append-only', but has had an UPDATE or DELETE, or a TRUNCATE, " +
	"which this job can't take back; remove the option and reset the job")

// insertsOnly reads change events as rows that are added.
type insertsOnly struct{ eventReader }

func (r insertsOnly) decode(ctx context.Context, message []byte, out *Rows) error {
	if err := r.eventReader.decode(ctx, message, out); err != nil {
		return err
	}
	if op := r.lastEvent().op; op == Update || op == Delete || op == Truncate {
		return ErrNotAppendOnly
	}
	return nil
}

func (f *Format) newRecordDecoder(schema Schema, log *slog.Logger) *recordDecoder {
	d := &recordDecoder{required: requiredTargets(schema)}
	var fromValue, fromKey, fromEnvelope []target
	for i, column := range schema.Columns {
		t := column.target(i, schema.Zone)
		_, inEnvelope := envelopeMetadata[column.Metadata]
		switch {
		case inEnvelope:
			t.name = column.Metadata
			fromEnvelope = append(fromEnvelope, t)
		case column.Metadata != "":
			t.name = column.Metadata
			d.metadata = append(d.metadata, t)
		case f.Key == nil || slices.Contains(fieldNames(f.Value.Fields), t.name):
			fromValue = append(fromValue, t) // as in Flink, the value wins where both hold a column
		default:
			t.name = t.name[len(f.Key.prefix):]
			fromKey = append(fromKey, t)
			d.keyColumns = append(d.keyColumns, i)
		}
	}
	switch f.Value.Name {
	case Debezium:
		d.value = newDebezium(f.Value, fromValue, fromEnvelope, schema.Physical)
	case DebeziumAvro:
		d.value = newDebeziumAvro(f.Value, fromValue, fromEnvelope, log)
	default:
		d.value = f.Value.newPayload(fromValue, log)
	}
	if fromKey != nil {
		d.key = f.Key.newPayload(fromKey, log)
	}
	return d
}

func (c Column) target(place int, zone *time.Location) target {
	t := newTarget(c.Field, place, zone)
	t.epochUnit = c.EpochUnit
	return t
}

func (p *Part) newPayload(targets []target, log *slog.Logger) payload {
	switch p.Name {
	case CSV:
		return newCSV(p, targets)
	case Raw:
		return newRaw(p, targets)
	case Avro:
		return newAvro(p, targets, log)
	case PlainAvro:
		return newPlainAvro(p, targets)
	case Protobuf, RegistryProtobuf:
		return newProtobuf(p, targets, log)
	default:
		return newJSON(p, targets, p.Fields)
	}
}

func (d *recordDecoder) Decode(ctx context.Context, record *source.Record, from source.Partition, out *Rows) error {
	if record.Value == nil {
		return nil
	}
	first := out.Len()
	err := d.value.decode(ctx, record.Value, out)
	if err == nil && d.key != nil && record.Key != nil {
		err = d.addKey(ctx, record.Key, out, first)
	}
	if err != nil {
		out.cut(first)
		return err
	}
	if d.metadata != nil {
		d.addMetadata(record, from, out, first)
	}
	if d.required != nil {
		d.checkNotNull(out, first)
	}
	return nil
}

// addKey copies the key's columns into the rows from first on.
func (d *recordDecoder) addKey(ctx context.Context, key []byte, out *Rows, first int) error {
	rows := &d.keyRows
	rows.Width = out.Width
	rows.Arena = out.Arena
	rows.Reset()
	if err := d.key.decode(ctx, key, rows); err != nil {
		return inKey(err)
	}
	if rows.Len() > 1 {
		return malformed("the record's key holds %d rows, not one", rows.Len())
	}
	for i := first; i < out.Len() && rows.Len() == 1; i++ {
		for _, column := range d.keyColumns {
			out.Row(i)[column] = rows.Values[column]
		}
		for _, fault := range rows.Faults {
			out.Faults = append(out.Faults, Fault{Row: i, Column: fault.Column, Err: fault.Err})
		}
	}
	if len(rows.Faults) > 0 {
		out.sortFaults(first)
	}
	return nil
}

// inKey makes an error about a malformed message say that the message is the record's key.
func inKey(err error) error {
	if bad, ok := errors.AsType[*Malformed](err); ok {
		return malformed("in the record's key: %s", bad.Reason)
	}
	return err
}
