package pgstate

import (
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/lineage"
	"pgweir/pgstate/lookup"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// The limits of Postgres, as it is normally built. A select list may have 1,664
// entries, which leaves room for what queries add to a table's columns.
const (
	maxTableColumns = 1600
	maxRowBytes     = 8160
)

// CheckLimits refuses a job whose tables Postgres could never create or fill. It
// connects to nothing.
func CheckLimits(job *plan.Job) error {
	store := &Store{job: job, prefix: prefixFor(job.Name), lookups: lookup.New()}
	store.newGraph()
	for _, stage := range store.stages {
		if err := stage.checkLimits(); err != nil {
			return fmt.Errorf("INSERT INTO %s: %w; use fewer keys and aggregates, or divide them among several INSERTs", stage.Stage.Insert.Name, err)
		}
	}
	for _, sink := range job.Sinks {
		if err := checkSinkLimits(sink, lineage.FlowsInto(job, sink)); err != nil {
			return fmt.Errorf("INSERT INTO %s: %w; give the table fewer", sink.Name, err)
		}
	}
	for _, join := range job.Lookups() {
		if err := checkColumnCount("the lookup table "+join.Table.Name, len(join.Columns)); err != nil {
			return err
		}
	}
	return nil
}

func (s *stageNode) checkLimits() error {
	for _, table := range s.state.Relations() {
		if err := checkOwnTable("its state table", table.Columns); err != nil {
			return err
		}
	}
	if view := s.state.View(); view != nil {
		return checkColumnCount("its _open view", len(view.Columns))
	}
	return nil
}

func checkSinkLimits(sink *plan.Sink, flows []*plan.Flow) error {
	if sink.Table != nil {
		table := result.Design(sink, sink.Table.Schema, flows)
		if err := checkColumnCount("the result table", len(table.Columns)); err != nil {
			return err
		}
		if err := checkIndexWidth("the PRIMARY KEY", len(table.Keys)); err != nil {
			return err
		}
		for _, index := range table.Indexes {
			if err := checkIndexWidth("the index on the window and the group key", len(index)); err != nil {
				return err
			}
		}
	}
	if !lineage.NeedsLedger(sink, flows) {
		return nil
	}
	if err := checkIndexWidth("the index on the PRIMARY KEY and the window, by which rows are corrected,", len(sink.Key)+1); err != nil {
		return err
	}
	columns := statement.ColumnsFor(operator.OriginColumns)
	for _, field := range sink.Columns {
		columns = append(columns, statement.NewColumn(field.Name, field.Type, ""))
	}
	return checkOwnTable("the table that records its rows for corrections", columns)
}

func checkColumnCount(what string, columns int) error {
	if columns > maxTableColumns {
		return fmt.Errorf("%s needs %d columns, and Postgres allows %d", what, columns, maxTableColumns)
	}
	return nil
}

func checkIndexWidth(what string, columns int) error {
	if columns > statement.MaxIndexColumns {
		return fmt.Errorf("%s has %d columns, and Postgres allows %d", what, columns, statement.MaxIndexColumns)
	}
	return nil
}

func checkOwnTable(what string, columns []statement.Column) error {
	if err := checkColumnCount(what, len(columns)); err != nil {
		return err
	}
	if size := smallestRow(columns); size > maxRowBytes {
		return fmt.Errorf("%s needs at least %d bytes for a row of its %d columns, and a page of Postgres holds %d", what, size, len(columns), maxRowBytes)
	}
	return nil
}

// smallestRow returns the least number of bytes that a row without NULLs takes in a page.
func smallestRow(columns []statement.Column) int {
	size := 24 // the row's header
	for _, column := range columns {
		width, alignment := smallestValue(column.Type.OID)
		size = (size+alignment-1)/alignment*alignment + width
	}
	return size
}

func smallestValue(oid uint32) (width, alignment int) {
	switch oid {
	case pgtype.BoolOID, pgtype.TextOID, pgtype.ByteaOID:
		return 1, 1
	case pgtype.NumericOID:
		return 3, 1
	case pgtype.JSONBOID:
		return 5, 1
	case pgtype.Int2OID:
		return 2, 2
	case pgtype.Int4OID, pgtype.Float4OID, pgtype.DateOID:
		return 4, 4
	case pgtype.IntervalOID:
		return 16, 8
	default:
		return 8, 8
	}
}
