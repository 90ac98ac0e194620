package ordered_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

var seeds = flag.Int("seeds", 40, "how many inputs each property test draws")

// event is an input row of all the tests. A number below 0 stands for NULL.
type event struct {
	key, time, kind, number int64
}

// The positions of an event's Values.
const (
	timeAt = iota
	kindAt
	numberAt
	flagAt
	paddingAt
)

var byTime = ordered.Order{{Value: timeAt, NullsFirst: true}}

func shapeOf(window windows.Spec) operator.Shape {
	return operator.Shape{
		Keys: []value.Field{{Name: "k", Type: value.BigIntType}},
		Values: []value.Field{
			{Name: "ts", Type: operator.TimeType}, {Name: "kind", Type: value.BigIntType}, {Name: "n", Type: value.BigIntType},
			{Name: "flag", Type: value.BooleanType}, {Name: "padding", Type: value.StringType},
		},
		Window: window, OnUpdate: window.Kind == windows.None, Weighted: true, Retracts: true,
	}
}

// feeder gives events to an operator. Their padding decides how many fit a page.
type feeder struct {
	*operatortest.Driver
	padding string
}

func newFeeder(t *testing.T, spec operator.Spec, window windows.Spec, padding int) *feeder {
	return &feeder{operatortest.New(t, spec, shapeOf(window)), strings.Repeat("#", padding)}
}

func number(n int64) value.Value {
	if n < 0 {
		return value.Null
	}
	return value.Int(n)
}

func (f *feeder) add(weight int64, e event) bool {
	return f.Add(weight, e.time, value.Int(e.key), operator.Timestamp(e.time), value.Int(e.kind), number(e.number), value.Null, value.String(f.padding))
}

// result returns the operator's rows without the flag and the padding.
func (f *feeder) result() []string {
	rows := f.Result()
	for i, row := range rows {
		rows[i] = strings.Replace(row, "|NULL|"+f.padding, "", 1)
	}
	return rows
}

func spell(numbers ...int64) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", "|"), "-1", "NULL")
}

// eachKey returns each key's events in their order.
func eachKey(events []event) [][]event {
	sorted := slices.SortedFunc(slices.Values(events), func(a, b event) int {
		return slices.Compare([]int64{a.key, a.time, a.kind, a.number}, []int64{b.key, b.time, b.kind, b.number})
	})
	return slices.Collect(operator.Runs(sorted, func(a, b event) bool { return a.key == b.key }))
}

// second is the step of the drawn times. Some hundreds of events then span several slices.
const second = 1000

// property is an operator with the plain computation of its result from one key's events.
type property struct {
	spec      operator.Spec
	batch     func(events []event) []string
	needsTime bool
}

// checkProperty feeds drawn operators with drawn events: out of order, in batches of any size, with
// rows that are taken back, flushes, restarts and retention.
func checkProperty(t *testing.T, draw func(*rand.Rand) property) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			p := draw(random)
			window := windows.EachMillisecond
			if !p.needsTime && random.IntN(4) == 0 {
				window = windows.Spec{}
			}
			f := newFeeder(t, p.spec, window, []int{1, 400, 3000}[random.IntN(3)])
			var want []string
			for _, events := range eachKey(f.feed(random)) {
				want = append(want, p.batch(events)...)
			}
			require.ElementsMatch(t, want, f.result())
			f.RequireCountedSlices()
		})
	}
}

// feed returns the events that count in the end.
func (f *feeder) feed(random *rand.Rand) (counted []event) {
	keys, disorder, batch := 1+random.Int64N(3), []int64{1, 10, 300}[random.IntN(3)], 1+random.IntN(40)
	var now int64
	for range 250 {
		now += random.Int64N(4) * second
		if at := random.IntN(len(counted) + 1); at < len(counted) && random.IntN(8) == 0 && f.add(-1, counted[at]) {
			counted = slices.Delete(counted, at, at+1)
		}
		e := event{random.Int64N(keys), max(now-random.Int64N(disorder)*second, 0), random.Int64N(3), random.Int64N(7) - 1}
		for range 1 + random.IntN(10)/9 {
			if f.add(1, e) {
				counted = append(counted, e)
			}
		}
		if random.IntN(batch) == 0 {
			f.commit(random, now-5*second)
		}
	}
	f.Finish()
	return counted
}

func (f *feeder) commit(random *rand.Rand, watermark int64) {
	switch random.IntN(12) {
	case 0, 1:
		f.Apply(nil)
	case 2:
		f.Finish()
	default:
		f.Commit(watermark)
	}
	if horizon := f.Env.Timeline.Horizon(0, true, windows.MaxTime); horizon.Passed != windows.MinTime && random.IntN(6) == 0 {
		f.ExpireAll(horizon.Passed - random.Int64N(60)*second)
	}
	if random.IntN(4) == 0 {
		f.Restart()
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// orNull returns the result of f for some numbers, or NULL if there are none.
func orNull(numbers []int64, f func([]int64) int64) int64 {
	if len(numbers) == 0 {
		return -1
	}
	return f(numbers)
}
