package groupby_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupby"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

const second = 1000

// query groups clicks by user. It always counts them and sums their amounts.
type query struct {
	window             windows.Spec
	picks              bool // MIN, MAX, FIRST_VALUE and LAST_VALUE
	lists              bool // operatortest.ListCalls
	distinct, retracts bool
	strict, onUpdate   bool
	packs              bool // the job packs DISTINCT values where it can
}

type click struct {
	time   int64
	user   string
	amount int64
	note   string // "" stands for NULL
}

func (q query) start(t *testing.T) *operatortest.Driver {
	const amount, note = 0, 1
	call := func(function string, result value.Type, args ...int) aggregate.Call {
		return aggregate.Call{Function: function, Name: strings.ToLower(function), Args: args, Filter: aggregate.NoFilter, Type: result}
	}
	calls := []aggregate.Call{call("COUNT", value.BigIntType), call("SUM", value.BigIntType, amount)}
	if q.picks {
		calls = append(calls, call("MIN", value.BigIntType, amount), call("MAX", value.StringType, note),
			call("FIRST_VALUE", value.BigIntType, amount), call("LAST_VALUE", value.StringType, note))
	}
	if q.distinct {
		for _, c := range []aggregate.Call{call("COUNT", value.BigIntType, note), call("SUM", value.BigIntType, amount)} {
			c.Distinct = true
			calls = append(calls, c)
		}
	}
	if q.lists {
		calls = append(calls, operatortest.ListCalls()...)
	}
	spec := groupby.Spec{Calls: calls}
	shape := operator.Shape{
		Keys:     []value.Field{{Name: "user", Type: value.StringType}},
		Values:   operatortest.ListValues,
		LongKeys: !q.picks && !q.lists, Retracts: q.retracts, Window: q.window, OnUpdate: q.onUpdate || q.window.Kind == windows.None,
	}
	if q.strict {
		shape.Lateness = windows.Lateness{Strict: true, Allowed: 2 * second, AllOrNone: spec.NeedsAllOrNone(&shape)}
	}
	d := operatortest.New(t, spec, shape)
	if q.packs {
		packDistinct(d)
	}
	return d
}

func (c click) noted() operatortest.NotedRow {
	return operatortest.NotedRow{Time: c.time, Amount: c.amount, Note: c.note}
}

func add(d *operatortest.Driver, weight int64, c click) bool {
	return d.Add(weight, c.time, append([]value.Value{value.String(c.user)}, c.noted().Values()...)...)
}

// A change is a click that was added or taken back, in its windows from firstEnd on.
type change struct {
	click
	weight, firstEnd int64
}

// batch computes the rows of the windows that end by a time.
func (q query) batch(changes []change, by int64) (rows []string) {
	type group struct {
		end  int64
		user string
	}
	groups := map[group][]click{}
	for _, c := range changes {
		for end := range q.window.Each(q.window.Ends(c.time).Within(windows.Ends{First: c.firstEnd, Last: by})) {
			g := group{end, c.user}
			if c.weight > 0 {
				groups[g] = append(groups[g], c.click)
			} else {
				at := slices.Index(groups[g], c.click)
				groups[g] = slices.Delete(groups[g], at, at+1)
			}
		}
	}
	for g, clicks := range groups {
		window := "NULL|NULL|NULL"
		if q.window.Kind != windows.None {
			window = fmt.Sprintf("%d|%d|%d", q.window.Start(g.end), g.end, g.end-1)
		}
		if len(clicks) > 0 {
			rows = append(rows, window+"|"+g.user+"|"+q.aggregates(clicks))
		}
	}
	slices.Sort(rows)
	return rows
}

func (q query) aggregates(clicks []click) string {
	var sum, distinctSum int64
	amounts, notes := map[int64]bool{}, map[string]bool{}
	for _, c := range clicks {
		sum += c.amount
		if !amounts[c.amount] {
			distinctSum += c.amount
		}
		amounts[c.amount] = true
		notes[c.note] = true
	}
	delete(notes, "")
	row := fmt.Sprintf("%d|%d", len(clicks), sum)
	if q.picks {
		first := slices.MinFunc(clicks, func(a, b click) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.amount, b.amount)) })
		greatest, last := "NULL", "NULL"
		if noted := slices.DeleteFunc(slices.Clone(clicks), func(c click) bool { return c.note == "" }); len(noted) > 0 {
			greatest = slices.Max(slices.Collect(maps.Keys(notes)))
			last = slices.MaxFunc(noted, func(a, b click) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.note, b.note)) }).note
		}
		row += fmt.Sprintf("|%d|%s|%d|%s", slices.Min(slices.Collect(maps.Keys(amounts))), greatest, first.amount, last)
	}
	if q.distinct {
		row += fmt.Sprintf("|%d|%d", len(notes), distinctSum)
	}
	if q.lists {
		var rows []operatortest.NotedRow
		for _, c := range clicks {
			rows = append(rows, c.noted())
		}
		row += "|" + operatortest.ListResults(rows)
	}
	return row
}

// history drives an operator at random, and keeps the changes that count.
type history struct {
	query
	d       *operatortest.Driver
	random  *rand.Rand
	changes []change
	present []click // those that may be taken back
	now     int64

	thirdUser string
}

// longPrefix is more than a sort key holds.
var longPrefix = strings.Repeat("n", 300)

func (h *history) randomClick() click {
	users := []string{operatortest.CollidingKeys[0], operatortest.CollidingKeys[1], h.thirdUser}
	notes := []string{"", "a", "z", longPrefix + "1", longPrefix + "2", longPrefix + "3"}
	return click{
		time: h.now + second/2*(h.random.Int64N(20)-12), user: users[h.random.IntN(len(users))],
		amount: h.random.Int64N(5) - 1, note: notes[h.random.IntN(len(notes))],
	}
}

func (h *history) change() {
	c := change{click: h.randomClick(), weight: 1}
	if h.retracts && len(h.present) > 0 && h.random.IntN(5) < 2 {
		at := max(len(h.present)-1-h.random.IntN(6), 0)
		c = change{click: h.present[at], weight: -1}
		h.present = slices.Delete(h.present, at, at+1)
	}
	rule := h.d.Env.Timeline.Lateness()
	c.firstEnd, _ = rule.Live(h.window, c.time, h.d.Env.Timeline.Watermark)
	if !add(h.d, c.weight, c.click) {
		return
	}
	h.changes = append(h.changes, c)
	if c.weight > 0 {
		h.present = append(h.present, c.click)
	}
}

func (h *history) step() {
	for range h.random.IntN(12) {
		h.change()
		if h.random.IntN(10) == 0 {
			h.d.Apply(nil)
		}
	}
	h.now += h.random.Int64N(2 * second)
	if h.random.IntN(10) == 0 {
		h.d.Finish()
	} else {
		h.d.Commit(h.now)
	}
}

func (q query) checkHistory(t *testing.T, seed uint64) {
	h := &history{query: q, d: q.start(t), random: rand.New(rand.NewPCG(seed, 0)), now: -5 * second}
	h.d.Store.PauseEvery = []int{1, 5, 1000, 1000}[h.random.IntN(4)]
	h.thirdUser = "a user with a long name"
	if q.window.Single() {
		h.thirdUser = strings.Repeat("u", 2000)
		if h.d.Env.LongKeys {
			h.thirdUser += h.thirdUser
		}
	}
	check := func(when string) {
		require.Equal(t, q.batch(h.changes, h.d.Env.Timeline.Published), h.d.Result(), "seed %d, %s", seed, when)
		h.d.RequireCountedSlices()
	}
	for range 8 {
		h.step()
		check("after a commit")
		h.d.Disturb(h.random)
		check("after a disturbance")
	}
	if q.window.Kind != windows.None {
		h.d.Commit(h.now + 100*second)
		h.d.ExpireAll(h.now + 100*second)
		h.d.Do(h.d.Republish)
		require.Equal(t, q.batch(h.changes, windows.MaxTime), h.d.Result(), "seed %d", seed)
		h.d.RequireNoState()
	}
}

func TestGroupsMatchTheBatchQuery(t *testing.T) {
	for name, window := range map[string]windows.Spec{
		"no window":     {Kind: windows.None},
		"TUMBLE":        {Kind: windows.Tumble, Size: 2 * second, Offset: 300},
		"HOP":           {Kind: windows.Hop, Size: 4 * second, Step: second},
		"uneven HOP":    {Kind: windows.Hop, Size: 5 * second, Step: 2 * second, Offset: 700},
		"HOP with gaps": {Kind: windows.Hop, Size: 2 * second, Step: 3 * second},
		"fine HOP":      {Kind: windows.Hop, Size: 9 * second, Step: second / 2},
		"CUMULATE":      {Kind: windows.Cumulate, Size: 4 * second, Step: second, Offset: 200},
	} {
		t.Run(name, func(t *testing.T) {
			// Each seed's bits choose the query, so that every combination comes up. Lists do without onUpdate.
			for seed := range uint64(48) {
				has := func(bit int) bool { return seed>>bit&1 == 1 }
				q := query{
					window: window, picks: has(0), distinct: has(1), retracts: has(2),
					strict: has(3) && window.Kind != windows.None, onUpdate: has(4), lists: has(5),
				}
				q.checkHistory(t, seed)
				if q.distinct && !q.retracts && window.Single() {
					q.packs = true
					q.checkHistory(t, seed)
				}
			}
		})
	}
}
