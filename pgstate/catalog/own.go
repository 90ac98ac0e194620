package catalog

import (
	"pgweir/internal/pgwire"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// Reshape is the data of ReshapeSQL, which changes the columns of a table of ours.
type Reshape struct {
	Name              string
	Drop, Add, Retype []statement.Column
}

// OwnColumns returns the columns that a table of ours has, or nil if it is missing.
func OwnColumns(tx *db.Tx, table *statement.Relation) ([]statement.Column, error) {
	found, err := Find(tx, "pgweir", table.BareName, nil)
	if err != nil || !found.Exists() {
		return nil, err
	}
	columns := make([]statement.Column, len(found.Columns))
	for i, stored := range found.Columns {
		columns[i] = statement.Column{Name: stored.Name, Type: pgwire.Type{Name: stored.typeName, OID: stored.OID}}
	}
	return columns, nil
}
