package status

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// CellKind says how a cell's text is to be shown.
type CellKind string

// The kinds of cell.
const (
	CellText   CellKind = "text"
	CellNumber CellKind = "number" // or NaN or Infinity
	CellJSON   CellKind = "json"   // a boolean, an array or a nested value
)

// Heading describes a column of Rows.
type Heading struct {
	Name string   `json:"name"` // as the job file spells it
	Kind CellKind `json:"kind"`
}

// Rows is some of a result table, as text. A nil cell is NULL.
type Rows struct {
	Name     string      `json:"name"`
	Headings []Heading   `json:"headings"`
	Cells    [][]*string `json:"cells"`
}

// resultTable is a sink's table as Postgres has it.
type resultTable struct {
	*catalog.Table
	columns []*catalog.Column // for each of the sink's
}

// findResultTable looks a sink's table up, and returns it with Rows that have only their headings.
func findResultTable(tx *db.Tx, sink *plan.Sink) (*resultTable, *Rows, error) {
	found, err := catalog.Find(tx, sink.Table.Schema, sink.Table.Name, nil)
	if err != nil {
		return nil, nil, err
	}
	table := &resultTable{Table: found}
	rows := &Rows{Name: sink.Name, Cells: [][]*string{}}
	for _, field := range sink.Columns {
		stored := found.Column(field.Name)
		if stored == nil {
			return nil, nil, fmt.Errorf("table %s is missing, or has no column %s", found.Quoted(), statement.Ident(plan.Fold(field.Name)))
		}
		table.columns = append(table.columns, stored)
		rows.Headings = append(rows.Headings, Heading{field.Name, cellKind(stored)})
	}
	return table, rows, nil
}

// cellColumn is a column as a statement reads it.
type cellColumn struct {
	Text string // an expression over the row t
}

func cellOf(column *catalog.Column) cellColumn {
	if column.Category == catalog.CategoryArray {
		return cellColumn{"to_json(" + statement.Ident("t", column.Name) + ")::text"}
	}
	return cellColumn{statement.Ident("t", column.Name) + "::text"}
}

// allRowsQuery is the data of the statement that reads a whole table.
type allRowsQuery struct {
	Name    string
	Columns []cellColumn
	Order   []string
}

// AllRows returns a sink's whole table: sorted, or else in the order it was written.
func (o *Observer) AllRows(ctx context.Context, sink *plan.Sink, sorted bool) (rows *Rows, err error) {
	err = o.inSnapshot(ctx, func(tx *db.Tx) error {
		var table *resultTable
		table, rows, err = findResultTable(tx, sink)
		if err != nil {
			return err
		}
		query := &allRowsQuery{Name: table.Quoted()}
		for _, column := range table.columns {
			query.Columns = append(query.Columns, cellOf(column))
			if sorted {
				query.Order = append(query.Order, column.Name)
			}
		}
		tx.Timeout = db.LongestTimeout
		rows.Cells, err = collect[[]*string](tx, allRowsSQL.Render(query))
		return err
	})
	return rows, err
}

func cellKind(column *catalog.Column) CellKind {
	switch {
	case column.Category == catalog.CategoryNumber:
		return CellNumber
	case column.Category == catalog.CategoryBoolean, column.Category == catalog.CategoryArray, column.OID == pgtype.JSONBOID, column.OID == pgtype.JSONOID:
		return CellJSON
	default:
		return CellText
	}
}
