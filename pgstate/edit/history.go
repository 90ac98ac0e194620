package edit

import (
	"pgweir/internal/ingest"
	"pgweir/pgstate/db"
	"pgweir/windows"
)

// Read is what a job has read of a partition.
type Read struct {
	ingest.Place
	TopicID     string
	First, Next int64
	Highest     int64 // event time; windows.MinTime if the job knows none
	// LeftBehind is the highest event time of what its source had read of another log before a
	// seek. It is windows.MinTime if there was nothing, and windows.MaxTime if that had no time.
	LeftBehind int64
	Dropped    bool // an earlier edit has taken the topic out
}

// IsOf reports whether a partition with a topic id and an end can be the log that was read.
func (r Read) IsOf(topicID string, end int64) bool {
	return (r.TopicID == topicID || r.TopicID == "" || topicID == "") && end >= r.Next
}

// Until returns a time that no event is after which has been read.
func (r Read) Until() int64 {
	if r.Highest == windows.MinTime {
		return windows.MaxTime
	}
	return r.Highest
}

// History returns what the stored job has read. The sources have their names from after the edit,
// or "" if they are gone.
func (e *Edit) History(tx *db.Tx) ([]Read, error) {
	history, err := ReadHistory(tx, e.Job.Name)
	for i := range history {
		history[i].Source = e.SourceNames[history[i].Source]
	}
	return history, err
}

// ReadHistory returns what a job has read.
func ReadHistory(tx *db.Tx, job string) (history []Read, err error) {
	var row Read
	targets := []any{
		&row.Source, &row.Topic, &row.Number, &row.TopicID, &row.First, &row.Next,
		(*db.WallTime)(&row.Highest), (*db.WallTime)(&row.LeftBehind), &row.Dropped,
	}
	err = tx.Query(readHistorySQL, []any{job}, targets, func() { history = append(history, row) })
	return history, err
}
