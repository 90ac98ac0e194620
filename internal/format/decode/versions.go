package decode

import (
	"context"
	"log/slog"

	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

// The METADATA keys that only a decoder of versions has. No job file can name them.
const (
	// IsDeletionKey is a BOOLEAN: whether the row ends its key's version, and brings none.
	IsDeletionKey = "pgweir.is-deletion"
	// SequenceKey is of SequenceType, and is greater in a key's later change.
	SequenceKey = "pgweir.sequence"
)

// SequenceType is the type of SequenceKey.
var SequenceType = value.DecimalType(value.MaxPrecision, 0)

// versionDecoder reads a table of changes as a stream of versions and deletions.
type versionDecoder struct {
	changes *ChangeDecoder
	change  Change
	rows    Rows // those of the change

	lastOffset int64
	sameOffset uint64 // how many records before the last have had its offset
}

// NewVersionDecoder returns a decoder for a format that Retracts, and a table with a PRIMARY KEY.
// It adds a row of weight 1 for each row that a change brings. For each key that a change leaves
// without a row it adds one of weight -1, which may have nothing but that key and the metadata.
func (f *Format) NewVersionDecoder(schema Schema, log *slog.Logger) Decoder {
	d := &versionDecoder{changes: f.NewChangeDecoder(schema, log), rows: Rows{Width: len(schema.Columns)}, lastOffset: -1}
	d.changes.WantsBefore = true
	return d
}

func (d *versionDecoder) Decode(ctx context.Context, record *source.Record, from source.Partition, out *Rows) error {
	d.rows.Reset()
	d.rows.Arena = out.Arena
	change := &d.change
	if err := d.changes.Decode(ctx, record, from, &d.rows, change); err != nil {
		return err
	}
	deletes := change.Op == Delete || change.Op == Tombstone && d.changes.format.Upsert || change.OldKey != nil
	switch {
	case change.Op == Truncate:
		return malformed("a TRUNCATE can't end the versions of a temporal join's table, so they stay in force; delete the rows instead")
	case change.After.Unavailable != nil:
		return malformed("Debezium has left out a large value that has not changed, and a version needs all its values; give the table REPLICA IDENTITY FULL")
	case deletes && change.Before.Row == NoRow:
		return malformed("the deletion doesn't say which key it is of")
	}
	sequence := d.sequenceOf(record)
	if deletes {
		first := out.Len()
		d.changes.copyRow(&d.rows, change.Before.Row, -1, out)
		d.changes.record.addMetadata(record, from, out, first)
		d.mark(out.Row(first), true, sequence)
	}
	if change.After.Row != NoRow {
		d.mark(out.Row(d.changes.copyRow(&d.rows, change.After.Row, 1, out)), false, sequence)
	}
	return nil
}

// sequenceOf returns a record's offset. The changes of one Postgres transaction share theirs, so
// there it is followed by a count.
func (d *versionDecoder) sequenceOf(record *source.Record) value.Value {
	if !d.changes.format.fromPostgres {
		return value.Int(record.Offset)
	}
	d.sameOffset++
	if record.Offset != d.lastOffset {
		d.lastOffset = record.Offset
		d.sameOffset = 0
	}
	return value.Wide(value.Int128{Hi: record.Offset, Lo: d.sameOffset})
}

func (d *versionDecoder) mark(row []value.Value, isDeletion bool, sequence value.Value) {
	for i, column := range d.changes.schema.Columns[:d.changes.width] {
		switch column.Metadata {
		case IsDeletionKey:
			row[i] = value.Bool(isDeletion)
		case SequenceKey:
			row[i] = sequence
		}
	}
}
