package pgstate_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"pgweir/internal/groups"
	"pgweir/internal/operator/groupby"
	"pgweir/internal/operator/session"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate"
)

var seeds = flag.Int("seeds", 56, "how many cases the property test draws")

// The result must equal the same query in batch, written here in Postgres' own SQL,
// whatever the windows, sink, order, partitions, batch sizes, instances, restarts, edits
// and time zone. Where retention has made events late, it is the query over the rest.
func TestResultEqualsBatchQuery(t *testing.T) {
	for seed := range *seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			drawCase(seed, false).run(t)
		})
	}
}

// Windows and batches here are larger than what one statement reads or writes.
func TestLargeResultEqualsBatchQuery(t *testing.T) {
	for seed := range *seeds / 8 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			drawCase(seed, true).run(t)
		})
	}
}

const epoch = 1_700_000_040_000

type propertyCase struct {
	*rand.Rand
	large bool

	window             string // TUMBLE, HOP, legacy HOP, CUMULATE, SESSION, shared SESSION or none
	size, step, offset int    // in seconds
	startOnly          bool
	after              string // what follows the GROUP BY
	sink               string
	distinct           bool
	changes            bool // the topic takes rows back
	delay, lateness    int  // in seconds; lateness is negative unless rows are final

	retention bool   // state is deleted as the job runs
	edited    bool   // the job starts as a draft, which differs after the GROUP BY
	zone      string // whose clocks change during the run, unless it is UTC
	epoch     int64  // about the time of the first event
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawCase(seed int, large bool) *propertyCase {
	r := rand.New(rand.NewPCG(uint64(seed), 1))
	kinds := []string{"TUMBLE", "HOP", "SESSION", "CUMULATE", "none", "shared SESSION", "legacy HOP"}
	c := &propertyCase{
		Rand: r, large: large, window: kinds[seed%len(kinds)], step: 1 + r.IntN(4), delay: r.IntN(6), lateness: -1,
		after: oneOf(r, "", "", "HAVING", "Top-N", "windows"), distinct: r.IntN(2) == 0,
		sink: oneOf(r, "keyed", "keyless", "key without window", "key with aggregate", "two INSERTs"),
	}
	sessions := strings.HasSuffix(c.window, "SESSION")
	switch c.size = c.step * (1 + r.IntN(4)); {
	case c.window == "legacy HOP":
		c.size = 1 + r.IntN(9)
	case !sessions:
		c.offset = oneOf(r, 0, 0, 1, -3)
	}
	c.startOnly = (c.window == "TUMBLE" || c.window == "HOP") && c.after != "Top-N" && c.after != "windows" && r.IntN(3) == 0
	c.changes = !sessions && r.IntN(4) == 0
	if !c.changes && c.window != "none" && r.IntN(4) == 0 {
		c.lateness = r.IntN(3)
	}
	if c.window == "none" || c.window == "legacy HOP" || sessions && c.after == "Top-N" {
		c.after = oneOf(r, "", "HAVING")
	}
	c.retention, c.edited, c.zone, c.epoch = !c.changes && !large && r.IntN(2) == 0, r.IntN(3) == 0, "UTC", epoch
	if c.lateness < 0 && r.IntN(4) == 0 {
		const spring, autumn = 1_679_792_400_000, 1_698_541_200_000
		// A window that ends in the hour that is skipped has no window_time of its own.
		if c.zone, c.epoch = "Europe/Berlin", autumn-8000; c.after != "windows" && r.IntN(2) == 0 {
			c.epoch = spring - 8000
		}
	}
	return c
}

// collidingKeys is two keys with one stored hash.
var collidingKeys = sync.OnceValue(func() []string {
	seen := map[int64]string{}
	for i := 0; ; i++ {
		key := "c" + strconv.Itoa(i)
		hash := groups.Hash(groups.NewCodec([]value.Field{{Type: value.StringType}}).Append(nil, []value.Value{value.String(key)}))
		if other, found := seen[hash]; found {
			return []string{key, other}
		}
		seen[hash] = key
	}
})

type event struct {
	K  *string `json:"k"`
	V  *int    `json:"v"`
	S  string  `json:"s"`
	MS int64   `json:"ms"`
}

// fill writes the topic, and beside it a table of the rows that should count.
func (c *propertyCase) fill(w *world) {
	keys := []*string{new("a"), new(""), new("a key too long to be inline"), &collidingKeys()[0], &collidingKeys()[1]}
	if c.sink == "keyless" || c.sink == "two INSERTs" {
		keys = append(keys, nil)
	}
	count, span, disorder := 1+c.IntN(150), int64(10_000+c.IntN(90_000)), oneOf[int64](c.Rand, 1, 4000, 20_000, 200_000)
	if c.retention {
		count, disorder = count/2+40, oneOf[int64](c.Rand, 20_000, 60_000)
	}
	if c.large {
		count, span = 45_000, 10_000
		for i := range oneOf(c.Rand, 300, 30_000) {
			keys = append(keys, new("k"+strconv.Itoa(i)))
		}
	}
	zone, err := time.LoadLocation(c.zone)
	require.NoError(w, err)
	wall := func(e event) int64 {
		_, offset := time.UnixMilli(e.MS).In(zone).Zone()
		return e.MS + int64(offset)*1000
	}
	var rows [][]any
	var live []event
	watermarks := make([]int64, len(w.topic))
	for i := range count {
		e := event{K: oneOf(c.Rand, keys...), S: oneOf(c.Rand, "x", "Y", "zz"), MS: c.epoch + span*int64(i)/int64(count) - c.Int64N(disorder)}
		if e.MS = oneOf(c.Rand, e.MS, e.MS/1000*1000, e.MS/1000*1000-1); c.IntN(8) > 0 {
			e.V = new(c.IntN(max(12, count/3)) - 3)
		}
		partition := c.IntN(len(w.topic))
		message, _ := json.Marshal(e)
		if !c.changes {
			rows = append(rows, []any{e.K, e.V, e.S, e.MS, wall(e), partition, len(w.topic[partition]), watermarks[partition]})
			watermarks[partition] = max(watermarks[partition], e.MS-int64(c.delay)*1000)
			w.produce(partition, string(message))
			continue
		}
		// A row and what takes it back may be in different partitions, in either order.
		before := []byte("null")
		if len(live) > 0 && c.IntN(2) == 0 {
			at := c.IntN(len(live))
			before, _ = json.Marshal(live[at])
			live[at], live = live[len(live)-1], live[:len(live)-1]
		}
		switch {
		case string(before) == "null":
			w.produce(partition, fmt.Sprintf(`{"op":"c","after":%s}`, message))
		case c.IntN(2) == 0:
			w.produce(partition, fmt.Sprintf(`{"op":"u","before":%s,"after":%s}`, before, message))
		default:
			w.produce(partition, fmt.Sprintf(`{"op":"d","before":%s}`, before))
			continue
		}
		live = append(live, e)
	}
	for _, e := range live {
		rows = append(rows, []any{e.K, e.V, e.S, e.MS, wall(e), 0, 0, 0})
	}
	w.exec(`CREATE TABLE events (k text COLLATE "C", v int, s text COLLATE "C", instant bigint, ms bigint, part int, place int, watermark bigint)`)
	columns := []string{"k", "v", "s", "instant", "ms", "part", "place", "watermark"}
	_, err = w.conn.CopyFrom(w.Context(), pgx.Identifier{"events"}, columns, pgx.CopyFromRows(rows))
	require.NoError(w, err)
	w.exec("ANALYZE events")
}

// aggregates gives the columns n, a, b, c and d, in Flink's SQL and in Postgres'.
func (c *propertyCase) aggregates() (flink, postgres string) {
	flink, postgres = "COUNT(*) AS n, SUM(v) AS a, AVG(v) AS b", "count(*) AS n, sum(v) AS a, div(sum(v), nullif(count(v), 0)) AS b"
	if c.distinct {
		const sql = ", COUNT(DISTINCT v) * 1000000 + COALESCE(SUM(DISTINCT v) FILTER (WHERE s <> 'x'), 0) AS c"
		flink, postgres = flink+sql, postgres+sql
	} else {
		const sql = ", COUNT(v) FILTER (WHERE s = 'Y') AS c"
		flink, postgres = flink+sql, postgres+sql
	}
	if c.changes {
		return flink + ", 'd' AS d", postgres + ", 'd' AS d"
	}
	return flink + ", MIN(s) || LAST_VALUE(s) || CAST(COALESCE(MAX(v), 0) AS STRING) AS d",
		postgres + ", min(s) || (array_agg(s ORDER BY instant DESC, part DESC, place DESC))[1] || coalesce(max(v), 0) AS d"
}

func seconds(n int) string { return fmt.Sprintf("INTERVAL '%d' SECOND(4)", n) }

// query is the job's query. Its columns are ws, we, k, n, a, b, c and d.
func (c *propertyCase) query(where string) string {
	aggregates, _ := c.aggregates()
	size, step, offset := seconds(c.size), seconds(c.step), seconds(c.offset)
	edges, by := "window_start AS ws, window_end AS we", "window_start, window_end, k"
	from := map[string]string{
		"TUMBLE":         fmt.Sprintf("TUMBLE(TABLE events, DESCRIPTOR(ts), %s, %s)", size, offset),
		"HOP":            fmt.Sprintf("HOP(TABLE events, DESCRIPTOR(ts), %s, %s, %s)", step, size, offset),
		"CUMULATE":       fmt.Sprintf("CUMULATE(TABLE events, DESCRIPTOR(ts), %s, %s, %s)", step, size, offset),
		"SESSION":        fmt.Sprintf("SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), %s)", step),
		"shared SESSION": fmt.Sprintf("SESSION(TABLE events, DESCRIPTOR(ts), %s)", step),
	}[c.window]
	switch {
	case c.window == "none":
		from, edges, by = "events", "TIMESTAMP '1970-01-01 00:00:00' AS ws, TIMESTAMP '1970-01-01 00:00:00' AS we", "k"
	case c.window == "legacy HOP":
		args := "(ts, " + step + ", " + size + ")"
		from, edges, by = "events", "HOP_START"+args+" AS ws, HOP_END"+args+" AS we", "HOP"+args+", k"
	case c.startOnly:
		edges, by = "window_start AS ws, window_start + "+size+" AS we", "window_start, k"
	case c.after == "Top-N":
		edges = "window_start, window_end"
	case c.after == "windows":
		edges, by = "window_time AS wt", by+", window_time"
	}
	sql := fmt.Sprintf("SELECT %s, k, %s FROM %s WHERE %s GROUP BY %s", edges, aggregates, from, where, by)
	switch c.after {
	case "HAVING":
		return sql + " HAVING COUNT(*) % 3 <> 0"
	case "Top-N":
		return `SELECT window_start AS ws, window_end AS we, k, n, a, b, c, d FROM (SELECT *,
			ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n DESC, k) AS place FROM (` + sql + `)) WHERE place <= 2`
	case "windows":
		return `WITH first_level AS (` + sql + `)
			SELECT window_start AS ws, window_end AS we, k, COUNT(*) AS n, SUM(a) AS a, MAX(n) AS b, COUNT(DISTINCT c) AS c, MIN(d) AS d
			FROM HOP(TABLE first_level, DESCRIPTOR(wt), INTERVAL '7' SECOND, INTERVAL '14' SECOND) GROUP BY window_start, window_end, k`
	default:
		return sql
	}
}

// grouped is the first GROUP BY in batch, with times in milliseconds.
func (c *propertyCase) grouped(where string) string {
	_, aggregates := c.aggregates()
	size, step, offset := c.size*1000, c.step*1000, c.offset*1000
	period, lengths := size, strconv.Itoa(size)
	switch c.window {
	case "HOP", "legacy HOP":
		period = step
	case "CUMULATE":
		lengths = fmt.Sprintf("generate_series(%d, %d, %[1]d)", step, size)
	}
	final := "true"
	if c.lateness >= 0 {
		final = fmt.Sprintf("we - 1 + %d > watermark", c.lateness*1000)
	}
	windowed := fmt.Sprintf(`SELECT * FROM (SELECT *, ws + %s AS we FROM (
		SELECT *, %d + %d * generate_series((ms - %[2]d - %[4]d) / %[3]d, (ms - %[2]d) / %[3]d) AS ws FROM events WHERE %[5]s) AS starts) AS windows
		WHERE ms < we AND %[6]s`, lengths, offset, period, size, where, final)
	if c.window == "none" {
		windowed = "SELECT *, 0 AS ws, 0 AS we FROM events WHERE " + where
	}
	if partition, ok := map[string]string{"SESSION": "k", "shared SESSION": "true"}[c.window]; ok {
		if c.lateness >= 0 {
			where += fmt.Sprintf(" AND ms + %d >= watermark", c.lateness*1000)
		}
		windowed = fmt.Sprintf(`SELECT *, min(ms) OVER island AS ws, max(ms) OVER island + %d AS we FROM (
			SELECT *, count(*) FILTER (WHERE opens) OVER (PARTITION BY %s ORDER BY ms) AS number FROM (
			SELECT *, ms - lag(ms) OVER (PARTITION BY %[2]s ORDER BY ms) > %[1]d AS opens FROM events WHERE %[3]s) AS marked) AS numbered
			WINDOW island AS (PARTITION BY %[2]s, number)`, step, partition, where)
	}
	return "SELECT ws, we, k, " + aggregates + " FROM (" + windowed + ") AS windowed GROUP BY ws, we, k"
}

// expected is the whole query in batch.
func (c *propertyCase) expected(where string) string {
	sql := c.grouped(where)
	switch c.after {
	case "HAVING":
		return sql + " HAVING count(*) % 3 <> 0"
	case "Top-N":
		return `SELECT ws, we, k, n, a, b, c, d FROM (SELECT *, row_number() OVER (PARTITION BY ws, we ORDER BY n DESC, k NULLS FIRST) AS place
			FROM (` + sql + `) AS grouped) AS ranked WHERE place <= 2`
	case "windows":
		return `SELECT outer_start AS ws, outer_start + 14000 AS we, k, count(*) AS n, sum(a) AS a, max(n) AS b, count(DISTINCT c) AS c, min(d COLLATE "C") AS d
			FROM (SELECT *, 7000 * ((we - 1) / 7000 - generate_series(0, 1)) AS outer_start FROM (` + sql + `) AS grouped) AS windowed GROUP BY outer_start, k`
	default:
		return sql
	}
}

const firstFilter = "(v IS NULL OR v <> 5)"

// counted narrows an INSERT's filter to the events that retention has not made late.
// Under allowed-lateness it must make none late that wouldn't be anyway.
func (c *propertyCase) counted(filter, insert string) string {
	if !c.retention || c.lateness >= 0 {
		return filter
	}
	return filter + " AND (part, place) NOT IN (SELECT partition, record_offset FROM pgweir.late_events WHERE '" + insert + "' = ANY (insert_name || other_inserts))"
}

// draft is a query as it was before an edit: with one more column, and with other
// rows unless those would be final before the edit.
func (c *propertyCase) draft(query string) string {
	if c.retention || c.lateness >= 0 {
		return "SELECT *, 1 FROM (" + query + ")"
	}
	query = strings.Replace(query, "place <= 2", oneOf(c.Rand, "place <= 1", "place <= 3"), 1)
	query = strings.Replace(query, "% 3 <> 0", "% 2 <> 0", 1)
	return "SELECT *, 1 FROM (" + query + ") WHERE n <> 2"
}

func (c *propertyCase) jobAndAnswer(draft bool) (job, answer string) {
	format, filters := "json", []string{firstFilter}
	if c.changes {
		format = "debezium-json"
	}
	if c.sink == "two INSERTs" {
		filters = append(filters, "s <> 'zz'")
	}
	key := map[string]string{"keyed": "ws, we, k", "key without window": "k", "key with aggregate": "ws, we, k, n"}[c.sink]
	if key != "" {
		key = ", PRIMARY KEY (" + key + ") NOT ENFORCED"
	}
	if draft {
		key = ", e INT" + key
	}
	job = fmt.Sprintf(`CREATE TABLE events (k STRING, v INT, s STRING, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts - %s) `+fromTopic+`;
		CREATE TABLE results (ws TIMESTAMP(3), we TIMESTAMP(3), k STRING, n BIGINT, a BIGINT, b BIGINT, c BIGINT, d STRING%s) `+toTable+";\n",
		seconds(c.delay), format, key)
	job += "SET 'table.local-time-zone' = '" + c.zone + "';\n"
	if draft && c.IntN(2) == 0 {
		job += "SET 'pgweir.emit' = 'on-update';\n"
	}
	if c.lateness >= 0 {
		job += fmt.Sprintf("SET 'pgweir.allowed-lateness' = '%d s';\n", c.lateness)
	}
	var answers []string
	for i, filter := range filters {
		query := c.query(filter)
		if draft {
			query = c.draft(query)
		}
		job += "INSERT INTO results " + query + ";\n"
		answers = append(answers, "("+c.expected(c.counted(filter, []string{"results", "results#2"}[i]))+")")
	}
	if answer = strings.Join(answers, " UNION ALL "); c.sink == "key without window" {
		answer = "SELECT DISTINCT ON (k) * FROM " + answer + " AS every ORDER BY k, we DESC, ws DESC"
	}
	return job, answer
}

const inMillis = "(extract(epoch FROM %s) * 1000)::bigint"

func (c *propertyCase) run(t *testing.T) {
	w := newWorld(t, 1+c.IntN(4))
	job, answer := c.jobAndAnswer(c.edited)
	t.Logf("%+v\n%s", *c, job)
	w.plan(job)
	c.fill(w)

	instances := c.deploy(w, nil)
	unread := func(i *instance) bool {
		return slices.ContainsFunc(i.partitions(), func(p int) bool { return i.next[p] < len(w.topic[p]) })
	}
	// Like the engine, it starts again from what was committed if retention overtakes a batch.
	commit := func(i *instance, flush bool) bool {
		_, err := i.tryCommit(flush)
		if c.retention && errors.Is(err, pgstate.ErrStale) {
			instances[slices.Index(instances, i)] = w.load(i.store, i.partitions()...)
			return false
		}
		require.NoError(t, err)
		return true
	}
	edit := func() {
		job, _ = c.jobAndAnswer(false)
		w.plan(job)
		instances, c.edited = c.deploy(w, instances), false
	}
	portion := oneOf(c.Rand, 1, 5, 40)
	if c.large {
		portion = 25_000
	} else if c.retention {
		portion = 4
	}
	for settled := false; !settled; {
		for slices.ContainsFunc(instances, unread) {
			i := oneOf(c.Rand, instances...)
			for _, partition := range i.partitions() {
				i.tryRead(partition, c.IntN(portion+1))
			}
			if c.retention && c.IntN(2) == 0 {
				w.age(oneOf(c.Rand, "true", "stage = 1", "stage = 2", fmt.Sprintf("hashtext(slice_start || ' %d') %% 4 <> 0", c.Int())))
			}
			switch roll := c.IntN(20); {
			case roll == 0 && c.edited:
				edit()
			case roll == 0:
				instances = c.deploy(w, instances) // with whatever was read but not committed
			case roll < 15 || c.large:
				commit(i, roll == 1)
			}
		}
		settled = true
		for _, i := range slices.Clone(instances) {
			settled = commit(i, false) && settled
		}
		if c.edited {
			edit()
			settled = false
		}
	}
	c.checkOpenView(w)
	instances[0].commit(true)
	// A commit deletes only so many rows, and a slice keeps its count until all have gone.
	for commits := 0; len(w.rows("SELECT FROM pgweir.slices WHERE expired")) > 0; commits++ {
		require.Less(t, commits, 10, "retention doesn't finish")
		instances[0].commit(true)
	}

	t.Log("late events:", len(w.rows("TABLE pgweir.late_events")), "after retention:", c.retention && c.lateness < 0)
	got := w.rows(fmt.Sprintf("SELECT "+inMillis+", "+inMillis+", k, n, a, b, c, d FROM results", "ws", "we"))
	requireSameRows(t, w.rows(answer), got)
	require.Empty(t, w.rows("TABLE pgweir.refused_rows"))
	require.Empty(t, w.rows("TABLE pgweir.dead_letters"))
	require.Empty(t, w.rows(`SELECT relname, attname FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
		WHERE relnamespace = 'pgweir'::regnamespace AND relkind IN ('r', 'v') AND attnum > 0 AND NOT attisdropped
		AND col_description(attrelid, attnum) IS NULL`), "columns without a comment")
	for _, table := range w.rows("SELECT state_table FROM pgweir.stages") {
		table = strings.Trim(table, "()")
		require.Equal(t, w.rows("SELECT count(*) FROM pgweir."+table), w.rows(fmt.Sprintf(`SELECT coalesce(sum(row_count), 0)
			FROM pgweir.slices JOIN pgweir.stages ON number = stage WHERE state_table = '%s'`, table)), "the index of slices")
	}
}

// deploy replaces the instances with one or two new ones. The old ones can't commit.
func (c *propertyCase) deploy(w *world, old []*instance) (instances []*instance) {
	shares := make([][]int, 1+c.IntN(2))
	for partition := range w.topic {
		i := c.IntN(len(shares))
		shares[i] = append(shares[i], partition)
	}
	for _, share := range shares {
		instances = append(instances, w.start(share...))
	}
	for _, i := range old {
		if len(i.next) > 0 {
			_, err := i.tryCommit(false)
			require.Error(w, err)
		}
		i.store.Close()
	}
	return instances
}

func (i *instance) partitions() (list []int) {
	for partition := range i.topic {
		if _, own := i.next[partition]; own {
			list = append(list, partition)
		}
	}
	return list
}

// checkOpenView compares the first stage's view with the windows past the watermark.
func (c *propertyCase) checkOpenView(w *world) {
	if c.sink == "two INSERTs" || c.large {
		return
	}
	edges, open := fmt.Sprintf(inMillis+", "+inMillis, "window_start", "window_end"),
		fmt.Sprintf("we > (SELECT coalesce("+inMillis+", 0) + 1 FROM pgweir.stages WHERE number = 1)", "watermark")
	if c.window == "none" {
		edges, open = "0, 0", "true"
	}
	third := "NULL"
	var calls []aggregate.Call
	first := slices.IndexFunc(w.job.Stages, func(stage *plan.Stage) bool { return stage.Number == 1 })
	switch spec := w.job.Stages[first].Operator.(type) {
	case groupby.Spec:
		calls = spec.Calls
	case session.Spec:
		calls = spec.Calls
	}
	for _, call := range calls {
		if call.Function == "COUNT" && call.Distinct {
			third = call.Name
		}
	}
	wanted := map[bool]string{true: "round(c / 1000000.0)", false: "NULL"}[c.distinct]
	requireSameRows(w,
		w.rows("SELECT ws, we, k, n, a, b, "+wanted+" FROM ("+c.grouped(c.counted(firstFilter, "results"))+") AS grouped WHERE "+open),
		w.rows("SELECT "+edges+", k, row_count, sum_v, avg_v, "+third+" FROM pgweir.job_q1_open"))
	for _, view := range w.rows("SELECT open_view FROM pgweir.stages WHERE open_view IS NOT NULL") {
		w.rows("TABLE pgweir." + strings.Trim(view, "()"))
	}
}

// requireSameRows compares sorted rows, and shows only where they first differ.
func requireSameRows(t testing.TB, want, got []string) {
	t.Helper()
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	require.Equal(t, want[same:min(same+8, len(want))], got[same:min(same+8, len(got))], "of %d rows wanted and %d found", len(want), len(got))
}
