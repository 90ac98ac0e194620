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
	"pgweir/pgstate/db"
	"pgweir/pgstate/lookup"
	"pgweir/pgstate/schema"
	"pgweir/pgstate/sink"
	"pgweir/pgstate/slotstore"
	"pgweir/pgstate/state"
	"pgweir/pgstate/statement"
)

// Store is one process' access to one job. It belongs to one goroutine.
type Store struct {
	// Shadow, if it is set before the job is registered, makes it a rebuild's.
	Shadow *Shadow

	job   *plan.Job
	log   *slog.Logger
	conn  *db.Conn
	owner string // unique to this process

	number   int      // among the job's instances; 0 until Enlist
	readOnly *db.Conn // open while Postgres takes no writes; see ShowReadOnly

	uuid     string
	prefix   string
	revision int

	graph      *dataflow.Graph
	stages     []*stageNode
	scope      *state.Scope // what the stages' stores share
	sinks      *sink.Set
	lookups    *lookup.Set
	retained   time.Time // when retention last ran out of work
	lettersDue bool      // the last commit saw dead letters that are to be tried again
}

// New returns a store that has not connected yet.
func New(job *plan.Job, log *slog.Logger) (*Store, error) {
	conn, err := db.New(job.Postgres)
	if err != nil {
		return nil, err
	}
	readOnly := db.FromConfig(conn.Config.Copy())
	host, _ := os.Hostname() // it only helps people find the process
	return &Store{
		job: job, log: log, conn: conn, readOnly: readOnly, lookups: lookup.New(),
		owner: fmt.Sprintf("%s/%d/%.8s", host, os.Getpid(), uuid.NewString()),
	}, nil
}

// Close releases the connections. An unfinished commit is rolled back.
func (s *Store) Close() {
	s.conn.Close()
	s.readOnly.Close()
	s.lookups.Close()
}

// UUID identifies the job, once it is registered.
func (s *Store) UUID() outbox.Job { return outbox.Job(s.uuid) }

// Slots returns the job's records of its replication slots, once it is registered.
func (s *Store) Slots() *slotstore.Store { return slotstore.New(s.job.Postgres, s.job.Name, s.UUID()) }

// Enlist gives this process the lowest number that no running instance of the job
// has, and reports whether it is the only one. The number is its identity in the
// Kafka group: a process that replaces a dead one takes its place there at once.
//
// An instance is known by the application_name of its connection, which goes when
// the process does and needs no heartbeat.
func (s *Store) Enlist(ctx context.Context) (number int, alone bool, err error) {
	prefix := "pgweir " + s.uuid + " "
	err = s.conn.Locked(ctx, s.job.Name, func(tx *db.Tx) error {
		var name string
		var taken []string
		if err := tx.Query(listInstancesSQL, []any{prefix}, []any{&name}, func() { taken = append(taken, name) }); err != nil {
			return err
		}
		alone = len(taken) == 0
		number = 1
		for slices.Contains(taken, prefix+strconv.Itoa(number)) {
			number++
		}
		s.number = number
		name = prefix + strconv.Itoa(number)
		s.conn.Config.RuntimeParams["application_name"] = name
		return tx.Script("SET application_name = " + statement.Literal(name))
	})
	return number, alone, err
}

// Complain leaves a note for status of what keeps this instance from committing. The
// next commit clears it.
func (s *Store) Complain(ctx context.Context, trouble string) { s.note(ctx, noteTroubleSQL, trouble) }

// ShowReadOnly tells status if an instance's trouble is that Postgres takes no writes.
// No note can be left then, and each failure closes the instance's connection. So it
// holds another open, whose name says so, until the job has been loaded again.
func (s *Store) ShowReadOnly(ctx context.Context, trouble error) {
	if !db.HasCode(trouble, db.CodeReadOnly) {
		s.readOnly.Close()
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	s.readOnly.Config.RuntimeParams["application_name"] = fmt.Sprintf("pgweir %s %d read-only", s.uuid, s.number)
	// If this fails, the next attempt to commit fails too and leads here again.
	_ = s.readOnly.Use(ctx, func(tx *db.Tx) error { return tx.Script("SELECT") })
}

// Await leaves a note for status of what the job's readers are waiting for, or with
// "" takes it away. It may be called from any goroutine.
func (s *Store) Await(ctx context.Context, what string) { s.note(ctx, noteAwaitedSQL, what) }

// note has a connection of its own, and gives up soon: Postgres may be the trouble,
// and the log has the note anyway.
func (s *Store) note(ctx context.Context, sql, text string) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn, err := db.New(s.job.Postgres)
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.Use(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(sql, s.job.Name, s.uuid, db.Shorten(text, db.MaxReason))
		return err
	})
}

// Find fails unless the job has run in this database.
func (s *Store) Find(ctx context.Context) error {
	return db.AtStart(s.conn.Use(ctx, func(tx *db.Tx) error {
		_, err := schema.FindJob(tx, s.job.Name)
		return err
	}))
}
