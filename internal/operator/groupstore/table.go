// Package groupstore keeps groups in an operator's Store: partial aggregates, the values of
// DISTINCT calls, and sorted multisets. Changes are folded in memory into a Delta, and
// merging it reads and writes only the rows that it touches.
package groupstore

import (
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Scope is the part of an operator's state that a group is in: a slice of time, or a session.
type Scope struct {
	ID int64 // the slice's start, or the session's number
	// FirstEnd is the first window that the groups count in, or windows.MinTime if they count
	// in all that hold the slice.
	FirstEnd int64
}

// WholeScope returns the scope with an id whose groups count in all its windows.
func WholeScope(id int64) Scope { return Scope{ID: id, FirstEnd: windows.MinTime} }

// SliceColumn is the scope of a table that is kept by slices of time.
var SliceColumn = operator.Column{
	Name: "slice_start", Type: operator.TimeType,
	Comment: "The start of the stretch of time that the row covers; -infinity without a window.",
}

var firstEndColumn = operator.Column{
	Name: "first_window_end", Type: operator.TimeType,
	Comment: "Under allowed-lateness, the first window that the row counts in; otherwise -infinity.",
}

// CountOnly is the layout of entries that only count rows.
var CountOnly = aggregate.NewLayout(nil, nil, false)

// TableSpec describes a Table.
type TableSpec struct {
	Name, Comment string
	Scope         operator.Column // a TIMESTAMP or a BIGINT
	HasFirstEnd   bool            // scopes differ in their FirstEnd too
	Keys          []value.Field   // the group's
	KeyCodec      groups.Codec    // nil for groups.NewCodec of the Keys
	// Members, if there are any, make it a table of sets: a group has a row for each
	// combination of their values.
	Members []operator.Column
	// ExactMembers keeps apart the members that are equal but look different, as 0.0 and -0.0 do.
	ExactMembers bool
	Layout       *aggregate.Layout
	Partials     []operator.Column // the layout's columns; none if a row is only ever there or not
}

// Table is a table of entries, each a key and a State, by scope. Its columns are the scope,
// a hash, perhaps one more that places the row, the entry's key, and the partials.
//
// In a table of sets an entry's key is its group's and then the member's, and its hash
// begins with the group's, so that a group's members are one range of the index.
type Table struct {
	*operator.Table
	Layout *aggregate.Layout

	store       operator.Store
	groupCodec  groups.Codec
	entryCodec  groups.Codec
	members     []value.Field
	hasFirstEnd bool
	keysAt      int
	order       *sortOrder // set in the table of a Sorted
}

const (
	scopeAt = iota
	hashAt
	placeAt // the column first_window_end or pgweir_order
)

// NewTable returns a table that is found by scope and hash.
func NewTable(store operator.Store, spec TableSpec) *Table {
	head := []operator.Column{spec.Scope, operator.HashColumn}
	if spec.HasFirstEnd {
		head = append(head, firstEndColumn)
	}
	return newTable(store, spec, head)
}

func newTable(store operator.Store, spec TableSpec, head []operator.Column) *Table {
	t := &Table{
		Table: &operator.Table{
			Name: spec.Name, Comment: spec.Comment, Indexes: [][]int{{scopeAt, hashAt}}, Mutable: len(spec.Partials),
			Columns: slices.Concat(head, operator.KeyColumns(spec.Keys), spec.Members, spec.Partials),
		},
		Layout: spec.Layout, store: store, groupCodec: groups.NewCodec(spec.Keys), hasFirstEnd: spec.HasFirstEnd, keysAt: len(head),
	}
	if spec.KeyCodec != nil {
		t.groupCodec = spec.KeyCodec
	}
	for _, member := range spec.Members {
		t.members = append(t.members, value.Field{Name: member.Name, Type: member.Type})
	}
	memberCodec := groups.NewCodec(t.members)
	if spec.ExactMembers {
		memberCodec = groups.NewExactCodec(t.members)
	}
	t.entryCodec = slices.Concat(t.groupCodec, memberCodec)
	return t
}

// PartialColumns returns the columns that store a layout.
func PartialColumns(layout *aggregate.Layout) []operator.Column {
	columns := make([]operator.Column, len(layout.Columns))
	for i, field := range layout.Columns {
		columns[i] = operator.Column{
			Name: field.Name, Type: field.Type,
			Comment: "The partial aggregate " + field.Name + ". The stage's _open view combines these.",
		}
	}
	columns[0].Comment = "How many rows the group holds."
	return columns
}

// isSets reports whether a group has many entries.
func (t *Table) isSets() bool { return len(t.entryCodec) > len(t.groupCodec) || t.order != nil }

// SplitKey returns the two parts of an entry's key.
func (t *Table) SplitKey(key []byte) (group, member []byte) {
	length := t.groupCodec.Decode(key, nil)
	return key[:length], key[length:]
}

// DecodeMember reads the values of the second part of an entry's key.
func (t *Table) DecodeMember(member []byte, into []value.Value) {
	t.entryCodec[len(t.groupCodec):].Decode(member, into)
}

// hashBits is the size of groups.Hash.
const hashBits = 31

// Hash returns the stored hash of an entry's key.
func (t *Table) Hash(key []byte) int64 {
	if !t.isSets() {
		return groups.Hash(key)
	}
	group, _ := t.SplitKey(key)
	if t.order != nil {
		return groups.Hash(group)
	}
	return groups.Hash(group)<<hashBits | groups.Hash(key)
}

// storedScope returns as much of a scope as the table's rows tell.
func (t *Table) storedScope(scope Scope) Scope {
	if t.hasFirstEnd {
		return scope
	}
	return WholeScope(scope.ID)
}

// ScopeValue returns a scope's id as the table stores it.
func (t *Table) ScopeValue(id int64) value.Value {
	if t.Columns[scopeAt].Type.IsTimestamp() {
		return operator.Timestamp(id)
	}
	return value.Int(id)
}

// IndexByHash gives the table an index of the hash and then the scope, and returns its number.
func (t *Table) IndexByHash() int {
	t.Indexes = append(t.Indexes, []int{hashAt, scopeAt})
	return len(t.Indexes) - 1
}

// NewScan returns a scan to fill with AddGroups.
func (t *Table) NewScan() *operator.Scan {
	return &operator.Scan{Table: t.Table, Equal: 1, Between: true}
}

// AddGroups asks for a scope's entries of the groups whose hashes are from low to high.
func (t *Table) AddGroups(scan *operator.Scan, scope, low, high int64) {
	if t.isSets() && t.order == nil {
		low = low << hashBits
		high = (high+1)<<hashBits - 1
	}
	scan.Add(t.ScopeValue(scope), value.Int(low), value.Int(high))
}

// Entry is a stored row of a Table. It lasts until the next.
type Entry struct {
	*operator.Row
	Scope    Scope
	Hash     int64
	Key      []byte
	Partials []value.Value
}

// Scan is Store.Scan, with each row taken apart.
func (t *Table) Scan(scan *operator.Scan, each func(*Entry), pause func() error) error {
	var entry Entry
	timed := t.Columns[scopeAt].Type.IsTimestamp()
	return t.store.Scan(scan, func(row *operator.Row) {
		entry.Row = row
		entry.Scope = WholeScope(row.Values[scopeAt].Int())
		if timed {
			entry.Scope.ID = operator.Millis(row.Values[scopeAt])
		}
		if t.hasFirstEnd {
			entry.Scope.FirstEnd = operator.Millis(row.Values[placeAt])
		}
		entry.Hash = row.Values[hashAt].Int()
		entry.Key = t.entryCodec.Append(entry.Key[:0], row.Values[t.keysAt:])
		entry.Partials = row.Values[t.keysAt+len(t.entryCodec):]
		each(&entry)
	}, pause)
}

// TextBytes is the length of the text in an entry's partials.
func (t *Table) TextBytes(entry *Entry) (bytes int) {
	for i := 0; t.Layout.Texts > 0 && i < len(entry.Partials); i++ {
		bytes += value.Size(t.Layout.Columns[i].Type, entry.Partials[i])
	}
	return bytes
}

// Count returns how often a member of a set occurs.
func (e *Entry) Count() int64 {
	if len(e.Partials) == 0 {
		return 1
	}
	return e.Partials[0].Int()
}

// fillRow sets the columns of a row that place and name an entry. It returns the rest.
func (t *Table) fillRow(row []value.Value, scope Scope, key []byte) (partials []value.Value) {
	row[scopeAt] = t.ScopeValue(scope.ID)
	row[hashAt] = value.Int(t.Hash(key))
	t.entryCodec.Decode(key, row[t.keysAt:])
	switch {
	case t.hasFirstEnd:
		row[placeAt] = operator.Timestamp(scope.FirstEnd)
	case t.order != nil:
		group, _ := t.SplitKey(key)
		row[placeAt] = value.Bytes(t.order.sortKey(group, row[t.keysAt+len(t.groupCodec):]))
	}
	return row[t.keysAt+len(t.entryCodec):]
}
