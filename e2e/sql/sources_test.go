package sql_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMetadataAndIngestionTime(t *testing.T) {
	f := newFixture(t, "k STRING, topic STRING METADATA VIRTUAL, part INT METADATA FROM 'partition' VIRTUAL, `offset` BIGINT METADATA VIRTUAL, "+
		"headers MAP<STRING, BYTES> METADATA, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts",
		table("seen", "k STRING, topic STRING, part INT, place BIGINT, trace STRING, ts TIMESTAMP(3)")+table("counts", "t TIMESTAMP(3), n BIGINT")+`
		SET 'table.local-time-zone' = 'GMT+02:00';
		INSERT INTO seen SELECT k, topic, part, `+"`offset`"+`, DECODE(headers['trace'], 'UTF-8'), ts FROM events;
		INSERT INTO counts SELECT window_start, COUNT(*) FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end`)
	// Recent times, as a broker deletes old messages.
	hour := time.Now().UTC().Truncate(time.Hour).Add(-2 * time.Hour)
	shown := func(after time.Duration) string {
		return hour.Add(2*time.Hour + after).Format("2006-01-02 15:04:05.999")
	}
	testenv.ProduceRecords(t,
		&kgo.Record{Topic: f.topic, Value: []byte(`{"k":"a"}`), Timestamp: hour.Add(time.Hour), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("t1")}}},
		&kgo.Record{Topic: f.topic, Value: []byte(`{"k":"b"}`), Timestamp: hour.Add(time.Hour - time.Millisecond)},
		&kgo.Record{Topic: f.topic, Value: []byte(`{"k":"c"}`), Timestamp: hour})
	f.RunToEnd()
	f.Expect("SELECT DISTINCT topic, part FROM seen", f.topic+"|0")
	f.Expect("SELECT k, place, trace, ts FROM seen", "a|0|t1|"+shown(time.Hour), "b|1|NULL|"+shown(time.Hour-time.Millisecond), "c|2|NULL|"+shown(0))
	f.Expect("TABLE counts", shown(0)+"|2", shown(time.Hour)+"|1")
}

func TestProcessingTimeWindowsCloseByTheClock(t *testing.T) {
	f := newFixture(t, "k STRING, proc AS PROCTIME()", neverIdle+table("counts", "kind STRING, closes TIMESTAMP(3), n BIGINT, written TIMESTAMP(3)")+`
		INSERT INTO counts SELECT 'tumble', window_end, COUNT(*), LOCALTIMESTAMP
		FROM TUMBLE(TABLE events, DESCRIPTOR(proc), INTERVAL '1' SECOND) GROUP BY window_start, window_end;
		INSERT INTO counts SELECT 'hop', window_end, COUNT(*), LOCALTIMESTAMP
		FROM HOP(TABLE events, DESCRIPTOR(proc), INTERVAL '0.5' SECOND, INTERVAL '1' SECOND) GROUP BY window_start, window_end;
		INSERT INTO counts SELECT 'session', SESSION_END(PROCTIME(), INTERVAL '1' SECOND), COUNT(*), LOCALTIMESTAMP
		FROM events GROUP BY k, SESSION(PROCTIME(), INTERVAL '1' SECOND)`)
	f.send(`{"k":"a"}`, `{"k":"a"}`, `{"k":"b"}`)
	f.Start()
	f.Await("SELECT kind, sum(n) FROM counts GROUP BY kind", "tumble|3", "hop|6", "session|3")
	f.Expect("SELECT * FROM counts WHERE written < closes - interval '1 ms'")
}

func TestTopicListsAndSharedTopics(t *testing.T) {
	t.Parallel()
	first, second := testenv.Topic(t, 2), testenv.Topic(t, 1)
	job := harness.NewJob(t, source("events", eventColumns, first+";"+second)+source("keys_only", "k STRING, v STRING", second)+
		table("totals", "total BIGINT")+table("names", "k STRING, v STRING")+`
		BEGIN STATEMENT SET;
		INSERT INTO totals SELECT SUM(v)`+tumbling+`GROUP BY window_start, window_end;
		INSERT INTO names SELECT * FROM keys_only;
		END;`)
	testenv.Produce(t, first, 0, event("a", 1, 0))
	testenv.Produce(t, first, 1, event("b", 2, 1))
	testenv.Produce(t, second, 0, event("c", 4, 2), `{"k":"d","v":"many"}`)
	job.RunToEnd()
	job.RunToEnd()
	job.Expect("TABLE totals", "7")
	job.Expect("TABLE names", "c|4", "d|many")
	job.Expect("SELECT source, record_offset FROM pgweir.dead_letters", "events|1")
}

func TestUnionWaitsForTheSlowerTopic(t *testing.T) {
	slow := testenv.Topic(t, 1)
	f := newFixture(t, eventColumns, neverIdle+source("others", eventColumns, slow)+table("totals", "total BIGINT")+`
		CREATE VIEW everything AS SELECT v, ts FROM events UNION ALL SELECT v, ts FROM others;
		INSERT INTO totals SELECT SUM(v) FROM everything GROUP BY TUMBLE(ts, INTERVAL '10' SECOND)`)
	f.Start()
	f.feed(event("a", 1, 0), event("a", 2, 30))
	f.Expect("TABLE totals")
	testenv.Produce(t, slow, 0, event("b", 4, 1), event("b", 8, 12))
	f.Await("TABLE totals", "5")
}

func TestSeveralFilesAreOneJob(t *testing.T) {
	f := newFixture(t, eventColumns, tableAs("totals", "Reports.Totals", "k STRING, total BIGINT"))
	insert := filepath.Join(t.TempDir(), "by key.sql")
	require.NoError(t, os.WriteFile(insert,
		[]byte("\ufeff-- typed on Windows\r\ninsert into default_catalog.default_database.totals\r\nselect k, sum(v) from events group by k\r\n"), 0o600))
	f.Query("CREATE SCHEMA reports")
	f.send(event("a", 1, 0), event("a", 2, 0))
	f.Command("run", f.Path, insert, "--until-end").Exits(0)
	f.Expect("TABLE reports.totals", "a|3")
	f.Expect("SELECT name FROM pgweir.jobs", "by key")
}

func TestProcessingTimeFeedsLaterStages(t *testing.T) {
	f := newFixture(t, "k STRING, proc AS PROCTIME()", table("best", "k STRING")+table("totals", "n BIGINT")+`
		SET 'table.local-time-zone' = 'Asia/Kathmandu';
		CREATE VIEW counts AS SELECT window_start, window_end, window_time AS t, k, COUNT(*) AS n
		FROM TUMBLE(TABLE events, DESCRIPTOR(proc), INTERVAL '0.5' SECOND) GROUP BY window_start, window_end, window_time, k;
		INSERT INTO best SELECT k FROM counts QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n DESC) = 1;
		INSERT INTO totals SELECT SUM(n) FROM counts GROUP BY TUMBLE(t, INTERVAL '1' SECOND)`)
	f.send(`{"k":"a"}`, `{"k":"a"}`)
	f.Start()
	f.Await("SELECT DISTINCT k FROM best", "a")
	f.Await("SELECT sum(n) FROM totals", "2")
}

func TestLastWindowAppearsWhenTheTopicIsQuiet(t *testing.T) {
	f := newFixture(t, eventColumns, "SET 'table.exec.source.idle-timeout' = '200 ms';"+table("best", "k STRING, total BIGINT")+`
		INSERT INTO best SELECT k, SUM(v)`+tumbling+`GROUP BY window_start, window_end, k
		QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY SUM(v) DESC) = 1`)
	f.Start()
	f.feed(event("a", 2, 0), event("b", 1, 1))
	f.Await("TABLE best", "a|2")
	f.feed(event("b", 2, 2))
	f.Await("TABLE best", "b|3")
}
