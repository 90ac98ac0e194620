package flow_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/budget"
	"pgweir/internal/flow"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// database is a lookup table in which key n has the rows 0 to n-1.
type database struct {
	rowBytes int
	queries  [][]int64
}

func (d *database) fetch(_ context.Context, keys [][]value.Value, limit int) ([]flow.Matches, error) {
	var asked []int64
	matches := make([]flow.Matches, len(keys))
	total := 0
	for i, key := range keys {
		asked = append(asked, key[0].Int())
		for n := range key[0].Int() {
			matches[i].Rows = append(matches[i].Rows, []value.Value{key[0], value.Int(n)})
			matches[i].Bytes += d.rowBytes
		}
		total += matches[i].Bytes
	}
	d.queries = append(d.queries, asked)
	if total > limit {
		return nil, flow.ErrTooLarge
	}
	return matches, nil
}

func column(index int) *expr.Expr { return expr.Column(index, "c", value.BigIntType) }

// joinRunner joins rows of one key with the database, and gives the matches' numbers.
func joinRunner(t *testing.T, d *database, lookup plan.Lookup, cacheBytes int) *flow.Runner {
	lookup.Columns = []value.Field{{Name: "key", Type: value.BigIntType}, {Name: "n", Type: value.BigIntType}}
	lookup.Keys = []int{0}
	lookup.Probes = []*expr.Expr{column(0)}
	lookup.CacheRows = 1000
	table, err := flow.NewTable(&lookup, d.fetch, cacheBytes)
	require.NoError(t, err)
	steps := []plan.Step{&lookup, &plan.Project{Columns: []*expr.Expr{column(2)}}}
	return flow.NewRunner(steps, &expr.Env{}, flow.Tables{&lookup: table})
}

func input(t *testing.T, arrived time.Time, keys ...int64) flow.Input {
	rows := &flow.Rows{Width: 1}
	for i, key := range keys {
		rows.Add(int32(i), []value.Value{value.Int(key)})
	}
	return flow.Input{Rows: rows, Arrived: arrived, Fail: func(_ int32, err error) { t.Errorf("a row failed: %v", err) }}
}

func collect(t *testing.T, runner *flow.Runner, in flow.Input) *flow.Rows {
	rows, err := runner.Collect(t.Context(), in, budget.Record)
	require.NoError(t, err)
	return rows
}

func TestJoinGivesEveryMatchInOrderWhateverItsSize(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		d := &database{rowBytes: 1 + random.IntN(2000)}
		runner := joinRunner(t, d, plan.Lookup{}, random.IntN(budget.Chunk))
		var keys, want, got []int64
		for i := range int64(random.IntN(50)) {
			keys = append(keys, random.Int64N(1<<random.IntN(12)))
			for n := range keys[i] {
				want = append(want, i, n)
			}
		}
		err := runner.Stream(t.Context(), input(t, time.Now(), keys...), func(rows *flow.Rows) error {
			require.Less(t, rows.Bytes(), budget.Chunk)
			for i, from := range rows.From {
				got = append(got, int64(from), rows.Row(i)[0].Int())
			}
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, want, got, "seed %d", seed)
	}
}

func TestLeftJoinKeepsAnUnmatchedRow(t *testing.T) {
	rows := collect(t, joinRunner(t, &database{}, plan.Lookup{Left: true}, budget.Lookups), input(t, time.Now(), 0, 1))
	require.Equal(t, []value.Value{value.Null, value.Int(0)}, rows.Values)
}

func TestReadServesOnlyTheRowsThatHadArrived(t *testing.T) {
	d := &database{}
	runner := joinRunner(t, d, plan.Lookup{}, budget.Lookups)
	backlog := time.Now().Add(-time.Minute)
	collect(t, runner, input(t, backlog, 1, 2, 1))
	collect(t, runner, input(t, backlog, 2, 3))
	collect(t, runner, input(t, time.Now().Add(time.Minute), 2))
	require.Equal(t, [][]int64{{1, 2}, {3}, {2}}, d.queries)
}

func TestCacheDropsTheOldestToStayWithinItsBytes(t *testing.T) {
	d := &database{rowBytes: 10_000}
	runner := joinRunner(t, d, plan.Lookup{}, 55_000)
	for _, key := range []int64{1, 2, 3, 2, 1} {
		collect(t, runner, input(t, time.Time{}, key))
	}
	require.Equal(t, [][]int64{{1}, {2}, {3}, {1}}, d.queries)
}

func TestKeyWithTooManyMatchesFailsOnlyItsRow(t *testing.T) {
	in := input(t, time.Now(), 1, 17, 2)
	var failed []int32
	in.Fail = func(from int32, err error) {
		require.ErrorContains(t, err, "more than 16 MB")
		failed = append(failed, from)
	}
	rows := collect(t, joinRunner(t, &database{rowBytes: budget.Megabyte}, plan.Lookup{}, budget.Lookups), in)
	require.Equal(t, []int32{1}, failed)
	require.Equal(t, []int32{0, 2, 2}, rows.From)
}

func TestCollectGivesUpAtItsLimit(t *testing.T) {
	runner := flow.NewRunner([]plan.Step{&plan.Repeat{Count: 0}}, &expr.Env{}, nil)
	_, err := runner.Collect(t.Context(), input(t, time.Now(), 1<<40), budget.Chunk)
	require.ErrorIs(t, err, flow.ErrTooLarge)
	require.Equal(t, []int32{0, 0, 1}, collect(t, runner, input(t, time.Now(), 2, 1)).From)
}

func TestStreamStopsAtTheFirstError(t *testing.T) {
	runner := flow.NewRunner([]plan.Step{&plan.Repeat{Count: 0}}, &expr.Env{}, nil)
	broken := errors.New("the sink is gone")
	require.ErrorIs(t, runner.Stream(t.Context(), input(t, time.Now(), 1<<40), func(*flow.Rows) error { return broken }), broken)
}
