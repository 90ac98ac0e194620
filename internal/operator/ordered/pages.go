package ordered

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// pageTable holds each key's rows in their order. All of a key's rows at one position are in one page.
type pageTable struct {
	*operator.Table
	owner      *Operator
	packer     *operator.Packer
	checkpoint []value.Field
	stored     []value.Value // the page that is being written
}

// A page's columns are these, then the key's values, the arrays of the rows, and the checkpoint.
const (
	pageKeyAt = iota
	pageFirstAt
	pageLastAt
	pageNeedsFromAt
	pageNeedsUntilAt
	pageReviewAt
	pageKeyValuesAt
)

// The indexes of pages. A stage without time has only the first.
const (
	byKey = iota
	byReview
)

const (
	// pageBytes is the size at which a page ends. One that is half as large again still fits a
	// page of Postgres'.
	pageBytes = 5000
	// arrayItemBytes is about what a value takes in an array, besides its text.
	arrayItemBytes = 10
)

func newPageTable(o *Operator) *pageTable {
	position := func(name, comment string) operator.Column {
		return operator.Column{Name: name, Type: value.BigIntType, Comment: comment}
	}
	arrays := packedColumns(o.Values)
	t := &pageTable{owner: o, packer: operator.NewPacker(arrays), Table: &operator.Table{
		Name: "pages", Comment: "Each key's rows in their order, packed into arrays, with what they add up to",
		Columns: slices.Concat([]operator.Column{
			{Name: "pgweir_key", Type: value.BytesType, Comment: "The key, encoded."},
			position("pgweir_first", "The first row's position in the order. That of a time is its microseconds since 1970."),
			position("pgweir_last", "The last row's position."),
			position("pgweir_needs_from", "The position of the first row that the rows after this page may need."),
			position("pgweir_needs_until", "The last position at which a row depends on this page."),
			{Name: "pgweir_review", Type: value.TimestampType(6), Comment: "When retention passes this time, it looks for pages of the key to delete."},
		}, operator.KeyColumns(o.Keys), arrays, o.program.Checkpoint),
		Indexes: [][]int{byKey: {pageKeyAt, pageLastAt}, byReview: {pageReviewAt}},
	}}
	if !o.hasTime() {
		t.Indexes = t.Indexes[:byReview]
	}
	for _, column := range o.program.Checkpoint {
		t.checkpoint = append(t.checkpoint, value.Field{Name: column.Name, Type: column.Type})
	}
	return t
}

// packedColumns returns the arrays that store some fields of many rows.
func packedColumns(fields []value.Field) []operator.Column {
	columns := operator.KeyColumns(fields)
	for i, column := range columns {
		column.Comment = "The rows' " + fields[i].Name + "."
		columns[i] = operator.PackedColumn(column)
	}
	return columns
}

// appendKey appends the values of an encoded key.
func (o *Operator) appendKey(dst []value.Value, key string) []value.Value {
	start := len(dst)
	dst = append(dst, make([]value.Value, len(o.Keys))...)
	o.keys.Decode([]byte(key), dst[start:])
	return dst
}

// storedBytes is about what a row adds to a page.
func (o *Operator) storedBytes(row Row) int { return sizeOf(o.Values, row.Values) }

func sizeOf(fields []value.Field, values []value.Value) int {
	size := arrayItemBytes * len(fields)
	for i := range fields {
		size += value.Size(fields[i].Type, values[i])
	}
	return size
}

// page is a stored page that has been read.
type page struct {
	id          operator.RowID
	first, last int64
	needs       Needs
	checkpoint  []value.Value
	arrays      []value.Value
	bytes       int
}

// read copies a page out of a scan.
func (t *pageTable) read(row *operator.Row) *page {
	const overhead = 200
	o := t.owner
	p := &page{
		id: row.ID, first: row.Values[pageFirstAt].Int(), last: row.Values[pageLastAt].Int(),
		needs: Needs{From: row.Values[pageNeedsFromAt].Int(), Until: row.Values[pageNeedsUntilAt].Int()}, bytes: overhead,
	}
	arraysAt := pageKeyValuesAt + len(o.Keys)
	kept := make([]value.Value, len(row.Values)-arraysAt)
	for i, column := range t.Columns[arraysAt:] {
		kept[i] = value.Clone(column.Type, row.Values[arraysAt+i])
		p.bytes += arrayItemBytes + value.Size(column.Type, kept[i])
	}
	p.arrays = kept[:len(o.Values)]
	p.checkpoint = kept[len(o.Values):]
	return p
}

// rows unpacks a page.
func (t *pageTable) rows(p *page) []Row {
	values := t.packer.Unpack(p.arrays)
	rows := make([]Row, 0, len(values)/len(p.arrays))
	for row := range slices.Chunk(values, len(p.arrays)) {
		rows = append(rows, t.owner.sorter.newRow(row))
	}
	return rows
}

// newPage is a page that is to be written.
type newPage struct {
	key        string
	keyValues  []value.Value
	rows       []Row
	needs      Needs
	review     value.Value
	checkpoint []value.Value
}

func (t *pageTable) write(writer operator.Writer, p *newPage) (err error) {
	t.stored = append(t.stored[:0], value.String(p.key), value.Int(p.rows[0].Position), value.Int(p.rows[len(p.rows)-1].Position),
		value.Int(p.needs.From), value.Int(p.needs.Until), p.review)
	t.stored = append(t.stored, p.keyValues...)
	t.stored, err = t.packer.Pack(t.stored, len(p.rows), func(row, column int) value.Value { return p.rows[row].Values[column] })
	if err != nil {
		return err
	}
	t.stored = append(t.stored, p.checkpoint...)
	writer.Insert(t.stored)
	return flushIfFull(writer)
}

// pageScan asks for the pages of some keys whose last position is in a range.
type pageScan struct {
	operator.Scan
	table  *pageTable
	owners []int // for each range, the number that its pages are delivered under
}

// first returns a scan for the first so many pages of each range.
func (t *pageTable) first(limit int) *pageScan {
	return &pageScan{table: t, Scan: operator.Scan{Table: t.Table, Index: byKey, Equal: 1, Between: true, Limit: limit}}
}

// last returns a scan for the last page of each range.
func (t *pageTable) last() *pageScan {
	scan := t.first(1)
	scan.Descending = true
	return scan
}

func (s *pageScan) add(owner int, key string, from, to int64) {
	s.Add(value.String(key), value.Int(from), value.Int(to))
	s.owners = append(s.owners, owner)
}

func (s *pageScan) run(each func(owner int, p *page)) error {
	return s.table.owner.Store.Scan(&s.Scan, func(row *operator.Row) { each(s.owners[row.Range], s.table.read(row)) }, nil)
}

// readPages returns the first so many of a key's pages whose last position is in a range.
func (t *pageTable) readPages(key string, from, to int64, limit int) (pages []*page, err error) {
	scan := t.first(limit)
	scan.add(0, key, from, to)
	err = scan.run(func(_ int, p *page) { pages = append(pages, p) })
	return pages, err
}
