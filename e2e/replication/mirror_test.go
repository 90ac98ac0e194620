package replication

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

func TestTombstoneFollowsARowOfTheSameCommit(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := newJob(t, orders, cdcTable("orders", orderColumns, "")+upsertTable+
		"INSERT INTO feed SELECT shop, id, CAST(1 AS DECIMAL(3, 2)) FROM orders WHERE id > 100", "TOPIC="+topic)
	job.RunToEnd()
	job.Query(`INSERT INTO orders VALUES (101, 'brief'); DELETE FROM orders WHERE id = 101`)
	job.RunToEnd()
	require.Equal(t, map[string][]string{"brief": {"101,1.00", "tombstone"}}, history(readAll(t, topic, 1)))
}
