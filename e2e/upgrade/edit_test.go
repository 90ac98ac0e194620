package upgrade

import (
	"strings"
	"testing"
)

// An edit publishes all of a windowless stage's rows again, also those of later windows that
// the released program has expired. To record the scenario, run this test with -record.
func TestEditLeavesExpiredWindowsAlone(t *testing.T) {
	t.Parallel()
	r := newRun(t, v1, scenario{name: "expired_chain", expires: true})
	if *record {
		r.record()
		return
	}
	r.restore()
	r.RunToEnd()

	job := r.read("events.sql") + r.read(r.name, "job.sql")
	r.Write(strings.Replace(job, "SUM(n)", "SUM(n) * 10", 1))
	r.RunToEnd()
	r.Expect(`SELECT * FROM minutes WHERE window_start < '2024-01-01 00:09'`, r.Query(`TABLE batch.expired_minutes`)...)
}
