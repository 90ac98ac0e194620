//go:build unix

package failures

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

const warnings = `SELECT unnest(warnings) FROM pgweir.status`

// fetch returns what a process that has withPage serves at a path.
func (f *fixture) fetch(p *harness.Process, path string) string {
	f.t.Helper()
	p.AwaitLog("url=http")
	response, err := http.Get(pageURL.FindStringSubmatch(p.Log())[1] + path)
	require.NoError(f.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	return string(body)
}

// awaitFailing waits until status, the log, /healthz and the metrics all give one warning.
func (f *fixture) awaitFailing(p *harness.Process, beginning string) {
	f.t.Helper()
	f.awaitHealth(p, http.StatusServiceUnavailable, beginning)
	sentence := f.Value(`SELECT warnings[1] FROM pgweir.status`)
	require.Equal(f.t, sentence+"\n", f.fetch(p, "/healthz"))
	p.AwaitLog(sentence)
	harness.Eventually(f.t, "pgweir_failing to be 1", func() bool {
		return strings.Contains(f.fetch(p, "/metrics"), `pgweir_failing{pgweir_job="job"} 1`)
	})
}

func (f *fixture) awaitRecovery(p *harness.Process) {
	f.t.Helper()
	f.awaitHealth(p, http.StatusOK, "ok")
	f.Expect(warnings)
	p.AwaitLog("no longer holds")
}

func TestInsertThatRejectsMostRecordsIsUnhealthy(t *testing.T) {
	// The INSERT into counts doesn't read v, and takes every record.
	f := setUp(t, counting+edit(copying, source, ""), 1)
	const bad = `{"k":"a","v":"one","ts":"2024-01-01 00:00:10"}`
	f.send(0, bad, bad, at("00:10"))
	running := f.Start(withPage)
	f.awaitRecords(3)
	f.awaitHealth(running, http.StatusOK, "ok")
	f.Expect(warnings)

	f.send(0, times(2000, at("00:10"))...)
	f.awaitRecords(2003)
	f.send(0, times(300, bad)...)
	f.awaitFailing(running, "INSERT INTO copies is rejecting most of its records")

	running.Stop()
	running = f.Start(withPage)
	f.awaitFailing(running, "INSERT INTO copies is rejecting")
	f.send(0, times(300, at("00:10"))...)
	f.awaitRecovery(running)
}

func TestJobThatDropsMostRecordsAsLateIsUnhealthy(t *testing.T) {
	f := setUp(t, counting, 1)
	f.send(0, at("10:00"))
	f.send(0, times(50, at("00:10"))...)
	running := f.Start(withPage, "--set=pgweir.allowed-lateness=0s")
	f.awaitFailing(running, "INSERT INTO counts is dropping most of its records as late")
	f.send(0, times(200, at("10:10"))...)
	f.awaitRecovery(running)
}

func TestTableThatRefusesMostRowsIsUnhealthyUntilReplay(t *testing.T) {
	t.Parallel()
	for table, c := range map[string]struct{ sql, columns, warning string }{
		"counts": {counting + edit(copying, source, ""), "window_start timestamp, k text, n bigint", "INSERT INTO counts is refusing most of its result rows"},
		"copies": {copying, "k text, v int", "INSERT INTO copies is rejecting most of its records"},
	} {
		t.Run(table, func(t *testing.T) {
			f := setUp(t, c.sql, 1)
			f.Query(`CREATE TABLE ` + table + ` (` + c.columns + `, CONSTRAINT short CHECK (length(k) < 3))`)
			f.send(0, eventsOfKeys(30)...)
			running := f.Start(withPage)
			f.awaitFailing(running, c.warning)
			f.Query(`ALTER TABLE ` + table + ` DROP CONSTRAINT short`)
			f.Command("replay", f.Path).Exits(0)
			f.awaitRecovery(running)
		})
	}
}

// eventsOfKeys returns events with the keys a, aa, aaa and so on.
func eventsOfKeys(n int) (events []string) {
	for length := 1; length <= n; length++ {
		events = append(events, event(strings.Repeat("a", length), 1, "00:10"))
	}
	return events
}

func TestColumnThatStopsHavingValuesIsAWarning(t *testing.T) {
	const (
		renamed  = `{"k":"a","value":1,"ts":"2024-01-01 00:00:10"}`
		sentence = "column v of events had values and has stopped having any; has the producer renamed or dropped the field?"
	)
	f := setUp(t, copying, 1)
	f.send(0, times(10, at("00:10"))...)
	f.send(0, times(600, renamed)...)
	f.RunToEnd()
	f.Expect(warnings)

	f.send(0, times(600, renamed)...)
	running := f.Start(withPage)
	f.Await(warnings, sentence)
	running.AwaitLog(sentence)
	f.send(0, at("00:10"))
	f.awaitRecords(1211)
	f.awaitRecovery(running)

	// By now the column is known to be sparse.
	f.send(0, times(2400, renamed)...)
	f.awaitRecords(3611)
	f.Expect(warnings)
}

func TestValuesStayOutOfLogAndStatus(t *testing.T) {
	f := setUp(t, copying, 1)
	f.send(0, times(30, `{"k":"a","v":"ann@example.com","ts":"2024-01-01 00:00:10"}`)...)
	running := f.Start(withPage)
	f.awaitRecords(30)
	running.AwaitLog("field v")
	f.Expect(`SELECT commonest_rejection FROM pgweir.status`, `field v: "..." can't be read as INT`)
	for _, text := range []string{
		running.Log(), f.Value(`SELECT s::text FROM pgweir.status AS s`), f.Command("status").Exits(0).Output(),
		f.fetch(running, "/healthz"), f.fetch(running, "/metrics"),
	} {
		require.NotContains(t, text, "ann@")
	}
	f.Expect(`SELECT DISTINCT reason ~ 'ann@example.com' FROM pgweir.dead_letters`, "t")
	require.Contains(t, f.fetch(running, "/set-aside.json?kind=dead_letters"), "ann@example.com")
}

func TestLateEventsThatCountAreCounted(t *testing.T) {
	f := setUp(t, counting, 1)
	f.send(0, at("00:10"), at("05:00"))
	f.RunToEnd()
	f.send(0, at("00:20"), at("01:20"), at("05:10"))
	const sentence = "2 of the counted records came after their window had closed"
	require.Contains(t, f.RunToEnd().Output(), sentence)
	f.Expect(`SELECT counted, overdue, late FROM pgweir.status`, "5|2|0")
	require.Contains(t, f.Command("status").Exits(0).Output(), sentence)

	f.send(0, at("00:30"))
	running := f.Start(withPage)
	harness.Eventually(t, "pgweir_overdue_total to be 1", func() bool {
		return strings.Contains(f.fetch(running, "/metrics"), `pgweir_overdue_total{pgweir_job="job"} 1`)
	})
}

func TestRerunSaysWhyItDoesNothing(t *testing.T) {
	f := setUp(t, withOptions(copying, `'scan.startup.mode' = 'latest-offset'`), 1)
	f.send(0, at("00:10"))
	f.RunToEnd()
	f.send(0, at("00:20"))
	require.NotContains(t, f.RunToEnd().Log(), "pgweir reset")

	f.Write(withOptions(copying, `'scan.startup.mode' = 'earliest-offset'`))
	for range 2 {
		f.RunToEnd().Exits(0, "scan.startup.mode of table events has changed from latest-offset to earliest-offset", "pgweir reset job")
	}
	f.Command("reset", harness.Name).Exits(0)
	require.NotContains(t, f.RunToEnd().Log(), "pgweir reset")
	f.Expect(copies, "a|1", "a|1")

	f.Query(`TRUNCATE copies`)
	f.RunToEnd().Exits(0, "is empty, though the job has published rows", "nothing new to read", "pgweir reset job")
}

func TestRunSaysWhatItsFirstRowWaitsFor(t *testing.T) {
	f := setUp(t, counting, 1)
	f.send(0, at("00:10"))
	running := f.Start(neverIdle)
	running.AwaitLog(`msg="this run has published nothing yet" job=job waiting_for="window 2024-01-01 00:00-00:01 closes when partition 0`)
}

func TestStatusWhilePostgresIsReadOnly(t *testing.T) {
	const (
		status  = `SELECT state, instances, waiting_for ~ 'Postgres is read-only' FROM pgweir.status`
		hangUp  = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pgweir%'`
		setting = ` SET default_transaction_read_only = `
	)
	f := setUp(t, copying, 1)
	address, err := url.Parse(f.URL)
	require.NoError(t, err)
	alter := `ALTER DATABASE "` + address.Path[1:] + `"`
	f.send(0, at("00:10"))
	running := f.Start()
	f.Await(copies, "a|1")

	f.Query(alter + setting + "on")
	f.Query(hangUp)
	f.send(0, at("00:20"))
	f.Await(status, "stalled|1|t")
	require.Contains(t, f.Command("status").Exits(0).Output(), "job is stalled")

	running.Kill()
	f.Await(status, "stopped|0|f")
	f.Start()
	f.Await(status, "stalled|1|t")

	f.Query(alter + setting + "off")
	f.Await(copies, "a|1", "a|1")
	f.Await(status, "running|1|f")
}
