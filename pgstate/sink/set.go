package sink

import (
	"log/slog"
	"slices"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
)

// Set is the sinks of one job.
type Set struct {
	job    *plan.Job
	uuid   outbox.Job
	prefix string // of the names of the job's tables
	log    *slog.Logger
	sinks  map[*plan.Sink]*Sink

	// Current is the commit that the stages' outlets write in, and nil between commits.
	Current *Commit
}

// Open builds a job's sinks over their tables as those are now.
func Open(tx *db.Tx, job *plan.Job, uuid outbox.Job, prefix string, log *slog.Logger) (*Set, error) {
	s := &Set{job: job, uuid: uuid, prefix: prefix, log: log, sinks: map[*plan.Sink]*Sink{}}
	for _, declared := range job.Sinks {
		opened, err := s.newSink(tx, declared)
		if err != nil {
			return nil, err
		}
		s.sinks[declared] = opened
	}
	return s, nil
}

// QueueRecords notes which result tables the job writes.
func (s *Set) QueueRecords(tx *db.Tx, writes *pgx.Batch) error {
	for _, sink := range s.sinks {
		if sink.table == nil {
			continue
		}
		if err := sink.table.QueueRecord(tx, writes, s.job.Name); err != nil {
			return err
		}
	}
	return nil
}

// parentsOf lists the job's sinks that a sink refers to.
func (s *Set) parentsOf(child *Sink) (parents []*Sink) {
	if child.table == nil {
		return nil
	}
	for _, key := range child.table.ForeignKeys {
		for _, declared := range s.job.Sinks {
			if other := s.sinks[declared]; other.table != nil && other.table.OID == key.Parent {
				parents = append(parents, other)
			}
		}
	}
	return parents
}

// ParentsFirst returns the sinks with parents before their children, as far as cycles
// allow. It marks the parents, and the sinks that are their own ancestors.
func (s *Set) ParentsFirst() []*Sink {
	var order, path []*Sink
	var visit func(*Sink)
	visit = func(child *Sink) {
		if start := slices.Index(path, child); start >= 0 {
			for _, member := range path[start:] {
				member.inCycle = true
			}
			return
		}
		if slices.Contains(order, child) {
			return
		}
		path = append(path, child)
		for _, parent := range s.parentsOf(child) {
			parent.isParent = true
			visit(parent)
		}
		path = path[:len(path)-1]
		order = append(order, child)
	}
	for _, insert := range s.job.Inserts {
		visit(s.sinks[insert.Sink])
	}
	return order
}

// FitLedgers makes or adapts the sinks' ledgers, given the sinks whose tables were just
// created. It reports whether rows must be published again.
func (s *Set) FitLedgers(tx *db.Tx, created map[*plan.Sink]bool) (republish bool, err error) {
	for _, declared := range s.job.Sinks {
		if ledger := s.sinks[declared].ledger; ledger != nil {
			emptied, err := ledger.create(tx, s.job.Name, created[declared])
			if err != nil {
				return false, err
			}
			republish = republish || emptied
		}
	}
	return republish, nil
}

// NewEncoder returns an encoder of a sink's rows, for one goroutine.
func (s *Set) NewEncoder(declared *plan.Sink) ingest.Encoder {
	return s.sinks[declared].NewEncoder()
}
