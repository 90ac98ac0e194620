package join_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/join"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

var seeds = flag.Int("seeds", 160, "how many joins to draw")

// input is a row of either side. A key of nullKey is NULL.
type input struct{ key, time, amount int64 }

const nullKey = -1000

// setup is a join of rows that have a key, a time and an amount.
type setup struct {
	kind       join.Kind
	bounds     *join.Bounds
	textKey    bool
	nullsMatch bool
	compares   bool // a match needs the left amount to be at most the right one
	sides      [2]join.Side
}

// fixture is a join that is being tested.
type fixture struct {
	setup
	*operatortest.Driver
	rows [2][]input
}

// The columns of the joined row. A side's are its key, its time and its amount.
const (
	sideWidth = 3
	amountAt  = 2
	matchedAt = 2 * sideWidth
)

func newFixture(t testing.TB, s setup) *fixture {
	shape := operator.Shape{Keys: []value.Field{{Name: "k", Type: value.BigIntType}}, Weighted: true, LongKeys: true, OnUpdate: s.bounds == nil}
	if s.textKey {
		shape.Keys[0].Type = value.StringType
	}
	if s.bounds != nil {
		shape.Window = windows.EachMillisecond
	}
	shape.Values = []value.Field{{Name: "is_right", Type: value.BooleanType}}
	spec := join.Spec{Join: s.kind, Sides: s.sides, Bounds: s.bounds, NullsMatch: []bool{s.nullsMatch}}
	for side, name := range join.SideNames {
		shape.Values = append(shape.Values, value.Field{Name: name + "_time", Type: operator.TimeType}, value.Field{Name: name + "_amount", Type: value.BigIntType})
		spec.Sides[side].Values = 2
		spec.Sides[side].TimeAt = 1
	}
	if s.compares {
		var err error
		spec.Condition, err = expr.Call("<=", expr.Column(amountAt, "l", value.BigIntType), expr.Column(sideWidth+amountAt, "r", value.BigIntType))
		require.NoError(t, err)
	}
	switch {
	case s.kind.GivesPairs():
		spec.Output = []int{0, 1, 2, 3, 4, 5}
	case s.kind == join.Mark:
		spec.Output = []int{0, 1, 2, matchedAt}
	default:
		spec.Output = []int{0, 1, 2}
	}
	return &fixture{setup: s, Driver: operatortest.New(t, spec, shape)}
}

// change buffers a row of a side, and reports whether it counted.
func (f *fixture) change(side int, weight int64, r input) bool {
	key := value.Int(r.key)
	switch {
	case r.key == nullKey:
		key = value.Null
	case f.textKey:
		key = value.String(fmt.Sprint(r.key))
	}
	own := []value.Value{operator.Timestamp(r.time), value.Int(r.amount)}
	if side == join.RightSide && f.keepsOnlyRightKeys() {
		own[1] = value.Null
		if f.bounds == nil {
			own[0] = value.Null
		}
	}
	var values [2][2]value.Value
	copy(values[side][:], own)
	time := r.time
	if f.isWindow() {
		time--
	}
	return f.Add(weight, time, slices.Concat([]value.Value{key, value.Bool(side == join.RightSide)}, values[0][:], values[1][:])...)
}

func (s setup) isWindow() bool { return s.bounds != nil && s.bounds.Window }

// keepsOnlyRightKeys reports whether the planner would give the right side no values.
func (s setup) keepsOnlyRightKeys() bool {
	return !s.kind.GivesPairs() && !s.compares && (s.bounds == nil || s.isWindow())
}

func (s setup) matches(l, r input) bool {
	inTime := s.bounds == nil || s.bounds.Lower <= r.time-l.time && r.time-l.time <= s.bounds.Upper
	return l.key == r.key && (l.key != nullKey || s.nullsMatch) && inTime && (!s.compares || l.amount <= r.amount)
}

func (r input) String() string {
	return strings.Replace(fmt.Sprintf("%d|%d|%d", r.key, r.time, r.amount), fmt.Sprint(nullKey), "NULL", 1)
}

// isDue reports whether a row without a match should have appeared.
func (f *fixture) isDue(side int, r input) bool {
	published := f.Env.Timeline.Published
	switch {
	case f.bounds == nil:
		return true
	case f.isWindow():
		return r.time <= published
	case side == join.LeftSide:
		return r.time+f.bounds.Upper < published
	default:
		return r.time-f.bounds.Lower < published
	}
}

// expected joins the rows so far in nested loops.
func (f *fixture) expected() (rows []string) {
	const padding = "NULL|NULL|NULL"
	for _, l := range f.rows[join.LeftSide] {
		due := f.isDue(join.LeftSide, l)
		if f.bounds != nil && f.bounds.HoldsMatches && !due {
			continue
		}
		matched := false
		for _, r := range f.rows[join.RightSide] {
			if !f.matches(l, r) {
				continue
			}
			matched = true
			if f.kind.GivesPairs() {
				rows = append(rows, l.String()+"|"+r.String())
			}
		}
		switch {
		case f.kind == join.Mark && (matched || due):
			rows = append(rows, l.String()+"|"+strings.ToUpper(fmt.Sprint(matched)))
		case f.kind == join.Semi && matched, f.kind == join.Anti && !matched && due:
			rows = append(rows, l.String())
		case (f.kind == join.Left || f.kind == join.Full) && !matched && due:
			rows = append(rows, l.String()+"|"+padding)
		}
	}
	for _, r := range f.rows[join.RightSide] {
		matched := slices.ContainsFunc(f.rows[join.LeftSide], func(l input) bool { return f.matches(l, r) })
		if f.kind.KeepsUnmatched(join.RightSide) && !matched && f.isDue(join.RightSide, r) {
			rows = append(rows, padding+"|"+r.String())
		}
	}
	slices.Sort(rows)
	return rows
}

func drawSetup(random *rand.Rand) setup {
	s := setup{kind: join.Kind(random.IntN(7)), textKey: random.IntN(4) == 0, nullsMatch: random.IntN(4) == 0, compares: random.IntN(2) == 0}
	for side := range s.sides {
		s.sides[side].Retracts = random.IntN(2) == 0
	}
	switch random.IntN(3) {
	case 0:
		lower := 1000 * (random.Int64N(30) - 20)
		s.bounds = &join.Bounds{Lower: lower, Upper: lower + 1000*random.Int64N(25)}
	case 1:
		s.bounds = &join.Bounds{Window: true, HoldsMatches: true}
		if s.kind == join.Inner || s.kind == join.Semi {
			s.bounds.HoldsMatches = random.IntN(2) == 0
		}
	}
	return s
}

// drawChange adds a row near a time, or takes one back.
func (f *fixture) drawChange(random *rand.Rand, keys, now int64) {
	side := random.IntN(2)
	rows := f.rows[side]
	if f.sides[side].Retracts && len(rows) > 0 && random.IntN(3) == 0 {
		if i := random.IntN(len(rows)); f.change(side, -1, rows[i]) {
			f.rows[side] = slices.Delete(rows, i, i+1)
		}
		return
	}
	r := input{key: random.Int64N(keys) - 3, time: now - 1000*random.Int64N(20), amount: random.Int64N(3)}
	if random.IntN(12) == 0 {
		r.key = nullKey
	}
	if random.IntN(12) == 0 {
		r.time -= 100_000
	}
	if f.isWindow() {
		r.time = r.time / 10_000 * 10_000
	}
	if copies := 1 + random.IntN(8)/7; f.change(side, int64(copies), r) {
		f.rows[side] = append(rows, slices.Repeat([]input{r}, copies)...)
	}
}

func TestResultIsTheBatchJoinAfterEveryCommit(t *testing.T) {
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		f := newFixture(t, drawSetup(random))
		f.Store.PauseEvery = 1 + random.IntN(20)
		keys := []int64{1, 6, 80}[random.IntN(3)]
		largest := []int{4, 4, 4, 40}[random.IntN(4)]
		now := int64(1_000_000)
		for commit := range 240 / largest {
			for range random.IntN(largest) {
				f.drawChange(random, keys, now)
			}
			now += 1000 * random.Int64N(6)
			if random.IntN(4) == 0 {
				f.Apply(nil)
			} else {
				f.Commit(now - 10_000 - random.Int64N(2))
			}
			require.Equal(t, f.expected(), f.Result(), "seed %d, commit %d: %+v", seed, commit, f.setup)
			f.RequireCountedSlices()
			f.Disturb(random)
		}
		f.Finish()
		f.Env.Timeline.Published = windows.MaxTime // all rows must have appeared
		require.Equal(t, f.expected(), f.Result(), "seed %d: %+v", seed, f.setup)
		if f.bounds != nil {
			f.ExpireAll(windows.MaxTime / 4)
			f.RequireNoState()
		}
	}
}

func TestTakingBackEveryRowLeavesNoState(t *testing.T) {
	for seed := range *seeds / 8 {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		s := drawSetup(random)
		s.sides = [2]join.Side{{Retracts: true}, {Retracts: true}}
		f := newFixture(t, s)
		for range 5 {
			for range 30 {
				f.drawChange(random, 6, 1_000_000)
			}
			f.Finish()
		}
		for side, rows := range f.rows {
			for _, r := range rows {
				f.change(side, -1, r)
			}
		}
		f.Finish()
		require.Empty(t, f.Result())
		f.RequireNoState()
	}
}
