package join

import (
	"math"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// page is a page that has been read. Its rows are in order of their addresses.
type page struct {
	place
	id   operator.RowID
	rows []*row

	unpacked []row         // what rows points into
	values   []value.Value // what those point into
}

// isShared reports whether the page is one that neighbours share.
func (p *page) isShared() bool { return p.address == sharedAddress(p.address) }

// read calls visit for each page of a scan, and then flushes the table's writes. Visit may use the
// Store and pause the output. The page lasts for the call.
func (p *pages) read(scan *operator.Scan, visit func(*page) error) error {
	var (
		ids     []operator.RowID
		columns []value.Value // of the pages that wait for a pause, end to end
		arrays  pgwire.Store
		current page
	)
	hold := func(stored *operator.Row) {
		ids = append(ids, stored.ID)
		columns = append(columns, stored.Values[:p.arraysAt]...)
		for _, array := range stored.Values[p.arraysAt:] {
			columns = append(columns, value.Bytes(arrays.Keep(array.Shared())))
		}
	}
	visitHeld := func() error {
		for i, id := range ids {
			p.unpack(&current, id, columns[i*len(p.Columns):][:len(p.Columns)])
			if err := visit(&current); err != nil {
				return err
			}
		}
		ids = ids[:0]
		columns = columns[:0]
		arrays.Reset()
		return p.flush()
	}
	defer arrays.Release()
	scan.Unbounded = true
	if err := p.join.Store.Scan(scan, hold, visitHeld); err != nil {
		return err
	}
	return visitHeld()
}

func (p *pages) unpack(into *page, id operator.RowID, stored []value.Value) {
	into.id = id
	into.place = place{slice: windows.MinTime, address: stored[p.addressAt].Int()}
	if p.sliceAt >= 0 {
		into.slice = operator.Millis(stored[p.sliceAt])
	}
	if p.rowHashAt >= 0 {
		into.rowHash = stored[p.rowHashAt].Int()
	}
	into.unpacked = into.unpacked[:0]
	width := len(p.side.fields)
	into.values = p.packer.UnpackInPlace(into.values, stored[p.arraysAt:])
	for values := range slices.Chunk(into.values, len(p.Columns)-p.arraysAt) {
		r := row{values: values[:width], weight: values[width].Int(), address: into.address, time: p.join.timeOf(p.side, values)}
		if p.side.countsMatches {
			r.matches = values[width+1].Int()
		}
		if into.isShared() {
			r.address = p.join.addresses.of(values)
		}
		into.unpacked = append(into.unpacked, r)
	}
	into.rows = into.rows[:0]
	for i := range into.unpacked {
		into.rows = append(into.rows, &into.unpacked[i])
	}
}

// withShared adds the places of the shared pages that may hold the same keys as some places. It
// returns them all in order, once each.
func (p *pages) withShared(places []place) []place {
	if p.shares {
		for _, own := range places {
			if shared := (place{slice: own.slice, address: sharedAddress(own.address)}); shared != places[len(places)-1] {
				places = append(places, shared)
			}
		}
	}
	slices.SortFunc(places, comparePlaces)
	return slices.Compact(places)
}

// newRangeScan returns a scan for addRange.
func (p *pages) newRangeScan() *operator.Scan {
	return &operator.Scan{Table: p.Table, Index: byPlace, Equal: p.addressAt, Between: true}
}

// addRange asks for the pages of a slice from one address to another.
func (p *pages) addRange(scan *operator.Scan, slice, first, last int64) {
	if p.sliceAt >= 0 {
		scan.Add(operator.Timestamp(slice))
	}
	scan.Add(value.Int(first), value.Int(last))
}

// scanKeys returns a scan that finds all the rows with the keys of some places, and perhaps others.
func (p *pages) scanKeys(places []place) (*operator.Scan, error) {
	index := p.join.index
	if err := index.load(places); err != nil {
		return nil, err
	}
	scan := p.newRangeScan()
	for inSlice := range operator.Runs(p.withShared(places), func(a, b place) bool { return a.slice == b.slice }) {
		slice, ranges := inSlice[0].slice, addressRanges(inSlice)
		stored := index.pages(p.side.number, slice)
		switch {
		case stored == 0:
			continue
		case stored*rangesPerPage <= int64(len(ranges)):
			ranges = []addressRange{{math.MinInt64, math.MaxInt64}}
		}
		for _, r := range ranges {
			p.addRange(scan, slice, r.first, r.last)
		}
	}
	return scan, nil
}

// rangesPerPage is about how many ranges Postgres searches in the time that reading a page takes.
// A slice with few pages is read whole.
const rangesPerPage = 2

type addressRange struct{ first, last int64 }

// addressRanges joins the addresses of some places that follow one another.
func addressRanges(places []place) (ranges []addressRange) {
	for _, at := range places {
		if last := len(ranges) - 1; last >= 0 && ranges[last].last+1 == at.address {
			ranges[last].last = at.address
		} else {
			ranges = append(ranges, addressRange{at.address, at.address})
		}
	}
	return ranges
}

// scanPlaces returns a scan that finds just the pages at some places, and the shared ones beside them.
func (p *pages) scanPlaces(places []place) (*operator.Scan, error) {
	index := p.join.index
	if err := index.load(places); err != nil {
		return nil, err
	}
	scan := &operator.Scan{Table: p.Table, Index: byPlace, Equal: len(p.Indexes[byPlace])}
	for _, at := range p.withShared(places) {
		if index.pages(p.side.number, at.slice) == 0 {
			continue
		}
		if p.sliceAt >= 0 {
			scan.Add(operator.Timestamp(at.slice))
		}
		scan.Add(value.Int(at.address), value.Int(at.rowHash))
	}
	return scan, nil
}

// crowding notices a bucket whose shared pages have become too many to read for the sake of one key.
// The reader then splits them, so each row is moved at most once, and later reads stay short.
type crowding struct {
	at    place
	pages int
}

// isCrowded is given each page of a scan that has a row which the reader didn't want.
func (c *crowding) isCrowded(p *page) bool {
	const maxSharedPages = 16
	if !p.isShared() {
		return false
	}
	if p.place != c.at {
		*c = crowding{at: p.place}
	}
	c.pages++
	return c.pages > maxSharedPages
}
