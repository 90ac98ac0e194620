package session_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator/operatortest"
)

// crowdedSession returns a driver with one session, in which so many users have clicked once
// each between the times 0 and size.
func (q query) crowdedSession(t *testing.T, size int) *operatortest.Driver {
	d := q.start(t)
	for i := range size {
		q.add(d, 1, crowdClick(i))
	}
	d.Commit(0)
	return d
}

func crowdClick(i int) click {
	return click{time: int64(i), user: fmt.Sprint("user", i), amount: int64(i), note: fmt.Sprint("note", i)}
}

func TestOneChangeCostsTheSameInAnySession(t *testing.T) {
	const longAfter = 100 * gap
	cases := []struct {
		name                string
		retracts, published bool
		weight              int64
		click               click
	}{
		{name: "an event extends an open session", weight: 1, click: click{time: -gap, user: "user7", note: "new"}},
		{name: "an event falls in a published session", published: true, weight: 1, click: click{time: 9, user: "user7", note: "new"}},
		{name: "a row is added among changes", retracts: true, published: true, weight: 1, click: crowdClick(7)},
		{name: "a row is taken back", retracts: true, published: true, weight: -1, click: crowdClick(7)},
		{name: "the first row of an open session is taken back", retracts: true, weight: -1, click: crowdClick(0)},
	}
	for _, c := range cases {
		for keys := range 2 {
			t.Run(fmt.Sprint(c.name, ", keys ", keys), func(t *testing.T) {
				q := query{keys: keys, distinct: true, retracts: c.retracts}
				cost := func(size int) int {
					d := q.crowdedSession(t, size)
					if c.published {
						d.Commit(longAfter)
					}
					q.add(d, c.weight, c.click)
					return d.Cost(func() { d.Commit(0) })
				}
				require.Equal(t, cost(30), cost(300))
			})
		}
	}
}

func TestMergingMovesTheSmallerSession(t *testing.T) {
	q := query{keys: 1, distinct: true}
	cost := func(size int) int {
		d := q.crowdedSession(t, size)
		q.add(d, 1, click{time: -2 * gap, user: "early"})
		d.Commit(-10 * gap)
		before := d.Store.RowsRead + d.Store.RowsWritten
		q.add(d, 1, click{time: -gap, user: "bridge"})
		d.Commit(-10 * gap)
		require.Equal(t, 1, d.Store.Len(d.Tables()[0]))
		return d.Store.RowsRead + d.Store.RowsWritten - before
	}
	// The small session has closed, so its successor is published: each group is read once.
	require.Equal(t, 270, cost(300)-cost(30))
}

func TestADistinctValueIsStoredOnce(t *testing.T) {
	q := query{keys: 1, partition: 1, distinct: true}
	d := q.start(t)
	for i := range int64(100) {
		q.add(d, 1, click{time: i, user: "ann", amount: i % 10, note: fmt.Sprint(i % 10)})
		d.Commit(i)
	}
	stored := map[string]int{}
	for _, table := range d.Tables() {
		stored[table.Name] = d.Store.Len(table)
	}
	require.Equal(t, map[string]int{"state": 1, "counter": 1, "groups": 1, "distinct1": 10, "distinct2": 10}, stored)
}

func TestASessionThatClosesAtOnceIsNotReadBack(t *testing.T) {
	q := query{keys: 1, partition: 1}
	d := q.crowdedSession(t, 0)
	for i := range 50 {
		q.add(d, 1, crowdClick(i))
	}
	d.Commit(100 * gap)
	require.Len(t, d.Result(), 50)
	require.Zero(t, d.Store.RowsRead)
	require.Equal(t, 50, d.Store.RowsWritten)
}
