//go:build unix

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
)

// eventsTable declares the topic that events fills. Its session timeout is the least
// that a broker allows.
const eventsTable = `
SET 'table.exec.source.idle-timeout' = '1 s';
CREATE TABLE events (
  id BIGINT, k STRING, v INT, ts TIMESTAMP(3),
  part INT METADATA FROM 'partition' VIRTUAL, pos BIGINT METADATA FROM 'offset' VIRTUAL,
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'kafka', 'topic' = '${TOPIC}', 'format' = 'json',
  'properties.bootstrap.servers' = 'kafka:9092', 'properties.session.timeout.ms' = '6000'
);
`

const eventPartitions = 6

// events is a stream with disorder, stragglers, skewed partitions and broken messages.
// A job is to count those that are whole and have v > 0.
type events struct {
	t      *testing.T
	topic  string
	client *kgo.Client
	random *rand.Rand
	sent   []event
}

type event struct {
	record *kgo.Record // which Kafka's reply gives its offset
	key    string
	value  int
	time   time.Time
	broken bool
}

func newEvents(t *testing.T, on *cluster, random *rand.Rand) *events {
	return &events{t: t, topic: on.newTopic(eventPartitions), client: on.client(t), random: random}
}

// newEvent returns an event of about some time. One in fifty is far behind it.
func (e *events) newEvent(id, keys int, at time.Time, straggle time.Duration) event {
	behind := 4 * time.Second
	if e.random.IntN(50) == 0 {
		behind = straggle
	}
	made := event{
		key: "k" + strconv.Itoa(e.random.IntN(keys)), value: e.random.IntN(20), broken: e.random.IntN(200) == 0,
		time: at.Add(-time.Duration(e.random.Int64N(int64(behind)))).UTC().Truncate(time.Millisecond),
	}
	message := fmt.Appendf(nil, `{"id":%d,"k":%q,"v":%d,"ts":%q}`, id, made.key, made.value, made.time.Format("2006-01-02 15:04:05.000"))
	if made.broken {
		message = message[:len(message)/2]
	}
	partition := min(e.random.Int32N(eventPartitions), e.random.Int32N(eventPartitions))
	made.record = &kgo.Record{Topic: e.topic, Partition: partition, Value: message}
	return made
}

// pace sends what next returns, so many a second, until ctx ends.
func (e *events) pace(ctx context.Context, perSecond int, next func() *kgo.Record) {
	const bursts = 20
	ticker := time.NewTicker(time.Second / bursts)
	defer ticker.Stop()
	for ; ctx.Err() == nil; <-ticker.C {
		records := make([]*kgo.Record, perSecond/bursts)
		for i := range records {
			records[i] = next()
		}
		sending, cancel := context.WithTimeout(context.Background(), 2*harness.Patience)
		err := e.client.ProduceSync(sending, records...).FirstErr()
		cancel()
		require.NoError(e.t, err)
	}
}

// feed runs event time ten times as fast as the clock, so that windows keep closing.
func (e *events) feed(ctx context.Context) {
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	e.pace(ctx, 200, func() *kgo.Record {
		id := len(e.sent)
		e.sent = append(e.sent, e.newEvent(id, 100, start.Add(time.Duration(id)*50*time.Millisecond), 5*time.Minute))
		return e.sent[id].record
	})
}

// record copies the events to the table sent. Those that are to count are in the view
// counted.
func (e *events) record(db *harness.DB) {
	db.Query(`CREATE TABLE sent (part int, pos bigint, id bigint, k text, v int, ts timestamp, broken boolean, payload bytea);
		CREATE VIEW counted AS SELECT * FROM sent WHERE NOT broken AND v > 0`)
	conn, err := pgx.Connect(e.t.Context(), db.URL)
	require.NoError(e.t, err)
	defer conn.Close(e.t.Context())
	_, err = conn.CopyFrom(e.t.Context(), pgx.Identifier{"sent"}, []string{"part", "pos", "id", "k", "v", "ts", "broken", "payload"},
		pgx.CopyFromSlice(len(e.sent), func(id int) ([]any, error) {
			s := e.sent[id]
			return []any{s.record.Partition, s.record.Offset, id, s.key, s.value, s.time, s.broken, s.record.Value}, nil
		}))
	require.NoError(e.t, err)
}

// account waits until the job has read all that was sent, and checks that each event
// has had one outcome.
func account(db *harness.DB) {
	db.Await(`SELECT partition, next_offset FROM pgweir.offsets`, db.Query(`SELECT part, count(*) FROM sent GROUP BY 1`)...)
	db.Expect(`SELECT records, counted, filtered, late, rejected FROM pgweir.jobs`, db.Value(`
		SELECT count(*), (SELECT count(*) FROM counted), count(*) FILTER (WHERE NOT broken AND v = 0), 0, count(*) FILTER (WHERE broken) FROM sent`))
	db.Expect(difference(`SELECT partition, record_offset, payload FROM pgweir.dead_letters`, `SELECT part, pos, payload FROM sent WHERE broken`))
	db.Expect(`SELECT reason FROM pgweir.late_events UNION ALL SELECT reason FROM pgweir.refused_rows`)
}

// difference is a query for the first rows that two queries don't have equally often.
func difference(got, want string) string {
	return fmt.Sprintf(`WITH got AS (%s), want AS (%s)
		(SELECT 'extra', * FROM (TABLE got EXCEPT ALL TABLE want) AS extra LIMIT 10) UNION ALL
		(SELECT 'missing', * FROM (TABLE want EXCEPT ALL TABLE got) AS missing LIMIT 10)`, got, want)
}
