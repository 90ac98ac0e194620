package topn_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/operator/ranking"
	"pgweir/internal/operator/topn"
	"pgweir/internal/sql/value"
)

// query ranks each player's scores by their points or their note.
type query struct {
	function                       ranking.Function
	offset, limit                  int64
	numbered, retracts             bool
	byNote, descending, nullsFirst bool
}

type score struct {
	player string
	points int64
	note   string // "" stands for NULL
}

func (q query) spec() topn.Spec {
	order := groupstore.OrderBy{Descending: q.descending, NullsFirst: q.nullsFirst}
	if q.byNote {
		order.Value = 1
	}
	return topn.Spec{
		Function: q.function, Order: []groupstore.OrderBy{order}, Offset: q.offset, Limit: q.limit, Numbered: q.numbered, Time: topn.NoTime,
	}
}

func (q query) shape() operator.Shape {
	return operator.Shape{
		Keys:     []value.Field{{Name: "player", Type: value.StringType}},
		Values:   []value.Field{{Name: "points", Type: value.BigIntType}, {Name: "note", Type: value.StringType}},
		Retracts: q.retracts, Weighted: true, OnUpdate: true,
	}
}

func (q query) start(t *testing.T) *operatortest.Driver {
	return operatortest.New(t, q.spec(), q.shape())
}

func add(d *operatortest.Driver, weight int64, s score) {
	note := value.Null
	if s.note != "" {
		note = value.String(s.note)
	}
	d.Add(weight, 0, value.String(s.player), value.Int(s.points), note)
}

// compare is the query's ORDER BY.
func (q query) compare(a, b score) int {
	order, reversed := cmp.Compare(a.points, b.points), q.descending
	if q.byNote {
		order = cmp.Compare(a.note, b.note)
	}
	if q.byNote && (a.note == "" || b.note == "") {
		reversed = !q.nullsFirst
	}
	if reversed {
		return -order
	}
	return order
}

// batch computes the query's rows from all scores at once.
func (q query) batch(scores []score) (rows []string) {
	sorted := slices.SortedFunc(slices.Values(scores), func(a, b score) int {
		return cmp.Or(cmp.Compare(a.player, b.player), q.compare(a, b), cmp.Compare(a.points, b.points), cmp.Compare(a.note, b.note))
	})
	for own := range operator.Runs(sorted, func(a, b score) bool { return a.player == b.player }) {
		var rank, denseRank int64
		for i, s := range own {
			if i == 0 || q.compare(own[i-1], s) != 0 {
				rank = int64(i + 1)
				denseRank++
			}
			number := [...]int64{ranking.RowNumber: int64(i + 1), ranking.Rank: rank, ranking.DenseRank: denseRank}[q.function]
			row := fmt.Sprintf("%s|%d|%s", s.player, s.points, cmp.Or(s.note, "NULL"))
			if q.numbered {
				row += fmt.Sprintf("|%d", number)
			}
			if q.offset < number && number <= q.limit {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)
	return rows
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawQuery(random *rand.Rand) query {
	flag := func() bool { return random.IntN(2) == 0 }
	return query{
		function: pick(random, ranking.RowNumber, ranking.RowNumber, ranking.Rank, ranking.DenseRank),
		limit:    pick[int64](random, 0, 1, 1, 2, 3, 10, 300), offset: pick[int64](random, 0, 0, 0, 1, 2),
		numbered: flag(), retracts: flag(), byNote: flag(), descending: flag(), nullsFirst: flag(),
	}
}

func drawScore(random *rand.Rand, players int) score {
	long := strings.Repeat("p", 60)
	return score{
		player: pick(random, "", long) + fmt.Sprint(random.IntN(players)),
		points: pick(random, math.MinInt64, -257, -256, -1, 0, 1, 255, 256, math.MaxInt64, random.Int64N(40)),
		note:   pick(random, "", "a", "a\x01", "ab", "b", strings.Repeat("n", 200)+pick(random, "x", "y")),
	}
}

func TestAgreesWithBatch(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		q := drawQuery(random)
		d := q.start(t)
		d.Store.PauseEvery = pick(random, 1, 3, budget.ChunkRows)
		players := pick(random, 1, 3)
		perCommit := pick(random, 2, 30)
		if seed%30 == 0 { // enough for some partitions to be known to have no rows
			players = 400
			perCommit = 600
			d.Store.PauseEvery = budget.ChunkRows
		}
		var scores []score
		for range 8 {
			for range random.IntN(perCommit) {
				if q.retracts && len(scores) > 0 && random.IntN(3) == 0 {
					at := random.IntN(len(scores))
					add(d, -1, scores[at])
					scores = slices.Delete(scores, at, at+1)
					continue
				}
				s, copies := drawScore(random, players), pick(random, 1, 1, 1, 3)
				add(d, int64(copies), s)
				scores = append(scores, slices.Repeat([]score{s}, copies)...)
			}
			d.Commit(0)
			require.Equal(t, q.batch(scores), d.Result(), "seed %d: %+v", seed, q)
			d.RequireCountedSlices()
			d.Disturb(random)
		}
	}
}

// Rows that share more bytes than a sort key holds still have an order, which arrival doesn't decide.
func TestLongTiesDontGoByArrival(t *testing.T) {
	var scores []score
	for i := range 20 {
		scores = append(scores, score{"p", 1, strings.Repeat("n", 3000) + fmt.Sprint(i)})
	}
	var first []string
	for seed := range uint64(6) {
		d := query{limit: 3, numbered: true, retracts: seed%2 == 0}.start(t)
		for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(scores)) {
			add(d, 1, scores[i])
			d.Commit(0)
		}
		if first == nil {
			first = d.Result()
		}
		require.Len(t, first, 3)
		require.Equal(t, first, d.Result())
	}
}

func TestTooLongAnOrderIsRefusedUntilTakenBack(t *testing.T) {
	d := query{limit: 1, byNote: true, retracts: true}.start(t)
	long := score{"p", 1, strings.Repeat("a", 3000)}
	add(d, 1, long)
	add(d, 1, score{"p", 2, "b"})
	d.Commit(0)
	require.Equal(t, []string{"p|2|b", "refused: the values of ORDER BY are too long: the limit is 2,000 bytes"}, d.Result())
	add(d, -1, long)
	d.Commit(0)
	require.Equal(t, []string{"p|2|b"}, d.Result())
}

func TestOrdersEveryKindOfNumber(t *testing.T) {
	huge := value.Int128{Hi: 1 << 40}
	for name, c := range map[string]struct {
		t         value.Type
		ascending []value.Value
	}{
		"DOUBLE": {value.DoubleType, []value.Value{
			value.Float(math.Inf(-1)), value.Float(-1), value.Float(math.Copysign(0, -1)), value.Float(0.5), value.Float(math.Inf(1)), value.Float(math.NaN()),
		}},
		"DECIMAL": {value.DecimalType(38, 0), []value.Value{
			value.Wide(huge.Neg()), value.Wide(value.Int128{Hi: -1, Lo: 1}), value.Int(-1), value.Int(0), value.Wide(value.Int128{Lo: math.MaxUint64}), value.Wide(huge),
		}},
	} {
		shape := operator.Shape{Values: []value.Field{{Name: "x", Type: c.t}, {Name: "place", Type: value.IntType}}, Weighted: true}
		d := operatortest.New(t, topn.Spec{Order: []groupstore.OrderBy{{}}, Limit: 10, Numbered: true, Time: topn.NoTime}, shape)
		for i, v := range slices.Backward(c.ascending) {
			d.Add(1, 0, v, value.Int(int64(i+1)))
		}
		d.Commit(0)
		require.Len(t, d.Result(), len(c.ascending), name)
		for _, row := range d.Result() {
			fields := strings.Split(row, "|")
			require.Equal(t, fields[1], fields[2], name)
		}
	}
}

func TestAChangeCostsTheSameInALargePartition(t *testing.T) {
	for _, retracts := range []bool{false, true} {
		cost := func(rows int64) int {
			d := query{limit: 5, numbered: true, descending: true, retracts: retracts}.start(t)
			for points := range rows {
				add(d, 1, score{"p", points, ""})
			}
			d.Commit(0)
			if !retracts {
				require.Equal(t, 5, d.Store.Len(d.Tables()[0]), "rows past the limit are stored")
			}
			return d.Cost(func() {
				add(d, 1, score{"p", rows, ""})
				add(d, 1, score{"p", -1, ""})
				d.Commit(0)
			})
		}
		require.Equal(t, cost(100), cost(10_000))
	}
}

func TestWithoutNumbersOnlyRowsThatEnterOrLeaveAreEmitted(t *testing.T) {
	d := query{limit: 100}.start(t)
	for points := range int64(100) {
		add(d, 1, score{"p", points, ""})
	}
	d.Commit(0)
	add(d, 1, score{"p", -1, ""})
	d.Commit(0)
	require.Equal(t, 101, d.Inserted)
	require.Equal(t, 1, d.TakenBack)
}

func TestALargeResultComesInChunks(t *testing.T) {
	const rows = 3 * budget.ChunkRows
	d := query{limit: rows, numbered: true}.start(t)
	add(d, rows, score{"p", 1, ""})
	d.Commit(0)
	require.Equal(t, rows, d.Inserted)
	require.LessOrEqual(t, d.LargestChunk, budget.ChunkRows)
}
