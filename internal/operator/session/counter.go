package session

import (
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

func newCounterTable() *operator.Table {
	return &operator.Table{
		Name: "counter", Comment: "The last number that a session was given", Indexes: [][]int{{0}}, Mutable: 1,
		Columns: []operator.Column{
			{Name: "pgweir_row", Type: value.BigIntType, Comment: "Always 0: the table has one row."},
			numberColumn,
		},
	}
}

// giveNumbers gives some sessions numbers that no other has had.
func (o *numbered) giveNumbers(sessions []*numberedSession) error {
	if len(sessions) == 0 {
		return nil
	}
	var (
		last   int64
		id     operator.RowID
		exists bool
	)
	scan := &operator.Scan{Table: o.counter, Equal: 1}
	scan.Add(value.Int(0))
	err := o.env.Store.Scan(scan, func(row *operator.Row) {
		exists = true
		id = row.ID
		last = row.Values[1].Int()
	}, nil)
	if err != nil {
		return err
	}
	for _, s := range sessions {
		last++
		s.number = last
	}
	writer := o.env.Store.NewWriter(o.counter)
	if exists {
		writer.Update(id, []value.Value{value.Int(last)})
	} else {
		writer.Insert([]value.Value{value.Int(0), value.Int(last)})
	}
	return writer.Flush()
}
