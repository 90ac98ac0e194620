package ordered_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator/ordered"
	"pgweir/internal/operator/temporal"
	"pgweir/windows"
)

// temporalJoin takes an event's kind for its role, and its number for a version's one value.
func temporalJoin(keepsUnmatched bool) temporal.Spec {
	return temporal.Spec{
		Order: ordered.Order{byTime[0], {Value: kindAt}}, Role: kindAt, Version: []int{numberAt},
		Precedence: temporal.None, Sequence: temporal.None, KeepsUnmatched: keepsUnmatched,
	}
}

func batchTemporal(spec temporal.Spec, events []event) (rows []string) {
	var current *event
	for _, e := range events {
		isOlder := current != nil && e.number < current.number
		switch role := temporal.Role(e.kind); {
		case role == temporal.Version && (!isOlder || spec.Precedence == temporal.None):
			current = &e
		case role == temporal.Deletion && (!isOlder || spec.Sequence == temporal.None):
			current = nil
		case role == temporal.Probe && current != nil:
			rows = append(rows, spell(e.key, e.time, e.kind, current.number)+"|TRUE")
		case role == temporal.Probe && spec.KeepsUnmatched:
			rows = append(rows, spell(e.key, e.time, e.kind, -1)+"|FALSE")
		}
	}
	return rows
}

func TestATemporalJoinGivesTheBatchAnswer(t *testing.T) {
	checkProperty(t, func(random *rand.Rand) property {
		spec := temporalJoin(pick(random, false, true))
		spec.Precedence = pick(random, temporal.None, numberAt)
		spec.Sequence = pick(random, temporal.None, numberAt)
		return property{spec: spec, batch: func(events []event) []string { return batchTemporal(spec, events) }}
	})
}

func TestALateVersionCorrectsRowsOnlyUntilTheNext(t *testing.T) {
	f := newFeeder(t, temporalJoin(false), windows.EachMillisecond, 1)
	for i := range int64(10_000) {
		f.add(1, event{time: i * second, kind: int64(temporal.Probe)})
		if i%10 == 0 {
			f.add(1, event{time: i * second, kind: int64(temporal.Version), number: i})
		}
	}
	f.Finish()
	cost := f.Cost(func() {
		f.add(1, event{time: 507 * second, kind: int64(temporal.Version), number: 1})
		f.Finish()
	})
	require.Less(t, cost, 20)
	require.Equal(t, 3, f.TakenBack)
}

func TestRetentionKeepsAKeysNewestVersion(t *testing.T) {
	const later = 10_000 * second
	f := newFeeder(t, temporalJoin(false), windows.EachMillisecond, 3000)
	for i := range int64(20) {
		f.add(1, event{key: i % 2, time: i * second, kind: int64(temporal.Version), number: i})
	}
	f.add(1, event{key: 0, time: 30 * second, kind: int64(temporal.Deletion)})
	f.Commit(later - 1)
	f.ExpireAll(later - 1)
	require.Equal(t, 1, f.Store.Len(f.Tables()[0]))
	f.add(1, event{key: 0, time: later, kind: int64(temporal.Probe)})
	f.add(1, event{key: 1, time: later, kind: int64(temporal.Probe)})
	f.Finish()
	require.Equal(t, []string{spell(1, later, int64(temporal.Probe), 19) + "|TRUE"}, f.result())
}
