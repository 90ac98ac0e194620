package ordered_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/pattern"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// The readings of every pattern here. Its conditions compare the first with a constant or with the second.
const (
	kindReading = iota
	firstKindReading
)

func reading(function string, variable, argument, offset int) pattern.Reading {
	t := value.BigIntType
	if argument == timeAt {
		t = operator.TimeType
	}
	return pattern.Reading{Variable: variable, Offset: offset, Call: aggregate.Call{
		Function: function, Name: "r", Args: []int{argument}, Filter: aggregate.NoFilter, Type: t,
	}}
}

// likeFirst stands for the kind of a match's first row.
const likeFirst = 3

// testPattern is a pattern in which each variable takes the rows that aren't of some kind.
type testPattern struct {
	pattern.Spec
	excluded []int64
}

func newPattern(t *testing.T, variables []pattern.Variable, excluded ...int64) *testPattern {
	for i, kind := range excluded {
		other := expr.Literal(value.Int(kind), value.BigIntType)
		if kind == likeFirst {
			other = expr.Column(firstKindReading, "first", value.BigIntType)
		}
		var err error
		variables[i].Condition, err = expr.Call("<>", expr.Column(kindReading, "kind", value.BigIntType), other)
		require.NoError(t, err)
	}
	return &testPattern{excluded: excluded, Spec: pattern.Spec{
		Order: byTime, Variables: variables, ReminderFlag: flagAt, Emitted: []int{2, 3, 4, 5},
		Readings: []pattern.Reading{
			reading(pattern.Last, pattern.AllRows, kindAt, 0), reading(pattern.First, pattern.AllRows, kindAt, 0),
			reading(pattern.First, pattern.AllRows, timeAt, 0), reading(pattern.Last, pattern.AllRows, timeAt, 0),
			reading("SUM", 0, numberAt, 0), reading(pattern.Last, 1, numberAt, 1),
		},
	}}
}

func drawPattern(t *testing.T, random *rand.Rand) *testPattern {
	var (
		variables []pattern.Variable
		excluded  []int64
	)
	for range 1 + random.IntN(3) {
		least := random.Int64N(3)
		v := pattern.Variable{Name: "V", Min: least, Max: pick(random, max(least, 1), least+2, math.MaxInt32), Reluctant: random.IntN(3) == 0}
		v.Greedy = !v.Reluctant && v.Min < v.Max && v.Max > 1
		variables = append(variables, v)
		excluded = append(excluded, random.Int64N(4))
	}
	variables = append(variables, pattern.Variable{Name: "V", Min: 1, Max: 1})
	p := newPattern(t, variables, append(excluded, random.Int64N(4))...)
	p.Within = pick[int64](random, 0, 8, 30) * second * value.Millisecond
	p.Skip = pattern.Skip{To: pick(random, pattern.ToNextRow, pattern.PastLastRow, pattern.ToFirst, pattern.ToLast), Variable: 1}
	return p
}

// ways searches, by backtracking, for the ways to go on from a match that has some counts of rows
// so far. It returns the complete ones, best first, and whether any is still open at the end.
func (p *testPattern) ways(events []event, counts []int64, variable int) (complete [][]int64, isOpen bool) {
	at := sum(counts)
	switch {
	case counts[len(counts)-1] == 1:
		return [][]int64{counts}, false
	case at == int64(len(events)):
		return nil, p.Within == 0
	case p.Within > 0 && (events[at].time-events[0].time)*value.Millisecond >= p.Within:
		return nil, false
	}
	v := p.Variables[variable]
	meets := events[at].kind != p.excluded[variable] && (p.excluded[variable] != likeFirst || events[at].kind != events[0].kind)
	var taking, passing [][]int64
	var takingIsOpen, passingIsOpen bool
	if meets && counts[variable] < v.Max {
		more := slices.Clone(counts)
		more[variable]++
		taking, takingIsOpen = p.ways(events, more, variable)
	}
	if counts[variable] >= v.Min && !(meets && v.Greedy) {
		passing, passingIsOpen = p.ways(events, counts, variable+1)
	}
	if v.Reluctant {
		return append(passing, taking...), takingIsOpen || passingIsOpen
	}
	return append(taking, passing...), takingIsOpen || passingIsOpen
}

func (p *testPattern) batch(events []event) (rows []string) {
	for len(events) > 0 {
		complete, isOpen := p.ways(events, make([]int64, len(p.Variables)), 0)
		if complete == nil && isOpen {
			break
		}
		skipped := int64(1)
		if complete != nil {
			var row string
			row, skipped = p.measure(events, slices.MinFunc(complete, func(a, b []int64) int { return int(sum(a) - sum(b)) }))
			rows = append(rows, row)
		}
		events = events[skipped:]
	}
	return rows
}

// measure returns the row of a match that begins some events, and how many of them it skips.
func (p *testPattern) measure(events []event, counts []int64) (row string, skipped int64) {
	skipped = [...]int64{pattern.ToNextRow: 1, pattern.PastLastRow: sum(counts), pattern.ToFirst: counts[0], pattern.ToLast: counts[0] + counts[1] - 1}[p.Skip.To]
	switch {
	case p.Skip.To >= pattern.ToFirst && counts[1] == 0:
		return "refused: AFTER MATCH can't skip to V, which has no row in this match", 1
	case skipped == 0:
		return "refused: AFTER MATCH can't skip to V, which is the first row of this match", 1
	}
	var numbers []int64
	for _, e := range events[:counts[0]] {
		if e.number >= 0 {
			numbers = append(numbers, e.number)
		}
	}
	beforeLast := int64(-1)
	if counts[1] > 1 {
		beforeLast = events[counts[0]+counts[1]-2].number
	}
	return spell(events[0].key, events[0].time, events[sum(counts)-1].time, orNull(numbers, sum), beforeLast), skipped
}

func TestAPatternGivesTheBatchAnswer(t *testing.T) {
	checkProperty(t, func(random *rand.Rand) property {
		p := drawPattern(t, random)
		return property{spec: p.Spec, batch: p.batch, needsTime: true}
	})
}

func TestTooManyPartialMatchesAreRefused(t *testing.T) {
	p := newPattern(t, []pattern.Variable{{Min: 1, Max: math.MaxInt32, Reluctant: true}, {Min: 1, Max: math.MaxInt32, Reluctant: true}, {Min: 1, Max: 1}}, 1, 1, 0)
	f := newFeeder(t, p.Spec, windows.EachMillisecond, 1)
	for i := range int64(120) {
		f.add(1, event{time: i})
	}
	f.Finish()
	require.Len(t, f.result(), 1)
	require.True(t, strings.HasPrefix(f.result()[0], "refused: the key has more than 5000 partial matches"), f.result())
}

func TestAMatchWaitsForAnOlderOneToRunOutOfTime(t *testing.T) {
	// In PATTERN (A B{1,}? C), C must be of another kind than A.
	const noKind = 9
	p := newPattern(t, []pattern.Variable{{Min: 1, Max: 1}, {Min: 1, Max: math.MaxInt32, Reluctant: true}, {Min: 1, Max: 1}}, noKind, noKind, likeFirst)
	p.Within = 10 * second * value.Millisecond
	f := newFeeder(t, p.Spec, windows.EachMillisecond, 1)
	for i, kind := range []int64{0, 1, 0, 0} {
		f.add(1, event{time: int64(i) * second, kind: kind})
	}
	f.Commit(10*second - 1)
	require.Empty(t, f.result())
	f.Restart()
	f.Commit(10 * second)
	require.Equal(t, []string{spell(0, second, 3*second, 0, -1)}, f.result())
}
