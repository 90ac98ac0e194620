package groupby_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupby"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/sql/aggregate"
	"pgweir/windows"
)

// The positions among operatortest.ListCalls.
const listagg, distinctArray, quartiles, thirdQuartile = 0, 1, 3, 5

const noWindow = "NULL|NULL|NULL|"

func startLists(t *testing.T, window windows.Spec, calls []aggregate.Call) *operatortest.Driver {
	shape := operator.Shape{Values: operatortest.ListValues, Retracts: true, Window: window, OnUpdate: true}
	return operatortest.New(t, groupby.Spec{Calls: calls}, shape)
}

func oneCall(t *testing.T, number int) *operatortest.Driver {
	return startLists(t, windows.Spec{}, operatortest.ListCalls()[number:number+1])
}

func TestPercentilesFollowLargeGroupsAsTheyGrowAndShrink(t *testing.T) {
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 1))
		calls := operatortest.ListCalls()
		d := startLists(t, windows.Spec{}, []aggregate.Call{calls[thirdQuartile], calls[quartiles]})
		require.Len(t, d.Tables(), 3, "the groups, and one table each of values and of anchors")
		var amounts []int64
		for commit := range 40 {
			centre, spread := random.Int64N(2000), 1+random.Int64N(500)
			for range random.IntN(120) {
				amounts = append(amounts, centre+random.Int64N(spread))
				d.Add(1, 0, operatortest.NotedRow{Amount: amounts[len(amounts)-1]}.Values()...)
			}
			for n := random.IntN(5 * (commit + 1)); n > 0 && len(amounts) > 1; n-- {
				at := random.IntN(len(amounts))
				d.Add(-1, 0, operatortest.NotedRow{Amount: amounts[at]}.Values()...)
				amounts = slices.Delete(amounts, at, at+1)
			}
			d.Commit(0)
			slices.Sort(amounts)
			want := noWindow + operatortest.ThirdQuartile(amounts) + "|" + operatortest.Quartiles(amounts)
			require.Equal(t, []string{want}, d.Result(), "seed %d, commit %d", seed, commit)
		}
		for _, amount := range amounts {
			d.Add(-1, 0, operatortest.NotedRow{Amount: amount}.Values()...)
		}
		d.Commit(0)
		for _, table := range d.Tables() {
			require.Zero(t, d.Store.Len(table), table.Name)
		}
	}
}

func TestListsOfLargeSlicesAreMerged(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	d := startLists(t, windows.Spec{Kind: windows.Hop, Size: 4 * second, Step: second}, operatortest.ListCalls())
	var rows []operatortest.NotedRow
	for range 12_000 {
		row := operatortest.NotedRow{Time: random.Int64N(4 * second)}
		row.Amount = random.Int64N(20)*random.Int64N(20) + row.Time/50
		rows = append(rows, row)
		d.Add(1, row.Time, row.Values()...)
	}
	d.Finish()
	require.Contains(t, d.Result(), "0|4000|3999|"+operatortest.ListResults(rows))
}

func TestACommitDoesNotReadALargeGroupAgain(t *testing.T) {
	const size = 20_000
	for name, c := range map[string]struct {
		call      int
		different int64
		want      string
	}{
		"PERCENTILE": {quartiles, size, "[4999.0, 14999.0, 19999.0]"},
		"DISTINCT":   {distinctArray, 3, "[0, 1, 2]"},
	} {
		d := oneCall(t, c.call)
		for i := range int64(size) {
			d.Add(1, i, operatortest.NotedRow{Amount: i % c.different}.Values()...)
		}
		d.Commit(0)
		d.Add(1, size, operatortest.NotedRow{Amount: 2}.Values()...)
		require.Less(t, d.Cost(func() { d.Commit(0) }), size/40, name)
		require.Equal(t, []string{noWindow + c.want}, d.Result(), name)
	}
}

func TestALongListIsRefusedUntilItIsShortAgain(t *testing.T) {
	for _, distinct := range []bool{false, true} {
		call := operatortest.ListCalls()[listagg]
		call.Distinct = distinct
		d := startLists(t, windows.Spec{}, []aggregate.Call{call})
		change := func(weight int64) {
			for _, letter := range []string{"a", "b"} {
				d.Add(weight, 0, operatortest.NotedRow{Note: strings.Repeat(letter, aggregate.MaxListBytes/2)}.Values()...)
			}
			d.Commit(0)
		}
		d.Add(1, 0, operatortest.NotedRow{Note: "short"}.Values()...)
		change(1)
		require.Len(t, d.Result(), 1)
		require.Contains(t, d.Result()[0], "refused: the list is too long: the limit is 4 MB")
		change(-1)
		require.Equal(t, []string{noWindow + "short"}, d.Result())
	}
}
