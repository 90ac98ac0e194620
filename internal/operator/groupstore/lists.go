package groupstore

import (
	"errors"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// list is the stored members of one group, as they are read.
type list struct {
	set     *holisticSet
	row     *waitingRow
	members []listMember
	size    int64
	// places has the number of each member by its key, if the call folds equal members.
	places map[string]int
	key    []byte
}

type listMember struct {
	stored []value.Value
	count  int64
}

// completeLists sets the call's result in some rows, whose totals for it have some number.
func (s *holisticSet) completeLists(rows []*waitingRow, number int) error {
	var short, scanned []*list // scanned has a list for each range
	scan := s.newRangeScan()
	for _, row := range rows {
		l := &list{set: s, row: row}
		if s.call.Folds() {
			l.places = map[string]int{}
		}
		switch size := row.totals[number].size; {
		case size == 0:
			l.finish()
		case s.call.Folds() && size > budget.Chunk/8:
			if err := l.readFolded(); err != nil && !errors.Is(err, aggregate.ErrLongList) {
				return err
			}
			l.finish()
		case size > aggregate.MaxListBytes:
			row.setResult(s.call, value.Null, aggregate.ErrLongList)
		default:
			short = append(short, l)
			for _, scope := range row.scopes {
				s.askRange(scan, scope, row.group, row.group, endOfGroup(row.group))
				scanned = append(scanned, l)
			}
		}
	}
	if err := s.Scan(scan, func(entry *Entry) { scanned[entry.Range].take(entry) }, nil); err != nil {
		return err
	}
	for _, l := range short {
		l.finish()
	}
	return nil
}

// take adds a stored row to the list, and reports whether it counts in the list's window.
func (l *list) take(entry *Entry) bool {
	count := l.set.countIn(entry, l.row.end)
	if count == 0 || l.checkSize() != nil {
		return false
	}
	stored := l.set.storedMember(entry)
	if l.places != nil {
		l.key = l.set.callCodec.Append(l.key[:0], stored)
		if place, known := l.places[string(l.key)]; known {
			earlier := &l.members[place]
			earlier.count += count
			if l.set.compareRows(stored, earlier.stored) < 0 {
				earlier.stored = l.set.cloneMember(stored)
			}
			return true
		}
		l.places[string(l.key)] = len(l.members)
	}
	l.members = append(l.members, listMember{l.set.cloneMember(stored), count})
	l.size += l.set.call.MemberSize(stored)
	return true
}

func (l *list) checkSize() error {
	if l.size > aggregate.MaxListBytes {
		return aggregate.ErrLongList
	}
	return nil
}

// readFolded reads a group that may have any number of rows, and stops if its different members
// are too many.
func (l *list) readFolded() error {
	rest := l.set.newRangeScan()
	rest.Unbounded = true
	group := l.row.group
	for _, scope := range l.row.scopes {
		from, done := group, false
		if l.set.call.Distinct && l.set.orderParts > 0 {
			var err error
			from, done, err = l.readFirstOccurrences(scope)
			if err != nil {
				return err
			}
		}
		if !done {
			l.set.askRange(rest, scope, group, from, endOfGroup(group))
		}
	}
	return l.set.Scan(rest, func(entry *Entry) { l.take(entry) }, l.checkSize)
}

// readFirstOccurrences reads a scope in pages, and after each steps over the later occurrences
// of its last value. Where it can't, it returns the sort key from which all rows must be read.
func (l *list) readFirstOccurrences(scope int64) (from []byte, done bool, err error) {
	const pageRows = 128
	group := l.row.group
	for from = group; ; {
		page := l.set.newRangeScan()
		page.Limit = pageRows
		l.set.askRange(page, scope, group, from, endOfGroup(group))
		var (
			rows int
			next []byte
		)
		err := l.set.Scan(page, func(entry *Entry) {
			rows++
			if l.take(entry) && rows == pageRows {
				next = l.set.order.keyAfterFirstValue(group, l.set.storedMember(entry))
			}
		}, nil)
		if err == nil {
			err = l.checkSize()
		}
		if err != nil || next == nil {
			return from, rows < pageRows, err
		}
		from = next
	}
}

// finish sets the row's result, and lets go of the members.
func (l *list) finish() {
	call := l.set.call
	slices.SortFunc(l.members, func(a, b listMember) int { return l.set.compareRows(a.stored, b.stored) })
	gatherer := call.NewGatherer()
	for _, member := range l.members {
		gatherer.AddMember(member.stored, member.count)
	}
	*l = list{row: l.row}
	result, err := gatherer.Result()
	l.row.setResult(call, result, err)
}

func (s *holisticSet) cloneMember(stored []value.Value) []value.Value {
	kept := make([]value.Value, len(s.call.Members)+s.orderParts)
	for i := range kept {
		kept[i] = value.Clone(s.members[i].Type, stored[i])
	}
	return kept
}

// compareRows orders stored members as their rows are ordered: by time, and then by value.
func (s *holisticSet) compareRows(a, b []value.Value) int {
	width := len(s.call.Members)
	for i := width; i < width+s.orderParts; i++ {
		if order := value.Compare(value.BigIntType, a[i], b[i]); order != 0 {
			return order
		}
	}
	for i, field := range s.call.Members {
		if order := value.CompareExact(field.Type, a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}
