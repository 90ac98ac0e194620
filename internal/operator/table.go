package operator

import (
	"fmt"
	"regexp"
	"strconv"

	"pgweir/internal/sql/value"
)

// Table declares one table of an operator's state. Its names and columns are part of the
// stored format.
type Table struct {
	Name    string // what follows the job and the stage in its name: lower-case letters, then perhaps digits
	Comment string
	Columns []Column
	// Indexes lists the positions of each index's columns, which are never NULL. A table
	// has no key: the operator finds a row before it writes it.
	Indexes [][]int
	// Mutable is how many of the last columns an update writes. None may be indexed.
	Mutable int
	// Stage is set in an old table that belonged to another stage.
	Stage int
}

// Column is a column of state. A nested one is jsonb, and can't be in an index.
type Column struct {
	Name    string
	Type    value.Type
	Comment string
	// Element is set in a PackedColumn, to the type of the values in its array.
	Element *value.Type
}

// HashColumn is how rows are found by their key: groups.Hash of it.
var HashColumn = Column{Name: "key_hash", Type: value.BigIntType, Comment: "A hash of the key, by which rows are found."}

// OriginColumns store an Origin.
var OriginColumns = []Column{
	{Name: "pgweir_stage", Type: value.IntType, Comment: "The stage that made the row."},
	{Name: "pgweir_start", Type: TimeType, Comment: "The start of the window that it was made from."},
	{Name: "pgweir_end", Type: TimeType, Comment: "That window's end."},
	{Name: "pgweir_hash", Type: value.BigIntType, Comment: "The key_hash of the group that it was made from."},
}

var reservedName = regexp.MustCompile(`^(slice_start|first_window_end|key_hash|window_start|window_end|flushed|seen_at|event_time|row_count|pgweir_.*|a[0-9]+_.*|value_[0-9]+|tableoid|ctid|[cx](min|max))$`)

// Reserved reports whether a column of state may have a name, so that a user's may not.
// The list is part of the stored format: begin any further name with pgweir_.
func Reserved(name string) bool { return reservedName.MatchString(name) }

// KeyColumns returns the columns that store some keys.
func KeyColumns(keys []value.Field) []Column {
	columns := make([]Column, len(keys))
	for i, key := range keys {
		name := key.Name
		if Reserved(name) {
			name = "key_" + strconv.Itoa(i+1) + "_" + name
		}
		columns[i] = Column{Name: name, Type: key.Type, Comment: "The group key " + key.Name + "."}
	}
	return columns
}

// ValueColumns returns numbered columns that store some values. The comment has a %s for
// each one's name.
func ValueColumns(values []value.Field, comment string) []Column {
	columns := make([]Column, len(values))
	for i, field := range values {
		columns[i] = Column{Name: "value_" + strconv.Itoa(i+1), Type: field.Type, Comment: fmt.Sprintf(comment, field.Name)}
	}
	return columns
}
