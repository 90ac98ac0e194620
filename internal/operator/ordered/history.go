package ordered

import (
	"errors"
	"math"
	"sort"

	"pgweir/internal/budget"
	"pgweir/internal/sql/value"
)

// History lets a machine read again the rows that it has been given, from its Needs.From on.
// If reading fails, the machine gets rows of NULLs, and the commit fails after the Step.
type History struct {
	past  *past
	isOld bool // it shows the rows without the changes that are being applied
}

// Place is where a row stands among its key's.
type Place struct {
	Position int64
	Index    int64 // among the rows at that position
}

// Cursor points at a row of a History. A copy moves on its own.
type Cursor struct {
	history  *History
	place    Place
	rows     []Row      // from the place to the end of its segment
	segments []*segment // some that follow
	nextFrom int64      // where the segment after the rows begins
}

// Seek returns a cursor at the first row that isn't before a place. It reads nothing yet.
func (h *History) Seek(place Place) Cursor {
	return Cursor{history: h, place: place, nextFrom: place.Position}
}

var errRowMissing = errors.New("a page of the key's rows is missing from the stage's state")

// Row returns the row, which must be one that the machine has been given.
func (c *Cursor) Row() Row {
	for len(c.rows) == 0 {
		if err := c.enterNextSegment(); err != nil {
			past := c.history.past
			past.replay.fail(err)
			c.rows = []Row{{Position: Never, Values: make([]value.Value, len(past.replay.Values))}}
		}
	}
	if position := c.rows[0].Position; position != c.place.Position {
		c.place = Place{Position: position}
	}
	return c.rows[0]
}

// Next returns the row, and moves past it.
func (c *Cursor) Next() Row {
	row := c.Row()
	c.rows = c.rows[1:]
	c.place.Index++
	return row
}

// Place returns the row's place.
func (c *Cursor) Place() Place {
	c.Row()
	return c.place
}

func (c *Cursor) enterNextSegment() (err error) {
	past := c.history.past
	if len(c.segments) == 0 {
		c.segments, err = past.segmentsFrom(c.nextFrom)
		if err != nil {
			return err
		}
	}
	entered := c.segments[0]
	c.segments = c.segments[1:]
	c.nextFrom = Shift(entered.to, 1)
	rows := past.rowsOf(entered, c.history.isOld)
	first := sort.Search(len(rows), func(i int) bool { return rows[i].Position >= c.place.Position })
	if first < len(rows) && rows[first].Position == c.place.Position {
		first = min(first+int(c.place.Index), len(rows))
	}
	c.rows = rows[first:]
	if len(c.rows) == 0 && entered.to == math.MaxInt64 {
		return errRowMissing
	}
	return nil
}

// segment is all of a key's rows from one position to another.
type segment struct {
	from, to int64
	packed   *page // nil once the rows are unpacked
	rows     []Row // with the changes
	oldRows  []Row // without them; nil until they are asked for
	bytes    int
}

// past is what both machines of a replay have been given.
type past struct {
	replay *replay
	// recent has no gaps, and ends with the segment that the machines are in. All the pages before
	// it have been written, and have the changes.
	recent      []*segment
	recentBytes int
	fetched     []*segment // some of those pages, without gaps
	applied     []change   // in their order
}

// start begins the past of a key, with what has been fetched for it.
func (p *past) start(key *keyPages) {
	*p = past{replay: p.replay, applied: key.changes[:0]}
	if previous := key.previous; previous != nil {
		p.add(&segment{from: previous.first, to: previous.last, packed: previous, bytes: previous.bytes})
		if key.trail != nil {
			p.setFetched(previous.needs.From, key.trail, trailPages)
		}
	}
}

// add makes a segment the last of the recent ones, and forgets the first if they are many.
func (p *past) add(next *segment) {
	const mostBytes = budget.Working / 16 // unpacked, and twice over, they are several times as large
	for len(p.recent) > 1 && p.recentBytes > mostBytes {
		p.recentBytes -= p.recent[0].bytes
		p.recent = p.recent[1:]
	}
	p.recent = append(p.recent, next)
	p.recentBytes += next.bytes
}

// setFetched takes the result of a scan for so many pages, from a position up to the recent ones.
func (p *past) setFetched(from int64, pages []*page, limit int) {
	p.fetched = nil
	for _, found := range pages {
		p.fetched = append(p.fetched, &segment{from: from, to: found.last, packed: found})
		from = found.last + 1
	}
	if len(pages) < limit && from < p.recent[0].from {
		p.fetched = append(p.fetched, &segment{from: from, to: p.recent[0].from - 1})
	}
}

// segmentsFrom returns the segment that has a position, and some that follow it.
func (p *past) segmentsFrom(position int64) ([]*segment, error) {
	for _, list := range [][]*segment{p.recent, p.fetched} {
		i := sort.Search(len(list), func(i int) bool { return list[i].to >= position })
		if i < len(list) && list[i].from <= position {
			return list[i:], nil
		}
	}
	r := p.replay
	if r.err != nil || position > p.recent[0].from {
		return nil, errRowMissing
	}
	if err := r.writer.Flush(); err != nil {
		return nil, err
	}
	pages, err := r.pages.readPages(r.key.key, position, p.recent[0].from-1, pagesAtOnce)
	p.setFetched(position, pages, pagesAtOnce)
	return p.fetched, err
}

func (p *past) rowsOf(s *segment, isOld bool) []Row {
	if s.packed != nil {
		s.rows = p.replay.pages.rows(s.packed)
		s.packed = nil
	}
	if !isOld {
		return s.rows
	}
	if s.oldRows == nil {
		changes := p.applied[:changesUpTo(p.applied, s.to)]
		first := sort.Search(len(changes), func(i int) bool { return changes[i].Position >= s.from })
		s.oldRows = p.replay.sorter.merge(s.rows, changes[first:], -1)
	}
	return s.oldRows
}
