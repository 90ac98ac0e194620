package pgstate

import (
	"slices"

	"pgweir/internal/batch"
	"pgweir/internal/expr"
	"pgweir/internal/outbox"
	"pgweir/internal/pgwire"
	"pgweir/internal/plan"
	"pgweir/internal/value"
)

// destination is a result table or a topic.
type destination interface {
	// shape gives the fields of its tuples, and which of them are the key.
	shape() (columns []column, key []int)
	newEncoder() batch.Encoder
	// write removes rows by key and puts rows, no key twice. It returns the rows
	// that it removed.
	write(c *commit, removes, puts []pgwire.Tuple) (removed []pgwire.Tuple, err error)
	// retract removes one row equal to each of these.
	retract(c *commit, rows []pgwire.Tuple) error
}

// sink is a destination together with what it takes to correct its rows.
type sink struct {
	destination
	declared *plan.Sink
	uuid     outbox.Job
	columns  []column
	key      []int
	ledger   *ledger // if a row's key doesn't tell which group it was made from

	skip, skipped int // how many writes to go without trying COPY
}

func (s *Store) newSink(tx *session, declared *plan.Sink) (out *sink, err error) {
	out = &sink{declared: declared, uuid: s.UUID()}
	flows := flowsInto(s.job, declared)
	if declared.Topic != nil {
		out.destination, err = newTopic(declared, s.UUID(), s.job.Settings.Zone, s.log)
	} else {
		out.destination, err = openResultTable(tx, declared, flows)
	}
	if err != nil {
		return nil, err
	}
	if out.columns, out.key = out.shape(); needsLedger(declared, flows) {
		out.ledger = newLedger(s, out, flows)
	}
	return out, nil
}

func (s *sink) newOutlet(flow *plan.Flow) outlet {
	if s.ledger != nil {
		return s.ledger.newOutlet()
	}
	out := &direct{sink: s, encode: s.newEncoder(), row: make([]value.Value, len(s.declared.Columns))}
	if len(s.key) > 0 {
		for _, e := range pick(trace(flow), s.declared.Key) {
			out.keyOf = append(out.keyOf, expr.Compile(e))
		}
	}
	return out
}

// copy writes the rows of an INSERT without aggregation. A record whose row is
// refused becomes a dead letter.
func (s *sink) copy(c *commit, insert *plan.Insert, copies batch.Copies) error {
	if topic := s.declared.Topic; topic != nil && topic.Changes {
		// A change event says by itself whether it adds or deletes its row.
		for i := range copies.Writes {
			copies.Writes[i].Remove = false
		}
	}
	for writes := copies.Writes; len(writes) > 0; {
		n := unitsEnd(writes, min(len(writes), 2*chunkRows))
		refused, err := s.apply(c, writes[:n], func(int32) bool { return false })
		if err != nil {
			return err
		}
		for i, write := range writes[:n] {
			reason, isRefused := refused[write.Unit]
			switch {
			case !isRefused && !write.Remove:
				c.report.Published++
			case isRefused && (i == 0 || writes[i-1].Unit != write.Unit):
				c.batch.Letters = append(c.batch.Letters, batch.Letter{Origin: copies.Origins[write.Unit], Insert: insert.Name, Reason: reason})
				c.report.Add(batch.Counts{Counted: -1, Rejected: 1})
			}
		}
		writes = writes[n:]
	}
	return nil
}

// unitsEnd returns the first place from n on that isn't inside a unit.
func unitsEnd(writes []batch.Write, n int) int {
	for n < len(writes) && writes[n].Unit == writes[n-1].Unit {
		n++
	}
	return n
}

// apply does writes in order, and returns the units that were refused, with their
// reasons. When Postgres refuses a statement for one row's sake, it is tried again
// by halves.
func (s *sink) apply(c *commit, writes []batch.Write, corrects func(unit int32) bool) (map[int32]string, error) {
	refused := map[int32]string{}
	for todo := [][]batch.Write{writes}; len(todo) > 0 && len(writes) > 0; {
		part := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		err := s.attempt(c, part, corrects)
		reason, rowsFault := rowFault(err, s.columns)
		if !rowsFault {
			if err != nil {
				return nil, err
			}
			continue
		}
		half := unitsEnd(part, (len(part)+1)/2)
		if half == len(part) {
			half = unitsEnd(part, 1)
		}
		if half == len(part) {
			refused[part[0].Unit] = reason
		} else {
			todo = append(todo, part[half:], part[:half])
		}
	}
	return refused, nil
}

// attempt does all of the writes or none.
func (s *sink) attempt(c *commit, writes []batch.Write, corrects func(unit int32) bool) (err error) {
	var removes, puts, removed []pgwire.Tuple
	var done bool
	if !slices.ContainsFunc(writes, func(w batch.Write) bool { return w.Remove }) {
		done, err = s.hurry(c, writes)
	}
	if !done && err == nil {
		writes = s.lastOfEachKey(writes)
		for _, write := range writes {
			if write.Remove {
				removes = append(removes, write.Tuple)
			} else {
				puts = append(puts, write.Tuple)
			}
		}
		removed, err = s.write(c, removes, puts)
	}
	if err != nil || !c.tailed {
		return err
	}
	told := s.newTelling()
	told.add(outbox.Deleted, removed...)
	for _, write := range writes {
		switch {
		case write.Remove:
		case corrects(write.Unit):
			told.add(outbox.Corrected, write.Tuple)
		default:
			told.add(outbox.Published, write.Tuple)
		}
	}
	return told.send(c)
}

// hurry tries COPY, which takes a third of the time of an upsert, and reports whether
// that did it. A key that is there already makes it fail, and then it is tried ever
// less often.
func (s *sink) hurry(c *commit, puts []batch.Write) (bool, error) {
	const worthCopying = 100
	table, ok := s.destination.(*resultTable)
	if !ok || !table.copyable || len(puts) < worthCopying {
		return false, nil
	}
	if s.skipped++; s.skipped <= s.skip {
		return false, nil
	}
	err := table.guarded(c, func() error {
		return c.copyFrom(table.relation, func() (next pgwire.Tuple, _ error) {
			if len(puts) > 0 {
				next, puts = puts[0].Tuple, puts[1:]
			}
			return next, nil
		})
	})
	// COPY is not supported under row-level security.
	if hasCode(err, codeUnsupported) || len(s.key) > 0 && hasCode(err, codeDuplicate) {
		s.skip, s.skipped = 16*max(s.skip, 4), 0
		return false, nil
	}
	return err == nil, err
}

// lastOfEachKey drops the writes that a later one overrides. A topic's readers see
// every record, so there only a removal gives way, to the put that replaces it.
func (s *sink) lastOfEachKey(writes []batch.Write) []batch.Write {
	if len(s.key) == 0 || len(writes) < 2 {
		return writes
	}
	var keys pgwire.Store
	var key pgwire.Tuple
	seen, kept := make(map[string]struct{}, len(writes)), make([]batch.Write, 0, len(writes))
	for _, write := range slices.Backward(writes) {
		key = write.Tuple.Pick(key[:0], s.key)
		if _, overridden := seen[string(key)]; !overridden || s.declared.Topic != nil && !write.Remove {
			seen[value.Bytes(keys.Keep(key)).Text()] = struct{}{}
			kept = append(kept, write)
		}
	}
	slices.Reverse(kept)
	return kept
}

// remove retracts rows that were written earlier.
func (s *sink) remove(c *commit, rows []pgwire.Tuple) error {
	if len(rows) == 0 {
		return nil
	}
	if err := s.retract(c, rows); err != nil || !c.tailed {
		return err
	}
	told := s.newTelling()
	told.add(outbox.Deleted, rows...)
	return told.send(c)
}

// publish applies writes whose units count up through origins, and down from -1
// through cleared. It tells the publisher of each, and returns those that were refused.
func (s *sink) publish(c *commit, p *publisher, writes []batch.Write, origins, cleared []origin) (map[int32]string, error) {
	refused, err := s.apply(c, writes, func(unit int32) bool { return p.corrects(origins[unit]) })
	if err != nil {
		return nil, err
	}
	for i, o := range origins {
		if reason, isRefused := refused[int32(i)]; isRefused {
			p.refuse(o, reason)
		} else {
			p.wrote(o)
		}
	}
	for unit, reason := range refused {
		if unit < 0 {
			p.refuse(cleared[-1-unit], "the earlier row can't be deleted: "+reason)
		}
	}
	return refused, nil
}
