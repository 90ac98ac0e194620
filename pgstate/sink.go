package pgstate

import (
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// destination is a result table or a topic.
type destination interface {
	// shape gives the fields of its tuples, and which of them are the key.
	shape() (columns []column, key []int)
	newEncoder() ingest.Encoder
}

// sink is a destination together with what it takes to correct its rows.
type sink struct {
	destination
	table *resultTable // the destination, if it is a table
	topic *topic       // or if it is a topic

	declared *plan.Sink
	uuid     outbox.Job
	columns  []column
	key      []int
	ledger   *ledger // if a row's key doesn't tell which group it was made from

	isParent bool // one of the job's tables refers to it
	inCycle  bool // it is its own ancestor
	// postponed holds a parent's deletions, by key, until its children are written.
	postponed map[string]removal

	keyFinders map[*plan.Insert]*ingest.KeyFinder

	// As the last commit found the job's dead letters and refused rows:
	lettersDue   bool // some letters are to be tried again
	keyedLetters bool // some letters may be superseded
}

func (s *Store) newSink(tx *session, declared *plan.Sink) (out *sink, err error) {
	out = &sink{declared: declared, uuid: s.UUID(), postponed: map[string]removal{}, keyFinders: map[*plan.Insert]*ingest.KeyFinder{}}
	flows := flowsInto(s.job, declared)
	if declared.Topic != nil {
		out.topic, err = newTopic(declared, s.UUID(), s.job.Settings.Zone, s.log)
		out.destination = out.topic
	} else {
		out.table, err = openResultTable(tx, declared, flows)
		out.destination = out.table
	}
	if err != nil {
		return nil, err
	}
	out.columns, out.key = out.shape()
	if needsLedger(declared, flows) || out.hasLooseKey() && aggregated(flows) {
		out.ledger = newLedger(s, out, flows)
	}
	return out, nil
}

func (s *sink) hasLooseKey() bool { return s.table != nil && s.table.hasLooseKey() }

func (s *sink) newOutlet(flow *plan.Flow) outlet {
	if s.ledger != nil && needsLedger(s.declared, s.ledger.flows) {
		return s.ledger.newOutlet(nil)
	}
	out := &direct{sink: s, encode: s.newEncoder(), row: make([]value.Value, len(s.declared.Columns))}
	if len(s.key) > 0 {
		for _, e := range pick(flow.Trace(), s.declared.Key) {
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
	onUndeletable func(unit int32) func(fault) error
}

// apply has the effect of the writes in order, and returns the units whose puts were refused.
func (s *sink) apply(c *commit, set writeSet) (faults, error) {
	switch {
	case len(set.writes) == 0:
		return nil, nil
	case s.topic != nil:
		return nil, s.applyToTopic(c, set)
	case len(s.key) > 0:
		return s.applyByKey(c, set)
	}
	refused, err := s.table.put(c, set.writes)
	if err != nil {
		return nil, err
	}
	return refused, s.announceAccepted(c, set.writes, refused, set.corrects)
}

// applyToTopic sends the writes in order. A topic's readers see every record, so only a
// removal gives way, to any later write of its key.
func (s *sink) applyToTopic(c *commit, set writeSet) error {
	writes := set.writes
	if slices.ContainsFunc(writes, isRemove) {
		last := lastOfEachKey(spellings(writes, s.key))
		writes = nil
		for place, write := range set.writes {
			if _, isLast := slices.BinarySearch(last, place); isLast || !write.Remove {
				writes = append(writes, write)
			}
		}
	}
	records := tuplesOf(writes)
	for i, write := range writes {
		if write.Remove {
			records[i] = pgwire.AppendField(write.Tuple.Pick(nil, s.key), nil) // a tombstone
		}
	}
	if _, err := s.topic.write(c, nil, records); err != nil || !c.tailed {
		return err
	}
	return s.announce(c, tuplesOf(where(writes, isRemove)), where(writes, isPut), set.corrects)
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
func (s *sink) retract(c *commit, rows []ingest.Write) (refused faults, err error) {
	switch {
	case len(rows) == 0:
		return nil, nil
	case s.topic != nil:
		err = s.topic.retract(c, tuplesOf(rows))
	default:
		refused, err = s.table.retract(c, rows)
	}
	if err != nil {
		return nil, err
	}
	return refused, s.announce(c, tuplesOf(accepted(rows, refused)), nil, nil)
}

func accepted(writes []ingest.Write, refused faults) []ingest.Write {
	if len(refused) == 0 {
		return writes
	}
	return where(writes, func(w ingest.Write) bool { return !refused.has(w.Unit) })
}

func (s *sink) announceAccepted(c *commit, puts []ingest.Write, refused faults, corrects func(int32) bool) error {
	if !c.tailed {
		return nil
	}
	return s.announce(c, nil, accepted(puts, refused), corrects)
}

// announce tells pgweir tail, if it is listening, of rows that were deleted and put.
func (s *sink) announce(c *commit, deleted []pgwire.Tuple, puts []ingest.Write, corrects func(int32) bool) error {
	if !c.tailed {
		return nil
	}
	lines := s.newTelling()
	lines.add(outbox.Deleted, deleted...)
	for _, put := range puts {
		if corrects != nil && corrects(put.Unit) {
			lines.add(outbox.Corrected, put.Tuple)
		} else {
			lines.add(outbox.Published, put.Tuple)
		}
	}
	return lines.send(c)
}

// publish applies a stage's writes, and tells the publisher of each put's fate. The
// units of the puts count up through origins. Those of the removals count down from
// -1, and onUndeletable takes their positions from 0.
func (s *sink) publish(c *commit, p *publisher, writes []ingest.Write, origins []origin, onUndeletable func(int) func(fault) error) (faults, error) {
	refused, err := s.apply(c, writeSet{
		writes:        writes,
		corrects:      func(unit int32) bool { return origins[unit].Replaces },
		onUndeletable: func(unit int32) func(fault) error { return onUndeletable(int(-1 - unit)) },
	})
	if err != nil {
		return nil, err
	}
	p.tellFates(origins, refused)
	return refused, nil
}

// tellFates counts or refuses the rows whose units count through origins.
func (p *publisher) tellFates(origins []origin, refused faults) {
	for i, o := range origins {
		if found, isRefused := refused[int32(i)]; isRefused {
			p.refuseFor(o, found)
		} else {
			p.wrote(o)
		}
	}
}

// removalUnit is the unit of a stage's removal at some position.
func removalUnit(position int) int32 { return int32(-1 - position) }
