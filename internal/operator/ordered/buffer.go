package ordered

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// change adds copies of a row, or takes them back.
type change struct {
	Row
	weight int64
}

// keyChanges is the changes of one key.
type keyChanges struct {
	key     string // encoded
	changes []change
	netted  int // so many of the first have been netted
}

// buffer holds changes by key. It is the operator.Buffer.
type buffer struct {
	shape  *operator.Shape
	sorter *sorter

	byKey map[string]*keyChanges
	times windows.Span // on the wall clock; empty unless Add or addReminder has been called
	rows  int
	bytes int

	text value.Arena
	room []value.Value // for the values of further rows
}

func (o *Operator) newBuffer() *buffer {
	noTimes := windows.Span{Start: windows.MaxTime, End: windows.MinTime}
	return &buffer{shape: o.Shape, sorter: &o.sorter, byKey: map[string]*keyChanges{}, times: noTimes}
}

// NewBuffer implements operator.Operator.
func (o *Operator) NewBuffer() operator.Buffer { return o.newBuffer() }

func (b *buffer) Add(chunk *operator.Chunk) {
	valuesAt := 1 + len(b.shape.Keys)
	for i := range chunk.Changes {
		if c := &chunk.Changes[i]; c.Weight != 0 {
			b.addAt(c.Time, chunk.Key(i), b.keep(chunk.Row(i)[valuesAt:]), c.Weight)
		}
	}
}

// keep returns a copy of a row's values.
func (b *buffer) keep(values []value.Value) []value.Value {
	const mostRowsAtOnce = 512
	if len(b.room) < len(values) {
		b.room = make([]value.Value, len(values)*min(b.rows+1, mostRowsAtOnce))
	}
	kept := b.room[:len(values):len(values)]
	b.room = b.room[len(values):]
	for i, v := range values {
		kept[i] = b.text.Clone(b.shape.Values[i].Type, v)
	}
	return kept
}

// addAt is add for a row whose time the timeline has yet to learn of.
func (b *buffer) addAt(time int64, key []byte, values []value.Value, weight int64) {
	b.times = b.times.Join(windows.Span{Start: time, End: time + 1})
	b.add(key, values, weight)
}

// add takes in a change. It keeps the values as they are.
func (b *buffer) add(key []byte, values []value.Value, weight int64) {
	const keyBytes, changeBytes = 160, 112 // with the room that their lists have to grow
	known := b.byKey[string(key)]
	if known == nil {
		known = &keyChanges{key: string(key)}
		b.byKey[known.key] = known
		b.bytes += keyBytes + len(key)
	}
	known.changes = append(known.changes, change{b.sorter.newRow(values), weight})
	b.rows++
	b.bytes += changeBytes + budget.ValueBytes*len(values)
}

func (b *buffer) Bytes() int { return b.bytes + b.text.Used() }

// Admitted needs only the earliest time, since the times that are final begin with the first of all.
func (b *buffer) Admitted(rule *windows.Lateness, watermark int64) bool {
	return b.rows == 0 || operator.SlicesAdmitted(b.shape.Window, rule, watermark, b.times.Start, windows.MinTime)
}

// Split counts every row as closed, since no further event would be folded into it.
func (b *buffer) Split(int64) (before, after int) { return b.rows, 0 }

// turn is a change's place in the queue of those that wait.
type turn struct {
	position int64
	key      string
}

func (t turn) compare(other turn) int {
	if t.position != other.position {
		return cmp.Compare(t.position, other.position)
	}
	return strings.Compare(t.key, other.key)
}

// waitingChange is a change that isn't due.
type waitingChange struct {
	position int64 // the change's, at hand for sorting
	*change
	*keyChanges
}

func (c *waitingChange) turn() turn { return turn{c.position, c.key} }

// takeDue removes the changes whose turn is before a limit, or all if that is nil. It returns
// them netted, in the order of their keys.
func (b *buffer) takeDue(limit *turn) (due []*keyChanges) {
	b.rows = 0
	for key, known := range b.byKey {
		if len(known.changes) > known.netted {
			known.changes = b.sorter.net(known.changes)
		}
		changes := known.changes
		count := sort.Search(len(changes), func(i int) bool { return limit != nil && limit.compare(turn{changes[i].Position, key}) <= 0 })
		if count > 0 {
			due = append(due, &keyChanges{key: key, changes: changes[:count]})
		}
		known.changes = changes[count:]
		known.netted = len(known.changes)
		b.rows += len(known.changes)
		if len(known.changes) == 0 {
			delete(b.byKey, key)
		}
	}
	slices.SortFunc(due, func(a, b *keyChanges) int { return strings.Compare(a.key, b.key) })
	return due
}

// takeRest removes the changes that takeDue has left, and returns them in the order of their turns.
func (b *buffer) takeRest() []waitingChange {
	rest := make([]waitingChange, 0, b.rows)
	for _, known := range b.byKey {
		for i := range known.changes {
			rest = append(rest, waitingChange{known.changes[i].Position, &known.changes[i], known})
		}
	}
	clear(b.byKey)
	b.rows = 0
	slices.SortFunc(rest, func(a, b waitingChange) int {
		if a.position != b.position {
			return cmp.Compare(a.position, b.position)
		}
		return a.turn().compare(b.turn())
	})
	return rest
}
