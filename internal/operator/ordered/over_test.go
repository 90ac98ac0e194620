package ordered_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/over"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

func call(function string, frame over.Frame) over.Call {
	return over.Call{Frame: frame, Call: aggregate.Call{
		Function: function, Name: "f", Args: []int{numberAt}, Filter: aggregate.NoFilter, Type: value.BigIntType,
	}}
}

var (
	allRows  = over.Frame{Rows: true, Preceding: over.Unbounded}
	allPeers = over.Frame{Preceding: over.Unbounded}
)

func lastRows(n int64) over.Frame    { return over.Frame{Rows: true, Preceding: n} }
func lastSeconds(n int64) over.Frame { return over.Frame{Preceding: n * second * value.Millisecond} }

func drawCall(random *rand.Rand) over.Call {
	frame := pick(random, allRows, allPeers, lastRows(random.Int64N(4)), lastRows(40), lastSeconds(random.Int64N(20)), lastSeconds(150))
	switch function := pick(random, "SUM", "COUNT", "MIN", "MAX", "FIRST_VALUE", "LAST_VALUE", "DISTINCT", over.Lag, over.Rank, over.DenseRank); function {
	case "DISTINCT":
		c := call("SUM", frame)
		c.Distinct = true
		return c
	case over.Lag:
		c := call(function, lastRows(random.Int64N(12)))
		c.Args = []int{numberAt, kindAt}[:1+random.IntN(2)]
		return c
	case over.Rank, over.DenseRank:
		return call(function, allPeers)
	default:
		return call(function, frame)
	}
}

// frameOf returns the frame of the i-th of a key's events.
func frameOf(frame over.Frame, events []event, i int) []event {
	if frame.Rows && frame.Preceding == over.Unbounded {
		return events[:i+1]
	}
	if frame.Rows {
		return events[max(i-int(frame.Preceding), 0) : i+1]
	}
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool {
		return e.time > events[i].time || frame.Preceding != over.Unbounded && e.time < events[i].time-frame.Preceding/value.Millisecond
	})
}

func sum(numbers []int64) (total int64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

func resultOf(c over.Call, events []event, i int) int64 {
	var numbers, times []int64
	for _, e := range frameOf(c.Frame, events, i) {
		times = append(times, e.time)
		if e.number >= 0 && !(c.Distinct && slices.Contains(numbers, e.number)) {
			numbers = append(numbers, e.number)
		}
	}
	switch c.Function {
	case over.Lag, over.Lead:
		other := i + int(c.Frame.Preceding)*map[string]int{over.Lag: -1, over.Lead: 1}[c.Function]
		switch {
		case 0 <= other && other < len(events):
			return events[other].number
		case len(c.Args) == 2:
			return events[i].kind
		}
		return -1
	case over.Rank:
		return int64(slices.Index(times, events[i].time) + 1)
	case over.DenseRank:
		return int64(len(slices.Compact(times)))
	case "COUNT":
		return int64(len(numbers))
	}
	return orNull(numbers, map[string]func([]int64) int64{
		"SUM": sum, "MIN": slices.Min[[]int64], "MAX": slices.Max[[]int64],
		"FIRST_VALUE": func(n []int64) int64 { return n[0] }, "LAST_VALUE": func(n []int64) int64 { return n[len(n)-1] },
	}[c.Function])
}

func batchOver(calls []over.Call) func([]event) []string {
	return func(events []event) (rows []string) {
		for i, e := range events {
			row := []int64{e.key, e.time, e.kind, e.number}
			for _, c := range calls {
				row = append(row, resultOf(c, events, i))
			}
			rows = append(rows, spell(row...))
		}
		return rows
	}
}

func TestOverGivesTheBatchAnswer(t *testing.T) {
	checkProperty(t, func(random *rand.Rand) property {
		var calls []over.Call
		for range 1 + random.IntN(3) {
			calls = append(calls, drawCall(random))
		}
		return property{spec: over.Spec{Order: byTime, Calls: calls}, batch: batchOver(calls)}
	})
}

func TestLeadGivesTheBatchAnswer(t *testing.T) {
	checkProperty(t, func(random *rand.Rand) property {
		lead := call(over.Lead, lastRows(pick[int64](random, 0, 1, 1, 2, 30)))
		lead.Args = []int{numberAt, kindAt}[:1+random.IntN(2)]
		calls := []over.Call{lead}
		return property{spec: over.LeadSpec{Order: byTime, Calls: calls}, batch: batchOver(calls)}
	})
}

// history returns an operator that has published a row of one key for each of so many seconds.
func history(t *testing.T, seconds int64, numberAt func(second int64) int64, calls ...over.Call) *feeder {
	f := newFeeder(t, over.Spec{Order: byTime, Calls: calls}, windows.EachMillisecond, 1)
	for i := range seconds {
		f.add(1, event{time: i * second, number: numberAt(i)})
	}
	f.Commit(seconds * second)
	f.Restart()
	return f
}

func scattered(second int64) int64 { return second * 7919 % 1009 }

func TestARowInOrderDoesNotReadItsKeysHistory(t *testing.T) {
	const seconds = 10_000
	f := history(t, seconds, scattered, call("SUM", allRows), call("MAX", lastSeconds(5000)), call("COUNT", lastRows(3000)), call(over.Lag, lastRows(1)))
	cost := f.Cost(func() {
		f.add(1, event{time: seconds*second + 1, number: 1})
		f.Commit(seconds*second + 1)
	})
	require.Less(t, cost, 30)
	require.Zero(t, f.TakenBack)
}

func TestALateRowStopsWhereItsEffectStops(t *testing.T) {
	f := history(t, 10_000, scattered, call("SUM", lastRows(2)), call("MIN", lastSeconds(2)))
	cost := f.Cost(func() {
		f.add(1, event{time: 100*second + 1, number: 5000})
		f.add(1, event{time: 9000*second + 1, number: 5000})
		f.Commit(0)
	})
	require.Less(t, cost, 40)
	require.Equal(t, 4, f.TakenBack)
}

func TestALateRowCorrectsAllLaterTotalsInChunks(t *testing.T) {
	f := history(t, 15_000, scattered, call("COUNT", allRows))
	f.add(1, event{time: 1, number: 1})
	f.Commit(0)
	require.Equal(t, 14_999, f.TakenBack)
	require.Less(t, f.LargestChunk, 15_000)
	require.Contains(t, f.result(), spell(0, 14_999*second, 0, scattered(14_999), 15_001))
}

func TestAMinimumOfRisingValuesOutlivesItsCheckpoint(t *testing.T) {
	calls := []over.Call{call("MIN", lastRows(200))}
	f := newFeeder(t, over.Spec{Order: byTime, Calls: calls}, windows.EachMillisecond, 1)
	var events []event
	for i := range int64(900) {
		events = append(events, event{time: i, number: i % 700 / 2})
		f.add(1, events[i])
		if i%37 == 0 {
			f.Commit(i)
		}
	}
	f.Finish()
	require.ElementsMatch(t, batchOver(calls)(events), f.result())
}

func TestRowsThatHaveWaitedAreNeverTakenBack(t *testing.T) {
	calls := []over.Call{call("COUNT", allPeers)}
	f := newFeeder(t, over.Spec{Order: byTime, Calls: calls}, windows.EachMillisecond, 2000)
	random := rand.New(rand.NewPCG(1, 1))
	var events []event
	for i := range 1500 {
		// Half of the rows tie, so that many packs begin at one turn.
		events = append(events, event{time: random.Int64N(2) * random.Int64N(500), number: int64(i)})
		f.add(1, events[i])
		if i%5 == 0 {
			f.Apply(nil)
		}
	}
	f.Commit(250)
	require.NotEmpty(t, f.result())
	f.Commit(500)
	require.Zero(t, f.TakenBack)
	require.Zero(t, f.Store.Len(f.Tables()[1]))
	want := batchOver(calls)(eachKey(events)[0])
	slices.Sort(want)
	require.Equal(t, want, slices.Sorted(slices.Values(f.result())))
}

func TestRetentionKeepsOnlyWhatLaterRowsNeed(t *testing.T) {
	const seconds, later = 3000, 10_000 * second
	for _, c := range []struct {
		call  over.Call
		pages int
		want  int64
	}{
		{call("COUNT", allRows), 1, seconds + 1},
		{call("COUNT", lastRows(10)), 1, 11},
		{call("COUNT", lastSeconds(100)), 0, 1},
	} {
		t.Run(fmt.Sprint(c.call.Frame), func(t *testing.T) {
			f := history(t, seconds, scattered, c.call)
			f.Commit(later - 1)
			f.ExpireAll(later - operator.RowSlice)
			require.Equal(t, c.pages, f.Store.Len(f.Tables()[0]))
			f.RequireCountedSlices()
			require.False(t, f.add(1, event{time: -second}), "a row before the deleted ones")
			require.True(t, f.add(1, event{time: later}))
			f.Finish()
			require.Contains(t, f.result(), spell(0, later, 0, 0, c.want))
		})
	}
}

func TestARowWhoseFrameIsTooLargeIsRefusedUntilItShrinks(t *testing.T) {
	percentile := call("PERCENTILE", lastSeconds(1))
	percentile.Options.Percentages = []float64{0.5}
	percentile.Type = value.DoubleType
	f := newFeeder(t, over.Spec{Order: byTime, Calls: []over.Call{percentile}}, windows.EachMillisecond, 1)
	crowd := event{number: -1}
	f.add(10_000, crowd)
	f.add(1, event{time: 1, number: -1})
	f.Finish()
	require.Contains(t, f.result(), "refused: the frame of PERCENTILE has more than 10000 rows; shorten it")
	f.add(-10_000, crowd)
	f.Finish()
	require.Equal(t, []string{spell(0, 1, 0, -1, -1)}, f.result())
}
