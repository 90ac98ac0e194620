//go:build unix

package failures

import (
	"testing"

	"pgweir/e2e/harness"
)

// setUpWithIdleJob has the job write a row, after a job named "idle" has started with the same
// result table and found nothing to read.
func setUpWithIdleJob(t *testing.T) *fixture {
	f := setUp(t, counting, 1)
	f.RunToEnd("--name=idle")
	f.send(0, at("00:10"))
	f.RunToEnd()
	f.Expect(counts, "00:00|a|1")
	return f
}

func TestResetIgnoresAJobThatHasWrittenNothing(t *testing.T) {
	f := setUpWithIdleJob(t)
	f.reset().Exits(0)
	f.Expect(counts)
	f.Expect(jobs, "idle")
}

func TestResetKeepsTheFirstRowsThatAnotherJobCommitsMeanwhile(t *testing.T) {
	f := setUpWithIdleJob(t)
	// This transaction stands for the other job's first commit, which reset has to wait for.
	firstCommit := harness.Open(t, f.URL)
	firstCommit.Query(`BEGIN; INSERT INTO counts TABLE counts; UPDATE pgweir.jobs SET published = 1 WHERE name = 'idle'`)
	reset := f.reset()
	f.awaitHeldCommit()
	firstCommit.Query(`COMMIT`)
	reset.Exits(1, `also written by job "idle"`)
	f.Expect(counts, "00:00|a|1", "00:00|a|1")
}
