package tools

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// The _open views compute in SQL what the engine computes in Go. --until-end
// publishes open windows without closing them, so the two can be compared.
func TestOpenViewsAgreeWithResults(t *testing.T) {
	const (
		aggregates = "COUNT(v), SUM(v), MIN(v), MAX(ts), AVG(v), COUNT(DISTINCT v), FIRST_VALUE(v), SUM(v) FILTER (WHERE v > 2)"
		columns    = "n BIGINT, total BIGINT, low INT, high TIMESTAMP(3), mean INT, kinds BIGINT, earliest INT, big BIGINT"
	)
	for name, function := range map[string]string{
		"TUMBLE":    hours,
		"HOP":       `HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '20' MINUTE, INTERVAL '1' HOUR)`,
		"CUMULATE":  `CUMULATE(TABLE events, DESCRIPTOR(ts), INTERVAL '20' MINUTE, INTERVAL '1' HOUR)`,
		"SESSION":   `SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '30' MINUTE)`,
		"no window": "",
	} {
		t.Run(name, func(t *testing.T) {
			d, topic := newDesk(t), testenv.Topic(t, 1)
			var events []string
			for i := range 30 {
				events = append(events, fmt.Sprintf(`{"k":"k%d","v":%d,"ts":"2025-10-01 14:%02d:00"}`, i%2, i*i%7, i))
			}
			testenv.Produce(t, topic, 0, events...)
			statements := fmt.Sprintf(`CREATE TABLE r (window_start TIMESTAMP(3), window_end TIMESTAMP(3), k STRING, %s) WITH SINK r;
				INSERT INTO r SELECT window_start, window_end, k, %s FROM TABLE(%s) %s`, columns, aggregates, function, onClose)
			open := "WHERE window_end > '2025-10-01 14:29'"
			if function == "" {
				statements, open = fmt.Sprintf(`CREATE TABLE r (k STRING, %s, PRIMARY KEY (k) NOT ENFORCED) WITH SINK r;
					INSERT INTO r SELECT k, %s FROM events GROUP BY k`, columns, aggregates), ""
			}
			d.job(topic, "", statements)
			d.run("run", "job.sql", "--until-end")

			want := d.query("SELECT * FROM r " + open + " ORDER BY 1, 2, 3")
			require.NotEmpty(t, want)
			// The view has the aggregates in an order of its own, and ends with the number of rows.
			got := d.query("SELECT * FROM pgweir.job_q1_open ORDER BY 1, 2, 3")
			cells := regexp.MustCompile(`[|\n]`)
			require.ElementsMatch(t, cells.Split(want, -1), cells.Split(regexp.MustCompile(`(?m)\|\d+$`).ReplaceAllString(got, ""), -1), got)
		})
	}
}
