package rank_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/operator/rank"
	"pgweir/internal/operator/ranking"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

const (
	windowSize = 2000
	longAfter  = 100 * windowSize
)

// query ranks a window's clicks, or each user's, by their amount or their note.
type query struct {
	function                       ranking.Function
	limit                          int64
	byUser, byNote                 bool
	descending, nullsFirst, update bool
}

type click struct {
	time   int64
	user   string
	amount int64
	note   string // "" stands for NULL
}

func (q query) start(t *testing.T) *operatortest.Driver {
	shape := operator.Shape{
		Values:   []value.Field{{Name: "amount", Type: value.BigIntType}, {Name: "note", Type: value.StringType}},
		Retracts: true, Window: windows.Spec{Kind: windows.Tumble, Size: windowSize}, OnUpdate: q.update,
	}
	if q.byUser {
		shape.Keys = []value.Field{{Name: "user", Type: value.StringType}}
	}
	order := groupstore.OrderBy{Descending: q.descending, NullsFirst: q.nullsFirst}
	if q.byNote {
		order.Value = 1
	}
	return operatortest.New(t, rank.Spec{Function: q.function, Order: []groupstore.OrderBy{order}, Limit: q.limit}, shape)
}

func (q query) add(d *operatortest.Driver, weight int64, c click) bool {
	row := []value.Value{value.String(c.user), value.Int(c.amount), value.Null}
	if c.note != "" {
		row[2] = value.String(c.note)
	}
	if !q.byUser {
		row = row[1:]
	}
	return d.Add(weight, c.time, row...)
}

// compare is the query's ORDER BY, and then the other values.
func (q query) compare(a, b click) int {
	return cmp.Or(q.orderBy(a, b), cmp.Compare(a.amount, b.amount), cmp.Compare(a.note, b.note))
}

func (q query) orderBy(a, b click) int {
	order, reversed := cmp.Compare(a.amount, b.amount), q.descending
	if q.byNote {
		order = cmp.Compare(a.note, b.note)
	}
	if q.byNote && (a.note == "" || b.note == "") {
		reversed = !q.nullsFirst
	}
	if reversed {
		order = -order
	}
	return order
}

// batch computes the rows of the windows that end by a time.
func (q query) batch(clicks []click, by int64) (rows []string) {
	partitions := map[string][]click{} // by the text that their rows begin with
	for _, c := range clicks {
		end := (value.FloorDiv(c.time, windowSize) + 1) * windowSize
		partition := fmt.Sprintf("%d|%d|%d", end-windowSize, end, end-1)
		if q.byUser {
			partition += "|" + c.user
		}
		if end <= by {
			partitions[partition] = append(partitions[partition], c)
		}
	}
	for partition, members := range partitions {
		slices.SortFunc(members, q.compare)
		var number int64
		for i, c := range members {
			switch {
			case i > 0 && q.function != ranking.RowNumber && q.orderBy(members[i-1], c) == 0:
			case q.function == ranking.DenseRank:
				number++
			default:
				number = int64(i + 1)
			}
			if number <= q.limit {
				rows = append(rows, fmt.Sprintf("%s|%d|%s|%d", partition, c.amount, cmp.Or(c.note, "NULL"), number))
			}
		}
	}
	slices.Sort(rows)
	return rows
}

// longPrefix is more than a sort key holds.
var longPrefix = strings.Repeat("n", 300)

func randomClick(random *rand.Rand, now int64) click {
	users := []string{operatortest.CollidingKeys[0], operatortest.CollidingKeys[1], strings.Repeat("u", 2000)}
	notes := []string{"", "a", "ab", "z", longPrefix, longPrefix + "1", longPrefix + "2", longPrefix + "3"}
	return click{
		time: now + random.Int64N(3*windowSize) - 2*windowSize, user: users[random.IntN(len(users))],
		amount: random.Int64N(3) - 1, note: notes[random.IntN(len(notes))],
	}
}

func TestRanksMatchTheBatchQuery(t *testing.T) {
	// Each seed's bits choose the query, so that every combination comes up.
	for seed := range uint64(96 + 48) {
		has := func(bit int) bool { return seed>>bit&1 == 1 }
		q := query{limit: []int64{1, 3, 50}[seed%96>>5], byUser: has(0), byNote: has(1), descending: has(2), nullsFirst: has(3), update: has(4)}
		if seed >= 96 {
			q.function = []ranking.Function{ranking.Rank, ranking.DenseRank}[seed%3%2]
		}
		d, random := q.start(t), rand.New(rand.NewPCG(seed, 0))
		d.Store.PauseEvery = []int{1, 2, 5, 1000}[random.IntN(4)]
		var (
			clicks []click
			now    int64
		)
		change := func() {
			if len(clicks) > 0 && random.IntN(3) == 0 {
				if at := random.IntN(len(clicks)); q.add(d, -1, clicks[at]) {
					clicks = slices.Delete(clicks, at, at+1)
				}
			} else if c := randomClick(random, now); q.add(d, 1, c) {
				clicks = append(clicks, c)
			}
		}
		check := func() {
			require.Equal(t, q.batch(clicks, d.Env.Timeline.Published), d.Result(), "seed %d", seed)
			d.RequireCountedSlices()
		}
		for range 12 {
			for range random.IntN(30) {
				change()
				if random.IntN(20) == 0 {
					d.Apply(nil)
				}
			}
			now += random.Int64N(windowSize / 2)
			d.Commit(now)
			check()
			d.Disturb(random)
			check()
		}
		d.Commit(longAfter)
		d.ExpireAll(longAfter)
		d.Do(d.Republish)
		check()
		d.RequireNoState()
	}
}

func crowdClick(i int) click {
	return click{user: fmt.Sprint("user", i%2*i), amount: int64(i), note: "note"}
}

func TestOneChangeCostsTheSameBesideAnyState(t *testing.T) {
	for name, q := range map[string]query{"Top-N": {limit: 10}, "deduplication": {limit: 1, byUser: true}} {
		for state, watermark := range map[string]int64{"open": 0, "published": longAfter} {
			for _, weight := range []int64{1, -1} {
				cost := func(size int) int {
					d := q.start(t)
					for i := range size {
						q.add(d, 1, crowdClick(i))
					}
					d.Commit(watermark)
					q.add(d, weight, crowdClick(0))
					return d.Cost(func() { d.Commit(watermark) })
				}
				require.Equal(t, cost(30), cost(300), "%s, %s, weight %d", name, state, weight)
			}
		}
	}
}

func TestRowsThatShareASortKeyAreReadOnce(t *testing.T) {
	const rows = 100
	q := query{limit: 1, byNote: true}
	d := q.start(t)
	for i := range 2 * rows {
		q.add(d, 1, click{note: fmt.Sprint(longPrefix, i)})
		if i == rows-1 {
			d.Commit(0)
		}
	}
	d.Commit(0)
	require.Equal(t, rows, d.Store.RowsRead)
}

func TestEqualRowsAreEmittedInChunks(t *testing.T) {
	const rows = 3 * budget.ChunkRows
	q := query{limit: 2 * rows}
	d := q.start(t)
	for range rows {
		q.add(d, 1, click{})
	}
	d.Commit(longAfter)
	q.add(d, 1, click{})
	d.Commit(longAfter)
	require.Len(t, slices.Compact(d.Result()), rows+1)
	require.LessOrEqual(t, d.LargestChunk, budget.ChunkRows)
}
