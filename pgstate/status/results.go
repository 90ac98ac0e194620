package status

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

const (
	// A table of up to this many pages is sorted, if no index gives its newest rows.
	sortablePages = 1000
	// A longer cell is cut short in its middle.
	longestCell = 400
)

// ResultQuery selects rows of a result table, the newest first.
type ResultQuery struct {
	Filters map[string]string // the value that a column must have, by the column's heading
	From    Cursor
	Limit   int
}

// Cursor is a place in a result table that new windows don't move.
type Cursor struct {
	Until string `json:"until"` // the newest time to show; "" for no bound
	Skip  int    `json:"skip"`  // how many rows to leave out from there
}

// Results is the answer to a ResultQuery.
type Results struct {
	Rows
	// Corrected says of each row whether it was written after its window had been published.
	Corrected []bool `json:"corrected"`
	Time      int    `json:"time"` // the position of the column that orders the rows; -1 if there is none
	Keys      []int  `json:"keys"` // those of the columns that tell the rows of one time apart
	// Caveat is set if these may not be the newest rows, and says how to mend that.
	Caveat string `json:"caveat"`
}

// After returns the cursor that follows the first n rows, which were read from a cursor.
func (r *Results) After(n int, from Cursor) Cursor {
	next := from
	for _, row := range r.Cells[:n] {
		if r.Time != noColumn && row[r.Time] != nil && *row[r.Time] != next.Until {
			next = Cursor{Until: *row[r.Time]}
		}
		next.Skip++
	}
	return next
}

// resultsQuery is the data of the statement that reads Results.
type resultsQuery struct {
	Name      string
	Columns   []cellColumn
	Filters   []filter
	Order     []string // after the time
	WindowEnd string

	Time, Until string
	TimeByTime  bool // it walks the index of the time
	LastPages   bool // it reads only the end of the table
}

type filter struct{ Column, Value string }

// Results reads some rows of a sink's table. It gives up soon if the table is locked, or if
// finding them takes long.
func (o *Observer) Results(ctx context.Context, job *plan.Job, sink *plan.Sink, query ResultQuery) (results *Results, err error) {
	err = o.inSnapshot(ctx, func(tx *db.Tx) error {
		if err := tx.Script(limitResultsSQL); err != nil {
			return err
		}
		results, err = readResults(tx, job, sink, query)
		return err
	})
	failure, _ := errors.AsType[*pgconn.PgError](err)
	switch {
	case db.HasCode(err, db.CodeLockTimeout):
		return nil, fmt.Errorf("another session has locked table %s, so its rows can't be read", sink.Name)
	case db.HasCode(err, db.CodeQueryTimeout):
		return nil, fmt.Errorf("finding these rows of table %s takes too long; give it an index on the columns of the filter", sink.Name)
	case db.HasCode(err, db.ClassData):
		return nil, fmt.Errorf("the filter doesn't fit its column: %s", failure.Message)
	}
	return results, err
}

func readResults(tx *db.Tx, job *plan.Job, sink *plan.Sink, asked ResultQuery) (*Results, error) {
	table, rows, err := findResultTable(tx, sink)
	if err != nil {
		return nil, err
	}
	var pages int64
	var indexedTimes []string
	if err := tx.Query(describeResultsSQL, []any{table.OID}, []any{&pages, &indexedTimes}, nil); err != nil {
		return nil, err
	}
	layout := newLayout(job, sink, table, indexedTimes)
	query := newResultsQuery(table, rows.Headings, layout, asked)
	results := &Results{Rows: *rows, Time: layout.time, Keys: append([]int{}, layout.keys...)}
	byKey := layout.time == noColumn && len(layout.keys) > 0
	query.LastPages = pages > sortablePages && len(query.Filters) == 0 && !layout.indexed && !byKey
	if query.LastPages {
		results.Caveat = "these are from the rows stored last, since the table is too large to sort"
	}
	if query.LastPages && query.Time != "" {
		results.Caveat += fmt.Sprintf("; to see them all: CREATE INDEX CONCURRENTLY ON %s (%s)", query.Name, statement.Ident(query.Time))
	}

	var (
		cells   []*string
		version rowVersion
		written []rowVersion
	)
	err = tx.Query(readResultsSQL.Render(query), []any{asked.From.Skip, asked.Limit}, []any{&cells, &version.window, &version.age}, func() {
		results.Cells = append(results.Cells, cells)
		written = append(written, version)
		cells = nil
		version = rowVersion{}
	})
	if err != nil {
		return nil, err
	}
	results.Corrected, err = findCorrected(tx, job.Name, layout, written)
	return results, err
}

func newResultsQuery(table *resultTable, headings []Heading, layout layout, asked ResultQuery) *resultsQuery {
	query := &resultsQuery{Name: table.Quoted(), Until: asked.From.Until}
	for i, column := range table.columns {
		query.Columns = append(query.Columns, shortened(cellOf(column)))
		if wanted, isFiltered := asked.Filters[headings[i].Name]; isFiltered && headings[i].Kind != CellJSON {
			query.Filters = append(query.Filters, filter{column.Name, wanted})
		}
	}
	names := table.names()
	query.Order = statement.Pick(names, slices.DeleteFunc(slices.Clone(layout.keys), func(key int) bool { return headings[key].Kind == CellJSON }))
	if layout.time != noColumn {
		query.Time = names[layout.time]
	}
	if layout.windowEnd != noColumn {
		query.WindowEnd = names[layout.windowEnd]
	}
	query.TimeByTime = layout.indexed && len(query.Filters) == 0
	return query
}

// shortened cuts the middle out of a long cell. A digest of the whole stands in its place,
// so that two cells look alike only if they are.
func shortened(cell cellColumn) cellColumn {
	return cellColumn{fmt.Sprintf("CASE WHEN length(%s) <= %d THEN %[1]s ELSE "+
		"left(%[1]s, %[3]d) || ' … [' || length(%[1]s) || ' characters, digest ' || to_hex(hashtext(%[1]s)) || '] … ' || right(%[1]s, %[3]d) END",
		cell.Text, longestCell, longestCell/4)}
}
