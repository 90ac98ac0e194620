package edit

import (
	"slices"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
)

// moveSources gives the sources that are still read their new names, and forgets the others. It
// sets the offsets of topics that have been taken out aside, and takes back those that return.
func (e *Edit) moveSources(tx *db.Tx) error {
	job := e.Job.Name
	oldNames := []string{}
	var names []string
	for old, name := range e.SourceNames {
		oldNames = append(oldNames, old)
		names = append(names, name)
	}
	tx.Later(dropSourcesSQL, job, oldNames)
	if !slices.Equal(oldNames, names) {
		tx.Later(renameSourcesSQL, job, oldNames, names)
		tx.Later(settleNamesSQL, job)
	}
	var sources, topics []string
	purposes := []string{}
	for _, source := range e.Job.Sources {
		for _, topic := range source.Topics {
			sources = append(sources, source.Name)
			topics = append(topics, topic)
		}
		if source.CDC != nil {
			purposes = append(purposes, "source "+source.Topics[0])
		}
	}
	tx.Later(moveTopicsSQL, job, sources, topics)
	relays := slices.ContainsFunc(e.Job.Sinks, (*plan.Sink).WritesKafka)
	tx.Later(orphanSlotsSQL, job, purposes, relays)
	return tx.Script("SELECT")
}

// relabelLetters gives the records that were set aside their INSERTs' new names. It deletes those
// of INSERTs that are gone, and those that a shadow job has read again.
func (e *Edit) relabelLetters(tx *db.Tx, shadow string) error {
	var oldNames, names []string
	var reread []bool
	add := func(old *plan.StoredInsert, insert *plan.Insert) {
		if !slices.Contains(oldNames, old.Name) && !slices.Contains(names, insert.Name) {
			oldNames = append(oldNames, old.Name)
			names = append(names, insert.Name)
			reread = append(reread, e.Recomputed[insert.Name])
		}
	}
	for _, change := range e.kept() {
		add(change.Was, change.Insert)
	}
	if len(names) == len(e.Stored) && slices.Equal(oldNames, names) {
		return nil
	}
	for _, insert := range e.Job.Inserts {
		for _, old := range e.StoredInto(insert.Sink.Target()) {
			add(old, insert)
		}
	}
	for _, table := range []string{"dead_letters", "late_events"} {
		tx.Later(relabelLettersSQL.Render(table), e.Job.Name, oldNames, names, reread, shadow)
	}
	tx.Later(relabelKeysSQL, e.Job.Name, oldNames, names, reread)
	return CountRejected(tx, e.Job.Name)
}

// CountRejected sets a job's count of rejected records to what its dead letters hold.
func CountRejected(tx *db.Tx, job string) error {
	_, err := tx.Exec(countRejectedSQL, job)
	return err
}
