package sink

import (
	"log/slog"
	"time"

	"pgweir/internal/pgwire"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// HeldRecords describes a table in the schema pgweir that a rebuild keeps a topic's records in.
func HeldRecords(name string) *statement.Relation {
	table := statement.OwnRelation(name, "")
	table.Columns = []statement.Column{{Name: "key"}, {Name: "value"}}
	return table
}

// TopicWriter sends records to a sink's topic from outside a commit, as the end of a rebuild does.
type TopicWriter struct {
	topic  *topic
	commit *Commit
}

// NewTopicWriter returns a writer whose records are sent if the transaction commits.
func NewTopicWriter(tx *db.Tx, declared *plan.Sink, job outbox.Job, zone *time.Location, log *slog.Logger) (*TopicWriter, error) {
	topic, err := newTopic(declared, job, zone, log)
	return &TopicWriter{topic: topic, commit: &Commit{Tx: tx, Outcome: &Outcome{}}}, err
}

// Write takes back some change events that were sent, and then sends further records.
func (w *TopicWriter) Write(retracted, added []pgwire.Tuple) error {
	if err := w.topic.retract(w.commit, retracted); err != nil {
		return err
	}
	return w.topic.write(w.commit, added)
}
