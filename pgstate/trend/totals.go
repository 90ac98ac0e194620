package trend

import (
	"pgweir/internal/ingest"
)

// Totals is what each part of a job has counted since the job began. Like Trends, it is stored
// in the job's row, so a commit writes it with no statement of its own.
type Totals struct {
	Sources map[string]int64       `json:"sources,omitempty"` // the records read, by table
	Stages  map[int]StageTotal     `json:"stages,omitempty"`  // by number
	Inserts map[string]InsertTotal `json:"inserts,omitempty"` // by name
}

// StageTotal counts the rows that an operator has been given, and has emitted.
type StageTotal struct {
	In  int64 `json:"in"`
	Out int64 `json:"out"`
}

// InsertTotal counts the outcomes of an INSERT's records, and the rows that it has written.
type InsertTotal struct {
	Counted   int64 `json:"counted"`
	Filtered  int64 `json:"filtered"`
	Late      int64 `json:"late"`
	Rejected  int64 `json:"rejected"`
	Published int64 `json:"published"`
	Corrected int64 `json:"corrected"`
}

// OutcomesOf returns the InsertTotal of some records that have given no row yet.
func OutcomesOf(counts ingest.Counts) InsertTotal {
	return InsertTotal{Counted: counts.Counted, Filtered: counts.Filtered, Late: counts.Late, Rejected: counts.Rejected}
}

// Since returns what has been counted since an earlier total.
func (t InsertTotal) Since(earlier InsertTotal) InsertTotal { return t.plus(earlier, -1) }

func (t InsertTotal) plus(other InsertTotal, times int64) InsertTotal {
	t.Counted += times * other.Counted
	t.Filtered += times * other.Filtered
	t.Late += times * other.Late
	t.Rejected += times * other.Rejected
	t.Published += times * other.Published
	t.Corrected += times * other.Corrected
	return t
}

// AddToSource adds records to a source table's total.
func (t *Totals) AddToSource(table string, records int64) {
	t.Sources = put(t.Sources, table, t.Sources[table]+records)
}

// AddToStage adds rows to an operator's total.
func (t *Totals) AddToStage(number int, more StageTotal) {
	total := t.Stages[number]
	t.Stages = put(t.Stages, number, StageTotal{In: total.In + more.In, Out: total.Out + more.Out})
}

// AddToInsert adds to an INSERT's total. A replay may take away letters that were set aside
// before totals were kept, so Rejected stops at 0.
func (t *Totals) AddToInsert(name string, more InsertTotal) {
	total := t.Inserts[name].plus(more, 1)
	total.Rejected = max(total.Rejected, 0)
	t.Inserts = put(t.Inserts, name, total)
}
