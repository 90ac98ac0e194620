package ordered

import (
	"errors"
	"math"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// Erase implements operator.Eraser for the rows that wait, whose packs are filed under the encoded
// key of their first row. A pack that loses rows keeps its position, and is filed under the empty
// key: its turn need only be no later than that of its rows.
func (o *Operator) Erase(matches func(row []value.Value) bool) (erased int64, err error) {
	if !o.hasTime() {
		return 0, nil
	}
	waiting := o.waiting
	width := 1 + len(o.Keys) + len(o.Values) // the weight comes first
	writer := o.Store.NewWriter(waiting.Table)
	scan := &operator.Scan{Table: waiting.Table, Between: true, Unbounded: true}
	scan.Add(value.Int(math.MinInt64), value.Int(math.MaxInt64))
	var failure error
	err = o.Store.Scan(scan, func(pack *operator.Row) {
		all := slices.Collect(slices.Chunk(waiting.packer.Unpack(pack.Values[packArraysAt:]), width))
		left := slices.DeleteFunc(slices.Clone(all), func(row []value.Value) bool { return matches(row[1:]) })
		if len(left) == len(all) || failure != nil {
			return
		}
		erased += int64(len(all) - len(left))
		writer.Delete(pack.ID)
		if len(left) == 0 {
			return
		}
		stored := []value.Value{pack.Values[packPositionAt], value.String("")}
		stored, failure = waiting.packer.Pack(stored, len(left), func(row, column int) value.Value { return left[row][column] })
		if failure == nil {
			writer.Insert(stored)
		}
	}, writer.Flush)
	if err != nil || failure != nil {
		return 0, errors.Join(err, failure)
	}
	return erased, writer.Flush()
}
