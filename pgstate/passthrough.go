package pgstate

import (
	"maps"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
)

// passThrough is what one commit does for an INSERT without aggregation.
type passThrough struct {
	sink   *sink
	insert *plan.Insert
	copies ingest.Copies
	faults faults
	// withheld lists the replayed units that are not written, since their key has moved on.
	withheld map[int32]bool
}

// newPassThroughs returns one for each INSERT into a sink, in the order to write them in.
func (s *Store) newPassThroughs(c *commit, sink *sink) (passes []*passThrough) {
	for _, i := range insertsInto(s.job, sink.declared) {
		passes = append(passes, &passThrough{sink: sink, insert: s.job.Inserts[i], copies: c.batch.Copies[i], faults: faults{}, withheld: map[int32]bool{}})
	}
	if len(passes) > 1 && len(sink.key) > 0 {
		dropOverridden(passes)
	}
	return passes
}

// dropOverridden takes out the writes whose key an INSERT that is written earlier has from a
// later record. So the later record wins, whichever INSERT it is in.
func dropOverridden(passes []*passThrough) {
	latest := map[string]int64{} // the serial of each key's last record, in the INSERTs so far
	for _, p := range passes {
		writes, keys := p.copies.Writes, spellings(p.copies.Writes, p.sink.key)
		p.copies.Writes = nil
		for i, write := range writes {
			if serial := p.copies.Serials[write.Unit]; serial >= latest[keys[i]] {
				latest[keys[i]] = serial
				p.copies.Writes = append(p.copies.Writes, write)
			}
		}
	}
}

// write takes the rows to the sink.
func (p *passThrough) write(c *commit) error {
	if topic := p.sink.declared.Topic; topic != nil && topic.Changes {
		// A change event says by itself whether it adds or deletes its row.
		for i := range p.copies.Writes {
			p.copies.Writes[i].Remove = false
		}
	}
	if err := p.withholdOutdated(c); err != nil {
		return err
	}
	onUndeletable := func(unit int32) func(fault) error {
		return func(found fault) error {
			p.faults[unit] = found
			return nil
		}
	}
	for writes := p.copies.Writes; len(writes) > 0; {
		n := chunkEnd(writes)
		refused, err := p.sink.apply(c, writeSet{writes: writes[:n], onUndeletable: onUndeletable})
		if err != nil {
			return err
		}
		maps.Copy(p.faults, refused)
		writes = writes[n:]
	}
	return nil
}

// chunkEnd returns how many writes to apply at once. It keeps an update's two halves
// together, or the row would be deleted in between.
func chunkEnd(writes []ingest.Write) int {
	n := unitsEnd(writes, min(len(writes), 2*budget.ChunkRows))
	if n < len(writes) && writes[n-1].Remove {
		return unitsEnd(writes, n+1)
	}
	return n
}

// settle counts the rows, and returns a dead letter for each record whose row was refused.
func (p *passThrough) settle(c *commit) []deadLetter {
	for _, write := range p.copies.Writes {
		if !write.Remove && !p.faults.has(write.Unit) {
			c.report.Published++
		}
	}
	var letters []deadLetter
	for _, unit := range slices.Sorted(maps.Keys(p.faults)) {
		origin, found := p.copies.Origins[unit], p.faults[unit]
		letters = append(letters, deadLetter{
			Letter: ingest.Letter{Origin: origin, Insert: p.insert.Name, Reason: found.reason},
			unit:   unit,
			// A table of changes was consistent, so its rows conflict only for a while. Any
			// other record is a duplicate, which must not come in when its twin is purged.
			waits: found.mayPass() && (found.kind != faultConflict || origin.Part != 0),
		})
		c.batch.Letters = append(c.batch.Letters, letters[len(letters)-1].Letter)
		c.report.Add(ingest.Counts{Counted: -1, Rejected: 1})
	}
	return letters
}
