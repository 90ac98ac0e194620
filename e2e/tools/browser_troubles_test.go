//go:build browser && unix

package tools

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pgweir/internal/embedded"
	"pgweir/internal/testenv"
)

// openCopying shows a job that has copied one record.
func (b *tab) openCopying(args ...string) (running *process, topic string) {
	topic = testenv.Topic(b, 1)
	b.job(topic, "", copyRows)
	testenv.Produce(b, topic, 0, event("14:00:00"))
	running = b.open(args...)
	b.see("#state.good", "^running$")
	b.see("#rows tbody", "^a 1$")
	b.see("#lag-now", "0 to read")
	return running, topic
}

// seeGap waits until the job runs again, and the chart of its lag has more runs than it had.
func (b *tab) seeGap(runsBefore string) {
	b.see("#state.good", "^running$")
	require.EventuallyWithT(b, func(c *assert.CollectT) {
		assert.Equal(c, "true", b.value(`document.querySelectorAll("#lag .curve").length > `+runsBefore))
	}, patience, poll)
}

func (b *tab) lagRuns() string { return b.value(`document.querySelectorAll("#lag .curve").length`) }

// seeRemedyEverywhere waits for a remedy on the page, and finds the same words in status and in the log.
func (b *tab) seeRemedyEverywhere(running *process, remedy string) {
	b.Helper()
	b.see("#troubles", "(?i)Remedy: "+regexp.QuoteMeta(remedy))
	running.await(`remedy="` + regexp.QuoteMeta(remedy))
	require.EventuallyWithT(b, func(c *assert.CollectT) { assert.Contains(c, b.attempt("status").stdout, "remedy: "+remedy) }, patience, poll)
}

func frozenJob(b *tab) {
	running, _ := b.openCopying()
	require.NoError(b, running.running.Process.Signal(syscall.SIGSTOP))
	thaw := func() { require.NoError(b, running.running.Process.Signal(syscall.SIGCONT)) }
	defer thaw()
	b.see("#state.bad", "^unreachable$")
	b.see("#troubles", `The figures below are \d+ s old`)
	b.see("#throughput-now", "^no figure$")
	b.inspect("frozen")
	runs := b.lagRuns()
	thaw()
	b.seeGap(runs)
	b.inspect("resumed")
}

// stoppable is a testing.TB whose one cleanup can be run early.
type stoppable struct {
	testing.TB
	stop func()
}

func (s *stoppable) Cleanup(cleanup func()) {
	s.stop = cleanup
	s.TB.Cleanup(cleanup)
}

func postgresAway(b *tab) {
	server := &stoppable{TB: b}
	proxy, address := testenv.PostgresProxy(server, b.postgres)
	running, _ := b.openCopying("--postgres", address)

	proxy.BlackHole()
	b.see("#sentence", "^Postgres (has not answered in time|at .* can't be reached)")
	b.see("#lag-now", "^no figure$")
	runs := b.lagRuns()
	proxy.Resume()
	b.seeGap(runs)

	server.stop()
	b.see("#state.bad", "^stalled$")
	b.see("#sentence", `^Postgres at `+proxy.Addr()+` can't be reached \(connect: connection refused\)\.$`)
	b.see("#troubles", `(?s)Remedy: Start Postgres.*The figures below are \d+ s old. Nothing is lost`)
	running.await(`remedy="start Postgres`)
	b.see("#results", `can't be reached.*What is shown is \d+ s old.* a 1`)
	b.inspect("no Postgres")
	require.Contains(b, b.attempt("status", "--postgres", address).stderr, "can't be reached (connect: connection refused)\n  remedy: start Postgres")
}

func lockedTable(b *tab) {
	running, topic := b.openCopying()
	holder, err := pgx.Connect(b.Context(), b.postgres)
	require.NoError(b, err)
	defer holder.Close(b.Context())
	_, err = holder.Exec(b.Context(), "BEGIN; LOCK TABLE copies")
	require.NoError(b, err)
	testenv.Produce(b, topic, 0, event("14:00:01"))

	b.see("#sentence", fmt.Sprintf(`^Nothing is lost, but the commit is waiting for a lock on table copies, which process %d holds`, holder.PgConn().PID()))
	b.see("#state.bad", "^stalled$")
	b.see(".holder", "^sink copies .* locked by another session")
	b.see("#results", `Another session has locked table copies.* s old.* a 1`)
	b.seeRemedyEverywhere(running, "end that session's transaction")
	b.see("#lag-now", "^no figure$")
	b.inspect("locked")
	runs := b.lagRuns()
	_, err = holder.Exec(b.Context(), "COMMIT")
	require.NoError(b, err)
	b.see("#rows tbody tr", "^a 1\na 1$")
	b.seeGap(runs)
}

func malformedInput(b *tab) {
	topic := testenv.Topic(b, 1)
	b.job(topic, "", windowed(hours, onClose))
	testenv.Produce(b, topic, 0, "oops", "oops", `{"k":"a","v":"one","ts":"2025-10-01 14:00:00"}`)
	running := b.open()
	b.see("#totals", "Rejected 3 ")
	b.see("#state.bad", "^failing$")
	b.see("#troubles", "Records are rejected because: .*JSON")
	b.seeRemedyEverywhere(running, "mend what the reason names")
	require.NotContains(b, b.text("header"), "NULL in every record", "no field is misspelt")
	b.inspect("malformed")
}

func misspeltField(b *tab) {
	topic := testenv.Topic(b, 1)
	b.job(topic, "", strings.Replace(windowed(hours, onClose), "n BIGINT", "n BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED", 1))
	misspelt := strings.NewReplacer(`"k"`, `"key"`)
	testenv.Produce(b, topic, 0, misspelt.Replace(event("13:10:00")))
	running := b.open()
	b.see("#state.doubtful", "^running, with warnings$")
	b.see("#troubles", "Column k of events has been NULL in every record")
	b.seeRemedyEverywhere(running, "spell the column as the messages spell the field")

	testenv.Produce(b, topic, 0, misspelt.Replace(event("14:10:00")))
	b.see("#state.bad", "^failing$")
	b.see("#troubles", "Rows are refused because: .*(?i:null)")
	b.see("#legend li", "^rows refused\nopen$")
	b.pick("#kind", "refused_rows")
	b.see(".aside", "window 2025-10-01 13:00:00 to 14:00:00 INSERT INTO counts: .*(?i:null)")
	b.see("#rows", "No rows yet")
	b.inspect("misspelt")
}

func missingSinkTopic(b *tab) {
	broker, err := embedded.StartKafka() // it creates no topic by itself
	require.NoError(b, err)
	b.Cleanup(broker.Close)
	topic := testenv.Topic(b, 1)
	b.job(topic, ", 'properties.bootstrap.servers' = '"+strings.Join(testenv.Kafka(b), ",")+"'", `
		CREATE TABLE alerts (k STRING, v INT)
		WITH ('connector' = 'kafka', 'topic' = 'alerts', 'format' = 'json', 'properties.bootstrap.servers' = '`+broker.Brokers()[0]+`');
		INSERT INTO alerts SELECT k, v FROM events`)
	testenv.Produce(b, topic, 0, slices.Repeat([]string{event("14:00:00")}, 530)...)
	running := b.open()
	b.see("#totals", "Rows committed 530 .* Rows waiting to be sent 530$")
	b.see("#state", "^waiting$")
	b.see(".holder", "^sink alerts .* Waiting to be sent 530 Holds the job back")
	b.seeRemedyEverywhere(running, "once Kafka takes records for the topic")
	require.Contains(b, b.run("status").stdout, "530 rows wait in Postgres to be sent to Kafka")
	b.inspect("unsent")

	require.NoError(b, broker.CreateTopic("alerts", 1))
	b.see("#totals", "Rows waiting to be sent 0$")
	require.Equal(b, "0", b.query("SELECT count(*) FROM pgweir.outbox"))
}
