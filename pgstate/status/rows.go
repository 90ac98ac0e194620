package status

import (
	"context"
	"fmt"
	"math"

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

// rowsQuery is what the statements that read a result table need.
type rowsQuery struct {
	Name    string
	Columns []cellColumn
	Order   []string
}

type cellColumn struct {
	Name  string
	Array bool
}

// NewestRows returns the last rows of a sink's table, with long cells cut short. It
// never scans the table.
func (o *Observer) NewestRows(ctx context.Context, sink *plan.Sink, limit int) (*Rows, error) {
	const maxCell = 200
	return o.rows(ctx, sink, func(tx *db.Tx, table *catalog.Table, query *rowsQuery) (*statement.Template[*rowsQuery], []any, error) {
		err := tx.Query(timeIndexSQL, []any{table.OID}, []any{&query.Order}, nil)
		return newestRowsSQL, []any{maxCell, limit}, err
	})
}

// AllRows returns a sink's whole table: sorted, or else in the order it was written.
func (o *Observer) AllRows(ctx context.Context, sink *plan.Sink, sorted bool) (*Rows, error) {
	return o.rows(ctx, sink, func(tx *db.Tx, _ *catalog.Table, query *rowsQuery) (*statement.Template[*rowsQuery], []any, error) {
		tx.Timeout = db.LongestTimeout
		if sorted {
			for _, column := range query.Columns {
				query.Order = append(query.Order, column.Name)
			}
		}
		return allRowsSQL, []any{math.MaxInt32}, nil
	})
}

// rows reads a sink's columns with the statement that choose returns.
func (o *Observer) rows(ctx context.Context, sink *plan.Sink,
	choose func(*db.Tx, *catalog.Table, *rowsQuery) (template *statement.Template[*rowsQuery], args []any, err error),
) (*Rows, error) {
	rows := &Rows{Name: sink.Name, Cells: [][]*string{}}
	return rows, o.inSnapshot(ctx, func(tx *db.Tx) error {
		table, err := catalog.Find(tx, sink.Table.Schema, sink.Table.Name, nil)
		if err != nil {
			return err
		}
		query := &rowsQuery{Name: table.Quoted()}
		for _, field := range sink.Columns {
			stored := table.Column(field.Name)
			if stored == nil {
				return fmt.Errorf("table %s is missing, or has no column %s", table.Quoted(), statement.Ident(plan.Fold(field.Name)))
			}
			query.Columns = append(query.Columns, cellColumn{stored.Name, stored.Category == catalog.CategoryArray})
			rows.Headings = append(rows.Headings, Heading{field.Name, cellKind(stored)})
		}
		template, args, err := choose(tx, table, query)
		if err != nil {
			return err
		}
		var cells []*string
		return tx.Query(template.Render(query), args, []any{&cells}, func() {
			rows.Cells = append(rows.Cells, cells)
			cells = nil
		})
	})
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
