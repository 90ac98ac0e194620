package display

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/jobgraph"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
)

func TestGraph(t *testing.T) {
	const text = `
		CREATE TABLE clicks (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
		WITH ('connector' = 'kafka', 'topic' = 'web', 'format' = 'json');
		CREATE TABLE users (k STRING, PRIMARY KEY (k) NOT ENFORCED)
		WITH ('connector' = 'upsert-kafka', 'topic' = 'people', 'key.format' = 'json', 'value.format' = 'json');
		CREATE TABLE hourly (window_start TIMESTAMP(3), k STRING, n BIGINT) WITH ('connector' = 'jdbc', 'table-name' = 'hourly');
		CREATE TABLE seen (k STRING, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'jdbc', 'table-name' = 'seen');
		INSERT INTO hourly SELECT window_start, k, COUNT(*) FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' HOUR))
		GROUP BY window_start, window_end, k;
		INSERT INTO seen SELECT k FROM clicks;
		INSERT INTO seen SELECT k FROM users`
	options := plan.Options{Postgres: "postgres://localhost/jobs", Kafka: []string{"localhost:9092"}}
	job, err := plan.Compile([]syntax.File{{Name: "job.sql", Text: []byte(text)}}, options)
	require.NoError(t, err)
	require.Equal(t, `source clicks: topic web
├─ stage 1: TUMBLE of 1 h, by k
│  └─ sink hourly: table hourly
└─ sink seen: table seen
source users: topic people
└─ stage 2: table of changes
   └─ sink seen (see above)
`, Graph(jobgraph.Nodes(job)))
}
