package keep

import (
	"cmp"
	"math"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// pages is the table that most of a window's rows are in. They come together and are seldom
// withdrawn, so a stored row packs many: those of one window and time, in the order of their hashes.
//
// A page is filed under a hash that none of its own exceeds, and that all of the next page's do. So
// the first page from a hash on is the only one that can have it. Rows that come too late for that
// order, or are too few, are stored singly.
type pages struct {
	*operator.Table
	fields []value.Field // the keys and values
	packer *operator.Packer
	sizer  operator.RowSizer
	stored []value.Value
}

// A page has a single row's columns up to its time, then the array of the hashes, and then those of the fields.
const (
	fieldsAt = timeAt + 1 // in a single row
	arraysAt = timeAt + 1 // in a page
)

const (
	// maxPageBytes lets two pages fit a block of Postgres.
	maxPageBytes = 3800
	minPageRows  = 4
	// minWindowRows is how many rows a window must bring to be worth the search for its last page.
	minWindowRows = 16
)

func newPages(single *operator.Table, fields []value.Field) *pages {
	columns := slices.Clone(single.Columns[:fieldsAt])
	columns[hashAt].Comment = "None of the hashes is above this, and all of the window's next page are."
	hashes := operator.Column{Name: "pgweir_hashes", Type: value.BigIntType, Comment: "The key_hash of the group that each row was made from."}
	for _, column := range slices.Concat([]operator.Column{hashes}, single.Columns[fieldsAt:]) {
		columns = append(columns, operator.PackedColumn(column))
	}
	indexes := slices.Clone(single.Indexes)
	indexes[byOrigin] = pageOrder
	return &pages{fields: fields, sizer: operator.NewRowSizer(fields), packer: operator.NewPacker(columns[arraysAt:]), Table: &operator.Table{
		Name: "pages", Comment: "Further rows that earlier stages have published, packed into arrays", Columns: columns, Indexes: indexes,
	}}
}

var pageOrder = []int{stageAt, endAt, startAt, hashAt}

func (o originID) compare(other originID) int {
	return cmp.Or(cmp.Compare(o.stage, other.stage), cmp.Compare(o.End, other.End), cmp.Compare(o.Start, other.Start), cmp.Compare(o.hash, other.hash))
}

func (o originID) sameWindow(other originID) bool {
	return o.stage == other.stage && o.Span == other.Span
}

// mayBePacked is false for a group of all time, which is withdrawn whenever it changes.
func (o originID) mayBePacked() bool { return o.End != windows.MaxTime }

// newScan returns a scan for the first page of each range that addRange adds.
func (p *pages) newScan() *operator.Scan {
	return &operator.Scan{Table: p.Table, Index: byOrigin, Equal: len(pageOrder) - 1, Between: true, Limit: 1}
}

// addRange asks for the pages of an origin's window that are filed under some hashes.
func addRange(scan *operator.Scan, in originID, first, last int64) {
	scan.Add(value.Int(int64(in.stage)), operator.Timestamp(in.End), operator.Timestamp(in.Start), value.Int(first), value.Int(last))
}

// scanOrigins returns a scan that finds, once each, the pages that may have rows of some origins.
func (p *pages) scanOrigins(origins []originID) *operator.Scan {
	origins = slices.DeleteFunc(slices.Clone(origins), func(o originID) bool { return !o.mayBePacked() })
	slices.SortFunc(origins, originID.compare)
	scan := p.newScan()
	for i, origin := range origins {
		// A page that is filed under the next origin's hash, or a later one, is left to that origin.
		last := int64(math.MaxInt64)
		if i+1 < len(origins) && origins[i+1].sameWindow(origin) {
			last = origins[i+1].hash - 1
		}
		addRange(scan, origin, origin.hash, last)
	}
	return scan
}

// unpack returns a page's rows as single ones. They last as long as the page does.
func (p *pages) unpack(page []value.Value) (rows [][]value.Value) {
	for packed := range slices.Chunk(p.packer.UnpackInPlace(nil, page[arraysAt:]), 1+len(p.fields)) {
		row := slices.Concat(page[:arraysAt], packed[1:])
		row[hashAt] = packed[0]
		rows = append(rows, row)
	}
	return rows
}

// clone copies a page out of a scan.
func (p *pages) clone(page []value.Value) []value.Value {
	copied := make([]value.Value, len(page))
	for i := range page {
		copied[i] = value.Clone(p.Columns[i].Type, page[i])
	}
	return copied
}

// pack returns the page of some single rows. It lasts until the next call.
func (p *pages) pack(rows [][]value.Value) (_ []value.Value, err error) {
	p.stored = append(p.stored[:0], rows[len(rows)-1][:arraysAt]...)
	p.stored, err = p.packer.Pack(p.stored, len(rows), func(row, column int) value.Value {
		if column == 0 {
			return rows[row][hashAt]
		}
		return rows[row][fieldsAt+column-1]
	})
	return p.stored, err
}

// fitting returns how many of the first of a window's sorted rows can share a page. An origin's
// rows are never divided.
func (p *pages) fitting(rows [][]value.Value) (count int) {
	const arrayBytes, elementBytes = 24, 8
	columns := 1 + len(p.fields)
	bytes := arrayBytes * columns
	for i, row := range rows {
		bytes += elementBytes*columns + p.sizer.Size(row[fieldsAt:])
		if bytes > maxPageBytes || row[timeAt].Int() != rows[0][timeAt].Int() {
			break
		}
		if i+1 == len(rows) || !sameHash(row, rows[i+1]) {
			count = i + 1
		}
	}
	return count
}

func sameHash(a, b []value.Value) bool { return a[hashAt].Int() == b[hashAt].Int() }
