// Package pgstate keeps a job in Postgres. Its state, watermarks, offsets and
// results change together in one transaction, Store.Commit, so recovery from any
// doubt is Store.Load on a new connection.
//
// Postgres stores rows and Go computes them. A commit holds the job's lock, so it
// can read a group's partials, merge them in Go and write them back, and it knows
// which rows are new and can go in by COPY.
package pgstate

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"pgweir/internal/dataflow"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/plan"
)

// Store is one process' access to one job. It belongs to one goroutine.
type Store struct {
	job   *plan.Job
	log   *slog.Logger
	link  *link
	owner string // unique to this process

	number   int   // among the job's instances; 0 until Enlist
	readOnly *link // open while Postgres takes no writes; see ShowReadOnly

	uuid     string
	prefix   string
	revision int

	graph    *dataflow.Graph
	stages   []*stage
	c        *commit // the one in hand
	sinks    map[*plan.Sink]*sink
	lookups  *lookups
	retained time.Time // when retention last ran out of work
}

// New returns a store that has not connected yet.
func New(job *plan.Job, log *slog.Logger) (*Store, error) {
	main, err := newLink(job.Postgres)
	if err != nil {
		return nil, err
	}
	readOnly := &link{config: main.config.Copy(), timeout: firstTimeout}
	host, _ := os.Hostname() // it only helps people find the process
	return &Store{
		job: job, log: log, link: main, readOnly: readOnly, lookups: &lookups{links: map[string]*link{}},
		owner: fmt.Sprintf("%s/%d/%.8s", host, os.Getpid(), uuid.NewString()),
	}, nil
}

// Close releases the connections. An unfinished commit is rolled back.
func (s *Store) Close() {
	s.link.close()
	s.readOnly.close()
	s.lookups.close()
}

// UUID identifies the job, once it is registered.
func (s *Store) UUID() outbox.Job { return outbox.Job(s.uuid) }

// Enlist gives this process the lowest number that no running instance of the job
// has, and reports whether it is the only one. The number is its identity in the
// Kafka group: a process that replaces a dead one takes its place there at once.
//
// An instance is known by the application_name of its connection, which goes when
// the process does and needs no heartbeat.
func (s *Store) Enlist(ctx context.Context) (number int, alone bool, err error) {
	prefix := "pgweir " + s.uuid + " "
	err = s.link.locked(ctx, s.job.Name, func(tx *session) error {
		var name string
		var taken []string
		if err := tx.query(fixed("instances"), []any{prefix}, []any{&name}, func() { taken = append(taken, name) }); err != nil {
			return err
		}
		for number, alone = 1, len(taken) == 0; slices.Contains(taken, prefix+strconv.Itoa(number)); {
			number++
		}
		s.number = number
		name = prefix + strconv.Itoa(number)
		s.link.config.RuntimeParams["application_name"] = name
		return tx.script("SET application_name = " + literal(name))
	})
	return number, alone, err
}

// Complain leaves a note for status of what keeps this instance from committing. The
// next commit clears it.
func (s *Store) Complain(ctx context.Context, trouble string) { s.note(ctx, "trouble", trouble) }

// ShowReadOnly tells status if an instance's trouble is that Postgres takes no writes.
// No note can be left then, and each failure closes the instance's connection. So it
// holds another open, whose name says so, until the job has been loaded again.
func (s *Store) ShowReadOnly(ctx context.Context, trouble error) {
	const codeReadOnly = "25006"
	if !hasCode(trouble, codeReadOnly) {
		s.readOnly.close()
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	s.readOnly.config.RuntimeParams["application_name"] = fmt.Sprintf("pgweir %s %d read-only", s.uuid, s.number)
	// If this fails, the next attempt to commit fails too and leads here again.
	_ = s.readOnly.use(ctx, func(tx *session) error { return tx.script("SELECT") })
}

// Await leaves a note for status of what the job's readers are waiting for, or with
// "" takes it away. It may be called from any goroutine.
func (s *Store) Await(ctx context.Context, what string) { s.note(ctx, "await", what) }

// note has a connection of its own, and gives up soon: Postgres may be the trouble,
// and the log has the note anyway.
func (s *Store) note(ctx context.Context, statement, text string) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	link, err := newLink(s.job.Postgres)
	if err != nil {
		return
	}
	defer link.close()
	_ = link.use(ctx, func(tx *session) error {
		_, err := tx.exec(fixed(statement), s.job.Name, s.uuid, shorten(text, maxReason))
		return err
	})
}
