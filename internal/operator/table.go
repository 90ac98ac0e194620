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
}

// HashColumn is how rows are found by their key: groups.Hash of it.
var HashColumn = Column{"key_hash", value.BigIntType, "A hash of the key, by which rows are found."}

// OriginColumns store an Origin.
var OriginColumns = []Column{
	{"pgweir_stage", value.IntType, "The stage that made the row."},
	{"pgweir_start", TimeType, "The start of the window that it was made from."},
	{"pgweir_end", TimeType, "That window's end."},
	{"pgweir_hash", value.BigIntType, "The key_hash of the group that it was made from."},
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
		columns[i] = Column{name, key.Type, "The group key " + key.Name + "."}
	}
	return columns
}

// ValueColumns returns numbered columns that store some values. The comment has a %s for
// each one's name.
func ValueColumns(values []value.Field, comment string) []Column {
	columns := make([]Column, len(values))
	for i, field := range values {
		columns[i] = Column{"value_" + strconv.Itoa(i+1), field.Type, fmt.Sprintf(comment, field.Name)}
	}
	return columns
}
