package lookup

import (
	"context"
	"sync"

	"pgweir/internal/budget"
	"pgweir/internal/flow"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
)

// Set is the tables of a job's lookup joins. They have connections of their own,
// one for each database, since lanes read them while a commit is under way.
type Set struct {
	mutex  sync.Mutex
	conns  map[string]*db.Conn
	Tables flow.Tables
}

// New returns a set that has not connected yet.
func New() *Set { return &Set{conns: map[string]*db.Conn{}} }

// Open checks each lookup table, and gives it an empty cache.
func (s *Set) Open(ctx context.Context, job *plan.Job) error {
	s.Tables = flow.Tables{}
	for _, lookup := range job.Lookups() {
		table := &table{set: s, planned: lookup, env: expr.Env{Zone: job.Settings.Zone}}
		if err := s.use(ctx, lookup.URL, table.bind); err != nil {
			return err
		}
		cached, err := flow.NewTable(lookup, table.fetch, budget.Lookups/len(job.Lookups()))
		if err != nil {
			return err
		}
		s.Tables[lookup] = cached
	}
	return nil
}

func (s *Set) use(ctx context.Context, url string, work func(*db.Tx) error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.conns[url] == nil {
		conn, err := db.New(url)
		if err != nil {
			return err
		}
		s.conns[url] = conn
	}
	return s.conns[url].Use(ctx, work)
}

// Close releases the connections.
func (s *Set) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
}

// Error is a failure to read a lookup table. It reaches the engine through a
// lane, whose other errors stop the job; this one is waited out.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }
