package join

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// buffer holds the changes of both sides, encoded.
type buffer struct {
	join      *join // of which it reads only what never changes
	addresses *addresses
	queues    [2]queue
	earliest  int64 // of the changes' times, on the wall clock
	latest    int64

	values  []value.Value
	encoded []byte
}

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
		b.queues[s.number].add(entry{address: b.addresses.of(input), time: j.timeOf(s, b.values), weight: change.Weight}, chunk.Key(i), b.encoded)
		b.earliest = min(b.earliest, change.Time)
		b.latest = max(b.latest, change.Time)
	}
}

func (b *buffer) len() int { return len(b.queues[LeftSide].entries) + len(b.queues[RightSide].entries) }

func (b *buffer) Bytes() int { return b.queues[LeftSide].bytes() + b.queues[RightSide].bytes() }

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
	return !slices.ContainsFunc(b.queues[LeftSide].entries, isLate) && !slices.ContainsFunc(b.queues[RightSide].entries, isLate)
}

// Split counts every change as closed: later ones don't fold into it, so waiting gains nothing.
func (b *buffer) Split(int64) (before, after int) { return b.len(), 0 }
