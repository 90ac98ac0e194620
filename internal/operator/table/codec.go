package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/sql/value"
)

// rowCodec encodes rows as bytes that are equal just when the rows are. Each value begins with
// a tag, so it can be stepped over without its type. This is part of the stored format.
type rowCodec struct {
	columns []value.Field
	// layout has an id for each column. Each page begins with the layout of its rows, since
	// an edit to the job may add, remove and reorder columns.
	layout []byte
}

const (
	tagNull = iota
	tagInt
	tagWide
	tagFloat
	tagText
	tagList
)

const idBytes = 4

func newRowCodec(columns []value.Field) *rowCodec {
	c := &rowCodec{columns: columns}
	for _, column := range columns {
		id := xxhash.Sum64String(column.Name + " " + meaning(column.Type))
		c.layout = binary.LittleEndian.AppendUint32(c.layout, uint32(id))
	}
	return c
}

// meaning is the same for the types whose values stay what they are when one replaces the other.
func meaning(t value.Type) string {
	switch {
	case t.IsInteger():
		return "integer"
	case t.IsFloat():
		return "float"
	case t.Kind == value.KindDecimal:
		return fmt.Sprint("decimal ", t.Scale)
	case t.IsNested():
		return t.String()
	default:
		return value.Type{Kind: t.Kind}.String()
	}
}

// append encodes rows that lie end to end.
func (c *rowCodec) append(dst []byte, rows []value.Value) []byte {
	for ; len(rows) > 0; rows = rows[len(c.columns):] {
		for i := range c.columns {
			dst = appendValue(dst, &c.columns[i].Type, rows[i])
		}
	}
	return dst
}

func appendValue(dst []byte, t *value.Type, v value.Value) []byte {
	switch {
	case v.IsNull():
		return append(dst, tagNull)
	case t.IsText():
		return append(binary.AppendUvarint(append(dst, tagText), uint64(len(v.Text()))), v.Text()...)
	case t.IsFloat():
		return binary.LittleEndian.AppendUint64(append(dst, tagFloat), math.Float64bits(v.Float()))
	case t.IsNested():
		dst = binary.AppendUvarint(append(dst, tagList), uint64(len(v.List())))
		for i, item := range v.List() {
			dst = appendValue(dst, &t.Fields[i%len(t.Fields)].Type, item)
		}
		return dst
	case v.IsWide():
		return binary.AppendVarint(binary.AppendVarint(append(dst, tagWide), v.Int()), v.Wide().Hi)
	default:
		return binary.AppendVarint(append(dst, tagInt), v.Int())
	}
}

// decode appends the values of the first of some rows to dst. They share the bytes and the arena.
func (c *rowCodec) decode(dst []value.Value, rows []byte, arena *value.Arena) (row []value.Value, rest []byte) {
	r := reader(rows)
	for range c.columns {
		dst = append(dst, r.value(arena))
	}
	return dst, r
}

func (r *reader) value(arena *value.Arena) value.Value {
	switch r.take(1)[0] {
	case tagInt:
		return value.Int(r.varint())
	case tagWide:
		low := r.varint()
		return value.Wide(value.Int128{Lo: uint64(low), Hi: r.varint()})
	case tagFloat:
		return value.Float(math.Float64frombits(binary.LittleEndian.Uint64(r.take(8))))
	case tagText:
		return value.Bytes(r.sized())
	case tagList:
		items := arena.Items(int(r.uvarint()))
		for i := range items {
			items[i] = r.value(arena)
		}
		return value.List(items)
	default:
		return value.Null
	}
}

// split returns the bytes of each value in some rows.
func split(rows []byte) (values [][]byte) {
	var arena value.Arena
	for r := reader(rows); len(r) > 0; {
		start := r
		r.value(&arena)
		values = append(values, start[:len(start)-len(r)])
	}
	return values
}

// convert brings rows from another layout into the codec's. A column that they lack is NULL.
func (c *rowCodec) convert(rows, layout []byte) (converted []byte) {
	oldIDs := slices.Collect(slices.Chunk(layout, idBytes))
	for row := range slices.Chunk(split(rows), len(oldIDs)) {
		for id := range slices.Chunk(c.layout, idBytes) {
			if old := slices.IndexFunc(oldIDs, func(oldID []byte) bool { return slices.Equal(oldID, id) }); old >= 0 {
				converted = append(converted, row[old]...)
			} else {
				converted = append(converted, tagNull)
			}
		}
	}
	return converted
}

// keep returns new rows with some columns taken from the first of the old.
func (c *rowCodec) keep(rows, old []byte, columns []int) (merged []byte) {
	oldValues := split(old)
	for i, encoded := range split(rows) {
		if column := i % len(c.columns); slices.Contains(columns, column) {
			encoded = oldValues[column]
		}
		merged = append(merged, encoded...)
	}
	return merged
}
