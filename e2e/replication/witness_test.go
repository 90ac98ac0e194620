package replication

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/internal/testenv"
)

// The test puts back what a crash right after Kafka's commit would have left, and then
// has Kafka forget the position, as it does after offsets.retention.minutes.
func TestTransactionThatNeitherServerRemembersIsNotSentAgain(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := newJob(t, orders, appendJob, "TOPIC="+topic)
	job.RunToEnd()
	job.Await(streaming, "0")
	const ofRelay = ` WHERE purpose = 'Kafka sinks'`
	slot := job.Value(`SELECT slot_name FROM pgweir.replication_slots` + ofRelay)
	sent := job.Value(`SELECT sent_until FROM pgweir.replication_slots` + ofRelay)
	job.Query(`SELECT pg_copy_logical_replication_slot('` + slot + `', '` + slot + `_old')`)
	job.Query(`INSERT INTO orders VALUES (4, 'a')`)
	job.RunToEnd()
	job.Await(streaming, "0")

	job.Query(`SELECT pg_drop_replication_slot('` + slot + `'), pg_copy_logical_replication_slot('` + slot + `_old', '` + slot + `')`)
	job.Query(`UPDATE pgweir.replication_slots SET sent_until = '` + sent + `'` + ofRelay)
	group := job.Value(`SELECT 'pgweir-' || name || '-' || uuid || '-` + topic + `' FROM pgweir.jobs`)
	deleted := ask(t, &kmsg.DeleteGroupsRequest{Groups: []string{group}})
	require.NoError(t, kerr.ErrorForCode(deleted.(*kmsg.DeleteGroupsResponse).Groups[0].ErrorCode))

	job.Query(`INSERT INTO orders VALUES (5, 'a')`)
	job.RunToEnd()
	require.Equal(t, map[string][]string{"a": {"1", "2", "4", "5"}, "b": {"3"}}, history(readAll(t, topic, 1)))
}
