package db

import (
	"pgweir/internal/budget"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/statement"
)

// RowSet collects the rows for one bulk statement.
type RowSet struct {
	Types   []pgwire.Type
	Tuples  []pgwire.Tuple
	Store   pgwire.Store
	scratch pgwire.Tuple
	Err     error // the first value that didn't fit its type
}

// NewRowSet returns an empty set of rows whose columns have these types.
func NewRowSet(types ...pgwire.Type) *RowSet { return &RowSet{Types: types} }

// Add adds a row whose values are known to fit their types.
func (r *RowSet) Add(row ...value.Value) { r.AddBefore(nil, row...) }

// AddBefore is Add for a row that goes on with some fields which are encoded already.
func (r *RowSet) AddBefore(rest pgwire.Tuple, row ...value.Value) {
	err := r.tryAdd(row, rest)
	if err != nil && r.Err == nil {
		r.Err = err
	}
}

// TryAdd adds a row if its values fit their types.
func (r *RowSet) TryAdd(row []value.Value) error { return r.tryAdd(row, nil) }

func (r *RowSet) tryAdd(row []value.Value, rest pgwire.Tuple) (err error) {
	r.scratch, err = pgwire.Encode(r.scratch[:0], r.Types, row)
	if err == nil {
		r.Tuples = append(r.Tuples, r.Store.Keep(r.scratch, rest))
	}
	return err
}

// Full reports whether the set holds as much as one statement should take.
func (r *RowSet) Full() bool {
	return len(r.Tuples) >= budget.ChunkRows || r.Store.Bytes >= budget.Chunk
}

// Take empties the set.
func (r *RowSet) Take() []pgwire.Tuple {
	tuples := r.Tuples
	r.Tuples = r.Tuples[:0]
	r.Store = pgwire.Store{}
	return tuples
}

// Run gives the rows to a statement, if there are any, and empties the set.
func (r *RowSet) Run(tx *Tx, sql string, each func([][]byte)) error {
	tuples := r.Take()
	if r.Err != nil || len(tuples) == 0 {
		return r.Err
	}
	return tx.Bulk(sql, r.Types, tuples, each)
}

// Defer is Run for a statement without a result, which may wait for the next one.
func (r *RowSet) Defer(tx *Tx, sql string) error {
	store := r.Store
	defer store.Release()
	tuples := r.Take()
	if r.Err != nil || len(tuples) == 0 {
		return r.Err
	}
	return tx.Defer(Request{sql, pgwire.Arrays(r.Types, tuples)})
}

// Copy appends the rows to a table in the background, and empties the set.
func (r *RowSet) Copy(tx *Tx, table *statement.Relation) error {
	if len(r.Tuples) == 0 {
		return nil
	}
	store := r.Store
	tuples := r.Take()
	r.Tuples = make([]pgwire.Tuple, 0, len(tuples)) // the COPY still reads the old list
	return tx.copyInBackground(table, tuples, store.Release)
}

// DecodeFields reads fields as the columns' values. Text shares the fields.
func DecodeFields(row []value.Value, columns []statement.Column, fields [][]byte) []value.Value {
	row = row[:0]
	for i := range columns {
		row = append(row, columns[i].Type.Decode(fields[i]))
	}
	return row
}

// JoinFields encodes fields as a tuple again.
func JoinFields(dst pgwire.Tuple, fields [][]byte) pgwire.Tuple {
	for _, field := range fields {
		dst = pgwire.AppendField(dst, field)
	}
	return dst
}
