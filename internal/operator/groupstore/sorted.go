package groupstore

import (
	"bytes"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/ranking"
	"pgweir/internal/sql/value"
)

// Sorted is a table of multisets whose members are kept in order, so that a group's first
// few can be read without the rest. It serves Top-N, and MIN and MAX over changes.
type Sorted struct {
	*Table
	function ranking.Function
	orderBy  []OrderBy
}

// SortedSpec describes a Sorted.
type SortedSpec struct {
	Name, Comment string
	Scope         operator.Column
	Keys, Members []value.Field
	Order         []OrderBy        // over Members
	Function      ranking.Function // how Leaders numbers the members
	FoldsZeros    bool             // see operator.Shape
}

var orderColumn = operator.Column{
	Name: "pgweir_order", Type: value.BytesType, Comment: "The group key, then bytes that sort as the row does.",
}

// NewSorted returns a table of sorted multisets. Fold changes into its deltas with AddMember.
func NewSorted(store operator.Store, spec SortedSpec) *Sorted {
	count := PartialColumns(CountOnly)
	count[0].Comment = "How often the row occurs."
	table := newTable(store, TableSpec{
		Name: spec.Name, Comment: spec.Comment, Keys: spec.Keys, Layout: CountOnly, Partials: count,
		Members: operator.ValueColumns(spec.Members, "The row's %s."), ExactMembers: !spec.FoldsZeros,
	}, []operator.Column{spec.Scope, operator.HashColumn, orderColumn})
	table.Indexes = [][]int{{scopeAt, hashAt, placeAt}}
	table.order = newSortOrder(spec.Order, spec.Members)
	return &Sorted{Table: table, function: spec.Function, orderBy: spec.Order}
}

// AppendMember appends a member's values to its group's key, which makes an entry's key.
func (t *Table) AppendMember(group []byte, member []value.Value) []byte {
	return t.entryCodec[len(t.groupCodec):].Append(group, member)
}

// Leader is one of the first members of a group. It lasts for the call that delivers it.
type Leader struct {
	Request int // the number of the request or the scope that found it
	Hash    int64
	Group   []byte
	Member  []value.Value
	Place   int64 // from 1
	Count   int64 // how many of its copies are within the limit; see ranking.Places
}

// LeaderRequest names some groups of a scope.
type LeaderRequest struct {
	Scope, Hash int64
	Group       []byte // nil for all with the hash
}

// Leaders calls each for the members in the first limit places of some groups. A group's
// members come in order, but other requests' may come between. each and pause are as for
// Store.Scan.
func (s *Sorted) Leaders(requests []LeaderRequest, limit int64, each func(*Leader), pause func() error) error {
	pageRows := int(min(limit, budget.ChunkRows))
	if s.function != ranking.RowNumber {
		const roomForPeers = 64
		pageRows = min(pageRows+roomForPeers, budget.ChunkRows)
	}
	for first := 0; first < len(requests); first += budget.ChunkRows / pageRows {
		var cursors []*leaderCursor
		for i := first; i < min(len(requests), first+budget.ChunkRows/pageRows); i++ {
			cursors = append(cursors, s.newCursor(i, requests[i], limit, each))
		}
		for len(cursors) > 0 {
			if err := s.readPages(cursors, pageRows, pause); err != nil {
				return err
			}
			cursors = slices.DeleteFunc(cursors, func(c *leaderCursor) bool { return c.done })
		}
	}
	return nil
}

// AllLeaders is Leaders for every group of some scopes. It reads all their members.
func (s *Sorted) AllLeaders(scopes []int64, limit int64, each func(*Leader), pause func() error) error {
	scan := s.NewScan()
	scan.Unbounded = true
	for _, scope := range scopes {
		low, high := HashRange(0, 1)
		s.AddGroups(scan, scope, low, high)
	}
	counter := &placeCounter{Sorted: s, limit: limit, each: each}
	err := s.Scan(scan, func(entry *Entry) { counter.take(entry.Range, entry) }, pause)
	counter.settleTies()
	return err
}

// placeCounter numbers the members of groups, which it is given in the order of the index.
type placeCounter struct {
	*Sorted
	limit  int64
	each   func(*Leader)
	leader Leader // of the group in hand
	places ranking.Counter
	last   []value.Value // what ORDER BY names of the last member, where peers share a place

	// Members that share a sort key which was cut short wait here, to be sorted by value.
	tiedKey []byte
	tied    []tiedMember
}

type tiedMember struct {
	values []value.Value
	count  int64
}

func (c *placeCounter) groupIsFull() bool { return c.leader.Place > 0 && c.places.Full() }

func (c *placeCounter) take(request int, entry *Entry) {
	group, _ := c.SplitKey(entry.Key)
	sortKey := entry.Values[placeAt].Text()
	if request != c.leader.Request || sortKey != string(c.tiedKey) {
		c.settleTies()
	}
	if c.leader.Place == 0 || request != c.leader.Request || !bytes.Equal(group, c.leader.Group) {
		c.leader = Leader{Request: request, Hash: entry.Hash, Group: append(c.leader.Group[:0], group...), Place: 1}
		c.places = ranking.Counter{Function: c.function, Limit: c.limit}
	}
	member := entry.Values[c.keysAt+len(c.groupCodec) : c.keysAt+len(c.entryCodec)]
	if len(sortKey) < len(group)+maxOrderBytes || c.groupIsFull() {
		c.give(member, entry.Count())
		return
	}
	c.tiedKey = append(c.tiedKey[:0], sortKey...)
	at, _ := slices.BinarySearchFunc(c.tied, member, func(t tiedMember, m []value.Value) int { return c.order.compare(t.values, m) })
	places := len(c.tied) + 1 // any number of peers may share a place
	if c.function == ranking.RowNumber {
		places = int(c.limit - c.places.Next() + 1)
	}
	if at < places {
		kept := make([]value.Value, len(member))
		for i, v := range member {
			kept[i] = value.Clone(c.order.types[i], v)
		}
		c.tied = slices.Insert(c.tied[:min(len(c.tied), places)], at, tiedMember{kept, entry.Count()})
	}
}

func (c *placeCounter) settleTies() {
	for _, member := range c.tied {
		c.give(member.values, member.count)
	}
	c.tied = nil
	c.tiedKey = c.tiedKey[:0]
}

func (c *placeCounter) give(member []value.Value, count int64) {
	if c.function != ranking.RowNumber && !c.groupIsFull() && !c.isPeerOfLast(member) {
		c.places.NextPeers()
		c.last = c.last[:0]
		for _, item := range c.orderBy {
			c.last = append(c.last, value.Clone(c.order.types[item.Value], member[item.Value]))
		}
	}
	if places := c.places.Take(count); places.Copies > 0 {
		c.leader.Member = member
		c.leader.Place = places.First
		c.leader.Count = places.Copies
		c.each(&c.leader)
	}
}

func (c *placeCounter) isPeerOfLast(member []value.Value) bool {
	for i, item := range c.orderBy {
		if c.last == nil || value.Compare(c.order.types[item.Value], c.last[i], member[item.Value]) != 0 {
			return false
		}
	}
	return true
}

// leaderCursor is how far one request has been read.
type leaderCursor struct {
	placeCounter
	number   int
	request  LeaderRequest
	from, to []byte // the sort keys that are still to be read
	done     bool

	pageRows int    // how many rows the last page had
	lastKey  []byte // and the sort key of its last
}

func (s *Sorted) newCursor(number int, request LeaderRequest, limit int64, each func(*Leader)) *leaderCursor {
	c := &leaderCursor{placeCounter: placeCounter{Sorted: s, limit: limit, each: each}, number: number, request: request}
	c.from = request.Group
	c.to = slices.Concat(request.Group, []byte{afterGroup})
	if request.Group == nil {
		// An encoded key begins with a varint, which never has so many bytes.
		c.to = bytes.Repeat([]byte{0xff}, 11)
	}
	return c
}

// readPages reads the next page of each cursor, and moves the cursors on.
func (s *Sorted) readPages(cursors []*leaderCursor, pageRows int, pause func() error) error {
	pages := &operator.Scan{Table: s.Table.Table, Equal: placeAt, Between: true, Limit: pageRows}
	for _, c := range cursors {
		pages.Add(s.ScopeValue(c.request.Scope), value.Int(c.request.Hash), value.Bytes(c.from), value.Bytes(c.to))
		c.pageRows = 0
	}
	previous := cursors[0]
	err := s.Scan(pages, func(entry *Entry) {
		c := cursors[entry.Range]
		// Ties are copies of long values, so only one cursor at a time may hold any.
		if c != previous && previous.pageRows < pageRows {
			previous.settleTies()
		}
		previous = c
		c.pageRows++
		c.lastKey = append(c.lastKey[:0], entry.Values[placeAt].Text()...)
		c.take(c.number, entry)
		if c.pageRows == pageRows {
			c.tied = nil // more may share their sort key, so they are read again with those
		}
	}, pause)
	if err != nil {
		return err
	}
	if err := s.readTies(cursors, pageRows, pause); err != nil {
		return err
	}
	for _, c := range cursors {
		c.settleTies()
		c.done = c.pageRows < pageRows || c.groupIsFull() && c.request.Group != nil
		if c.groupIsFull() {
			c.from = slices.Concat(c.leader.Group, []byte{afterGroup})
		} else {
			c.from = slices.Concat(c.lastKey, []byte{0})
		}
	}
	return nil
}

// readTies reads all the members that share the sort key at the end of a full page.
func (s *Sorted) readTies(cursors []*leaderCursor, pageRows int, pause func() error) error {
	ties := &operator.Scan{Table: s.Table.Table, Equal: placeAt + 1, Unbounded: true}
	var waiting []*leaderCursor
	for _, c := range cursors {
		if c.pageRows == pageRows && len(c.tiedKey) > 0 {
			ties.Add(s.ScopeValue(c.request.Scope), value.Int(c.request.Hash), value.Bytes(c.lastKey))
			waiting = append(waiting, c)
		}
	}
	var current *leaderCursor
	return s.Scan(ties, func(entry *Entry) {
		if c := waiting[entry.Range]; c != current {
			if current != nil {
				current.settleTies()
			}
			current = c
		}
		current.take(current.number, entry)
	}, pause)
}
