package cdc

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/replication"
	"pgweir/internal/source"
	"pgweir/pgstate/slotstore"
)

func TestQuietTableStoresFewOffsets(t *testing.T) {
	now := time.Unix(0, 0)
	p := newProgress(100, source.NoLimit, now)
	reach := func(offset int64, tableChanged bool, after time.Duration) int64 {
		now = now.Add(after)
		p.reach(offset, tableChanged, now)
		return p.next
	}
	require.EqualValues(t, 100, reach(200, false, 2*time.Second))
	require.EqualValues(t, 300, reach(300, true, 0))
	require.EqualValues(t, 300, reach(300+quietBytes, false, time.Millisecond))
	require.EqualValues(t, 300+quietBytes, reach(300+quietBytes, false, time.Second))
	require.EqualValues(t, 400+quietBytes, reach(400+quietBytes, false, time.Minute))
	require.EqualValues(t, 400+quietBytes, reach(1, false, time.Minute), "a keepalive from before the start")
}

func TestBoundedRunEndsOnAQuietTable(t *testing.T) {
	now := time.Unix(0, 0)
	p := newProgress(100, 200, now)
	p.reach(199, false, now)
	require.False(t, p.ended())
	p.reach(200, false, now)
	require.True(t, p.ended())
}

func TestOffsetsNeverGoBack(t *testing.T) {
	type state = slotstore.SourceState
	for name, c := range map[string]struct {
		was         state
		position    replication.LSN
		next, until int64
		want        state
	}{
		"first snapshot":                 {state{}, 500, 0, source.NoLimit, state{SnapshotOffset: 500}},
		"the log has grown":              {state{SnapshotOffset: 401}, 500, 400, 450, state{SnapshotOffset: 500}},
		"the log has gone back":          {state{SnapshotOffset: 901}, 500, 900, source.NoLimit, state{SnapshotOffset: 901, OffsetShift: 401}},
		"and then a kill":                {state{SnapshotOffset: 901, OffsetShift: 401}, 520, 900, source.NoLimit, state{SnapshotOffset: 921, OffsetShift: 401}},
		"and then another restore":       {state{SnapshotOffset: 921, OffsetShift: 401}, 100, 900, source.NoLimit, state{SnapshotOffset: 921, OffsetShift: 821}},
		"gone back during a bounded run": {state{SnapshotOffset: 901}, 500, 900, 2000, state{SnapshotOffset: 2000, OffsetShift: 1500}},
	} {
		require.Equal(t, c.want, stateAfterSnapshot(c.was, c.position, c.next, c.until), name)
	}
}

func TestRowCountsAreUndoneForTheTransactionsThatTheySaw(t *testing.T) {
	const beforeWraparound = 1<<32 - 2
	counts := &rowCounts{rows: map[uint32]int64{101: 10}, nextXid: 8, running: []uint32{5}}
	for _, xid := range []uint32{beforeWraparound, 4, 5, 8, 9} {
		counts.undo(&replication.Event{Kind: replication.Insert, Table: 101, Xid: xid})
	}
	require.EqualValues(t, 8, counts.rows[101])
	counts.undo(&replication.Event{Kind: replication.Delete, Table: 101, Xid: 7})
	counts.undo(&replication.Event{Kind: replication.Update, Table: 101, Xid: 7})
	require.EqualValues(t, 9, counts.rows[101])
}
