package sink

import (
	"pgweir/internal/ingest"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// orphanedPuts returns the puts that lack a parent, and that no later write overrides.
func (p *PassThrough) orphanedPuts(commit *Commit) ([]ingest.Write, error) {
	writes := p.copies.Writes
	if len(p.sink.key) > 0 {
		keys, err := p.sink.table.Identify(commit.Tx, writes)
		if err != nil {
			return nil, err
		}
		writes = statement.Pick(writes, lastOfEachKey(keys))
	}
	return result.Where(writes, func(w ingest.Write) bool { return !w.Remove && p.faults[w.Unit].Kind == result.FaultForeignKey }), nil
}

// WriteCycles writes the rows that were refused because their parents came after them,
// or were refused for want of them.
func WriteCycles(commit *Commit, copied []*PassThrough) error {
	var passes []*PassThrough
	var groups []*result.Orphans
	for _, pass := range copied {
		if !pass.sink.inCycle || len(pass.faults) == 0 {
			continue
		}
		puts, err := pass.orphanedPuts(commit)
		if err != nil {
			return err
		}
		passes = append(passes, pass)
		groups = append(groups, &result.Orphans{Table: pass.sink.table, Puts: puts})
	}
	inserted, err := result.InsertTogether(commit.Tx, groups)
	if !inserted {
		return err
	}
	for i, pass := range passes {
		for _, put := range groups[i].Puts {
			delete(pass.faults, put.Unit)
		}
		if err := pass.sink.announce(commit, nil, groups[i].Puts, nil); err != nil {
			return err
		}
	}
	return nil
}
