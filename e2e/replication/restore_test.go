package replication

import "testing"

// A server that has been restored from a dump has no slot, and a log that may end before
// the job's position.
func TestBoundedRunNoticesARestore(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders, appendOnlyJob)
	job.RunToEnd()
	job.Await(streaming, "0")
	job.Query(`UPDATE pgweir.offsets SET next_offset = next_offset + (1::bigint << 40)`)
	job.Start("--until-end").Exits(1, "as after a restore")
	job.Query(`SELECT pg_drop_replication_slot(slot_name) FROM pgweir.replication_slots`)
	job.Start("--until-end").Exits(1, "has been dropped")
}
