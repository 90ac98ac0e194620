package pgstate_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/testenv"
	"pgweir/pgstate"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	fromTopic = `WITH ('connector' = 'kafka', 'topic' = 'events', 'properties.bootstrap.servers' = 'unused:9092', 'format' = '%s')`
	toTable   = `WITH ('connector' = 'jdbc', 'table-name' = 'results')`
)

// world is a database and a topic in memory, so that a test decides exactly where
// batches begin and end.
type world struct {
	testing.TB
	url   string
	conn  *pgx.Conn
	job   *plan.Job
	topic [][]source.Record
	live  bool          // records come as they are read, so there is never a backlog
	ahead time.Duration // of the real clock
}

func newWorld(t testing.TB, partitions int) *world {
	w := &world{TB: t, url: testenv.Postgres(t), topic: make([][]source.Record, partitions)}
	var err error
	w.conn, err = pgx.Connect(t.Context(), w.url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.conn.Close(t.Context()) })
	return w
}

func (w *world) plan(sql string) {
	var err error
	w.job, err = plan.Compile([]syntax.File{{Name: "job.sql", Text: []byte(sql)}}, plan.Options{Postgres: w.url})
	require.NoError(w, err)
}

func (w *world) produce(partition int, message string) {
	w.topic[partition] = append(w.topic[partition], source.Record{Offset: int64(len(w.topic[partition])), Value: []byte(message)})
}

func (w *world) exec(sql string, args ...any) {
	_, err := w.conn.Exec(w.Context(), sql, args...)
	require.NoError(w, err, sql)
}

// rows returns a query's rows as text, sorted.
func (w *world) rows(sql string) []string {
	rows, _ := w.conn.Query(w.Context(), "SELECT r::text FROM ("+sql+") AS r")
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(w, err, sql)
	slices.Sort(texts)
	return texts
}

func partitionOf(number int) source.Partition {
	return source.Partition{Topic: "events", Number: int32(number)}
}

// instance is one process of the job.
type instance struct {
	*world
	store     *pgstate.Store
	collector *ingest.Collector
	lane      source.Lane
	next      map[int]int
}

// start runs an instance that takes the given partitions.
func (w *world) start(partitions ...int) *instance {
	store, err := pgstate.New(w.job, slog.New(slog.DiscardHandler))
	require.NoError(w, err)
	w.Cleanup(store.Close)
	require.NoError(w, store.Register(w.Context(), true))
	return w.load(store, partitions...)
}

// load is how an instance starts, and how it recovers.
func (w *world) load(store *pgstate.Store, partitions ...int) *instance {
	claim := pgstate.Claim{Take: true, Own: func(p ingest.Place) bool { return slices.Contains(partitions, int(p.Number)) }}
	for p := range w.topic {
		for _, table := range w.job.Sources {
			claim.Partitions = append(claim.Partitions, ingest.Cursor{Place: ingest.Place{Source: table.Name, Partition: partitionOf(p)}})
		}
	}
	collector, cursors, err := store.Load(w.Context(), claim)
	require.NoError(w, err)
	i := &instance{world: w, store: store, collector: collector, lane: collector.NewLane(w.job.Sources), next: map[int]int{}}
	for _, cursor := range cursors {
		i.next[int(cursor.Number)] = int(cursor.Next)
	}
	return i
}

// tryRead takes up to n more records of a partition into the batch, and reports whether
// they all had room. Those that had are skipped when they are read again.
func (i *instance) tryRead(partition, n int) bool {
	log, from := i.topic[partition], i.next[partition]
	to := min(from+n, len(log))
	if i.live {
		log = log[:to]
	}
	// A lane waits for a commit to make room, and only this goroutine would make one.
	impatient, cancel := context.WithCancel(i.Context())
	cancel()
	err := i.lane(impatient, &source.Chunk{
		Partition: partitionOf(partition), Records: log[from:to], Next: int64(to), End: int64(len(log)), Drained: to == len(log),
	})
	if errors.Is(err, context.Canceled) {
		return false
	}
	require.NoError(i, err)
	i.next[partition] = to
	return true
}

func (i *instance) read(partition, n int) {
	require.True(i, i.tryRead(partition, n), "the batch is full")
}

// tryCommit commits the batch; with flush, it publishes all open windows too.
func (i *instance) tryCommit(flush bool) (*pgstate.Report, error) {
	b := i.collector.Cut()
	b.Cut, b.CaughtUp = b.Cut.Add(i.ahead), i.live
	if flush {
		b.Ends = map[ingest.Place]int64{}
	}
	report, err := i.store.Commit(i.Context(), b)
	if err == nil {
		i.collector.Committed(report.Progress)
	}
	return report, err
}

func (i *instance) commit(flush bool) *pgstate.Report {
	report, err := i.tryCommit(flush)
	require.NoError(i, err)
	return report
}

// age makes the slices that meet a condition old enough for the next commit to delete.
func (w *world) age(condition string) {
	w.exec("UPDATE pgweir.slices SET touched_at = now() - interval '8 days' WHERE " + condition)
	w.live, w.ahead = true, w.ahead+time.Minute
}
