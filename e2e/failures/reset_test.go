//go:build unix

package failures

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

const jobs = `SELECT name FROM pgweir.jobs`

func (f *fixture) reset(flags ...string) *harness.Process {
	f.t.Helper()
	return f.Command(append([]string{"reset", harness.Name}, flags...)...)
}

func TestResetLeavesRowsOnlyIfAsked(t *testing.T) {
	f := setUp(t, keyed(counting), 1)
	f.send(0, at("00:10"), at("01:10"))
	f.RunToEnd()
	f.Write(edit(keyed(counting), "'1' MINUTE", "'5' MINUTE"))
	f.Start().Exits(1, "pgweir reset job")
	f.reset("--keep-rows", "--truncate").Exits(2)
	// The job has stored where Kafka is.
	require.Empty(t, f.With("PGWEIR_KAFKA=").Command("reset", harness.Name).Exits(0).Log())
	f.RunToEnd()
	f.Expect(counts, "00:00|a|2")

	f.reset("--keep-rows").Exits(0)
	f.Expect(jobs)
	f.Expect(counts, "00:00|a|2")
	f.RunToEnd()
	f.reset().Exits(1, "held rows before the job first wrote it")
	f.reset("--truncate").Exits(0)
	f.Expect(counts)
}

func TestResetKeepsResultsThatKafkaCannotGiveAgain(t *testing.T) {
	t.Parallel()
	recreate := func(f *fixture, configs map[string]string) {
		require.NoError(f.t, f.broker.DeleteTopic(f.topic))
		require.NoError(f.t, f.broker.CreateTopic(f.topic, 1, configs))
	}
	for name, c := range map[string]struct {
		before, after func(*fixture)
		says          string
	}{
		"records deleted": {
			after: func(f *fixture) { require.NoError(f.t, f.broker.DeleteRecords(f.topic, 0, 1)) },
			says:  "offsets 0-0 of events partition 0 have been deleted",
		},
		"topic recreated": {after: func(f *fixture) { recreate(f, nil) }, says: "topic events was recreated"},
		"topic recreated, and no id tells": {
			after: func(f *fixture) {
				recreate(f, nil)
				f.send(0, times(3, at("00:30"))...)
				f.Query(`UPDATE pgweir.offsets SET topic_id = ''`)
			},
			says: "no longer hold",
		},
		"topic deleted": {after: func(f *fixture) { require.NoError(f.t, f.broker.DeleteTopic(f.topic)) }, says: "does not exist"},
		"broker gone":   {after: func(f *fixture) { f.broker.Close() }, says: "unreachable"},
		"topic compacted": {
			before: func(f *fixture) { recreate(f, map[string]string{"cleanup.policy": "compact"}) },
			says:   "topic events is compacted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUpFake(t, keyed(summing), 1)
			if c.before != nil {
				c.before(f)
			}
			f.send(0, event("a", 1000, "00:10"), event("a", 5, "00:20"))
			f.RunToEnd()
			if c.after != nil {
				c.after(f)
			}
			before := f.dump()
			f.reset().Exits(1, "nothing has been reset", c.says, "--keep-rows", "--truncate")
			require.Equal(t, before, f.dump())
			f.Expect(counts, "00:00|a|1005")

			f.reset("--truncate").Exits(0, "warning: ", c.says)
			f.Expect(jobs)
			f.Expect(counts)
		})
	}
}

func TestResetTakesKafkaFromTheJobFile(t *testing.T) {
	f := setUp(t, counting, 1)
	f.Write(edit(counting, "kafka:9092", f.brokers[0]))
	f.Job = f.With("PGWEIR_KAFKA=")
	f.send(0, at("00:10"))
	f.RunToEnd()
	f.Query(`UPDATE pgweir.sources SET brokers = NULL`) // as after an upgrade
	f.reset().Exits(1, "its address is not stored", "--kafka", "--file")
	f.reset("--file", f.Path).Exits(0)
	f.Expect(counts)
}

func TestResetChangesNoOtherTable(t *testing.T) {
	f := setUp(t, edit(copying, "v INT) WITH", "v INT, PRIMARY KEY (k) NOT ENFORCED) WITH"), 1)
	f.send(0, at("00:10"))
	f.RunToEnd()
	f.Query(`CREATE TABLE notes (k text REFERENCES copies ON DELETE CASCADE); INSERT INTO notes VALUES ('a'), (NULL)`)
	f.reset().Exits(1, "rows of notes refer to it", "--keep-rows")
	f.Expect(jobs, harness.Name)

	f.Query(`DELETE FROM notes WHERE k = 'a'`)
	f.reset().Exits(0)
	f.Expect(copies)
	f.Expect(`TABLE notes`, "NULL")
}

func TestResetByRoleThatMayNotTruncate(t *testing.T) {
	f := setUp(t, copying, 1)
	role := roleName()
	f.Query(fmt.Sprintf(`CREATE TABLE copies (k text, v int); GRANT CONNECT ON DATABASE %[2]s TO %[1]s;
		CREATE SCHEMA pgweir AUTHORIZATION %[1]s; GRANT USAGE ON SCHEMA public TO %[1]s; GRANT INSERT ON copies TO %[1]s`, role, f.newRole(role)))
	f.Job = f.With("PGWEIR_POSTGRES=" + f.login(role, password).String())
	f.send(0, at("00:10"))
	f.RunToEnd()
	f.reset().Exits(1, "GRANT DELETE ON", "--keep-rows")
	f.Expect(jobs, harness.Name)

	f.Query(`GRANT DELETE ON copies TO ` + role)
	f.reset().Exits(0)
	f.Expect(copies)
}
