package session_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/operator/session"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

const gap = 1000

// query groups by the first keys of user and page.
type query struct {
	keys, partition    int
	distinct, retracts bool
	lists              bool // operatortest.ListCalls
}

type click struct {
	time       int64
	user, page string
	amount     int64
	note       string
}

func (q query) spec() session.Spec {
	call := func(function string, result value.Type, args ...int) aggregate.Call {
		return aggregate.Call{Function: function, Name: strings.ToLower(function), Args: args, Filter: aggregate.NoFilter, Type: result}
	}
	calls := []aggregate.Call{
		call("COUNT", value.BigIntType), call("SUM", value.BigIntType, 0), call("MIN", value.BigIntType, 0),
		call("MAX", value.BigIntType, 0), call("FIRST_VALUE", value.StringType, 1), call("LAST_VALUE", value.StringType, 1),
	}
	if q.distinct {
		for _, c := range []aggregate.Call{call("COUNT", value.BigIntType, 1), call("SUM", value.BigIntType, 0)} {
			c.Distinct = true
			c.Name += "_distinct"
			calls = append(calls, c)
		}
	}
	if q.lists {
		calls = append(calls, operatortest.ListCalls()...)
	}
	return session.Spec{Calls: calls, Partition: q.partition}
}

// valueCount is how many of operatortest.ListValues the query uses.
func (q query) valueCount() int {
	if q.lists {
		return len(operatortest.ListValues)
	}
	return 2
}

func (q query) shape() operator.Shape {
	return operator.Shape{
		Keys:     []value.Field{{Name: "user", Type: value.StringType}, {Name: "page", Type: value.StringType}}[:q.keys],
		Values:   operatortest.ListValues[:q.valueCount()],
		Retracts: q.retracts, Window: windows.Spec{Kind: windows.Session, Size: gap},
	}
}

func (q query) start(t *testing.T) *operatortest.Driver {
	return operatortest.New(t, q.spec(), q.shape())
}

func (q query) add(d *operatortest.Driver, weight int64, c click) bool {
	keys := []value.Value{value.String(c.user), value.String(c.page)}[:q.keys]
	values := []value.Value{value.Int(c.amount), value.String(c.note), value.Float(float64(c.amount))}
	return d.Add(weight, c.time, append(keys, values[:q.valueCount()]...)...)
}

func (c click) key(length int) string {
	return strings.Join(append([]string{""}, []string{c.user, c.page}[:length]...), "|")
}

func byKey(clicks []click, length int) map[string][]click {
	grouped := map[string][]click{}
	for _, c := range clicks {
		grouped[c.key(length)] = append(grouped[c.key(length)], c)
	}
	return grouped
}

// sessions is the definition: a partition's clicks in order, cut where they are over a gap apart.
func (q query) sessions(clicks []click) (sessions [][]click) {
	for _, rest := range byKey(clicks, q.partition) {
		slices.SortFunc(rest, func(a, b click) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.note, b.note)) })
		for len(rest) > 0 {
			n := 1
			for n < len(rest) && rest[n].time-rest[n-1].time <= gap {
				n++
			}
			sessions = append(sessions, rest[:n])
			rest = rest[n:]
		}
	}
	return sessions
}

func spanOf(clicks []click) windows.Span {
	return windows.Span{Start: clicks[0].time, End: clicks[len(clicks)-1].time + gap}
}

// batch returns the rows of the sessions that end by a time.
func (q query) batch(clicks []click, by int64) (rows []string) {
	for _, inSession := range q.sessions(clicks) {
		span := spanOf(inSession)
		for key, group := range byKey(inSession, q.keys) {
			if span.End <= by {
				rows = append(rows, fmt.Sprintf("%d|%d|%d%s|%s", span.Start, span.End, span.End-1, key, q.aggregates(group)))
			}
		}
	}
	slices.Sort(rows)
	return rows
}

func (q query) aggregates(group []click) string {
	var amounts []int64
	notes := map[string]bool{}
	for _, c := range group {
		amounts = append(amounts, c.amount)
		notes[c.note] = true
	}
	slices.Sort(amounts)
	sum := func(numbers []int64) (total int64) {
		for _, n := range numbers {
			total += n
		}
		return total
	}
	row := fmt.Sprintf("%d|%d|%d|%d|%s|%s", len(group), sum(amounts), amounts[0], amounts[len(amounts)-1], group[0].note, group[len(group)-1].note)
	if q.distinct {
		row += fmt.Sprintf("|%d|%d", len(notes), sum(slices.Compact(amounts)))
	}
	if q.lists {
		var rows []operatortest.NotedRow
		for _, c := range group {
			rows = append(rows, operatortest.NotedRow{Time: c.time, Amount: c.amount, Note: c.note})
		}
		row += "|" + operatortest.ListResults(rows)
	}
	return row
}

func everyQuery(t *testing.T, test func(*testing.T, query)) {
	for _, keys := range [][2]int{{0, 0}, {1, 1}, {1, 0}, {2, 1}, {2, 2}} {
		for _, distinct := range []bool{false, true} {
			for _, retracts := range []bool{false, true} {
				q := query{keys: keys[0], partition: keys[1], distinct: distinct, retracts: retracts}
				t.Run(fmt.Sprintf("%+v", q), func(t *testing.T) { test(t, q) })
			}
		}
	}
}

// randomClick has a time on a coarse grid, so that sessions often just touch, and colliding
// users often have sessions with the same bounds.
func randomClick(random *rand.Rand, around int64) click {
	users := []string{operatortest.CollidingKeys[0], operatortest.CollidingKeys[1], "a user with a long name"}
	time := around + gap/2*random.Int64N(24)
	if random.IntN(8) == 0 {
		time++
	}
	return click{
		time: time, user: users[random.IntN(len(users))], page: fmt.Sprint("page", random.IntN(3)),
		amount: random.Int64N(5), note: fmt.Sprint("note", random.IntN(4)),
	}
}

// history drives an operator at random, and keeps the clicks that count.
type history struct {
	query
	t      *testing.T
	d      *operatortest.Driver
	random *rand.Rand
	clicks []click
	now    int64
}

func (q query) newHistory(t *testing.T, seed uint64) *history {
	h := &history{query: q, t: t, d: q.start(t), random: rand.New(rand.NewPCG(seed, 0)), now: -10 * gap}
	h.d.Store.PauseEvery = []int{1, 2, 5, 1000}[h.random.IntN(4)]
	return h
}

func (h *history) change() {
	if h.retracts && len(h.clicks) > 0 && h.random.IntN(5) < 2 {
		at := h.random.IntN(len(h.clicks))
		if h.add(h.d, -1, h.clicks[at]) {
			h.clicks = slices.Delete(h.clicks, at, at+1)
		}
		return
	}
	if c := randomClick(h.random, h.now); h.add(h.d, 1, c) {
		h.clicks = append(h.clicks, c)
	}
}

func (h *history) step() {
	d := h.d
	for range h.random.IntN(8) {
		h.change()
		if h.random.IntN(10) == 0 {
			d.Apply(nil)
		}
	}
	h.now += h.random.Int64N(2 * gap)
	if h.random.IntN(8) == 0 {
		d.Finish()
	} else {
		d.Commit(h.now + h.random.Int64N(8*gap))
	}
	switch h.random.IntN(8) {
	case 0:
		d.Restart()
	case 1:
		d.Do(d.Republish)
	case 2:
		d.ExpireAll(h.now)
	}
	h.check()
}

// check allows for open sessions in the result: they stay once a part of them was published.
func (h *history) check() {
	result := h.d.Result()
	require.Subset(h.t, result, h.batch(h.clicks, h.d.Env.Timeline.Published))
	require.Subset(h.t, h.batch(h.clicks, windows.MaxTime), result)
	require.Len(h.t, slices.Compact(slices.Clone(result)), len(result))
	h.d.RequireCountedSlices()

	next := windows.MaxTime
	for _, clicks := range h.sessions(h.clicks) {
		if end := spanOf(clicks).End; end > h.d.Env.Timeline.Published {
			next = min(next, end)
		}
	}
	require.Equal(h.t, next, h.d.Env.Timeline.NextEnd)
}

// finish checks the whole result, and that retention then leaves nothing behind.
func (h *history) finish() {
	h.d.Commit(h.now + 100*gap)
	require.Equal(h.t, h.batch(h.clicks, windows.MaxTime), h.d.Result())
	h.d.ExpireAll(h.now + 100*gap)
	h.d.Do(h.d.Republish)
	require.Equal(h.t, h.batch(h.clicks, windows.MaxTime), h.d.Result())
	require.Empty(h.t, h.d.Store.Slices())
	for _, table := range h.d.Tables() {
		if table.Name != "counter" {
			require.Zero(h.t, h.d.Store.Len(table), table.Name)
		}
	}
}

func TestSessionsMatchTheBatchQuery(t *testing.T) {
	everyQuery(t, func(t *testing.T, q query) {
		for seed := range uint64(4) {
			t.Log("seed", seed)
			q.lists = seed == 0
			h := q.newHistory(t, seed)
			for range 20 {
				h.step()
			}
			h.finish()
		}
	})
}
