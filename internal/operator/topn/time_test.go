package topn_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/operator/topn"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

var firstByTime = topn.Spec{Order: []groupstore.OrderBy{{}}, Limit: 1, KeepsFirst: true}

// visitShape has a visitor and the time of a visit.
func visitShape(final bool) operator.Shape {
	return operator.Shape{
		Keys: []value.Field{{Name: "visitor", Type: value.StringType}}, Values: []value.Field{{Name: "ts", Type: operator.TimeType}},
		Weighted: true, Window: windows.EachMillisecond, OnUpdate: !final, Final: final, Lateness: windows.Lateness{Strict: final},
	}
}

func visit(d *operatortest.Driver, visitor string, millis int64) (counts bool) {
	return d.Add(1, millis, value.String(visitor), operator.Timestamp(millis))
}

func TestAFinalFirstRowWaitsForTheWatermark(t *testing.T) {
	d := operatortest.New(t, firstByTime, visitShape(true))
	visit(d, "a", 50)
	visit(d, "b", 90)
	d.Commit(20)
	require.Empty(t, d.Result())
	d.Restart()
	visit(d, "a", 30)
	d.Commit(30)
	require.Equal(t, []string{"a|30"}, d.Result())
	require.False(t, visit(d, "a", 10))
	visit(d, "a", 40)
	d.Finish()
	require.Equal(t, []string{"a|30", "b|90"}, d.Result())
	require.Zero(t, d.TakenBack)
}

func TestAnEarlierRowCorrectsTheFirstUntilItsWindowExpires(t *testing.T) {
	d := operatortest.New(t, firstByTime, visitShape(false))
	visit(d, "a", 50)
	d.Commit(100)
	visit(d, "a", 40)
	d.Commit(100)
	require.Equal(t, []string{"a|40"}, d.Result())
	feeding, err := d.Feeding([]windows.Span{{Start: 40, End: 60}})
	require.NoError(t, err)
	d.Env.Timeline.Expire(feeding)
	require.False(t, visit(d, "a", 5))
}

func TestAPartitionIsForgottenAfterItsTTL(t *testing.T) {
	spec := firstByTime
	spec.TTL = time.Hour
	d := operatortest.New(t, spec, visitShape(true))
	now := time.Now()
	topn.SetClock(d.Operator, func() time.Time { return now })
	visit(d, "quiet", 1)
	visit(d, "busy", 1)
	visit(d, "waiting", 500)
	d.Commit(10)
	now = now.Add(50 * time.Minute)
	visit(d, "busy", 20)
	d.Commit(20)
	now = now.Add(50 * time.Minute)
	d.ExpireAll(0)
	visit(d, "quiet", 30)
	visit(d, "busy", 30)
	d.Finish()
	require.Equal(t, []string{"busy|1", "quiet|1", "quiet|30", "waiting|500"}, d.Result())
	now = now.Add(2 * time.Hour)
	d.ExpireAll(0)
	d.RequireCountedSlices()
	for _, table := range d.Tables() {
		require.Zero(t, d.Store.Len(table))
	}
}

func TestSortHoldsRowsUntilTheWatermark(t *testing.T) {
	shape := operator.Shape{Values: []value.Field{{Name: "ts", Type: operator.TimeType}}, Weighted: true, Window: windows.EachMillisecond}
	d := operatortest.New(t, topn.SortSpec{Order: []groupstore.OrderBy{{}}}, shape)
	for _, millis := range []int64{3, 9, 3} {
		d.Add(1, millis, operator.Timestamp(millis))
	}
	d.Commit(5)
	require.Equal(t, []string{"3", "3"}, d.Result())
	d.Add(1, 1, operator.Timestamp(1))
	d.Commit(5)
	require.Equal(t, []string{"1", "3", "3"}, d.Result())
	d.Finish()
	require.Equal(t, []string{"1", "3", "3", "9"}, d.Result())
	require.Zero(t, d.Store.Len(d.Tables()[0]))
}
