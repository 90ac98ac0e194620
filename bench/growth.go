package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// allGrowth names the whole third table, which shows whether a commit costs what its change
// costs: it has one event's commit beside a small state and beside one a hundred times larger.
const allGrowth = "growth"

var growthShapes = []workload{
	{name: "growth-session", job: "growth_session"},
	{name: "growth-hop-distinct", job: "growth_hop"},
	{name: "growth-cumulate-distinct", job: "growth_cumulate"},
	{name: "growth-top-n", job: "growth_top_n"},
	{name: "growth-deduplication", job: "growth_deduplication"},
	{name: "growth-aggregates", job: "growth_aggregates"},
}

const growthHeader = `| Shape | The event's window | Keys | CPU ms, with Postgres | Ratio | WAL kB | Ratio | Peak MB |
|---|---|--:|--:|--:|--:|--:|--:|`

// A commitCost is what one commit took, or the medians of several.
type commitCost struct {
	cpu time.Duration // pgweir's, and that of its connections in Postgres
	wal int64         // bytes, on the whole server
}

// A growthSample is one run of a shape, beside some keys.
type growthSample struct {
	keys            int
	open, published commitCost
	peak            int64 // resident bytes, with the loading and publishing of all keys
}

// growth runs a shape at both sizes, and prints its lines. -events sets the larger.
func (b *bench) growth(shape workload) error {
	const sizeRatio = 100
	keys := cmp.Or(b.events, 2*million)
	small, err := b.growTo(shape, max(keys/sizeRatio, 1))
	if err != nil {
		return err
	}
	large, err := b.growTo(shape, keys)
	if err != nil {
		return err
	}
	line := func(window string, base, grown commitCost) {
		fmt.Printf("| %s | %s | %s and %s | %.1f and %.1f | %.2fx | %d and %d | %.2fx | %d |\n", shape.name, window, count(small.keys), count(large.keys),
			1000*base.cpu.Seconds(), 1000*grown.cpu.Seconds(), float64(grown.cpu)/float64(base.cpu),
			base.wal/1000, grown.wal/1000, float64(grown.wal)/float64(base.wal), large.peak/million)
	}
	line("open", small.open, large.open)
	line("published", small.published, large.published)
	return nil
}

// crowdedClicks put one click of each of so many users into one minute. Then come single
// clicks of those users in that minute, each on a site that is new to the user. The one
// after the first few is a day later, and closes the minute's windows.
func crowdedClicks(users, few int) dataset {
	const (
		crowded = 50 * time.Second
		late    = crowded + time.Second // within the session, yet each user's last click
		open    = late + time.Second    // each makes the session longer
		scatter = 7919                  // a prime
	)
	return dataset{open: func() messages {
		return func(i int) []byte {
			single := i - users
			user, delay := single*scatter%users, time.Duration(single)*time.Millisecond
			switch {
			case single < 0:
				return plainClick(i, i, i%sites, time.Duration(i)*time.Millisecond%crowded)
			case single < few:
				return plainClick(i, user, (user+1)%sites, open+delay)
			case single == few:
				return plainClick(i, user, user%sites, 24*time.Hour)
			default:
				return plainClick(i, user, (user+2)%sites, late+delay)
			}
		}
	}}
}

// growTo gives a running job so many keys, and measures single events before and after their
// window is published.
func (b *bench) growTo(shape workload, keys int) (s growthSample, err error) {
	const commitsInARun = 7
	commits := commitsInARun * b.runs
	pgweir, err := b.pgweir()
	if err != nil {
		return s, err
	}
	job := &liveJob{bench: b, topic: topicPrefix + allGrowth, data: crowdedClicks(keys, commits)}
	if err := b.createTopic(job.topic, 1); err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, b.deleteTopics(job.topic)) }()
	job.db, err = b.freshDatabase(pgweir, shape)
	if err != nil {
		return s, err
	}
	defer job.db.close()
	job.process, err = b.launch(pgweir, shape, job.topic, job.db, true)
	if err != nil {
		return s, err
	}
	defer job.process.stop()

	s.keys = keys
	if err := job.load(keys); err != nil {
		return s, err
	}
	s.open, err = job.measureCommits(commits)
	if err != nil {
		return s, err
	}
	if err := job.load(1); err != nil {
		return s, err
	}
	before, err := job.db.digest(b.ctx)
	if err != nil {
		return s, err
	}
	s.published, err = job.measureCommits(commits)
	if err != nil {
		return s, err
	}
	s.peak = job.process.peak.Load()
	after, err := job.db.digest(b.ctx)
	if err == nil && after == before {
		err = errors.New("the late events corrected nothing")
	}
	return s, err
}

// A liveJob is a running pgweir that is fed through a topic.
type liveJob struct {
	*bench
	topic   string
	data    dataset
	db      *database
	process *process
	sent    int
}

// feed sends the next events to the first partition, and waits until they are committed.
func (j *liveJob) feed(events int) error {
	if err := j.fill(j.topic, 1, j.data, j.sent, j.sent+events); err != nil {
		return err
	}
	j.sent += events
	return j.awaitCommit()
}

// awaitCommit waits until all the events that were sent are committed.
func (j *liveJob) awaitCommit() error {
	return j.process.await("committing its events", func() (done bool, err error) {
		err = j.db.QueryRow(j.ctx, `SELECT to_regclass('pgweir.offsets') IS NOT NULL`).Scan(&done)
		if done {
			err = j.db.QueryRow(j.ctx, `SELECT coalesce(sum(next_offset), 0) = $1 FROM pgweir.offsets`, j.sent).Scan(&done)
		}
		return done, err
	})
}

// load feeds events that cause much work, and lets Postgres settle.
func (j *liveJob) load(events int) error {
	began := time.Now()
	if err := j.feed(events); err != nil {
		return err
	}
	j.log.Info("committed", "events", events, "elapsed", time.Since(began).Round(time.Millisecond), "peak_mb", j.process.peak.Load()/million)
	return j.db.settle(j.ctx)
}

// measureCommits feeds events one at a time, and returns the medians of their commits.
func (j *liveJob) measureCommits(commits int) (commitCost, error) {
	var costs []commitCost
	for range commits {
		before, err := j.spent()
		if err != nil {
			return commitCost{}, err
		}
		if err := j.feed(1); err != nil {
			return commitCost{}, err
		}
		after, err := j.spent()
		if err != nil {
			return commitCost{}, err
		}
		costs = append(costs, commitCost{after.cpu - before.cpu, after.wal - before.wal})
	}
	return commitCost{
		cpu: median(costs, func(c commitCost) time.Duration { return c.cpu }),
		wal: median(costs, func(c commitCost) int64 { return c.wal }),
	}, nil
}

// spent returns the running totals of a commitCost.
func (j *liveJob) spent() (total commitCost, err error) {
	var backends []int
	err = j.db.QueryRow(j.ctx, `
		SELECT array_agg(pid), (pg_current_wal_insert_lsn() - '0/0')::bigint FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`).Scan(&backends, &total.wal)
	total.cpu = preciseCPU(append(backends, j.process.pid))
	return total, err
}
