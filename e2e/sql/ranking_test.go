package sql_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestProcessingTimeOrdersByTheMessages(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 2)
	job := harness.NewJob(t, source("events", eventColumns, topic)+table("firsts", "k STRING, v INT")+table("lasts", "k STRING, v INT")+`
		INSERT INTO firsts SELECT k, v FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY proc) = 1;
		INSERT INTO lasts SELECT k, v FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY PROCTIME() DESC) = 1`)
	start := time.Now()
	message := func(partition int32, sent time.Duration, k string, v int) *kgo.Record {
		return &kgo.Record{Topic: topic, Partition: partition, Timestamp: start.Add(sent), Value: []byte(event(k, v, 0))}
	}
	testenv.ProduceRecords(t, message(1, 0, "time", 1), message(1, 0, "partition", 1), message(0, 0, "offset", 2))
	job.RunToEnd()
	testenv.ProduceRecords(t, message(1, -time.Second, "time", 2), message(0, 0, "partition", 2), message(0, 0, "offset", 1))
	job.RunToEnd()
	job.Expect("TABLE firsts", "time|2", "partition|2", "offset|2")
	job.Expect("TABLE lasts", "time|1", "partition|1", "offset|1")
}

func TestAWindowAfterDeduplicationExpiresAndThenRefusesEarlierRows(t *testing.T) {
	f := newFixture(t, eventColumns, neverIdle+table("counts", "t TIMESTAMP(3), n BIGINT")+`
		SET 'pgweir.state-retention' = '1 ms';
		CREATE VIEW once AS SELECT * FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) = 1;
		INSERT INTO counts SELECT window_start, COUNT(*) FROM TUMBLE(TABLE once, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end`)
	f.Start()
	f.feed(event("a", 1, 15), event("b", 1, 55))
	f.Await("SELECT DISTINCT slice_start::time FROM pgweir.job_q2_state", "12:00:50")
	f.feed(event("a", 1, 5), event("a", 1, 56), event("c", 1, 57), event("d", 1, 70))
	f.Await("SELECT t::time, n FROM counts", "12:00:10|1", "12:00:50|2")
	f.Expect("SELECT count(*) FROM pgweir.late_events", "1")
	f.Expect("TABLE pgweir.refused_rows")
}

func TestAWindowAfterKeepLastFollowsRowsOfAnyAge(t *testing.T) {
	f := newFixture(t, eventColumns, table("counts", "t TIMESTAMP(3), n BIGINT")+`
		SET 'pgweir.state-retention' = '1 ms';
		CREATE VIEW latest AS SELECT * FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1;
		INSERT INTO counts SELECT window_start, COUNT(*) FROM TUMBLE(TABLE latest, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end`)
	f.run(event("a", 1, 15), event("b", 1, 55))
	f.run(event("a", 1, 56))
	f.Expect("SELECT t::time, n FROM counts", "12:00:50|2")
}

func TestAProcessingTimeWindowFollowsDeduplication(t *testing.T) {
	f := newFixture(t, eventColumns, table("counts", "n BIGINT")+`
		CREATE VIEW once AS SELECT k, PROCTIME() AS seen FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) = 1;
		INSERT INTO counts SELECT COUNT(*) FROM TUMBLE(TABLE once, DESCRIPTOR(seen), INTERVAL '1' HOUR) GROUP BY window_start, window_end`)
	f.run(event("a", 1, 15), event("b", 1, 55))
	f.run(event("a", 1, 5))
	f.Expect("SELECT sum(n) FROM counts", "2")
}

func TestDeduplicationForgetsKeysAfterTheirTTL(t *testing.T) {
	f := newFixture(t, eventColumns, table("firsts", "k STRING, v INT")+`
		SET 'table.exec.state.ttl' = '1 ms';
		INSERT INTO firsts SELECT k, v FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY proc) = 1`)
	f.Start()
	f.feed(event("a", 1, 0))
	f.Await("SELECT count(*) FROM pgweir.job_q1_state", "0")
	f.feed(event("a", 2, 0))
	f.Expect("TABLE firsts", "a|1", "a|2")
}
