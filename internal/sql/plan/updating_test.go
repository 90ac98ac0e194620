package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/plan"
)

const topics = `
CREATE TABLE appended (k STRING, n BIGINT) WITH (` + kafka + `'topic' = 'out', 'format' = 'json');
CREATE TABLE changed (k STRING, n BIGINT) WITH (` + kafka + `'topic' = 'out', 'format' = 'debezium-json');`

func TestPlainTopicTakesOnlyRowsThatStay(t *testing.T) {
	for query, updates := range map[string]bool{
		"SELECT k, n FROM counts": false,
		"SELECT MAX(k), SUM(n) FROM counts GROUP BY window_start, window_end":                                                    false,
		"SELECT k, n FROM counts QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n) = 1":               false,
		"SELECT k, v FROM tumbling QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end, k ORDER BY ts) = 1":         false,
		"SELECT k, COUNT(*) FROM events GROUP BY k, TUMBLE(ts, INTERVAL '1' HOUR)":                                               false,
		"SELECT k, COUNT(*) FROM events GROUP BY k":                                                                              true,
		"SELECT k, COUNT(*) FROM tumbling GROUP BY k, window_start":                                                              true,
		"SELECT k, SUM(n) FROM counts GROUP BY k":                                                                                true,
		"SELECT MAX(k), SUM(n) FROM (SELECT window_end, k, COUNT(*) n FROM tumbling GROUP BY window_end, k) GROUP BY window_end": true,
	} {
		t.Run(query, func(t *testing.T) {
			job, err := compileWith(plan.Options{}, tables, topics, "INSERT INTO appended "+query)
			if updates {
				require.Regexp(t, "upsert-kafka.*debezium-json.*pgweir.emit", err)
			} else {
				require.NoError(t, err)
				for _, stage := range job.Stages {
					require.True(t, stage.Final)
				}
			}
			for _, insert := range []string{"SET 'pgweir.emit' = 'on-update'; INSERT INTO appended ", "INSERT INTO changed "} {
				for _, stage := range compile(t, topics+insert+query).Stages {
					require.False(t, stage.Final)
				}
			}
		})
	}
}

func TestChangesGoIntoDebeziumJSON(t *testing.T) {
	require.True(t, compile(t, topics+"INSERT INTO changed SELECT k, v FROM changes").Sinks[0].Topic.Changes)
	_, err := compileWith(plan.Options{}, tables, topics, "INSERT INTO appended SELECT k, v FROM changes")
	require.ErrorContains(t, err, "debezium-json")
}

func TestLatenessIntoAPlainTopicIsNoted(t *testing.T) {
	job := compile(t, topics+"SET 'pgweir.allowed-lateness' = '1 h'; INSERT INTO appended SELECT k, n FROM counts")
	require.Len(t, job.Notes, 1)
	require.Contains(t, job.Notes[0], "counts as 0")
}
