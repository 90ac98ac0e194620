package groupby_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/budget"
	"pgweir/internal/operator/groupby"
	"pgweir/internal/operator/operatortest"
	"pgweir/windows"
)

const (
	minute = 60 * second
	day    = 24 * 60 * minute
)

// crowdClick is the i-th of many clicks in the first second. Half are of one user, with
// values of their own, and the others each have their own user.
func crowdClick(i int) click {
	c := click{time: int64(i % second), user: "busy", amount: int64(i), note: fmt.Sprint("note", i)}
	if i%2 == 1 {
		c.user = fmt.Sprint("user", i)
	}
	return c
}

func TestOneChangeCostsTheSameBesideAnyState(t *testing.T) {
	changes := []struct {
		name     string
		retracts bool
		weight   int64
		click    click
	}{
		{"a new value", false, 1, click{user: "busy", amount: -1, note: "new"}},
		{"a new key", false, 1, click{user: "new", note: "new"}},
		{"a known row", false, 1, crowdClick(4)},
		{"a new value among changes", true, 1, click{user: "busy", amount: -1, note: "new"}},
		{"the least value taken back", true, -1, crowdClick(0)},
		{"a key taken back", true, -1, crowdClick(1)},
	}
	for _, window := range []windows.Spec{
		{Kind: windows.None},
		{Kind: windows.Tumble, Size: minute},
		{Kind: windows.Hop, Size: 5 * minute, Step: minute},
		{Kind: windows.Cumulate, Size: 5 * minute, Step: minute},
	} {
		for _, c := range changes {
			for state, watermark := range map[string]int64{"open": 0, "published": day} {
				cost := func(size int) int {
					d := query{window: window, picks: true, distinct: true, retracts: c.retracts}.start(t)
					for i := range size {
						add(d, 1, crowdClick(i))
					}
					d.Commit(watermark)
					add(d, c.weight, c.click)
					return d.Cost(func() { d.Commit(watermark) })
				}
				require.Equal(t, cost(30), cost(300), "%s, %s: %s", window.Kind, state, c.name)
			}
		}
	}
}

// clickEveryMinute has a user click with the same few values in each minute of some days.
func clickEveryMinute(d *operatortest.Driver, days int64) {
	for time := int64(0); time < days*day; time += minute {
		add(d, 1, click{time: time, user: "ann", amount: time / minute % 3, note: "daily"})
	}
}

func TestDistinctInAFineHopCostsItsEventsAndWindows(t *testing.T) {
	const days, events, results = 2, 2 * day / minute, 3*day/minute - 1
	d := query{window: windows.Spec{Kind: windows.Hop, Size: day, Step: minute}, distinct: true}.start(t)
	clickEveryMinute(d, days)
	cost := d.Cost(d.Finish)
	require.Len(t, d.Result(), results)
	require.Less(t, cost, 6*(events+results))
}

func TestAKnownValueCostsTheSameInAHopOfAnyLength(t *testing.T) {
	cost := func(size int64) int {
		d := query{window: windows.Spec{Kind: windows.Hop, Size: size, Step: minute}, distinct: true}.start(t)
		clickEveryMinute(d, 1)
		d.Commit(0)
		add(d, 1, click{time: day, user: "ann", note: "daily"})
		return d.Cost(func() { d.Commit(0) })
	}
	require.InDelta(t, cost(60*minute), cost(day), 4) // the steps may fall in one block or in two
}

func TestAWindowThatClosesAtOnceIsNotReadBack(t *testing.T) {
	d := query{window: windows.Spec{Kind: windows.Tumble, Size: second}}.start(t)
	for i := range int64(500) {
		add(d, 1, click{time: i * second, user: "ann"})
	}
	d.Commit(day)
	require.Len(t, d.Result(), 500)
	require.Zero(t, d.Store.RowsRead)
	require.Equal(t, 500, d.Store.RowsWritten)
}

func TestLongPicksDoNotGatherInTheBuffer(t *testing.T) {
	for _, retracts := range []bool{true, false} {
		checkLongPicks(t, query{window: windows.Spec{Kind: windows.Tumble, Size: minute}, picks: true, retracts: retracts})
	}
}

func checkLongPicks(t *testing.T, q query) {
	const users, noteBytes = 24, budget.Working / 20
	d := q.start(t)
	d.Store.PauseEvery = 5
	var changes []change
	commit := func(note string) {
		for i := range users {
			c := click{time: -int64(len(changes)) - 1, user: fmt.Sprint("user", i), note: note}
			add(d, 1, c)
			changes = append(changes, change{c, 1, windows.MinTime})
		}
		buffer := d.Buffer()
		d.Commit(day)
		if len(note) < noteBytes {
			require.Less(t, groupby.HeldText(buffer), budget.Working)
		}
	}
	commit(strings.Repeat("z", noteBytes))
	commit("short")
	require.True(t, slices.Equal(q.batch(changes, windows.MaxTime), d.Result()))
}

func TestLongStoredKeysAreNotAllReadIntoTheBuffer(t *testing.T) {
	const users = 4000
	q := query{window: windows.Spec{Kind: windows.Tumble, Size: minute}}
	d := q.start(t)
	var changes []change
	commit := func(prefix string) (grown int) {
		for i := range users {
			c := click{user: fmt.Sprint(prefix, i), amount: 1}
			add(d, 1, c)
			changes = append(changes, change{c, 1, windows.MinTime})
		}
		buffer := d.Buffer()
		before := buffer.Bytes()
		d.Commit(day)
		return buffer.Bytes() - before
	}
	commit(strings.Repeat("u", 4000))
	require.Less(t, commit("u"), budget.Working)
	require.True(t, slices.Equal(q.batch(changes, windows.MaxTime), d.Result()))
}

func TestUntouchedGroupsTakeLittleMemoryUnlessTheirWindowCloses(t *testing.T) {
	const users = 200_000
	for _, window := range []windows.Spec{{Kind: windows.None}, {Kind: windows.Tumble, Size: minute}} {
		d := query{window: window, picks: true}.start(t)
		commit := func(prefix string) (grown int) {
			for i := range users {
				add(d, 1, click{user: fmt.Sprint(prefix, i), amount: 1})
			}
			buffer := d.Buffer()
			before := buffer.Bytes()
			d.Commit(0)
			return buffer.Bytes() - before
		}
		commit("a")
		require.Less(t, commit("b"), 2*budget.Chunk, window.Kind)
	}
}
