//go:build unix && chaos

package chaos

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
)

var soakFor = flag.Duration("soak", 20*time.Minute, "how long TestSoak runs; autovacuum needs about ten minutes to show its level")

// A soak is measured in twenty equal parts, and a snapshot is open during some.
const (
	parts          = 20
	snapshotOpens  = 10
	snapshotCloses = 14
)

// timeCommits records how long each commit has taken when it writes the job's row,
// which is its last statement.
const timeCommits = `
CREATE UNLOGGED TABLE commits (ms float8);
CREATE FUNCTION time_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	INSERT INTO public.commits VALUES (extract(epoch FROM clock_timestamp() - now()) * 1000);
	RETURN NULL;
END $$;
CREATE TRIGGER timed AFTER UPDATE OF records ON pgweir.jobs EXECUTE FUNCTION time_commit()`

// sample is one part of a soak: its commits, and the sizes at its end.
type sample struct{ memoryMB, stateMB, stateRows, commits, medianMS, p99MS float64 }

func TestSoak(t *testing.T) {
	on, _, _ := ownCluster(t)
	input := newEvents(t, on, rand.New(rand.NewPCG(*seed, 0)))
	job := harness.NewJobOn(harness.Open(t, on.newDatabase()), on.brokers, eventsTable+passThrough+hop+session, "TOPIC="+input.topic)
	process := job.Start("--set", "pgweir.state-retention=30 s")
	process.AwaitLog("running")
	job.Query(timeCommits)

	feeding, stopFeeding := context.WithCancel(t.Context())
	var feeder sync.WaitGroup
	defer feeder.Wait()
	defer stopFeeding()
	sent := 0
	feeder.Go(func() {
		input.pace(feeding, 500, func() *kgo.Record {
			sent++
			return input.newEvent(sent, 2000, time.Now(), 20*time.Second).record
		})
	})

	reader := harness.Open(t, job.URL)
	var samples []sample
	t.Log("  time  RSS MB  state MB  state rows  commits  median ms  p99 ms")
	for part := range parts {
		note := ""
		if snapshotOpens <= part && part < snapshotCloses {
			note = "snapshot open"
		}
		switch part {
		case snapshotOpens:
			reader.Query(`BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM hops`)
		case snapshotCloses:
			reader.Query(`COMMIT`)
		}
		time.Sleep(*soakFor / parts)
		s := measure(t, job.DB, process)
		samples = append(samples, s)
		t.Logf("%6s  %6.1f  %8.1f  %10.0f  %7.0f  %9.1f  %6.1f  %s", *soakFor/parts*time.Duration(part+1),
			s.memoryMB, s.stateMB, s.stateRows, s.commits, s.medianMS, s.p99MS, note)
	}
	stopFeeding()
	feeder.Wait()
	job.Await(`SELECT records, counted + filtered + late + rejected FROM pgweir.jobs`, fmt.Sprintf("%d|%d", sent, 3*sent))
	process.Stop()

	memory := func(s sample) float64 { return s.memoryMB }
	size := func(s sample) float64 { return s.stateMB }
	rows := func(s sample) float64 { return s.stateRows }
	require.Less(t, peak(samples, memory), 128.0)
	flat(t, "memory", samples[4:10], samples[10:], memory)
	flat(t, "rows of state", samples[4:10], samples[10:], rows)
	// An open snapshot keeps vacuum from freeing space, so the files stay larger after it.
	flat(t, "size before the snapshot", samples[4:7], samples[7:snapshotOpens], size)
	flat(t, "size after the snapshot", samples[snapshotCloses+2:18], samples[18:], size)
}

func measure(t *testing.T, db *harness.DB, process *harness.Process) (s sample) {
	resident, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(process.PID())).Output()
	require.NoError(t, err)
	_, err = fmt.Sscan(string(resident), &s.memoryMB)
	require.NoError(t, err)
	s.memoryMB /= 1 << 10
	// The records that were set aside are results, which are never deleted.
	row := db.Value(`WITH taken AS (DELETE FROM commits RETURNING ms)
		SELECT (SELECT sum(pg_total_relation_size(oid)) / 2^20 FROM pg_class
		        WHERE relnamespace = 'pgweir'::regnamespace AND relkind = 'r' AND relname NOT IN ('dead_letters', 'late_events')),
		       (SELECT sum(row_count + value_count) FROM pgweir.slices),
		       count(*), percentile_cont(0.5) WITHIN GROUP (ORDER BY ms), percentile_cont(0.99) WITHIN GROUP (ORDER BY ms)
		FROM taken`)
	_, err = fmt.Sscan(strings.ReplaceAll(row, "|", " "), &s.stateMB, &s.stateRows, &s.commits, &s.medianMS, &s.p99MS)
	require.NoError(t, err, row)
	return s
}

func peak(samples []sample, of func(sample) float64) (highest float64) {
	for _, s := range samples {
		highest = max(highest, of(s))
	}
	return highest
}

func flat(t *testing.T, what string, early, late []sample, of func(sample) float64) {
	t.Helper()
	require.LessOrEqual(t, peak(late, of), 1.25*peak(early, of), "%s has grown", what)
}
