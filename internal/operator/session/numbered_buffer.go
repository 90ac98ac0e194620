package session

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/windows"
)

// event is an input row, or several that are equal.
type event struct {
	row    []byte // the encoded keys, then the encoded values
	time   int64
	order  operator.Order
	weight int32
	hash   int32 // of the partition

	partitionLength, keyLength int32
}

func (e *event) partition() []byte { return e.row[:e.partitionLength] }
func (e *event) key() []byte       { return e.row[:e.keyLength] }

func samePartition(a, b event) bool {
	return a.hash == b.hash && bytes.Equal(a.partition(), b.partition())
}

// eventBuffer keeps rows as they come. They can't be folded until their sessions are known.
type eventBuffer struct {
	events []event
	rows   pgwire.Store

	window         windows.Spec
	valuesAt       int
	partitionCodec groups.Codec
	valueCodec     groups.Codec
	retracts       bool
	picksByTime    bool
	encoded        []byte
}

func newEventBuffer(o *numbered) *eventBuffer {
	return &eventBuffer{
		window: o.env.Window, valuesAt: 1 + len(o.env.Keys), partitionCodec: o.sessions.codec, retracts: o.env.Retracts,
		valueCodec:  groups.NewExactCodec(o.env.Values),
		picksByTime: o.layout.UsesOrder(),
	}
}

func (b *eventBuffer) Add(chunk *operator.Chunk) {
	for i := range chunk.Changes {
		change := &chunk.Changes[i]
		if change.Weight == 0 {
			continue
		}
		key := chunk.Key(i)
		partition := key[:b.partitionCodec.Decode(key, nil)]
		b.encoded = b.valueCodec.Append(append(b.encoded[:0], key...), chunk.Row(i)[b.valuesAt:])
		b.events = append(b.events, event{
			row: b.rows.Keep(b.encoded), time: change.Time, order: b.orderOf(change), weight: int32(change.Weight),
			hash: int32(groups.Hash(partition)), partitionLength: int32(len(partition)), keyLength: int32(len(key)),
		})
	}
}

// orderOf returns as much of a row's order as the aggregates use. A row that is taken back
// comes at another offset than it was added at.
func (b *eventBuffer) orderOf(change *operator.Change) operator.Order {
	switch {
	case !b.picksByTime:
		return operator.Order{}
	case b.retracts:
		return operator.Order{Time: change.Order.Time}
	default:
		return change.Order
	}
}

// sorted returns the events by partition and time. A row and its retraction cancel out, so
// each negative weight that is left takes back a row which is stored.
func (b *eventBuffer) sorted() []event {
	compare := func(x, y event) int {
		if x.hash != y.hash {
			return cmp.Compare(x.hash, y.hash)
		}
		if order := cmp.Or(bytes.Compare(x.partition(), y.partition()), cmp.Compare(x.time, y.time)); order != 0 {
			return order
		}
		return cmp.Or(
			bytes.Compare(x.row, y.row), cmp.Compare(x.order.Time, y.order.Time),
			cmp.Compare(x.order.Partition, y.order.Partition), cmp.Compare(x.order.Offset, y.order.Offset),
		)
	}
	slices.SortFunc(b.events, compare)
	net := b.events[:0]
	for equal := range operator.Runs(b.events, func(x, y event) bool { return compare(x, y) == 0 }) {
		sum := equal[0]
		for _, e := range equal[1:] {
			sum.weight += e.weight
		}
		if sum.weight != 0 {
			net = append(net, sum)
		}
	}
	return net
}

// Bytes counts the events twice, since they are one array, which is copied as it grows.
func (b *eventBuffer) Bytes() int { return b.rows.Bytes + 2*cap(b.events)*int(unsafe.Sizeof(event{})) }

func (b *eventBuffer) Admitted(rule *windows.Lateness, watermark int64) bool {
	for i := range b.events {
		if _, live := rule.Live(b.window, b.events[i].time, watermark); !live {
			return false
		}
	}
	return true
}

// Split counts no event as closed: only the state can tell when a session ends.
func (b *eventBuffer) Split(int64) (before, after int) { return 0, len(b.events) }
