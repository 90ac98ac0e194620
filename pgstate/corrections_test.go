package pgstate_test

import (
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/pgstate"
)

// begin starts a job on one partition. Its events have a key k and a time in ms.
func (w *world) begin(sinkColumns, query string) *instance {
	w.plan(fmt.Sprintf(`CREATE TABLE events (k STRING, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts) `+fromTopic+`;
		CREATE TABLE results (%s) `+toTable+"; INSERT INTO results %s", "json", sinkColumns, query))
	return w.start(0)
}

// send commits events of one key, at so many milliseconds past the epoch.
func (i *instance) send(key string, times ...int64) {
	for _, ms := range times {
		i.produce(0, fmt.Sprintf(`{"k":%q,"ms":%d}`, key, epoch+ms))
	}
	i.read(0, len(times))
	i.commit(false)
}

const (
	tenSeconds = " FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end, k"
	byKey      = ", PRIMARY KEY (k) NOT ENFORCED"
)

func TestNewestWindowWinsADecimalKey(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"0", "1", "10000", "1.5"} {
		w := newWorld(t, 1)
		i := w.begin("k DECIMAL(12, 6), n BIGINT"+byKey, "SELECT CAST(k AS DECIMAL(12, 6)), COUNT(*)"+tenSeconds)
		i.send(key, 10_000, 10_001, 20_000)
		i.send(key, 0)
		require.Equal(t, []string{"(2)"}, w.rows("SELECT n FROM results"), key)
	}
}

func TestDeletedWindowWinsItsKeyBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	i := w.begin("k STRING, n BIGINT"+byKey, "SELECT k, COUNT(*)"+tenSeconds+" HAVING COUNT(*) <> 2")
	i.send("a", 0, 10_000, 20_000, 20_001, 20_002)
	w.age("true")
	i.send("a", 30_000, 40_000)
	i.send("a", 30_001)
	require.Equal(t, []string{"(a,3)"}, w.rows("TABLE results"))
	require.Equal(t, []string{"(1)"}, w.rows("SELECT count(*) FROM pgweir.job_r1_written"))
}

func TestAddedColumnLetsNoOlderWindowWin(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	i := w.begin("k STRING, n BIGINT"+byKey, "SELECT k, COUNT(*)"+tenSeconds)
	i.send("a", 10_000, 10_001)
	w.age("true")
	i.send("b", 20_000)
	w.exec("ALTER TABLE results ADD e integer")
	w.begin("k STRING, n BIGINT, e INT"+byKey, "SELECT k, COUNT(*), 1"+tenSeconds).send("a", 0)
	require.Equal(t, []string{"(a,2,)"}, w.rows("TABLE results"))
}

func TestKeyTooLongForItsColumnDeletesNoOther(t *testing.T) {
	t.Parallel()
	for _, stored := range []string{"varchar(3)", "char(3)"} {
		for _, query := range []string{"SELECT k, COUNT(*) FROM events GROUP BY k", "SELECT k, COUNT(*)" + tenSeconds} {
			w := newWorld(t, 1)
			w.exec("CREATE TABLE results (k " + stored + " PRIMARY KEY, n bigint)")
			i := w.begin("k STRING, n BIGINT"+byKey, query)
			i.send("abc", 0)
			i.commit(true)
			i.send("abcd", 1)
			i.send("abcd", 2)
			require.Equal(t, []string{"(abc,1)"}, w.rows("TABLE results"), query)
		}
	}
}

func TestTextThatIsNotJSONRefusesOnlyItsRow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.exec("CREATE TABLE results (k text PRIMARY KEY, body jsonb)")
	i := w.begin("k STRING, body STRING"+byKey, "SELECT k, MAX(k)"+tenSeconds)
	i.send("{", 0)
	i.send("7", 1, 10_000)
	i.send("{", 2)
	require.Equal(t, []string{"(7,7)"}, w.rows("TABLE results"))
	require.Len(t, w.rows("TABLE pgweir.refused_rows"), 1)
}

func TestColumnIsWidenedWhileTheJobRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.exec("CREATE TABLE results (k text, n integer)")
	i := w.begin("k STRING, n BIGINT", "SELECT k, COUNT(*)"+tenSeconds)
	i.send("a", 0, 10_000)
	w.exec("ALTER TABLE results ALTER n TYPE bigint")
	w.load(i.store, 0).send("a", 1)
	require.Equal(t, []string{"(a,2)"}, w.rows("TABLE results"))
}

func TestEmptyTextIsAnAggregatesValue(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	i := w.begin("k STRING, least STRING", "SELECT k, MIN(k)"+tenSeconds)
	i.send("", 0, 10_000)
	i.send("", 1)
	require.Equal(t, []string{`("","")`}, w.rows("TABLE results"))
}

func TestRetryTakesMoreRefusedRowsThanOnePage(t *testing.T) {
	t.Parallel()
	const keys = 10_500
	w := newWorld(t, 1)
	w.exec("CREATE TABLE results (k text PRIMARY KEY, n smallint)")
	i := w.begin("k STRING, n BIGINT"+byKey, "SELECT k, COUNT(*) * 100000 FROM events GROUP BY k")
	for key := range keys {
		w.produce(0, fmt.Sprintf(`{"k":"%d","ms":%d}`, key, epoch))
	}
	i.read(0, keys)
	require.EqualValues(t, keys, i.commit(false).Refused)
	w.exec("ALTER TABLE results ALTER n TYPE bigint")
	i = w.load(i.store, 0)
	retry := i.collector.Cut()
	retry.Retry = true
	_, err := i.store.Commit(t.Context(), retry)
	require.NoError(t, err)
	require.Len(t, w.rows("TABLE results"), keys)
	require.Empty(t, w.rows("TABLE pgweir.refused_rows"))
}

const countsBySession = `WITH sessions AS (SELECT window_time AS wt, COUNT(*) AS n
		FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end, window_time, k)
	SELECT SUM(n) FROM TUMBLE(TABLE sessions, DESCRIPTOR(wt), INTERVAL '1' SECOND) GROUP BY window_start, window_end`

func TestSessionIsFinalOnceItsLaterWindowIs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	i := w.begin("n BIGINT", countsBySession)
	i.send("a", 0, 9000, 18_500, 100_000)
	w.age("stage = 2")
	i.commit(false)
	i.send("a", 1000)           // within it
	i.send("a", 25_000)         // it would end later
	i.send("b", 17_000, 20_000) // on both sides of its last event
	require.Equal(t, []string{"(3)"}, w.rows("TABLE results"))
	require.Len(t, w.rows("TABLE pgweir.late_events"), 4)
}

func TestEventAtTheWatermarkJoinsItsSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	i := w.begin("n BIGINT", `SELECT COUNT(*) FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '1' SECOND)
		GROUP BY window_start, window_end, k; SET 'pgweir.allowed-lateness' = '0 s'`)
	i.send("a", 0, 1999)
	i.send("a", 1999)
	require.Empty(t, w.rows("TABLE pgweir.late_events"))
}

func TestEditKeepsRowsWhoseEarlierStageHasNoState(t *testing.T) {
	t.Parallel()
	const counts = "(SELECT window_start, window_end, window_time, k, COUNT(*) AS n" + tenSeconds + ", window_time)"
	for query, want := range map[string]string{
		"WITH counts AS (SELECT window_time AS wt, k, n FROM " + counts + `) SELECT k, SUM(n)%s FROM TUMBLE(TABLE counts, DESCRIPTOR(wt), INTERVAL '20' SECOND)
			GROUP BY window_start, window_end, k`: "(a,2,1)",
		"SELECT k, n%s FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n) AS place FROM " +
			counts + ") WHERE place = 1": "(a,2,)",
	} {
		w := newWorld(t, 1)
		i := w.begin("k STRING, n BIGINT", fmt.Sprintf(query, ""))
		i.send("a", 0, 1, 30_000)
		w.age("stage = 1")
		i.commit(false)
		w.exec("ALTER TABLE results ADD e integer")
		w.begin("k STRING, n BIGINT, e INT", fmt.Sprintf(query, ", 1")).commit(false)
		require.Equal(t, []string{want}, w.rows("TABLE results"), query)
	}
}

func TestRetentionWaitsForTheRowsOfAnIdleSource(t *testing.T) {
	t.Parallel()
	const counts = `SELECT window_time AS wt, COUNT(*) AS n FROM TUMBLE(TABLE %s, DESCRIPTOR(ts), INTERVAL '10' SECOND)
		GROUP BY window_start, window_end, window_time`
	w := newWorld(t, 1)
	w.plan(fmt.Sprintf(`SET 'pgweir.allowed-lateness' = '0 s';
		CREATE TABLE fast (ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts) `+fromTopic+`;
		CREATE TABLE slow (ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts - INTERVAL '1' HOUR) `+fromTopic+`;
		CREATE TABLE results (n BIGINT) `+toTable+`;
		INSERT INTO results WITH counts AS (`+counts+` UNION ALL `+counts+`)
		SELECT SUM(n) FROM TUMBLE(TABLE counts, DESCRIPTOR(wt), INTERVAL '20' SECOND) GROUP BY window_start, window_end`, "json", "json", "fast", "slow"))
	i := w.start(0)
	i.send("a", 0, 30_000)
	idle := i.collector.Cut()
	idle.Cut, idle.Cursors[0].Idle, idle.Cursors[1].Idle = idle.Cut.Add(time.Minute), true, true
	_, err := i.store.Commit(t.Context(), idle)
	require.NoError(t, err)
	i.commit(true)
	require.Equal(t, []string{"(2)", "(2)"}, w.rows("TABLE results"))
}

// A topic can't be searched, so only a ledger tells which keys an added HAVING deletes.
func TestUpsertTopicHasALedgerBeforeItNeedsOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	job := fmt.Sprintf(`CREATE TABLE events (k STRING) `+fromTopic+`;
		CREATE TABLE results (k STRING, n BIGINT`+byKey+`) WITH ('connector' = 'upsert-kafka', 'topic' = 'results',
			'properties.bootstrap.servers' = 'unused:9092', 'key.format' = 'json', 'value.format' = 'json');
		INSERT INTO results SELECT k, COUNT(*) FROM events GROUP BY k`, "json")
	w.plan(job)
	w.start(0).send("a", 0)
	require.Len(t, w.rows("TABLE pgweir.job_r1_written"), 1)
	w.plan(job + " HAVING COUNT(*) > 1")
	w.start(0).commit(false)
	require.Empty(t, w.rows("TABLE pgweir.job_r1_written"))
}

func TestScatteredCorrectionsTakeMemoryInProportion(t *testing.T) {
	const keys = 1000
	w := newWorld(t, 1)
	i := w.begin("k STRING, n BIGINT", `SELECT k, COUNT(DISTINCT ms)
		FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '2' SECOND) GROUP BY window_start, window_end, k`)
	i.send("last", 2*keys*1000)
	for key := range keys {
		w.produce(0, fmt.Sprintf(`{"k":"%d","ms":%d}`, key, epoch+key*1000))
	}
	i.read(0, keys)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	i.commit(false)
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(keys*30_000))
	require.Len(t, w.rows("SELECT FROM results WHERE n = 1"), 2*keys)
}

func TestMergeKeepsFewStoredGroupsInMemory(t *testing.T) {
	t.Parallel()
	const slices, stored, added = 60, 3000, 1000
	w := newWorld(t, 1)
	i := w.begin("k STRING, n BIGINT", "SELECT k, COUNT(*)"+tenSeconds+" HAVING COUNT(*) > 1")
	read := func(firstKey, keys int) {
		for n := range slices * keys {
			w.produce(0, fmt.Sprintf(`{"k":"%d","ms":%d}`, firstKey+n%keys, epoch+n/keys*10_000))
		}
		i.read(0, slices*keys)
	}
	read(0, stored)
	i.commit(false)
	read(stored-1, added)
	b := i.collector.Cut()
	withAdded := b.Buffers[0].Bytes()
	_, err := i.store.Commit(t.Context(), b)
	require.NoError(t, err)
	require.Less(t, b.Buffers[0].Bytes(), withAdded*stored/added)
	require.Len(t, w.rows("TABLE results"), slices-1)
}

func TestEditThatRenamesEveryColumnOfAKeylessTableIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.begin("k STRING", "SELECT k"+tenSeconds).send("a", 0, 10_000)
	w.exec("ALTER TABLE results RENAME k TO name")
	w.plan(strings.Replace(w.job.SQL, "results (k STRING", "results (name STRING", 1))
	store, err := pgstate.New(w.job, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer store.Close()
	require.ErrorContains(t, store.Register(t.Context(), false), "changes every column")
}

// Work that grew with the square of a session's keys would ask Postgres for more than
// the gigabyte that it allows.
func TestSessionWithManyKeysIsCorrectedAndExpires(t *testing.T) {
	t.Parallel()
	const keys = 20_000
	w := newWorld(t, 1)
	w.plan(fmt.Sprintf(`CREATE TABLE events (k INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts) `+fromTopic+`;
		CREATE TABLE results (k INT, n BIGINT, times BIGINT) `+toTable+`;
		INSERT INTO results SELECT k, COUNT(*), COUNT(DISTINCT ms)
		FROM SESSION(TABLE events, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end, k`, "json"))
	i := w.start(0)
	// One long session, and then late events in it that don't touch each other.
	for _, step := range []int{900, 1800} {
		for k := range keys {
			w.produce(0, fmt.Sprintf(`{"k":%d,"ms":%d}`, k, epoch+k*step%(keys*900)+step/900))
		}
		w.produce(0, fmt.Sprintf(`{"k":-1,"ms":%d}`, epoch+keys*9000))
		i.read(0, keys+1)
		i.commit(false)
	}
	require.Equal(t, []string{"(2,2,20000)"}, w.rows("SELECT n, times, count(*) FROM results GROUP BY 1, 2"))

	for range 2 {
		w.age("true")
		i.commit(false)
	}
	require.Equal(t, []string{"(-1)"}, w.rows("SELECT k FROM pgweir.job_q1_groups UNION SELECT k FROM pgweir.job_q1_distinct1"))
	w.age("true")
	i.commit(false)
	require.Len(t, w.rows("TABLE pgweir.job_q1_state"), 1, "the session goes after its groups")
}
