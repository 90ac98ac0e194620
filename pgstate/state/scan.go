package state

import (
	"cmp"
	"slices"
	"strconv"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// scanShape is all of a scan that its SQL depends on.
type scanShape struct {
	index, equal, limit int
	between, descending bool
}

// scanStatement is the data of the statements that scan a table.
type scanStatement struct {
	*statement.Relation
	Bounds     []statement.Column // a parameter for each of a range's values
	Equal      []statement.Column
	Between    *statement.Column
	Order      []statement.Column
	Limit      int
	Descending bool
	// PinIndex is set if another index begins with the Between column. With stale statistics
	// Postgres may take that one, and read all of it for each range. So the first column is
	// compared with an array of one value, which keeps it in the ORDER BY, and only the right
	// index gives that order.
	PinIndex bool

	sql string // of the query
}

func (t *stateTable) statement(scan *operator.Scan) *scanStatement {
	shape := scanShape{scan.Index, scan.Equal, scan.Limit, scan.Between, scan.Descending}
	if t.scans[shape] == nil {
		index := t.Indexes[scan.Index]
		s := &scanStatement{
			Relation: t.Relation, Bounds: slices.Clone(index[:scan.Equal]), Equal: index[:scan.Equal],
			Order: index[scan.Equal:], Limit: scan.Limit, Descending: scan.Descending,
		}
		if scan.Between {
			s.Between = &index[scan.Equal]
			s.Bounds = append(s.Bounds, *s.Between, *s.Between)
			beginsWithIt := func(other []statement.Column) bool { return other[0].Name == s.Between.Name }
			s.PinIndex = scan.Equal > 0 && slices.ContainsFunc(t.Indexes, beginsWithIt)
		}
		if s.PinIndex {
			s.Order = index
		}
		s.sql = scanSQL.Render(s)
		t.scans[shape] = s
	}
	return t.scans[shape]
}

func (s *scanStatement) ranges(scan *operator.Scan) *db.RowSet {
	ranges := db.NewRowSet(statement.TypesOf(s.Bounds)...)
	for bounds := range slices.Chunk(scan.Bounds, scan.Width()) {
		ranges.Add(bounds...)
	}
	return ranges
}

// Delete implements operator.Store.
func (s *Store) Delete(scan *operator.Scan, limit int) (deleted int, err error) {
	if scan.Ranges() == 0 {
		return 0, nil
	}
	statement := *s.table(scan.Table).statement(scan)
	statement.Limit = limit
	err = statement.ranges(scan).Run(s.scope.Tx, deleteRangesSQL.Render(&statement), func(fields [][]byte) {
		deleted = int(db.BigintType.Decode(fields[0]).Int())
	})
	return deleted, err
}

// Scan implements operator.Store.
func (s *Store) Scan(scan *operator.Scan, each func(*operator.Row), pause func() error) error {
	if scan.Ranges() == 0 {
		return nil
	}
	table := s.table(scan.Table)
	tx := s.scope.Tx
	statement := table.statement(scan)
	ranges := statement.ranges(scan)
	reader := &scanReader{tx: tx, table: table, each: each, pause: pause}
	if scan.Unbounded && pause != nil {
		return reader.readCursor(statement.sql, ranges)
	}
	// A kept plan outlasts its table's growth, which is safe where there is one index to choose.
	if len(table.Indexes) == 1 {
		if err := tx.PrepareOnce(statement.sql); err != nil {
			return err
		}
	}
	if err := ranges.Run(tx, statement.sql, reader.take); err != nil {
		return err
	}
	return reader.readDeferred()
}

// scanReader delivers a scan's rows. Their size isn't known until they come, and the connection
// can't be used while they do. So once it has delivered as many bytes as may be held, it keeps
// only the places of the rest, and reads those again after a pause.
type scanReader struct {
	tx    *db.Tx
	table *stateTable
	each  func(*operator.Row)
	pause func() error

	row       operator.Row
	delivered int // the bytes since the last pause
	rows      int // in the last page
	bytes     int // of those
	deferred  []deferredRow
}

type deferredRow struct {
	id           operator.RowID
	number, size int32 // its range's, and its bytes
}

// bytesBetweenPauses lets an ordinary chunk of rows come in one piece.
const bytesBetweenPauses = 2 * budget.Chunk

// take is given each row's fields: the number of its range from 1, its ctid, and its columns.
func (r *scanReader) take(fields [][]byte) {
	number := db.BigintType.Decode(fields[0]).Int() - 1
	id := operator.RowID(pgwire.RowID.Decode(fields[1]).Int())
	size := 0
	for _, field := range fields[2:] {
		size += 4 + len(field)
	}
	r.rows++
	r.bytes += size
	if r.pause != nil && r.delivered >= bytesBetweenPauses {
		r.deferred = append(r.deferred, deferredRow{id, int32(number), int32(size)})
		return
	}
	r.delivered += size
	r.deliver(int(number), id, fields[2:])
}

func (r *scanReader) deliver(number int, id operator.RowID, fields [][]byte) {
	r.row.Range = number
	r.row.ID = id
	r.row.Values = db.DecodeFields(r.row.Values, r.table.Columns, fields)
	r.each(&r.row)
}

func (r *scanReader) readDeferred() error {
	for len(r.deferred) > 0 {
		if err := r.pause(); err != nil {
			return err
		}
		ids := db.NewRowSet(pgwire.RowID)
		some := r.deferred
		for bytes := 0; len(r.deferred) > 0 && !budget.ChunkIsFull(len(ids.Tuples), bytes); r.deferred = r.deferred[1:] {
			ids.Add(value.Int(int64(r.deferred[0].id)))
			bytes += int(r.deferred[0].size)
		}
		err := ids.Run(r.tx, r.table.SQL(readRowsSQL), func(fields [][]byte) {
			row := some[db.BigintType.Decode(fields[0]).Int()-1]
			r.deliver(int(row.number), row.id, fields[1:])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readCursor reads a query of any size a page at a time. A pause may open further cursors.
func (r *scanReader) readCursor(query string, ranges *db.RowSet) error {
	r.tx.OpenScans++
	cursor := "scan" + strconv.Itoa(r.tx.OpenScans)
	defer func() {
		r.tx.Later("CLOSE " + cursor)
		r.tx.OpenScans--
	}()
	wanted := r.table.rowsToFetch()
	fetch := func() db.Request { return db.Request{SQL: "FETCH " + strconv.Itoa(wanted) + " FROM " + cursor} }
	declare := db.Request{SQL: "DECLARE " + cursor + " NO SCROLL CURSOR FOR " + query, Parameters: pgwire.Arrays(ranges.Types, ranges.Take())}
	err := cmp.Or(ranges.Err, r.tx.Pipeline(r.take, declare, fetch()))
	for err == nil {
		if r.rows > 0 {
			r.table.rowBytes = r.bytes / r.rows
		}
		if err := r.readDeferred(); err != nil || r.rows < wanted {
			return err
		}
		if err := r.pause(); err != nil {
			return err
		}
		r.rows = 0
		r.bytes = 0
		r.delivered = 0
		wanted = r.table.rowsToFetch()
		err = r.tx.Pipeline(r.take, fetch())
	}
	return err
}

// rowsToFetch returns about as many rows as can be delivered at once. Any more would be read twice.
func (t *stateTable) rowsToFetch() int {
	const bytes = bytesBetweenPauses * 3 / 4
	return min(budget.ChunkRows, bytes/(t.rowBytes+1)+1)
}
