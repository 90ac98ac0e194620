package keep_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/keep"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

const second = 1000

var tumble = windows.Spec{Kind: windows.Tumble, Size: second}

func start(t *testing.T, window windows.Spec) *operatortest.Driver {
	return operatortest.New(t, keep.Spec{Consumer: 2}, operator.Shape{
		Keys: []value.Field{{Name: "user", Type: value.StringType}}, Values: []value.Field{{Name: "amount", Type: value.BigIntType}},
		Window: window, Retracts: true, AfterWindows: true,
	})
}

// origin is an operator.Origin that can be a map's key.
type origin struct {
	stage            int
	start, end, hash int64
}

func (o origin) list() []operator.Origin {
	return []operator.Origin{{Stage: o.stage, Span: windows.Span{Start: o.start, End: o.end}, Hash: o.hash}}
}

func withdraw(d *operatortest.Driver, from origin) {
	d.AddChunk(&operator.Chunk{Withdrawn: from.list()})
}

// give buffers a row of an origin, and returns it as the operator should emit it.
func give(d *operatortest.Driver, from origin, amount int64) string {
	time := from.end - 1
	chunk := d.Chunk(1, time, value.String("ann"), value.Int(amount))
	chunk.Origins = from.list()
	d.AddChunk(chunk)
	if d.Env.Window.Kind == windows.None {
		time = from.end
	}
	return fmt.Sprintf("%d|ann|%d", time, amount)
}

func TestKeptRowsAreThoseNotWithdrawn(t *testing.T) {
	for seed := range uint64(40) {
		d, random := start(t, []windows.Spec{tumble, {Kind: windows.None}}[seed%2]), rand.New(rand.NewPCG(seed, 0))
		d.Store.PauseEvery = []int{1, 2, 5, 1000}[random.IntN(4)]
		given := map[origin][]string{}
		for range 20 {
			for range random.IntN(20) {
				// Origins often differ in only one respect.
				from := origin{stage: 3 + random.IntN(2), start: -random.Int64N(2), end: second * (1 + random.Int64N(2)), hash: random.Int64N(2) << 40}
				if random.IntN(3) == 0 {
					withdraw(d, from)
					delete(given, from)
				} else {
					given[from] = append(given[from], give(d, from, random.Int64N(3)))
				}
			}
			d.Apply(nil)
			if random.IntN(4) == 0 {
				d.Restart()
			}
			var want []string
			for _, rows := range given {
				want = append(want, rows...)
			}
			slices.Sort(want)
			require.Equal(t, want, d.Result(), "seed %d", seed)
			d.RequireCountedSlices()
		}
		once := d.Result()
		d.Do(d.Operator.(operator.Replayer).Replay)
		require.ElementsMatch(t, slices.Concat(once, once), d.Result(), "seed %d", seed)
	}
}

func TestPackedRowsAreWithdrawnLikeSingleOnes(t *testing.T) {
	for seed := range uint64(10) {
		d, random := start(t, tumble), rand.New(rand.NewPCG(seed, 0))
		d.Store.PauseEvery = []int{1, 3, 1000}[random.IntN(3)]
		given, mostPages := map[origin][]string{}, 0
		for round := range int64(12) {
			// Hashes tend to rise, so some rows fall among a window's pages and some after them.
			draw := func() origin {
				return origin{stage: 3, end: second * (1 + random.Int64N(2)), hash: random.Int64N(100 * (round + 1))}
			}
			for range []int{0, 3, 2000}[random.IntN(3)] {
				from := draw()
				withdraw(d, from)
				delete(given, from)
			}
			for range random.IntN(800) {
				from := draw()
				given[from] = append(given[from], give(d, from, random.Int64N(1000)))
			}
			d.Apply(nil)
			want := slices.Concat(slices.Collect(maps.Values(given))...)
			slices.Sort(want)
			require.Equal(t, want, d.Result(), "seed %d", seed)
			d.RequireCountedSlices()
			mostPages = max(mostPages, d.Store.Len(d.Tables()[1]))
		}
		require.Greater(t, mostPages, 4, "seed %d", seed)
		once := d.Result()
		d.Do(d.Operator.(operator.Replayer).Replay)
		require.Equal(t, slices.Sorted(slices.Values(slices.Concat(once, once))), d.Result(), "seed %d", seed)
	}
}

func TestRowsAtExpiredTimesAreFinal(t *testing.T) {
	d := start(t, tumble)
	old, recent := origin{stage: 3, end: second}, origin{stage: 3, start: second, end: 2 * second}
	var want []string
	for amount := range int64(20) {
		want = append(want, give(d, old, amount))
	}
	give(d, recent, 1)
	d.Apply(nil)
	d.Env.Timeline.Expire([]windows.Span{{Start: 0, End: second}})
	d.ExpireAll(windows.MinTime)
	require.Equal(t, 1, d.Store.Len(d.Tables()[0]))
	require.Zero(t, d.Store.Len(d.Tables()[1]))

	withdraw(d, old)
	give(d, old, 100)
	withdraw(d, recent)
	d.Apply(nil)
	require.ElementsMatch(t, want, d.Result())
	d.RequireCountedSlices()
	require.Zero(t, d.Store.Len(d.Tables()[0]))
}

func TestOneCorrectionCostsTheSameBesideAnyState(t *testing.T) {
	cost := func(size int64) int {
		d := start(t, tumble)
		for hash := range size {
			give(d, origin{stage: 3, end: second, hash: hash}, hash)
		}
		d.Apply(nil)
		corrected := origin{stage: 3, end: second, hash: 7}
		withdraw(d, corrected)
		give(d, corrected, -1)
		return d.Cost(func() { d.Apply(nil) })
	}
	require.Equal(t, cost(30), cost(300))
}
