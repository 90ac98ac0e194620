package sink

import (
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/lineage"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// destination is a result table or a topic.
type destination interface {
	// Shape gives the fields of its tuples, and which of them are the key.
	Shape() (columns []statement.Column, key []int)
	NewEncoder() ingest.Encoder
}

// Sink is a destination together with what it takes to correct its rows.
type Sink struct {
	destination
	table *result.Table // the destination, if it is a table
	topic *topic        // or if it is a topic

	declared *plan.Sink
	uuid     outbox.Job
	columns  []statement.Column
	key      []int
	ledger   *ledger // if a row's key doesn't tell which group it was made from

	isParent bool // one of the job's tables refers to it
	inCycle  bool // it is its own ancestor
	// postponed holds a parent's deletions, by key, until its children are written.
	postponed map[string]removal

	keyFinders map[*plan.Insert]*ingest.KeyFinder
}

func (s *Set) newSink(tx *db.Tx, declared *plan.Sink) (out *Sink, err error) {
	out = &Sink{declared: declared, uuid: s.uuid, postponed: map[string]removal{}, keyFinders: map[*plan.Insert]*ingest.KeyFinder{}}
	flows := lineage.FlowsInto(s.job, declared)
	if declared.Topic != nil {
		out.topic, err = newTopic(declared, s.uuid, s.job.Settings.Zone, s.log)
		out.destination = out.topic
	} else {
		out.table, err = result.Open(tx, declared, flows)
		out.destination = out.table
	}
	if err != nil {
		return nil, err
	}
	out.columns, out.key = out.Shape()
	losesRows := len(out.key) == 0 && out.rewritesRows() && lineage.Corrects(flows)
	if lineage.NeedsLedger(declared, flows) || out.hasLooseKey() && lineage.Aggregated(flows) || losesRows {
		out.ledger = newLedger(s, out, flows)
	}
	return out, nil
}

func (s *Sink) hasLooseKey() bool { return s.table != nil && s.table.HasLooseKey() }

func (s *Sink) newOutlet(flow *plan.Flow) outlet {
	if s.ledger != nil && lineage.NeedsLedger(s.declared, s.ledger.flows) {
		return s.ledger.newOutlet(nil)
	}
	out := &directOutlet{sink: s, encode: s.NewEncoder(), row: make([]value.Value, len(s.declared.Columns))}
	if len(s.key) > 0 {
		for _, e := range statement.Pick(flow.Trace(), s.declared.Key) {
			out.keyOf = append(out.keyOf, expr.Compile(e))
		}
	}
	if s.ledger != nil {
		return s.ledger.newOutlet(out)
	}
	return out
}

// writeSet is some writes, in order, with what a sink needs to know of their units.
type writeSet struct {
	writes []ingest.Write
	// corrects reports whether a unit changes a published result. Nil means that none does.
	corrects func(unit int32) bool
	// onUndeletable returns what to do if a unit's row can't be deleted. That may be
	// called at the end of the commit, so it must hold on to nothing that is reused.
	onUndeletable func(unit int32) func(result.Fault) error
}

// apply has the effect of the writes in order, and returns the units whose puts were refused.
func (s *Sink) apply(commit *Commit, set writeSet) (result.Faults, error) {
	switch {
	case len(set.writes) == 0:
		return nil, nil
	case s.topic != nil:
		return nil, s.applyToTopic(commit, set)
	case len(s.key) > 0:
		return s.applyByKey(commit, set)
	}
	refused, err := s.table.Put(commit.Tx, set.writes)
	if err != nil {
		return nil, err
	}
	return refused, s.announceAccepted(commit, set.writes, refused, set.corrects)
}

// applyToTopic sends the writes in order. A topic's readers see every record, so only a
// removal gives way, to any later write of its key.
func (s *Sink) applyToTopic(commit *Commit, set writeSet) error {
	writes := set.writes
	if slices.ContainsFunc(writes, isRemove) {
		last := lastOfEachKey(result.Spellings(writes, s.key))
		writes = nil
		for place, write := range set.writes {
			if _, isLast := slices.BinarySearch(last, place); isLast || !write.Remove {
				writes = append(writes, write)
			}
		}
	}
	records := result.TuplesOf(writes)
	for i, write := range writes {
		if write.Remove {
			records[i] = pgwire.AppendField(write.Tuple.Pick(nil, s.key), nil) // a tombstone
		}
	}
	err := s.topic.write(commit, records)
	if err != nil || !commit.Tailed {
		return err
	}
	return s.announce(commit, result.TuplesOf(result.Where(writes, isRemove)), result.Where(writes, isPut), set.corrects)
}

func isRemove(w ingest.Write) bool { return w.Remove }
func isPut(w ingest.Write) bool    { return !w.Remove }

// lastOfEachKey returns, in order, the places of the keys that don't occur again.
func lastOfEachKey(keys []string) []int {
	seen := make(map[string]struct{}, len(keys))
	places := make([]int, 0, len(keys))
	for place, key := range slices.Backward(keys) {
		if _, overridden := seen[key]; !overridden {
			seen[key] = struct{}{}
			places = append(places, place)
		}
	}
	slices.Reverse(places)
	return places
}

// retract removes one row equal to each write's from a sink without a key, and returns
// the units whose rows must stay.
func (s *Sink) retract(commit *Commit, rows []ingest.Write) (refused result.Faults, err error) {
	switch {
	case len(rows) == 0:
		return nil, nil
	case s.topic != nil:
		err = s.topic.retract(commit, result.TuplesOf(rows))
	default:
		refused, err = s.table.Retract(commit.Tx, rows)
	}
	if err != nil {
		return nil, err
	}
	return refused, s.announce(commit, result.TuplesOf(result.Accepted(rows, refused)), nil, nil)
}

// publish applies a stage's writes, and tells the publisher of each put's fate. The
// units of the puts count up through origins. Those of the removals count down from
// -1, and onUndeletable takes their positions from 0.
func (s *Sink) publish(commit *Commit, publisher *Publisher, writes []ingest.Write, origins []operator.Origin, onUndeletable func(int) func(result.Fault) error) (result.Faults, error) {
	refused, err := s.apply(commit, writeSet{
		writes:        writes,
		corrects:      func(unit int32) bool { return origins[unit].Replaces },
		onUndeletable: func(unit int32) func(result.Fault) error { return onUndeletable(int(-1 - unit)) },
	})
	if err != nil {
		return nil, err
	}
	publisher.countOutcomes(origins, refused)
	return refused, nil
}

// countOutcomes counts or refuses the rows whose units count through origins.
func (p *Publisher) countOutcomes(origins []operator.Origin, refused result.Faults) {
	for i, origin := range origins {
		if found, isRefused := refused[int32(i)]; isRefused {
			p.refuseFor(origin, found)
		} else {
			p.wrote(origin)
		}
	}
}

// removalUnit is the unit of a stage's removal at some position.
func removalUnit(position int) int32 { return int32(-1 - position) }
