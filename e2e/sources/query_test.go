package sources_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestQueryPrintsLiveAndLeavesNothing(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := harness.NewJob(t, "CREATE TABLE events (v INT) WITH ('connector' = 'kafka', 'topic' = '${TOPIC}', 'format' = 'json');"+
		into("copies", "v INT", "SELECT v FROM events"), "TOPIC="+topic)
	query := job.Command("query", job.Path, "SELECT SUM(v) AS total FROM events", "--format", "jsonl")
	change := func(kind string, total int) string {
		return fmt.Sprintf(`{"change":%q,"table":"query","row":{"total":%d}}`+"\n", kind, total)
	}
	testenv.Produce(t, topic, 0, `{"v":2}`)
	harness.Eventually(t, "the first sum", func() bool { return strings.HasSuffix(query.Output(), change("published", 2)) })
	testenv.Produce(t, topic, 0, `{"v":3}`)
	harness.Eventually(t, "the second sum", func() bool { return strings.HasSuffix(query.Output(), change("deleted", 2)+change("published", 5)) })
	query.Stop()
	require.Contains(t, query.Log(), "2 records read")
	job.Expect("SELECT to_regnamespace('pgweir'), to_regclass('copies')", "NULL|NULL")

	client, err := kgo.NewClient(kgo.SeedBrokers(testenv.Kafka(t)...))
	require.NoError(t, err)
	defer client.Close()
	groups, err := kmsg.NewPtrListGroupsRequest().RequestWith(t.Context(), client)
	require.NoError(t, err)
	for _, group := range groups.Groups {
		require.NotContains(t, group.Group, "pgweir-query-")
	}
	job.Command("query", job.Path, "INSERT INTO copies SELECT v FROM events").Exits(2, "must be a SELECT")
}
