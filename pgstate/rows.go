package pgstate

import (
	"pgweir/internal/budget"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
)

// rowSet collects the rows for one bulk statement.
type rowSet struct {
	types   []pgwire.Type
	tuples  []pgwire.Tuple
	store   pgwire.Store
	scratch pgwire.Tuple
	err     error // the first value that didn't fit its type
}

func newRowSet(types ...pgwire.Type) *rowSet { return &rowSet{types: types} }

// add adds a row whose values are known to fit their types.
func (r *rowSet) add(row ...value.Value) {
	if err := r.try(row); err != nil && r.err == nil {
		r.err = err
	}
}

// try adds a row if its values fit their types.
func (r *rowSet) try(row []value.Value) (err error) {
	if r.scratch, err = pgwire.Encode(r.scratch[:0], r.types, row); err == nil {
		r.tuples = append(r.tuples, r.store.Keep(r.scratch))
	}
	return err
}

func (r *rowSet) full() bool {
	return len(r.tuples) >= budget.ChunkRows || r.store.Bytes >= budget.Chunk
}

// take empties the set.
func (r *rowSet) take() []pgwire.Tuple {
	tuples := r.tuples
	r.tuples, r.store = r.tuples[:0], pgwire.Store{}
	return tuples
}

// run gives the rows to a statement, if there are any, and empties the set.
func (r *rowSet) run(s *session, sql string, each func([][]byte)) error {
	tuples := r.take()
	if r.err != nil || len(tuples) == 0 {
		return r.err
	}
	return s.bulk(sql, r.types, tuples, each)
}

// decode reads fields as the columns' values. Text shares the fields.
func decode(row []value.Value, columns []column, fields [][]byte) []value.Value {
	row = row[:0]
	for i := range columns {
		row = append(row, columns[i].Type.Decode(fields[i]))
	}
	return row
}

// join encodes fields as a tuple again.
func join(dst pgwire.Tuple, fields [][]byte) pgwire.Tuple {
	for _, field := range fields {
		dst = pgwire.AppendField(dst, field)
	}
	return dst
}
