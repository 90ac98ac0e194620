package replication

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestAPlainTopicGetsFirstRowsAndSortedRowsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		clause string
		want   []string
		late   string
	}{
		"first by event time":      {"QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) = 1", []string{"a2", "b3", "c9"}, "1"},
		"first by processing time": {"QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY PROCTIME()) = 1", []string{"a4", "b3", "c9", "d1"}, "0"},
		"in the order of time":     {"ORDER BY ts, k DESC", []string{"a2", "b3", "b4", "a4", "a8", "c9"}, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in, out := testenv.Topic(t, 1), testenv.Topic(t, 1)
			job := harness.NewJob(t, `
				CREATE TABLE events (k STRING, s INT, ts AS TO_TIMESTAMP_LTZ(s, 0), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
				WITH ('connector' = 'kafka', 'topic' = '${IN}', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'json');
				CREATE TABLE feed (line STRING) WITH ('connector' = 'kafka', `+toKafka+`, 'format' = 'raw');
				INSERT INTO feed SELECT k || CAST(s AS STRING) FROM events `+c.clause, "IN="+in, "TOPIC="+out)
			for _, events := range [][]string{{"a4", "b3", "a2", "b4"}, {"d1", "c9", "a8"}} {
				for _, e := range events {
					testenv.Produce(t, in, 0, fmt.Sprintf(`{"k":"%c","s":%c}`, e[0], e[1]))
				}
				job.RunToEnd()
			}
			var got []string
			for _, record := range readAll(t, out, 1) {
				got = append(got, string(record.Value))
			}
			require.Equal(t, c.want, got)
			job.Expect("SELECT count(*) FROM pgweir.late_events", c.late)
		})
	}
}
