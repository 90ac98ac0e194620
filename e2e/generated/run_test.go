package generated

import (
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/pgstate"
)

// instance is one process of a job. It reads from topics in memory, so that a test decides where
// batches begin and end.
type instance struct {
	*testing.T
	job    *plan.Job
	topics map[source.Partition][]source.Record
	number int32 // of the partitions that it reads, or -1 for all

	store     *pgstate.Store
	collector *ingest.Collector
	lane      source.Lane
	next      map[source.Partition]int
	own       []source.Partition
	ahead     time.Duration // of the real clock
}

// runInPieces runs a job to its end in one or two instances, with drawn batches, flushes and restarts.
func (g *generator) runInPieces(t *testing.T, db *harness.DB, sql string, topics map[source.Partition][]source.Record) {
	job, err := plan.Compile([]syntax.File{{Name: "job.sql", Text: []byte(sql)}}, plan.Options{Postgres: db.URL})
	require.NoError(t, err)
	numbers := []int32{-1}
	if g.IntN(4) == 0 {
		numbers = []int32{0, 1}
	}
	var instances []*instance
	for _, number := range numbers {
		i := &instance{T: t, job: job, topics: topics, number: number}
		i.restart()
		t.Cleanup(func() { i.store.Close() })
		instances = append(instances, i)
	}
	portion := []int{2, 4, 8, 30}[g.IntN(4)]
	if g.keeping != forGood {
		portion = 3
	}
	for slices.ContainsFunc(instances, (*instance).hasUnread) {
		i := instances[g.IntN(len(instances))]
		for _, partition := range i.own {
			i.read(partition, g.IntN(portion+1))
		}
		if g.keeping == untilUntouched && g.IntN(2) == 0 {
			db.Query("UPDATE pgweir.slices SET touched_at = now() - interval '8 days' WHERE job = '" + job.Name + "' AND " +
				g.oneOf("true", "true", "stage % 2 = 0", "stage % 2 = 1", "extract(minute FROM slice_start) = 1"))
		}
		if roll := g.IntN(24); roll == 0 {
			i.restart() // with what was read but not committed
		} else if roll == 2 {
			i.load()
		} else {
			i.commit(roll == 1)
		}
	}
	instances[0].commit(true)
}

func (i *instance) restart() {
	if i.store != nil {
		i.store.Close()
	}
	var err error
	i.store, err = pgstate.New(i.job, slog.New(slog.DiscardHandler))
	require.NoError(i, err)
	require.NoError(i, i.store.Register(i.Context(), true))
	i.load()
}

// load is how an instance starts, and how it recovers from an error.
func (i *instance) load() {
	owns := func(p ingest.Place) bool { return i.number < 0 || p.Number == i.number }
	claim := pgstate.Claim{Take: true, Own: owns}
	for _, table := range i.job.Sources {
		for number := range int32(partitions) {
			place := ingest.Place{Source: table.Name, Partition: source.Partition{Topic: table.Topics[0], Number: number}}
			claim.Partitions = append(claim.Partitions, ingest.Cursor{Place: place})
		}
	}
	collector, cursors, err := i.store.Load(i.Context(), claim)
	require.NoError(i, err)
	i.collector = collector
	i.lane = i.collector.NewLane(i.job.Sources)
	i.next = map[source.Partition]int{}
	i.own = nil
	for _, cursor := range cursors {
		i.next[cursor.Partition] = int(cursor.Next)
		i.own = append(i.own, cursor.Partition)
	}
}

func (i *instance) hasUnread() bool {
	return slices.ContainsFunc(i.own, func(p source.Partition) bool { return i.next[p] < len(i.topics[p]) })
}

func (i *instance) read(partition source.Partition, most int) {
	log, from := i.topics[partition], i.next[partition]
	to := min(from+most, len(log))
	chunk := &source.Chunk{Partition: partition, Records: log[from:to], Next: int64(to), End: int64(len(log)), Drained: to == len(log)}
	require.NoError(i, i.lane(i.Context(), chunk))
	i.next[partition] = to
}

// commit commits the batch. A flush publishes all that waits for the watermark too.
func (i *instance) commit(flush bool) {
	batch := i.collector.Cut()
	// Retention waits until a job has caught up, and looks only every few seconds.
	i.ahead += time.Minute
	batch.Cut, batch.CaughtUp = batch.Cut.Add(i.ahead), true
	if flush {
		batch.Ends = map[ingest.Place]int64{}
	}
	report, err := i.store.Commit(i.Context(), batch)
	if errors.Is(err, pgstate.ErrStale) {
		i.load() // retention has overtaken the batch
		return
	}
	require.NoError(i, err)
	i.collector.Committed(report.Progress)
}
