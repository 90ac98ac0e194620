package dataflow_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/budget"
	"pgweir/internal/dataflow"
	"pgweir/internal/flow"
	"pgweir/internal/operator"
	"pgweir/internal/operator/memstore"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

const second = 1000

const tables = `
CREATE TABLE events (k BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'kafka', 'topic' = 'events', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'json');
CREATE TABLE results (t TIMESTAMP(3), a BIGINT, b BIGINT)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'results');
CREATE VIEW counts AS SELECT window_start, window_end, window_time AS rowtime, k, COUNT(*) AS n
FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end, window_time, k;
CREATE VIEW timed_counts AS SELECT rowtime, n FROM counts;
`

type event struct{ key, millis int64 }

type originID struct {
	stage  int
	window windows.Span
	hash   int64
}

// memoryHost runs a job's graph without a database. It is the job's one outlet too.
type memoryHost struct {
	t         *testing.T
	job       *plan.Job
	graph     *dataflow.Graph
	stores    map[*plan.Stage]*memstore.Store
	rows      map[originID][]string
	refused   []string
	watermark int64
}

func newHost(t *testing.T, query string) *memoryHost {
	job, err := plan.Compile([]syntax.File{{Name: "job.sql", Text: []byte(tables + "INSERT INTO results " + query)}}, plan.Options{})
	require.NoError(t, err)
	h := &memoryHost{t: t, job: job, stores: map[*plan.Stage]*memstore.Store{}, rows: map[originID][]string{}, watermark: windows.MinTime}
	h.graph = dataflow.New(job, h, nil)
	return h
}

func (h *memoryHost) Store(stage *plan.Stage) operator.Store {
	h.stores[stage] = memstore.New()
	return h.stores[stage]
}

func (h *memoryHost) Refusals(*plan.Stage) dataflow.Refusals          { return h }
func (h *memoryHost) Outlet(*plan.Insert, *plan.Flow) dataflow.Outlet { return h }
func (h *memoryHost) KeepAlive(work func() error) error               { return work() }
func (h *memoryHost) Lift([]operator.Origin) error                    { return nil }
func (h *memoryHost) Refuse(_ operator.Origin, reason string)         { h.refused = append(h.refused, reason) }
func (h *memoryHost) Full() bool                                      { return false }
func (h *memoryHost) Flush() error                                    { return nil }
func (h *memoryHost) Forget([]windows.Span, int) error                { return nil }

func (h *memoryHost) Withdraw(_ *expr.Env, origin operator.Origin) error {
	delete(h.rows, originID{origin.Stage, origin.Span, origin.Hash})
	return nil
}

func (h *memoryHost) Put(_ *expr.Env, origin operator.Origin, row []value.Value) error {
	id := originID{origin.Stage, origin.Span, origin.Hash}
	h.rows[id] = append(h.rows[id], spell(operator.Millis(row[0]), row[1].Int(), row[2].Int()))
	return nil
}

func spell(start, a, b int64) string { return fmt.Sprintf("%d|%d|%d", start, a, b) }

func (h *memoryHost) result() []string {
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(h.rows))...)))
}

// commit does for some events what a lane and a commit do.
func (h *memoryHost) commit(events []event, finished bool) {
	source := &flow.Rows{Width: 3} // the table's columns, and then its event time
	for i, e := range events {
		source.Add(int32(i), []value.Value{value.Int(e.key), operator.Timestamp(e.millis), operator.Timestamp(e.millis)})
		h.watermark = max(h.watermark, e.millis)
	}
	h.graph.Now = dataflow.Moment{Context: h.t.Context(), Cut: time.UnixMilli(0), Finished: finished}
	h.graph.Now.Partitions = func([]string) []windows.Partition { return []windows.Partition{{Watermark: h.watermark}} }
	for _, node := range h.graph.Nodes {
		buffer := node.Operator.NewBuffer()
		if input := node.Stage.Inputs[0]; input.Source != nil {
			rows, err := flow.NewRunner(input.Steps, &expr.Env{Zone: time.UTC}, nil).Collect(h.t.Context(), flow.Input{Rows: source}, budget.Record)
			require.NoError(h.t, err)
			buffer.Add(operator.NewIntake(&node.Stage.Shape, node.Stage.Time).Prepare(rows.Values, len(rows.From), nil))
		}
		require.NoError(h.t, node.Commit(buffer, false))
	}
}

// perSecond counts the events of each second and key.
type perSecond map[int64]map[int64]int64

var chains = map[string]struct {
	query string
	batch func(perSecond) []string
}{
	"the busiest key of each second": {
		`SELECT window_start, k, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n DESC, k) AS place
		FROM counts) WHERE place = 1`,
		func(seconds perSecond) (rows []string) {
			for start, keys := range seconds {
				most := slices.Max(slices.Collect(maps.Values(keys)))
				ordered := slices.Sorted(maps.Keys(keys))
				rows = append(rows, spell(start, ordered[slices.IndexFunc(ordered, func(key int64) bool { return keys[key] == most })], most))
			}
			return rows
		},
	},
	"the smallest odd count of each five seconds": {
		`SELECT window_start, COUNT(*), MIN(n) FROM TUMBLE(TABLE timed_counts, DESCRIPTOR(rowtime), INTERVAL '5' SECOND)
		WHERE MOD(n, 2) = 1 GROUP BY window_start, window_end`,
		func(seconds perSecond) (rows []string) {
			odd := map[int64][]int64{}
			for start, keys := range seconds {
				window := start - start%(5*second)
				for _, n := range keys {
					if n%2 == 1 {
						odd[window] = append(odd[window], n)
					}
				}
			}
			for start, counts := range odd {
				rows = append(rows, spell(start, int64(len(counts)), slices.Min(counts)))
			}
			return rows
		},
	},
}

func TestChainOfOperatorsGivesTheBatchAnswerInAnyOrder(t *testing.T) {
	for name, chain := range chains {
		for seed := range uint64(30) {
			random := rand.New(rand.NewPCG(seed, 1))
			h := newHost(t, chain.query)
			seconds := perSecond{}
			for range 1 + random.IntN(30) {
				events := make([]event, random.IntN(20))
				for i := range events {
					events[i] = event{key: random.Int64N(4), millis: random.Int64N(20 * second)}
					start := events[i].millis - events[i].millis%second
					if seconds[start] == nil {
						seconds[start] = map[int64]int64{}
					}
					seconds[start][events[i].key]++
				}
				h.commit(events, false)
			}
			h.commit(nil, true)
			require.ElementsMatch(t, chain.batch(seconds), h.result(), "%s, seed %d", name, seed)
			require.Empty(t, h.refused)
		}
	}
}

func TestLaterWindowWaitsForTheWatermark(t *testing.T) {
	h := newHost(t, chains["the smallest odd count of each five seconds"].query)
	h.commit([]event{{1, 0}, {1, 4 * second}}, false)
	require.Empty(t, h.result())
	h.commit([]event{{1, 5 * second}}, false)
	require.Equal(t, []string{"0|2|1"}, h.result())
}

func TestExpiryOfALaterWindowReachesTheStagesThatFeedIt(t *testing.T) {
	h := newHost(t, chains["the smallest odd count of each five seconds"].query)
	h.commit([]event{{1, 0}, {1, 60 * second}}, false)
	for _, store := range h.stores {
		store.Now = store.Now.Add(time.Hour)
	}
	for more := true; more; {
		var err error
		more, err = h.graph.Expire(time.Millisecond, true, 10)
		require.NoError(t, err)
	}
	// No event came at three seconds, but one that did now would start the later window afresh.
	rule := h.graph.Nodes[0].Timeline.Lateness()
	_, counts := rule.Live(h.job.Stages[0].Window, 3*second, h.watermark)
	require.False(t, counts)
	require.Equal(t, []string{"0|1|1"}, h.result())
}

func TestStepThatFailsRefusesOnlyItsGroup(t *testing.T) {
	h := newHost(t, `SELECT window_start, k, 6 / (n - 1) FROM counts`)
	h.commit([]event{{1, 0}, {2, 0}, {2, 0}}, true)
	require.Equal(t, []string{"0|2|6"}, h.result())
	require.Len(t, h.refused, 1)
}

// Changes is never asked for: the jobs here have no table of changes.
func (h *memoryHost) Changes(*plan.Stage) dataflow.Changes { return nil }

// The jobs here have no weighted stage.
func (h *memoryHost) WeightedOutlet(*plan.Insert, *plan.Flow) dataflow.WeightedOutlet { return nil }
func (h *memoryHost) Count(refusal operator.Refusal)                                  { h.Refuse(refusal.Origin, refusal.Reason) }

func (h *memoryHost) RefuseRow(_ []value.Field, _ []value.Value, _ int64, reason string) {
	h.Refuse(operator.Origin{}, reason)
}
