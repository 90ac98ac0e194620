package decode

import (
	"maps"
	"slices"
	"strings"

	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

var recordMetadata = map[string]value.Type{
	"topic":     value.StringType,
	"partition": value.IntType,
	"offset":    value.BigIntType,
	"timestamp": value.InstantType(3),
	"headers":   value.MapType(value.StringType, value.BytesType),
}

// envelopeMetadata says where a Debezium message holds each key: under the
// Kafka connector's names, and under Flink CDC's.
var envelopeMetadata = map[string]string{
	"value.ingestion-timestamp": "ts_ms",
	"value.source.timestamp":    "source.ts_ms",
	"value.source.database":     "source.db",
	"value.source.schema":       "source.schema",
	"value.source.table":        "source.table",
	"op_ts":                     "source.ts_ms",
	"database_name":             "source.db",
	"schema_name":               "source.schema",
	"table_name":                "source.table",
}

// Metadata returns the type of a METADATA key, if any format has the key.
func Metadata(key string) (value.Type, bool) {
	if path, ok := envelopeMetadata[key]; ok {
		if strings.HasSuffix(path, "ts_ms") {
			return value.InstantType(3), true
		}
		return value.StringType, true
	}
	t, ok := recordMetadata[key]
	return t, ok
}

// MetadataKeys lists the keys that Metadata knows.
func MetadataKeys() []string {
	return append(slices.Sorted(maps.Keys(recordMetadata)), slices.Sorted(maps.Keys(envelopeMetadata))...)
}

// Provides reports whether this format has a METADATA key. Those that it lacks read as NULL.
func (f *Format) Provides(key string) bool {
	_, inRecord := recordMetadata[key]
	return inRecord || f.Value.holdsEvents() && envelopeMetadata[key] != ""
}

// addMetadata fills the metadata columns of the rows from first on.
func (d *recordDecoder) addMetadata(record *source.Record, from source.Partition, out *Rows, first int) {
	for i := range d.metadata {
		t := &d.metadata[i]
		v, err := t.fromRecord(record, from, out.Arena)
		for row := first; row < out.Len(); row++ {
			out.Row(row)[t.place] = v
			if err != nil {
				out.Faults = append(out.Faults, Fault{Row: row, Column: t.place, Err: err})
			}
		}
		if err != nil {
			out.sortFaults(first)
		}
	}
}

func (t *target) fromRecord(record *source.Record, from source.Partition, arena *value.Arena) (value.Value, error) {
	switch t.name {
	case "topic":
		return value.String(from.Topic), nil
	case "partition":
		return value.Int(int64(from.Number)), nil
	case IsDeletionKey, SequenceKey:
		return value.Null, nil // a versionDecoder sets these
	case "offset":
		return value.Int(record.Offset), nil
	case "timestamp":
		if record.Timestamp < 0 {
			return value.Null, nil
		}
		return t.fromEpochMillis(record.Timestamp)
	}
	items := arena.Items(2 * len(record.Headers))
	for i, header := range record.Headers {
		if !storable(asString(header.Key)) {
			return value.Null, t.part(0).refuseText(asString(header.Key))
		}
		items[2*i] = value.Bytes(header.Key)
		if header.Value != nil {
			items[2*i+1] = value.Bytes(header.Value)
		}
	}
	return value.List(lastOfEachKey(items)), nil
}
