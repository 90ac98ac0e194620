package join

import (
	"bytes"
	"cmp"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// buffer holds the changes of both sides, encoded.
type buffer struct {
	join      *join // of which it reads only what never changes
	addresses *addresses
	entries   [2][]entry
	rows      pgwire.Store
	earliest  int64 // of the changes' times, on the wall clock
	latest    int64

	values  []value.Value
	encoded []byte
}

// entry is a buffered change.
type entry struct {
	address, time int64
	weight        int64
	encoded       []byte
}

// entryBytes is the size of an entry, with the room that a growing list of them leaves unused.
const entryBytes = 72

func (j *join) NewBuffer() operator.Buffer {
	return &buffer{join: j, addresses: newAddresses(j.Keys), earliest: windows.MaxTime, latest: windows.MinTime}
}

func (b *buffer) Add(chunk *operator.Chunk) {
	j, keys := b.join, len(b.join.Keys)
	for i, change := range chunk.Changes {
		if change.Weight == 0 {
			continue
		}
		input := chunk.Row(i)[1:]
		s := j.sides[input[keys].Int()]
		if !j.spec.Join.KeepsUnmatched(s.number) && !j.canMatch(input) {
			continue
		}
		b.values = append(b.values[:0], input[:keys]...)
		b.values = append(b.values, input[keys+j.spec.firstValue(s.number):][:s.Values]...)
		// The chunk's key is in its canonical form, so that equal keys are stored alike.
		b.encoded = s.codec[keys:].Append(b.encoded[:0], b.values[keys:])
		b.entries[s.number] = append(b.entries[s.number], entry{
			address: b.addresses.of(input), time: j.timeOf(s, b.values),
			weight: change.Weight, encoded: b.rows.Keep(chunk.Key(i), b.encoded),
		})
		b.earliest = min(b.earliest, change.Time)
		b.latest = max(b.latest, change.Time)
	}
}

func (b *buffer) len() int { return len(b.entries[LeftSide]) + len(b.entries[RightSide]) }

func (b *buffer) Bytes() int { return b.rows.Bytes + entryBytes*b.len() }

func (b *buffer) Admitted(rule *windows.Lateness, watermark int64) bool {
	shape := b.join.Shape
	if b.join.spec.Bounds == nil || b.len() == 0 {
		return true
	}
	if _, live := rule.Live(shape.Window, b.earliest, watermark); !live {
		return false
	}
	if _, near := rule.Expired.Overlap(windows.Span{Start: b.earliest, End: b.latest + 1}); !near {
		return true
	}
	clock := operator.NewClock(shape.Time, shape.Zone)
	isLate := func(e entry) bool {
		_, live := rule.Live(shape.Window, clock.Wall(e.time*value.Millisecond), watermark)
		return !live
	}
	return !slices.ContainsFunc(b.entries[LeftSide], isLate) && !slices.ContainsFunc(b.entries[RightSide], isLate)
}

// Split counts every change as closed: later ones don't fold into it, so waiting gains nothing.
func (b *buffer) Split(int64) (before, after int) { return b.len(), 0 }

// sorted returns a side's changes by address and time. If the side finds its rows, it adds up the
// changes of each row, and puts those that take a row back before the others of their key and time.
func (b *buffer) sorted(s *side) []entry {
	entries := b.entries[s.number]
	if !s.findsRows() {
		slices.SortFunc(entries, compareEntries)
		return entries
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(compareEntries(a, b), bytes.Compare(a.encoded, b.encoded)) })
	sums := entries[:0]
	for run := range operator.Runs(entries, func(a, b entry) bool { return bytes.Equal(a.encoded, b.encoded) }) {
		sum := run[0]
		for _, e := range run[1:] {
			sum.weight += e.weight
		}
		if sum.weight != 0 {
			sums = append(sums, sum)
		}
	}
	slices.SortFunc(sums, func(a, b entry) int { return cmp.Or(compareEntries(a, b), cmp.Compare(a.weight, b.weight)) })
	return sums
}

func compareEntries(a, b entry) int {
	if a.address != b.address {
		return cmp.Compare(a.address, b.address)
	}
	return cmp.Compare(a.time, b.time)
}
