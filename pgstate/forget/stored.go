package forget

import (
	"errors"

	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/pgstate/db"
)

const storedJobSQL = `SELECT sql, time_zone, definition FROM pgweir.jobs WHERE name = $1`

// PlanStored returns the plan of a job as it last ran. Without files it plans the text that is
// stored, whose secrets are masked and whose variables may be unset.
func PlanStored(tx *db.Tx, url, name string, files []string) (job *plan.Job, err error) {
	var (
		text, zone string
		stored     plan.Definition
	)
	if err := tx.Query(storedJobSQL, []any{name}, []any{&text, &zone, &stored}, nil); err != nil {
		return nil, err
	}
	if !stored.HasRows() {
		return nil, db.Stopf("an earlier pgweir stored the state of job %q; run it once, to have that upgraded", name)
	}
	options := plan.Options{Name: name, Postgres: url, Offline: true, Set: map[string]string{"table.local-time-zone": zone}}
	if len(files) > 0 {
		job, err = plan.Load(files, options)
	} else {
		job, err = plan.Compile([]syntax.File{{Name: "the stored job file", Text: []byte(text)}}, options)
	}
	if err == nil && job.Definition.Compare(job.WithTopics(stored)).Kind == plan.ChangedIdentity {
		err = errors.New("its plan is not the one that last ran")
	}
	if err != nil {
		return nil, db.Stopf("the job file is needed to find the key: %v; set its variables as the job has them, and name it with --file", err)
	}
	job.Resume(stored)
	return job, nil
}
