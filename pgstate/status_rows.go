package pgstate

import (
	"context"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/sql/plan"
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
	return o.rows(ctx, sink, func(tx *session, table *foundTable, query *rowsQuery) (string, []any, error) {
		err := tx.query(fixed("time index"), []any{table.oid}, []any{&query.Order}, nil)
		return "newest rows", []any{maxCell, limit}, err
	})
}

// AllRows returns a sink's whole table: sorted, or else in the order it was written.
func (o *Observer) AllRows(ctx context.Context, sink *plan.Sink, sorted bool) (*Rows, error) {
	return o.rows(ctx, sink, func(tx *session, _ *foundTable, query *rowsQuery) (string, []any, error) {
		tx.timeout = lastTimeout
		for i := 0; sorted && i < len(query.Columns); i++ {
			query.Order = append(query.Order, query.Columns[i].Name)
		}
		return "all rows", []any{math.MaxInt32}, nil
	})
}

// rows reads a sink's columns with the statement that choose names.
func (o *Observer) rows(ctx context.Context, sink *plan.Sink,
	choose func(*session, *foundTable, *rowsQuery) (statement string, args []any, err error),
) (*Rows, error) {
	rows := &Rows{Name: sink.Name, Cells: [][]*string{}}
	return rows, o.look(ctx, func(tx *session) error {
		table, err := findTable(tx, sink.Table.Schema, sink.Table.Name, nil)
		if err != nil {
			return err
		}
		query := &rowsQuery{Name: table.quoted()}
		for _, field := range sink.Columns {
			stored := table.column(field.Name)
			if stored == nil {
				return fmt.Errorf("table %s is missing, or has no column %s", table.quoted(), ident(plan.Fold(field.Name)))
			}
			query.Columns = append(query.Columns, cellColumn{stored.name, stored.category == categoryArray})
			rows.Headings = append(rows.Headings, Heading{field.Name, stored.cellKind()})
		}
		statement, args, err := choose(tx, table, query)
		if err != nil {
			return err
		}
		var cells []*string
		return tx.query(render(statement, query), args, []any{&cells}, func() { rows.Cells, cells = append(rows.Cells, cells), nil })
	})
}

func (c *foundColumn) cellKind() CellKind {
	switch {
	case c.category == categoryNumber:
		return CellNumber
	case c.category == categoryBoolean, c.category == categoryArray, c.oid == pgtype.JSONBOID, c.oid == pgtype.JSONOID:
		return CellJSON
	default:
		return CellText
	}
}
