package trend

import (
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/statement"
)

const (
	// A column has lapsed after minLapse NULLs in a row, if that is also lapseFactor times
	// its longest earlier run. So a sparse column is judged by its own habits.
	minLapse    = 1000
	lapseFactor = 10
	// An earlier run is forgotten over fadeFactor times as many rows, so that one outage
	// doesn't hide all later ones.
	fadeFactor = 100
	// Only from its second value on is it known how far apart a column's values come.
	minValues = 2
)

// nullsTrend is the runs of NULLs in a source column. Its zero value is a steady
// column: one that has values, and no runs worth noting.
type nullsTrend struct {
	Awaited int64   `json:"awaited,omitzero"` // the values that it lacks to minValues
	Longest float64 `json:"longest,omitzero"` // among the runs that have ended
	Current int64   `json:"current,omitzero"` // the rows since the last value
}

func columnKey(table, column string) string { return statement.Ident(table, column) }

// neverFilled reports whether there have been rows, and none has had a value. A message
// that couldn't be decoded gives no row, and so says nothing of its fields.
func (t nullsTrend) neverFilled() bool { return t.Awaited == minValues && t.Current > 0 }

func (t nullsTrend) lapsed() bool {
	return t.Awaited == 0 && t.Current >= minLapse && float64(t.Current) >= lapseFactor*t.Longest
}

// add extends the trend by a batch's rows.
func (t *nullsTrend) add(latest ingest.Nulls) {
	if latest.Values == 0 {
		t.Current += latest.Rows
		return
	}
	faded := t.Longest - float64(latest.Rows-latest.Leading-latest.Trailing)/fadeFactor
	t.Longest = max(faded, float64(t.Current+latest.Leading), float64(latest.Longest))
	if lapseFactor*t.Longest <= minLapse {
		t.Longest = 0
	}
	t.Current = latest.Trailing
	t.Awaited = max(t.Awaited-latest.Values, 0)
}

// FollowColumns adds a commit's rows to the job's trends, and calls filled for each of
// the nullColumns that has had its first value.
func (t *Trends) FollowColumns(job *plan.Job, batch *ingest.Batch, nullColumns map[string][]string, filled func(table, column string)) {
	for _, table := range job.Sources {
		for i, latest := range batch.Columns[table.Name] {
			column := table.Schema.Columns[i].Name
			neverFilled := slices.Contains(nullColumns[table.Name], column)
			if neverFilled && latest.Values > 0 {
				filled(table.Name, column)
			}
			// Replayed records are old, and say nothing of what the producer sends today. They
			// can only show that a column has had a value.
			if len(batch.Replayed) > 0 && (!neverFilled || latest.Values == 0) {
				continue
			}
			key := columnKey(table.Name, column)
			trend := t.Columns[key]
			if neverFilled {
				trend.Awaited = minValues
			}
			trend.add(latest)
			if trend == (nullsTrend{}) {
				delete(t.Columns, key)
			} else {
				t.Columns = put(t.Columns, key, trend)
			}
		}
	}
}
