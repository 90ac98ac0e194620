package dataflow

import (
	"time"

	"pgweir/internal/operator"
)

// Work is what a node has done since it was last asked.
type Work struct {
	In  int64 // the rows from other nodes; the lanes count those that they put in its buffer
	Out int64
	// Applying is the time in its operator, and Delivering that in the steps and sinks after it.
	Applying, Delivering time.Duration
}

// TakeWork returns the node's Work, and begins to count afresh.
func (n *Node) TakeWork() Work {
	work := n.work
	n.work = Work{}
	return work
}

// countRows counts a chunk's changes, apart from those that are left out.
func countRows(chunk *operator.Chunk) (rows int64) {
	for i := range chunk.Changes {
		if chunk.Changes[i].Weight != 0 {
			rows++
		}
	}
	return rows
}

// stopwatch gives each moment to one account, though one node's work goes on inside another's.
type stopwatch struct {
	account *time.Duration // nil while no node is working
	since   time.Time
}

// charge gives the time from now on to an account, and returns the one that had it.
func (s *stopwatch) charge(account *time.Duration) (previous *time.Duration) {
	now := time.Now()
	previous = s.account
	if previous != nil {
		*previous += now.Sub(s.since)
	}
	s.account = account
	s.since = now
	return previous
}
