package edit

import (
	"cmp"
	"maps"

	"pgweir/pgstate/db"
	"pgweir/pgstate/trend"
)

// moveTotals files the counts of the sources, stages and INSERTs that go on under their new names
// and numbers, and takes the others' from a shadow job. The trends of the last records begin anew.
func (e *Edit) moveTotals(tx *db.Tx, shadow string) error {
	var old, rebuilt trend.Totals
	if err := tx.Query(readTotalsSQL, []any{e.Job.Name}, []any{&old}, nil); err != nil {
		return err
	}
	if err := tx.Query(readTotalsSQL, []any{shadow}, []any{&rebuilt}, nil); err != nil {
		return err
	}
	moved := trend.Totals{Sources: map[string]int64{}, Stages: map[int]trend.StageTotal{}, Inserts: map[string]trend.InsertTotal{}}
	maps.Copy(moved.Sources, rebuilt.Sources)
	maps.Copy(moved.Stages, rebuilt.Stages)
	maps.Copy(moved.Inserts, rebuilt.Inserts)
	keptSources := e.KeptSources()
	for oldName, name := range e.SourceNames {
		if keptSources[name] {
			moved.Sources[name] = old.Sources[oldName]
		}
	}
	for _, change := range e.kept() {
		moved.Inserts[change.Insert.Name] = old.Inserts[change.Was.Name]
		for _, stage := range e.stagesOf(change.Insert) {
			moved.Stages[stage.Number] = old.Stages[cmp.Or(e.continues[stage].Number, stage.Number)]
		}
	}
	_, err := tx.Exec(writeTotalsSQL, e.Job.Name, moved)
	return err
}
