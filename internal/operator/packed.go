package operator

import (
	"slices"

	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
)

// PackedColumn returns a column that holds one value of each of many rows, as a Postgres array
// of the values' type. A Packer makes and reads its contents. It can't be indexed or Mutable.
func PackedColumn(plain Column) Column {
	return Column{Name: plain.Name, Type: value.BytesType, Comment: plain.Comment, Element: &plain.Type}
}

// Packer converts between rows and the PackedColumns that store them, one for each of their values.
type Packer struct {
	types  []pgwire.Type
	arrays []byte
}

// NewPacker returns the packer of some PackedColumns.
func NewPacker(columns []Column) *Packer {
	p := &Packer{}
	for _, column := range columns {
		p.types = append(p.types, pgwire.ForState(*column.Element))
	}
	return p
}

// Pack appends the columns' contents to dst, given each row's value in each. They last until
// the next call. It fails on a value that Postgres can't hold, which an Intake never lets in.
func (p *Packer) Pack(dst []value.Value, rows int, valueAt func(row, column int) value.Value) (_ []value.Value, err error) {
	p.arrays = p.arrays[:0]
	for column := range p.types {
		t, start := &p.types[column], len(p.arrays)
		p.arrays = t.AppendArrayHeader(p.arrays, rows)
		for row := range rows {
			p.arrays, err = t.Append(p.arrays, valueAt(row, column))
			if err != nil {
				return nil, err
			}
		}
		dst = append(dst, value.Bytes(p.arrays[start:]))
	}
	return dst, nil
}

// Unpack returns the rows of the columns' contents, end to end. They share no memory with those.
func (p *Packer) Unpack(columns []value.Value) []value.Value {
	var rows []value.Value
	for column := range p.types {
		array := columns[column].Shared()
		if p.types[column].Value.Borrows() {
			array = slices.Clone(array)
		}
		rows = p.unpackColumn(rows, column, array)
	}
	return rows
}

// UnpackInPlace is Unpack for rows that needn't outlast the contents. It overwrites some earlier rows.
func (p *Packer) UnpackInPlace(rows, columns []value.Value) []value.Value {
	for column := range p.types {
		rows = p.unpackColumn(rows, column, columns[column].Shared())
	}
	return rows
}

// unpackColumn gives each row its value from an array. The first column says how many rows there are.
func (p *Packer) unpackColumn(rows []value.Value, column int, array []byte) []value.Value {
	width := len(p.types)
	if column == 0 {
		rows = append(rows[:0], make([]value.Value, width*pgwire.ArrayLength(array))...)
	}
	for row, v := range p.types[column].Elements(array) {
		rows[row*width+column] = v
	}
	return rows
}

// RowSizer measures rows that begin with some fields.
type RowSizer struct {
	fields    []value.Field
	borrowing []int // the positions of those with text or items
}

// NewRowSizer returns the sizer of some fields.
func NewRowSizer(fields []value.Field) RowSizer {
	s := RowSizer{fields: fields}
	for i, field := range fields {
		if field.Type.Borrows() {
			s.borrowing = append(s.borrowing, i)
		}
	}
	return s
}

// Size is the sum of value.Size over a row's fields.
func (s *RowSizer) Size(row []value.Value) (bytes int) {
	for _, i := range s.borrowing {
		bytes += value.Size(s.fields[i].Type, row[i])
	}
	return bytes
}
