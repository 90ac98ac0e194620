package groupstore

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// packedSet is the values that some DISTINCT calls with the same arguments have seen, where no
// row is ever taken back. A value is stored once, with a mark for each FILTER that it has passed.
//
// A group's values are in the order of their ranks, cut into pages. Each page is a stored row
// of arrays that covers a range of the ranks, so a value belongs in just one.
type packedSet struct {
	*operator.Table
	store      operator.Store
	layout     *aggregate.Layout // the groups'
	groupCodec groups.Codec
	valueCodec groups.Codec

	args     []int // positions in the input
	counting bool  // the value is one whole number or time
	calls    []packedCall
	filters  []int // positions in the input, in the order of their marks
}

// packedCall is a call that counts the values with some mark.
type packedCall struct {
	number int
	mark   marks
}

// marks has the bit present, and above that one for each FILTER that a value has passed.
type marks int64

const present marks = 1

const maxFilters = 62

func filterMark(filter int) marks { return present << (1 + filter) }

// The columns of a page, after its scope and its group's hash.
const (
	lastRankAt = hashAt + 1 + iota
	firstRankAt
	pageKeysAt
)

var rankColumns = []operator.Column{
	{Name: "pgweir_last", Type: value.BigIntType, Comment: "The highest rank that the row covers. A value's rank is a hash that keeps neighbouring numbers together."},
	{Name: "pgweir_first", Type: value.BigIntType, Comment: "The ranks from this one to pgweir_last belong in the row, and so do lower ones that no earlier row covers."},
}

// newPackedSets returns the sets for all of a layout's DISTINCT calls.
func newPackedSets(env *operator.Env, spec AggregatesSpec, layout *aggregate.Layout) (sets []*packedSet) {
	for _, number := range layout.Distinct {
		call := spec.Calls[number]
		// A call without a FILTER is always in the first set, so that no edit moves it to one that lacks its values.
		at := slices.IndexFunc(sets, func(set *packedSet) bool {
			return slices.Equal(set.args, call.Args) && (call.Filter == aggregate.NoFilter || len(set.filters) < maxFilters)
		})
		if at < 0 {
			at = len(sets)
			sets = append(sets, newPackedSet(env, spec, layout, at+1, call))
		}
		sets[at].addCall(number, call)
	}
	return sets
}

func newPackedSet(env *operator.Env, spec AggregatesSpec, layout *aggregate.Layout, number int, first aggregate.Call) *packedSet {
	fields := argumentFields(first, env.Values)
	columns := slices.Concat([]operator.Column{spec.Scope, operator.HashColumn}, rankColumns, operator.KeyColumns(env.Keys))
	for _, column := range operator.ValueColumns(fields, "Some values of %s.") {
		columns = append(columns, operator.PackedColumn(column))
	}
	// An edit knows the table again by its comment, whichever of the calls it takes away.
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	return &packedSet{
		Table: &operator.Table{
			Name: "distinct" + strconv.Itoa(number), Comment: "The distinct values of " + strings.Join(names, ", "),
			Columns: columns, Indexes: [][]int{{scopeAt, hashAt, lastRankAt}},
		},
		store: env.Store, layout: layout, groupCodec: env.KeyCodec(), valueCodec: groups.NewCodec(fields),
		args: first.Args, counting: len(fields) == 1 && (fields[0].Type.IsInteger() || fields[0].Type.IsTimestamp()),
	}
}

// addCall gives a call its mark. The column of a FILTER is named as the call's partials are, so
// that an edit which takes other calls away knows it again.
func (s *packedSet) addCall(number int, call aggregate.Call) {
	mark := present
	if call.Filter != aggregate.NoFilter {
		mark = filterMark(len(s.filters))
		s.filters = append(s.filters, call.Filter)
		s.Columns = append(s.Columns, operator.PackedColumn(operator.Column{
			Name: aggregate.PartialName(number, call), Type: value.BooleanType,
			Comment: "For each value, whether it has passed the FILTER of " + call.Name + ".",
		}))
	}
	s.calls = append(s.calls, packedCall{number, mark})
}

// arraysAt is the position of a page's first array. Those of the arguments come before those of the filters.
func (s *packedSet) arraysAt() int { return pageKeysAt + len(s.groupCodec) }

// marksOf returns the marks that an input row gives its value, or none if no call takes the row.
func (s *packedSet) marksOf(row []value.Value) marks {
	for _, position := range s.args {
		if row[position].IsNull() {
			return 0
		}
	}
	var given marks
	if len(s.filters) < len(s.calls) {
		given = present
	}
	for i, position := range s.filters {
		if row[position].Bool() {
			given |= present | filterMark(i)
		}
	}
	return given
}

// appendKey encodes an input row's value as a key of the set's table in a Part. It names the group
// by its entry there, and not by its key, so that a number's key usually fits in a word.
func (s *packedSet) appendKey(dst []byte, group int, row []value.Value) []byte {
	dst = binary.AppendUvarint(dst, uint64(group))
	for i, position := range s.args {
		dst = s.valueCodec[i:i+1].Append(dst, row[position:])
	}
	return dst
}

// splitPackedKey is the reverse of appendKey. The value stays encoded.
func splitPackedKey(key []byte) (group int, encoded []byte) {
	entry, size := binary.Uvarint(key)
	return int(entry), key[size:]
}

const maxRank = 1<<groups.RankBits - 1

// rank places an encoded value among its group's. It is part of the stored format. Numbers that
// are close have ranks that are, so ids that count up change only a group's last page.
func (s *packedSet) rank(encoded []byte) int64 {
	if !s.counting {
		return int64(xxhash.Sum64(encoded) & maxRank)
	}
	const lowBits, odd = 32, 0x9e3779b97f4a7c15
	number, _ := binary.Varint(encoded[1:])
	scattered := uint64(number) >> lowBits * odd >> (64 - groups.RankBits)
	return int64((scattered + uint64(uint32(number))) & maxRank)
}

// count adds a value to a group's partials, for the calls whose marks the value has gained.
func (s *packedSet) count(group *aggregate.State, v value.Value, gained marks) {
	for _, call := range s.calls {
		if gained&call.mark != 0 {
			s.layout.AddDistinct(group, call.number, v, 1)
		}
	}
}

// markQueue holds values on their way into a Part, so that their memory can be fetched together.
type markQueue struct {
	table *groups.Table
	keys  []byte
	ends  []int // of each key
	marks []marks
	hints []uint64
	added int // entries, since the last call to settle
}

// sortedEntryBytes is what each of a Part's values takes in the order that a merge puts them in.
const sortedEntryBytes = 8

// add queues an input row's value for a group, unless no call takes the row.
func (q *markQueue) add(set *packedSet, table *groups.Table, group int, row []value.Value) {
	given := set.marksOf(row)
	if given == 0 {
		return
	}
	if table != q.table {
		q.flush()
		q.table = table
	}
	start := len(q.keys)
	q.keys = set.appendKey(q.keys, group, row)
	q.ends = append(q.ends, len(q.keys))
	q.marks = append(q.marks, given)
	if table.Cold() {
		q.hints = append(q.hints, groups.Hint(q.keys[start:]))
	}
}

func (q *markQueue) flush() {
	if len(q.ends) == 0 {
		return
	}
	q.table.Warm(q.hints)
	before := q.table.Len()
	start := 0
	for i, end := range q.ends {
		q.table.Mark(q.keys[start:end], int64(q.marks[i]))
		start = end
	}
	q.added += q.table.Len() - before
	q.keys = q.keys[:0]
	q.ends = q.ends[:0]
	q.marks = q.marks[:0]
	q.hints = q.hints[:0]
}

// settle empties the queue, and returns how many new values it has stored since the last call.
func (q *markQueue) settle() (added int) {
	q.flush()
	q.table = nil
	added = q.added
	q.added = 0
	return added
}
