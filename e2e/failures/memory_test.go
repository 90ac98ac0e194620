//go:build linux && !race

package failures

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/budget"
)

var memoryScale = flag.Int("memory-scale", 1, "multiplies the inputs of the memory tests")

// requireWithinBudget runs the job until it has committed some records, and checks the
// most memory that it ever had resident.
func (f *fixture) requireWithinBudget(records int) {
	f.t.Helper()
	p := f.Start()
	f.awaitRecords(records)
	peak := peakMemory(f.t, p)
	p.Stop()
	f.t.Logf("peak memory: %d MB", peak/budget.Megabyte)
	require.LessOrEqual(f.t, peak, budget.Process)
}

func peakMemory(t *testing.T, p *harness.Process) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kilobytes, err := strconv.Atoi(strings.Fields(rest)[0])
	require.NoError(t, err)
	return kilobytes << 10
}

const joiningMany = `
CREATE TABLE events (k STRING, v INT, proc AS PROCTIME())
WITH ('connector' = 'kafka', 'topic' = '${TOPIC}', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'json');
CREATE TABLE things (id INT, note STRING) WITH (` + jdbc + `, 'table-name' = 'things');
CREATE TABLE totals (k STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH (` + jdbc + `, 'table-name' = 'totals');
INSERT INTO totals SELECT k, SUM(CAST(CHAR_LENGTH(note) AS BIGINT))
FROM events JOIN things FOR SYSTEM_TIME AS OF proc ON id = v GROUP BY k;
`

func (f *fixture) sendNumbered(count int, message func(i int) string) {
	messages := make([]string, count)
	for i := range messages {
		messages[i] = message(i)
	}
	f.send(0, messages...)
}

func TestLookupWithManyMatchesStaysWithinBudget(t *testing.T) {
	events := 400 * *memoryScale
	f := setUp(t, joiningMany, 1)
	f.Query(`CREATE TABLE things AS SELECT i % 20 AS id, 'abc' AS note FROM generate_series(1, 200000) AS i; CREATE INDEX ON things (id)`)
	f.sendNumbered(events, func(i int) string { return event("a", i%20, "00:00") })
	f.requireWithinBudget(events)
	f.Expect(`SELECT n FROM totals`, strconv.Itoa(events*10_000*3))
}

func TestLookupCacheOfLargeRowsStaysWithinBudget(t *testing.T) {
	rows := 30_000 * *memoryScale
	f := setUp(t, joiningMany, 1)
	f.Query(fmt.Sprintf(`CREATE TABLE things AS SELECT id, repeat('x', 4800) AS note FROM generate_series(0, %d) AS id;
		CREATE INDEX ON things (id)`, rows))
	f.sendNumbered(rows, func(i int) string { return event("a", i, "00:00") })
	f.requireWithinBudget(rows)
	f.Expect(`SELECT n FROM totals`, strconv.Itoa(rows*4800))
}

func TestKeyWithTooManyMatchesIsADeadLetter(t *testing.T) {
	f := setUp(t, joiningMany, 1)
	f.Query(`CREATE TABLE things AS SELECT 1 AS id, repeat('x', 4800) AS note FROM generate_series(1, 40000);
		INSERT INTO things VALUES (2, 'abc')`)
	f.send(0, event("a", 1, "00:00"), event("a", 2, "00:00"))
	f.requireWithinBudget(2)
	f.Expect(`SELECT n FROM totals`, "3")
	require.Contains(t, f.Value(`SELECT reason FROM pgweir.dead_letters`), "that match one key take more than 16 MB")
}

func TestLongStringsStayWithinBudget(t *testing.T) {
	keys := 100 * *memoryScale
	f := setUp(t, edit(counting, "v INT", "v STRING", "COUNT(*)", "CHAR_LENGTH(LAST_VALUE(v))"), 1)
	long := strings.Repeat("x", 900_000)
	for key := range keys {
		f.send(0, fmt.Sprintf(`{"k":"%d","v":%q,"ts":"2024-01-01 00:00:01"}`, key, long))
	}
	f.send(0, `{"k":"next","v":"","ts":"2024-01-01 00:05:00"}`)
	f.requireWithinBudget(keys + 1)
	f.Expect(`SELECT count(*) FROM counts WHERE n = 900000`, strconv.Itoa(keys))
}

func TestManyAggregatesStayWithinBudget(t *testing.T) {
	const sums = 500
	keys := 5000 * *memoryScale
	calls := make([]string, sums)
	for i := range calls {
		calls[i] = fmt.Sprintf("SUM(v + %d)", i)
	}
	f := setUp(t, edit(counting, "COUNT(*)", strings.Join(calls, " + ")), 1)
	f.sendNumbered(keys, func(i int) string { return event(strconv.Itoa(i), 0, "00:01") })
	f.send(0, at("05:00"))
	f.requireWithinBudget(keys + 1)
	f.Expect(`SELECT n, count(*) FROM counts WHERE window_start = '2024-01-01' GROUP BY n`, fmt.Sprintf("%d|%d", sums*(sums-1)/2, keys))
}

func TestEqualRowsOfASessionAreStreamed(t *testing.T) {
	rows := 150_000 * *memoryScale
	f := setUp(t, source+`
		CREATE TABLE copies (k STRING, v INT) WITH (`+jdbc+`, 'table-name' = 'copies');
		INSERT INTO copies SELECT k || '!', v FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND);`, 1)
	f.send(0, times(rows, at("00:01"))...)
	f.send(0, event("b", 1, "05:00"))
	f.requireWithinBudget(rows + 1)
	f.Expect(`SELECT count(*) FROM copies WHERE k = 'a!'`, strconv.Itoa(rows))
}
