package decode

import (
	"fmt"
	"slices"

	"pgweir/internal/sql/value"
)

// nullError reports a NULL where the column is NOT NULL.
type nullError struct{ path string }

func (e *nullError) Error() string {
	return fmt.Sprintf("field %s is missing or NULL, but is declared NOT NULL", e.path)
}

// requiredTargets returns the columns that are declared NOT NULL, or have a part that is.
func requiredTargets(schema Schema) []target {
	var required []target
	for i, column := range schema.Columns {
		if t := newTarget(column.Field, i, schema.Zone); t.constrained {
			required = append(required, t)
		}
	}
	return required
}

// checkNotNull adds a fault for each NULL that the rows from first on must not have.
func (d *recordDecoder) checkNotNull(out *Rows, first int) {
	// The faults that decoding found in these rows are out.Faults[start:end].
	start := out.faultsBefore(first)
	end := len(out.Faults)
	for row := first; row < out.Len(); row++ {
		for i := range d.required {
			column := &d.required[i]
			null := column.findNull(out.Row(row)[column.place])
			if null == nil {
				continue
			}
			// A value that couldn't be read is NULL too, and has a better reason.
			unreadable := slices.ContainsFunc(out.Faults[start:end], func(f Fault) bool { return f.Row == row && f.Column == column.place })
			if !unreadable {
				out.Row(row)[column.place] = value.Null
				out.Faults = append(out.Faults, Fault{Row: row, Column: column.place, Err: &nullError{null.path}})
			}
		}
	}
	if len(out.Faults) > end {
		out.sortFaults(first)
	}
}

// findNull returns the target, or the part of it, that is NULL in v against its declaration.
func (t *target) findNull(v value.Value) *target {
	switch {
	case v.IsNull() && t.notNull:
		return t
	case v.IsNull() || !t.constrained || !t.IsNested():
		return nil
	}
	for i, item := range v.List() {
		if null := t.part(i).findNull(item); null != nil {
			return null
		}
	}
	return nil
}
