package join

import (
	"cmp"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// pages is a side's table. Rows written are what storing costs, so a stored row is a page: some
// of the side's rows from one slice, as an array for each column. New rows always start a new
// page, so a side that only appends is never read for its own sake.
//
// A page is filed in one of three ways:
//   - A shared page has the rows of several neighbouring keys, which had few each.
//   - An own page has rows of one key, under that key's address.
//   - A single page is an own page with one row, which is filed under that row's hash too. A side
//     that takes rows back uses these, so that it finds one among the millions of a key.
type pages struct {
	*operator.Table
	join   *join
	side   *side
	packer *operator.Packer
	sizer  operator.RowSizer
	// The positions of the columns before the arrays; -1 for one that the table lacks.
	sliceAt, addressAt, rowHashAt, dueAt int
	arraysAt                             int

	// shares is set if neighbours may share a page.
	shares bool
	// packsOwn is set if a key's new rows go to an own page, and not to single ones. A window's
	// rows are seldom taken back, so its own pages are broken up only when that happens.
	packsOwn bool

	writer  operator.Writer
	stored  []value.Value
	encoded []byte
}

// place is where pages are filed.
type place struct {
	slice, address int64
	rowHash        int64 // packedRows, except in a single page
}

const packedRows = 0

func comparePlaces(a, b place) int {
	return cmp.Or(cmp.Compare(a.slice, b.slice), cmp.Compare(a.address, b.address), cmp.Compare(a.rowHash, b.rowHash))
}

// The table's indexes. Only a side that waits has the second.
const (
	byPlace = iota
	byDue
)

const (
	// maxPageBytes lets two pages fit a block of Postgres.
	maxPageBytes = 3600
	// maxSharedRows is the most rows of one key that go to a shared page together.
	maxSharedRows = 16
)

func (j *join) newPages(s *side) *pages {
	p := &pages{join: j, side: s, Table: &operator.Table{
		Name: SideNames[s.number], Comment: "The rows of the join's " + SideNames[s.number] + " side, packed into arrays",
	}}
	p.shares = j.addresses.haveNeighbours() && s.TTL == 0
	p.packsOwn = !s.findsRows() || j.times != nil && j.times.Window && !s.isSet

	p.sliceAt = p.addColumnIf(j.times != nil, "slice_start", operator.TimeType, "The start of the stretch of time that the rows lie in.")
	p.addressAt = p.addColumnIf(true, "key_hash", value.BigIntType, "A number made from the rows' keys, by which they are found.")
	p.rowHashAt = p.addColumnIf(s.findsRows(), "pgweir_row_hash", value.BigIntType, "A hash of the row if the arrays hold one that is found by it, else 0.")
	p.dueAt = p.addColumnIf(s.waits, "pgweir_due", operator.TimeType, "The watermark at which one of the rows is to appear without a match.")
	p.Indexes = [][]int{slices.DeleteFunc([]int{p.sliceAt, p.addressAt, p.rowHashAt}, func(at int) bool { return at < 0 })}
	if s.waits {
		p.Indexes = append(p.Indexes, []int{p.dueAt})
	}

	p.arraysAt = len(p.Columns)
	for _, column := range j.rowColumns(s) {
		p.Columns = append(p.Columns, operator.PackedColumn(column))
	}
	p.sizer = operator.NewRowSizer(s.fields)
	p.packer = operator.NewPacker(p.Columns[p.arraysAt:])
	return p
}

// addColumnIf adds a column if the table needs it, and returns its position or -1.
func (p *pages) addColumnIf(needed bool, name string, t value.Type, comment string) int {
	if !needed {
		return -1
	}
	p.Columns = append(p.Columns, operator.Column{Name: name, Type: t, Comment: comment})
	return len(p.Columns) - 1
}

var (
	countColumn   = operator.Column{Name: "row_count", Type: value.BigIntType, Comment: "How often the row occurs."}
	matchesColumn = operator.Column{Name: "pgweir_matches", Type: value.BigIntType, Comment: "How many partners the row has."}
)

// rowColumns returns what is stored of each of a side's rows: its values, its weight and perhaps its matches.
func (j *join) rowColumns(s *side) []operator.Column {
	columns := operator.KeyColumns(s.fields)
	for i, field := range s.fields {
		columns[i].Comment = "The " + SideNames[s.number] + " row's " + field.Name + "."
		if i < len(j.Keys) {
			columns[i].Comment = "The join key " + field.Name + "."
		}
	}
	columns = append(columns, countColumn)
	if s.countsMatches {
		columns = append(columns, matchesColumn)
	}
	return columns
}

// add files new rows, which are in order of their addresses. It reorders them.
func (p *pages) add(rows []*row) error {
	j := p.join
	sameSlice := func(a, b *row) bool { return j.sliceOf(a.time) == j.sliceOf(b.time) }
	for bucket := range operator.Runs(rows, func(a, b *row) bool { return sharedAddress(a.address) == sharedAddress(b.address) }) {
		if j.times != nil {
			slices.SortStableFunc(bucket, func(a, b *row) int { return cmp.Compare(j.sliceOf(a.time), j.sliceOf(b.time)) })
		}
		for inSlice := range operator.Runs(bucket, sameSlice) {
			if err := p.addBucket(j.sliceOf(inSlice[0].time), inSlice); err != nil {
				return err
			}
		}
	}
	return nil
}

func sameAddress(a, b *row) bool { return a.address == b.address }

// addBucket files the rows that one bucket has in one slice.
func (p *pages) addBucket(slice int64, rows []*row) error {
	shared := rows[:0]
	for ofKey := range operator.Runs(rows, sameAddress) {
		if p.shares && len(ofKey) <= maxSharedRows {
			shared = append(shared, ofKey...)
		} else if err := p.addOwn(slice, ofKey, p.packsOwn); err != nil {
			return err
		}
	}
	switch {
	case len(shared) == 0:
		return nil
	case sameAddress(shared[0], shared[len(shared)-1]):
		return p.addOwn(slice, shared, p.packsOwn)
	default:
		return p.write(place{slice: slice, address: sharedAddress(shared[0].address)}, shared)
	}
}

// addOwn files rows under their keys' addresses: packed, or in single pages.
func (p *pages) addOwn(slice int64, rows []*row, packed bool) error {
	for run := range operator.Runs(rows, func(a, b *row) bool { return packed && sameAddress(a, b) }) {
		at := place{slice: slice, address: run[0].address}
		if !packed {
			at.rowHash = rowHash(p.encode(run[0].values))
		}
		if err := p.write(at, run); err != nil {
			return err
		}
	}
	return nil
}

// encode returns a row's bytes, which last until the next call.
func (p *pages) encode(values []value.Value) []byte {
	p.encoded = p.side.codec.Append(p.encoded[:0], values)
	return p.encoded
}

// write stores rows at a place, in as many pages as they need.
func (p *pages) write(at place, rows []*row) error {
	for len(rows) > 0 {
		fitting := p.fitting(rows)
		if err := p.writePage(at, rows[:fitting]); err != nil {
			return err
		}
		rows = rows[fitting:]
	}
	return nil
}

// fitting returns how many of the rows fit a page, which is at least one.
func (p *pages) fitting(rows []*row) int {
	const elementBytes = 8
	bytes := 0
	for i := range rows {
		bytes += elementBytes*(len(p.Columns)-p.arraysAt) + p.sizer.Size(rows[i].values)
		if bytes > maxPageBytes {
			return max(i, 1)
		}
	}
	return len(rows)
}

func (p *pages) writePage(at place, rows []*row) error {
	head := p.stored[:0]
	if p.sliceAt >= 0 {
		head = append(head, operator.Timestamp(at.slice))
	}
	head = append(head, value.Int(at.address))
	if p.rowHashAt >= 0 {
		head = append(head, value.Int(at.rowHash))
	}
	if p.dueAt >= 0 {
		head = append(head, operator.Timestamp(p.firstDue(rows)))
	}
	width := len(p.side.fields)
	stored, err := p.packer.Pack(head, len(rows), func(i, column int) value.Value {
		switch {
		case column < width:
			return rows[i].values[column]
		case column == width:
			return value.Int(rows[i].weight)
		default:
			return value.Int(rows[i].matches)
		}
	})
	if err != nil {
		return err
	}
	p.stored = stored
	p.queue().Insert(stored)
	p.join.countPages(p.side.number, at.slice, 1)
	if p.writer.Full() {
		return p.writer.Flush()
	}
	return nil
}

// firstDue returns when the first of some rows is to appear without a match, or windows.MaxTime.
func (p *pages) firstDue(rows []*row) int64 {
	first := windows.MaxTime
	for _, r := range rows {
		if r.matches == 0 && !p.join.isDue(p.side, r) {
			first = min(first, p.join.times.due(p.side.number, r.time))
		}
	}
	return first
}

func (p *pages) queue() operator.Writer {
	if p.writer == nil {
		p.writer = p.join.Store.NewWriter(p.Table)
	}
	return p.writer
}

// remove deletes a page that has been read.
func (p *pages) remove(page *page) {
	p.queue().Delete(page.id)
	p.join.countPages(p.side.number, page.slice, -1)
}

// rewrite replaces a page that has been read with one that has its rows as they are now.
func (p *pages) rewrite(page *page) error {
	p.remove(page)
	return p.write(page.place, page.rows)
}

// split replaces a page that has been read with own or single pages.
func (p *pages) split(page *page, packed bool) error {
	p.remove(page)
	return p.addOwn(page.slice, page.rows, packed)
}

// flush sends the queued writes, and lets go of their memory.
func (p *pages) flush() error {
	writer := p.writer
	if writer == nil {
		return nil
	}
	p.writer = nil
	return writer.Flush()
}
