package decode

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/source"
)

// Op is what a change does to a table.
type Op uint8

// The operations.
const (
	NoOp   Op = iota
	Insert    // a row takes the key, which another may hold until their transaction ends
	Update    // the row Before gives way to the row After
	Delete    // the row Before goes
	// Replace makes a row the only one of its key, as a snapshot or an upsert does.
	Replace
	// Tombstone leaves the key without a row, unless it merely follows a Delete.
	Tombstone
	Truncate // all rows go
)

// Provenance is where a change stands among those of its database. What isn't known is 0.
type Provenance struct {
	Transaction uint32
	Position    int64 // in the database's log
	Millis      int64 // when it was committed
}

// Change is what one record does to a table.
type Change struct {
	Op  Op
	Key []byte // see rowkey.go; nil in a Truncate
	// OldKey is set in an Update that moves its row away from that key.
	OldKey []byte
	// Keyless is set if the keys are digests of whole rows, so that equal rows add up.
	Keyless bool
	// Repeatable is set if the change may have been delivered before.
	Repeatable    bool
	Before, After Image
	Provenance
}

// Image is a row as a change describes it.
type Image struct {
	Row int // its number among the Rows, or NoRow
	// Fingerprint is a hash of the row as the message spells it, or 0 if that has none.
	Fingerprint uint64
	// Partial is set if the row has its key, and perhaps nothing else.
	Partial bool
	// Unavailable lists the columns that Debezium has no value for, since they have not changed.
	Unavailable []int
}

// NoRow is the Row of an image that is absent, or wasn't asked for.
const NoRow = -1

// ChangeDecoder reads the records of a table of changes. Each goroutine has its own.
type ChangeDecoder struct {
	// WantsBefore asks for the rows that changes take away, as the messages describe them.
	WantsBefore bool

	format    *Format
	schema    Schema   // the columns that the job reads, and then the rest of the PRIMARY KEY
	width     int      // how many columns the job reads
	key       []target // the PRIMARY KEY's columns; nil if none is declared
	record    *recordDecoder
	events    eventReader // nil for upserts
	keyPart   payload     // reads the PRIMARY KEY from a record's key, if 'key.format' says how
	rows      Rows        // the last record's
	keyRow    Rows        // the last record's key, as a row
	fields    fieldSet
	toastable []int // the columns that may hold Debezium's placeholder
}

// NewChangeDecoder returns a decoder for a format that Retracts.
func (f *Format) NewChangeDecoder(schema Schema, log *slog.Logger) *ChangeDecoder {
	d := &ChangeDecoder{format: f, width: len(schema.Columns)}
	for i, column := range schema.Columns {
		if !f.Upsert && !f.fromPostgres && column.Metadata == "" && (column.Type.IsText() || column.Type.IsNested()) {
			d.toastable = append(d.toastable, i)
		}
	}
	schema.Columns = slices.Clone(schema.Columns)
	var inKeyPart []target
	for _, physical := range schema.PrimaryKey {
		field := schema.Physical[physical]
		place := slices.IndexFunc(schema.Columns, func(c Column) bool { return c.Metadata == "" && c.Name == field.Name })
		if place < 0 {
			place = len(schema.Columns)
			schema.Columns = append(schema.Columns, Column{Field: field})
		}
		column := schema.Columns[place].target(place, schema.Zone)
		d.key = append(d.key, column)
		if f.Key != nil && slices.Contains(f.Key.Columns, physical) {
			column.name = column.name[len(f.Key.prefix):]
			inKeyPart = append(inKeyPart, column)
		}
	}
	if inKeyPart != nil {
		d.keyPart = f.Key.newPayload(inKeyPart, log)
	}
	d.schema = schema
	d.record = f.newRecordDecoder(schema, log)
	d.events, _ = d.record.value.(eventReader)
	d.rows.Width = len(schema.Columns)
	d.keyRow.Width = len(schema.Columns)
	return d
}

// Decode describes a record's change, and adds its rows to out. The change's keys lie in the record or in out's Arena.
//
// A *Malformed error is the record's fault, and any other stops the job. A malformed
// record whose key can be told is a Replace without a row: what the key held is outdated.
func (d *ChangeDecoder) Decode(ctx context.Context, record *source.Record, from source.Partition, out *Rows, change *Change) error {
	blank := Change{Before: Image{Row: NoRow}, After: Image{Row: NoRow}, Repeatable: !d.format.fromPostgres}
	*change = blank
	d.rows.Arena = out.Arena
	d.keyRow.Arena = out.Arena
	d.rows.Reset()
	var err error
	if d.format.Upsert {
		err = d.decodeUpsert(ctx, record, from, change)
	} else {
		err = d.decodeEvent(ctx, record, from, change)
	}
	if err == nil {
		return d.export(ctx, record, change, out)
	}
	*change = blank
	if _, ok := errors.AsType[*Malformed](err); ok {
		// An error in the key is dropped, since the value's error is reported.
		change.Key, _ = d.recordKey(ctx, record)
	}
	if change.Key != nil {
		change.Op = Replace
	}
	return err
}

func (d *ChangeDecoder) decodeUpsert(ctx context.Context, record *source.Record, from source.Partition, change *Change) (err error) {
	change.Key, err = d.recordKey(ctx, record)
	switch {
	case err != nil:
		return err
	case change.Key == nil:
		return malformed("the record's key has no value for the PRIMARY KEY")
	case record.Value == nil:
		change.Op = Tombstone
		return nil
	}
	if err := d.record.Decode(ctx, record, from, &d.rows); err != nil {
		return err
	}
	if d.rows.Len() != 1 {
		return malformed("the record's value holds %d rows, not one", d.rows.Len())
	}
	change.Op = Replace
	change.After.Row = 0
	return nil
}

func (d *ChangeDecoder) decodeEvent(ctx context.Context, record *source.Record, from source.Partition, change *Change) (err error) {
	// The Postgres source knows what tells its rows apart better than any declaration.
	byDeclaration := d.key != nil && (!d.format.fromPostgres || record.Key == nil)
	e := d.events.lastEvent()
	e.wantsBefore = d.WantsBefore || byDeclaration
	e.reset()
	if err := d.record.Decode(ctx, record, from, &d.rows); err != nil {
		return err
	}
	change.Op = e.op
	change.Provenance = e.Provenance
	if e.before != nil {
		change.Before.Fingerprint = fingerprint(e.before)
		change.Before.Partial = e.beforeIsPartial && d.format.fromPostgres
	}
	if e.before != nil && e.wantsBefore {
		change.Before.Row = 0
	}
	if e.after != nil {
		change.After.Fingerprint = fingerprint(e.after)
		change.After.Row = d.rows.Len() - 1
	}
	switch {
	case e.op == Truncate:
		return nil
	case e.op == NoOp:
		change.Key, err = d.recordKey(ctx, record)
		if change.Key != nil {
			change.Op = Tombstone
		}
		return err
	case byDeclaration:
		return d.keyByDeclaration(ctx, record, change)
	}
	change.Key, err = d.recordKey(ctx, record)
	if err != nil || change.Key != nil {
		return err
	}
	return d.keyByContent(e, change)
}

func fingerprint(row []byte) uint64 { return xxhash.Sum64(row) | 1 }

// export copies the rows that the caller wants into out.
func (d *ChangeDecoder) export(ctx context.Context, record *source.Record, change *Change, out *Rows) error {
	before := &change.Before
	after := &change.After
	takesAway := change.Op == Update || change.Op == Delete || change.Op == Tombstone
	switch {
	case !d.WantsBefore || !takesAway:
		before.Row = NoRow
	case before.Row != NoRow:
		before.Row = d.copyRow(&d.rows, before.Row, -1, out)
	case after.Row != NoRow: // the row after stands in, since it has the same key
		before.Row = d.copyRow(&d.rows, after.Row, -1, out)
		before.Partial = true
	case record.Key != nil:
		if err := d.readKeyRow(ctx, record.Key); err != nil {
			return err
		}
		if d.keyRow.Len() > 0 {
			before.Row = d.copyRow(&d.keyRow, 0, -1, out)
			before.Partial = true
		}
	}
	if after.Row == NoRow {
		return nil
	}
	after.Row = d.copyRow(&d.rows, after.Row, 1, out)
	for _, column := range d.toastable {
		if isPlaceholder(d.schema.Columns[column].Type, out.Row(after.Row)[column]) {
			after.Unavailable = append(after.Unavailable, column)
		}
	}
	return nil
}

// copyRow adds the columns that the job reads of a row, with their faults, and returns the
// copy's number. NOT NULL doesn't hold for a row that is taken away, which may be just a key.
func (d *ChangeDecoder) copyRow(from *Rows, row int, weight int8, out *Rows) int {
	copy(out.Add(weight), from.Row(row)[:d.width])
	for _, fault := range from.Faults {
		_, missing := errors.AsType[*nullError](fault.Err)
		if fault.Row == row && fault.Column < d.width && (weight > 0 || !missing) {
			out.fault(fault.Column, fault.Err)
		}
	}
	return out.Len() - 1
}
