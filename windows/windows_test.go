package windows

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"
)

func randomSpec(random *rand.Rand) Spec {
	step, offset := 1+random.Int64N(7), random.Int64N(41)-20
	return []Spec{
		{Kind: Tumble, Size: step, Offset: offset},
		{Kind: Hop, Size: 1 + random.Int64N(20), Step: step, Offset: offset},
		{Kind: Cumulate, Size: step * (1 + random.Int64N(4)), Step: step, Offset: offset},
	}[random.IntN(3)]
}

// holding lists the windows that hold t by trying every start.
func holding(spec Spec, t int64) (found []Span) {
	period := spec.Size
	if spec.Kind == Hop {
		period = spec.Step
	}
	for start := spec.Offset - 200*period; start <= t; start += period {
		length := spec.Size
		if spec.Kind == Cumulate {
			length = spec.Step
		}
		for ; length <= spec.Size; length += max(spec.Step, 1) {
			if t < start+length {
				found = append(found, Span{start, start + length})
			}
		}
	}
	return found
}

func TestWindowsOfATimeAndOfItsSliceMatchTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		spec, at := randomSpec(random), random.Int64N(200)-100
		for _, probe := range []int64{at, spec.SliceOf(at), spec.SliceOf(at) + spec.SliceSize() - 1} {
			var got []Span
			for end := range spec.Each(spec.Ends(probe)) {
				got = append(got, Span{spec.Start(end), end})
			}
			require.Equal(t, holding(spec, at), got, "%+v at %d", spec, at)
		}
	}
}

func TestNoWindowIsOneEndlessWindow(t *testing.T) {
	var spec Spec
	require.Equal(t, []int64{MaxTime}, slices.Collect(spec.Each(spec.Ends(spec.SliceOf(42)))))
	require.Equal(t, Span{MinTime, MaxTime}, spec.Reach(42))
}

func TestStrictLatenessKeepsWindowsPastTheWatermark(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		spec, at, watermark := randomSpec(random), random.Int64N(40), random.Int64N(60)
		lateness := Lateness{Strict: true, Allowed: random.Int64N(3)}
		first, ok := lateness.Live(spec, at, watermark)
		for _, window := range holding(spec, at) {
			require.Equal(t, window.End-1+lateness.Allowed > watermark, ok && window.End >= first)
		}
	}
}

func TestOnlyExpiredTimesAreLateByDefault(t *testing.T) {
	lateness := Lateness{Expired: Spans{{10, 20}}}
	for at, want := range map[int64]bool{9: true, 10: false, 19: false, 20: true} {
		_, ok := lateness.Live(Spec{Kind: Tumble, Size: 10}, at, 1000)
		require.Equal(t, want, ok, at)
	}
}

type lists struct{ registers [][]int }

func (l *lists) Clear(r int)          { l.registers[r] = nil }
func (l *lists) AddSlice(r, i int)    { l.registers[r] = append(l.registers[r], i) }
func (l *lists) AddRegister(r, o int) { l.registers[r] = append(l.registers[r], l.registers[o]...) }

func TestSliderCombinesExactlyTheWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	const count = 30
	totals := &lists{make([][]int, Registers(count))}
	slider := Slider{Accumulator: totals}
	for range 500 {
		slider.Reset()
		for first, end := 0, 0; end < count; {
			end = min(count, end+random.IntN(4))
			first = min(end, first+random.IntN(4))
			slider.Slide(first, end)
			var want []int
			for i := first; i < end; i++ {
				want = append(want, i)
			}
			require.Equal(t, want, totals.registers[Total])
		}
	}
}

func TestAdvance(t *testing.T) {
	for name, c := range map[string]struct {
		partitions []Partition
		watermark  int64
		idle       bool
	}{
		"lowest":             {[]Partition{{30, false}, {20, false}}, 20, false},
		"unwritten holds":    {[]Partition{{30, false}, {MinTime, false}}, 10, false},
		"idle doesn't hold":  {[]Partition{{30, false}, {MinTime, true}}, 30, false},
		"all idle":           {[]Partition{{30, true}, {20, true}}, 30, true},
		"never back":         {[]Partition{{5, false}}, 10, false},
		"no partitions, yet": {nil, 10, false},
	} {
		watermark, idle := Advance(10, c.partitions)
		require.Equal(t, c.watermark, watermark, name)
		require.Equal(t, c.idle, idle, name)
	}
}

func TestSpans(t *testing.T) {
	set := Union([]Span{{50, 60}, {0, 10}, {10, 20}, {22, 30}, {5, 8}})
	require.Equal(t, Spans{{0, 20}, {22, 30}, {50, 60}}, set)
	require.True(t, set.Covers(Span{5, 20}))
	require.False(t, set.Covers(Span{5, 23}))
	require.Equal(t, Spans{{0, 30}, {50, 60}}, set.Limit(2))
}

func TestWatermarkWaitsOutTheRepeatedHour(t *testing.T) {
	location, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	zone := NewZone(location)
	at := func(hour, minute int) int64 { return time.Date(2021, 11, 7, hour, minute, 0, 0, time.UTC).UnixMilli() }
	require.Equal(t, at(1, 30), zone.Wall(at(5, 30)))
	require.Equal(t, at(1, 30), zone.Wall(at(6, 30)))
	require.Equal(t, at(0, 30), zone.Passed(at(4, 30)))
	require.Equal(t, at(1, 0)-1, zone.Passed(at(5, 30)))
	require.Equal(t, at(1, 30), zone.Passed(at(6, 30)))
}
