package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

func hashOf(keys ...string) int64 {
	var encoded []byte
	for _, key := range keys {
		encoded = groups.NewCodec([]value.Field{{Type: value.StringType}}).Append(encoded, []value.Value{value.String(key)})
	}
	return groups.Hash(encoded)
}

func TestTheCollidingKeysCollide(t *testing.T) {
	require.Equal(t, hashOf(operatortest.CollidingKeys[0]), hashOf(operatortest.CollidingKeys[1]))
}

func TestAPublishedSessionStaysPublishedWhenItReopens(t *testing.T) {
	everyQuery(t, func(t *testing.T, q query) {
		d := q.start(t)
		clicks := []click{{time: 0, user: "ann"}, {time: gap, user: "ann"}, {time: gap, user: "bob"}}
		q.add(d, 1, clicks[0])
		d.Commit(gap)
		q.add(d, 1, clicks[1])
		d.Commit(gap)
		require.Equal(t, q.batch(clicks[:2], windows.MaxTime), d.Result())
		q.add(d, 1, clicks[2])
		d.Commit(10 * gap)
		require.Equal(t, q.batch(clicks, windows.MaxTime), d.Result())
		require.Equal(t, len(d.Result()), d.Inserted, "only a group's first row replaces none")
	})
}

// divert sends an operator's output to a function, and no longer to its driver.
func (q query) divert(d *operatortest.Driver, deliver func(*operator.Chunk)) {
	d.Env.Out = operator.NewEmitter(1, d.Env.Shape, q.spec().Columns(d.Env.Shape), func(chunk *operator.Chunk, _ []operator.Refusal) error {
		deliver(chunk)
		return nil
	})
}

func TestRetryEmitsTheRowsOfItsOriginsAgain(t *testing.T) {
	everyQuery(t, func(t *testing.T, q query) {
		h := q.newHistory(t, 1)
		for range 30 {
			h.change()
		}
		var emitted, withdrawn []operator.Origin
		withoutKeys := func(origins []operator.Origin) (bare []operator.Origin) {
			for _, origin := range origins {
				bare = append(bare, operator.Origin{Span: origin.Span, Hash: origin.Hash})
			}
			return bare
		}
		q.divert(h.d, func(chunk *operator.Chunk) {
			emitted = append(emitted, withoutKeys(chunk.Origins)...)
			withdrawn = append(withdrawn, withoutKeys(chunk.Withdrawn)...)
		})
		h.d.Finish()
		refused := slices.Clone(emitted[:(len(emitted)+1)/2])
		wanted := slices.DeleteFunc(emitted, func(origin operator.Origin) bool {
			return !slices.ContainsFunc(refused, func(r operator.Origin) bool { return r.Span == origin.Span && r.Hash == origin.Hash })
		})
		emitted = nil
		h.d.Do(func() error { return h.d.Retry(refused) })
		require.NotEmpty(t, emitted)
		require.ElementsMatch(t, wanted, emitted)
		require.ElementsMatch(t, wanted, withdrawn)
	})
}

func TestManySessionsAndKeysInOneCommit(t *testing.T) {
	for _, q := range []query{{keys: 1, partition: 1}, {keys: 1}, {keys: 1, partition: 1, distinct: true}} {
		d := q.start(t)
		var clicks []click
		for _, shift := range []int64{0, -1} {
			for i := range budget.ChunkRows + 100 {
				c := crowdClick(i)
				c.time += shift
				clicks = append(clicks, c)
				q.add(d, 1, c)
			}
			d.Finish()
		}
		d.Do(d.Republish)
		require.Equal(t, q.batch(clicks, windows.MaxTime), d.Result())
	}
}

func TestLongValuesArePublishedInChunks(t *testing.T) {
	long := strings.Repeat("x", 900_000)
	for _, q := range []query{{keys: 1, partition: 1}, {keys: 1}} {
		d := q.start(t)
		d.Store.PauseEvery = 1
		rows := 0
		q.divert(d, func(chunk *operator.Chunk) {
			require.LessOrEqual(t, len(chunk.Changes), 2)
			rows += len(chunk.Changes)
		})
		for i := range 8 {
			q.add(d, 1, click{user: fmt.Sprint(i), note: long})
		}
		d.Commit(0)
		d.Finish()
		d.Do(d.Republish)
		require.Equal(t, 16, rows)
	}
}

func TestFeedingReachesBackToASessionsStart(t *testing.T) {
	q := query{}
	d := q.start(t)
	for i := range int64(10) {
		q.add(d, 1, click{time: i * gap})
	}
	d.Finish()
	feeding, err := d.Feeding([]windows.Span{{Start: 10*gap - 1, End: 10 * gap}})
	require.NoError(t, err)
	require.Equal(t, []windows.Span{{Start: -gap, End: 10*gap + 1}}, feeding)
}

func TestABufferIsAdmittedWhileItsEventsAreLive(t *testing.T) {
	for _, q := range []query{{}, {distinct: true}} {
		d := q.start(t)
		buffer := d.NewBuffer()
		buffer.Add(d.Chunk(1, 50, value.Int(1), value.String("note")))
		require.True(t, buffer.Admitted(&windows.Lateness{Strict: true}, 50))
		require.False(t, buffer.Admitted(&windows.Lateness{Strict: true}, 51))
		require.True(t, buffer.Admitted(&windows.Lateness{Expired: windows.Spans{{Start: 0, End: 50}}}, 99))
		require.False(t, buffer.Admitted(&windows.Lateness{Expired: windows.Spans{{Start: 0, End: 51}}}, 99))
	}
}
