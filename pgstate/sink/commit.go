package sink

import (
	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/deadletter"
)

// Commit is the commit in hand, as the sinks see it.
type Commit struct {
	*db.Tx
	Batch    *ingest.Batch
	Replayed deadletter.Replayed
	Outcome  *Outcome

	Tailed       bool // pgweir tail is listening
	Republish    bool // the stages publish all their retained rows again
	KeyedLetters bool // some stored dead letters may be superseded

	// mirrors says where the rows of each INSERT's tables of changes go.
	mirrors map[*plan.Insert]*PassThrough
}

// Outcome counts what became of a commit's records and result rows.
type Outcome struct {
	ingest.Counts
	Published, Corrected int64 // result rows
	Refused              int64
	// Reason is that of one rejected record, and RefusalReason of one refused row. Both may quote a value.
	Reason, RefusalReason string
}
