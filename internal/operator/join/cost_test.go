package join_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/join"
)

const (
	left  = join.LeftSide
	right = join.RightSide
	// many is more rows than any of these tests lets a commit touch.
	many = 20_000
	// few bounds the rows that a small change may read, write and emit.
	few = 10
)

// cost returns the cost of committing one change.
func (f *fixture) cost(side int, weight int64, r input) int {
	f.change(side, weight, r)
	return f.Cost(func() { f.Commit(r.time) })
}

func TestIdsThatCountUpSharePages(t *testing.T) {
	f := newFixture(t, setup{kind: join.Inner})
	for id := range int64(many) {
		f.change(left, 1, input{key: id})
	}
	require.Less(t, f.Cost(f.Finish), many/50)
	require.Less(t, f.cost(right, 1, input{key: 77}), few)
	require.Len(t, f.Result(), 1)
}

func TestChangeOfAHotKeyDoesNotReadItsOwnSide(t *testing.T) {
	for _, retracts := range []bool{false, true} {
		f := newFixture(t, setup{kind: join.Full, compares: true, sides: [2]join.Side{{Retracts: retracts}, {}}})
		for amount := range int64(many) {
			f.change(left, 1, input{key: 1, amount: amount})
		}
		f.change(right, 1, input{key: 1, amount: many})
		f.Finish()
		require.Less(t, f.cost(left, 1, input{key: 1, amount: 5}), few)
		require.Less(t, f.cost(right, 1, input{key: 2}), few, "a neighbour")
		if retracts {
			require.Less(t, f.cost(left, -1, input{key: 1, amount: 6}), few)
		}
	}
}

func TestCrowdedBucketIsSplitOnce(t *testing.T) {
	f := newFixture(t, setup{kind: join.Inner})
	const commits = 500
	for amount := range int64(commits) {
		f.change(left, 1, input{key: 1, amount: amount})
		f.change(left, 1, input{key: 2, amount: amount})
		f.Finish()
	}
	f.cost(right, 1, input{key: 3})
	require.Less(t, f.cost(right, 1, input{key: 3}), 2*few)
	f.cost(right, 1, input{key: 2})
	require.Len(t, f.Result(), commits)
}

func TestSemiJoinReadsLeftRowsOnlyWhenTheAnswerChanges(t *testing.T) {
	f := newFixture(t, setup{kind: join.Anti, sides: [2]join.Side{{}, {Retracts: true}}})
	for amount := range int64(many) {
		f.change(left, 1, input{key: 1, amount: amount})
		f.change(right, 1, input{key: 1})
	}
	f.Finish()
	require.Less(t, f.cost(right, 1, input{key: 1}), few)
	require.Less(t, f.cost(right, -many, input{key: 1}), few)
	require.Less(t, f.cost(left, 1, input{key: 1}), few)
	require.Empty(t, f.Result())
	f.cost(right, -1, input{key: 1})
	require.Len(t, f.Result(), many+1)
}

func TestIntervalJoinReadsOnlyNearbyTimes(t *testing.T) {
	f := newFixture(t, setup{kind: join.Left, bounds: &join.Bounds{Upper: 1000}})
	for second := range int64(many) {
		f.change(left, 1, input{key: 1, time: 1000 * second})
	}
	f.Commit(1000 * many / 2)
	require.Less(t, f.cost(right, 1, input{key: 1, time: 1000*many/2 + 2500}), 2*few)
}

func TestMultipliedRowsAreStreamed(t *testing.T) {
	f := newFixture(t, setup{kind: join.Inner})
	const rows = 200
	for amount := range int64(rows) {
		f.change(left, 1, input{key: 1, amount: amount})
		f.change(right, 1, input{key: 1, amount: amount})
	}
	f.Finish()
	require.Equal(t, rows*rows, f.Inserted)
	require.LessOrEqual(t, f.LargestChunk, budget.ChunkRows)
}

func TestRowThatComesWithItsPartnerIsNeverPadded(t *testing.T) {
	for _, kind := range []join.Kind{join.Left, join.Right} {
		f := newFixture(t, setup{kind: kind})
		f.change(left, 1, input{key: 1})
		f.change(right, 1, input{key: 1})
		f.Finish()
		require.Equal(t, []string{"1|0|0|1|0|0"}, f.Result())
		require.Zero(t, f.TakenBack)
	}
}

func TestKeyExpiresWhole(t *testing.T) {
	f := newFixture(t, setup{kind: join.Inner, sides: [2]join.Side{{TTL: time.Hour}, {}}})
	now := time.Unix(1e9, 0)
	join.SetClock(f.Operator, func() time.Time { return now })
	f.cost(left, 1, input{key: 1, amount: 1})
	f.cost(left, 1, input{key: 2, amount: 1})
	now = now.Add(50 * time.Minute)
	f.cost(left, 1, input{key: 1, amount: 2})
	now = now.Add(50 * time.Minute)
	f.ExpireAll(operator.NoTime)
	f.RequireCountedSlices()

	f.cost(right, 1, input{key: 1})
	f.cost(right, 1, input{key: 2})
	require.Equal(t, []string{"1|0|1|1|0|0", "1|0|2|1|0|0"}, f.Result())
	now = now.Add(time.Hour)
	f.ExpireAll(operator.NoTime)
	require.Zero(t, f.Store.Len(f.Tables()[left]))
	require.Zero(t, f.Store.Len(f.Tables()[2]), "the record of keys")
}
