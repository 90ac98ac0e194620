package lookup

import (
	"context"
	"sync"
	"time"

	"pgweir/internal/budget"
	"pgweir/internal/flow"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
)

// Set is the tables of a job's lookup joins, and its users' functions. They have connections of their own,
// one for each database, since lanes read them while a commit is under way.
type Set struct {
	mutex     sync.Mutex
	conns     map[string]*db.Conn
	functions []*plan.Function
	Tables    flow.Tables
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
	s.functions = job.Functions
	for _, function := range job.Functions {
		fetch, err := s.openFunction(ctx, function, job.Settings.Zone)
		if err != nil {
			return err
		}
		s.Tables[function] = flow.NewFunction(fetch)
	}
	return nil
}

func (s *Set) openFunction(ctx context.Context, function *plan.Function, zone *time.Location) (flow.Fetch, error) {
	if function.Script != nil {
		return callPython(function), nil
	}
	stored, err := newPostgresFunction(s, function, zone)
	if err != nil {
		return nil, err
	}
	return stored.fetch, s.use(ctx, function.URL, stored.bind)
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

// Close releases the connections, and ends the Python processes.
func (s *Set) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
	for _, function := range s.functions {
		if function.Script != nil {
			function.Script.Close()
		}
	}
}

// Error is a failure to read a lookup table or to reach a function. It reaches the engine through a
// lane, whose other errors stop the job; this one is waited out.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }
