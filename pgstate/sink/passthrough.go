package sink

import (
	"maps"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/deadletter"
	"pgweir/pgstate/result"
)

// PassThrough is what one commit does for an INSERT without aggregation.
type PassThrough struct {
	sinks  *Set
	sink   *Sink
	Insert *plan.Insert
	copies ingest.Copies
	faults result.Faults
	// withheld lists the replayed units that are not written, since their key has moved on.
	withheld map[int32]bool

	// The rows of a table of changes join the copies as the commit finds them; see mirror.go.
	causes map[int32]*ingest.Cause // by unit
	tuples pgwire.Store
	queued int // how many of the last writes are yet to be written
}

// NewPassThroughs returns one for each INSERT into a sink, in the order to write them in.
func (s *Set) NewPassThroughs(commit *Commit, sink *Sink) (passes []*PassThrough) {
	if commit.mirrors == nil {
		commit.mirrors = map[*plan.Insert]*PassThrough{}
	}
	for _, i := range insertsInto(s.job, sink.declared) {
		pass := &PassThrough{
			sinks: s, sink: sink, Insert: s.job.Inserts[i], copies: commit.Batch.Copies[i],
			faults: result.Faults{}, withheld: map[int32]bool{}, causes: map[int32]*ingest.Cause{},
		}
		passes = append(passes, pass)
		commit.mirrors[pass.Insert] = pass
	}
	if len(passes) > 1 && len(sink.key) > 0 {
		dropOverridden(passes)
	}
	return passes
}

// dropOverridden takes out the writes whose key an INSERT that is written earlier has from a
// later record. So the later record wins, whichever INSERT it is in.
func dropOverridden(passes []*PassThrough) {
	latest := map[string]int64{} // the serial of each key's last record, in the INSERTs so far
	for _, pass := range passes {
		writes := pass.copies.Writes
		keys := result.Spellings(pass.copies.Writes, pass.sink.key)
		pass.copies.Writes = nil
		for i, write := range writes {
			if serial := pass.copies.Serials[write.Unit]; serial >= latest[keys[i]] {
				latest[keys[i]] = serial
				pass.copies.Writes = append(pass.copies.Writes, write)
			}
		}
	}
}

// Write takes the rows to the sink.
func (p *PassThrough) Write(commit *Commit) error {
	writes, err := p.withholdOutdated(commit, p.copies.Writes)
	if err != nil {
		return err
	}
	return p.apply(commit, writes)
}

// apply has the effect of some writes, and notes those that are refused.
func (p *PassThrough) apply(commit *Commit, writes []ingest.Write) error {
	onUndeletable := func(unit int32) func(result.Fault) error {
		return func(found result.Fault) error {
			p.faults[unit] = found
			return nil
		}
	}
	for len(writes) > 0 {
		n := chunkEnd(writes)
		refused, err := p.sink.apply(commit, writeSet{writes: writes[:n], onUndeletable: onUndeletable})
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
	n := result.UnitsEnd(writes, min(len(writes), 2*budget.ChunkRows))
	if n < len(writes) && writes[n-1].Remove {
		return result.UnitsEnd(writes, n+1)
	}
	return n
}

// settle counts the rows, and returns a dead letter for each record whose row was refused.
func (p *PassThrough) settle(commit *Commit) []deadletter.Letter {
	undeleted := map[int32]pgwire.Tuple{}
	for _, write := range p.copies.Writes {
		switch refused := p.faults.Has(write.Unit); {
		case refused && write.Remove:
			undeleted[write.Unit] = write.Tuple
		case !refused && !write.Remove:
			commit.Outcome.Published++
		}
	}
	var letters []deadletter.Letter
	for _, unit := range slices.Sorted(maps.Keys(p.faults)) {
		placed := p.copies.Records[unit]
		found := p.faults[unit]
		if tuple, isRemoval := undeleted[unit]; isRemoval {
			placed = p.withRow(placed, tuple)
		}
		letters = append(letters, deadletter.Letter{
			Letter: ingest.Letter{Placed: placed, Insert: p.Insert.Name, Reason: found.Reason},
			Unit:   unit,
			// A table of changes was consistent, so its rows conflict only for a while. Any
			// other record is a duplicate, which must not come in when its twin is purged.
			Waits: found.MayPass() && (found.Kind != result.FaultConflict || placed.Part != 0),
		})
		commit.Batch.Letters = append(commit.Batch.Letters, letters[len(letters)-1].Letter)
		commit.Outcome.Rejected++
		if cause := p.causes[unit]; cause != nil {
			commit.Outcome.Add(cause.Withdraw())
		} else {
			commit.Outcome.Counted--
		}
	}
	return letters
}

// insertsInto lists the positions of the INSERTs that write a sink.
func insertsInto(job *plan.Job, declared *plan.Sink) (positions []int) {
	for i, insert := range job.Inserts {
		if insert.Sink == declared {
			positions = append(positions, i)
		}
	}
	return positions
}

// mergeLetters puts two lists of letters in the order of their records, since a replay
// goes by their ids.
func mergeLetters(a, b []deadletter.Letter) []deadletter.Letter {
	merged := make([]deadletter.Letter, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if follows(a[0].Placed, b[0].Placed) {
			a, b = b, a
		}
		merged = append(merged, a[0])
		a = a[1:]
	}
	return slices.Concat(merged, a, b)
}

// DeadLetters counts the rows, and returns the INSERT's dead letters in order: those that failed
// before they reached the sink, and those that it refused.
func (p *PassThrough) DeadLetters(commit *Commit, failed []deadletter.Letter) ([]deadletter.Letter, error) {
	if !slices.ContainsFunc(p.Insert.Flows, func(f *plan.Flow) bool { return f.Table == nil }) {
		// The table operator knows which of its letters are superseded.
		letters := mergeLetters(failed, p.settle(commit))
		for i := range letters {
			letters[i].RowKey = &noRowKey
		}
		return letters, nil
	}
	if err := p.findKeys(commit, failed); err != nil {
		return nil, err
	}
	refused := p.settle(commit)
	if err := p.supersede(commit, failed, refused); err != nil {
		return nil, err
	}
	return mergeLetters(failed, refused), nil
}
