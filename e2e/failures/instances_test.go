//go:build unix

package failures

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestInstancesGiveTheRowsOfOne(t *testing.T) {
	sql := edit(counting, tumble, `HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '1' MINUTE)`, "COUNT(*)", "SUM(v) + COUNT(DISTINCT v)")
	f := setUp(t, sql, 4)
	random := rand.New(rand.NewPCG(1, 2))
	burst := func() {
		for partition := range int32(4) {
			var messages []string
			for range 250 {
				messages = append(messages, event(fmt.Sprint(random.IntN(9)), random.IntN(50), fmt.Sprintf("%02d:%02d", random.IntN(20), random.IntN(60))))
			}
			f.send(partition, messages...)
		}
	}
	leaver := f.Start()
	f.Start()
	f.Start()
	burst()
	f.Await(owners, "3")
	burst()
	leaver.Stop()
	burst()

	alone := harness.NewJob(t, sql, "TOPIC="+f.topic)
	alone.RunToEnd()
	f.Await(counts, alone.Query(counts)...)
	f.Expect(records, "3000")
}

func TestKillAroundCommit(t *testing.T) {
	t.Parallel()
	// The offsets are written last, with COMMIT already sent behind them.
	for when, table := range map[string]string{"before": "copies", "after": "pgweir.offsets"} {
		t.Run(when, func(t *testing.T) {
			f := setUp(t, copying, 1)
			victim := f.Start(neverIdle)
			f.send(0, event("a", 1, "00:10"))
			f.awaitRecords(1)
			release := f.holdCommits(table)
			f.send(0, event("a", 2, "00:10"))
			f.awaitHeldCommit()
			victim.Kill()
			f.Start()
			release()
			f.send(0, event("a", 3, "00:10"))
			f.awaitRecords(3)
			f.Expect(copied, "123")
		})
	}
}

// A replacement takes a dead process' place in the group, and so doesn't wait out the
// group's timeout, which here is longer than the test's patience.
func TestRestartDoesNotWaitForTheGroup(t *testing.T) {
	f := setUp(t, withOptions(copying, `'properties.session.timeout.ms' = '240000'`), 2)
	victim := f.Start()
	victim.AwaitLog(ready)
	f.Start()
	f.Await(owners, "2")
	victim.Kill()
	f.Await(`SELECT instances FROM pgweir.status`, "1")
	f.Start()
	f.send(0, event("a", 1, "00:10"))
	f.send(1, event("a", 2, "00:10"))
	f.Await(copied, "12")
}

func TestLostCommitReply(t *testing.T) {
	f := setUp(t, copying, 1)
	link, url := testenv.PostgresProxy(t, f.URL)
	f.With("PGWEIR_POSTGRES=" + url).Start(neverIdle)
	f.send(0, event("a", 1, "00:10"))
	f.awaitRecords(1)
	release := f.holdCommits("copies")
	f.send(0, event("a", 2, "00:10"))
	f.awaitHeldCommit()
	link.DropNextCommitReply()
	release()
	f.awaitRecords(2)
	f.send(0, event("a", 3, "00:10"))
	f.awaitRecords(3)
	f.Expect(copied, "123")
	require.Equal(t, 1, link.Faults().LostCommits)
}

// Process A has read a record when it falls silent. B takes over and commits that
// record, and then A comes back. At last B leaves, so A has to go on from B's offsets.
func TestFormerOwnerNeverCommits(t *testing.T) {
	t.Parallel()
	type silence func(a *harness.Process, postgres, kafka *testenv.Proxy) (end func())
	pause := func(a *harness.Process, _, _ *testenv.Proxy) func() {
		a.Signal(syscall.SIGSTOP)
		return func() { a.Signal(syscall.SIGCONT) }
	}
	for name, c := range map[string]struct {
		inCommit bool
		silence  silence
	}{
		"paused":             {false, pause},
		"paused in a commit": {true, pause},
		"cut off from both in a commit": {true, func(_ *harness.Process, postgres, kafka *testenv.Proxy) func() {
			postgres.BlackHole()
			kafka.BlackHole()
			return func() { postgres.Resume(); kafka.Resume() }
		}},
		"cut off from Postgres alone": {false, func(_ *harness.Process, postgres, _ *testenv.Proxy) func() {
			postgres.BlackHole()
			return postgres.Resume
		}},
		"cut off from Kafka alone": {false, func(_ *harness.Process, _, kafka *testenv.Proxy) func() {
			kafka.BlackHole()
			return kafka.Resume
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUpFake(t, copying, 1)
			postgres, url := testenv.PostgresProxy(t, f.URL)
			kafka := harness.KafkaProxy(t, f.brokers[0])
			a := f.With("PGWEIR_POSTGRES="+url, "PGWEIR_KAFKA="+kafka.Addr()).Start(neverIdle)
			f.send(0, event("a", 1, "00:10"))
			f.awaitRecords(1)

			var end func()
			if c.inCommit {
				release := f.holdCommits("copies")
				f.send(0, event("a", 2, "00:10"))
				f.awaitHeldCommit()
				end = c.silence(a, postgres, kafka)
				release()
			} else {
				end = c.silence(a, postgres, kafka)
				f.send(0, event("a", 2, "00:10"))
			}
			b := f.Start()
			f.awaitOwner(b)
			f.awaitRecords(2)

			end()
			f.send(0, event("a", 3, "00:10"))
			f.awaitRecords(3)
			b.Stop()
			f.awaitOwner(a)
			f.send(0, event("a", 4, "00:10"))
			f.awaitRecords(4)
			f.Expect(copied, "1234")
		})
	}
}

func TestSigtermCommitsAndHandsOver(t *testing.T) {
	f := setUp(t, withOptions(copying, `'properties.session.timeout.ms' = '240000'`), 2)
	leaver, survivor := f.Start(), f.Start()
	f.Await(owners, "2")
	release := f.holdCommits("copies")
	f.send(0, event("a", 1, "00:10"))
	f.send(1, event("a", 2, "00:10"))
	f.awaitHeldCommit()
	leaver.Signal(syscall.SIGTERM)
	release()
	leaver.Exits(0)
	f.awaitOwner(survivor)
	f.Await(copied, "12")
	require.NotContains(t, leaver.Log()+survivor.Log(), "level=WARN")
}

func TestConcurrentFirstStarts(t *testing.T) {
	f := setUpFake(t, counting, 2)
	f.send(0, at("00:10"))
	f.send(1, at("00:20"))
	other := harness.NewJobOn(f.DB, f.brokers, copying, "TOPIC="+f.topic)
	var all []*harness.Process
	for i := range 3 {
		all = append(all, f.Start("--until-end"), other.Start("--until-end", fmt.Sprint("--name=copy", i)))
	}
	for _, p := range all {
		p.Exits(0)
	}
	f.Expect(counts, "00:00|a|2")
	f.Expect(`SELECT count(*) FROM copies`, "6")
}

func TestKillDuringMigration(t *testing.T) {
	f := setUp(t, counting, 1)
	f.send(0, at("00:10"))
	// The migration is held at its first view, which comes after its tables.
	f.Query(`CREATE TABLE gate (); CREATE FUNCTION at_gate() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN LOCK public.gate; END';
		CREATE EVENT TRIGGER gate ON ddl_command_end WHEN TAG IN ('CREATE VIEW') EXECUTE FUNCTION at_gate()`)
	release := f.holdCommits("gate")
	victim := f.Start()
	f.awaitHeldCommit()
	victim.Kill()
	f.Expect(`SELECT to_regnamespace('pgweir')`, "NULL")
	release()
	f.RunToEnd()
	f.Expect(counts, "00:00|a|1")
	f.Expect(`SELECT dirty FROM pgweir.schema_migrations`, "f")
}

func TestNewerSchemaIsRefused(t *testing.T) {
	f := setUp(t, counting, 1)
	f.RunToEnd()
	f.Query(`UPDATE pgweir.schema_migrations SET version = version + 1`)
	before := f.dump()
	for _, command := range []string{"run " + f.Path, "replay " + f.Path, "reset " + harness.Name} {
		f.Command(strings.SplitN(command, " ", 2)...).Exits(1, "newer than this program")
	}
	require.Equal(t, before, f.dump())
}
