package shadow

import (
	"slices"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/statement"
	"pgweir/windows"
)

// CompareCounts widens the losses to the last slice of time in which the old job has counted more
// records than the shadow job, which has read at least as far, can account for. That finds lost
// records which were far ahead of those around them. It needs a stage that counts the same records
// in the same slices in both jobs.
func (r *Rebuild) CompareCounts(tx *db.Tx, history []edit.Read) error {
	for _, change := range r.Inserts {
		if !r.Recomputed[change.Insert.Name] || change.Counted == nil {
			continue
		}
		// The INSERT's first stage is one that sources alone feed.
		first := slices.IndexFunc(r.Job.Stages, func(stage *plan.Stage) bool { return stage.Insert == change.Insert })
		if first < 0 {
			continue
		}
		stage := r.Job.Stages[first]
		dropsTopics := slices.ContainsFunc(history, func(read edit.Read) bool {
			return slices.ContainsFunc(stage.Inputs, func(f *plan.Flow) bool {
				return f.Source != nil && f.Source.Name == read.Source && !f.Source.Reads(read.Topic)
			})
		})
		if dropsTopics {
			continue
		}
		if err := r.compareStage(tx, stage, change.Counted); err != nil {
			return err
		}
	}
	return nil
}

// countedTables is the data of compareCountsSQL.
type countedTables struct{ Old, New string }

func (r *Rebuild) compareStage(tx *db.Tx, stage *plan.Stage, old *plan.StoredInsert) error {
	known := windows.MinTime
	for _, name := range stage.Sources {
		if loss, lost := r.Losses[name]; lost {
			known = max(known, loss.Until)
		}
	}
	if known == windows.MinTime || known == windows.MaxTime {
		return nil
	}
	var oldTable, table string
	err := tx.Query(findCountedSQL, []any{r.Job.Name, old.Name, r.Shadow, stage.Number}, []any{&oldTable, &table}, nil)
	if err != nil || table == "" {
		return err
	}
	if err := tx.AllowLongWork(); err != nil {
		return err
	}
	latest := windows.MinTime
	sql := compareCountsSQL.Render(countedTables{statement.Ident("pgweir", oldTable), statement.Ident("pgweir", table)})
	if err := tx.Query(sql, []any{db.WallTime(known), r.Shadow}, []any{(*db.WallTime)(&latest)}, nil); err != nil {
		return err
	}
	for _, name := range stage.Sources {
		if loss, lost := r.Losses[name]; lost {
			loss.Until = max(loss.Until, latest)
			r.Losses[name] = loss
		}
	}
	return nil
}
