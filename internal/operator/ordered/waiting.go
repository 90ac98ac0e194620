package ordered

import (
	"math"
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// waitingTable holds the changes that the watermark has yet to pass. A stored row is a pack of
// them, for any keys, in the order of their turns. The packs of different commits may overlap.
type waitingTable struct {
	*operator.Table
	owner  *Operator
	packer *operator.Packer
}

// A pack's columns are its first turn, and then the arrays of the weights, the keys and the values.
const (
	packPositionAt = iota
	packKeyAt
	packArraysAt
)

func newWaitingTable(o *Operator) *waitingTable {
	weight := operator.Column{Name: "pgweir_weight", Type: value.BigIntType, Comment: "How many copies of each row are added, or if negative taken back."}
	arrays := slices.Concat([]operator.Column{operator.PackedColumn(weight)}, packedColumns(o.Keys), packedColumns(o.Values))
	return &waitingTable{owner: o, packer: operator.NewPacker(arrays), Table: &operator.Table{
		Name: "waiting", Comment: "The rows that wait for the watermark, packed into arrays",
		Columns: append([]operator.Column{
			{Name: "pgweir_first", Type: value.BigIntType, Comment: "The first row's time, in microseconds since 1970."},
			{Name: "pgweir_first_key", Type: value.BytesType, Comment: "The first row's key, encoded."},
		}, arrays...),
		Indexes: [][]int{{packPositionAt, packKeyAt}},
	}}
}

// put stores changes that are in the order of their turns.
func (t *waitingTable) put(changes []waitingChange) error {
	if len(changes) == 0 {
		return nil
	}
	o := t.owner
	writer := o.Store.NewWriter(t.Table)
	width := 1 + len(o.Keys) + len(o.Values)
	var rows, stored []value.Value
	for len(changes) > 0 {
		first := changes[0].turn()
		rows = rows[:0]
		for bytes := 0; len(changes) > 0 && bytes < pageBytes; changes = changes[1:] {
			c := &changes[0]
			rows = append(rows, value.Int(c.weight))
			rows = append(o.appendKey(rows, c.key), c.Values...)
			bytes += (1+len(o.Keys))*arrayItemBytes + len(c.key) + o.storedBytes(c.Row)
		}
		var err error
		stored = append(stored[:0], value.Int(first.position), value.String(first.key))
		stored, err = t.packer.Pack(stored, len(rows)/width, func(row, column int) value.Value { return rows[row*width+column] })
		if err != nil {
			return err
		}
		writer.Insert(stored)
		if err := flushIfFull(writer); err != nil {
			return err
		}
	}
	return writer.Flush()
}

// take moves into a buffer the first of the packs that begin before a limit, which may be nil.
// If it leaves some, it returns the first turn in those. That is after the first turn that it took.
func (t *waitingTable) take(into *buffer, limit *turn) (firstLeft *turn, err error) {
	const packsAtOnce = 200
	o := t.owner
	last := int64(math.MaxInt64)
	if limit != nil {
		last = Shift(limit.position, -1)
	}
	scan := &operator.Scan{Table: t.Table, Between: true, Limit: packsAtOnce}
	scan.Add(value.Int(math.MinInt64), value.Int(last))
	writer := o.Store.NewWriter(t.Table)
	var (
		firstTaken turn
		key        []byte
	)
	for taken := 0; firstLeft == nil; {
		found := 0
		err := o.Store.Scan(scan, func(pack *operator.Row) {
			begins := turn{pack.Values[packPositionAt].Int(), strings.Clone(pack.Values[packKeyAt].Text())}
			found++
			if taken == 0 {
				firstTaken = begins
			}
			if firstLeft == nil && taken >= packsAtOnce-1 && begins != firstTaken {
				firstLeft = &begins
			}
			if firstLeft != nil {
				return
			}
			taken++
			writer.Delete(pack.ID)
			for row := range slices.Chunk(t.packer.Unpack(pack.Values[packArraysAt:]), 1+len(o.Keys)+len(o.Values)) {
				key = o.keys.Append(key[:0], row[1:])
				into.add(key, row[1+len(o.Keys):], row[0].Int())
			}
		}, nil)
		if err != nil {
			return nil, err
		}
		if err := writer.Flush(); err != nil || found < packsAtOnce {
			return firstLeft, err
		}
	}
	return firstLeft, nil
}

func flushIfFull(writer operator.Writer) error {
	if writer.Full() {
		return writer.Flush()
	}
	return nil
}
