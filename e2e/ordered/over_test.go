package ordered

import (
	"fmt"
	"testing"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func login(ok bool, minute int) string {
	return fmt.Sprintf(`{"user_name":"u1","ok":%t,"tried_at":"2024-05-01 09:%02d:00"}`, ok, minute)
}

func TestFailedLoginsExample(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := example(t, "failed_logins", "'logins'", "'"+topic+"'")
	const found = "SELECT user_name, first_failed_at::time, succeeded_at::time, failures FROM suspicious_logins"
	testenv.Produce(t, topic, 0, login(false, 0), login(false, 8), login(false, 10), login(false, 12), login(true, 13),
		login(false, 20), login(false, 22), login(true, 23))
	job.RunToEnd()
	job.Expect(found, "u1|09:08:00|09:13:00|3")

	testenv.Produce(t, topic, 0, login(true, 9), login(false, 21))
	job.RunToEnd()
	job.Expect(found, "u1|09:20:00|09:23:00|3")
}

func readingsTable(topic string) string {
	return `CREATE TABLE readings (n INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), now AS PROCTIME(), WATERMARK FOR ts AS ts) ` + kafka(topic, "json")
}

func reading(n int, millis int64) string { return fmt.Sprintf(`{"n":%d,"ms":%d}`, n, millis) }

func TestOverInProcessingTimeFollowsTheMessages(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := harness.NewJob(t, readingsTable(topic)+result("n INT, total BIGINT, earlier INT, place BIGINT")+`
		INSERT INTO result SELECT n, SUM(n) OVER (ORDER BY now RANGE INTERVAL '10' MINUTE PRECEDING),
			LAG(n) OVER (PARTITION BY n > 0 ORDER BY now), ROW_NUMBER() OVER (ORDER BY now) FROM readings;`)
	send(t, topic, 5, "", reading(4, 0))
	send(t, topic, 5, "", reading(2, 0))
	send(t, topic, 20, "", reading(1, 0))
	job.RunToEnd()
	job.Expect("SELECT n, total, earlier FROM result", "4|4|NULL", "2|6|4", "1|1|2")
	job.Expect("SELECT n, place FROM result", "4|1", "2|2", "1|3")
}

func TestOverFollowsInstantsWhenTheClockIsSetBack(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := harness.NewJob(t, `SET 'table.local-time-zone' = 'Europe/Berlin';`+readingsTable(topic)+result("n INT, total BIGINT")+`
		INSERT INTO result SELECT n, SUM(n) OVER (ORDER BY ts RANGE INTERVAL '30' MINUTE PRECEDING) FROM readings;`)
	const setBack, minute = 1729990800000, 60_000 // 03:00 becomes 02:00
	testenv.Produce(t, topic, 0, reading(1, setBack-50*minute), reading(10, setBack-10*minute), reading(100, setBack+10*minute))
	job.RunToEnd()
	job.Expect("TABLE result", "1|1", "10|10", "100|110")
}

func TestARunningTotalOutlivesRetention(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := harness.NewJob(t, `SET 'pgweir.state-retention' = '1 ms';`+readingsTable(topic)+result("n INT, total BIGINT")+`
		INSERT INTO result SELECT n, SUM(n) OVER (ORDER BY ts) FROM readings;`)
	const hour = 3600_000
	job.Start()
	for i := range 3 {
		testenv.Produce(t, topic, 0, reading(i+1, int64(i)*hour))
		job.Await("SELECT count(*) FROM result", fmt.Sprint(i+1))
	}
	rows := "pgweir." + job.Value("SELECT viewname FROM pg_views WHERE viewname LIKE '%q1_rows'")
	job.Await("SELECT n, pgweir_waits FROM "+rows, "2|f", "3|f")
	testenv.Produce(t, topic, 0, reading(100, hour/2), reading(4, 3*hour))
	job.Await("TABLE result", "1|1", "2|3", "3|6", "4|10")
	job.Expect("SELECT count(*) FROM pgweir.late_events", "1")
}

func TestAPlainTopicGetsEachRowOnce(t *testing.T) {
	t.Parallel()
	readings, totals := testenv.Topic(t, 1), testenv.Topic(t, 1)
	totalsTable := `CREATE TABLE totals (n INT, total BIGINT) ` + kafka(totals, "json")
	writer := harness.NewJob(t, readingsTable(readings)+totalsTable+`INSERT INTO totals SELECT n, SUM(n) OVER (ORDER BY ts) FROM readings;`)
	testenv.Produce(t, readings, 0, reading(1, 1000), reading(2, 3000))
	writer.RunToEnd()
	testenv.Produce(t, readings, 0, reading(100, 2000), reading(3, 4000))
	writer.RunToEnd()
	writer.Expect("SELECT count(*) FROM pgweir.late_events", "1")

	reader := harness.NewJob(t, totalsTable+result("n INT, total BIGINT")+`INSERT INTO result SELECT * FROM totals;`)
	reader.RunToEnd()
	reader.Expect("TABLE result", "1|1", "2|3", "3|6")
}

func TestAWindowAfterLeadIsCorrectedWhateverTheAllowedLateness(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := harness.NewJob(t, `SET 'pgweir.allowed-lateness' = '0 s';`+readingsTable(topic)+result("total BIGINT")+`
		CREATE VIEW leads AS SELECT ts, LEAD(n, 1, 0) OVER (PARTITION BY MOD(n, 2) ORDER BY ts) AS following FROM readings;
		INSERT INTO result SELECT SUM(following)
		FROM TABLE(TUMBLE(TABLE leads, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end;`)
	const hour = 3600_000
	testenv.Produce(t, topic, 0, reading(1, 0), reading(2, hour), reading(4, 2*hour))
	job.RunToEnd()
	testenv.Produce(t, topic, 0, reading(3, 3*hour))
	job.RunToEnd()
	job.Expect("TABLE result", "0", "0", "3", "4")
	job.Expect("SELECT reason FROM pgweir.refused_rows")
}
