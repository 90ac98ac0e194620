package trend

import (
	"fmt"

	"pgweir/internal/sql/plan"
)

// Trends is what a job's latest records have been like. It is stored in the job's row, so
// that all instances, a later run and status judge the job alike. Only records move it,
// not the clock: a job that gets one record a minute and rejects each is failing too.
type Trends struct {
	Records map[string]outcomeTrend `json:"records,omitempty"`  // by INSERT
	Rows    map[string]outcomeTrend `json:"refusals,omitempty"` // by INSERT, of those that aggregate
	Columns map[string]nullsTrend   `json:"columns,omitempty"`  // by columnKey; only those that are not steady
}

// Warnings returns a sentence for each INSERT that sets most of its records or rows aside,
// and one for each source column that has had no value yet, or has stopped having any.
func (t *Trends) Warnings(job *plan.Job) (failing, empty []string) {
	for _, insert := range job.Inserts {
		switch records := t.Records[insert.Name]; {
		case !records.Failing:
		case records.Late > records.Faulty:
			failing = append(failing, fmt.Sprintf("INSERT INTO %s is dropping most of its records as late; pgweir.late_events has them: "+
				"raise pgweir.allowed-lateness or pgweir.state-retention, or shorten the producer's delay", insert.Name))
		default:
			failing = append(failing, fmt.Sprintf("INSERT INTO %s is rejecting most of its records; pgweir.dead_letters says why: "+
				"mend the job file, the table or the producer, and run pgweir replay", insert.Name))
		}
		if t.Rows[insert.Name].Failing {
			failing = append(failing, fmt.Sprintf("INSERT INTO %s is refusing most of its result rows; pgweir.refused_rows says why: "+
				"mend the job file or the table, and run pgweir replay", insert.Name))
		}
	}
	if len(t.Columns) == 0 {
		return failing, nil
	}
	for _, table := range job.Sources {
		for _, column := range table.Schema.Columns {
			switch nulls := t.Columns[columnKey(table.Name, column.Name)]; {
			case nulls.neverFilled():
				empty = append(empty, fmt.Sprintf("column %s of %s has been NULL in every record; "+
					"do the messages have a field of that name?", column.Name, table.Name))
			case nulls.lapsed():
				empty = append(empty, fmt.Sprintf("column %s of %s had values and has stopped having any; "+
					"has the producer renamed or dropped the field?", column.Name, table.Name))
			}
		}
	}
	return failing, empty
}

// put stores a value in a map that may be nil.
func put[K comparable, V any](entries map[K]V, key K, value V) map[K]V {
	if entries == nil {
		entries = map[K]V{}
	}
	entries[key] = value
	return entries
}
