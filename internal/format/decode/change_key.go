package decode

import (
	"bytes"
	"context"
	"errors"

	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

var errNoIdentity = errors.New("an UPDATE or DELETE came with neither a key nor its 'before' row, so nothing tells which row it concerns; " +
	"declare the table's PRIMARY KEY, or run ALTER TABLE ... REPLICA IDENTITY FULL on the source table; then start the job afresh")

// keyByDeclaration finds the PRIMARY KEY in an event's rows, or else in the record's key.
func (d *ChangeDecoder) keyByDeclaration(ctx context.Context, record *source.Record, change *Change) error {
	oldKey, oldErr := d.declaredKey(&d.rows, change.Before.Row)
	key, err := d.declaredKey(&d.rows, change.After.Row)
	if change.Op == Delete {
		key = oldKey
		err = oldErr
	}
	if key == nil && err == nil {
		key, err = d.recordKey(ctx, record)
	}
	switch {
	case err != nil:
		return err
	case key == nil && change.Op == Delete:
		return malformed("the DELETE has no value for the PRIMARY KEY; declare the source table's own key, or give that table REPLICA IDENTITY FULL")
	case key == nil:
		return malformed("the change has no value for the PRIMARY KEY")
	}
	change.setKeys(oldKey, key)
	return nil
}

// keyByContent gives the rows of an event without a key their digests as keys.
func (d *ChangeDecoder) keyByContent(e *event, change *Change) error {
	if e.before == nil && (e.op == Update || e.op == Delete) {
		return errNoIdentity
	}
	digest := func(row []byte) []byte {
		if row == nil {
			return nil
		}
		d.fields.reset()
		d.events.addFields(row, &d.fields)
		return d.fields.digest(d.schema.Identifying, d.rows.Arena)
	}
	change.Keyless = true
	if e.op == Delete {
		change.Key = digest(e.before)
	} else {
		change.setKeys(digest(e.before), digest(e.after))
	}
	return nil
}

func (c *Change) setKeys(before, after []byte) {
	c.Key = after
	if before != nil && !bytes.Equal(before, after) {
		c.OldKey = before
	}
}

// recordKey returns the row's key as far as the record's key tells it, or nil.
func (d *ChangeDecoder) recordKey(ctx context.Context, record *source.Record) ([]byte, error) {
	if record.Key == nil {
		return nil, nil
	}
	if d.key == nil || d.format.fromPostgres {
		if number := soleNumber(record.Key); number != nil {
			return number, nil
		}
		d.fields.reset()
		if err := d.events.readKey(ctx, record.Key, &d.fields, d.rows.Arena, nil); err != nil || len(record.Key) == 0 {
			return nil, inKey(err)
		}
		return d.fields.key(d.rows.Arena), nil
	}
	if err := d.readKeyRow(ctx, record.Key); err != nil || d.keyRow.Len() == 0 {
		return nil, err
	}
	return d.declaredKey(&d.keyRow, 0)
}

// readKeyRow makes keyRow the columns that a record's key holds. It may stay empty.
func (d *ChangeDecoder) readKeyRow(ctx context.Context, key []byte) error {
	d.keyRow.Reset()
	if d.keyPart != nil {
		err := d.keyPart.decode(ctx, key, &d.keyRow)
		if err == nil && d.keyRow.Len() > 1 {
			return malformed("the record's key holds %d rows, not one", d.keyRow.Len())
		}
		return inKey(err)
	}
	d.fields.reset()
	if err := d.events.readKey(ctx, key, &d.fields, d.rows.Arena, &d.keyRow); err != nil {
		return inKey(err)
	}
	if text, bare := d.fields.onlyValue(); bare && len(d.key) == 1 {
		// A key that doesn't convert is something other than the column, and gives NULL.
		d.keyRow.Add(-1)[d.key[0].place], _ = d.key[0].fromText(asString(text))
	}
	return nil
}

// declaredKey returns a row's PRIMARY KEY, or nil if there is no such row or all of its key is NULL.
func (d *ChangeDecoder) declaredKey(rows *Rows, row int) ([]byte, error) {
	if row == NoRow {
		return nil, nil
	}
	d.fields.reset()
	for i := range d.key {
		column := &d.key[i]
		d.fields.addText(column.name, value.AppendJSON(d.fields.text, column.Type, rows.Row(row)[column.place]))
		for _, fault := range rows.Faults {
			if _, missing := errors.AsType[*nullError](fault.Err); fault.Row == row && fault.Column == column.place && !missing {
				return nil, malformed("%v", fault.Err)
			}
		}
	}
	return d.fields.key(rows.Arena), nil
}
